//! Runs register code as x86-64 code.
//!
//! Native code checks no bounds. It is sound because the compiler indexes an area or a table only by a word that it has
//! tested, or that the layout bounds, and because it is run only on the program's own states. The virtual machine runs
//! the same code with checks, and the tests compare the two.

mod allocate;
mod assemble;

use super::Halt;
use super::library::{FUEL, Library};
use crate::compile::ir::Code;
use dynasmrt::{AssemblyOffset, ExecutableBuffer};

// The machine's own words of memory.
const LIBRARY: u32 = FUEL + 1;
/// The next word of the output, and the end of its room.
const OUTPUT: u32 = FUEL + 2;
const OUTPUT_END: u32 = FUEL + 3;
/// The stack pointer to leave by.
const STACK: u32 = FUEL + 4;
/// 0, or one more than the [`Halt`].
const STATUS: u32 = FUEL + 5;

// What the code may ask for, beside its helps.
const REFUEL: u32 = u32::MAX;
const RESERVE: u32 = u32::MAX - 1;

/// Executable code.
pub struct Native {
    buffer: ExecutableBuffer,
    /// How many words of memory it needs.
    memory: usize,
}

impl Native {
    /// Adds room for spilled registers to the code's image. Gives nothing if the system refuses executable memory.
    /// The processor must have BMI1, BMI2, POPCNT and LZCNT.
    pub fn new(code: &mut Code) -> Option<Native> {
        let (homes, spills) = allocate::allocate(code);
        code.image.resize(code.image.len() + spills, 0);
        // Every address must fit a displacement.
        i32::try_from(code.image.len() * 8).ok()?;
        Some(Native { buffer: assemble::assemble(code, &homes)?, memory: code.image.len() })
    }

    /// The library must hold this code's image and helps, and a state of its program.
    #[inline]
    pub fn run(&self, library: &mut Library) -> Result<(), Halt> {
        assert!(library.memory.len() >= self.memory);
        let memory = publish(library);
        // SAFETY: the buffer starts with a System V function of this type, which `assemble` wrote. It touches only
        // `memory` and the output's spare room, as the module's comment argues, and reaches the library only through
        // `serve`, while no other reference to it is in use.
        unsafe {
            let entry: extern "sysv64" fn(*mut i64, *mut Library) =
                std::mem::transmute(self.buffer.ptr(AssemblyOffset(0)));
            entry(memory, library);
        }
        collect(library);
        match library.memory[STATUS as usize] {
            0 => Ok(()),
            status => Err([Halt::Error, Halt::TooNarrow, Halt::Stopped][status as usize - 1]),
        }
    }
}

/// Tells the code where its output goes, and gives the address of its memory.
#[inline]
fn publish(library: &mut Library) -> *mut i64 {
    let room = library.output.spare_capacity_mut().as_mut_ptr_range();
    let header = &mut library.memory[..=STATUS as usize];
    (header[OUTPUT as usize], header[OUTPUT_END as usize]) = (room.start as i64, room.end as i64);
    library.memory.as_mut_ptr()
}

/// Takes in the output written since [`publish`].
#[inline]
fn collect(library: &mut Library) {
    let len = (library.memory[OUTPUT as usize] as usize - library.output.as_ptr() as usize) / 8;
    // SAFETY: the code moves `OUTPUT` only over words that it has written, and never past `OUTPUT_END`.
    unsafe { library.output.set_len(len) };
}

/// A result, and where memory is now.
#[repr(C)]
struct Served(i64, *mut i64);

extern "sysv64" fn serve(library: &mut Library, request: u32, a: i64, b: i64) -> Served {
    collect(library);
    let result = match request {
        REFUEL => library.refuel().map(|()| 0),
        RESERVE => {
            library.output.reserve(a as usize);
            Ok(0)
        }
        help => library.help(help, a, b),
    };
    let result = result.unwrap_or_else(|halt| {
        library.memory[STATUS as usize] = halt as i64 + 1;
        0
    });
    Served(result, publish(library))
}
