//! Takes down the moves that running code reports, with what is needed to name them.

use super::choice_stack::ChoiceStack;
use super::runtime::members;
use crate::compile::layout::{rename, scalar_of};
use crate::compile::{Program, RuntimeCall};
use crate::ir::NONE;
use crate::machine::{End, Moves, Run};
use crate::model::{Label, MoveId, PieceId, Sort, Value};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::ops::Range;

#[derive(Default)]
pub struct Listing {
    pub moves: Moves,
    /// One for each way.
    names: Vec<Name>,
    args: Vec<u64>,
    tokens: Vec<Token>,
    /// The keys of all the runs met so far.
    keys: IndexSet<Box<[u64]>, FxBuildHasher>,
    /// Whether a way whose one drawn outcome changes nothing is kept, for the caller to look into.
    keeps_idle: bool,
}

struct Name {
    id: MoveId,
    args: Range<usize>,
    choices: Range<usize>,
    changes: bool,
}

/// A part of a chosen value: a scalar, or the start of a collection of this many members.
#[derive(PartialEq)]
enum Token {
    Scalar(Value),
    Set(usize),
    List(usize),
}

impl Listing {
    pub fn clear(&mut self, keeps_idle: bool) {
        self.moves.clear();
        self.names.clear();
        self.args.clear();
        self.tokens.clear();
        self.keeps_idle = keeps_idle;
    }

    /// Lists the outcome that is in memory. `id` is the move's.
    pub fn add(
        &mut self,
        program: &Program,
        memory: &[i64],
        choice_stack: &mut ChoiceStack,
        runtime_calls: &[RuntimeCall],
        id: i64,
        lost: bool,
    ) {
        let areas = &program.plan().memory;
        let words: &[u64] = bytemuck::cast_slice(memory);
        let state = &words[areas.packed.range()];
        let changes = state.iter().ne(&words[areas.origin.range()]);
        choice_stack.ended = true;
        if !choice_stack.has_drawn() && (lost || !changes) {
            return;
        }
        if choice_stack.is_first_outcome() {
            self.settle();
            let (first_word, first_token) = (self.args.len(), self.tokens.len());
            self.args.extend(&words[areas.args.range()]);
            // A key begins with 0 if there is no run, or if the move has removed a piece of it.
            let [before, after] = [areas.before, areas.after].map(|area| &words[area.range()]);
            let mut number = |key: &[u64]| match key[0] {
                0 => u32::MAX,
                _ => self.keys.get_index_of(key).unwrap_or_else(|| self.keys.insert_full(key.into()).0) as u32,
            };
            let run = (before[0] != 0).then(|| Run { before: number(before), after: number(after) });
            for (word, runtime_call) in choice_stack.choices() {
                if let RuntimeCall::Choose(sort) = &runtime_calls[runtime_call as usize] {
                    self.add_tokens(program, memory, word, sort);
                }
            }
            let (args, choices) = (first_word..self.args.len(), first_token..self.tokens.len());
            self.names.push(Name { id: MoveId(id as u32), args, choices, changes });
            self.moves.push(words[areas.cost as usize], run);
        }
        let score = words[areas.score.at as usize];
        self.moves.push_end(state, End { probability: choice_stack.probability(), score, lost });
        self.names.last_mut().expect("a way has been begun").changes |= changes;
    }

    fn add_tokens(&mut self, program: &Program, memory: &[i64], word: i64, sort: &Sort) {
        if let Some(inner) = sort.member().filter(|_| word != NONE) {
            let all = members(memory, word);
            self.tokens.push(if matches!(sort, Sort::Set(_)) { Token::Set(all.len()) } else { Token::List(all.len()) });
            return all.iter().for_each(|&member| self.add_tokens(program, memory, member, inner));
        }
        let layout = program.plan();
        self.tokens.push(Token::Scalar(match scalar_of(word, sort) {
            Value::Piece(slot) => Value::Piece(match memory[layout.memory.births.range()].get(slot.index()) {
                Some(&older @ 0..) => PieceId(layout.id_count + older as u32),
                _ => layout.ids[slot.index()],
            }),
            scalar => scalar,
        }));
    }

    /// Drops the last way if none of its outcomes changes anything.
    pub fn settle(&mut self) {
        if self.names.pop_if(|name| !name.changes && !self.keeps_idle).is_some() {
            self.moves.pop();
        }
    }

    pub fn lacks_cost(&mut self) -> bool {
        self.settle();
        self.moves.ways.last().is_some_and(|way| way.cost == NONE as u64)
    }

    pub fn price(&mut self, cost: u64) {
        self.moves.ways.iter_mut().rev().take_while(|way| way.cost == NONE as u64).for_each(|way| way.cost = cost);
    }

    pub fn has_idle(&self) -> bool {
        self.names.iter().any(|name| !name.changes)
    }

    /// Keeps only the ways that a full list has too.
    pub fn keep_those_of(&mut self, full: &Listing) {
        let (mut legal, mut ways) = (full.names.iter().peekable(), std::mem::take(&mut self.moves.ways).into_iter());
        self.names.retain(|name| {
            let same = |other: &&Name| {
                other.id == name.id
                    && full.args[other.args.clone()] == self.args[name.args.clone()]
                    && full.tokens[other.choices.clone()] == self.tokens[name.choices.clone()]
            };
            let is_legal = legal.next_if(same).is_some();
            self.moves.ways.extend(ways.next().filter(|_| is_legal));
            is_legal
        });
    }

    pub fn label(&self, program: &Program, index: usize) -> Label {
        let (layout, Name { id, args, choices, .. }) = (program.plan(), &self.names[index]);
        let (mut words, mut tokens) = (&self.args[args.clone()], self.tokens[choices.clone()].iter());
        let args = layout.params[id.index()].iter().map(|format| {
            let arg = rename(&format.read(words, 0), &|slot| layout.ids[slot.index()].into());
            words = &words[format.words() as usize..];
            arg
        });
        Label { id: *id, args: args.collect(), choices: std::iter::from_fn(|| value(&mut tokens)).collect() }
    }
}

fn value(tokens: &mut std::slice::Iter<Token>) -> Option<Value> {
    Some(match *tokens.next()? {
        Token::Scalar(ref scalar) => scalar.clone(),
        Token::Set(len) => Value::set((0..len).filter_map(|_| value(tokens))),
        Token::List(len) => Value::list((0..len).filter_map(|_| value(tokens))),
    })
}
