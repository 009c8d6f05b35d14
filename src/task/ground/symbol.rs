//! Symbolic values: constants, functions of one variable of the state before the move, and lists of these.

use super::collections::{Subset, agreements};
use super::{Grounder, Halt, Step};
use crate::model::ops::Trap;
use crate::model::{Fit, Type, Value};
use crate::task::{ValueSet, VariableId, members, only, set_of};
use std::rc::Rc;

/// A value, as far as it is known.
#[derive(Clone, Debug, PartialEq)]
pub enum Symbol {
    Known(Value),
    /// The table's entry for a variable's value. Entries for values that the case rules out mean nothing.
    Of(VariableId, Rc<[Value]>),
    /// A list or an array of known length.
    Items(Rc<Vec<Symbol>>),
    /// A list whose entries are followed by `none`. It becomes `Items` when it is read.
    Slots(Rc<Vec<Symbol>>),
    Subset(Rc<Subset>),
}

impl From<Value> for Symbol {
    fn from(value: Value) -> Symbol {
        Symbol::Known(value)
    }
}

impl Symbol {
    pub const NONE: Symbol = Symbol::Known(Value::None);

    /// One entry of a list whose length is known, or `none`.
    pub fn entry(&self, at: usize) -> Symbol {
        match self {
            Symbol::Items(items) => items.get(at).cloned().unwrap_or(Symbol::NONE),
            Symbol::Known(value) => value.members().get(at).cloned().unwrap_or_default().into(),
            Symbol::Of(..) | Symbol::Slots(_) | Symbol::Subset(_) => Symbol::NONE,
        }
    }

    /// The entries, if it is a list whose length is known.
    pub fn entries(&self) -> Option<Rc<Vec<Symbol>>> {
        match self {
            Symbol::Items(items) => Some(items.clone()),
            Symbol::Known(Value::List(values)) => Some(Rc::new(values.iter().cloned().map(Symbol::Known).collect())),
            _ => None,
        }
    }
}

impl Grounder<'_> {
    /// The values that a variable may have here, for which its table's entry passes a test.
    pub(super) fn such_that(&self, variable: VariableId, table: &[Value], test: impl Fn(&Value) -> bool) -> ValueSet {
        set_of(members(self.knowledge.allowed(variable)).filter(|&value| test(&table[usize::from(value)])))
    }

    /// The plain value, splitting the case as far as that takes.
    pub(super) fn known(&mut self, symbol: Symbol) -> Step<Value> {
        match symbol {
            Symbol::Known(value) => Ok(value),
            Symbol::Of(variable, table) => {
                let likely = self.knowledge.allowed(variable) & self.world.reachable(variable);
                let value = &table[usize::from(members(likely).next().ok_or(Halt::Left)?)];
                self.decide(variable, self.such_that(variable, &table, |other| other == value))?;
                Ok(value.clone())
            }
            Symbol::Items(items) => {
                self.spend(items.len())?;
                let values = items.iter().map(|item| self.known(item.clone())).collect::<Step<Vec<_>>>()?;
                Ok(Value::list(values))
            }
            Symbol::Slots(_) => self.opened(symbol).and_then(|items| self.known(items)),
            Symbol::Subset(subset) => self.members_of(&subset),
        }
    }

    /// Whether the value passes a test, splitting the case in two at most. A list passes if a plain list does.
    pub(super) fn satisfies(&mut self, symbol: &Symbol, test: impl Fn(&Value) -> bool) -> Step<bool> {
        match symbol {
            Symbol::Known(value) => Ok(test(value)),
            Symbol::Of(variable, table) => self.decide(*variable, self.such_that(*variable, table, test)),
            Symbol::Items(_) | Symbol::Slots(_) | Symbol::Subset(_) => Ok(test(&Value::list([]))),
        }
    }

    /// Fails unless the value passes a test.
    pub(super) fn insist(&mut self, symbol: &Symbol, test: impl Fn(&Value) -> bool) -> Step {
        match symbol {
            Symbol::Of(variable, table) => self.need(*variable, self.such_that(*variable, table, test)),
            _ if self.satisfies(symbol, test)? => Ok(()),
            _ => Err(Halt::Failed),
        }
    }

    /// Applies a function of one value.
    pub(super) fn map(&mut self, symbol: Symbol, apply: impl Fn(&Value) -> Result<Value, Trap>) -> Step<Symbol> {
        let Symbol::Of(variable, table) = symbol else {
            return apply(&self.known(symbol)?).map(Symbol::Known).map_err(|_| Halt::Fault);
        };
        self.spend(table.len())?;
        let (allowed, mut trapped) = (self.knowledge.allowed(variable), 0);
        let mut entry = |at: u8, value| match allowed & only(at) {
            0 => Value::None,
            _ => apply(value).inspect_err(|_| trapped |= only(at)).unwrap_or_default(),
        };
        let images: Rc<[Value]> = table.iter().enumerate().map(|(at, value)| entry(at as u8, value)).collect();
        if self.decide(variable, trapped)? {
            return Err(Halt::Fault);
        }
        Ok(self.settled(Symbol::Of(variable, images)))
    }

    /// The same value, plain if the case leaves it only one.
    fn settled(&self, symbol: Symbol) -> Symbol {
        if let Symbol::Of(variable, table) = &symbol {
            let mut entries = members(self.knowledge.allowed(*variable)).map(|value| &table[usize::from(value)]);
            if let Some(first) = entries.next().filter(|&first| entries.all(|other| other == first)) {
                return first.clone().into();
            }
        }
        symbol
    }

    /// Applies a function of two values. If they depend on different variables, the case is split on one.
    pub(super) fn combine(
        &mut self,
        a: Symbol,
        b: Symbol,
        apply: impl Fn(&Value, &Value) -> Result<Value, Trap>,
    ) -> Step<Symbol> {
        let (a, b) = (self.settled(a), self.settled(b));
        let fixes_left = match (&a, &b) {
            (Symbol::Of(x, left), Symbol::Of(y, right)) if x == y => {
                let positions = (0..left.len() as i64).map(Value::Int).collect();
                let at = |position: &Value| position.as_int().unwrap_or(0) as usize;
                return self.map(Symbol::Of(*x, positions), |it| apply(&left[at(it)], &right[at(it)]));
            }
            // A variable that is compared with one after another is the one to fix.
            (Symbol::Of(x, _), Symbol::Of(y, _)) => {
                let again = self.knowledge.compared.contains(x) && !self.knowledge.compared.contains(y);
                self.knowledge.compared.extend([*x, *y]);
                again
            }
            (Symbol::Of(..), _) => false,
            _ => true,
        };
        if fixes_left {
            let a = self.known(a)?;
            self.map(b, |b| apply(&a, b))
        } else {
            let b = self.known(b)?;
            self.map(a, |a| apply(a, &b))
        }
    }

    /// Whether two values are equal. Lists are compared entry by entry.
    pub(super) fn equal(&mut self, a: &Symbol, b: &Symbol) -> Step<bool> {
        if a == b {
            return Ok(true);
        }
        if let (Symbol::Known(_), Symbol::Known(_)) = (a, b) {
            return Ok(false);
        }
        let (a, b) = (&self.opened(a.clone())?, &self.opened(b.clone())?);
        if let Some(parts) = agreements(a, b) {
            let (left, right): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
            return Ok(!self.differ(&left, &right)?);
        }
        let (Some(left), Some(right)) = (a.entries(), b.entries()) else {
            let same = self.combine(a.clone(), b.clone(), |a, b| Ok(Value::Bool(a == b)))?;
            return self.satisfies(&same, Value::is_true);
        };
        Ok(left.len() == right.len() && !self.differ(&left, &right)?)
    }

    /// Whether any value differs from the one in its place in the other row.
    pub(super) fn differ(&mut self, left: &[Symbol], right: &[Symbol]) -> Step<bool> {
        self.spend(left.len())?;
        for (a, b) in left.iter().zip(right) {
            if !self.equal(a, b)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// How a value fits a type.
    pub(super) fn fit(&mut self, symbol: &Symbol, ty: &Type) -> Step<Fit> {
        let model = self.model;
        match (symbol, ty) {
            (Symbol::Items(items), Type::Array(index, entry)) if index.count(model) == items.len() as u64 => {
                items.iter().try_fold(Fit::Inside, |worst, item| Ok(worst.max(self.fit(item, entry)?)))
            }
            (Symbol::Items(items), Type::List(entry, max)) if items.len() <= *max && self.world.splits() => {
                items.iter().try_fold(Fit::Inside, |worst, item| Ok(worst.max(self.fit(item, entry)?)))
            }
            (Symbol::Subset(subset), _) if let Some(fit) = self.fit_of(subset, ty)? => Ok(fit),
            (Symbol::Slots(_), _) => self.opened(symbol.clone()).and_then(|items| self.fit(&items, ty)),
            (Symbol::Items(_) | Symbol::Subset(_), _) => Ok(ty.fit(model, &self.known(symbol.clone())?)),
            (Symbol::Known(value), _) => match ty.fit(model, value) {
                Fit::Inside if !self.has_kinds_of(ty, value) => Ok(Fit::Outside),
                fit => Ok(fit),
            },
            _ => {
                for fit in [Fit::Inside, Fit::Missing] {
                    if self.satisfies(symbol, |value| ty.fit(model, value) == fit)? {
                        return Ok(fit);
                    }
                }
                Ok(Fit::Outside)
            }
        }
    }

    /// Stops unless the values may be stored as their types. One that is missing fails; else one outside is an error.
    pub(super) fn admit<'s>(&mut self, stores: impl IntoIterator<Item = (&'s Symbol, &'s Type)>) -> Step {
        match stores
            .into_iter()
            .try_fold(Fit::Inside, |worst, (symbol, ty)| self.fit(symbol, ty).map(|fit| worst.max(fit)))?
        {
            Fit::Inside => Ok(()),
            Fit::Missing => Err(Halt::Failed),
            Fit::Outside => Err(Halt::Fault),
        }
    }

    /// Whether every piece in a value is of the kind that the type asks for.
    fn has_kinds_of(&self, ty: &Type, value: &Value) -> bool {
        match ty {
            Type::Piece(Some(kind)) => self.stand(value).is_none_or(|stand| self.class(stand).kind == *kind),
            Type::Optional(inner) => self.has_kinds_of(inner, value),
            Type::Set(inner, _) | Type::List(inner, _) | Type::Array(_, inner) => {
                value.members().first().is_none_or(|member| self.has_kinds_of(inner, member))
            }
            _ => true,
        }
    }
}
