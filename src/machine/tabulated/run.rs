//! A tree-walking interpreter of residual programs. It fills the tables, and runs whatever they cannot answer.

use super::residual::{Form, Node, Op, Register};
use crate::model::{Binary, Fit, Fold, Model, Type, Value, ops};
use smallvec::SmallVec;

/// Why code stopped before its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Fail,
    Lost,
    Return,
    /// An error in the rules, or a `RepeatShare` that cannot stand for the whole.
    Error,
}

/// Picks one of some weights, none of them 0.
pub type Pick<'a> = &'a mut dyn FnMut(&[u64]) -> usize;

/// One run of a form.
pub struct Run<'a> {
    model: &'a Model,
    types: &'a [Option<Type>],
    pick: Option<Pick<'a>>,
    returned: Value,
    pub registers: SmallVec<[Value; 32]>,
    pub score: u64,
    /// Whether a `random` has picked.
    pub rolled: bool,
}

impl<'a> Run<'a> {
    pub fn new(model: &'a Model, form: &'a Form, inputs: impl IntoIterator<Item = Value>) -> Run<'a> {
        let mut registers: SmallVec<_> = inputs.into_iter().collect();
        registers.resize(form.types.len(), Value::None);
        Run { model, types: &form.types, pick: None, returned: Value::None, registers, score: 0, rolled: false }
    }

    pub fn picking(self, pick: Pick<'a>) -> Run<'a> {
        Run { pick: Some(pick), ..self }
    }

    pub fn eval(&mut self, node: &Node) -> Result<Value, Exit> {
        let parts = &node.parts[..];
        let board = &self.model.board;
        Ok(match &node.op {
            Op::Const(value) => value.clone(),
            Op::Get(register) => self.registers[*register].clone(),
            Op::Changed => unreachable!("moves that read `changed` midway are declined"),
            Op::Unary(op) => ops::unary(board, *op, &self.eval(&parts[0])?).map_err(|_| Exit::Error)?,
            Op::Binary(op) => match (op, self.peek(&parts[0]), self.peek(&parts[1])) {
                (Binary::Equal, Some(a), Some(b)) => Value::Bool(a == b),
                _ => {
                    let (a, b) = (self.eval(&parts[0])?, self.eval(&parts[1])?);
                    ops::binary(board, *op, &a, &b).map_err(|_| Exit::Error)?
                }
            },
            Op::If => {
                let branch = if self.eval(&parts[0])?.is_true() { 1 } else { 2 };
                self.eval(&parts[branch])?
            }
            Op::OrElse(other) => Some(self.eval(&parts[0])?).filter(|value| !value.is_none()).unwrap_or(other.clone()),
            Op::Select(keys) => {
                let subject = self.eval(&parts[0])?;
                self.eval(&parts[1 + keys.iter().position(|key| *key == subject).unwrap_or(keys.len())])?
            }
            Op::Index(index) => {
                let (collection, at) = (self.eval(&parts[0])?, self.eval(&parts[1])?);
                ops::position(self.model, index.as_ref(), &at)
                    .and_then(|at| collection.members().get(at).cloned())
                    .unwrap_or_default()
            }
            Op::Slice => {
                let (list, first, last) = (self.eval(&parts[0])?, self.eval(&parts[1])?, self.eval(&parts[2])?);
                let kept =
                    first.as_int().zip(last.as_int()).map_or(0..0, |(first, last)| first..last.saturating_add(1));
                Value::list((0..).zip(list.members()).filter(|(i, _)| kept.contains(i)).map(|(_, entry)| entry.clone()))
            }
            Op::Fold(fold) => self.fold(*fold, parts.chunks(2).map(|pair| (None, pair)))?,
            Op::Each(fold, register) => {
                let over = self.eval(&parts[0])?;
                self.fold(*fold, over.members().iter().map(|member| (Some((*register, member)), &parts[1..])))?
            }
            Op::Def => match self.block(parts) {
                Err(Exit::Return) => std::mem::take(&mut self.returned),
                Ok(()) | Err(Exit::Fail) => Value::None,
                Err(exit) => return Err(exit),
            },
            Op::Replace(index) => {
                let (mut all, at) = (self.eval(&parts[0])?.members().to_vec(), self.eval(&parts[1])?);
                *ops::position(self.model, index.as_ref(), &at).and_then(|at| all.get_mut(at)).ok_or(Exit::Fail)? =
                    self.eval(&parts[2])?;
                Value::list(all)
            }
            Op::Push(most) => {
                let (list, entry) = (self.eval(&parts[0])?, self.eval(&parts[1])?);
                if list.is_none() || list.members().len() >= *most {
                    return Err(Exit::Fail);
                }
                Value::list(list.members().iter().cloned().chain([entry]))
            }
            Op::Pop => Value::list(self.eval(&parts[0])?.members().split_last().ok_or(Exit::Fail)?.1.to_vec()),
            _ => self.statement(node).map(|()| Value::None)?,
        })
    }

    fn statement(&mut self, node: &Node) -> Result<(), Exit> {
        let parts = &node.parts[..];
        match &node.op {
            Op::Block => self.block(parts)?,
            Op::Set(registers) => self.set(registers, parts)?,
            Op::Fail => return Err(Exit::Fail),
            Op::Lose => return Err(if self.rolled { Exit::Lost } else { Exit::Fail }),
            Op::Score => {
                let points = self.eval(&parts[0])?.as_int().ok_or(Exit::Fail)?;
                let total = (self.score as i64).checked_add(points).filter(|_| points >= 0);
                self.score = total.ok_or(Exit::Error)? as u64;
            }
            Op::Return => {
                self.returned = self.eval(&parts[0])?;
                return Err(Exit::Return);
            }
            Op::For(register) => {
                for member in self.eval(&parts[0])?.members() {
                    self.registers[*register] = member.clone();
                    self.eval(&parts[1])?;
                }
            }
            Op::Repeat(outer) => self.repeat(outer, parts, Ok(()))?,
            Op::RepeatShare(outer) => self.repeat(outer, parts, Err(Exit::Error))?,
            Op::Try(outer) => {
                let saved = self.save(outer);
                match self.eval(&parts[0]) {
                    Err(Exit::Fail) => {
                        self.restore(outer, saved);
                        self.eval(&parts[1])?
                    }
                    other => other?,
                };
            }
            Op::Random(register) => self.random(*register, &parts[0], &parts[1])?,
            expression => unreachable!("{expression:?} is not a statement"),
        }
        Ok(())
    }

    /// The value of a leaf, without a copy.
    fn peek<'n>(&'n self, node: &'n Node) -> Option<&'n Value> {
        if let Op::Get(register) = node.op { Some(&self.registers[register]) } else { node.known() }
    }

    fn block(&mut self, statements: &[Node]) -> Result<(), Exit> {
        statements.iter().try_for_each(|statement| self.eval(statement).map(drop))
    }

    fn set(&mut self, registers: &[Register], parts: &[Node]) -> Result<(), Exit> {
        let mut values: SmallVec<[Value; 2]> = SmallVec::new();
        for part in parts {
            values.push(self.eval(part)?);
        }
        let held = registers
            .iter()
            .zip(&values)
            .filter_map(|(&register, value)| self.types[register].as_ref().map(|ty| ty.fit(self.model, value)));
        match held.max() {
            Some(Fit::Missing) => return Err(Exit::Fail),
            Some(Fit::Outside) => return Err(Exit::Error),
            Some(Fit::Inside) | None => {}
        }
        registers.iter().zip(values).for_each(|(&register, value)| self.registers[register] = value);
        Ok(())
    }

    /// Each member is a binding to make, then a filter and an item.
    fn fold<'n>(
        &mut self,
        fold: Fold,
        members: impl Iterator<Item = (Option<(Register, &'n Value)>, &'n [Node])>,
    ) -> Result<Value, Exit> {
        let mut items = Vec::new();
        let mut total = if matches!(fold, Fold::Count | Fold::Sum) { Value::Int(0) } else { Value::None };
        for (binding, pair) in members {
            if let Some((register, member)) = binding {
                self.registers[register] = member.clone();
            }
            if !self.eval(&pair[0])?.is_true() {
                continue;
            }
            let item = self.eval(&pair[1])?;
            let (op, item) = match fold {
                Fold::All | Fold::Any if item.is_true() == (fold == Fold::Any) => return Ok(item.is_true().into()),
                Fold::All | Fold::Any => continue,
                Fold::Set | Fold::List => {
                    items.push(item);
                    continue;
                }
                Fold::Union | Fold::Concat => unreachable!("these are declined"),
                Fold::Count => (Binary::Add, Value::Int(item.is_true().into())),
                Fold::Sum => (Binary::Add, Value::Int(item.as_int().unwrap_or(0))),
                Fold::Min => (Binary::Min, item),
                Fold::Max => (Binary::Max, item),
            };
            total = ops::binary(&self.model.board, op, &total, &item).map_err(|_| Exit::Error)?;
        }
        Ok(match fold {
            Fold::All | Fold::Any => Value::Bool(fold == Fold::All),
            Fold::Set => Value::set(items),
            Fold::List => Value::list(items),
            _ => total,
        })
    }

    /// `uneven` is the result if a round fails or scores without changing anything, or (as an error) if they never end.
    fn repeat(&mut self, outer: &[Register], round: &[Node], uneven: Result<(), Exit>) -> Result<(), Exit> {
        // Brent's method: a state kept at each power of two finds any cycle.
        let mut kept = None;
        for rounds in 1u64.. {
            let before = self.save(outer);
            match self.block(round) {
                Err(Exit::Fail) => {
                    self.restore(outer, before);
                    return uneven;
                }
                other => other?,
            }
            let same = |saved: &Saved| outer.iter().zip(&saved.0).all(|(&at, value)| self.registers[at] == *value);
            if same(&before) {
                return if self.score == before.1 { Ok(()) } else { uneven };
            }
            if kept.as_ref().is_some_and(same) {
                break;
            }
            if rounds.is_power_of_two() {
                kept = Some(before);
            }
        }
        uneven.and(Err(Exit::Fail))
    }

    fn save(&self, outer: &[Register]) -> Saved {
        (outer.iter().map(|&register| self.registers[register].clone()).collect(), self.score)
    }

    fn restore(&mut self, outer: &[Register], (values, score): Saved) {
        outer.iter().zip(values).for_each(|(&register, value)| self.registers[register] = value);
        self.score = score;
    }

    fn random(&mut self, register: Register, over: &Node, weight: &Node) -> Result<(), Exit> {
        let over = self.eval(over)?;
        let (mut members, mut weights) = (Vec::new(), Vec::new());
        let mut total = 0i64;
        for member in over.members() {
            self.registers[register] = member.clone();
            let weight = self.eval(weight)?.as_int().unwrap_or(0);
            total = total.checked_add(weight).filter(|_| weight >= 0).ok_or(Exit::Error)?;
            if weight > 0 {
                members.push(member);
                weights.push(weight as u64);
            }
        }
        if members.is_empty() {
            return Err(Exit::Fail);
        }
        let pick = self.pick.as_mut().expect("code with a `random` is run with a picker");
        self.registers[register] = members[pick(&weights)].clone();
        self.rolled = true;
        Ok(())
    }
}

/// The values of some registers, and the score.
type Saved = (SmallVec<[Value; 8]>, u64);

/// Runs `once` for every sequence of picks. It gets a picker, and `each` then gets its result and probability.
pub fn every_pick<T, E>(
    mut once: impl FnMut(Pick) -> T,
    mut each: impl FnMut(T, f64) -> Result<(), E>,
) -> Result<(), E> {
    // What each `random` picked last time, and how many it had to pick from.
    let mut picks: Vec<(usize, usize)> = Vec::new();
    loop {
        let (mut depth, mut probability) = (0, 1.0);
        let result = once(&mut |weights| {
            if depth == picks.len() {
                picks.push((0, weights.len()));
            }
            let picked = picks[depth].0;
            probability *= weights[picked] as f64 / weights.iter().sum::<u64>() as f64;
            depth += 1;
            picked
        });
        each(result, probability)?;
        while picks.pop_if(|(picked, count)| *picked + 1 == *count).is_some() {}
        match picks.last_mut() {
            Some((picked, _)) => *picked += 1,
            None => return Ok(()),
        }
    }
}
