//! Lowers length, indexing, membership, slicing and concatenation, for collections of every form.

use super::constants::Facet;
use super::loops::Size;
use super::sets::Bits;
use super::val::{Row, Seq, Val, members_of};
use super::{Lower, RuntimeCall};
use crate::compile::layout::{scalar_of, word_of};
use crate::ir::{Cond, Tally, Target, Word};
use crate::model::ops::MAX_MEMBERS;
use crate::model::{Binary, Fit, Sort, Value};

/// A value with its sort.
pub type Sorted<'a> = (&'a Val, &'a Sort);

/// The longest list whose entries are each kept as a value of their own.
const MAX_TUPLE: u64 = 64;

impl Lower<'_> {
    pub fn len(&mut self, val: &Val) -> Word {
        let most = self.most(val) as i64;
        let len = match val {
            Val::Word(_) | Val::Const(_) | Val::Tuple(_) => most.into(),
            Val::Pick(choices, index) => self.facet(choices, Facet::Len, *index),
            Val::Range(_, len, _) | Val::Row(Row { len, .. }) => *len,
            Val::Seq(seq) => self.b.read(0, seq.at, Word::range(0, most)),
            Val::Bits(bits) => self.count_bits(&bits.words, bits.none),
            Val::Chain(parts) => parts.iter().fold(0.into(), |sum, part| {
                let len = self.len(part);
                self.b.add(sum, len)
            }),
            &Val::Kind(kind) => self.population(kind),
            Val::Mask(spot, member) => {
                let words = self.read_words(spot, member.count as u32);
                self.count_bits(&words, 0.into())
            }
        };
        len.assume(0, most)
    }

    pub fn count_bits(&mut self, words: &[Word], more: Word) -> Word {
        words.iter().fold(more, |sum, &word| {
            let ones = self.b.tally(Tally::Ones, word);
            self.b.add(sum, ones)
        })
    }

    /// The member at a position that is known to be in the collection.
    pub fn entry_at(&mut self, val: &Val, sort: &Sort, i: Word, none: Target) -> Val {
        let i = i.assume(0, self.most(val) as i64 - 1);
        match val {
            Val::Word(_) => Val::NONE,
            Val::Const(value) => {
                let choices = self.choices_among(value);
                self.pick(&choices, i, none)
            }
            Val::Pick(choices, index) if let Some(flat) = choices.flat() => {
                let first = self.b.mul(*index, choices.most as i64);
                let i = self.b.add(first, i);
                self.pick(&flat, i, none)
            }
            Val::Tuple(all) if let Some(i) = i.constant() => all.get(i as usize).cloned().unwrap_or(Val::NONE),
            Val::Tuple(all) if all.len() <= 16 && sort.depth() == 1 => {
                let picked = all.iter().enumerate().skip(1).fold(all[0].word(), |picked, (position, member)| {
                    let here = self.b.is(Cond::Eq, i, position);
                    self.b.select(here, member.word(), picked)
                });
                picked.into()
            }
            Val::Range(first, _, like) => self.b.add(*first, i).assume(like.lo, like.hi).into(),
            Val::Row(row) => {
                let spot = self.past(&row.first, i, row.entry.width);
                self.load(&spot, &row.entry, none)
            }
            Val::Seq(seq) => {
                let at = self.b.add(seq.at, i);
                let word = self.b.read(1, at, seq.like);
                self.unboxed(word, members_of(sort))
            }
            _ => {
                let sequence = self.sequence(val, sort);
                self.entry_at(&sequence, sort, i, none)
            }
        }
    }

    /// The first or last member, with pieces going by slot.
    pub fn end_of(&mut self, val: &Val, sort: &Sort, last: bool, none: Target) -> Val {
        if let Val::Row(row) = val
            && !row.first.is_in_memory()
            && row.whole.is_some()
            && sort.depth() == 1
            && row.len.hi > 0
        {
            // The unused entries of a whole list are 0, so one can be read before it is known to be there.
            let (i, any) = (if last { self.b.sub(row.len, 1) } else { 0.into() }, self.b.is(Cond::Ne, row.len, 0));
            let i = self.b.max(i, 0);
            let member = self.entry_at(val, sort, i, none).word();
            return self.b.select(any, member, Word::NONE).into();
        }
        let bits = if let Val::Bits(_) | Val::Kind(_) = val { self.as_bits(val, sort) } else { None };
        let Some(mut bits) = bits else {
            let len = self.len(val);
            let len = self.b.within(len, 1, i64::MAX, none);
            let i = if last { self.b.sub(len, 1) } else { 0.into() };
            return self.entry_at(val, sort, i, none);
        };
        let any = self.any_bit(&bits.words);
        self.b.branch_on(any, false, none);
        if !last {
            self.b.branch_on(bits.none, true, none);
        }
        let member = if last { self.highest(&bits.words) } else { self.take_lowest(&mut bits.words) };
        member.assume(bits.lo.into(), i64::from(bits.size) - 1).into()
    }

    pub fn contains(&mut self, (val, sort): Sorted, (member, member_sort): Sorted) -> Word {
        let word = member.word();
        match val {
            Val::Const(value) if let Some(member) = self.constant(member, member_sort) => {
                value.members().contains(&member).into()
            }
            Val::Const(all @ Value::Set(_)) if let Some(found) = self.in_wide_set(all, word) => found,
            Val::Const(_) | Val::Pick(..) | Val::Bits(_) if let Some(bits) = self.as_bits(val, sort) => {
                self.bits_hold(&bits, word)
            }
            Val::Range(first, len, _) if word.lo >= -(1 << 62) && first.hi < 1 << 62 && !word.nullable => {
                let (above, position) = (self.b.is(Cond::Ge, word, *first), self.b.sub(word, *first));
                let below = self.b.is(Cond::Below, position, *len);
                self.b.and(above, below)
            }
            &Val::Kind(kind) => self.passes(|this, no| {
                let (slots, word) = (this.layout.slots(kind), this.b.real(word, no));
                this.b.within(word, slots.start.into(), i64::from(slots.end) - 1, no);
            }),
            Val::Mask(spot, format) => self.word_or(false, |this, no| {
                let position = this.position(format, (member, member_sort), no);
                let spot = this.past(spot, position, 1);
                this.read(&spot, 1)
            }),
            _ => self.word_or(true, |this, found| {
                this.each(val, sort, Size::SMALL, &mut |this, other| {
                    let same = this.equal((&other, members_of(sort)), (member, member_sort));
                    this.b.branch_on(same, true, found);
                });
                false.into()
            }),
        }
    }

    /// Whether a word is in a constant set of scalars that is too wide for two words: by its ends, and a table of gaps.
    fn in_wide_set(&mut self, all: &Value, word: Word) -> Option<Word> {
        let (like, members) = (self.choices_among(all).like, all.members());
        let has_gaps = like.span() != members.len() as u64;
        let is_scalar = members.last().is_some_and(|last| matches!(last.into(), Val::Word(_)));
        if !is_scalar || like.nullable || like.lo >= 0 && like.hi < 128 || has_gaps && like.span() > 1 << 16 {
            return None;
        }
        Some(self.word_or(false, |this, no| {
            let word = this.b.real(word, no);
            let word = this.b.within(word, like.lo, like.hi, no);
            if !has_gaps {
                return true.into();
            }
            let mut flags = vec![0; like.span() as usize];
            members.iter().for_each(|member| flags[(word_of(member) - like.lo) as usize] = 1);
            let (table, index) = (this.b.table(flags), this.b.sub(word, like.lo));
            this.b.lookup(&table, index)
        }))
    }

    /// The value, if it is known.
    pub fn constant(&self, val: &Val, sort: &Sort) -> Option<Value> {
        match val {
            Val::Word(word) => Some(scalar_of(word.constant()?, sort)),
            Val::Const(value) => Some(value.clone()),
            Val::Tuple(all) => {
                let all: Vec<Value> =
                    all.iter().map(|member| self.constant(member, members_of(sort))).collect::<Option<_>>()?;
                Some(if let Sort::Set(_) = sort { Value::set(all) } else { Value::list(all) })
            }
            _ => None,
        }
    }

    /// A list or an array of these entries.
    pub fn tuple(&mut self, entries: Vec<Val>, sort: &Sort) -> Val {
        let weight = |val: &Val| if let Val::Tuple(all) | Val::Chain(all) = val { all.len() + 1 } else { 0 };
        let is_heavy = sort.depth() > 3 || entries.iter().map(weight).sum::<usize>() > 1024;
        let tuple = Val::Tuple(entries.into());
        match self.constant(&tuple, sort) {
            Some(value) => Val::Const(value),
            // Tuples of the same tuple would double in code at each level.
            None if is_heavy => self.sequence(&tuple, sort),
            None => tuple,
        }
    }

    pub fn equal(&mut self, (a, a_sort): Sorted, (b, b_sort): Sorted) -> Word {
        let sort = if a_sort.depth() >= b_sort.depth() { a_sort } else { b_sort };
        let is_flat =
            |this: &mut Self, val| !Val::may_be_none(val) && Bits::shape(this.member_like(val), sort).is_some();
        match (a, b) {
            (Val::Word(a), Val::Word(b)) => self.words_equal(*a, *b),
            (Val::Word(_), other) | (other, Val::Word(_)) => self.is_none(other),
            (Val::Const(a), Val::Const(b)) => (a.members() == b.members()).into(),
            (Val::Row(Row { first, whole: Some(format), .. }), other)
            | (other, Val::Row(Row { first, whole: Some(format), .. }))
                if matches!(other, Val::Const(value) if format.fit(value) == Fit::Inside)
                    || matches!(other, Val::Row(row) if row.whole.as_ref() == Some(format)) =>
            {
                let other = self.encode(format, (other, sort));
                let differ = self.bits_differ(first, &other, format.width);
                self.b.not(differ)
            }
            _ if matches!(sort, Sort::Set(_)) && is_flat(self, a) && is_flat(self, b) => {
                let [a, b] = [a, b].map(|val| self.as_bits(val, sort).unwrap_or(Bits::new(Vec::new(), 0)));
                let mut words: Vec<Word> =
                    (0..a.words.len().max(b.words.len())).map(|i| self.b.xor(a.word(i), b.word(i))).collect();
                words.push(self.b.xor(a.none, b.none));
                let differ = self.any_bit(&words);
                self.b.not(differ)
            }
            _ if [a, b].iter().all(|val| matches!(val, Val::Const(_) | Val::Tuple(_) | Val::Row(_)))
                && sort.depth() == 1 =>
            {
                self.passes(|this, no| {
                    let (len, other) = (this.len(a), this.len(b));
                    this.b.branch(Cond::Ne, len, other, no);
                    let [a, b] = [a, b].map(|val| match val {
                        Val::Tuple(all) if !this.affords(all.len() as u64, Size::SMALL) => this.sequence(val, sort),
                        _ => val.clone(),
                    });
                    this.count_up(len.assume(other.lo, other.hi), Size::SMALL, &mut |this, i| {
                        let [a, b] = [&a, &b].map(|val| this.entry_at(val, sort, i, no).word());
                        this.b.branch(Cond::Ne, a, b, no);
                    });
                })
            }
            _ => {
                let (a, b) = (self.boxed(a, a_sort), self.boxed(b, b_sort));
                let order = self.b.runtime_call(RuntimeCall::Compare(sort.depth()), a, b, Word::range(-1, 1));
                self.b.is(Cond::Eq, order, 0)
            }
        }
    }

    /// Compares the words of two real values in the language's order.
    pub fn compare(&mut self, cond: Cond, a: Word, b: Word, sort: &Sort) -> Word {
        let order = match (sort.pieces(), sort.depth()) {
            (Some(kind), 0) => return self.compare_pieces(cond, a, b, kind),
            (Some(_), _) => self.ask_of_pieces(RuntimeCall::Rank(sort.clone()), a, b, Word::range(-1, 1)),
            (None, 0) => return self.b.is(cond, a, b),
            (None, depth) => self.b.runtime_call(RuntimeCall::Compare(depth), a, b, Word::range(-1, 1)),
        };
        self.b.is(cond, order, 0)
    }

    /// The set `lo..hi`.
    pub fn range(&mut self, lo: Word, hi: Word) -> Val {
        let (filled, gap) = (self.b.is(Cond::Le, lo, hi), self.b.sub(hi, lo));
        if hi.hi.saturating_sub(lo.lo) >= MAX_MEMBERS as i64 {
            self.when(filled, |this| this.b.branch(Cond::NotBelow, gap, MAX_MEMBERS, Target::ERROR));
        }
        let len = self.b.add(gap, 1);
        let most = hi.hi.saturating_sub(lo.lo).clamp(-1, MAX_MEMBERS as i64) + 1;
        Val::Range(lo, self.b.select(filled, len, 0).assume(0, most), Word::range(lo.lo, hi.hi))
    }

    /// The entries of a list from `first` to `last`, as far as there are any.
    pub fn slice(&mut self, (val, sort): Sorted, first: Word, last: Word, result: &Sort) -> Val {
        let (len, first, last) = (self.len(val), self.b.max(first, 0), self.b.max(last, -1));
        let (first, end) = (self.b.min(first, len), self.b.sub(len, 1));
        let last = self.b.min(last, end);
        let gap = self.b.sub(last, first);
        let count = self.b.add(gap, 1);
        let len = self.b.max(count, 0);
        if let Val::Row(row) = val {
            let first = self.past(&row.first, first, row.entry.width);
            return Val::Row(Row { first, len, entry: row.entry.clone(), whole: None });
        }
        let val = if let Val::Chain(_) = val { self.sequence(val, sort) } else { val.clone() };
        let entry = |this: &mut Self, i: Word| {
            let i = this.b.add(first, i);
            this.val_or(Val::NONE, members_of(sort), |this, none| this.entry_at(&val, sort, i, none))
        };
        if let Some(len) = len.constant().filter(|&len| len as u64 <= MAX_TUPLE) {
            let entries = (0..len).map(|i| entry(self, i.into())).collect();
            return self.tuple(entries, result);
        }
        let mark = self.begin_sequence();
        self.count_up(len, Size::LARGE, &mut |this, i| {
            let entry = entry(this, i);
            this.push(&entry, members_of(sort));
        });
        Val::Seq(Seq {
            at: self.end_sequence(mark, RuntimeCall::List),
            like: self.member_like(&val),
            most: len.hi as u64,
        })
    }

    /// Two lists, end to end.
    pub fn concat(&mut self, a: Sorted, b: Sorted, sort: &Sort) -> Val {
        if let (Val::Const(a), Val::Const(b)) = (a.0, b.0) {
            return self.fold(crate::model::ops::binary(&self.model.board, Binary::Concat, a, b));
        }
        let mut parts = Vec::new();
        for (val, _) in [a, b] {
            if let Val::Chain(own) = val { parts.extend(own.iter().cloned()) } else { parts.push(val.clone()) }
        }
        let chain = Val::Chain(parts.as_slice().into());
        if self.most(&chain) > MAX_MEMBERS as u64 {
            let len = self.len(&chain);
            self.b.branch(Cond::Gt, len, MAX_MEMBERS, Target::ERROR);
        }
        let is_fixed = |part: &Val| matches!(part, Val::Const(_) | Val::Tuple(_));
        if parts.iter().all(is_fixed) && self.most(&chain) <= MAX_TUPLE {
            let entries =
                parts.iter().flat_map(|part| (0..self.most(part)).map(move |i| (part, i))).collect::<Vec<_>>();
            let entries = entries
                .into_iter()
                .map(|(part, i)| self.entry_at(part, sort, (i as i64).into(), Target::ERROR))
                .collect();
            return self.tuple(entries, sort);
        }
        if parts.len() <= 4 {
            return chain;
        }
        let (at, like) = (self.boxed(&chain, sort), self.member_like(&chain));
        Val::Seq(Seq { at, like, most: self.most(&chain).min(MAX_MEMBERS as u64) })
    }
}
