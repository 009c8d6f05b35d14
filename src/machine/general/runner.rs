//! One entry of a program: the code that threads share, and each thread's means to run it.

use super::Halt;
use super::library::Library;
use super::vm::Bytecode;
use crate::compile::ir::{Help, header};
use crate::compile::{Entry, Program, Start};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// After this many steps of the virtual machine, about a quarter of a millisecond, fast code is worth making.
const WARM_UP: u64 = 150_000;

/// An entry's code, made when it is first run.
pub struct Unit {
    pub program: Arc<Program>,
    entry: Entry,
    short: OnceLock<Arc<Executable>>,
    fast: OnceLock<Arc<Executable>>,
    steps: AtomicU64,
}

struct Executable {
    engine: Engine,
    image: Vec<i64>,
    helps: Arc<[Help]>,
    is_final: bool,
}

enum Engine {
    Virtual(Bytecode),
    #[cfg(target_arch = "x86_64")]
    Native(super::native::Native),
}

impl Unit {
    pub fn new(program: &Arc<Program>, entry: Entry) -> Arc<Unit> {
        let (short, fast, steps) = Default::default();
        Arc::new(Unit { program: program.clone(), entry, short, fast, steps })
    }

    /// Goes straight to the fast code.
    #[cfg(test)]
    pub fn warm_up(&self) {
        self.steps.store(WARM_UP, Relaxed);
    }

    fn executable(&self) -> Arc<Executable> {
        let fast = self.steps.load(Relaxed) >= WARM_UP;
        let make = || {
            let mut code = self.program.code(self.entry, fast);
            let engine = self.native(&mut code, fast).unwrap_or_else(|| Engine::Virtual(Bytecode::new(&code)));
            let is_final = fast || !self.program.has_fast_code();
            Arc::new(Executable { engine, image: code.image, helps: code.helps.into(), is_final })
        };
        if fast { &self.fast } else { &self.short }.get_or_init(make).clone()
    }

    #[cfg(target_arch = "x86_64")]
    fn native(&self, code: &mut crate::compile::ir::Code, fast: bool) -> Option<Engine> {
        (fast && self.program.runs_natively()).then(|| super::native::Native::new(code))?.map(Engine::Native)
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn native(&self, _: &mut crate::compile::ir::Code, _: bool) -> Option<Engine> {
        None
    }
}

/// Runs a unit for one thread.
pub struct Runner {
    unit: Arc<Unit>,
    executable: Option<Arc<Executable>>,
    registers: Vec<i64>,
    calls: Vec<u32>,
    /// Where the state goes.
    input: usize,
    pub library: Library,
}

impl Runner {
    pub fn new(unit: &Arc<Unit>) -> Runner {
        let (library, input) = (Library::new(unit.program.clone()), unit.program.plan().memory.packed.at as usize);
        Runner { unit: unit.clone(), executable: None, registers: Vec::new(), calls: Vec::new(), input, library }
    }

    /// Gets ready for some runs, with the best code that there is by now.
    pub fn prepare(&mut self) -> Result<(), Halt> {
        let program = &self.unit.program;
        if program.start() == Start::Failed {
            return Err(Halt::Error);
        }
        if program.is_too_narrow() {
            return Err(Halt::TooNarrow);
        }
        if self.executable.as_ref().is_none_or(|current| !current.is_final && self.unit.steps.load(Relaxed) >= WARM_UP)
        {
            let executable = self.unit.executable();
            self.library.load(&executable.image, executable.helps.clone());
            self.registers = match &executable.engine {
                Engine::Virtual(bytecode) => bytecode.registers.clone(),
                #[cfg(target_arch = "x86_64")]
                Engine::Native(_) => Vec::new(),
            };
            self.executable = Some(executable);
        }
        Ok(())
    }

    /// Runs the code on a state of the program, once it is [prepared](Runner::prepare), and gives its result.
    #[inline]
    pub fn run(&mut self, state: &[u64]) -> Result<i64, Halt> {
        self.library.begin();
        match (state, &mut self.library.memory[self.input..self.input + state.len()]) {
            // A call to `memcpy` would cost as much as a simple goal test.
            (&[a], [x]) => *x = a as i64,
            (&[a, b], [x, y]) => (*x, *y) = (a as i64, b as i64),
            (_, input) => input.copy_from_slice(bytemuck::cast_slice(state)),
        }
        let executable = self.executable.as_ref().expect("the runner is prepared");
        let ended = match &executable.engine {
            #[cfg(target_arch = "x86_64")]
            Engine::Native(native) => native.run(&mut self.library),
            Engine::Virtual(bytecode) => match bytecode.run(&mut self.registers, &mut self.calls, &mut self.library) {
                Ok(steps) if !executable.is_final => return self.count(steps),
                ended => ended.map(drop),
            },
        };
        match ended {
            Ok(()) => Ok(self.library.memory[header::RESULT as usize]),
            Err(halt) => Err(self.recover(halt)),
        }
    }

    #[cold]
    fn count(&mut self, steps: u64) -> Result<i64, Halt> {
        let result = self.library.memory[header::RESULT as usize];
        self.unit.steps.fetch_add(steps, Relaxed);
        self.prepare().map(|()| result)
    }

    /// A run that halts leaves memory half changed.
    #[cold]
    fn recover(&mut self, halt: Halt) -> Halt {
        if halt == Halt::TooNarrow {
            self.unit.program.note_too_narrow();
        }
        self.executable = None;
        halt
    }
}
