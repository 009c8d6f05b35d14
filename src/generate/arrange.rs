//! The mutations of the generator's hill climbing: move pieces, swap a layer's values, or invent one.

use super::habits::Habits;
use crate::chance::Random;
use crate::model::{CellId, Model, Offset, Piece, PieceId, State, Type, Value, VarId};
use std::sync::Arc;

/// How far an arrangement is changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// A few things, to anywhere or by a step.
    Few,
    All,
    /// One or two cells swap all that they hold with others, so that a box stays on its target.
    Cells,
}

pub struct Arranger<'a> {
    pub random: Random,
    /// The static layers that may change too.
    pub varied: &'a [VarId],
}

pub fn index(random: &mut Random, len: usize) -> Option<usize> {
    (len > 0).then(|| random.below(len as u64) as usize)
}

/// A value with each cell in it replaced, if each has a replacement.
pub fn with_cells(value: &Value, replace: &dyn Fn(CellId) -> Option<CellId>) -> Option<Value> {
    let members = || value.members().iter().map(|member| with_cells(member, replace)).collect::<Option<Vec<_>>>();
    match value {
        Value::Cell(cell) => replace(*cell).map(Value::Cell),
        Value::Set(_) => members().map(Value::set),
        Value::List(_) => members().map(Value::list),
        _ => Some(value.clone()),
    }
}

impl Arranger<'_> {
    /// A changed `model.laid_out`, unless the pieces did not fit or are not where such pieces can be.
    pub fn rearrange(&mut self, model: &Model, habits: &Habits, change: Change) -> Option<State> {
        let mut state = model.laid_out.clone();
        let pinned = habits.pinned(model, &state);
        let mut loose: Vec<PieceId> = state.live_pieces().map(|(id, _)| id).filter(|id| !pinned.contains(id)).collect();
        let changing =
            (0..).map(VarId).zip(&model.vars).filter(|(id, var)| var.is_layer && var.changing && !habits.keeps(*id));
        let layers: Vec<VarId> = changing
            .map(|(id, _)| id)
            .filter(|id| !self.varied.contains(id))
            .chain(self.varied.iter().copied())
            .collect();
        let mut lifted: Vec<(PieceId, Option<CellId>)> = Vec::new();
        let cells = model.board.cells.len();
        match change {
            Change::All => {
                lifted.extend(loose.drain(..).map(|id| (id, None)));
                for &layer in &layers {
                    (0..cells).try_for_each(|cell| self.alter(model, &mut state, layer, cell, true))?;
                }
            }
            Change::Cells => {
                let (a, b) = (index(&mut self.random, cells)?, index(&mut self.random, cells)?);
                layers.iter().for_each(|&layer| entries(&mut state, layer).swap(a, b));
                let other = |id: PieceId| {
                    [(a, b), (b, a)]
                        .into_iter()
                        .find(|it| state.piece(id).is_some_and(|piece| piece.cell().index() == it.0))
                };
                lifted.extend(loose.iter().filter_map(|&id| Some((id, Some(CellId(other(id)?.1 as u32))))));
            }
            Change::Few => loop {
                // A layer whose values are invented has far more to choose from than a piece has.
                let weights: Vec<VarId> = layers
                    .iter()
                    .flat_map(|&it| std::iter::repeat_n(it, if self.invents(model, it) { 8 } else { 1 }))
                    .collect();
                let pick = index(&mut self.random, loose.len() + weights.len())?;
                if pick < loose.len() {
                    let id = loose.swap_remove(pick);
                    let near = model.board.neighbors(state.piece(id)?.cell());
                    lifted.push((id, index(&mut self.random, 2 * near.len()).and_then(|at| near.get(at).copied())));
                } else {
                    let layer = weights[pick - loose.len()];
                    let cell = self.cell_to_alter(model, &state, layer)?;
                    self.alter(model, &mut state, layer, cell, false)?;
                }
                if self.random.below(2) == 0 || loose.is_empty() && layers.is_empty() {
                    break;
                }
            },
        }
        let mut lifted: Vec<_> =
            lifted.into_iter().filter_map(|(id, to)| Some((id, state.pieces[id.index()].take()?, to))).collect();
        // The largest go first, while there is room.
        tiny_sort::stable::sort_by_key(&mut lifted, |(_, piece, _)| std::cmp::Reverse(piece.cells.len()));
        for (id, piece, to) in lifted {
            let fit = |anchor| placed(model, &state, &piece, anchor).filter(|it| habits.suits(&state, it));
            let piece = to.and_then(fit).or_else(|| {
                let mut places: Vec<Piece> = model.board.cell_ids().filter_map(fit).collect();
                Some(places.swap_remove(index(&mut self.random, places.len())?))
            });
            state.pieces[id.index()] = Some(Arc::new(piece?));
        }
        state.live_pieces().all(|(_, piece)| habits.suits(&state, piece)).then(|| state.clone())
    }

    /// Whether a layer's values are made up, and not just moved. Marks keep their number.
    pub fn invents(&self, model: &Model, layer: VarId) -> bool {
        self.varied.contains(&layer) && model.vars[layer.index()].ty.sort().member() != Some(&crate::model::Sort::Bool)
    }

    /// Swapping two blanks would do nothing.
    fn cell_to_alter(&mut self, model: &Model, state: &State, layer: VarId) -> Option<usize> {
        let (values, blank) = (state.vars[layer.index()].members(), model.vars[layer.index()].ty.default(model));
        let is_free = self.invents(model, layer);
        let cells: Vec<usize> = (0..values.len()).filter(|&at| is_free || values[at] != blank.members()[at]).collect();
        Some(index(&mut self.random, cells.len()).map_or(0, |at| cells[at])).filter(|_| !values.is_empty())
    }

    /// Changes a layer at a cell: by a swap with another, or by inventing a part of its value or `anew` all of it.
    fn alter(&mut self, model: &Model, state: &mut State, layer: VarId, cell: usize, anew: bool) -> Option<()> {
        let Type::Array(_, ty) = &model.vars[layer.index()].ty else { return None };
        let (is_scalar, values) = (ty.sort().member().is_none(), entries(state, layer));
        if !self.invents(model, layer) || is_scalar && self.random.below(2) == 0 {
            let other = index(&mut self.random, values.len())?;
            values.swap(cell, other);
        } else {
            values[cell] = if anew { self.invent(model, ty) } else { self.tweak(model, ty, &values[cell]) };
        }
        Some(())
    }

    /// A value of a type. A set or a list is short, as one with most of its members would allow nearly anything.
    fn invent(&mut self, model: &Model, ty: &Type) -> Value {
        match ty {
            Type::Array(index, entry) => Value::list((0..index.count(model)).map(|_| self.invent(model, entry))),
            Type::Set(member, most) | Type::List(member, most) => {
                let len = [0, 1, 1, 1, 2][self.random.below(5) as usize].min(*most);
                let members = (0..len).filter(|_| member.count(model) > 0).map(|_| self.invent(model, member));
                if matches!(ty, Type::Set(..)) { Value::set(members) } else { Value::list(members) }
            }
            Type::Optional(_) if self.random.below(2) == 0 => Value::None,
            Type::Optional(inner) if inner.count(model) > 0 => self.invent(model, inner),
            &Type::Range(lo, _) => Value::Int(lo.wrapping_add_unsigned(self.random.below(ty.count(model)))),
            _ => ty.values(model).swap_remove(self.random.below(ty.count(model)) as usize),
        }
    }

    /// A value with one of its innermost sets or scalars invented anew.
    fn tweak(&mut self, model: &Model, ty: &Type, value: &Value) -> Value {
        let (Type::Array(_, entry), Some(at)) = (ty, index(&mut self.random, value.members().len())) else {
            return self.invent(model, ty);
        };
        let mut entries = value.members().to_vec();
        entries[at] = self.tweak(model, entry, &entries[at]);
        Value::list(entries)
    }
}

fn entries(state: &mut State, layer: VarId) -> &mut Vec<Value> {
    let Value::List(values) = &mut state.vars[layer.index()] else { unreachable!("a layer is an array") };
    Arc::make_mut(values)
}

/// A piece with its `.cell` at another, if it fits there. Cells in its fields, such as a snake's body, go with it.
fn placed(model: &Model, state: &State, piece: &Piece, anchor: CellId) -> Option<Piece> {
    let (from, to) = (model.board.position(piece.cell()), model.board.position(anchor));
    let carry = |cell| {
        if piece.cells.len() == 1 && cell == piece.cell() {
            Some(anchor)
        } else {
            model.board.leap(cell, Offset { x: to.x - from.x, y: to.y - from.y })
        }
    };
    let is_free = |&cell: &CellId| piece.is_ghost(model) || state.solid_at(model, cell).is_none();
    let mut cells = piece.cells.iter().map(|&cell| carry(cell).filter(is_free)).collect::<Option<Vec<_>>>()?;
    cells.sort_unstable();
    let own = |cell| if piece.covers(cell) { carry(cell) } else { Some(cell) };
    let fields = piece.fields.iter().map(|field| with_cells(field, &own)).collect::<Option<_>>()?;
    Some(Piece { cells: cells.into(), fields, ..piece.clone() })
}
