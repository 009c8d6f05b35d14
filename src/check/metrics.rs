//! Metrics, the estimate and the expected answers.

use super::cause::Cause;
use super::checker::{Checked, Checker, Reported, every};
use super::expr::value_of;
use super::infer::NUMBER;
use super::scope::{Entry, Space};
use crate::model::{Body, Claim, Cost, Decimal, Expect, Metric, MetricId, Value};
use crate::source::Span;
use crate::syntax::ast::{self, DeclKind};
use rustc_hash::FxHashMap;

impl<'a> Checker<'a> {
    /// `chance` is the innermost scope that brings a `random`. Metrics from outside it are dropped.
    pub fn metrics(&mut self, chance: Option<u32>) {
        if let Some(rank) = chance {
            for entry in self.scope.all(Space::Metric).filter(|entry| entry.rank >= rank) {
                self.report(Cause::NotWithChance { what: &"a metric" }.at(entry.span));
            }
            return;
        }
        let moves: FxHashMap<&str, (usize, &Entry)> =
            self.scope.all(Space::Move).enumerate().map(|(id, entry)| (entry.name, (id, entry))).collect();
        let Some(default) = self.scope.default_metric() else {
            return self.model.metrics.push(Metric { name: "moves".into(), costs: vec![Cost::Fixed(1); moves.len()] });
        };
        for entry in
            [default].into_iter().chain(self.scope.all(Space::Metric).filter(|entry| entry.name != default.name))
        {
            let DeclKind::Metric { entries, .. } = &entry.decl.kind else { continue };
            self.note(entry.span, Some(entry.span), |_| format!("metric {}", entry.name));
            let size = if self.spend(moves.len() as u64, entry.span).is_ok() { moves.len() } else { return };
            let (mut costs, mut listed) = (vec![Cost::Fixed(1); size], FxHashMap::default());
            for line in entries {
                let name = &line.name;
                if let Some(first) = listed.insert(name.text.as_str(), name.span) {
                    let what = format!("the cost of `{}`", name.text);
                    self.report(Cause::Twice { what: &what }.at(name.span).at(first, "first here"));
                } else if let Some(&(id, declared)) = moves.get(name.text.as_str()) {
                    self.note(name.span, Some(declared.span), |_| format!("move {}", name.text));
                    costs[id] = self.cost(line, declared).unwrap_or(Cost::Fixed(1));
                } else if !self.scope.left_out.contains(&name.text.as_str())
                    && !self.scope.is_move_elsewhere(entry, &name.text)
                    && !self.is_full()
                {
                    let known = self.scope.all(Space::Move).map(|entry| entry.name.to_owned()).collect();
                    let _: Checked<()> =
                        self.misspelt(name.span, Cause::Unknown { what: &"move", name: &name.text }, &name.text, known);
                }
            }
            self.model.metrics.push(Metric { name: entry.name.to_owned(), costs });
        }
    }

    fn cost(&mut self, line: &'a ast::MetricEntry, declared: &Entry<'a>) -> Checked<Cost> {
        let DeclKind::Move { params, .. } = &declared.decl.kind else { return Err(Reported) };
        let written = match &line.cost {
            ast::Cost::Expr(written) => written,
            ast::Cost::OncePer(names) => {
                let mut positions = every(names.iter().map(|name| self.parameter_named(name, params, declared.name)))?;
                tiny_sort::stable::sort(&mut positions);
                positions.dedup();
                return Ok(Cost::OncePer(positions));
            }
        };
        let (routine, effects) = self.question("cost", written.span, params, |this| this.expect(written, &NUMBER))?;
        self.set_apart(&effects);
        let Body::Expr(cost) = &routine.body else { return Err(Reported) };
        match value_of(cost) {
            Some(&Value::Int(cost @ 0..)) => Ok(Cost::Fixed(cost as u64)),
            Some(value) => self.fail(written.span, Cause::Negative { what: &"a cost", value: &self.value_text(value) }),
            None => Ok(Cost::Computed(routine)),
        }
    }

    fn parameter_named(&mut self, name: &ast::Name, params: &[ast::Param], of: &str) -> Checked<usize> {
        let Some(at) = params.iter().position(|param| param.name.text == name.text) else {
            let known = params.iter().map(|param| param.name.text.clone()).collect();
            return self.no_member(&format!("the move `{of}`"), &name.text, name.span, known);
        };
        self.note(name.span, Some(params[at].name.span), |this| {
            format!("{}: {}", name.text, this.scope.text(params[at].ty.span))
        });
        Ok(at)
    }

    /// An estimate that was written for another goal, metric or position is dropped, as it might no longer be a bound.
    pub fn estimate(&mut self, chance: Option<u32>) {
        let Some(entry) = self.scope.get(Space::Section, "estimate") else { return };
        let DeclKind::Estimate(written) = &entry.decl.kind else { return };
        if let Some(rank) = chance {
            if entry.rank >= rank {
                self.report(Cause::NotWithChance { what: &"an estimate" }.at(entry.span));
            }
            return;
        }
        let other_goal = self.scope.get(Space::Section, "goal").is_some_and(|goal| goal.rank > self.scope.level_rank);
        let other_metric =
            self.scope.estimated_in.is_some_and(|name| self.scope.default_metric().is_none_or(|now| now.name != name));
        if other_goal || other_metric || (self.position.is_some() && entry.rank == self.scope.level_rank) {
            return;
        }
        let was_sound = self.is_sound();
        let Ok((routine, effects)) = self.question("estimate", written.span, &[], |this| this.expect(written, &NUMBER))
        else {
            return;
        };
        let is_like_others = |id| self.model.laid_out.piece(id).is_some_and(|piece| !piece.set_apart);
        if let Some((_, &span)) = effects.named.iter().find(|(id, _)| was_sound && is_like_others(**id)) {
            self.report(Cause::EstimateNames.at(span));
        }
        if matches!(&routine.body, Body::Expr(bound) if value_of(bound) == Some(&Value::None)) {
            self.report(Cause::Negative { what: &"an estimate", value: &"none" }.at(written.span));
        }
        self.model.estimate = Some(routine);
    }

    pub fn expects(&mut self) {
        for written in &self.scope.expects {
            if let Ok(claim) = self.claim(written) {
                self.model.expects.push(Expect { claim, span: written.span });
            }
        }
    }

    fn claim(&mut self, written: &ast::Expectation) -> Checked<Claim> {
        let (name, span) = (written.name.text.as_str(), written.span);
        let digits = written.value.as_ref().map(|value| value.text.as_str());
        let whole = digits.and_then(|digits| digits.parse::<u64>().ok());
        let decimal = digits.and_then(|digits| {
            let (units, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let whole = units.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'));
            Some(Decimal { value: digits.parse().ok()?, places: fraction.len() as u32, whole })
        });
        let metric = self.model.metrics.iter().position(|metric| metric.name == name);
        let (claim, wanted) = match (metric, name) {
            (Some(id), _) => {
                let definition = self.scope.get(Space::Metric, name).map(|entry| entry.span);
                self.note(written.name.span, definition, |_| format!("metric {name}"));
                (whole.map(|cost| Claim::Optimum(MetricId(id as u32), cost)), "a whole number")
            }
            (_, "unsolvable") => (digits.is_none().then_some(Claim::Unsolvable), "no value"),
            (_, "states") => (whole.map(Claim::States), "a whole number"),
            (_, "chance") => (decimal.filter(|chance| chance.value <= 1.0).map(Claim::Chance), "a number from 0 to 1"),
            (_, "score") => (decimal.map(Claim::Score), "a number"),
            _ => return self.unknown_answer(name, written.name.span),
        };
        claim.map_or_else(|| self.fail(span, Cause::BadExpect { name: &name, wanted: &wanted }), Ok)
    }

    fn unknown_answer<T>(&mut self, name: &str, span: Span) -> Checked<T> {
        if self.model.has_chance && (name == "moves" || self.scope.find(Space::Metric, name).is_some()) {
            return self.fail(span, Cause::NotWithChance { what: &format_args!("an optimum in `{name}`") });
        }
        let metrics = self.model.metrics.iter().map(|metric| metric.name.as_str());
        let known: Vec<&str> = metrics.chain(["unsolvable", "states", "chance", "score"]).collect();
        let meant = crate::source::closest(name, known.iter().copied());
        let mut problem = Cause::Unknown { what: &"metric", name: &name }.suggesting(span, meant);
        problem.help = meant.is_none().then(|| format!("here `expect` takes {}", known.join(", ")));
        Err(self.report(problem))
    }
}
