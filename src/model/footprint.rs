//! What some code reads and writes, with the defs and actions that it calls.

use super::{Expr, ExprKind, FunctionId, KindId, LocalId, Model, Node, Place, Property, Root, Sort, Stmt, StmtKind};
use super::{VarId, Wanted};
use smallvec::SmallVec;

/// A part of the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Var(VarId),
    /// Which pieces of a kind there are, and where.
    Pieces(KindId),
    Field(KindId, usize),
}

/// The parts of the state that some code depends on and may change.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    pub reads: SmallVec<[Part; 8]>,
    pub writes: SmallVec<[Part; 8]>,
    /// The locals that it mentions and does not bind.
    pub locals: SmallVec<[LocalId; 8]>,
    /// Whether it asks if the state has `changed`, which reads all of it.
    pub compares: bool,
    pub chooses: bool,
    pub adds: bool,
    pub loses: bool,
    called: SmallVec<[FunctionId; 8]>,
}

impl Footprint {
    pub fn of<'a>(model: &Model, nodes: impl IntoIterator<Item = Node<'a>>) -> Footprint {
        let nodes: SmallVec<[Node; 8]> = nodes.into_iter().collect();
        let mut found = Footprint { locals: Footprint::locals_of(nodes.iter().copied()), ..Footprint::default() };
        nodes.iter().for_each(|node| node.walk(&mut |node| found.add(model, node)));
        let mut done = 0;
        while let Some(&function) = found.called.get(done) {
            model.functions[function.index()].walk(&mut |node| found.add(model, node));
            done += 1;
        }
        found
    }

    /// Only the [`locals`](Footprint::locals).
    pub fn locals_of<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> SmallVec<[LocalId; 8]> {
        let (mut found, mut bound) = (SmallVec::new(), SmallVec::<[LocalId; 8]>::new());
        for node in nodes {
            node.walk(&mut |node| match node {
                Node::Expr(Expr { kind: ExprKind::Local(local), .. })
                | Node::Place(Place { root: Root::Local(local), .. }) => note(&mut found, *local),
                Node::Expr(Expr { kind: ExprKind::Fold(_, binder, _), .. }) => bound.push(binder.local),
                Node::Stmt(Stmt { kind: StmtKind::Let(local, _), .. }) => bound.push(*local),
                Node::Stmt(Stmt { kind: StmtKind::For(it, _) | StmtKind::Choose(it), .. }) => bound.push(it.local),
                _ => {}
            });
        }
        found.retain(|local| !bound.contains(local));
        found
    }

    /// The same for one node, without what is inside it or what it calls.
    pub fn of_one(model: &Model, node: Node) -> Footprint {
        let mut found = Footprint::default();
        found.add(model, node);
        found
    }

    /// The defs and actions that it calls.
    pub fn called(&self) -> &[FunctionId] {
        &self.called
    }

    fn add(&mut self, model: &Model, node: Node) {
        let kinds = |kind: Option<KindId>| {
            (0..model.kinds.len() as u32).map(KindId).filter(move |id| kind.is_none_or(|kind| kind == *id))
        };
        let solids = || kinds(None).filter(|kind| !model.kinds[kind.index()].ghost).map(Part::Pieces);
        let of_sort = |sort: &Sort| sort.pieces().into_iter().flat_map(kinds);
        let mut read = |parts: &mut dyn Iterator<Item = Part>| parts.for_each(|part| note(&mut self.reads, part));
        let moved = match node {
            Node::Expr(expr) => {
                match &expr.kind {
                    ExprKind::Var(var) => read(&mut [Part::Var(*var)].into_iter()),
                    ExprKind::Free(_) => read(&mut solids()),
                    ExprKind::Property(piece, Property::Field(field)) => {
                        read(&mut of_sort(&piece.sort).map(|kind| Part::Field(kind, *field)));
                    }
                    ExprKind::Picture(placements) => {
                        placements.iter().flatten().for_each(|test| match &test.wanted {
                            Wanted::NoSolid => read(&mut solids()),
                            Wanted::Layer(layer, _) => read(&mut [Part::Var(*layer)].into_iter()),
                            Wanted::Piece(_) => read(&mut kinds(None).map(Part::Pieces)),
                            Wanted::Kind(kind, fields) => {
                                read(
                                    &mut fields.iter().map(|it| Part::Field(*kind, it.0)).chain([Part::Pieces(*kind)]),
                                );
                            }
                        });
                    }
                    ExprKind::Changed => self.compares = true,
                    ExprKind::Call(function, _) => note(&mut self.called, *function),
                    _ => {}
                }
                // Pieces go by where they stand, and drop out of a value when they are removed.
                return read(&mut of_sort(&expr.sort).map(Part::Pieces));
            }
            Node::Place(Place { root, .. }) => match root {
                Root::Local(_) => return,
                Root::Var(var) => return note(&mut self.writes, Part::Var(*var)),
                Root::Field(piece, field) => {
                    return of_sort(&piece.sort).for_each(|kind| note(&mut self.writes, Part::Field(kind, *field)));
                }
                Root::Cell(piece) | Root::Cells(piece) => piece.sort.pieces(),
            },
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Step(pieces, _) | StmtKind::Remove(pieces) => pieces.sort.pieces(),
                StmtKind::Add { kind, .. } => {
                    self.adds = true;
                    read(&mut (0..model.kinds[kind.index()].fields.len()).map(|field| Part::Field(*kind, field)));
                    Some(Some(*kind))
                }
                StmtKind::Choose(_) | StmtKind::Random(..) => return self.chooses = true,
                StmtKind::Lose => return self.loses = true,
                StmtKind::Call(function, _) => return note(&mut self.called, *function),
                _ => return,
            },
        };
        for kind in moved.into_iter().flat_map(kinds) {
            note(&mut self.writes, Part::Pieces(kind));
            read(&mut solids().filter(|_| !model.kinds[kind.index()].ghost).chain([Part::Pieces(kind)]));
        }
    }
}

fn note<T: PartialEq>(all: &mut SmallVec<[T; 8]>, item: T) {
    if !all.contains(&item) {
        all.push(item);
    }
}
