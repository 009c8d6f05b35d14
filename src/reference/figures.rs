//! Works out what `show` has written as code, and writes and reads moves in its notation.

use super::{Interpreter, print_label, print_value};
use crate::model::{Figures, Label, Model, Routine, State, Value};

/// The most steps for one figure in one position.
const FIGURE_STEPS: u64 = 200_000;
/// A notation that counts is tried with each number up to this, and with the numbers in the text.
const FEW_TIMES: usize = 9;
/// The most equal moves that one word may stand for.
const MOST_TIMES: usize = 10_000;

impl Figures {
    /// What one of its routines gives. There is nothing if that raises an error or takes too long.
    pub fn value(&self, routine: &Routine, state: &State, args: &[Value]) -> Option<Value> {
        Interpreter::new(&self.context).max_work(FIGURE_STEPS).value_of(routine, state, args).ok()
    }

    /// The scalars of a look, but for `none`.
    pub fn parts(look: &Value) -> Vec<&Value> {
        match look {
            Value::None => Vec::new(),
            Value::Set(members) | Value::List(members) => members.iter().flat_map(Figures::parts).collect(),
            scalar => vec![scalar],
        }
    }

    pub fn print(&self, state: &State, part: &Value) -> String {
        print_value(&self.context, state, part)
    }
}

/// Whether one word of a move's notation stands for all the equal moves in a row.
pub fn counts(model: &Model, label: &Label) -> bool {
    let notation = model.figures.as_ref().and_then(|figures| figures.notations[label.id.index()].as_ref());
    label.choices.is_empty() && notation.is_some_and(|notation| notation.counts)
}

/// So many equal moves as one word, if the move has a notation. A notation cannot say a choice.
pub fn notate(model: &Model, state: &State, label: &Label, times: usize) -> Option<String> {
    let figures = model.figures.as_ref().filter(|_| label.choices.is_empty())?;
    let notation = figures.notations[label.id.index()].as_ref()?;
    let args: Vec<Value> =
        label.args.iter().cloned().chain(notation.counts.then_some(Value::Int(times as i64))).collect();
    let look = figures.value(&notation.routine, state, &args)?;
    let text: String = Figures::parts(&look).into_iter().map(|part| figures.print(state, part)).collect();
    Some(text.replace(char::is_whitespace, "")).filter(|word| !word.is_empty())
}

impl Interpreter<'_> {
    /// The move that a word of the level's notation stands for, and how often it is made. A legal move wins over others.
    pub fn read_notation(&self, state: &State, word: &str) -> Option<Result<(Label, usize), String>> {
        let (model, mut fitting) = (self.model, Vec::new());
        let figures = model.figures.as_ref()?;
        let written = word.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        let numbers: Vec<usize> =
            (1..=FEW_TIMES).chain(written.filter(|it| (1..=MOST_TIMES).contains(it)).take(4)).collect();
        for label in self.labels(state, |id| figures.notations[id.index()].is_some()) {
            self.charge(1, model.moves[label.id.index()].span).ok()?;
            let mut tried = numbers.iter().take(if counts(model, &label) { usize::MAX } else { 1 });
            let times = tried.find(|&&times| notate(model, state, &label, times).as_deref() == Some(word));
            fitting.extend(times.map(|&times| (label, times)));
        }
        let quiet = Interpreter { stop: self.stop, ..Interpreter::new(model) };
        let mut legal = fitting.iter().filter(|(label, _)| fitting.len() > 1 && quiet.run_label(state, label).is_ok());
        match (legal.next(), legal.next()) {
            (Some(first), Some(second)) => {
                let [first, second] = [first, second].map(|(label, _)| print_label(model, state, label));
                Some(Err(format!("it is the notation of both `{first}` and `{second}`")))
            }
            (only, _) => only.or(fitting.first()).cloned().map(Ok),
        }
    }
}
