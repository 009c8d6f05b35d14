//! The order in which a level is checked, and its moves, start, goal and the like.

use super::cause::Cause;
use super::checker::{Checked, Checker, Reported, Stage, every};
use super::frame::Effects;
use super::limits;
use super::names::Member;
use super::operators::{and, or};
use super::overrides::Outside;
use super::scope::{Entry, Space};
use super::wording::{noun, with_article};
use crate::model::{Body, Enum, EnumId, Expr, Kind, Routine, Sort, Type, Value, Var};
use crate::reference::Interpreter;
use crate::source::Span;
use crate::syntax::ast::{self, DeclKind};
use std::sync::Arc;

impl<'a> Checker<'a> {
    /// Fills in the model.
    pub fn level(&mut self, outside: &'a Outside) {
        let geometry = self.set_geometry();
        self.register();
        self.board = Stage::Done(geometry.and_then(|()| self.read_symbols()).and_then(|()| self.make_cells()));
        self.mark_changing();
        self.layout = Stage::Done(self.lay_out());
        let chance = self.moves_and_start();
        self.model.has_chance = chance.is_some();
        self.goal_and_lose(&outside.avoid);
        self.metrics(chance);
        self.estimate(chance);
        self.model.label = outside.label.as_ref().and_then(|written| self.label(written));
        self.model.require = self.joined("require", outside.require.iter().collect(), and);
        self.expects();
        self.about();
        // What only `show` or other levels call is no part of the rules.
        let (functions, enums, was_sound) = (self.model.functions.len(), self.model.enums.len(), self.is_sound());
        self.show();
        self.check_the_rest();
        if was_sound {
            self.model.functions.truncate(functions);
            self.model.enums.truncate(enums);
        }
        if self.is_sound() && self.state.is_none() {
            let _ = self.try_start();
        }
    }

    /// Gives enums, kinds and vars their places in the model, in the order of their declarations.
    fn register(&mut self) {
        for (at, entry) in self.scope.entries.iter().enumerate() {
            let name = || entry.name.to_owned();
            match &entry.decl.kind {
                DeclKind::Enum { members, .. } => {
                    self.ids[at] = self.model.enums.len() as u32;
                    self.model.enums.push(Enum {
                        name: name(),
                        members: members.iter().map(|member| member.text.clone()).collect(),
                    });
                    for (position, member) in members.iter().enumerate() {
                        self.add_member(member, Value::Enum(EnumId(self.ids[at]), position as u32), entry);
                    }
                }
                &DeclKind::Piece { shaped, ghost, .. } => {
                    self.ids[at] = self.model.kinds.len() as u32;
                    self.model.kinds.push(Kind { name: name(), shaped, ghost, fields: Vec::new() });
                    self.kind_entries.push(at);
                }
                kind @ (DeclKind::Layer { .. } | DeclKind::Var { .. }) => {
                    self.ids[at] = self.model.vars.len() as u32;
                    let is_layer = matches!(kind, DeclKind::Layer { .. });
                    self.model.vars.push(Var { name: name(), ty: Type::Bool, is_layer, changing: false });
                    self.model.laid_out.vars.push(Value::None);
                    self.first_values.push((at, Stage::Waiting));
                }
                DeclKind::Set { name, .. } => drop(self.check_setting(entry, name)),
                _ => {}
            }
        }
    }

    pub fn add_member(&mut self, name: &'a ast::Name, value: Value, owner: &Entry) {
        let known = self.members.entry(&name.text).or_default();
        let twin = known.last().filter(|last| Sort::of(&last.value) == Sort::of(&value)).map(|last| last.span);
        known.push(Member { value, span: name.span, files: owner.files });
        let global = self
            .scope
            .get(Space::Value, &name.text)
            .filter(|global| global.rank == owner.rank && global.span != owner.span);
        if let Some(other) = twin.or(global.map(|global| global.span)) {
            let what = format!("`{}`", name.text);
            self.report(Cause::Twice { what: &what }.at(other.max(name.span)).at(other.min(name.span), "first here"));
        }
        self.note(name.span, Some(name.span), |_| {
            format!("{}.{}", if owner.space == Space::Value { owner.name } else { "Cell" }, name.text)
        });
    }

    fn check_setting(&mut self, setting: &Entry, name: &ast::Name) -> Checked<()> {
        let can_be_set = |entry: &&Entry| {
            matches!(entry.decl.kind, DeclKind::Const { .. } | DeclKind::Var { .. } | DeclKind::Layer { .. })
        };
        match self.scope.get(Space::Value, &name.text) {
            Some(entry) if can_be_set(&entry) || entry.rank > setting.rank => Ok(()),
            Some(entry) => {
                self.fail(name.span, Cause::CannotSet { name: &name.text, what: &with_article(noun(entry)) })
            }
            None if self.is_full() => Err(Reported),
            None => {
                let known =
                    self.scope.all(Space::Value).filter(can_be_set).map(|entry| entry.name.to_owned()).collect();
                self.misspelt(name.span, Cause::NothingToSet { name: &name.text }, &name.text, known)
            }
        }
    }

    /// Checks all that runs statements. If that can reach a `random`, gives the innermost scope that brings one.
    fn moves_and_start(&mut self) -> Option<u32> {
        let (mut chance, mut random_in_move) = (None, None);
        let mut run = |this: &mut Self, entry: &Entry<'a>, params, body| {
            let (routine, effects) =
                this.routine(entry.name, entry.span, params, |this| this.block(body).map(Body::Block)).ok()?;
            chance = chance.max(effects.random.map(|_| effects.random_rank.max(entry.rank)));
            Some((routine, effects))
        };
        for entry in self.scope.all(Space::Move) {
            let DeclKind::Move { params, body, .. } = &entry.decl.kind else { continue };
            let checked = run(self, entry, params, body);
            self.note(entry.span, Some(entry.span), |this| {
                let locals = checked.iter().flat_map(|(routine, _)| &routine.locals[..routine.params]);
                let params = locals.filter_map(|it| Some(format!("{}: {}", it.name, this.type_text(it.ty.as_ref()?))));
                format!("move {}({})", entry.name, params.collect::<Vec<_>>().join(", "))
            });
            let Some((routine, effects)) = checked else { continue };
            random_in_move = random_in_move.or(effects.random);
            self.set_apart(&effects);
            let _ = self.count_arguments_of(&routine, params);
            self.model.moves.push(routine);
        }
        if let Some(entry) = self.scope.get(Space::Section, "after")
            && let DeclKind::After(body) = &entry.decl.kind
            && let Some((routine, effects)) = run(self, entry, &[], body)
        {
            if let (Some(choice), Some(random)) = (effects.choice, random_in_move) {
                self.choice_after_random(choice, random);
            }
            self.set_apart(&effects);
            self.model.after = Some(routine);
        }
        if let Some(entry) =
            self.scope.get(Space::Section, "start").filter(|_| self.position.is_none() && self.state.is_none())
            && let DeclKind::Start(body) = &entry.decl.kind
            && let Some((routine, effects)) = run(self, entry, &[], body)
        {
            if let Some(choice) = effects.choice {
                self.report(Cause::ChoiceInStart.at(choice));
            }
            self.has_random_start = effects.random.is_some();
            self.model.start = Some(routine);
        }
        chance
    }

    fn count_arguments_of(&mut self, routine: &Routine, params: &[ast::Param]) -> Checked<()> {
        let mut count = 1u64;
        for (local, param) in routine.locals.iter().zip(params) {
            count = count.saturating_mul(local.ty.as_ref().map_or(1, |ty| ty.count(&self.model).max(1)));
            let what = format_args!("`{}` has too many combinations of arguments", routine.name);
            self.within(count, limits::GROUND_MOVES, &what, param.ty.span)?;
        }
        Ok(())
    }

    pub fn set_apart(&mut self, effects: &Effects) {
        for id in effects.named.keys() {
            if let Some(piece) = &mut self.model.laid_out.pieces[id.index()] {
                Arc::make_mut(piece).set_apart = true;
            }
        }
    }

    fn goal_and_lose(&mut self, avoid: &'a [ast::Expr]) {
        let written = |name| match self.scope.get(Space::Section, name).map(|entry| &entry.decl.kind) {
            Some(DeclKind::Goal(condition) | DeclKind::Lose(condition)) => Some(condition),
            _ => None,
        };
        let (goal, lose) = (written("goal"), written("lose"));
        self.model.goal = self.joined("goal", goal.into_iter().collect(), or);
        self.model.lose = self.joined("lose", lose.into_iter().chain(avoid).collect(), or);
    }

    fn joined(
        &mut self,
        name: &str,
        conditions: Vec<&'a ast::Expr>,
        join: fn(Expr, Expr, Span) -> Expr,
    ) -> Option<Routine> {
        let span = conditions.first()?.span;
        let checked = self.question(name, span, &[], |this| {
            this.reach_depth(conditions.len() as u32, span)?;
            let conditions = every(conditions.iter().map(|condition| this.condition(condition)))?;
            conditions.into_iter().reduce(|a, b| join(a, b, span)).ok_or(Reported)
        });
        let (routine, effects) = checked.ok()?;
        self.set_apart(&effects);
        Some(routine)
    }

    fn label(&mut self, written: &'a ast::Expr) -> Option<Routine> {
        let (routine, effects) = self.question("label", written.span, &[], |this| this.expr(written, None)).ok()?;
        self.set_apart(&effects);
        Some(routine)
    }

    /// A routine that asks about one state.
    pub fn question(
        &mut self,
        name: &str,
        span: Span,
        params: &'a [ast::Param],
        body: impl FnOnce(&mut Self) -> Checked<Expr>,
    ) -> Checked<(Routine, Effects)> {
        let (routine, effects) = self.routine(name, span, params, |this| body(this).map(Body::Expr))?;
        match effects.changed {
            Some(span) => self.fail(span, Cause::NoMoveHere),
            None => Ok((routine, effects)),
        }
    }

    /// Checks what the rules do not reach. A used file's spare constants, types, defs and actions are its own affair.
    fn check_the_rest(&mut self) {
        for &at in &self.kind_entries.clone() {
            let _ = self.global(at, self.scope.entries[at].span);
        }
        for (at, entry) in self.scope.entries.iter().enumerate() {
            if entry.space == Space::Value && entry.span.file.0 == 0 && matches!(self.globals[at], Stage::Waiting) {
                self.idle = self.scope.is_shared(entry) || self.position.is_some() || self.state.is_some();
                let _ = self.global(at, entry.span);
            }
            if let (Space::Setting, Some(target)) = (entry.space, self.scope.find(Space::Value, entry.name)) {
                self.idle = false;
                let _ = self.global(target, entry.span);
            }
        }
        self.idle = false;
    }

    /// Runs a `start` with no chance in it, to report now what would stop every command later.
    fn try_start(&mut self) -> Checked<()> {
        let Some(routine) = self.model.start.as_ref().or(self.model.lose.as_ref()).filter(|_| !self.has_random_start)
        else {
            return Ok(());
        };
        self.run(routine.span, |model, steps| {
            let interpreter = Interpreter::new(model).max_work(*steps);
            let started = interpreter.starts();
            *steps = steps.saturating_sub(interpreter.work());
            started.map(drop)
        })
    }
}
