//! Constant folding, strength reduction and interval arithmetic for operators and comparisons.

use super::{Builder, Formula, Origin, Word, low_bits};
use crate::ir::{Cond, Instr, NONE, Op, Reg, Request, Tally, Test};

/// Declares a method for each operator.
macro_rules! operators {
    ($($name:ident = $op:ident),*) => {$(
        pub fn $name(&mut self, a: impl Into<Word>, b: impl Into<Word>) -> Word {
            self.binary(Op::$op, a.into(), b.into())
        }
    )*};
}

impl<R: Request> Builder<R> {
    operators!(add = Add, sub = Sub, mul = Mul, and = And, or = Or, xor = Xor, shl = Shl, shr = Shr);

    pub fn binary(&mut self, op: Op, a: Word, b: Word) -> Word {
        if !self.reachable {
            return 0.into();
        }
        let (lo, hi) = a.bounds();
        match (op, a.constant(), b.constant()) {
            (_, Some(a), Some(b)) => return op.apply(a, b).into(),
            (_, Some(_), None) if op.commutes() => return self.binary(op, b, a),
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr | Op::Sar, _, Some(0))
            | (Op::Mul | Op::Div, _, Some(1))
            | (Op::And, _, Some(-1)) => return a,
            (Op::Mul | Op::And, _, Some(0)) | (Op::Shl | Op::Shr, Some(0), _) => return 0.into(),
            (Op::Sub | Op::Xor, ..) if a.arg == b.arg => return 0.into(),
            (Op::And | Op::Or, ..) if a.arg == b.arg => return a,
            (Op::Sub, _, Some(n)) => return self.add(a, n.wrapping_neg()),
            (Op::Mul, _, Some(n @ 2..)) if n.count_ones() == 1 => return self.shl(a, n.trailing_zeros()),
            (Op::Div, _, Some(n @ 2..)) if n.count_ones() == 1 => return self.shr(a, n.trailing_zeros()),
            (Op::Rem, _, Some(n @ 1..)) if n.count_ones() == 1 => return self.and(a, n - 1),
            // Division by invariant multiplication (Granlund and Montgomery, 1994).
            (Op::Div, _, Some(n @ 3..0x4000_0000)) if lo >= 0 && hi < 1 << 30 => {
                let shift = (64 - hi.leading_zeros()) + (64 - n.leading_zeros());
                let scaled = self.mul(a, (1i64 << shift) / n + 1);
                return self.shr(scaled, shift).assume(lo / n, hi / n);
            }
            (Op::Rem, _, Some(n @ 3..0x4000_0000)) if lo >= 0 && hi < 1 << 30 => {
                let quotient = self.binary(Op::Div, a, b);
                let whole = self.mul(quotient, n);
                return self.sub(a, whole).assume(0, n - 1);
            }
            (Op::And, _, Some(mask)) if lo >= 0 && spread(hi) & !mask == 0 => return a,
            (Op::And, _, Some(mask)) if lo >= 0 && spread(hi) & mask == 0 => return 0.into(),
            (Op::Or, _, Some(mask)) if lo >= 0 && spread(hi) & !mask == 0 => return b,
            (Op::Add, _, Some(n)) => {
                if let Origin::Plus(base, more) = *self.origin(a) {
                    let like = range_of(op, a, b);
                    let sum = self.add(base, n.wrapping_add(more));
                    return if like == Word::BITS { sum } else { sum.assume(like.lo, like.hi) };
                }
            }
            _ => {}
        }
        let origin = match b.constant() {
            Some(n) if op == Op::Add && self.is_lasting(a) => Origin::Plus(a, n),
            _ => Origin::Unknown,
        };
        let make = |reg| Instr::Binary(reg, op, a.arg, b.arg);
        self.compute(Formula::Binary(op, a.arg, b.arg), &[a, b], range_of(op, a, b), origin, make)
    }

    pub(super) fn compute(
        &mut self,
        formula: Formula,
        operands: &[Word],
        like: Word,
        origin: Origin,
        make: impl FnOnce(Reg) -> Instr,
    ) -> Word {
        if !self.reachable {
            return 0.into();
        }
        if let Some(constant) = like.held_in(Reg(0)).constant() {
            return constant.into();
        }
        if let Some(&(reg, block)) = self.computed.get(&formula)
            && self.dominates(block)
        {
            return like.held_in(reg);
        }
        let lasting = operands.iter().all(|&operand| self.is_lasting(operand));
        let reg = self.reg(if lasting { origin } else { Origin::Unknown });
        self.emit(make(reg));
        if lasting {
            self.computed.insert(formula, (reg, self.block()));
        }
        like.held_in(reg)
    }

    pub fn tally(&mut self, tally: Tally, a: Word) -> Word {
        if let Some(a) = a.constant() {
            return tally.apply(a).into();
        }
        let most = if tally == Tally::Ones && a.bounds().0 >= 0 { spread(a.hi).count_ones() } else { 64 };
        let like = Word::range(0, most.into());
        self.compute(Formula::Count(tally, a.arg), &[a], like, Origin::Unknown, |reg| Instr::Count(reg, tally, a.arg))
    }

    /// The answer to a test if it is known, or else the test at its simplest.
    pub(super) fn decide(&self, cond: Cond, a: Word, b: Word) -> Result<bool, (Cond, Word, Word)> {
        if !self.reachable {
            return Ok(false);
        }
        if let Some(answer) = by_range(cond, a, b).or(by_range(cond.negated(), a, b).map(|answer| !answer)) {
            return Ok(answer);
        }
        match (cond, a.constant(), b.constant(), self.origin(a)) {
            (Cond::Eq | Cond::Ne | Cond::Meets | Cond::Misses, Some(_), ..) => return self.decide(cond, b, a),
            (Cond::Eq | Cond::Ne, _, Some(n @ (0 | 1)), &Origin::Is(inner, x, y)) => {
                return self.decide(if (cond == Cond::Eq) == (n == 1) { inner } else { inner.negated() }, x, y);
            }
            (Cond::Eq | Cond::Ne, .., &Origin::RealIf(flag, real)) if b.arg == real.arg && !b.nullable => {
                return self.decide(cond.negated(), flag, 0.into());
            }
            (Cond::Eq | Cond::Ne, _, Some(n), &Origin::Plus(base, more)) => {
                return self.decide(cond, base, n.wrapping_sub(more).into());
            }
            (Cond::Has | Cond::Lacks, _, Some(bit @ 0..31), _) => {
                return self.decide(
                    if cond == Cond::Has { Cond::Meets } else { Cond::Misses },
                    a,
                    (1i64 << bit).into(),
                );
            }
            _ => {}
        }
        let test = Test(cond, a.arg, b.arg);
        let proved = |test| self.proved.get(&test).is_some_and(|&block| self.dominates(block));
        if proved(test) || proved(test.negated()) { Ok(proved(test)) } else { Err((cond, a, b)) }
    }

    pub fn is(&mut self, cond: Cond, a: impl Into<Word>, b: impl Into<Word>) -> Word {
        match self.decide(cond, a.into(), b.into()) {
            Ok(answer) => answer.into(),
            Err((Cond::Ne, a, b)) if a.bounds() == (0, 1) && b.constant() == Some(0) && self.is_lasting(a) => a,
            Err((cond, a, b)) => {
                let test = Test(cond, a.arg, b.arg);
                self.compute(Formula::Is(test), &[a, b], Word::FLAG, Origin::Is(cond, a, b), |reg| Instr::Is(reg, test))
            }
        }
    }

    pub fn not(&mut self, flag: Word) -> Word {
        self.is(Cond::Eq, flag, 0)
    }

    pub fn is_none(&mut self, word: Word) -> Word {
        match word {
            Word { nullable: false, .. } => false.into(),
            _ if let Origin::RealIf(flag, _) = *self.origin(word) => self.not(flag),
            // A sign test needs no 64-bit constant.
            Word { lo: 0.., .. } => self.is(Cond::Lt, word, 0),
            _ => self.is(Cond::Eq, word, NONE),
        }
    }

    pub fn select(&mut self, flag: Word, then: impl Into<Word>, otherwise: impl Into<Word>) -> Word {
        let (then, otherwise) = (then.into(), otherwise.into());
        match self.decide(Cond::Ne, flag, 0.into()) {
            Ok(true) => then,
            Ok(false) => otherwise,
            Err(_) if then.arg == otherwise.arg => Word { arg: then.arg, ..then.or(otherwise) },
            Err((cond, a, b)) => {
                let test = Test(cond, a.arg, b.arg);
                let formula = Formula::Select(test, then.arg, otherwise.arg);
                let make = |reg| Instr::Select(reg, test, then.arg, otherwise.arg);
                let is_real = |word: Word| word.bounds().0 != NONE;
                let origin = match (then, otherwise) {
                    (real, Word::NONE) if is_real(real) => Origin::RealIf(self.is(cond, a, b), real),
                    (Word::NONE, real) if is_real(real) => Origin::RealIf(self.is(cond.negated(), a, b), real),
                    _ => Origin::Unknown,
                };
                self.compute(formula, &[a, b, then, otherwise], then.or(otherwise), origin, make)
            }
        }
    }

    /// The lesser of two real words.
    pub fn min(&mut self, a: Word, b: impl Into<Word>) -> Word {
        let b = b.into();
        let less = self.is(Cond::Lt, a, b);
        self.select(less, a, b).assume(a.lo.min(b.lo), a.hi.min(b.hi))
    }

    /// The greater of two real words.
    pub fn max(&mut self, a: Word, b: impl Into<Word>) -> Word {
        let b = b.into();
        let less = self.is(Cond::Lt, a, b);
        self.select(less, b, a).assume(a.lo.max(b.lo), a.hi.max(b.hi))
    }
}

/// All the bits that a number in `0..=hi` may have.
fn spread(hi: i64) -> i64 {
    low_bits(64 - hi.leading_zeros())
}

fn range_of(op: Op, a: Word, b: Word) -> Word {
    let ((a_lo, a_hi), (b_lo, b_hi)) = (a.bounds(), b.bounds());
    let natural = a_lo >= 0 && b_lo >= 0;
    let short = b_lo >= 0 && b_hi < 64;
    match op {
        Op::Add | Op::Sub | Op::Mul => Word::exact_range(op, a, b).unwrap_or(Word::BITS),
        Op::Div if natural && b_lo > 0 => Word::range(a_lo / b_hi, a_hi / b_lo),
        Op::Rem if b_lo > 0 => Word::range(0, b_hi - 1),
        Op::And if natural => Word::range(0, a_hi.min(b_hi)),
        Op::And if a_lo >= 0 => Word::range(0, a_hi),
        Op::And if b_lo >= 0 => Word::range(0, b_hi),
        Op::Or | Op::Xor if natural => Word::range(0, spread(a_hi.max(b_hi))),
        Op::Shl if natural && short && i64::from(a_hi.leading_zeros()) > b_hi => {
            Word::range(a_lo << b_lo, a_hi << b_hi)
        }
        Op::Shr if natural && short => Word::range(a_lo >> b_hi, a_hi >> b_lo),
        Op::Shr if a_lo >= 0 => Word::range(0, a_hi),
        Op::Shr if short && b_lo > 0 => Word::range(0, low_bits(64 - b_lo as u32)),
        Op::Sar if short && b_lo == b_hi => Word::range(a_lo >> b_lo, a_hi >> b_lo),
        _ => Word::BITS,
    }
}

/// The answer to a test, if the operands' ranges settle it. It handles one of each pair of opposite tests.
fn by_range(cond: Cond, a: Word, b: Word) -> Option<bool> {
    if let (Some(a), Some(b)) = (a.constant(), b.constant()) {
        return Some(cond.holds(a, b));
    }
    let ((a_lo, a_hi), (b_lo, b_hi)) = (a.bounds(), b.bounds());
    let apart = |a: Word, b: Word| !b.nullable && b.lo != NONE && (a.hi < b.lo || b.hi < a.lo);
    match cond {
        Cond::Eq | Cond::Lt | Cond::Gt | Cond::Below if a.arg == b.arg => Some(cond == Cond::Eq),
        Cond::Eq if apart(a, b) || apart(b, a) => Some(false),
        Cond::Lt if a_hi < b_lo => Some(true),
        Cond::Lt if a_lo >= b_hi => Some(false),
        Cond::Gt => by_range(Cond::Lt, b, a),
        Cond::Below if a_lo >= 0 && b_lo >= 0 => by_range(Cond::Lt, a, b),
        Cond::Meets | Cond::Has if a.constant() == Some(0) => Some(false),
        Cond::Meets if b.constant() == Some(0) => Some(false),
        _ => None,
    }
}
