//! Goes through the arguments of a move. Its guards are tested as early as they can be, what they share is worked out
//! once (loop-invariant code motion), and where they name the values that can pass, no others are tried.

use super::bits::Spot;
use super::guards::{Guard, Guards, Options};
use super::loops::{Body, Size};
use super::pieces::CELLS;
use super::val::Val;
use super::{Binding, Lower};
use crate::compile::Entry;
use crate::compile::layout::{Domain, Form, Format};
use crate::ir::{Cond, Target, Word};
use crate::model::{Binary, Cost, Expr, ExprKind, LocalId, MoveId, Sort};
use std::sync::Arc;

/// A parameter with no more values than this has each of them tried.
const FEW_VALUES: u64 = 8;
/// A smaller part of a guard is not worth a register for the whole of a loop.
const COSTLY: u64 = 12;

/// How the arguments of one move are found.
struct Search<'a, 'm> {
    id: MoveId,
    /// The parameters that a run gives.
    keyed: &'a [usize],
    size: Size,
    /// Only guards that cannot be in error, so that their order does not matter.
    guards: Guards<'m>,
    options: Vec<Option<Options>>,
}

impl<'m> Lower<'m> {
    /// Runs `body` on each combination of arguments that may pass the move's guards. The order is always the same.
    pub fn each_combination(&mut self, id: MoveId, cost: &Cost, size: Size, body: &mut dyn FnMut(&mut Self, &[Val])) {
        let (routine, formats) = (&self.model.moves[id.index()], &self.layout.params[id.index()]);
        let keyed = if let (Entry::Run(..), Cost::OncePer(keyed)) = (self.entry, cost) { &keyed[..] } else { &[] };
        let combinations = formats.iter().fold(1, |all: u64, format| all.saturating_mul(format.count));
        let mut guards = Guards::new(self.model, routine);
        self.in_frame(self.frame_for(routine, []), |this| {
            let safe = if this.unroll && combinations > 1 { this.safe_guards(formats, &guards.all) } else { 0 };
            guards.all.truncate(safe);
            let options = (!this.affords(combinations, size)).then(|| guards.options(this.layout, id)).flatten();
            let search = Search { id, keyed, size, guards, options: options.unwrap_or_default() };
            this.each_argument(&search, &mut Vec::new(), body);
        });
    }

    /// How many of the first guards cannot be in error, whatever the arguments.
    fn safe_guards(&mut self, formats: &[Arc<Format>], guards: &[Guard<'m>]) -> usize {
        let is_safe = |this: &mut Self, guards: &[Guard<'m>]| {
            let run = |this: &mut Self, fail| {
                for (at, format) in (0..).zip(formats) {
                    let unknown = this.b.allocate(format.words().max(1));
                    let val = this
                        .val_or(Val::NONE, &format.sort, |this, none| this.load(&Spot::own(unknown, 0), format, none));
                    this.bind(LocalId(at), Binding::Val(val));
                }
                guards.iter().for_each(|guard| this.guard(guard, fail));
            };
            let frame = this.frame.clone();
            this.in_frame(frame, |this| !this.dry_run(|this| this.skippable(run)).1)
        };
        (1..=guards.len().min(8)).rev().find(|&count| is_safe(self, &guards[..count])).unwrap_or(0)
    }

    fn guard(&mut self, &Guard { names, expr }: &Guard<'m>, fail: Target) {
        match names {
            Some(local) => self.declare(local, expr),
            None => self.branch(expr, false, fail),
        }
    }

    /// Works out what the guards need no more than these arguments for. The move then finds that in `hoisted`.
    fn hoist(&mut self, guards: &Guards<'m>, known: usize, fail: Target) {
        // A guard may be safe only because of one before it.
        let is_safe = |this: &mut Self, expr| !this.dry_run(|this| this.value(expr)).1;
        for guard in guards.all.iter().filter(|guard| guards.needs(guard.expr) == Some(known)) {
            if self.lacks_local(guard.expr) || !is_safe(self, guard.expr) {
                continue;
            }
            self.guard(guard, fail);
            let val = guard.names.map_or(Word::from(true).into(), |local| self.local(local, Target::ERROR));
            self.hoisted.push((guard.expr, val));
        }
        for expr in guards.invariants(known) {
            if self.analysis.exprs([expr]).unrolled >= COSTLY && !self.lacks_local(expr) && is_safe(self, expr) {
                let val = self.value(expr);
                self.hoisted.push((expr, val));
            }
        }
    }

    /// Goes through the values of a move's parameters, from the first that has none yet.
    fn each_argument(&mut self, search: &Search<'_, 'm>, args: &mut Vec<Val>, body: &mut dyn FnMut(&mut Self, &[Val])) {
        let (Search { id, keyed, size, guards, .. }, known) = (search, args.len());
        let formats = &self.layout.params[id.index()];
        let Some(format) = formats.get(known) else { return body(self, args) };
        let later = (known + 1..formats.len()).filter(|i| !keyed.contains(i)).map(|i| formats[i].count);
        let (whole, position) = (later.fold(*size, Size::around), keyed.iter().position(|&i| i == known));
        let (outer, hoisted, earlier) = (self.frame.clone(), self.hoisted.len(), args.clone());
        let mut next = |this: &mut Self, arg: Val| {
            this.bind(LocalId(known as u32), Binding::Val(arg.clone()));
            args.push(arg);
            this.each_argument(search, args, body);
            args.pop();
        };
        self.skippable(|this, none| {
            this.hoist(guards, known, none);
            let Some(position) = position else {
                return match this.possible_values(search, &earlier, none) {
                    Some((all, sort)) => this.each(&all, &sort, whole, &mut |this, arg| {
                        this.skippable(|this, outside| {
                            let arg = this.within_type(format, arg, outside);
                            next(this, arg);
                        });
                    }),
                    None => this.each_value(format, whole, &mut next),
                };
            };
            let before = this.layout.memory.before;
            let spot = Spot::shared(before, 64 + this.layout.key_width(id.index(), &keyed[..position]));
            let arg = this.val_or(Val::NONE, &format.sort, |this, none| this.load(&spot, format, none));
            match (&format.sort, arg) {
                // Code for one group knows the piece's outline, and packs that group alone.
                (&Sort::Piece(kind), Val::Word(piece))
                    if !piece.nullable && this.affords(this.groups_of(kind).len() as u64, whole) =>
                {
                    this.by_group(piece, &mut |this, _, piece| next(this, piece.into()));
                }
                (_, arg) => next(this, arg),
            }
        });
        self.hoisted.truncate(hoisted);
        self.frame = outer;
    }

    /// A candidate as an argument. It jumps if a scalar is not of the parameter's type.
    fn within_type(&mut self, format: &Format, arg: Val, outside: Target) -> Val {
        let Form::Scalar(domain) = &format.form else { return arg };
        self.position(format, (&arg, &format.sort), outside);
        if domain.optional { arg } else { arg.word().assume(domain.lo, domain.hi).into() }
    }

    /// A collection, in order, that has every value of the next parameter that can pass the guards.
    fn possible_values(&mut self, search: &Search<'_, 'm>, earlier: &[Val], none: Target) -> Option<(Val, Sort)> {
        let (formats, known) = (&self.layout.params[search.id.index()], earlier.len());
        let (format, param) = (&formats[known], LocalId(known as u32));
        let (set, list) = (Sort::Set(format.sort.clone().into()), Sort::List(format.sort.clone().into()));
        let guards = &search.guards;
        let tests = guards.all.iter().filter(|it| it.names.is_none() && guards.needs(it.expr) == Some(known + 1));
        let tests: Vec<&Expr> = tests.map(|guard| guard.expr).collect();
        let is_scalar =
            matches!(format.form, Form::Scalar(Domain { optional: false, .. })) && !format.sort.holds_pieces();
        if is_scalar && format.count > FEW_VALUES {
            let is_param = |expr: &Expr| matches!(expr.kind, ExprKind::Local(local) if local == param);
            for test in &tests {
                let ExprKind::Binary(op @ (Binary::Equal | Binary::In), a, b) = &test.kind else { continue };
                let (a, b) = if *op == Binary::Equal && is_param(b) { (b, a) } else { (a, b) };
                let source = |this: &mut Self| match op {
                    Binary::Equal => Some(Val::single(this.value(b).word())),
                    _ => {
                        let all = this.members(b);
                        let is_short = matches!(b.sort, Sort::Set(_)) && this.most(&all) <= format.count;
                        if is_short { Some(all) } else { this.as_bits(&all, &b.sort).map(Val::Bits) }
                    }
                };
                let is_known = is_param(a) && guards.needs(b) <= Some(known) && !self.lacks_local(b);
                if is_known && self.dry_run(|this| source(this).is_some()) == (true, false) {
                    return Some((source(self)?, set));
                }
            }
        }
        if let Some(Options { keys, lists }) = search.options.get(known).and_then(Option::as_ref) {
            let index = keys.iter().fold(0.into(), |index: Word, &(at, classes, by_length)| {
                let class = match &formats[at] {
                    _ if by_length => self.len(&earlier[at]),
                    format if matches!(format.form, Form::Set(_, None)) => {
                        let bits = self.encode(format, (&earlier[at], &format.sort));
                        self.read(&bits, format.width)
                    }
                    format => self.position(format, (&earlier[at], &format.sort), none),
                };
                let row = self.b.mul(index, classes as i64);
                self.b.add(row, class)
            });
            let choices = self.choices_among(lists);
            return Some((self.pick(&choices, index, none), list));
        }
        // Copies of a move for each cell know their cell, which is worth more than skipping some.
        let is_looped = format.sort == Sort::Cell && is_scalar && !self.affords(format.count, search.size);
        let masks =
            tests.iter().filter(|_| is_looped).filter_map(|test| self.cells_where(param, &[(test, true)], None));
        let masks: Vec<_> = masks.map(Val::Bits).collect();
        let both =
            masks.into_iter().reduce(|a, b| self.combine(Binary::Intersection, (&a, &CELLS), (&b, &CELLS), &CELLS));
        Some((both?, set))
    }

    fn each_value(&mut self, format: &Arc<Format>, size: Size, body: Body<'_, 'm, Val>) {
        let is_plain = |member: &Format| matches!(member.form, Form::Scalar(Domain { optional: false, .. }));
        match (&format.form, format.sort.pieces()) {
            (_, Some(kind)) if is_plain(format) => {
                self.each_piece(kind, size, &mut |this, piece| body(this, piece.into()))
            }
            (Form::Set(member, None), Some(kind)) if is_plain(member) && format.width > 12 => {
                self.each_subset(kind, &format.sort, body)
            }
            (_, pieces) => self.count_up((format.count.min(i64::MAX as u64) as i64).into(), size, &mut |this, i| {
                let val = this.val_or(Val::NONE, &format.sort, |this, none| match format.form {
                    Form::Set(_, None) => this.load(&Spot::word(i), format, none),
                    _ => this.nth(format, i, none),
                });
                this.skippable(|this, absent| {
                    if pieces.is_some() {
                        this.each_held(&val, &format.sort, &mut |this, piece| {
                            let present = this.if_alive(piece);
                            this.b.real(present, absent);
                        });
                    }
                    body(this, val);
                });
            }),
        }
    }

    /// Goes through the sets of the pieces that are there, which may be far fewer than their slots.
    fn each_subset(&mut self, kind: Option<crate::model::KindId>, sort: &Sort, body: Body<'_, 'm, Val>) {
        let population = self.population(kind);
        let population = self.b.within(population, 0, 40, Target::ERROR);
        let (count, like) = (self.b.shl(1, population), self.member_like(&Val::Kind(kind)));
        self.count_up(count, Size::LARGE, &mut |this, i| {
            let (mut collector, seen) = (this.collector(sort, like), this.accumulator(0));
            this.each_piece(kind, Size::LARGE, &mut |this, piece| {
                let nth = this.bump(seen, 1, Word::range(0, 63));
                let held = this.b.is(Cond::Has, i, nth);
                this.collect(&mut collector, &piece.into(), held);
            });
            let subset = this.collected(collector, 40);
            body(this, subset);
        });
    }
}
