//! What a heuristic is, and how any space gets one.

use crate::machine::rules::RuleMachine;
use crate::search::{Break, Budget, DEAD_END, Expander, Facts, Fault, Space, Successors};

/// An admissible heuristic: it never gives more than the least cost to a goal, and gives
/// [`DEAD_END`] only where there is no way to one. It need not be consistent.
///
/// A state is the packed words of any space, on general code too. As `[u8]` it is the values of a task's variables.
pub trait Heuristic<State: ?Sized = [u64]>: Sync {
    /// What it is, as a report names it. One that knows nothing is empty.
    fn name(&self) -> String;

    /// The heuristic as a function for one thread, which holds that thread's scratch memory.
    fn evaluator(&self) -> Evaluator<'_, State>;
}

pub type Evaluator<'a, State> = Box<dyn FnMut(&State) -> u64 + 'a>;

/// The greatest of several heuristics.
pub struct Max<'a, State: ?Sized>(pub Vec<&'a dyn Heuristic<State>>);

impl<State: ?Sized> Heuristic<State> for Max<'_, State> {
    fn name(&self) -> String {
        let mut names: Vec<_> = self.0.iter().map(|part| part.name()).filter(|name| !name.is_empty()).collect();
        names.dedup();
        if names.is_empty() { "no bound".into() } else { names.join(", and ") }
    }

    fn evaluator(&self) -> Evaluator<'_, State> {
        let mut parts: Vec<_> = self.0.iter().map(|part| part.evaluator()).collect();
        Box::new(move |state| {
            let mut bounds = parts.iter_mut().map(|part| part(state));
            bounds.try_fold(0, |most, bound| (bound != DEAD_END).then_some(bound.max(most))).unwrap_or(DEAD_END)
        })
    }
}

/// A heuristic on the variables of a task, as one on the packed states of its machine.
pub struct Unpacked<'a> {
    pub machine: &'a RuleMachine,
    pub variables: usize,
    pub inner: &'a dyn Heuristic<[u8]>,
}

impl Unpacked<'_> {
    pub fn values(&self, state: &[u64]) -> Vec<u8> {
        let mut values = vec![0; self.variables];
        self.machine.unpack(state, &mut values);
        values
    }
}

impl Heuristic for Unpacked<'_> {
    fn name(&self) -> String {
        self.inner.name()
    }

    fn evaluator(&self) -> Evaluator<'_, [u64]> {
        let (mut inner, mut values) = (self.inner.evaluator(), vec![0; self.variables]);
        Box::new(move |state| {
            self.machine.unpack(state, &mut values);
            inner(&values)
        })
    }
}

/// A space with a heuristic as its bound.
pub struct WithHeuristic<'a>(pub &'a dyn Space, pub &'a dyn Heuristic);

impl Space for WithHeuristic<'_> {
    fn words(&self) -> usize {
        self.0.words()
    }

    fn start(&self) -> Vec<u64> {
        self.0.start()
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(Worker { words: self.words(), inner: self.0.expander(), evaluator: self.1.evaluator() })
    }

    fn facts(&self) -> Facts {
        Facts { has_bound: true, ..self.0.facts() }
    }
}

struct Worker<'a> {
    words: usize,
    inner: Box<dyn Expander + 'a>,
    evaluator: Evaluator<'a, [u64]>,
}

impl Expander for Worker<'_> {
    fn expand(&mut self, batch: &[u64], out: &mut Successors) -> Result<(), Fault> {
        self.inner.expand(batch, out)
    }

    fn find_goal(&mut self, batch: &[u64]) -> Result<Option<usize>, Fault> {
        self.inner.find_goal(batch)
    }

    fn bound(&mut self, batch: &[u64], out: &mut Vec<u64>) -> Result<(), Fault> {
        out.extend(batch.chunks(self.words).map(&mut self.evaluator));
        Ok(())
    }

    fn watch(&mut self, budget: Option<&Budget>) {
        self.inner.watch(budget);
    }

    fn try_expand(&mut self, batch: &[u64], out: &mut Successors) -> Result<(), Break> {
        self.inner.try_expand(batch, out)
    }

    fn try_find_goal(&mut self, batch: &[u64]) -> Result<Option<usize>, Break> {
        self.inner.try_find_goal(batch)
    }
}
