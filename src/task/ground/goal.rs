//! Turns the goal into a formula. Connectives, quantifiers and counts keep their shape; the rest is run case by case.

use super::cases::{Agenda, Case};
use super::expr::{pictures, truth};
use super::folds::is_subset;
use super::pieces::Held;
use super::symbol::Symbol;
use super::{Declined, Grounder, Halt, Step};
use crate::model::{Binary, Binder, Body, CellTest, Expr, ExprKind, Fold, Routine, Unary, Value, Wanted};
use crate::task::{EMPTY, Formula, Test, only};

/// A case, with the pieces and locals that it has.
struct Scene {
    case: Case,
    pieces: Vec<Held>,
    locals: Vec<Symbol>,
    frame: usize,
}

impl Grounder<'_> {
    pub(super) fn goal(&mut self) -> Result<Formula, Declined> {
        let Some(goal) = &self.model.goal else { return Ok(Formula::FALSE) };
        self.agenda = Agenda::default();
        self.begin(Case::default());
        self.catchers = 1;
        match self.formula_of(goal, Vec::new()) {
            Ok(formula) => Ok(formula.normal(&|variable| self.world.reachable(variable))),
            Err(Halt::Declined(declined)) => Err(*declined),
            Err(_) => Err(Declined::GoalMayFail),
        }
    }

    fn formula_of(&mut self, routine: &Routine, args: Vec<Symbol>) -> Step<Formula> {
        match &routine.body {
            Body::Expr(expr) => self.within(routine, args, |this| this.formula(expr)),
            Body::Block(_) => self.cases_where(|this| {
                let result = this.call(routine, args.clone())?;
                this.satisfies(&result, Value::is_true)
            }),
        }
    }

    fn formula(&mut self, expr: &Expr) -> Step<Formula> {
        let shaped = match &expr.kind {
            ExprKind::And(a, b) => Some(Formula::All(vec![self.formula(a)?, self.formula(b)?])),
            ExprKind::Or(a, b) => Some(Formula::Any(vec![self.formula(a)?, self.formula(b)?])),
            ExprKind::Unary(Unary::Not, inner) => Some(self.formula(inner)?.negated()),
            ExprKind::OrElse(inner, Value::Bool(false)) => Some(self.formula(inner)?),
            ExprKind::Picture(placements) => {
                let placed = |tests: &Vec<CellTest>| {
                    tests.iter().map(|it| self.pictured(it)).collect::<Step<_>>().map(Formula::All)
                };
                Some(Formula::Any(placements.iter().map(placed).collect::<Step<_>>()?))
            }
            ExprKind::Fold(Fold::Any, binder, body) => self.terms(binder, Some(body), true)?.map(Formula::Any),
            ExprKind::Fold(Fold::All, binder, body) => {
                self.terms(binder, Some(body), false)?.map(|it| Formula::Any(it).negated())
            }
            ExprKind::Binary(op, left, right) => self.compared_count(*op, left, right)?,
            ExprKind::Call(function, args) => {
                let routine = &self.model.functions[function.index()];
                let admitted = |this: &mut Self| {
                    let args = this.eval_all(args)?;
                    this.within(routine, args.clone(), |_| Ok(args))
                };
                self.unsplit(admitted)?.map(|args| self.formula_of(routine, args)).transpose()?
            }
            _ => None,
        };
        shaped.map_or_else(|| self.cases_where(|this| this.holds(expr)), Ok)
    }

    fn pictured(&mut self, CellTest { cell, wanted }: &CellTest) -> Step<Formula> {
        self.spend(1)?;
        Ok(match wanted {
            Wanted::NoSolid => self
                .world
                .solid(*cell)
                .map_or(Formula::TRUE, |variable| Formula::Test(Test { variable, values: only(EMPTY) })),
            Wanted::Layer(layer, value) => {
                let entry = self.vars[layer.index()].entry(cell.index());
                self.cases_where(|this| this.equal(&entry, &value.clone().into()))?
            }
            Wanted::Kind(..) | Wanted::Piece(_) => {
                let classes = self.world.anchors(|class| pictures(wanted, class));
                Formula::Any(self.coverings(classes, *cell, 0).into_iter().map(Formula::Test).collect())
            }
        })
    }

    /// A condition for each possible member: it is in the collection, passes the filter, and makes `body` equal `wanted`.
    fn terms(&mut self, binder: &Binder, body: Option<&Expr>, wanted: bool) -> Step<Option<Vec<Formula>>> {
        let term = |this: &mut Self, member: Symbol, presence: Formula| {
            this.bind(binder.local, member);
            let filter = binder.filter.as_ref().map_or(Ok(Formula::TRUE), |filter| this.formula(filter))?;
            let filter = filter.normal(&|variable| this.world.reachable(variable));
            let body =
                body.filter(|_| filter != Formula::FALSE).map_or(Ok(Formula::TRUE), |body| this.formula(body))?;
            Ok(Formula::All(vec![presence, filter, if wanted { body } else { body.negated() }]))
        };
        let ExprKind::Pieces(kind) = binder.over.kind else {
            let members = self.possible_members(&binder.over)?;
            return members
                .map(|all| all.into_iter().map(|(it, presence)| term(self, it, presence)).collect())
                .transpose();
        };
        let (scene, mut terms) = (self.scene(), Vec::new());
        for test in self.anchorings(|class| kind.is_none_or(|kind| class.kind == kind)) {
            match self.narrow(test.variable, test.values).and_then(|()| self.meet(test.variable)) {
                Ok(piece) => terms.push(term(self, Value::Piece(piece).into(), Formula::Test(test))?),
                Err(Halt::Left) => {}
                Err(other) => return Err(other),
            }
            self.enter(&scene, &scene.case);
        }
        Ok(Some(terms))
    }

    /// Each member that a collection may have, with the condition for that, unless the case would have to be split.
    fn possible_members(&mut self, collection: &Expr) -> Step<Option<Vec<(Symbol, Formula)>>> {
        let members = self.unsplit(|this| match this.eval(collection)? {
            Symbol::Subset(it) => {
                Ok(it.members.iter().map(|(member, there)| (member.clone().into(), there.clone())).collect())
            }
            all => Ok(this.members(all)?.into_iter().map(|member| (member, truth(true))).collect::<Vec<_>>()),
        })?;
        let condition = |presence: Symbol| match presence {
            Symbol::Of(variable, table) => {
                Formula::Test(Test { variable, values: self.such_that(variable, &table, Value::is_true) })
            }
            known => Formula::constant(known == truth(true)),
        };
        Ok(members.map(|all| all.into_iter().map(|(member, presence)| (member, condition(presence))).collect()))
    }

    /// A comparison between a count of things and a constant.
    fn compared_count(&mut self, op: Binary, left: &Expr, right: &Expr) -> Step<Option<Formula>> {
        let (count, limit, count_is_left) = match (&left.kind, &right.kind) {
            (_, ExprKind::Const(Value::Int(limit))) => (left, *limit, true),
            (ExprKind::Const(Value::Int(limit)), _) => (right, *limit, false),
            _ => return Ok(None),
        };
        let (least, most) = match (op, count_is_left) {
            (Binary::Equal | Binary::NotEqual, _) => (limit, limit),
            (Binary::Less, true) => (0, limit.saturating_sub(1)),
            (Binary::LessEqual, true) => (0, limit),
            (Binary::Less, false) => (limit.saturating_add(1), i64::MAX),
            (Binary::LessEqual, false) => (limit, i64::MAX),
            _ => return Ok(None),
        };
        let clamp = |number: i64| number.clamp(0, u32::MAX.into()) as u32;
        let within = |terms| if most < 0 { Formula::FALSE } else { Formula::Count(terms, clamp(least), clamp(most)) };
        Ok(self.counted(count)?.map(within).map(|it| if op == Binary::NotEqual { it.negated() } else { it }))
    }

    /// Conditions such that the expression counts how many of them hold.
    fn counted(&mut self, expr: &Expr) -> Step<Option<Vec<Formula>>> {
        match &expr.kind {
            ExprKind::Fold(Fold::Count, binder, body) => self.terms(binder, Some(body), true),
            ExprKind::Unary(Unary::Len, collection) => match &collection.kind {
                ExprKind::Pieces(kind) => {
                    let anchorings = self.anchorings(|class| kind.is_none_or(|kind| class.kind == kind));
                    Ok(Some(anchorings.into_iter().map(Formula::Test).collect()))
                }
                ExprKind::Fold(Fold::Set, binder, member) if is_subset(binder, member) => {
                    self.terms(binder, None, true)
                }
                _ if self.world.has_split && !collection.sort.holds_pieces() => Ok(self
                    .possible_members(collection)?
                    .map(|all| all.into_iter().map(|(_, presence)| presence).collect())),
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// The cases in which a test comes out true.
    fn cases_where(&mut self, test: impl Fn(&mut Self) -> Step<bool>) -> Step<Formula> {
        let (scene, mut cases) = (self.scene(), Vec::new());
        let assumed: Vec<Test> = self.knowledge.tests().collect();
        self.agenda.add(scene.case.clone(), &self.world);
        while let Some(case) = self.agenda.next() {
            self.enter(&scene, &case);
            match test(self) {
                Ok(true) => {
                    let news = self.knowledge.tests().filter(|test| !assumed.contains(test) && !self.is_implied(test));
                    cases.push(Formula::All(news.map(Formula::Test).collect()));
                }
                Ok(false) | Err(Halt::Left) => {}
                Err(other) => return Err(other),
            }
        }
        self.enter(&scene, &scene.case);
        Ok(Formula::Any(cases))
    }

    /// Whether a test only says that a piece, whose anchor is tested too, covers the rest of its cells.
    fn is_implied(&self, test: &Test) -> bool {
        let mut stands = self.pieces.iter().filter_map(|held| held.before.as_ref());
        stands.any(|it| it.cells[1..].iter().any(|&cell| self.world.place(self.class(it).kind, cell) == test.variable))
    }

    /// The result of some work, if it is the same throughout the case.
    fn unsplit<T>(&mut self, work: impl FnOnce(&mut Self) -> Step<T>) -> Step<Option<T>> {
        let scene = self.scene();
        match work(self) {
            Ok(result) if self.agenda.next().is_none() => return Ok(Some(result)),
            Err(Halt::Declined(declined)) => return Err(Halt::Declined(declined)),
            _ => {}
        }
        self.agenda = Agenda::default();
        self.enter(&scene, &scene.case);
        Ok(None)
    }

    fn scene(&self) -> Scene {
        Scene { case: self.so_far(), pieces: self.pieces.clone(), locals: self.locals.clone(), frame: self.frame }
    }

    fn enter(&mut self, scene: &Scene, case: &Case) {
        self.knowledge.assume(case);
        self.pieces.clone_from(&scene.pieces);
        self.locals.clone_from(&scene.locals);
        self.frame = scene.frame;
    }
}
