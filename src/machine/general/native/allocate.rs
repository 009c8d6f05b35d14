//! Linear-scan register allocation (Poletto and Sarkar, 1999), which spills the interval with the fewest uses for its
//! length. Intervals are never split.

use crate::compile::Code;
use crate::ir::{Arg, Instr, Reg};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The processor's registers that code may keep values in. `rax`, `rcx` and `rdx` are scratch, and `rbx` is memory.
pub const REGISTERS: [u8; 11] = [6, 7, 5, 8, 9, 10, 11, 12, 13, 14, 15];

/// Where a virtual register lives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Register(u8),
    /// A word of memory.
    Spilled(u32),
}

/// A live interval: the instructions over which a virtual register must be kept.
#[derive(Clone, Copy)]
struct Life {
    reg: usize,
    first: usize,
    last: usize,
    /// Its mentions, with those in loops counting for more.
    heat: f32,
}

/// Gives the home of each register, and the number of words that they need after the code's image.
pub fn allocate(code: &Code) -> (Vec<Home>, usize) {
    let mut homes = vec![Home::Register(0); code.regs as usize];
    let mut holders: [Option<Life>; REGISTERS.len()] = Default::default();
    let mut spilled = Vec::new();
    let worth = |life: &Life| life.heat / (life.last - life.first + 1) as f32;
    for life in lives(code) {
        let is_free = |i: &usize| holders[*i].is_none_or(|holder| holder.last <= life.first);
        // An instruction has two operands, so a result is best left where its first operand was.
        let operand = match code.instrs[life.first] {
            Instr::Move(_, Arg::Reg(reg)) | Instr::Binary(_, _, Arg::Reg(reg), _) => Some(homes[reg.0 as usize]),
            _ => None,
        };
        let preferred = REGISTERS.iter().position(|&register| Some(Home::Register(register)) == operand);
        let chosen = preferred.filter(is_free).or_else(|| (0..REGISTERS.len()).find(is_free)).or_else(|| {
            let taken = holders.iter().enumerate().filter_map(|(i, holder)| Some((i, (*holder)?)));
            let (i, coldest) = taken.min_by(|a, b| worth(&a.1).total_cmp(&worth(&b.1)))?;
            let evicts = worth(&coldest) < worth(&life);
            spilled.push(if evicts { coldest } else { life });
            evicts.then_some(i)
        });
        if let Some(i) = chosen {
            (holders[i], homes[life.reg]) = (Some(life), Home::Register(REGISTERS[i]));
        }
    }

    tiny_sort::stable::sort_by_key(&mut spilled, |life| life.first);
    let mut words = BinaryHeap::new();
    let calls: Vec<usize> = (0..code.instrs.len()).filter(|&at| matches!(code.instrs[at], Instr::Call(_))).collect();
    for mut life in spilled {
        // A call saves registers but not words, and the routine that it runs may lie anywhere in the code.
        if calls.get(calls.partition_point(|&call| call < life.first)).is_some_and(|&call| call < life.last) {
            (life.first, life.last) = (0, usize::MAX);
        }
        let word = match words.peek() {
            Some(&Reverse((last, word))) if last < life.first => {
                words.pop();
                word
            }
            _ => words.len(),
        };
        words.push(Reverse((life.last, word)));
        homes[life.reg] = Home::Spilled((code.image.len() + word) as u32);
    }
    (homes, words.len())
}

/// The life of each register that is mentioned, by its start.
fn lives(code: &Code) -> Vec<Life> {
    let mut positions = vec![usize::MAX; code.labels as usize];
    // For the head of each loop, its last jump back.
    let mut tails = vec![None; code.instrs.len()];
    for (position, instr) in code.instrs.iter().enumerate() {
        if let Instr::Label(label) = instr {
            positions[label.0 as usize] = position;
        } else if let Some(tail) = instr.target().and_then(|to| tails.get_mut(positions[to.0 as usize])) {
            *tail = Some(position);
        }
    }
    let mut lives: Vec<Life> = Vec::new();
    let mut numbers = vec![usize::MAX; code.regs as usize];
    let mut loops: Vec<(usize, usize)> = Vec::new();
    for (position, instr) in code.instrs.iter().enumerate() {
        loops.retain(|&(_, tail)| tail >= position);
        loops.extend(tails[position].map(|tail| (position, tail)));
        let mut mention = |reg: Reg| {
            let number = &mut numbers[reg.0 as usize];
            if *number == usize::MAX {
                *number = lives.len();
                lives.push(Life { reg: reg.0 as usize, first: position, last: position, heat: 0.0 });
            }
            // What comes into a loop is needed in every round.
            let life = &mut lives[*number];
            let entered = loops.iter().filter(|&&(head, _)| head > life.first).map(|&(_, tail)| tail);
            life.last = entered.fold(life.last.max(position), usize::max);
            life.heat += (1 << (2 * loops.len().min(8))) as f32;
        };
        instr.uses(&mut mention);
        instr.def().into_iter().for_each(mention);
    }
    lives
}
