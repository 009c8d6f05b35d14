//! The routine being checked: its locals, and what its code does.

use super::cause::Cause;
use super::checker::{Checked, Checker, Reported, every};
use super::limits;
use crate::model::{Body, Expr, ExprKind, Local, LocalId, PieceId, Routine, Sort, Type, VarId};
use crate::source::Span;
use crate::syntax::ast;
use std::collections::BTreeMap;

/// The state of one routine.
#[derive(Default)]
pub struct Frame<'a> {
    pub locals: Vec<Local>,
    /// One for each local.
    pub facts: Vec<Facts>,
    /// The names in sight, innermost last.
    pub bindings: Vec<Binding<'a>>,
    /// Bindings before this one lie outside the constant that is being checked.
    pub floor: usize,
    pub effects: Effects,
    /// The `try` or `repeat` around this code.
    pub guard: Option<(&'static str, Span)>,
    /// In a block def, the sort of what it has returned so far.
    pub returns: Option<Sort>,
    /// In a line of a picture of `show`, what `number` stands for.
    pub number: Option<i64>,
    pub base_depth: u32,
}

/// A local's name. It has no local if its declaration was faulty.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub name: &'a str,
    pub span: Span,
    pub role: Role,
    pub local: Checked<LocalId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Parameter,
    Let,
    Var,
    /// Bound by a loop, choice, quantifier or pattern.
    Bound,
}

/// What is known of the values of a local or a def.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// A type that holds them all, `none` aside.
    pub ty: Option<Type>,
    pub never_none: bool,
}

/// What the text of some code does, through its calls too. Each span is the first place that does it.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub reads: BTreeMap<VarId, Span>,
    pub named: BTreeMap<PieceId, Span>,
    /// Looks at pieces, or at a picture.
    pub looks: Option<Span>,
    pub changed: Option<Span>,
    /// Assigns state, or scores.
    pub writes: Option<Span>,
    pub choice: Option<Span>,
    pub random: Option<Span>,
    /// The innermost scope that has a part in bringing the `random`.
    pub random_rank: u32,
    pub size: u64,
    pub depth: u32,
}

impl<'a> Checker<'a> {
    /// Runs `check` with no locals in sight, and gives back its frame.
    pub fn in_new_frame<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, Box<Frame<'a>>) {
        // Frames are kept off the stack, as checking a call recurses through here.
        let mut other: Box<Frame> = Box::default();
        other.base_depth = self.depth;
        std::mem::swap(&mut self.frame, &mut other);
        let result = check(self);
        std::mem::swap(&mut self.frame, &mut other);
        (result, other)
    }

    /// Checks a routine with these parameters.
    pub fn routine(
        &mut self,
        name: &str,
        span: Span,
        params: &'a [ast::Param],
        body: impl FnOnce(&mut Self) -> Checked<Body>,
    ) -> Checked<(Routine, Effects)> {
        let (body, frame) = self.in_new_frame(|this| {
            let bound = every(params.iter().map(|param| this.parameter(param)));
            let body = body(this);
            bound.and(body)
        });
        let body = body?;
        let what = format_args!("`{name}` is too long once its calls are written out");
        self.within(frame.effects.size, limits::CODE_SIZE, &what, span)?;
        Ok((Routine { name: name.to_owned(), span, params: params.len(), locals: frame.locals, body }, frame.effects))
    }

    fn parameter(&mut self, param: &'a ast::Param) -> Checked<LocalId> {
        let name = &param.name;
        if let Some(first) = self.binding(&name.text).filter(|_| name.text != "_") {
            let what = format!("the parameter `{}`", name.text);
            return Err(self.report(Cause::Twice { what: &what }.at(name.span).at(first.1.span, "first here")));
        }
        let ty = self.declared_type(&param.ty);
        self.bind_typed(name, Role::Parameter, ty)
    }

    /// Gives a name to a new local of a declared type.
    pub fn bind_typed(&mut self, name: &'a ast::Name, role: Role, ty: Checked<Type>) -> Checked<LocalId> {
        let local = ty.map(|ty| {
            let facts = Facts { never_none: !matches!(ty, Type::Optional(_) | Type::Piece(_)), ty: Some(ty.clone()) };
            let local = self.new_local(&name.text, ty.sort(), facts);
            self.frame.locals[local.index()].ty = Some(ty);
            local
        });
        self.bind(&name.text, name.span, role, local)
    }

    pub fn new_local(&mut self, name: &str, sort: Sort, facts: Facts) -> LocalId {
        self.frame.locals.push(Local { name: name.to_owned(), sort, ty: None });
        self.frame.facts.push(facts);
        LocalId(self.frame.locals.len() as u32 - 1)
    }

    /// Puts a local in sight until `bindings` is cut back.
    pub fn bind(&mut self, name: &'a str, span: Span, role: Role, local: Checked<LocalId>) -> Checked<LocalId> {
        if self.frame.bindings.len() >= limits::LOCALS {
            let first = self.frame.bindings[limits::LOCALS - 1].span;
            return self.fail(first, Cause::Limit { what: &"too many locals", limit: &limits::LOCALS });
        }
        let binding = Binding { name, span, role, local };
        self.frame.bindings.push(binding);
        self.note(span, Some(span), |this| this.describe_local(binding));
        local
    }

    /// The innermost local of this name, and its position among the bindings.
    pub fn binding(&self, name: &str) -> Option<(usize, Binding<'a>)> {
        self.frame.bindings.iter().copied().enumerate().rev().find(|(_, binding)| binding.name == name)
    }

    /// Runs `check`, then puts the names that it bound out of sight.
    pub fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.bindings.len();
        let result = check(self);
        self.frame.bindings.truncate(outer);
        result
    }

    pub fn local(&self, local: LocalId, span: Span) -> Expr {
        Expr { kind: ExprKind::Local(local), sort: self.frame.locals[local.index()].sort.clone(), span }
    }

    /// Notes a choice at `span`, which must not be undone later nor follow chance.
    pub fn choice(&mut self, span: Span) -> Checked<()> {
        self.unguarded("a choice", span)?;
        if let Some(random) = self.frame.effects.random {
            return Err(self.choice_after_random(span, random));
        }
        self.frame.effects.choice.get_or_insert(span);
        Ok(())
    }

    pub fn random(&mut self, span: Span) -> Checked<()> {
        self.unguarded("a `random`", span)?;
        self.frame.effects.random.get_or_insert(span);
        Ok(())
    }

    pub fn choice_after_random(&mut self, choice: Span, random: Span) -> Reported {
        self.report(Cause::ChoiceAfterRandom.at(choice).at(random, "can come after this"))
    }

    pub fn outside_def(&mut self, what: &str, span: Span) -> Checked<()> {
        match self.frame.returns {
            Some(_) => self.fail(span, Cause::DefChanges { what: &format_args!("hold {what}") }),
            None => Ok(()),
        }
    }

    fn unguarded(&mut self, what: &str, span: Span) -> Checked<()> {
        self.outside_def(what, span)?;
        match self.frame.guard {
            Some((within, at)) => Err(self.report(Cause::Guarded { what: &what, within: &within }.at(span).at(at, ""))),
            None => Ok(()),
        }
    }

    /// Notes a change to the state or the score at `span`.
    pub fn writes(&mut self, span: Span) -> Checked<()> {
        if self.frame.returns.is_some() {
            return self.fail(span, Cause::DefChanges { what: &"change anything but its own vars" });
        }
        self.frame.effects.writes.get_or_insert(span);
        Ok(())
    }

    /// Takes on the effects of a routine that is called at `span`.
    pub fn absorb(&mut self, called: &Effects, span: Span) -> Checked<()> {
        self.take_steps(4 * (called.reads.len() + called.named.len()) as u64, span)?;
        let effects = &mut self.frame.effects;
        for &var in called.reads.keys() {
            effects.reads.entry(var).or_insert(span);
        }
        for (&piece, &at) in &called.named {
            effects.named.entry(piece).or_insert(at);
        }
        effects.looks = effects.looks.or(called.looks.and(Some(span)));
        effects.changed = effects.changed.or(called.changed.and(Some(span)));
        effects.random_rank = effects.random_rank.max(called.random_rank);
        effects.size += called.size;
        self.reach_depth(called.depth + 1, span)?;
        called.writes.map_or(Ok(()), |_| self.writes(span))?;
        called.choice.map_or(Ok(()), |_| self.choice(span))?;
        called.random.map_or(Ok(()), |_| self.random(span))
    }

    /// Checks the body of a loop, where a choice of one turn follows a `random` of the turn before.
    pub fn looping<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let earlier = self.frame.effects.choice.take();
        let result = check(self);
        let (choice, random) = (self.frame.effects.choice, self.frame.effects.random);
        self.frame.effects.choice = earlier.or(choice);
        match (choice, random) {
            (Some(choice), Some(random)) if result.is_ok() => Err(self.choice_after_random(choice, random)),
            _ => result,
        }
    }
}
