//! The best scores of a level with no chance: longest paths in the DAG of its strongly connected components.

use super::components::Components;
use super::graph::Graph;
use super::{too_high, unbounded};
use crate::chance::Error;
use crate::search::Budget;
use std::cmp::Reverse;
use std::collections::VecDeque;

/// The best score from a state, and the fewest moves that earn it. The greater of two is the better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Best {
    pub score: u64,
    pub moves: Reverse<u32>,
}

pub fn solve(graph: &Graph, budget: &Budget) -> Result<Vec<Best>, Error> {
    let edges = |state: u32| {
        graph.moves(state).flat_map(|made| graph.edges(made).map(move |edge| (graph.points[made], graph.targets[edge])))
    };
    let mut scores = vec![None::<u64>; graph.len()];
    let mut done = 0u32;
    Components::new(graph).search(
        graph,
        0..graph.len() as u32,
        |_| true,
        |component| {
            let mut best = 0;
            for (points, target) in component.iter().flat_map(|&state| edges(state)) {
                // Only the states of this component have no score yet.
                match scores[target as usize] {
                    Some(rest) => best = best.max(points.checked_add(rest).ok_or_else(too_high)?),
                    None if points > 0 => return Err(unbounded()),
                    None => {}
                }
            }
            component.iter().for_each(|&state| scores[state as usize] = Some(best));
            done += 1;
            if done.is_multiple_of(1 << 12) { budget.check().map_err(Error::from) } else { Ok(()) }
        },
    )?;
    let mut best: Vec<Best> = scores.into_iter().flatten().map(|score| Best { score, moves: Reverse(0) }).collect();

    // Count the fewest moves: search breadth first, back from the states that can score no more, along optimal moves.
    let score = |state: u32| best[state as usize].score;
    let mut back: Vec<(u32, u32)> = Vec::new();
    for state in (0..graph.len() as u32).filter(|&state| score(state) > 0) {
        let tight = edges(state).filter(|&(points, target)| points + score(target) == score(state));
        back.extend(tight.map(|(_, target)| (target, state)));
    }
    back.sort_unstable();
    let mut open: VecDeque<u32> = (0..graph.len() as u32).filter(|&state| score(state) == 0).collect();
    while let Some(state) = open.pop_front() {
        let first = back.partition_point(|&(target, _)| target < state);
        for &(_, source) in back[first..].iter().take_while(|&&(target, _)| target == state) {
            if best[source as usize].moves.0 == 0 {
                best[source as usize].moves.0 = best[state as usize].moves.0 + 1;
                open.push_back(source);
            }
        }
    }
    Ok(best)
}
