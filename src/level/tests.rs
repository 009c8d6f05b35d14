//! A level that is no model gets the planner, the graphs and the views.

use super::*;
use crate::graph::export::Summary;
use crate::graph::{Explored, Limits, Network, Selection, page};
use crate::machine::{End, Field, Lister, Machine, Moves};
use crate::passes::Verdict;
use crate::plain::{Board, CellId, MoveId};
use crate::search::{Break, Expander, Fault, Space, Successors};
use crate::solve::{self, Ending};
use crate::source::Problem;
use crate::view::scene::{Look, Place, Scene, Shape, Sprite};
use crate::view::{color::Rgb, terminal};

/// A counter on a ring of 11 cells goes from one to cell 10, by adding 1 at cost 1 or by tripling at cost 2.
#[derive(Clone)]
struct Ring(Board, u64);

fn after(cell: u64, id: usize) -> u64 {
    [cell + 1, 3 * cell][id] % 11
}

fn cell(state: &State) -> u64 {
    state.vars[0].as_int().unwrap() as u64
}

fn outcome(cell: u64) -> Outcome {
    Outcome {
        state: State { vars: vec![Value::Int(cell as i64)], pieces: vec![] },
        probability: 1.0,
        score: 0,
        lost: false,
    }
}

impl Level for Ring {
    fn about(&self) -> About<'_> {
        About { title: None, name: "ring", metrics: vec!["steps"], has_chance: false, has_goal: true, estimate: None }
    }
    fn starts(&self, _: &Budget) -> Result<Vec<Outcome>, Error> {
        Ok(vec![outcome(self.1)])
    }
    fn starting_at(&self, state: &State) -> Box<dyn Level> {
        Box::new(Ring(self.0.clone(), cell(state)))
    }
    fn is_goal(&self, state: &State, _: Option<&Budget>) -> Result<bool, Error> {
        Ok(cell(state) == 10)
    }
    fn moves(&self, state: &State, _: Option<&Budget>, take: &mut dyn FnMut(Transition)) -> Result<(), Error> {
        (0..2).try_for_each(|id| self.make(state, &self.label(id)).map(&mut *take))
    }
    fn make(&self, state: &State, label: &Label) -> Result<Transition, Error> {
        let outcomes = [outcome(after(cell(state), label.id.index()))].into();
        Ok(Transition { label: label.clone(), outcomes, afterstate: None })
    }
    fn cost(&self, _: MetricId, _: &State, label: &Label, _: Option<&Budget>) -> Result<u64, Error> {
        Ok(u64::from(label.id.0) + 1)
    }
    fn print(&self, _: &State, label: &Label) -> String {
        ["add", "triple"][label.id.index()].into()
    }
    fn print_value(&self, _: &State, value: &Value) -> String {
        format!("{value:?}")
    }
    fn stage(&self) -> Stage<'_> {
        Stage::new("ring", &self.0, Box::new(self.clone()))
    }
    fn program(&self, _: Option<MetricId>, _: Passes, _: u32) -> Arc<dyn GeneralCode> {
        Arc::new(self.clone())
    }
    fn ground(&self, _: &State, _: MetricId, _: u64, _: Passes) -> Result<Grounding<'_>, Obstacle> {
        Err((crate::task::Declined::Table, None))
    }
}

impl Scene for Ring {
    fn sprites(&self, state: &State, changing: bool) -> Vec<Sprite> {
        let (place, look) = (Place::Cell(CellId(cell(state) as u32)), Look::new(Shape::Disc, Rgb::INK, "o"));
        Vec::from_iter(changing.then_some(Sprite { place, look, piece: None }))
    }
    fn rows(&self, state: &State) -> Vec<String> {
        vec![cell(state).to_string()]
    }
}

impl Space for Ring {
    fn words(&self) -> usize {
        1
    }
    fn start(&self) -> Vec<u64> {
        vec![self.1]
    }
    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self.clone())
    }
}

impl Expander for Ring {
    fn expand(&mut self, batch: &[u64], out: &mut Successors) -> Result<(), Fault> {
        for &cell in batch {
            out.states.extend([0, 1].map(|id| after(cell, id)));
            out.costs.extend([1, 2]);
            out.ends.push(out.costs.len() as u32);
        }
        Ok(())
    }
    fn find_goal(&mut self, batch: &[u64]) -> Result<Option<usize>, Fault> {
        Ok(batch.iter().position(|&it| it == 10))
    }
}

impl Machine for Ring {
    fn encode(&self, state: &State) -> Vec<u64> {
        vec![cell(state)]
    }
    fn fields(&self) -> Vec<Field> {
        vec![Field(0, 4, "cell".into(), vec![])]
    }
    fn layout(&self) -> String {
        "4 bits".into()
    }
    fn ir(&self) -> String {
        "Rust".into()
    }
}

impl GeneralCode for Ring {
    fn decode(&self, words: &[u64]) -> State {
        outcome(words[0]).state
    }
    fn lister(&self, _: Option<&Budget>) -> Box<dyn Lister> {
        Box::new(self.clone())
    }
    fn merged(&self, _: bool) -> Arc<dyn GeneralCode> {
        Arc::new(self.clone())
    }
    fn reversible(&self) -> Arc<dyn GeneralCode> {
        Arc::new(self.clone())
    }
    fn is_too_narrow(&self) -> bool {
        false
    }
    fn verdicts(&self) -> Vec<Verdict> {
        vec![]
    }
    fn warnings(&self) -> Vec<Problem> {
        vec![]
    }
}

impl Lister for Ring {
    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Break> {
        Ok(state == [10])
    }
    fn list(&mut self, state: &[u64], _: Option<u64>, out: &mut Moves) -> Result<(), Break> {
        out.clear();
        for id in 0..2 {
            out.push(id as u64 + 1, None);
            out.push_end(&[after(state[0], id)], End { probability: 1.0, score: 0, lost: false });
        }
        Ok(())
    }
    fn label(&self, index: usize) -> Label {
        Label { id: MoveId(index as u32), args: vec![], choices: vec![] }
    }
}

#[test]
fn a_second_language_is_solved_counted_graphed_and_drawn() {
    let (ring, options) = (Ring(crate::testing::model("map 11 by 1").board, 1), solve::Options::default());
    let Ending::Solved(solution) = solve::optimum(&ring, &options, &Default::default()).unwrap().ending else {
        panic!()
    };
    assert_eq!((solution.cost, solution.line.moves().collect::<Vec<_>>()), (5, vec!["triple", "triple", "add"]));
    assert_eq!(solve::count(&ring, &options).unwrap().depths.iter().map(|it| it.1).sum::<u64>(), 11);

    let explored = Explored::new(&ring, Some(MetricId(0)), &Limits::default(), &Budget::default()).unwrap();
    let summary = Summary::new(&explored, Selection::default()).unwrap();
    assert_eq!(summary.line(0), "11 states, optimum: steps = 5");
    let graph = Network::new(&explored, Selection::default()).to_petgraph();
    assert!(graph.edge_count() == 22 && graph.node_weights().any(|node| node.goal && node.board == ["10"]));
    assert!(page::html(&explored, &summary, &Default::default()).0.contains("triple"));
    let drawn = terminal::text(&ring.stage(), solution.line.end(), terminal::Colors::None);
    assert!(drawn.trim_end().ends_with('o'), "{drawn}");
}
