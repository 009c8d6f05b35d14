//! The variables of a level, the classes of its pieces, and the values found to be reachable so far.

use super::Declined;
use super::collections::joined;
use super::symbol::Symbol;
use crate::model::{CellId, KindId, Model, Piece, State, Type, Value, VarId};
use crate::task::split::{Split, leaves};
use crate::task::{
    COVERED, Class, ClassId, EMPTY, MAX_VALUES, Meaning, Origin, ValueSet, Variable, VariableId, only, set_of,
};
use smallvec::SmallVec;
use std::rc::Rc;

/// The variables and classes, which all cases share.
#[derive(Default)]
pub struct World {
    pub cells: Vec<crate::model::Offset>,
    pub variables: Vec<Variable>,
    pub start: Vec<u8>,
    pub classes: Vec<Class>,
    /// Each var before a move.
    pub vars: Vec<Symbol>,
    /// For each kind, the first variable of its plane.
    planes: Vec<u32>,
    /// The first variable of the plane that solid pieces share.
    solids: Option<u32>,
    /// For each kind, how many pieces it always has, unless some move adds or removes one.
    pub census: Vec<Option<usize>>,
    /// How many classes the planes have values for.
    laid_out: usize,
    recounted: bool,
    /// For each var, the splits that no move has been seen to break. The first is in use.
    pub splits: Vec<Vec<Split>>,
    pub is_resplit: bool,
    /// Whether lists may be taken entry by entry, and whether any has been.
    may_split: bool,
    pub has_split: bool,
}

impl World {
    pub fn new(model: &Model, start: &State, may_split: bool) -> Result<World, Declined> {
        let mut world = World { cells: model.board.cells.clone(), may_split, ..World::default() };
        for (var, value) in model.vars.iter().zip(&start.vars) {
            let is_large = var.changing && leaves(&var.ty, model).0.count(model) > MAX_VALUES as u64;
            let is_split = is_large && world.splits();
            world.splits.push(if is_split { Split::candidates(model, &var.ty, value) } else { Vec::new() });
        }
        for (id, kind) in model.kinds.iter().enumerate() {
            let count = start.live_pieces().filter(|(_, piece)| piece.kind.index() == id).count();
            if kind.ghost && (kind.shaped || count > 1) {
                return Err(Declined::Ghosts { kind: kind.name.clone() });
            }
            world.census.push(Some(count));
        }
        world.lay_out(model, start)?;
        Ok(world)
    }

    /// Whether collections may be taken apart. If so, it notes that they are.
    pub fn splits(&mut self) -> bool {
        self.has_split |= self.may_split;
        self.may_split
    }

    pub fn split(&self, var: usize) -> Split {
        self.splits[var].first().copied().unwrap_or(Split::Whole)
    }

    /// Whether the moves made a new class or changed a count, so that rules found with these variables do not stand.
    pub fn is_outdated(&self) -> bool {
        self.recounted || self.is_resplit || self.classes.len() > self.laid_out
    }

    /// Makes the variables afresh, with only the start reachable.
    pub fn lay_out(&mut self, model: &Model, start: &State) -> Result<(), Declined> {
        let class_of = |(id, piece): (_, &Piece)| Class {
            kind: piece.kind,
            outline: piece.outline(&model.board),
            fields: piece.fields.clone(),
            set_apart: piece.set_apart.then_some(id),
        };
        let classes: Vec<ClassId> =
            start.live_pieces().map(|it| self.intern(class_of(it))).collect::<Result<_, _>>()?;
        (self.laid_out, self.recounted, self.is_resplit, self.solids) = (self.classes.len(), false, false, None);
        (self.variables, self.start, self.planes, self.vars) = Default::default();
        for (id, kind) in model.kinds.iter().enumerate() {
            let plane = match self.solids {
                _ if kind.ghost => self.add_plane(model, |cell| Origin::Ghost(KindId(id as u32), cell)),
                Some(plane) => plane,
                None => self.add_plane(model, Origin::Solid),
            };
            self.solids = self.solids.or((!kind.ghost).then_some(plane));
            self.planes.push(plane);
        }
        for ((_, piece), class) in start.live_pieces().zip(classes) {
            for &cell in &piece.cells {
                let variable = self.place(piece.kind, cell);
                self.start[variable.index()] = if cell == piece.cell() { class.value() } else { COVERED };
            }
        }
        for (id, (var, value)) in model.vars.iter().zip(&start.vars).enumerate() {
            let symbol =
                if var.changing { self.add_var(model, VarId(id as u32), value)? } else { value.clone().into() };
            self.vars.push(symbol);
        }
        self.variables.iter_mut().zip(&self.start).for_each(|(variable, &value)| variable.reachable = only(value));
        Ok(())
    }

    fn add_plane(&mut self, model: &Model, origin: impl Fn(CellId) -> Origin) -> u32 {
        let family = self.variables.len() as u32;
        let anchors = (0..self.classes.len() as u32).map(|class| Meaning::Anchor(ClassId(class)));
        let values: Vec<Meaning> = [Meaning::Empty, Meaning::Covered].into_iter().chain(anchors).collect();
        for cell in model.board.cell_ids() {
            self.variables.push(Variable { origin: origin(cell), values: values.clone(), family, reachable: 0 });
            self.start.push(EMPTY);
        }
        family
    }

    fn add_var(&mut self, model: &Model, id: VarId, value: &Value) -> Result<Symbol, Declined> {
        let (var, split) = (&model.vars[id.index()], self.split(id.index()));
        let (ty, value) = (split.ty(model, &var.ty), split.value(model, &var.ty, value));
        let leaf = leaves(&ty, model).0;
        if leaf.count(model) > MAX_VALUES as u64 {
            return Err(Declined::TooManyValues { name: var.name.clone() });
        }
        let family = Family { id, first: self.variables.len() as u32, values: leaf.values(model).into() };
        let by_cell = matches!(&ty, Type::Array(index, _) if **index == Type::Cell);
        Ok(joined(model, split, &var.ty, &self.add_parts(&family, &ty, &value, None, by_cell)))
    }

    fn add_parts(&mut self, family: &Family, ty: &Type, value: &Value, cell: Option<CellId>, by_cell: bool) -> Symbol {
        if let Type::Array(_, entry) = ty {
            let cell_of = |at: usize| if by_cell { Some(CellId(at as u32)) } else { cell };
            let entries = value.members().iter().enumerate();
            return Symbol::Items(Rc::new(
                entries.map(|(at, it)| self.add_parts(family, entry, it, cell_of(at), false)).collect(),
            ));
        }
        let variable = VariableId(self.variables.len() as u32);
        self.variables.push(Variable {
            origin: Origin::Scalar(family.id, variable.0 - family.first, cell),
            values: family.values.iter().cloned().map(Meaning::Plain).collect(),
            family: family.first,
            reachable: 0,
        });
        self.start.push(family.values.iter().position(|it| it == value).unwrap_or(0) as u8);
        Symbol::Of(variable, family.values.clone())
    }

    pub fn intern(&mut self, class: Class) -> Result<ClassId, Declined> {
        let at = self.classes.iter().position(|known| *known == class).unwrap_or(self.classes.len());
        if at == self.classes.len() {
            if at + 2 >= MAX_VALUES {
                return Err(Declined::TooManyClasses);
            }
            self.classes.push(class);
        }
        Ok(ClassId(at as u32))
    }

    /// Notes that a move adds or removes a piece of this kind.
    pub fn recount(&mut self, model: &Model, kind: KindId) -> Result<(), Declined> {
        if model.kinds[kind.index()].ghost {
            return Err(Declined::Ghosts { kind: model.kinds[kind.index()].name.clone() });
        }
        self.recounted |= self.census[kind.index()].take().is_some();
        Ok(())
    }

    /// The variable for what stands on a cell, in the plane of a kind.
    pub fn place(&self, kind: KindId, cell: CellId) -> VariableId {
        VariableId(self.planes[kind.index()] + cell.0)
    }

    /// Whether a variable belongs to a plane of pieces.
    pub fn is_place(&self, variable: VariableId) -> bool {
        !matches!(self.variables[variable.index()].origin, Origin::Scalar(..))
    }

    /// The variable for the solid piece on a cell, if there are solid kinds.
    pub fn solid(&self, cell: CellId) -> Option<VariableId> {
        self.solids.map(|plane| VariableId(plane + cell.0))
    }

    /// The anchor values of the classes that pass a test.
    pub fn anchors(&self, wanted: impl Fn(&Class) -> bool) -> ValueSet {
        set_of((0..self.laid_out).filter(|&at| wanted(&self.classes[at])).map(|at| ClassId(at as u32).value()))
    }

    pub fn placed(&self, class: ClassId, anchor: CellId) -> Option<SmallVec<[CellId; 4]>> {
        self.classes[class.index()].placed(&self.cells, anchor)
    }

    pub fn reachable(&self, variable: VariableId) -> ValueSet {
        self.variables[variable.index()].reachable
    }
}

/// The variables of one var.
struct Family {
    id: VarId,
    first: u32,
    values: Rc<[Value]>,
}
