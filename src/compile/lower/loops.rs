//! Loops over numbers and collections, and loop unrolling within a budget.

use super::bits::Spot;
use super::sets::Bits;
use super::val::{Seq, Val, members_of};
use super::{Lower, RuntimeCall, WORK_LIMIT};
use crate::compile::analysis::Effects;
use crate::ir::{Cond, Op, Tally, Word};
use crate::model::Sort;

/// Unrolling this many rounds is worth it even if the loops inside must then stay loops: directions fold away.
const FEW: u64 = 8;

/// Up to this many pieces are put in order by the code itself.
const MAX_SORTED: u64 = 8;

/// How big the body of a loop is, as it stands and with its own loops unrolled.
#[derive(Clone, Copy)]
pub struct Size(u64, u64);

impl Size {
    /// A body with no loop of its own, which may always be written out again.
    pub const TINY: Size = Size(4, 4);
    pub const SMALL: Size = Size(16, 16);
    /// A body that is never written out again.
    pub const LARGE: Size = Size(u64::MAX, u64::MAX);

    pub fn plus(self, more: u64) -> Size {
        Size(self.0.saturating_add(more), self.1.saturating_add(more))
    }

    /// The size of a loop of this many rounds around this body. A few rounds are counted as unrolled in any case.
    pub fn around(self, rounds: u64) -> Size {
        Size(self.0.saturating_mul(if rounds <= FEW { rounds } else { 1 }), self.1.saturating_mul(rounds))
    }
}

impl From<&Effects> for Size {
    fn from(effects: &Effects) -> Size {
        Size(effects.size.saturating_add(5), effects.unrolled.saturating_add(5))
    }
}

pub type Body<'a, 'm, T> = &'a mut dyn FnMut(&mut Lower<'m>, T);

impl<'m> Lower<'m> {
    /// Whether a body may be written out this many times.
    pub fn affords(&self, copies: u64, Size(flat, unrolled): Size) -> bool {
        let size = if copies <= FEW { flat } else { unrolled };
        copies <= 1
            || (self.unroll && self.work < WORK_LIMIT && copies <= 512 && size.saturating_mul(copies) <= self.room)
    }

    /// Writes a body out once for each of some items, each with its share of the room.
    pub fn copies<T>(&mut self, items: impl ExactSizeIterator<Item = T>, mut body: impl FnMut(&mut Self, T)) {
        let room = self.room;
        self.room /= items.len().max(1) as u64;
        for item in items {
            if self.b.is_reachable() {
                self.work += 1;
                body(self, item);
            }
        }
        self.room = room;
    }

    /// Goes through `0..len`.
    pub fn count_up(&mut self, len: Word, size: Size, body: Body<'_, 'm, Word>) {
        let most = len.hi.max(0) as u64;
        self.skippable(|this, done| {
            if this.affords(most, size) && (len.constant().is_some() || most <= FEW) {
                return this.copies(0..most as u32, |this, i| {
                    this.b.branch(Cond::Le, len, i, done);
                    body(this, i.into());
                });
            }
            this.b.branch(Cond::Le, len, 0, done);
            let counter = this.b.counter(0);
            let (open, first) = (this.b.begin_loop(), this.b.size());
            let i = this.b.get(counter, Word::range(0, len.hi - 1));
            body(this, i);
            if most > 256 || this.b.has_loop_since(first) {
                this.b.poll();
            }
            this.b.update(counter, Op::Add, 1);
            this.b.end_loop(open, Cond::Lt, this.b.peek(counter), len);
        });
    }

    /// Goes through the positions of the bits that are set in a run.
    pub fn each_bit(&mut self, spot: &Spot, width: u32, body: Body<'_, 'm, Word>) {
        let spot = self.copied(spot, width);
        self.count_up(width.div_ceil(64).into(), Size::LARGE, &mut |this, i| {
            let (bits, base) = (this.read_chunk(&spot, i, width.min(64)), this.b.shl(i, 6));
            let any = this.b.is(Cond::Ne, bits, 0);
            this.when(any, |this| {
                let counter = this.b.counter(bits);
                let (open, first) = (this.b.begin_loop(), this.b.size());
                let bit = this.b.tally(Tally::TrailingZeros, this.b.peek(counter)).assume(0, 63);
                let less = this.b.sub(this.b.peek(counter), 1);
                this.b.update(counter, Op::And, less);
                let position = this.b.add(base, bit).assume(0, i64::from(width) - 1);
                body(this, position);
                if this.b.has_loop_since(first) {
                    this.b.poll();
                }
                this.b.end_loop(open, Cond::Ne, this.b.peek(counter), 0);
            });
        });
    }

    /// Goes through the members of a collection in order, but with pieces going by slot.
    pub fn each(&mut self, val: &Val, sort: &Sort, size: Size, body: Body<'_, 'm, Val>) {
        if !self.b.is_reachable() {
            return;
        }
        let copies = match val {
            Val::Tuple(all) | Val::Chain(all) => all.len() as u64,
            Val::Bits(bits) => 1 + bits.none.hi as u64,
            _ => 1,
        };
        if size.0 > Size::TINY.0 && !self.affords(copies, size) {
            let sequence = self.sequence(val, sort);
            return self.each(&sequence, sort, size, body);
        }
        match val {
            Val::Word(_) => {}
            Val::Tuple(all) => self.copies(all.iter().cloned(), body),
            Val::Chain(parts) => self.copies(parts.iter(), |this, part| this.each(part, sort, size, body)),
            Val::Bits(bits) => self.each_in_bits(bits, size, body),
            &Val::Kind(kind) => self.each_piece(kind, size, &mut |this, piece| body(this, piece.into())),
            Val::Mask(spot, member) => self.each_bit(spot, member.count as u32, &mut |this, position| {
                let member = this.val_or(Val::NONE, &member.sort, |this, none| this.nth(member, position, none));
                body(this, member);
            }),
            Val::Const(_) | Val::Pick(..) | Val::Range(..) | Val::Row(_) | Val::Seq(_) => {
                let len = self.len(val);
                self.count_up(len, size, &mut |this, i| {
                    let member =
                        this.val_or(Val::NONE, members_of(sort), |this, none| this.entry_at(val, sort, i, none));
                    body(this, member);
                });
            }
        }
    }

    fn each_in_bits(&mut self, bits: &Bits, size: Size, body: Body<'_, 'm, Val>) {
        self.when(bits.none, |this| body(this, Val::NONE));
        let members = bits.lo..bits.size;
        if (members.len() as u64 <= FEW || bits.is_constant()) && self.affords(members.len() as u64, size) {
            return self.copies(members, |this, member| {
                let has = this.b.is(Cond::Has, bits.words[member as usize / 64], member % 64);
                this.when(has, |this| body(this, Word::from(member).into()));
            });
        }
        let spot = self.spot_of(&bits.words);
        self.each_bit(&spot, bits.size, &mut |this, member| body(this, member.assume(bits.lo.into(), i64::MAX).into()));
    }

    /// The same collection, such that [`each`](Lower::each) goes through it in the language's order.
    pub fn in_order(&mut self, val: Val, sort: &Sort) -> Val {
        if self.is_in_order(&val, sort) {
            return val;
        }
        let (like, most) = (self.member_like(&val), self.most(&val));
        if matches!(val, Val::Bits(_) | Val::Kind(_)) && most <= MAX_SORTED && sort.depth() == 1 {
            return self.sorted(&val, sort);
        }
        let word = self.boxed(&val, sort);
        self.sequences += 1;
        Val::Seq(Seq {
            at: self.ask_of_pieces(RuntimeCall::Order(members_of(sort).clone()), word, 0.into(), Word::SIZE),
            like,
            most,
        })
    }

    /// A few pieces in the language's order, by selection sort.
    fn sorted(&mut self, all: &Val, sort: &Sort) -> Val {
        let (like, most, member) = (self.member_like(all), self.most(all), members_of(sort));
        let size = if most <= 3 { Size::SMALL } else { Size::LARGE };
        let (mut list, len, last) =
            (self.list_collector(sort, like, most), self.len(all), self.accumulator(Word::NONE));
        // `none` comes first, and is where the search for each next piece begins.
        let holds_none = if like.nullable { self.contains((all, sort), (&Val::NONE, member)) } else { false.into() };
        self.collect(&mut list, &Val::NONE, holds_none);
        let count = self.b.sub(len, holds_none).assume(0, most as i64);
        self.count_up(count, size, &mut |this, _| {
            let (after, next) = (this.b.load(last, 0, like.or_none()), this.accumulator(Word::NONE));
            this.each(all, sort, size, &mut |this, piece| {
                let is_later = this.compare(Cond::Lt, after, piece.word(), member);
                this.when(is_later, |this| {
                    let so_far = this.b.load(next, 0, like.or_none());
                    let least = this.extreme(false, so_far, piece.word(), member);
                    this.b.store(next, 0, least);
                });
            });
            let next = this.b.load(next, 0, like.or_none()).assume(like.lo, like.hi);
            this.b.store(last, 0, next);
            this.collect(&mut list, &next.into(), true);
        });
        self.collected(list, most)
    }

    pub fn is_in_order(&self, val: &Val, sort: &Sort) -> bool {
        match (sort, members_of(sort)) {
            _ if self.most(val) <= 1 => true,
            (Sort::Set(_), &Sort::Piece(kind)) => self.slots_are_in_order(kind),
            (Sort::Set(_), member) => member.pieces().is_none(),
            _ => true,
        }
    }
}
