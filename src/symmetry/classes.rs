//! Classes of values that meet, by unification (Robinson, 1965) on a union-find forest.

use crate::model::{Sort, Type};
use crate::source::Span;
use std::sync::Arc;

/// Values that may be compared, stored in one place, or used as indices of one array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class(u32);

#[derive(Default)]
pub struct Classes(Vec<Facts>);

#[derive(Clone, Default)]
pub struct Facts {
    parent: Option<Class>,
    /// For a collection, the classes of its members and its indices, and for an array the type of those.
    pub member: Option<Class>,
    pub index: Option<Class>,
    pub index_type: Option<Arc<Type>>,
    /// Where its values are first told apart by more than equality.
    pub ordered: Option<Span>,
    /// Whether they are cells, directions, offsets or pieces.
    pub is_on_board: bool,
}

impl Classes {
    pub fn fresh(&mut self) -> Class {
        self.0.push(Facts::default());
        Class(self.0.len() as u32 - 1)
    }

    pub fn root(&self, class: Class) -> Class {
        std::iter::successors(Some(class), |at| self.0[at.0 as usize].parent).last().unwrap_or(class)
    }

    pub fn facts(&self, class: Class) -> &Facts {
        &self.0[self.root(class).0 as usize]
    }

    fn facts_mut(&mut self, class: Class) -> &mut Facts {
        let root = self.root(class);
        &mut self.0[root.0 as usize]
    }

    pub fn member(&mut self, class: Class) -> Class {
        let member = self.facts(class).member.unwrap_or_else(|| self.fresh());
        *self.facts_mut(class).member.insert(member)
    }

    pub fn index(&mut self, class: Class) -> Class {
        let index = self.facts(class).index.unwrap_or_else(|| self.fresh());
        *self.facts_mut(class).index.insert(index)
    }

    pub fn unify(&mut self, a: Class, b: Class, span: Span) {
        // The older is kept, so that chains stay short.
        let (a, b) = (self.root(a), self.root(b));
        let (kept, gone) = if a.0 <= b.0 { (a, b) } else { (b, a) };
        if kept == gone {
            return;
        }
        let theirs = std::mem::replace(&mut self.0[gone.0 as usize], Facts { parent: Some(kept), ..Facts::default() });
        let ours = self.facts_mut(kept);
        (ours.ordered, ours.is_on_board) = (ours.ordered.or(theirs.ordered), ours.is_on_board || theirs.is_on_board);
        for (part, theirs) in [(Self::member as fn(&mut _, _) -> _, theirs.member), (Self::index, theirs.index)] {
            if let Some(theirs) = theirs {
                let ours = part(self, kept);
                self.unify(ours, theirs, span);
            }
        }
        theirs.index_type.iter().for_each(|ty| self.indexed_by(kept, ty, span));
    }

    /// Arrays with different indices that meet are matched by position.
    fn indexed_by(&mut self, array: Class, ty: &Arc<Type>, span: Span) {
        let index = self.index(array);
        self.has_sort(index, &ty.sort(), span);
        if self.facts_mut(array).index_type.get_or_insert_with(|| ty.clone()) != ty {
            self.order(index, span);
        }
    }

    pub fn has_sort(&mut self, class: Class, sort: &Sort, span: Span) {
        match sort {
            Sort::Nothing | Sort::Bool | Sort::Int | Sort::Enum(_) | Sort::Set(_) => {}
            Sort::Cell | Sort::Dir | Sort::Offset | Sort::Piece(_) => self.facts_mut(class).is_on_board = true,
            Sort::Array(index, _) => self.indexed_by(class, index, span),
            Sort::List(_) => {
                let index = self.index(class);
                self.order(index, span);
            }
        }
        if let Some(inner) = sort.member() {
            let member = self.member(class);
            self.has_sort(member, inner, span);
        }
    }

    /// Notes that some code tells the values of a class apart, with all that is inside them.
    pub fn order(&mut self, class: Class, span: Span) {
        let facts = self.facts_mut(class);
        if facts.ordered.is_none() {
            facts.ordered = Some(span);
            [facts.member, facts.index].into_iter().flatten().for_each(|inner| self.order(inner, span));
        }
    }

    /// Where the order of cells, directions or pieces first matters.
    pub fn board_order(&self) -> Option<Span> {
        self.0.iter().filter(|facts| facts.is_on_board).filter_map(|facts| facts.ordered).min()
    }
}
