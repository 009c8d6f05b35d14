//! Sorts a stack of pancakes in the fewest flips, with a `Space` written by hand.
//!
//! Run it with `cargo run --release --example custom_space`.

use puzl::search::{self, Expander, Facts, Fault, Outcome, Settings, Space, Successors};

/// A stack is one word, with four bits for each pancake's size and the top pancake lowest.
struct Pancakes {
    start: Vec<u64>,
}

impl Pancakes {
    fn sizes(&self, stack: u64) -> impl Iterator<Item = u64> + Clone {
        (0..self.start.len()).map(move |at| stack >> (4 * at) & 15)
    }
}

fn pack(sizes: impl DoubleEndedIterator<Item = u64>) -> u64 {
    sizes.rfold(0, |stack, size| stack << 4 | size)
}

/// Turns over the top `count` pancakes.
fn flip(stack: u64, count: usize) -> u64 {
    let turned = pack((0..count).rev().map(|at| stack >> (4 * at) & 15));
    stack & !(u64::MAX >> (64 - 4 * count)) | turned
}

impl Space for Pancakes {
    fn words(&self) -> usize {
        1
    }

    fn start(&self) -> Vec<u64> {
        vec![pack(self.start.iter().copied())]
    }

    // This space needs no scratch memory, so a reference to it can serve each thread.
    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self)
    }

    fn facts(&self) -> Facts {
        let mut facts = Facts::default();
        (facts.unit_cost, facts.reversible, facts.has_bound) = (true, true, true);
        facts
    }
}

impl Expander for &Pancakes {
    fn expand(&mut self, batch: &[u64], out: &mut Successors) -> Result<(), Fault> {
        for &stack in batch {
            out.states.extend((2..=self.start.len()).map(|count| flip(stack, count)));
            out.ends.push(out.states.len() as u32);
        }
        Ok(())
    }

    fn find_goal(&mut self, batch: &[u64]) -> Result<Option<usize>, Fault> {
        let sorted = pack(0..self.start.len() as u64);
        Ok(batch.iter().position(|&stack| stack == sorted))
    }

    /// A flip parts only one pair of neighbours, so each pair that is not of neighbouring sizes needs its own.
    fn bound(&mut self, batch: &[u64], out: &mut Vec<u64>) -> Result<(), Fault> {
        let plate = self.start.len() as u64;
        for &stack in batch {
            let pairs = self.sizes(stack).zip(self.sizes(stack).skip(1).chain([plate]));
            out.push(pairs.filter(|&(upper, lower)| upper.abs_diff(lower) != 1).count() as u64);
        }
        Ok(())
    }
}

fn main() {
    let (pancakes, settings) = (Pancakes { start: vec![2, 6, 0, 4, 7, 1, 5, 3] }, Settings::default());

    let census = search::count(&pancakes, &settings);
    println!("{} stacks, none more than {} flips away", census.states, census.depths.len() - 1);

    let (blind, guided) = (search::shortest_path(&pancakes, &settings), search::astar(&pancakes, &settings, 1.0));
    println!("breadth-first search expanded {} stacks, and A* {}", blind.expanded, guided.expanded);
    match guided.outcome {
        Outcome::Solved(path) => {
            println!("sorted in {} flips:", path.cost);
            path.states.iter().for_each(|state| println!("  {:?}", Vec::from_iter(pancakes.sizes(state[0]))));
        }
        other => println!("not sorted: {other:?}"),
    }
}
