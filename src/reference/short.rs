//! Reads a move from a part of its label, such as `left` or `(B, u)`, where that fits one legal move.

use super::parse::Misread;
use super::{Interpreter, print_label, print_value};
use crate::model::{Label, State};

impl Interpreter<'_> {
    /// The move that has these words among its name, arguments and choices, in this order. There is no verdict if some
    /// word means nothing here.
    pub(super) fn read_short(&self, state: &State, words: &[&str]) -> Option<Result<Label, Misread>> {
        let model = self.model;
        let is_piece = |word: &str| state.live_pieces().any(|(_, piece)| piece.symbol.as_deref() == Some(word));
        // In `(D, D)`, the first is a piece and the second is a direction.
        let names =
            words.iter().enumerate().map(|(at, word)| self.name_for(word).filter(|_| at > 0 || !is_piece(word)));
        let words: Vec<(&str, Option<&str>)> = words.iter().copied().zip(names).collect();
        let mut legal = Vec::new();
        let quiet = Interpreter { stop: self.stop, ..Interpreter::new(model) };
        let listed = quiet.each_transition(state, &mut |transition| {
            let Label { id, args, choices } = &transition.label;
            let values = args.iter().chain(choices).map(|value| print_value(model, state, value).replace(' ', ""));
            let mut parts = [model.moves[id.index()].name.clone()].into_iter().chain(values);
            if words.iter().all(|(word, name)| parts.any(|part| part == word.replace(' ', "") || Some(&*part) == *name))
            {
                legal.push(transition.label);
            }
        });
        let print = |label| print_label(model, state, label);
        if let [first, second, ..] = &legal[..] {
            return Some(Err(
                format!("it fits several moves, such as `{}` and `{}`", print(first), print(second)).into()
            ));
        }
        // A move that has just these arguments can say why it is illegal.
        let args: Vec<&str> = words.iter().map(|(word, name)| name.unwrap_or(word)).collect();
        let mut whole = model.moves.iter().map(|routine| format!("{}({})", routine.name, args.join(", ")));
        let label =
            legal.pop().filter(|_| listed.is_ok()).or_else(|| whole.find_map(|it| self.read_full(state, &it).ok()));
        let is_known = words.iter().all(|(word, name)| name.is_some() || is_piece(word));
        label.map(Ok).or(is_known.then(|| Err(Misread { message: "no legal move fits it".into(), is_absent: true })))
    }

    /// The one move, direction or member of an enum whose name begins so, in any case. `up` wins over `up_left`.
    fn name_for(&self, word: &str) -> Option<&str> {
        let (model, word) = (self.model, word.to_lowercase());
        let moves = model.moves.iter().map(|routine| routine.name.as_str());
        let members = model.enums.iter().flat_map(|it| &it.members).map(String::as_str);
        let names = moves.chain(members).chain(model.board.dirs().map(|dir| model.board.dir_name(dir)));
        let fitting: Vec<&str> = names.filter(|name| name.to_lowercase().starts_with(&word)).collect();
        let shortest = fitting.iter().copied().min_by_key(|name| name.len())?;
        let is_stem =
            |name: &&str| name.starts_with(shortest) || shortest.len() == word.len() && name.len() > word.len();
        fitting.iter().all(is_stem).then_some(shortest)
    }
}
