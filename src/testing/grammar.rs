//! A grammar that grows as a random program declares things, and writes well-typed code from it.
//!
//! In a form, `@int` is a hole for that sort, `$` is a fresh name, `@+int` puts the name in sight as an `int`, and `@-`
//! takes it out again. Forms are given one to a line.

use super::random::Dice;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

pub struct Grammar<'d> {
    pub dice: &'d Dice,
    /// For each sort, the forms that end soon and the forms that may go on.
    forms: BTreeMap<String, [Vec<String>; 2]>,
    locals: RefCell<Vec<(String, String)>>,
    names: Cell<usize>,
}

impl<'d> Grammar<'d> {
    pub fn new(dice: &'d Dice) -> Self {
        Grammar { dice, forms: BTreeMap::new(), locals: RefCell::default(), names: Cell::new(0) }
    }

    /// Forms whose holes never lead back to this sort by leaves alone.
    pub fn leaves(&mut self, sort: &str, forms: &str) {
        self.add(sort, 0, forms);
    }

    pub fn nodes(&mut self, sort: &str, forms: &str) {
        self.add(sort, 1, forms);
    }

    fn add(&mut self, sort: &str, height: usize, forms: &str) {
        self.forms.entry(sort.to_owned()).or_default()[height].extend(forms.lines().map(|form| form.trim().to_owned()));
    }

    /// A leaf that may hold line ends.
    pub fn whole_leaf(&mut self, sort: &str, form: String) {
        self.forms.entry(sort.to_owned()).or_default()[0].push(form);
    }

    /// Writes the leaves of a sort anew.
    pub fn replace_in(&mut self, sort: &str, rewrite: impl Fn(&str) -> String) {
        self.forms.get_mut(sort).into_iter().flat_map(|forms| &mut forms[0]).for_each(|form| *form = rewrite(form));
    }

    pub fn has(&self, sort: &str) -> bool {
        self.forms.contains_key(sort)
    }

    /// Fills a form with these locals, each a name and a sort, in sight.
    pub fn fill_with(&self, locals: &[(String, String)], form: &str, depth: usize) -> String {
        self.locals.replace(locals.to_vec());
        let text = self.fill(form, depth);
        self.locals.take();
        text
    }

    pub fn fill(&self, form: &str, depth: usize) -> String {
        self.names.set(self.names.get() + usize::from(form.contains('$')));
        let (name, outer) = (format!("v{}", self.names.get()), self.locals.borrow().len());
        let form = form.replace('$', &name);
        let mut parts = form.split('@');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let body = part.strip_prefix(['+', '-']).unwrap_or(part);
            let end =
                if part.starts_with('-') { 0 } else { body.find(|c: char| !c.is_alphanumeric()).unwrap_or(body.len()) };
            let (sort, rest) = body.split_at(end);
            match part.chars().next() {
                Some('+') => self.locals.borrow_mut().push((name.clone(), sort.to_owned())),
                Some('-') => self.locals.borrow_mut().truncate(outer),
                _ => text += &self.hole(sort, depth),
            }
            text += rest;
        }
        self.locals.borrow_mut().truncate(outer);
        text
    }

    fn hole(&self, sort: &str, depth: usize) -> String {
        let locals: Vec<String> =
            self.locals.borrow().iter().filter(|(_, of)| of == sort).map(|(name, _)| name.clone()).collect();
        if !locals.is_empty() && !self.dice.one_in(if depth == 0 { 5 } else { 3 }) {
            return self.dice.pick(&locals);
        }
        let [leaves, nodes] = self.forms.get(sort).unwrap_or_else(|| panic!("no form gives `{sort}`"));
        let goes_on = depth > 0 && !nodes.is_empty() && self.dice.one_in(2);
        self.fill(&self.dice.pick(if goes_on { nodes } else { leaves }), depth.saturating_sub(1))
    }
}
