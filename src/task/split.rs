//! The ways in which a var of large lists or sets becomes an array of small variables.

use super::MAX_VALUES;
use crate::model::{Model, Type, Value};
use std::sync::Arc;

/// The most variables that one var is split into.
const MAX_PARTS: u64 = 2048;

/// How the collections of a var are kept. Those are its leaves: itself, or the entries of its arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// Each leaf is one variable.
    Whole,
    /// For each value, the leaf that holds it. No two leaves may share a value, and lists must keep to this order.
    Holders { descending: bool },
    /// For each set and value, whether the value is in the set.
    Members,
    /// For each list and position, the entry there or `none`.
    Slots,
}

/// The type of a var's leaves, and how many it has.
pub fn leaves<'t>(ty: &'t Type, model: &Model) -> (&'t Type, u64) {
    let Type::Array(index, entry) = ty else { return (ty, 1) };
    let (leaf, count) = leaves(entry, model);
    (leaf, count.saturating_mul(index.count(model)))
}

/// The leaves of a var's value, in order.
pub fn leaves_of<'v>(ty: &Type, value: &'v Value) -> Vec<&'v Value> {
    let Type::Array(_, entry) = ty else { return vec![value] };
    value.members().iter().flat_map(|part| leaves_of(entry, part)).collect()
}

impl Split {
    /// The splits that suit a var and its first value, the one with the fewest bits first.
    pub fn candidates(model: &Model, ty: &Type, start: &Value) -> Vec<Split> {
        let (leaf, count) = leaves(ty, model);
        let (Type::Set(member, _) | Type::List(member, _)) = leaf else { return Vec::new() };
        if member.sort().depth() > 0 || matches!(**member, Type::Optional(_)) {
            return Vec::new();
        }
        let (values, held) = (member.count(model), leaves_of(ty, start));
        let all = Value::set(held.iter().flat_map(|leaf| leaf.members()).cloned());
        let are_apart = all.members().len() == held.iter().map(|leaf| leaf.members().len()).sum::<usize>();
        let has_holders = are_apart && count < MAX_VALUES as u64 && values <= MAX_PARTS;
        let is_ordered = |descending| held.iter().all(|it| it.members().is_sorted_by(|a, b| (a > b) == descending));
        let all = match *leaf {
            Type::List(_, max) => vec![
                (Split::Holders { descending: true }, has_holders && is_ordered(true)),
                (Split::Holders { descending: false }, has_holders && is_ordered(false)),
                (Split::Slots, values < MAX_VALUES as u64 && count.saturating_mul(max as u64) <= MAX_PARTS),
            ],
            _ => vec![
                (Split::Holders { descending: false }, has_holders && count > 1),
                (Split::Members, count.saturating_mul(values) <= MAX_PARTS),
            ],
        };
        all.into_iter().filter_map(|(split, suits)| suits.then_some(split)).collect()
    }

    /// The array of small variables that stands for a var of this type.
    pub fn ty(self, model: &Model, ty: &Type) -> Type {
        let optional = |ty: &Arc<Type>| Arc::new(Type::Optional(ty.clone()));
        match (self, ty, leaves(ty, model)) {
            (Split::Holders { .. }, _, (Type::Set(member, _) | Type::List(member, _), count)) => {
                let holder = match ty {
                    Type::Array(index, _) if index.count(model) == count => index.clone(),
                    _ => Type::Range(0, count as i64 - 1).into(),
                };
                Type::Array(member.clone(), optional(&holder))
            }
            (Split::Members | Split::Slots, Type::Array(index, entry), _) => {
                Type::Array(index.clone(), self.ty(model, entry).into())
            }
            (Split::Members, Type::Set(member, _), _) => Type::Array(member.clone(), Type::Bool.into()),
            (Split::Slots, Type::List(entry, max), _) => {
                Type::Array(Type::Range(0, *max as i64 - 1).into(), optional(entry))
            }
            _ => ty.clone(),
        }
    }

    /// That array's value, for a value of the var.
    pub fn value(self, model: &Model, ty: &Type, value: &Value) -> Value {
        match (self, ty, self.ty(model, ty)) {
            (Split::Holders { .. }, _, Type::Array(member, holder)) => {
                let (held, holders) = (leaves_of(ty, value), holder.values(model));
                let holder =
                    |member| held.iter().position(|leaf| leaf.members().contains(member)).map_or(0, |at| at + 1);
                Value::list(member.values(model).iter().map(|member| holders[holder(member)].clone()))
            }
            (Split::Members | Split::Slots, Type::Array(_, entry), _) => {
                Value::list(value.members().iter().map(|part| self.value(model, entry, part)))
            }
            (Split::Members, Type::Set(member, _), _) => {
                Value::list(member.values(model).iter().map(|it| value.members().contains(it).into()))
            }
            (Split::Slots, &Type::List(_, max), _) => {
                Value::list((0..max).map(|at| value.members().get(at).cloned().unwrap_or_default()))
            }
            _ => value.clone(),
        }
    }
}
