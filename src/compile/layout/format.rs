//! Bit packing: the encoding of each type in a state, and of each scalar in a word.

use super::Layout;
use crate::ir::{NONE, Word};
use crate::model::{CellId, DirId, Fit, KindId, Model, Offset, PieceId, Sort, Type, Value, sequences, subsets};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The bits of a type. Equal values have equal bits. A piece is its slot.
#[derive(Debug)]
pub struct Format {
    pub width: u32,
    /// How many values it has, or `u64::MAX` for that many and more.
    pub count: u64,
    pub sort: Sort,
    pub form: Form,
    values: OnceLock<Vec<Value>>,
}

/// The kinds of [`Format`].
#[derive(Debug, PartialEq)]
pub enum Form {
    /// Its position among the type's values.
    Scalar(Domain),
    /// An entry for each index.
    Array(Arc<Format>, Arc<Format>),
    /// Room for this many entries, unused ones 0, and then the length.
    List(Arc<Format>, u32),
    /// A bit for each value of the member type. At most this many are set, if that is fewer than all.
    Set(Arc<Format>, Option<u32>),
    /// A collection, all 0 for `none`, and then whether it is there.
    Optional(Arc<Format>),
}

/// The words of a scalar type.
#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    pub lo: i64,
    pub hi: i64,
    /// All the words, if there are gaps between them.
    pub among: Option<Arc<[i64]>>,
    /// Whether `none` comes before them.
    pub optional: bool,
}

impl Domain {
    pub fn like(&self) -> Word {
        Word { nullable: self.optional, ..Word::range(self.lo, self.hi) }
    }

    pub fn position(&self, word: i64) -> Option<u64> {
        let first = u64::from(self.optional);
        match &self.among {
            _ if word == NONE => self.optional.then_some(0),
            Some(among) => among.binary_search(&word).ok().map(|position| position as u64 + first),
            None => (self.lo..=self.hi).contains(&word).then(|| word.abs_diff(self.lo) + first),
        }
    }

    pub fn word(&self, position: u64) -> i64 {
        match (position.checked_sub(self.optional.into()), &self.among) {
            (None, _) => NONE,
            (Some(position), Some(among)) => among[position as usize],
            (Some(position), None) => self.lo.wrapping_add_unsigned(position),
        }
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Format) -> bool {
        self.form == other.form
    }
}

impl Layout {
    /// The format of any type, with this layout's slots for pieces.
    pub fn format(&self, model: &Model, ty: &Type) -> Arc<Format> {
        Format::new(model, ty, &|kind| self.slots(kind))
    }
}

impl Format {
    pub(super) fn new(model: &Model, ty: &Type, slots: &dyn Fn(Option<KindId>) -> Range<u32>) -> Arc<Format> {
        let of = |ty: &Type| Format::new(model, ty, slots);
        let range = |lo: i64, hi| Form::Scalar(Domain { lo: lo.max(-i64::MAX), hi, among: None, optional: false });
        let form = match ty {
            &Type::Range(lo, hi) => range(lo, hi),
            Type::Among(values) => {
                let words: Arc<[i64]> = values.iter().map(word_of).collect();
                let (lo, hi) = (words.first().copied().unwrap_or(0), words.last().copied().unwrap_or(-1));
                let among = (Word::range(lo, hi).span() != words.len() as u64).then_some(words);
                Form::Scalar(Domain { lo, hi, among, optional: false })
            }
            Type::Bool | Type::Enum(_) | Type::Cell | Type::Dir => range(0, ty.count(model) as i64 - 1),
            &Type::Piece(kind) => range(slots(kind).start.into(), i64::from(slots(kind).end) - 1),
            Type::Array(index, entry) => Form::Array(of(index), of(entry)),
            Type::List(entry, max) => Form::List(of(entry), u32::try_from(*max).unwrap_or(u32::MAX)),
            Type::Set(member, max) => {
                let member = of(member);
                let most = u32::try_from(*max).ok().filter(|&max| u64::from(max) < member.count);
                Form::Set(member, most)
            }
            Type::Optional(inner) => {
                let inner = of(inner);
                match &inner.form {
                    Form::Scalar(domain) => Form::Scalar(Domain { optional: true, ..domain.clone() }),
                    Form::Optional(_) => return inner,
                    _ => Form::Optional(inner),
                }
            }
        };
        Format::of(form, ty.sort())
    }

    pub fn of(form: Form, sort: Sort) -> Arc<Format> {
        let power = |base: u64, exponent: u64| base.saturating_pow(exponent.min(64) as u32);
        let (count, width) = match &form {
            Form::Scalar(domain) => {
                let real = domain.among.as_ref().map_or(domain.like().span(), |among| among.len() as u64);
                let count = real.saturating_add(domain.optional.into());
                (count, bits_for(count).into())
            }
            Form::Array(index, entry) => {
                (power(entry.count, index.count), index.count.saturating_mul(entry.width.into()))
            }
            &Form::List(ref entry, max) => {
                let lengths = (0..=u64::from(max.min(64))).map(|len| power(entry.count, len));
                let count = if entry.count == 1 { u64::from(max) + 1 } else { lengths.fold(0, u64::saturating_add) };
                (count, u64::from(max) * u64::from(entry.width) + u64::from(length_width(max)))
            }
            Form::Set(member, most) => (subsets(member.count, most.map_or(u64::MAX, u64::from)), member.count),
            Form::Optional(inner) => (inner.count.saturating_add(1), u64::from(inner.width) + 1),
        };
        let width = u32::try_from(width).unwrap_or(u32::MAX);
        Arc::new(Format { width, count, sort, form, values: OnceLock::new() })
    }

    pub fn words(&self) -> u32 {
        self.width.div_ceil(64)
    }

    /// The same format without its `?`, if it is a collection's.
    pub fn required(self: &Arc<Format>) -> &Arc<Format> {
        if let Form::Optional(inner) = &self.form { inner } else { self }
    }

    /// Every value, ascending. Ask for `count` first: there may be too many.
    pub fn values(&self) -> &[Value] {
        self.values.get_or_init(|| {
            let longer = |prefixes: &[Vec<Value>], entry: &Format| -> Vec<Vec<Value>> {
                let extend = |prefix: &[Value], last: &Value| [prefix, std::slice::from_ref(last)].concat();
                prefixes.iter().flat_map(|prefix| entry.values().iter().map(move |last| extend(prefix, last))).collect()
            };
            let mut all: Vec<Value> = match &self.form {
                Form::Scalar(domain) => (0..self.count).map(|i| scalar_of(domain.word(i), &self.sort)).collect(),
                Form::Optional(inner) => inner.values().iter().cloned().chain([Value::None]).collect(),
                Form::Set(member, most) => {
                    let most = most.map_or(usize::MAX, |most| most as usize);
                    sequences(member.values(), 0, most, true).into_iter().map(Value::set).collect()
                }
                Form::Array(index, entry) => (0..index.count)
                    .fold(vec![vec![]], |all, _| longer(&all, entry))
                    .into_iter()
                    .map(Value::list)
                    .collect(),
                Form::List(entry, max) => std::iter::successors(Some(vec![vec![]]), |all| Some(longer(all, entry)))
                    .take(*max as usize + 1)
                    .flatten()
                    .map(Value::list)
                    .collect(),
            };
            all.sort_unstable();
            all
        })
    }

    /// Where a value comes among [`values`](Format::values).
    pub fn position(&self, value: &Value) -> Option<u64> {
        match &self.form {
            Form::Scalar(domain) => domain.position(word_of(value)),
            _ => self.values().binary_search(value).ok().map(|position| position as u64),
        }
    }

    /// Whether a value is one of the type's, and if not, why.
    pub fn fit(&self, value: &Value) -> Fit {
        let test = |inside: bool| if inside { Fit::Inside } else { Fit::Outside };
        let each = |member: &Format| value.members().iter().map(|value| member.fit(value)).fold(Fit::Inside, Fit::max);
        match &self.form {
            _ if value.is_none() => {
                if self.is_optional() {
                    Fit::Inside
                } else {
                    Fit::Missing
                }
            }
            Form::Scalar(_) => test(self.position(value).is_some()),
            Form::Array(index, entry) => each(entry).max(test(value.members().len() as u64 == index.count)),
            Form::List(entry, max) | Form::Set(entry, Some(max)) => {
                each(entry).max(test(value.members().len() <= *max as usize))
            }
            Form::Set(member, None) => each(member),
            Form::Optional(inner) => inner.fit(value),
        }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self.form, Form::Optional(_) | Form::Scalar(Domain { optional: true, .. }))
    }

    /// Writes a value of the type over bits that are 0.
    pub fn write(&self, words: &mut [u64], at: u32, value: &Value) {
        let mut write_entries = |entry: &Format| {
            (0..).zip(value.members()).for_each(|(i, value)| entry.write(words, at + i * entry.width, value));
        };
        match &self.form {
            Form::Scalar(_) => write_bits(words, at, self.width, self.position(value).unwrap_or(0)),
            Form::Array(_, entry) => write_entries(entry),
            Form::List(entry, max) => {
                write_entries(entry);
                write_bits(words, at + max * entry.width, length_width(*max), value.members().len() as u64);
            }
            Form::Set(member, _) => {
                let positions = value.members().iter().filter_map(|value| member.position(value));
                positions.for_each(|position| write_bits(words, at + position as u32, 1, 1));
            }
            Form::Optional(_) if value.is_none() => {}
            Form::Optional(inner) => {
                inner.write(words, at, value);
                write_bits(words, at + inner.width, 1, 1);
            }
        }
    }

    pub fn read(&self, words: &[u64], at: u32) -> Value {
        let entries =
            |entry: &Format, len| Value::list((0..len as u32).map(|i| entry.read(words, at + i * entry.width)));
        match &self.form {
            Form::Scalar(_) if self.count == 0 => Value::None,
            Form::Scalar(domain) => scalar_of(domain.word(read_bits(words, at, self.width)), &self.sort),
            Form::Array(index, entry) => entries(entry, index.count),
            Form::List(entry, max) => entries(entry, read_bits(words, at + max * entry.width, length_width(*max))),
            Form::Set(member, _) => {
                Value::set((0..self.width).filter(|i| read_bits(words, at + i, 1) == 1).map(|i| match &member.form {
                    Form::Scalar(domain) => scalar_of(domain.word(i.into()), &member.sort),
                    _ => member.values()[i as usize].clone(),
                }))
            }
            Form::Optional(inner) if read_bits(words, at + inner.width, 1) == 1 => inner.read(words, at),
            Form::Optional(_) => Value::None,
        }
    }
}

/// How many bits tell this many things apart.
pub fn bits_for(count: u64) -> u32 {
    64 - count.saturating_sub(1).leading_zeros()
}

/// How many bits hold a length of at most `max`.
pub fn length_width(max: u32) -> u32 {
    bits_for(u64::from(max) + 1)
}

/// Sets up to 64 bits, which are 0.
pub fn write_bits(words: &mut [u64], at: u32, width: u32, bits: u64) {
    let (word, shift) = (at as usize / 64, at % 64);
    if width > 0 {
        words[word] |= bits << shift;
    }
    if shift + width > 64 {
        words[word + 1] |= bits >> (64 - shift);
    }
}

/// Writes the low bits of a word over any others.
#[inline]
pub fn replace_bits(words: &mut [u64], at: u32, width: u32, bits: u64) {
    let (word, shift, mask) = (at as usize / 64, at % 64, crate::ir::low_bits(width) as u64);
    if width > 0 {
        words[word] = words[word] & !(mask << shift) | (bits & mask) << shift;
    }
    if shift + width > 64 {
        words[word + 1] = words[word + 1] & !(mask >> (64 - shift)) | (bits & mask) >> (64 - shift);
    }
}

#[inline]
pub fn read_bits(words: &[u64], at: u32, width: u32) -> u64 {
    let (word, shift) = (at as usize / 64, at % 64);
    if width == 0 {
        return 0;
    }
    let high = if shift + width > 64 { words[word + 1] << (64 - shift) } else { 0 };
    (words[word] >> shift | high) & (u64::MAX >> (64 - width))
}

/// A scalar as a word. Words of one sort are in the order of their values.
pub fn word_of(value: &Value) -> i64 {
    match *value {
        Value::Bool(flag) => flag.into(),
        Value::Int(n) => n,
        Value::Enum(_, n) | Value::Cell(CellId(n)) | Value::Dir(DirId(n)) | Value::Piece(PieceId(n)) => n.into(),
        Value::Offset(Offset { x, y }) => (i64::from(y) << 32) + (i64::from(x) - i64::from(i32::MIN)),
        Value::None | Value::Set(_) | Value::List(_) => NONE,
    }
}

pub fn scalar_of(word: i64, sort: &Sort) -> Value {
    match sort {
        _ if word == NONE => Value::None,
        Sort::Bool => Value::Bool(word != 0),
        Sort::Int => Value::Int(word),
        Sort::Enum(id) => Value::Enum(*id, word as u32),
        Sort::Cell => Value::Cell(CellId(word as u32)),
        Sort::Dir => Value::Dir(DirId(word as u32)),
        Sort::Piece(_) => Value::Piece(PieceId(word as u32)),
        Sort::Offset => Value::Offset(Offset { x: word as i32 ^ i32::MIN, y: (word >> 32) as i32 }),
        Sort::Nothing | Sort::Array(..) | Sort::Set(_) | Sort::List(_) => Value::None,
    }
}

/// The value with other names for its pieces.
pub fn rename(value: &Value, name: &dyn Fn(PieceId) -> Value) -> Value {
    let members = value.members().iter().map(|member| rename(member, name));
    match value {
        Value::Piece(id) => name(*id),
        Value::Set(_) => Value::set(members),
        Value::List(_) => Value::list(members),
        _ => value.clone(),
    }
}
