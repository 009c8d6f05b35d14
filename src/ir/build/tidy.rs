//! Dead code elimination, dead store elimination and jump threading.

use crate::ir::{Area, Code, Instr, Target};

/// `kept` is the memory that is read from outside the code.
pub fn tidy<R>(code: &mut Code<R>, kept: &[Area]) {
    drop_dead(code, kept);
    thread_jumps(code);
    drop_needless_jumps(code);
    drop_dead(code, kept);
}

/// Takes all code to be dead until something needs it (compare Cytron and others, 1991). A jump is needed only if it
/// passes over live code. A loop that may not end has a `Poll`, which is live.
fn drop_dead<R>(code: &mut Code<R>, kept: &[Area]) {
    let mut live = vec![false; code.instrs.len()];
    let mut used = vec![false; code.regs as usize];
    let mut read = vec![false; code.image.len()];
    kept.iter().for_each(|area| read[area.range()].fill(true));
    // For each label, its position and that of the first live instruction after it.
    let mut labels = vec![(usize::MAX, usize::MAX); code.labels as usize];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut next = code.instrs.len();
        for (at, (instr, live)) in code.instrs.iter().zip(&mut live).enumerate().rev() {
            if *live {
                next = at;
                continue;
            }
            *live = match *instr {
                Instr::Label(label) => {
                    changed |= std::mem::replace(&mut labels[label.0 as usize], (at, next)) != (at, next);
                    false
                }
                Instr::Jump(to) | Instr::Branch(_, to) if to.0 > Target::TOO_NARROW.0 => match labels[to.0 as usize] {
                    (label, first) if label < at => first < at || matches!(instr, Instr::Jump(_)),
                    (label, _) => label != usize::MAX && next < label,
                },
                Instr::Store(address, _) => read[address.within.range()].contains(&true),
                Instr::Copy(area, _) | Instr::Fill(area, _) => read[area.range()].contains(&true),
                Instr::RuntimeCall(..) => true,
                _ => instr.def().is_none_or(|reg| used[reg.0 as usize]),
            };
            if *live {
                (changed, next) = (true, at);
                instr.uses(|reg| used[reg.0 as usize] = true);
                match *instr {
                    Instr::Load(_, address) => read[address.within.range()].fill(true),
                    Instr::Copy(area, at) => read[Area { at, ..area }.range()].fill(true),
                    Instr::Find(_, area, _) | Instr::Emit(area, _) => read[area.range()].fill(true),
                    _ => {}
                }
            }
        }
    }
    let mut live = live.into_iter();
    code.instrs.retain(|instr| live.next() == Some(true) || matches!(instr, Instr::Label(_)));
}

/// Sends a jump to a jump straight on, and all jumps to neighbouring labels to one of them.
fn thread_jumps<R>(code: &mut Code<R>) {
    let mut onward: Vec<Option<Target>> = vec![None; code.labels as usize];
    let mut next = None;
    for instr in code.instrs.iter().rev() {
        next = match *instr {
            Instr::Label(label) => *onward[label.0 as usize].insert(next.unwrap_or(label)),
            // A jump backwards stays, as the one end of its loop.
            Instr::Jump(to) if to.0 > Target::TOO_NARROW.0 && onward[to.0 as usize].is_none() => {
                next = None;
                continue;
            }
            Instr::Jump(to) => onward[to.0 as usize].unwrap_or(to),
            _ => {
                next = None;
                continue;
            }
        }
        .into();
    }
    for to in code.instrs.iter_mut().filter_map(Instr::target_mut) {
        *to = onward[to.0 as usize].unwrap_or(*to);
    }
}

fn drop_needless_jumps<R>(code: &mut Code<R>) {
    let mut uses = vec![0u32; code.labels as usize];
    for instr in &code.instrs {
        if let Instr::Jump(to) | Instr::Branch(_, to) | Instr::Call(to) = instr {
            uses[to.0 as usize] += 1;
        }
    }
    let mut out: Vec<Instr> = Vec::with_capacity(code.instrs.len());
    for &instr in &code.instrs {
        let Instr::Label(label) = instr else {
            match (out.last(), instr.target()) {
                (Some(Instr::Jump(_) | Instr::Return), Some(to)) => uses[to.0 as usize] -= 1,
                (Some(Instr::Jump(_) | Instr::Return), None) => {}
                _ => out.push(instr),
            }
            continue;
        };
        loop {
            match out[..] {
                [.., Instr::Jump(to) | Instr::Branch(_, to)] if to == label => out.truncate(out.len() - 1),
                [.., Instr::Branch(test, to), Instr::Jump(other)] if to == label => {
                    out.truncate(out.len() - 2);
                    out.push(Instr::Branch(test.negated(), other));
                }
                _ => break,
            }
            uses[label.0 as usize] -= 1;
        }
        if uses[label.0 as usize] > 0 {
            out.push(instr);
        }
    }
    code.instrs = out;
}
