//! Constants, types, kinds, vars, defs and actions, each checked when it is first needed.

use super::cause::Cause;
use super::checker::{Checked, Checker, Reported, Stage, every};
use super::expr::{constant, value_of};
use super::frame::{Effects, Facts};
use super::infer::{is_collection, join, loose};
use super::limits;
use super::scope::{Entry, Space};
use crate::model::{Body, EnumId, Expr, ExprKind, Fit, FunctionId, KindId, Sort, Type, Value, VarId};
use crate::reference;
use crate::source::Span;
use crate::syntax::ast::{self, DeclKind};
use std::rc::Rc;

/// What a global name stands for.
#[derive(Clone, Debug)]
pub enum Global {
    /// A value, or the piece drawn with a symbol.
    Const(Expr),
    Type(Type),
    Kind(KindId),
    Var(VarId),
    Def(FunctionId),
    Action(FunctionId),
}

/// What a caller needs to know of a def or action, besides its parameters.
pub struct Signature {
    pub sort: Sort,
    pub facts: Facts,
    pub effects: Rc<Effects>,
}

impl<'a> Checker<'a> {
    /// The meaning of an entry of the scope, which is used at `span`.
    pub fn global(&mut self, at: usize, span: Span) -> Checked<Global> {
        let entry = &self.scope.entries[at];
        let global = match &self.globals[at] {
            Stage::Done(global) => global.clone(),
            Stage::Busy => self.fail(span, Cause::Recursive { name: &entry.name }),
            Stage::Waiting => {
                self.globals[at] = Stage::Busy;
                self.depth += 1;
                let (global, _) = self.in_new_frame(|this| this.define(at, entry));
                self.depth -= 1;
                self.globals[at] = Stage::Done(global.clone());
                self.faulty.extend(global.is_err().then_some(at));
                self.note(entry.span, Some(entry.span), |this| this.describe_global(at));
                global
            }
        };
        self.note(span, Some(entry.span), |this| this.describe_global(at));
        global
    }

    fn define(&mut self, at: usize, entry: &Entry<'a>) -> Checked<Global> {
        let id = self.ids[at];
        match &entry.decl.kind {
            DeclKind::Const { value, .. } => self.define_const(entry, value).map(Global::Const),
            DeclKind::Enum { .. } => Ok(Global::Type(Type::Enum(EnumId(id)))),
            DeclKind::Type { ty, .. } => self.declared_type(ty).map(Global::Type),
            DeclKind::Piece { fields, .. } => self.define_kind(KindId(id), fields).map(|()| Global::Kind(KindId(id))),
            DeclKind::Layer { ty, .. } | DeclKind::Var { ty, .. } => self.define_var(VarId(id), ty),
            DeclKind::Def { .. } => self.function(entry).map(Global::Def),
            DeclKind::Action { .. } => self.function(entry).map(Global::Action),
            _ => unreachable!("only these declare values"),
        }
    }

    /// The `name = value` that applies to a declaration. One from an outer scope yields to a value that the
    /// declaration gives, and goes with a declaration that has been replaced.
    fn setting(&mut self, entry: &Entry<'a>, has_value: bool) -> Option<&'a ast::Expr> {
        let setting = self.scope.get(Space::Setting, entry.name).filter(|_| entry.space == Space::Value)?;
        let DeclKind::Set { value, .. } = &setting.decl.kind else { return None };
        (setting.rank >= entry.rank || !(has_value || entry.replaces)).then_some(value)
    }

    fn define_const(&mut self, entry: &Entry<'a>, written: &'a ast::Expr) -> Checked<Expr> {
        let check = |this: &mut Self, value: &'a ast::Expr, usual: Option<&Sort>| match (&value.kind, usual) {
            (ast::ExprKind::Symbol(_), _) => this.expr(value, None),
            (ast::ExprKind::Table(pairs), Some(Sort::Array(key, entry))) => {
                this.folded("a constant", |this| this.loose_table(pairs, value.span, Some(key), hint(entry).as_ref()))
            }
            _ => this.constant(value, usual.and_then(hint).as_ref(), "a constant"),
        };
        let Some(value) = self.setting(entry, true) else { return check(self, written, None) };
        // The value that is replaced tells what sort of thing is meant, but need not suit this level.
        let usual = self.quietly(|this| this.const_sort(written));
        let value = check(self, value, usual.as_ref())?;
        match usual {
            Some(usual) if !is_collection(&usual) && join(&usual, &value.sort).is_none() => {
                self.mismatch(&value, &self.a(&usual))
            }
            _ => Ok(value),
        }
    }

    /// The sort of a constant's own value.
    fn const_sort(&mut self, written: &'a ast::Expr) -> Option<Sort> {
        match written.kind {
            ast::ExprKind::Int(_) => return Some(Sort::Int),
            ast::ExprKind::Symbol(_) => return None,
            _ => {}
        }
        self.expr(written, None).ok().map(|expr| expr.sort)
    }

    fn define_kind(&mut self, kind: KindId, fields: &'a [ast::Param]) -> Checked<()> {
        if let Some(extra) = fields.get(limits::LOCALS) {
            return self.fail(extra.name.span, Cause::Limit { what: &"too many fields", limit: &limits::LOCALS });
        }
        self.model.kinds[kind.index()].fields = every(fields.iter().enumerate().map(|(at, field)| {
            let name = &field.name;
            if let Some(first) = fields[..at].iter().find(|other| other.name.text == name.text) {
                let what = format!("the field `{}`", name.text);
                return Err(self.report(Cause::Twice { what: &what }.at(name.span).at(first.name.span, "first here")));
            }
            if matches!(name.text.as_str(), "cell" | "cells") {
                return self.fail(name.span, Cause::NoSuchField { name: &name.text });
            }
            let ty = self.declared_type(&field.ty)?;
            self.storable(&ty, field.ty.span)?;
            self.note(name.span, Some(name.span), |this| format!("{}: {}", name.text, this.type_text(&ty)));
            Ok((name.text.clone(), ty))
        }))?;
        Ok(())
    }

    fn define_var(&mut self, var: VarId, written: &'a ast::Type) -> Checked<Global> {
        let mut ty = self.declared_type(written)?;
        if self.model.vars[var.index()].is_layer {
            self.need_board(written.span)?;
            ty = Type::Array(Type::Cell.into(), ty.into());
        }
        self.storable(&ty, written.span)?;
        self.model.vars[var.index()].ty = ty;
        Ok(Global::Var(var))
    }

    /// The body of a declaration that can be called, and the sort that it gives.
    fn function_body(&mut self, entry: &Entry<'a>) -> Checked<(Body, Sort)> {
        let expr = match &entry.decl.kind {
            DeclKind::Def { body: ast::DefBody::Block(block), .. } => return self.def_block(entry, block),
            DeclKind::Def { body: ast::DefBody::Expr(expr), .. } => self.expr(expr, None)?,
            DeclKind::Goal(condition) | DeclKind::Lose(condition) => self.condition(condition)?,
            other => return Ok((Body::Block(self.optional_block(other.block())?), Sort::Nothing)),
        };
        let sort = expr.sort.clone();
        Ok((Body::Expr(expr), sort))
    }

    /// Adds a def or an action to the model, or anything else that `super` calls.
    pub fn function(&mut self, entry: &Entry<'a>) -> Checked<FunctionId> {
        let (mut sort, mut facts) = (Sort::Nothing, Facts::default());
        let (routine, mut effects) = self.routine(entry.name, entry.span, entry.decl.kind.params(), |this| {
            let (body, gives) = this.function_body(entry)?;
            if let Body::Expr(expr) = &body {
                facts.ty = this.facts(expr).ty;
            }
            sort = gives;
            Ok(body)
        })?;
        if effects.random.is_some() {
            effects.random_rank = effects.random_rank.max(entry.rank);
        }
        self.model.functions.push(routine);
        self.signatures.push(Signature { sort, facts, effects: Rc::new(effects) });
        Ok(FunctionId(self.signatures.len() as u32 - 1))
    }

    /// Puts a var's first value in the model, if it is not there yet.
    pub fn first_value(&mut self, var: VarId, span: Span) -> Checked<()> {
        let at = self.first_values[var.index()].0;
        let entry = &self.scope.entries[at];
        match self.first_values[var.index()].1 {
            Stage::Done(done) => return done,
            Stage::Busy => return self.fail(span, Cause::Recursive { name: &entry.name }),
            Stage::Waiting => self.first_values[var.index()].1 = Stage::Busy,
        }
        let (done, _) = self.in_new_frame(|this| {
            this.global(at, entry.span)?;
            this.model.laid_out.vars[var.index()] = this.nested(span, |this| this.work_out_first_value(var, entry))?;
            Ok(())
        });
        self.first_values[var.index()].1 = Stage::Done(done);
        done
    }

    fn work_out_first_value(&mut self, var: VarId, entry: &Entry<'a>) -> Checked<Value> {
        let ty = self.model.vars[var.index()].ty.clone();
        self.spend(self.entries_of(&ty), entry.span)?;
        let (DeclKind::Layer { value, .. } | DeclKind::Var { value, .. }) = &entry.decl.kind else {
            unreachable!("a var has one of these declarations")
        };
        let Some(written) = self.setting(entry, value.is_some()).or(value.as_ref()) else {
            return Ok(ty.default(&self.model));
        };
        let expr = self.expect(written, &ty)?;
        let effects = std::mem::take(&mut self.frame.effects);
        if let Some(span) = effects.looks.or(effects.changed) {
            return self.fail(span, Cause::NotLaidOut);
        }
        for (read, span) in effects.reads {
            if self.legend_mentions(read) {
                return self.fail(span, Cause::NotLaidOut);
            }
            self.first_value(read, span)?;
        }
        let value = self.evaluate(&expr)?;
        self.check_fit(&value, &ty, written.span)?;
        Ok(value)
    }

    /// Checks an expression that must not depend on locals or the position, and works it out.
    pub fn constant(&mut self, written: &'a ast::Expr, hint: Option<&Type>, what: &str) -> Checked<Expr> {
        self.folded(what, |this| this.expr(written, hint))
    }

    fn folded(&mut self, what: &str, check: impl FnOnce(&mut Self) -> Checked<Expr>) -> Checked<Expr> {
        let expr = self.closed(what, check)?;
        if value_of(&expr).is_some() {
            return Ok(expr);
        }
        Ok(constant(self.evaluate(&expr)?, expr.sort, expr.span))
    }

    /// Runs `check` on code that may depend on nothing but constants and the locals that it binds.
    pub fn closed<T>(&mut self, what: &str, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let outer = std::mem::take(&mut self.frame.effects);
        let floor = std::mem::replace(&mut self.frame.floor, self.frame.bindings.len());
        let result = check(self);
        self.frame.floor = floor;
        let effects = std::mem::replace(&mut self.frame.effects, outer);
        match effects.reads.into_values().min().or(effects.looks).or(effects.changed) {
            Some(span) if result.is_ok() => self.fail(span, Cause::NotConstant { what: &what }),
            _ => result,
        }
    }

    pub fn constant_number(&mut self, written: &'a ast::Expr, what: &str) -> Checked<i64> {
        let expr = self.constant(written, None, what)?;
        value_of(&expr).and_then(Value::as_int).map_or_else(|| self.mismatch(&expr, "a number"), Ok)
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Checked<Value> {
        if let ExprKind::Const(value) = &expr.kind {
            return Ok(value.clone());
        }
        let value = self.run(expr.span, |model, steps| reference::eval(model, expr, steps))?;
        self.weigh(&value, expr.span)?;
        Ok(value)
    }

    /// Runs the interpreter within the steps that the level has left.
    pub fn run<T>(
        &mut self,
        span: Span,
        run: impl FnOnce(&crate::model::Model, &mut u64) -> Result<T, reference::RunError>,
    ) -> Checked<T> {
        self.need_room()?;
        if self.steps_left == 0 && !self.is_sound() {
            return Err(Reported);
        }
        let result = run(&self.model, &mut self.steps_left);
        if self.steps_left == 0 {
            return self
                .fail(span, Cause::Limit { what: &"this takes too many steps to work out", limit: &limits::STEPS });
        }
        result.map_err(|error| self.report(error.problem()))
    }

    pub fn take_steps(&mut self, steps: u64, span: Span) -> Checked<()> {
        self.run(span, |_, left| {
            *left = left.saturating_sub(steps);
            Ok(())
        })
    }

    /// Counts a constant against the limits. Parts that are shared count each time, as later phases copy them.
    pub fn weigh(&mut self, value: &Value, span: Span) -> Checked<()> {
        let total = value.weight(limits::MEMBERS as usize) as u64;
        self.within(total, limits::MEMBERS, &"this value has too many members", span)?;
        if total == 0 { Ok(()) } else { self.spend(total, span) }
    }

    /// Fails, naming the part at fault, unless the value is of the type.
    pub fn check_fit(&mut self, value: &Value, ty: &Type, span: Span) -> Checked<()> {
        let fit = ty.fit(&self.model, value);
        if fit == Fit::Inside {
            return Ok(());
        }
        if let Type::Array(_, part) | Type::Set(part, _) | Type::List(part, _) = ty.required() {
            value.members().iter().try_for_each(|member| self.check_fit(member, part, span))?;
        }
        let ty = self.type_text(ty);
        match fit {
            Fit::Missing => self.fail(span, Cause::NoneNotAllowed { ty: &ty }),
            _ => self.fail(span, Cause::Outside { value: &self.value_text(value), ty: &ty }),
        }
    }
}

/// What to want of the new value of a constant. A type with an array in it would hold a table to its old keys.
fn hint(usual: &Sort) -> Option<Type> {
    let mut nested = std::iter::successors(Some(usual), |sort| sort.member());
    (!nested.any(|sort| matches!(sort, Sort::Array(..)))).then(|| loose(usual))
}
