//! Encodes a state as a network's input, and computes the fingerprint that ties a network to its rules.

use super::Unusable;
use crate::chance::engine::Rules;
use crate::chance::{Context, Error, Objective, Random};
use crate::machine::tabulated::{Cells, Slot};
use crate::model::{CellId, Model, Piece, State, Type, VarId};
use crate::reference::{Cause, Interpreter};

/// How many positions the fingerprint tries the rules on, and the most interpreter steps for each.
const TRIALS: u64 = 96;
const MOST_WORK: u64 = 1 << 20;

/// Encodes a state as a small code for each slot. The entries of small changing vars come first. If there are pieces, a
/// slot for each cell follows, which says what stands there.
pub struct FeatureEncoder {
    slots: Vec<Slot>,
    cells: usize,
    /// For each kind, its first code and the types of its fields.
    kinds: Vec<(u64, Vec<Type>)>,
    piece_codes: usize,
    model: Model,
}

impl FeatureEncoder {
    pub fn new(model: &Model) -> Result<FeatureEncoder, Unusable> {
        let too_much = Unusable::TooMuchToSee { limit: Cells::CHANCE_SUFFIX };
        let mut slots = Vec::new();
        for (id, var) in model.vars.iter().enumerate().filter(|(_, var)| var.changing) {
            match Slot::of(model, VarId(id as u32)) {
                Ok(more) => slots.extend(more),
                Err(_) if var.is_layer && model.board.cells.len() > Cells::CHANCE_SUFFIX => return Err(too_much),
                Err(_) => {}
            }
        }
        let (mut kinds, mut codes) = (Vec::new(), 1u64);
        for kind in &model.kinds {
            let fields: Vec<Type> = kind.fields.iter().map(|field| field.1.clone()).collect();
            let count = fields.iter().fold(1u64, |count, ty| count.saturating_mul(ty.count(model)));
            kinds.push((codes, fields));
            codes = codes.saturating_add(count);
        }
        let cells = if kinds.is_empty() { 0 } else { model.board.cells.len() };
        match slots.len() + cells {
            0 => Err(Unusable::NothingToSee),
            1..=Cells::CHANCE_SUFFIX => {
                Ok(FeatureEncoder { slots, cells, kinds, piece_codes: codes.min(255) as usize, model: model.clone() })
            }
            _ => Err(too_much),
        }
    }

    pub fn len(&self) -> usize {
        self.slots.len() + self.cells
    }

    /// How many codes a slot has.
    pub fn codes(&self, slot: usize) -> usize {
        self.slots.get(slot).map_or(self.piece_codes, |slot| slot.values.len())
    }

    /// A slot's cell, if it has one, and a number that identifies its layer.
    pub fn place(&self, slot: usize) -> Option<(CellId, usize)> {
        let cell =
            self.slots.get(slot).map_or_else(|| Some(CellId((slot - self.slots.len()) as u32)), |slot| slot.cell)?;
        Some((cell, slot - cell.index()))
    }

    pub fn view(&self, state: &State) -> Cells {
        let mut cells = Cells::ZERO;
        self.slots.iter().zip(&mut cells.0).for_each(|(slot, code)| *code = slot.read(state));
        for (_, piece) in state.live_pieces() {
            for cell in &piece.cells {
                let code = &mut cells.0[self.slots.len() + cell.index()];
                *code = self.piece_code(piece).max(*code);
            }
        }
        cells
    }

    fn piece_code(&self, piece: &Piece) -> u8 {
        let (first, types) = &self.kinds[piece.kind.index()];
        let digit = |rank: u64, (ty, value): (&Type, _)| {
            rank.saturating_mul(ty.count(&self.model))
                .saturating_add(ty.position(&self.model, value).unwrap_or(0) as u64)
        };
        first.saturating_add(types.iter().zip(&piece.fields).fold(0, digit)).min(254) as u8
    }

    /// A hash of what the rules do to some fixed positions. It does not depend on how they are worded, nor on where
    /// play starts, unless that has other pieces. The goal is part of it only if it is the objective.
    pub fn fingerprint(&self, context: &Context, rules: &Rules, objective: Objective) -> Result<u64, Error> {
        let mix = |hash: u64, word: u64| Random::stream(hash, word).draw();
        let of_state =
            |state: &State| self.view(state).0[..self.len()].iter().fold(0, |hash, &code| mix(hash, code.into()));
        let mut hash =
            (0..self.len()).fold(rules.tables.is_some().into(), |hash, slot| mix(hash, self.codes(slot) as u64));
        for trial in 0..TRIALS {
            context.budget.check()?;
            // Fill the board with blanks and nearly equal codes, which are the likeliest to interact, as in a merge.
            let (mut state, mut random) = (rules.starts[0].state.clone(), Random::stream(0, trial));
            for slot in &self.slots {
                let code = if random.below(3) == 0 { 0 } else { (trial + random.below(3)) % slot.values.len() as u64 };
                slot.write(&mut state, code as u8);
            }
            let reference = Interpreter::new(context.model).max_work(MOST_WORK);
            if objective == Objective::Goal {
                hash = mix(hash, reference.is_goal(&state).map_or(2, u64::from));
            }
            // Sums do not depend on the order of moves or outcomes.
            let of_outcome = |outcome: &crate::plain::Outcome| {
                let odds = (outcome.probability * 999_983.0 + 0.3) as u64;
                [odds, outcome.score, outcome.lost.into()].into_iter().fold(of_state(&outcome.state), mix)
            };
            hash = match reference.transitions(&state) {
                Ok(transitions) => {
                    let of_ways = transitions.iter().map(|transition| {
                        mix(0, transition.outcomes.iter().map(of_outcome).fold(0, u64::wrapping_add))
                    });
                    mix(hash, of_ways.fold(0, u64::wrapping_add))
                }
                Err(error) => mix(hash, if error.cause == Cause::OutOfWork { 2 } else { 1 }),
            };
        }
        Ok(hash)
    }
}
