//! The finite types that authors declare, and the looser sorts that expressions have.

use super::{CellId, DirId, EnumId, KindId, Model, Offset, State, Value};
use std::sync::Arc;

/// A declared type: a finite set of values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    /// Both ends included.
    Range(i64, i64),
    /// A constant set of numbers, offsets, directions or members of one enum, ascending.
    Among(Arc<Vec<Value>>),
    Enum(EnumId),
    Cell,
    Dir,
    /// A piece of one kind, or of any. Only parameters and locals have this type.
    Piece(Option<KindId>),
    /// Index type, then entry type.
    Array(Arc<Type>, Arc<Type>),
    /// Member type, then the greatest size, which is `usize::MAX` if none is given.
    Set(Arc<Type>, usize),
    /// Entry type, then the greatest length.
    List(Arc<Type>, usize),
    Optional(Arc<Type>),
}

/// What an expression gives. A value of any sort may also be `none`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    /// Of `none` itself, and of the members of `{}` and `[]`.
    Nothing,
    Bool,
    Int,
    Enum(EnumId),
    Cell,
    Dir,
    Offset,
    Piece(Option<KindId>),
    /// Index type, then entry sort.
    Array(Arc<Type>, Arc<Sort>),
    Set(Arc<Sort>),
    List(Arc<Sort>),
}

impl Sort {
    /// The sort of a scalar.
    pub fn of(value: &Value) -> Sort {
        match value {
            Value::Bool(_) => Sort::Bool,
            Value::Int(_) => Sort::Int,
            Value::Enum(id, _) => Sort::Enum(*id),
            Value::Cell(_) => Sort::Cell,
            Value::Dir(_) => Sort::Dir,
            Value::Offset(_) => Sort::Offset,
            _ => Sort::Nothing,
        }
    }

    /// The sort of a collection's members; `None` for a scalar.
    pub fn member(&self) -> Option<&Sort> {
        if let Sort::Array(_, member) | Sort::Set(member) | Sort::List(member) = self { Some(member) } else { None }
    }

    /// How deep collections nest in it.
    pub fn depth(&self) -> u32 {
        self.member().map_or(0, |member| member.depth() + 1)
    }

    /// If its values are pieces or hold some: their kind, or `Some(None)` for any kind.
    pub fn pieces(&self) -> Option<Option<KindId>> {
        if let Sort::Piece(kind) = *self { Some(kind) } else { self.member()?.pieces() }
    }

    pub fn holds_pieces(&self) -> bool {
        self.pieces().is_some()
    }
}

/// How a value stands to a type. For a collection, the greatest of its members' counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Inside,
    /// Storing it is an error.
    Outside,
    /// It is or holds `none` where the type has no `?`, so storing it fails.
    Missing,
}

impl Type {
    /// Sets of any size.
    pub fn set_of(member: impl Into<Arc<Type>>) -> Type {
        Type::Set(member.into(), usize::MAX)
    }

    /// The type without its `?`.
    pub fn required(&self) -> &Type {
        if let Type::Optional(inner) = self { inner.required() } else { self }
    }

    pub fn sort(&self) -> Sort {
        match self {
            Type::Bool => Sort::Bool,
            Type::Among(values) => values.last().map_or(Sort::Int, Sort::of),
            Type::Range(..) => Sort::Int,
            Type::Enum(id) => Sort::Enum(*id),
            Type::Cell => Sort::Cell,
            Type::Dir => Sort::Dir,
            Type::Piece(kind) => Sort::Piece(*kind),
            Type::Array(index, entry) => Sort::Array(index.clone(), Arc::new(entry.sort())),
            Type::Set(member, _) => Sort::Set(Arc::new(member.sort())),
            Type::List(entry, _) => Sort::List(Arc::new(entry.sort())),
            Type::Optional(inner) => inner.sort(),
        }
    }

    /// How many values it has, or `u64::MAX` for that many and more. Pieces are counted as they are laid out.
    pub fn count(&self, model: &Model) -> u64 {
        self.count_among(model, &model.laid_out)
    }

    /// Like [`count`](Type::count), with the pieces of a state.
    pub fn count_among(&self, model: &Model, state: &State) -> u64 {
        let count = |ty: &Type| ty.count_among(model, state);
        let power = |base: u64, exponent: u64| base.saturating_pow(exponent.min(64) as u32);
        match self {
            Type::Bool => 2,
            Type::Range(lo, hi) if lo > hi => 0,
            Type::Range(lo, hi) => hi.abs_diff(*lo).saturating_add(1),
            Type::Among(values) => values.len() as u64,
            Type::Enum(id) => model.enums[id.index()].members.len() as u64,
            Type::Cell => model.board.cells.len() as u64,
            Type::Dir => model.board.dir_count() as u64,
            Type::Piece(kind) => state.live_pieces().filter(|(_, piece)| piece.is_of(*kind)).count() as u64,
            Type::Array(index, entry) => power(count(entry), count(index)),
            Type::Set(member, max) => subsets(count(member), *max as u64),
            Type::List(entry, max) => match count(entry) {
                1 => (*max as u64).saturating_add(1),
                entries => (0..=(*max as u64).min(64)).map(|len| power(entries, len)).fold(0, u64::saturating_add),
            },
            Type::Optional(inner) if matches!(**inner, Type::Optional(_)) => count(inner),
            Type::Optional(inner) => count(inner).saturating_add(1),
        }
    }

    /// Every value, in order. Ask for [`count`](Type::count) first: there may be too many.
    pub fn values(&self, model: &Model) -> Vec<Value> {
        self.values_among(model, &model.laid_out)
    }

    /// Like [`values`](Type::values), with the pieces of a state.
    pub fn values_among(&self, model: &Model, state: &State) -> Vec<Value> {
        let values = |ty: &Type| ty.values_among(model, state);
        match self {
            Type::Bool => vec![Value::Bool(false), Value::Bool(true)],
            Type::Range(lo, hi) => (*lo..=*hi).map(Value::Int).collect(),
            Type::Among(values) => values.to_vec(),
            Type::Enum(id) => (0..self.count(model) as u32).map(|member| Value::Enum(*id, member)).collect(),
            Type::Cell => model.board.cell_ids().map(Value::Cell).collect(),
            Type::Dir => model.board.dirs().map(Value::Dir).collect(),
            Type::Piece(kind) => state.pieces_in_order(model, *kind).into_iter().map(Value::Piece).collect(),
            Type::Array(index, entry) => {
                let len = index.count(model) as usize;
                sequences(&values(entry), len, len, false).into_iter().map(Value::list).collect()
            }
            Type::Set(member, max) => sequences(&values(member), 0, *max, true).into_iter().map(Value::set).collect(),
            Type::List(entry, max) => sequences(&values(entry), 0, *max, false).into_iter().map(Value::list).collect(),
            Type::Optional(inner) => {
                [Value::None].into_iter().chain(values(inner).into_iter().filter(|value| !value.is_none())).collect()
            }
        }
    }

    /// False, 0 (or else the lowest), the first, empty, or none. A type with no values gives `none`.
    pub fn default(&self, model: &Model) -> Value {
        match self {
            Type::Bool => Value::Bool(false),
            Type::Range(lo, hi) => Value::Int(if (*lo..=*hi).contains(&0) { 0 } else { *lo }),
            Type::Among(values) => {
                let zero = values.iter().find(|&v| *v == Value::Int(0) || *v == Value::Offset(Offset::default()));
                zero.or(values.first()).cloned().unwrap_or_default()
            }
            Type::Enum(_) | Type::Cell | Type::Dir if self.count(model) == 0 => Value::None,
            Type::Enum(id) => Value::Enum(*id, 0),
            Type::Cell => Value::Cell(CellId(0)),
            Type::Dir => Value::Dir(DirId(0)),
            Type::Array(index, entry) => Value::list(vec![entry.default(model); index.count(model) as usize]),
            Type::Set(..) => Value::set([]),
            Type::List(..) => Value::list([]),
            Type::Piece(_) | Type::Optional(_) => Value::None,
        }
    }

    /// Whether the value is one of this type's. A piece's kind is not looked at.
    pub fn contains(&self, model: &Model, value: &Value) -> bool {
        self.fit(model, value) == Fit::Inside
    }

    /// Whether the value is one of this type's, and if not, why. A piece's kind is not looked at.
    pub fn fit(&self, model: &Model, value: &Value) -> Fit {
        let test = |inside: bool| if inside { Fit::Inside } else { Fit::Outside };
        let each = |ty: &Type| {
            let doubtful = value.members().iter().filter(|member| match (ty, member) {
                (Type::Bool, Value::Bool(_)) => false,
                (Type::Range(lo, hi), Value::Int(n)) => n < lo || hi < n,
                _ => true,
            });
            doubtful.map(|member| ty.fit(model, member)).fold(Fit::Inside, Fit::max)
        };
        match (self, value) {
            (Type::Optional(_), Value::None) => Fit::Inside,
            (Type::Optional(inner), _) => inner.fit(model, value),
            (_, Value::None) => Fit::Missing,
            (Type::Piece(_), Value::Piece(_)) => Fit::Inside,
            (Type::Array(index, entry), Value::List(all)) => {
                each(entry).max(test(all.len() as u64 == index.count(model)))
            }
            (Type::Set(entry, max), Value::Set(all)) | (Type::List(entry, max), Value::List(all)) => {
                each(entry).max(test(all.len() <= *max))
            }
            (Type::Array(..) | Type::Set(..) | Type::List(..) | Type::Piece(_), _) => Fit::Outside,
            _ => test(self.position(model, value).is_some()),
        }
    }

    /// Where a value comes among [`values`](Type::values), which is where an array keeps its entry.
    pub fn position(&self, model: &Model, value: &Value) -> Option<usize> {
        match (self, value) {
            (Type::Bool, &Value::Bool(flag)) => Some(usize::from(flag)),
            (&Type::Range(lo, hi), &Value::Int(n)) => (lo..=hi).contains(&n).then(|| n.abs_diff(lo) as usize),
            (Type::Among(values), _) => values.binary_search(value).ok(),
            (Type::Enum(id), Value::Enum(of, member)) if id == of => Some(*member as usize),
            (Type::Cell, Value::Cell(cell)) => Some(cell.index()),
            (Type::Dir, Value::Dir(dir)) => Some(dir.index()),
            (Type::Optional(inner), _) if matches!(**inner, Type::Optional(_)) => inner.position(model, value),
            (Type::Optional(_), Value::None) => Some(0),
            (Type::Optional(inner), _) => inner.position(model, value).map(|position| position + 1),
            (Type::Piece(_) | Type::Array(..) | Type::Set(..) | Type::List(..), _) => {
                self.values(model).iter().position(|known| known == value)
            }
            _ => None,
        }
    }
}

/// How many sets of up to `most` there are among so many members, or `u64::MAX` for that many and more.
pub fn subsets(members: u64, most: u64) -> u64 {
    let larger = |&(size, count): &(u64, u128)| {
        (size < most.min(members) && count <= u64::MAX.into())
            .then(|| (size + 1, count * u128::from(members - size) / u128::from(size + 1)))
    };
    let total = std::iter::successors(Some((0, 1)), larger).fold(0, |total: u128, it| total.saturating_add(it.1));
    total.try_into().unwrap_or(u64::MAX)
}

/// Every sequence of `shortest..=longest` items in dictionary order, or only the strictly `ascending` ones.
pub fn sequences(items: &[Value], shortest: usize, longest: usize, ascending: bool) -> Vec<Vec<Value>> {
    let mut all = Vec::new();
    let mut open = vec![(Vec::new(), 0)];
    while let Some((prefix, from)) = open.pop() {
        if prefix.len() < longest {
            for (i, item) in items.iter().enumerate().skip(from).rev() {
                open.push(([&prefix[..], std::slice::from_ref(item)].concat(), if ascending { i + 1 } else { 0 }));
            }
        }
        if prefix.len() >= shortest {
            all.push(prefix);
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_ascend_and_agree_with_count_position_and_contains() {
        let model = Model::default();
        let small = Arc::new(Type::Range(-1, 1));
        let optional = Arc::new(Type::Optional(Arc::new(Type::Bool)));
        let types = [
            (Type::Dir, 4),
            (Type::Range(3, 2), 0),
            (Type::set_of(small.clone()), 8),
            (Type::List(optional.clone(), 2), 13),
            (Type::Array(small, optional.clone()), 27),
            (Type::Optional(optional), 3),
        ];
        for (ty, count) in types {
            let values = ty.values(&model);
            assert_eq!((ty.count(&model), values.len() as u64), (count, count), "{ty:?}");
            assert!(values.is_sorted_by(|a, b| a < b), "{ty:?}");
            for (i, value) in values.iter().enumerate() {
                assert_eq!((ty.position(&model, value), ty.contains(&model, value)), (Some(i), true), "{ty:?}");
            }
        }
    }

    #[test]
    fn counts_saturate() {
        let model = Model::default();
        assert_eq!(Type::Range(i64::MIN, i64::MAX).count(&model), u64::MAX);
        assert_eq!(Type::set_of(Type::Range(1, 64)).count(&model), u64::MAX);
        assert_eq!(Type::List(Arc::new(Type::Bool), usize::MAX).count(&model), u64::MAX);
    }

    #[test]
    fn none_in_a_collection_outweighs_a_value_outside() {
        let ty = Type::List(Arc::new(Type::Range(0, 1)), 2);
        let fit = |entries: &[Value]| ty.fit(&Model::default(), &Value::list(entries.to_vec()));
        assert_eq!(fit(&[Value::Int(1)]), Fit::Inside);
        assert_eq!(fit(&[Value::Int(2)]), Fit::Outside);
        assert_eq!(fit(&[Value::Int(2), Value::None]), Fit::Missing);
    }
}
