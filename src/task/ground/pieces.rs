//! Finds pieces on a board that is only partly known, and moves them.

use super::{Declined, Grounder, Halt, Step};
use crate::model::{CellId, KindId, Offset, PieceId, Value};
use crate::task::{COVERED, Class, ClassId, EMPTY, Test, ValueSet, VariableId, members, only};
use smallvec::SmallVec;

pub type Cells = SmallVec<[CellId; 4]>;

/// A piece that the running case has met. A `PieceId` in a symbol is a position among these.
#[derive(Clone, Debug, PartialEq)]
pub struct Held {
    /// `None` before it is added.
    pub before: Option<Stand>,
    /// `None` while it is lifted, and once it is removed.
    pub now: Option<Stand>,
}

/// A piece's class and cell.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stand {
    pub class: ClassId,
    pub cells: Cells,
}

impl Grounder<'_> {
    pub(super) fn class(&self, stand: &Stand) -> &Class {
        &self.world.classes[stand.class.index()]
    }

    /// The variable that anchors a piece.
    pub(super) fn anchor(&self, stand: &Stand) -> VariableId {
        self.world.place(self.class(stand).kind, stand.cells[0])
    }

    /// Where a piece now stands; `None` for a removed piece or any other value.
    pub(super) fn stand(&self, piece: &Value) -> Option<&Stand> {
        self.pieces[piece.as_piece()?.index()].now.as_ref()
    }

    fn covers(&self, stand: &Option<Stand>, variable: VariableId, cell: CellId) -> bool {
        stand
            .as_ref()
            .is_some_and(|it| it.cells.contains(&cell) && self.world.place(self.class(it).kind, cell) == variable)
    }

    /// What the pieces met so far say of a cell's variable: the piece there, that it is vacated, or nothing.
    fn held_at(&self, variable: VariableId, cell: CellId) -> Option<Option<PieceId>> {
        match self.pieces.iter().position(|held| self.covers(&held.now, variable, cell)) {
            Some(at) => Some(Some(PieceId(at as u32))),
            None => self.pieces.iter().any(|held| self.covers(&held.before, variable, cell)).then_some(None),
        }
    }

    /// The piece that a variable is known to anchor before the move.
    pub(super) fn meet(&mut self, variable: VariableId) -> Step<PieceId> {
        let is_it = |held: &Held| held.before.as_ref().is_some_and(|stand| self.anchor(stand) == variable);
        if let Some(at) = self.pieces.iter().position(is_it) {
            return Ok(PieceId(at as u32));
        }
        let value =
            members(self.knowledge.allowed(variable) & self.world.reachable(variable)).next().ok_or(Halt::Left)?;
        self.decide(variable, only(value))?;
        let class = ClassId::anchored(value).ok_or(Halt::Left)?;
        let Class { kind, set_apart, .. } = self.world.classes[class.index()];
        let met = || self.pieces.iter().filter_map(|held| held.before.as_ref()).map(|stand| self.class(stand));
        if self.world.census[kind.index()].is_some_and(|count| met().filter(|it| it.kind == kind).count() >= count)
            || (set_apart.is_some() && met().any(|it| it.set_apart == set_apart))
        {
            return Err(Halt::Left);
        }
        let anchor = CellId(variable.0 - self.world.place(kind, CellId(0)).0);
        let cells = self.world.placed(class, anchor).ok_or(Halt::Left)?;
        for &cell in &cells[1..] {
            let covered = self.world.place(kind, cell);
            if self.pieces.iter().any(|held| self.covers(&held.before, covered, cell)) {
                return Err(Halt::Left);
            }
            self.narrow(covered, only(COVERED))?;
        }
        let stand = Some(Stand { class, cells });
        self.pieces.push(Held { before: stand.clone(), now: stand });
        Ok(PieceId(self.pieces.len() as u32 - 1))
    }

    /// Every variable and value that could anchor a piece of a wanted class.
    pub(super) fn anchorings(&self, wanted: impl Fn(&Class) -> bool) -> Vec<Test> {
        let mut tests = Vec::new();
        for value in members(self.world.anchors(wanted)) {
            let kind = self.world.classes[usize::from(value - 2)].kind;
            let places = self.model.board.cell_ids().map(|cell| self.world.place(kind, cell));
            let open = places.filter(|&variable| self.knowledge.allowed(variable) & only(value) != 0);
            tests.extend(open.map(|variable| Test { variable, values: only(value) }));
        }
        tests
    }

    /// The piece of a wanted class, where there is always exactly one.
    fn locate(&mut self, wanted: impl Fn(&Class) -> bool) -> Step<PieceId> {
        let is_it = |held: &Held| held.before.as_ref().is_some_and(|stand| wanted(self.class(stand)));
        if let Some(at) = self.pieces.iter().position(is_it) {
            return Ok(PieceId(at as u32));
        }
        let anchors = self.world.anchors(&wanted);
        let found =
            self.knowledge.tests().find(|test| self.world.is_place(test.variable) && test.values & !anchors == 0);
        match found {
            Some(test) => self.meet(test.variable),
            None => self
                .anchorings(wanted)
                .into_iter()
                .try_for_each(|test| self.defer(Some(test), None))
                .and(Err(Halt::Left)),
        }
    }

    /// How many pieces a kind, or all kinds, always have.
    pub(super) fn census(&self, kind: Option<KindId>) -> Option<usize> {
        match kind {
            Some(kind) => self.world.census[kind.index()],
            None => self.world.census.iter().copied().sum(),
        }
    }

    /// The set of a kind's pieces, which must always be one piece or none.
    pub(super) fn pieces_of(&mut self, kind: Option<KindId>) -> Step<Option<PieceId>> {
        match self.census(kind) {
            Some(0) => Ok(None),
            Some(1) => self.locate(|class| kind.is_none_or(|kind| class.kind == kind)).map(Some),
            _ => Err(Declined::ManyPieces.into()),
        }
    }

    /// The piece that the rules name.
    pub(super) fn named(&mut self, id: PieceId) -> Step<Option<PieceId>> {
        match self.world.classes.iter().find(|class| class.set_apart == Some(id)) {
            None => Ok(None),
            Some(class) if self.world.census[class.kind.index()].is_none() => Err(Declined::ManyPieces.into()),
            Some(_) => self.locate(|class| class.set_apart == Some(id)).map(Some),
        }
    }

    /// Any one piece of a kind. Each of the others gets a case of its own.
    pub(super) fn pick_piece(&mut self, kind: Option<KindId>) -> Step<Value> {
        if self.pieces.iter().any(|held| held.before.is_none()) {
            return Err(Declined::ManyPieces.into());
        }
        let Some(variable) = self.picked() else {
            for test in self.anchorings(|class| kind.is_none_or(|kind| class.kind == kind)) {
                self.defer(Some(test), Some(test.variable.0))?;
            }
            return Err(Halt::Left);
        };
        let piece = Value::Piece(self.meet(VariableId(variable))?);
        self.stand(&piece).is_some().then_some(piece).ok_or(Halt::Failed)
    }

    /// The first piece of a kind, or of any kind, that covers a cell.
    pub(super) fn piece_at(&mut self, kind: Option<KindId>, cell: CellId) -> Step<Option<PieceId>> {
        if let Some(kind) = kind {
            return self.occupant(self.world.place(kind, cell), cell, |class| class.kind == kind);
        }
        let ghosts = (0..self.model.kinds.len() as u32).map(KindId).filter(|kind| self.model.kinds[kind.index()].ghost);
        let planes: Vec<_> =
            self.world.solid(cell).into_iter().chain(ghosts.map(|it| self.world.place(it, cell))).collect();
        for variable in planes {
            if let Some(piece) = self.occupant(variable, cell, |_| true)? {
                return Ok(Some(piece));
            }
        }
        Ok(None)
    }

    /// The piece that covers a cell in one plane, if it is of a wanted class.
    pub(super) fn occupant(
        &mut self,
        variable: VariableId,
        cell: CellId,
        wanted: impl Fn(&Class) -> bool,
    ) -> Step<Option<PieceId>> {
        let piece = match self.held_at(variable, cell) {
            Some(held) => held,
            None => {
                let shaped = self.world.anchors(|class| wanted(class) && class.outline.len() > 1);
                if self.decide(variable, self.world.anchors(&wanted))? {
                    Some(self.meet(variable)?)
                } else if shaped != 0 && self.decide(variable, only(COVERED))? {
                    self.covering(shaped, cell)?
                } else {
                    None
                }
            }
        };
        Ok(piece.filter(|&piece| self.stand(&Value::Piece(piece)).is_some_and(|stand| wanted(self.class(stand)))))
    }

    /// The piece among these classes that covers a cell other than by its anchor.
    fn covering(&mut self, classes: ValueSet, cell: CellId) -> Step<Option<PieceId>> {
        for test in self.coverings(classes, cell, 1) {
            if self.decide(test.variable, test.values)? {
                return self.meet(test.variable).map(Some);
            }
        }
        Ok(None)
    }

    /// The anchorings of these classes that cover a cell, leaving out the first `skip` cells of each outline.
    pub(super) fn coverings(&self, classes: ValueSet, cell: CellId, skip: usize) -> Vec<Test> {
        let (board, mut tests) = (&self.model.board, Vec::new());
        let at = board.position(cell);
        for value in members(classes) {
            let class = &self.world.classes[usize::from(value - 2)];
            let anchors =
                class.outline[skip..].iter().filter_map(|by| board.cell_at(Offset { y: at.y - by.y, x: at.x - by.x }));
            tests.extend(
                anchors.map(|anchor| Test { variable: self.world.place(class.kind, anchor), values: only(value) }),
            );
        }
        tests
    }

    pub(super) fn is_free(&mut self, cell: CellId) -> Step<bool> {
        let Some(variable) = self.world.solid(cell) else { return Ok(true) };
        match self.held_at(variable, cell) {
            Some(held) => Ok(held.is_none()),
            None => self.decide(variable, only(EMPTY)),
        }
    }

    /// Takes a piece off the board, or fails if there is none.
    pub(super) fn lift(&mut self, piece: &Value) -> Step<Stand> {
        piece.as_piece().and_then(|piece| self.pieces[piece.index()].now.take()).ok_or(Halt::Failed)
    }

    /// Puts a lifted piece down on some cells, or fails if it does not fit.
    pub(super) fn land(&mut self, piece: PieceId, mut class: ClassId, mut cells: Cells) -> Step {
        cells.sort_unstable();
        let kind = self.world.classes[class.index()].kind;
        for &cell in &cells {
            let variable = self.world.place(kind, cell);
            match self.held_at(variable, cell) {
                Some(Some(_)) => return Err(Halt::Failed),
                Some(None) => {}
                // A ghost is alone in its plane, so nothing can be in its way.
                None if self.model.kinds[kind.index()].ghost => self.narrow(variable, only(EMPTY))?,
                None => self.need(variable, only(EMPTY))?,
            }
        }
        let old = &self.world.classes[class.index()];
        if !self.outline(&cells).eq(old.outline.iter().copied()) {
            class = self.world.intern(Class { outline: self.outline(&cells).collect(), ..old.clone() })?;
        }
        self.pieces[piece.index()].now = Some(Stand { class, cells });
        Ok(())
    }

    /// Each cell's offset from the first.
    pub(super) fn outline(&self, cells: &[CellId]) -> impl Iterator<Item = Offset> {
        let first = self.model.board.position(cells[0]);
        let positions = cells.iter().map(|&cell| self.model.board.position(cell));
        positions.map(move |at| Offset { y: at.y - first.y, x: at.x - first.x })
    }

    /// Whether the board differs from when the pieces were `earlier`, like pieces being interchangeable.
    pub(super) fn pieces_differ(&self, earlier: &[Held]) -> bool {
        let was = |at: usize| earlier.get(at).map_or(&self.pieces[at].before, |held| &held.now);
        let mut before: SmallVec<[_; 4]> = (0..self.pieces.len()).filter_map(|at| was(at).as_ref()).collect();
        let mut now: SmallVec<[_; 4]> = self.pieces.iter().filter_map(|held| held.now.as_ref()).collect();
        tiny_sort::stable::sort(&mut before);
        tiny_sort::stable::sort(&mut now);
        before != now
    }

    /// Puts the pieces back as they were `earlier`, while keeping those met since.
    pub(super) fn restore_pieces(&mut self, earlier: &[Held]) {
        for (at, held) in self.pieces.iter_mut().enumerate() {
            held.now = earlier.get(at).map_or(&held.before, |was| &was.now).clone();
        }
    }
}
