//! Finds symmetries in the text of the rules: scalarsets (Ip and Dill, 1996), and the board's turns and mirrors.
//!
//! Code that only stores values, compares them for equality and indexes by them cannot tell them apart. So any renaming
//! that keeps the constants and the types maps the rules onto themselves. Steps, rays and the like commute with a turn or
//! mirror of the board in the same way.

mod classes;
mod uses;

use crate::model::{Automorphism, CellTest, MetricId, Model, Offset, Piece, Sort, State, Type, Unary, Value, VarId};
use crate::model::{Wanted, same_state};
use crate::passes::Why;
use crate::source::Span;
use classes::Class;
use std::sync::Arc;
use uses::{Demand, Uses};

/// The most values of a type among which interchangeable ones are looked for.
const MAX_VALUES: u64 = 256;

/// What is proved of one level, in one metric.
pub struct Symmetries<'m> {
    /// Its `laid_out` is the start.
    model: &'m Model,
    uses: Uses<'m>,
    keeps_goal: bool,
}

/// Values that can stand in for each other.
pub struct Scalarset {
    /// Each list is of values that any permutation may rename.
    pub orbits: Vec<Vec<Value>>,
    /// The vars that hold them, each with how many collections deep. At that depth they are the indices of an array, or
    /// else what is stored.
    pub holders: Vec<(VarId, usize)>,
    class: Class,
}

#[derive(Clone, Copy)]
enum Renaming<'a> {
    Swap(Class, &'a Value, &'a Value),
    Board(&'a Automorphism),
}

impl<'m> Symmetries<'m> {
    /// For a search that `keeps_goal`, or else for a count. `start` must have run.
    pub fn new(model: &'m Model, metric: MetricId, keeps_goal: bool) -> Self {
        Symmetries { model, uses: Uses::new(model, metric, keeps_goal), keeps_goal }
    }

    /// The scalarsets that keep the goal, or for a count the start. It fails if there are none.
    pub fn scalarsets(&self) -> Result<Vec<Scalarset>, Why> {
        let (classes, mut found) = (&self.uses.classes, Vec::<Scalarset>::new());
        for (id, var) in (0..).map(VarId).zip(&self.model.vars).filter(|(_, var)| var.changing) {
            let (mut class, mut ty) = (Some(self.uses.vars[id.index()]), Some(&var.ty));
            for depth in 0.. {
                let Some((facts, held)) = class.map(|it| classes.facts(it)).zip(ty.map(Type::required)) else { break };
                let (own, scalars, inner) = match held {
                    Type::Array(index, entry) => (facts.index, &**index, Some(&**entry)),
                    Type::Set(member, _) | Type::List(member, _) => (None, held, Some(&**member)),
                    _ => (class, held, None),
                };
                (class, ty) = (facts.member, inner);
                let is_candidate = matches!(scalars.sort(), Sort::Int | Sort::Enum(_))
                    && (2..=MAX_VALUES).contains(&scalars.count(self.model));
                let Some(own) = own.map(|it| classes.root(it)) else { continue };
                let at = found.iter().position(|it| it.class == own).unwrap_or_else(|| {
                    found.push(Scalarset { orbits: Vec::new(), holders: Vec::new(), class: own });
                    found.len() - 1
                });
                found[at].holders.push((id, depth));
                if is_candidate && found[at].orbits.is_empty() {
                    found[at].orbits = scalars.values(self.model).into_iter().map(|value| vec![value]).collect();
                }
            }
        }
        found.retain(|it| !it.orbits.is_empty());
        let mut obstacle = None;
        found.retain_mut(|set| {
            let split = self.orbits(set.class, set.orbits.concat());
            set.orbits = split.inspect_err(|why| _ = obstacle.get_or_insert(why.clone())).unwrap_or_default();
            !set.orbits.is_empty()
        });
        if found.is_empty() { Err(obstacle.unwrap_or("no var has numbers or enum members".into())) } else { Ok(found) }
    }

    /// Sorts values into those that can be swapped. That is an equivalence, so one test for each orbit will do.
    fn orbits(&self, class: Class, values: Vec<Value>) -> Result<Vec<Vec<Value>>, Why> {
        if let Some(span) = self.uses.classes.facts(class).ordered {
            return Err(Why::at(span, "this counts, or goes in order, so it tells values apart"));
        }
        let (mut orbits, mut obstacle) = (Vec::<Vec<Value>>::new(), None);
        for value in values {
            let mut swaps = |other: &Value| {
                let kept = self.keeps(Renaming::Swap(class, other, &value), !self.keeps_goal);
                kept.map_err(|why| obstacle = Some(why)).is_ok()
            };
            match orbits.iter().position(|orbit| swaps(&orbit[0])) {
                Some(at) => orbits[at].push(value),
                None => orbits.push(vec![value]),
            }
        }
        orbits.retain(|orbit| orbit.len() > 1);
        obstacle.filter(|_| orbits.is_empty()).map_or(Ok(orbits), Err)
    }

    /// The turns and mirrors, but for the identity, that keep the start and any goal. It fails if there are none.
    ///
    /// A search may never meet the image of a state under one that keeps only the goal.
    pub fn mirrors(&self) -> Result<Vec<Automorphism>, Why> {
        let fixed = self.uses.demands.iter().find(|(demand, _)| matches!(demand, Demand::FixedBoard));
        if let Some(span) = fixed.map(|it| it.1).or(self.uses.classes.board_order()) {
            return Err(Why::at(span, "this depends on which cell comes first, which a mirror changes"));
        }
        let board = &self.model.board;
        let mut obstacle = Why::from("the board has no turn or mirror");
        let keeps_steps = |map: &Automorphism| {
            let image = |cell: crate::model::CellId| map.cells[cell.index()];
            board.cell_ids().all(|cell| {
                let (near, there) = (board.neighbors(cell), board.neighbors(image(cell)));
                let mut dirs = board.dirs().map(|dir| (dir, map.dir(board, dir)));
                near.len() == there.len()
                    && near.iter().all(|&next| there.contains(&image(next)))
                    && dirs.all(|(dir, it)| board.next(cell, dir).map(image) == board.next(image(cell), it))
            })
        };
        let is_kept = |map: &Automorphism| self.keeps(Renaming::Board(map), true).map_err(|why| obstacle = why).is_ok();
        let moving = board.automorphisms().skip(1);
        let found: Vec<_> = moving.filter(is_kept).filter(keeps_steps).collect();
        // A single row is its own mirror image, cell by cell.
        if found.iter().all(|map| map.cells.is_sorted()) { Err(obstacle) } else { Ok(found) }
    }

    /// The loops and quantifiers that go through these values, or the board's, by the span of their collection. Whether
    /// one ends before it meets an error depends on the names, so on merged states it must look at every member.
    pub fn unordered(&self, sets: &[Scalarset], with_board: bool) -> Vec<Span> {
        let classes = &self.uses.classes;
        let is_renamed = |class: Class| {
            let facts = classes.facts(class);
            facts.member.is_some()
                || with_board && facts.is_on_board
                || sets.iter().any(|it| it.class == classes.root(class))
        };
        self.uses.unordered.iter().filter(|(class, _)| is_renamed(*class)).map(|(_, span)| *span).collect()
    }

    /// Whether a renaming keeps all that the rules demand, and if asked the start.
    fn keeps(&self, renaming: Renaming, with_start: bool) -> Result<(), Why> {
        if with_start && !same_state(&self.renamed_start(renaming), &self.model.laid_out) {
            return Err("no renaming keeps the start".into());
        }
        let broken = self.uses.demands.iter().find(|(demand, _)| !self.meets(renaming, *demand));
        broken.map_or(Ok(()), |&(_, span)| {
            Err(Why { text: "this tells them apart".into(), at: (span != Span::default()).then_some(span) })
        })
    }

    fn meets(&self, renaming: Renaming, demand: Demand) -> bool {
        let (model, board) = (self.model, &self.model.board);
        match (demand, renaming) {
            (Demand::Constant(class, value), _) => self.renamed(renaming, Some(class), value) == *value,
            (Demand::Picture(placements), _) => {
                self.pictured(Some(renaming), placements) == self.pictured(None, placements)
            }
            (Demand::Domain(class, ty), Renaming::Swap(of, a, b)) => {
                self.uses.classes.root(class) != of || ty.contains(model, a) == ty.contains(model, b)
            }
            (_, Renaming::Swap(..)) => true,
            (Demand::Domain(_, Type::Among(values)), _) => {
                let all = Value::Set(values.clone());
                self.renamed(renaming, None, &all) == all
            }
            (Demand::Domain(..), _) => true,
            (Demand::Coordinate(axis, is_of_cell), Renaming::Board(map)) => {
                let part = |at: Offset| if axis == Unary::X { at.x } else { at.y };
                let (mut cells, axes) = (board.cells.iter().zip(&map.cells), [(0, 2), (2, 0)]);
                match is_of_cell {
                    true => cells.all(|(&at, &image)| part(at) == part(board.position(image))),
                    false => axes.map(|(x, y)| Offset { x, y }).iter().all(|&by| part(by) == part(map.offset(by))),
                }
            }
            (Demand::Rows, Renaming::Board(map)) => map.offset(Offset { x: 2, y: 0 }).y == 0,
            (Demand::Handedness, Renaming::Board(map)) => !map.mirrored,
            (Demand::FixedBoard, _) => false,
        }
    }

    fn renamed(&self, renaming: Renaming, class: Option<Class>, value: &Value) -> Value {
        let (classes, model) = (&self.uses.classes, self.model);
        let facts = class.map(|class| classes.facts(class));
        let members = value.members().iter().map(|it| self.renamed(renaming, facts.and_then(|it| it.member), it));
        match (value, renaming) {
            (Value::Set(_), _) => Value::set(members),
            (Value::List(entries), _) => {
                let index = facts.and_then(|it| it.index.zip(it.index_type.as_ref()));
                let index = index.filter(|(_, ty)| ty.count(model) == entries.len() as u64);
                let Some((index, ty)) = index else { return Value::list(members) };
                let mut moved = vec![Value::None; entries.len()];
                for (key, entry) in ty.values(model).iter().zip(members) {
                    // If the indices are not kept, neither is the array.
                    let Some(at) = ty.position(model, &self.renamed(renaming, Some(index), key)) else {
                        return Value::None;
                    };
                    moved[at] = entry;
                }
                Value::List(Arc::new(moved))
            }
            (_, Renaming::Board(map)) => map.scalar(&model.board, value),
            (_, Renaming::Swap(of, a, b)) if class.is_some_and(|class| classes.root(class) == of) => if value == a {
                b
            } else if value == b {
                a
            } else {
                value
            }
            .clone(),
            _ => value.clone(),
        }
    }

    fn renamed_start(&self, renaming: Renaming) -> State {
        let (model, mut state) = (self.model, self.model.laid_out.clone());
        for (at, value) in state.vars.iter_mut().enumerate().filter(|(at, _)| model.vars[*at].changing) {
            *value = self.renamed(renaming, Some(self.uses.vars[at]), value);
        }
        if let Renaming::Board(map) = renaming {
            state.pieces.iter_mut().flatten().for_each(|piece| *piece = Arc::new(mirrored(model, map, piece)));
        }
        state
    }

    /// A picture test as a value, in which order does not count.
    fn pictured(&self, renaming: Option<Renaming>, placements: &[Vec<CellTest>]) -> Value {
        let renamed = |class, value: &Value| renaming.map_or(value.clone(), |it| self.renamed(it, class, value));
        let test = |CellTest { cell, wanted }: &CellTest| {
            let tag = |kind: i64, id: u32| Value::Int(kind << 32 | i64::from(id));
            let asked = match wanted {
                Wanted::NoSolid => Vec::new(),
                Wanted::Piece(id) => vec![tag(1, id.0)],
                Wanted::Layer(layer, value) => {
                    vec![tag(2, layer.0), renamed(self.uses.classes.facts(self.uses.vars[layer.index()]).member, value)]
                }
                Wanted::Kind(kind, fields) => {
                    let field = |(at, value): &(usize, Value)| match renaming {
                        Some(Renaming::Board(map)) => [
                            tag(0, *at as u32),
                            image(self.model, map, &self.model.kinds[kind.index()].fields[*at].1, value),
                        ],
                        _ => [tag(0, *at as u32), value.clone()],
                    };
                    [tag(3, kind.0)].into_iter().chain(fields.iter().flat_map(field)).collect()
                }
            };
            Value::list([renamed(None, &Value::Cell(*cell))].into_iter().chain(asked))
        };
        Value::set(placements.iter().map(|tests| Value::set(tests.iter().map(test))))
    }
}

/// A piece as it stands in a turned or mirrored position.
pub fn mirrored(model: &Model, map: &Automorphism, piece: &Piece) -> Piece {
    let mut turned = Piece { cells: piece.cells.iter().map(|cell| map.cells[cell.index()]).collect(), ..piece.clone() };
    turned.cells.sort_unstable();
    for (value, (_, ty)) in turned.fields.iter_mut().zip(&model.kinds[piece.kind.index()].fields) {
        *value = image(model, map, ty, value);
    }
    turned
}

/// A value of a type, in a turned or mirrored position.
pub fn image(model: &Model, map: &Automorphism, ty: &Type, value: &Value) -> Value {
    let members = |ty| value.members().iter().map(move |member| image(model, map, ty, member));
    match ty.required() {
        _ if value.is_none() => Value::None,
        Type::Set(member, _) => Value::set(members(member)),
        Type::List(entry, _) => Value::list(members(entry)),
        Type::Array(index, entry) => {
            let mut entries: Vec<_> =
                index.values(model).iter().map(|key| map.scalar(&model.board, key)).zip(members(entry)).collect();
            tiny_sort::stable::sort(&mut entries);
            Value::list(entries.into_iter().map(|(_, entry)| entry))
        }
        _ => map.scalar(&model.board, value),
    }
}
