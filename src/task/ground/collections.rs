//! Lists and sets that are [split](Split) over many variables. Each operation looks at no more members than it must.

use super::folds::is_harmless;
use super::symbol::Symbol;
use super::{Grounder, Halt, Step};
use crate::model::{Binary, Binder, Expr, Fit, Model, Type, Value};
use crate::task::split::{Split, leaves};
use crate::task::{Effect, VariableId, only, set_of};
use std::rc::Rc;

/// Possible members, each with whether it is there. Those of a set ascend.
#[derive(Clone, Debug, PartialEq)]
pub struct Subset {
    pub members: Vec<(Value, Symbol)>,
    pub is_list: bool,
}

impl From<Subset> for Symbol {
    fn from(subset: Subset) -> Symbol {
        Symbol::Subset(Rc::new(subset))
    }
}

const ABSENT: Symbol = Symbol::Known(Value::Bool(false));
const PRESENT: Symbol = Symbol::Known(Value::Bool(true));

/// A var's value before a move, from that of the array that stands for it.
pub fn joined(model: &Model, split: Split, ty: &Type, parts: &Symbol) -> Symbol {
    fn nested(model: &Model, ty: &Type, leaf: &mut dyn FnMut() -> Symbol) -> Symbol {
        let Type::Array(index, entry) = ty else { return leaf() };
        Symbol::Items(Rc::new((0..index.count(model)).map(|_| nested(model, entry, leaf)).collect()))
    }
    let (entries, mut holder) = (parts.entries().unwrap_or_default(), 0);
    match (split, ty, leaves(ty, model).0) {
        (Split::Holders { descending }, _, leaf @ (Type::Set(member, _) | Type::List(member, _))) => {
            nested(model, ty, &mut || {
                holder += 1;
                let is_held = |part: &Symbol| match part {
                    Symbol::Of(variable, all) => {
                        Symbol::Of(*variable, (0..all.len()).map(|at| (at == holder).into()).collect())
                    }
                    _ => ABSENT,
                };
                let mut members: Vec<_> = member.values(model).into_iter().zip(entries.iter().map(is_held)).collect();
                if descending {
                    members.reverse();
                }
                Subset { members, is_list: matches!(leaf, Type::List(..)) }.into()
            })
        }
        (Split::Members | Split::Slots, Type::Array(_, entry), _) => {
            Symbol::Items(Rc::new(entries.iter().map(|part| joined(model, split, entry, part)).collect()))
        }
        (Split::Members, Type::Set(member, _), _) => {
            Subset { members: member.values(model).into_iter().zip(entries.iter().cloned()).collect(), is_list: false }
                .into()
        }
        (Split::Slots, ..) => Symbol::Slots(entries),
        _ => parts.clone(),
    }
}

impl Subset {
    /// A collection that is known or a subset already. `none` is empty.
    fn of(symbol: &Symbol) -> Option<Rc<Subset>> {
        match symbol {
            Symbol::Subset(subset) => Some(subset.clone()),
            Symbol::Known(value) => {
                let members = value.members().iter().map(|member| (member.clone(), PRESENT)).collect();
                Some(Rc::new(Subset { members, is_list: matches!(value, Value::List(_)) }))
            }
            _ => None,
        }
    }

    fn presence(&self, value: &Value) -> Symbol {
        self.members.iter().find(|(member, _)| member == value).map_or(ABSENT, |(_, presence)| presence.clone())
    }

    /// The values that either may have, ascending.
    fn values_with(&self, other: &Subset) -> Value {
        Value::set(self.members.iter().chain(&other.members).map(|(value, _)| value.clone()))
    }
}

/// Pairs of flags that are all equal exactly if two collections are, where one is a subset and order cannot differ.
pub fn agreements(a: &Symbol, b: &Symbol) -> Option<Vec<(Symbol, Symbol)>> {
    let is_real = |it: &Symbol| *it != Symbol::NONE;
    let has_subset = matches!(a, Symbol::Subset(_)) || matches!(b, Symbol::Subset(_));
    let (a, b) = (has_subset && is_real(a) && is_real(b)).then(|| Subset::of(a).zip(Subset::of(b)))??;
    let go =
        |descending| [&a, &b].iter().all(|it| it.members.is_sorted_by(|x, y| x.0 != y.0 && (x.0 > y.0) == descending));
    let values = (go(false) || go(true)).then(|| a.values_with(&b))?;
    Some(values.members().iter().map(|value| (a.presence(value), b.presence(value))).collect())
}

impl Grounder<'_> {
    fn is_there(&mut self, presence: &Symbol) -> Step<bool> {
        self.satisfies(presence, Value::is_true)
    }

    /// The same value, with a list in slots as one of known length.
    pub(super) fn opened(&mut self, symbol: Symbol) -> Step<Symbol> {
        let Symbol::Slots(slots) = &symbol else { return Ok(symbol) };
        let mut len = 0;
        while len < slots.len() && !self.satisfies(&slots[len], Value::is_none)? {
            len += 1;
        }
        for slot in &slots[len..] {
            if let Symbol::Of(variable, _) = *slot {
                self.narrow(variable, only(0))?;
            }
        }
        self.spend(slots.len() / 4)?;
        Ok(Symbol::Items(Rc::new(slots[..len].to_vec())))
    }

    /// The plain value of a subset.
    pub(super) fn members_of(&mut self, subset: &Subset) -> Step<Value> {
        self.spend(subset.members.len())?;
        let mut members = Vec::new();
        for (member, presence) in &subset.members {
            members.extend(self.is_there(presence)?.then(|| member.clone()));
        }
        Ok(if subset.is_list { Value::list(members) } else { Value::set(members) })
    }

    /// The position of the first or last member that is there.
    pub(super) fn end_of(&mut self, subset: &Subset, is_last: bool) -> Step<Option<usize>> {
        let count = subset.members.len();
        self.spend(count / 8)?;
        for at in (0..count).map(|at| if is_last { count - 1 - at } else { at }) {
            if self.is_there(&subset.members[at].1)? {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// A number that compares with `limit` as the length does. It counts from the end, where a stack has its top.
    pub(super) fn len_beside(&mut self, subset: &Subset, limit: i64) -> Step<i64> {
        self.spend(subset.members.len() / 8)?;
        let mut count = 0;
        for (left, (_, presence)) in subset.members.iter().enumerate().rev() {
            if count > limit || count + (left as i64) + 1 < limit {
                break;
            }
            count += i64::from(self.is_there(presence)?);
        }
        Ok(count)
    }

    /// An operator with a subset as an operand, unless that takes all its members.
    pub(super) fn on_subsets(&mut self, op: Binary, a: &Symbol, b: &Symbol) -> Step<Option<Symbol>> {
        let mut plain = |it: &Symbol| match it {
            Symbol::Subset(_) => Ok(it.clone()),
            _ => self.known(it.clone()).map(Symbol::Known),
        };
        let (a, b) = (plain(a)?, plain(b)?);
        let (Some(left), Some(right)) = (Subset::of(&a), Subset::of(&b)) else { return Ok(None) };
        self.spend((left.members.len() + right.members.len()) / 4)?;
        let mut members = Vec::new();
        match (op, &a) {
            (Binary::Equal | Binary::NotEqual, _) => {
                return Ok(Some(Value::Bool(self.equal(&a, &b)? == (op == Binary::Equal)).into()));
            }
            (Binary::In, Symbol::Known(value)) => {
                let mut found =
                    right.members.iter().filter(|(member, presence)| member == value && *presence != ABSENT);
                let first = found.next().map_or(ABSENT, |(_, presence)| presence.clone());
                return Ok(found.next().is_none().then_some(first));
            }
            (Binary::Concat, _) => members.extend(left.members.iter().chain(&right.members).cloned()),
            (Binary::Union | Binary::Difference | Binary::Intersection, _) if !left.is_list && !right.is_list => {
                for value in left.values_with(&right).members() {
                    let (mut own, mut other) = (left.presence(value), right.presence(value));
                    if matches!(own, Symbol::Known(_)) && op != Binary::Difference {
                        (own, other) = (other, own);
                    }
                    let presence = match (op, own == ABSENT && op != Binary::Union || self.is_there(&other)?) {
                        (Binary::Union, true) => PRESENT,
                        (Binary::Difference, true) | (Binary::Intersection, false) => ABSENT,
                        _ => own,
                    };
                    members.push((value.clone(), presence));
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(Subset { members, is_list: op == Binary::Concat }.into()))
    }

    /// Whether some member passes a binder's filter and gives `body` the wanted value. Where those can raise no error,
    /// only such a member is asked whether it is there.
    pub(super) fn has_member(&mut self, subset: &Subset, binder: &Binder, body: &Expr, wanted: bool) -> Step<bool> {
        let (is_lazy, mut is_found) = (binder.filter.iter().chain([body]).all(is_harmless), false);
        for (member, presence) in &subset.members {
            self.bind(binder.local, member.clone().into());
            is_found = (is_lazy || self.is_there(presence)?)
                && self.passes(binder)?
                && self.holds(body)? == wanted
                && self.is_there(presence)?;
            if is_found {
                break;
            }
        }
        self.bind(binder.local, Symbol::NONE);
        Ok(is_found)
    }

    /// How a subset fits a type, unless that takes all its members.
    pub(super) fn fit_of(&mut self, subset: &Subset, ty: &Type) -> Step<Option<Fit>> {
        let (member, max) = match ty.required() {
            Type::Set(member, max) | Type::List(member, max) => (member, *max),
            _ => return Ok(None),
        };
        let is_long = subset.members.len() > max && self.len_beside(subset, max as i64)? > max as i64;
        let mut worst = if is_long { Fit::Outside } else { Fit::Inside };
        for (value, presence) in &subset.members {
            let fit = member.fit(self.model, value);
            if fit > worst && self.is_there(presence)? {
                worst = fit;
            }
        }
        Ok(Some(worst))
    }

    /// A list after a `push` of a value, or else after a `pop`.
    pub(super) fn pushed_or_popped(
        &mut self,
        list: &Subset,
        value: Option<Symbol>,
        entry: &Type,
        max: usize,
    ) -> Step<Symbol> {
        let mut list = list.clone();
        let Some(value) = value else {
            let last = self.end_of(&list, true)?.ok_or(Halt::Failed)?;
            list.members[last].1 = ABSENT;
            return Ok(list.into());
        };
        let value = self.known(value)?;
        // The list cannot be full if it lacks one of as many values as it has room for.
        for (_, presence) in list.members.iter_mut().filter(|(member, _)| *member == value) {
            if !self.is_there(presence)? {
                *presence = ABSENT;
            }
        }
        list.members.retain(|(_, presence)| *presence != ABSENT);
        if list.members.len() >= max && self.len_beside(&list, max as i64)? >= max as i64 {
            return Err(Halt::Failed);
        }
        self.admit([(&value.clone().into(), entry)])?;
        list.members.push((value, PRESENT));
        Ok(list.into())
    }

    /// Any collection as a subset.
    pub(super) fn as_subset(&mut self, collection: &Symbol) -> Step<Rc<Subset>> {
        let plain = if let Symbol::Subset(_) = collection {
            collection.clone()
        } else {
            self.known(collection.clone())?.into()
        };
        Ok(Subset::of(&plain).expect("it is known"))
    }

    /// Pairs each variable of a set or list that is split by member or slot with its value now.
    pub(super) fn parts(&mut self, before: &Symbol, now: &Symbol) -> Step<Vec<(Symbol, Symbol)>> {
        if let Symbol::Slots(slots) = before {
            let entries = self.members(now.clone())?.into_iter().chain(std::iter::repeat(Symbol::NONE));
            return Ok(slots.iter().cloned().zip(entries).collect());
        }
        let (before, now) = (self.as_subset(before)?, self.as_subset(now)?);
        self.spend(before.members.len() / 4)?;
        Ok(before.members.iter().map(|(value, presence)| (presence.clone(), now.presence(value))).collect())
    }

    /// The effects on a var that is kept by its holders. If the move may break that, the var is to be kept another way.
    pub(super) fn holders(&mut self, var: usize, descending: bool, effects: &mut Vec<(VariableId, Effect)>) -> Step {
        let mut pairs = vec![(self.world.vars[var].clone(), self.vars[var].clone())];
        while let Some((Symbol::Items(_), _)) = pairs.first() {
            for (before, now) in std::mem::take(&mut pairs) {
                pairs.extend(self.members(before)?.into_iter().zip(self.members(now)?));
            }
        }
        // Each variable and holder that the move has a say in, and whether that holder now has the value.
        let (mut changes, mut is_broken) = (Vec::new(), false);
        for (holder, (before, now)) in (1..).zip(&pairs).filter(|(_, (before, now))| before != now) {
            let (before, now) = (self.as_subset(before)?, self.as_subset(now)?);
            self.spend(now.members.len() / 2)?;
            for (at, (value, presence)) in now.members.iter().enumerate() {
                for (_, other) in now.members[..at].iter().filter(|(it, _)| it == value || (it > value) != descending) {
                    is_broken = is_broken || self.is_there(presence)? && self.is_there(other)?;
                }
            }
            for (value, was) in &before.members {
                let own: Vec<_> =
                    now.members.iter().filter(|(it, presence)| it == value && *presence != ABSENT).collect();
                if let (Symbol::Of(variable, _), false) = (was, matches!(own[..], [(_, presence)] if presence == was)) {
                    let is_held =
                        own.into_iter().try_fold(false, |any, it| Ok::<_, Halt>(any || self.is_there(&it.1)?))?;
                    changes.push((*variable, holder, is_held));
                }
            }
        }
        tiny_sort::stable::sort(&mut changes);
        for own in changes.chunk_by(|a, b| a.0 == b.0) {
            let (variable, mut takers) = (own[0].0, own.iter().filter(|it| it.2).map(|it| it.1));
            let (taker, stays) = (takers.next(), self.decide(variable, !set_of(own.iter().map(|it| it.1).chain([0])))?);
            is_broken |= takers.next().is_some() || stays && taker.is_some();
            effects.extend((!stays).then_some((variable, Effect::Set(taker.unwrap_or(0)))));
        }
        if is_broken {
            self.world.splits[var].remove(0);
            self.world.is_resplit = true;
            return Err(Halt::Left);
        }
        Ok(())
    }
}
