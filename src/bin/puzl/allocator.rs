//! The command's allocator: the first few megabytes come from one dense run of memory, and the rest from mimalloc.
//!
//! Most runs take a few milliseconds, of which fresh memory would be a third. Small pages cost a fault each, and
//! mimalloc alone spreads the one megabyte of such a run over five huge pages, all of which the system must clear. On it
//! alone, Klotski and Rush Hour take a quarter longer.

use mimalloc::MiMalloc;
use std::alloc::{GlobalAlloc, Layout};
use std::cell::{Cell, UnsafeCell};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const HUGE_PAGE: usize = 2 << 20;
const ROOM: usize = 2 * HUGE_PAGE;

/// Each block of the nursery begins at a multiple of this, and has a multiple of it in bytes.
const GRAIN: usize = 16;
/// A block of fewer grains than this is used again once it is free. A larger one never is.
const CLASSES: usize = 128;

/// Room for the nursery, wherever the first huge page begins. What is never touched costs nothing.
struct Nursery(UnsafeCell<[u8; ROOM + HUGE_PAGE]>);

// SAFETY: its bytes are reached only through blocks that `USED` has given to one caller each.
unsafe impl Sync for Nursery {}

static NURSERY: Nursery = Nursery(UnsafeCell::new([0; ROOM + HUGE_PAGE]));
static USED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// For each number of grains, the last block that this thread freed, which begins with the address of the one before.
    static FREE: [Cell<*mut u8>; CLASSES] = const { [const { Cell::new(null_mut()) }; CLASSES] };
}

pub struct Allocator;

fn is_in_nursery(block: *mut u8) -> bool {
    block.addr().wrapping_sub(NURSERY.0.get().addr()) < size_of::<Nursery>()
}

/// A block that has never been used, and so holds zeros, if there is room.
#[inline]
fn fresh(layout: Layout) -> Option<*mut u8> {
    let size = layout.size().next_multiple_of(GRAIN);
    let fits = |used| Some(used + size).filter(|&end| end <= ROOM && layout.align() <= GRAIN);
    let at = USED.fetch_update(Relaxed, Relaxed, fits).ok()?;
    let first = NURSERY.0.get().cast::<u8>().map_addr(|address| address.next_multiple_of(HUGE_PAGE));
    #[cfg(target_os = "linux")]
    if at == 0 {
        // SAFETY: the range lies in the nursery, and this advice changes none of its contents.
        unsafe { libc::madvise(first.cast(), ROOM, libc::MADV_HUGEPAGE) };
    }
    Some(first.wrapping_add(at))
}

/// Where the system refuses memory, Rust would abort. The command ends with the exit code for a limit instead. State
/// tables are mapped apart from this, so a search still stops by itself and reports its bound.
#[inline]
fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        let _ = std::io::Write::write_all(&mut std::io::stderr(), "  × out of memory\n".as_bytes());
        // SAFETY: it takes no pointers. Unlike `exit`, it runs nothing that could allocate.
        unsafe { libc::_exit(3) };
    }
    block
}

// SAFETY: a block of the nursery is handed out once by `fresh`, and again only after it has been freed, for a layout of
// as many grains. Any other block is mimalloc's, and goes back to it.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let reused = FREE.with(|free| {
            let last = free.get(layout.size().div_ceil(GRAIN)).filter(|_| layout.align() <= GRAIN)?;
            // SAFETY: `dealloc` wrote an address at the start of the block.
            (!last.get().is_null()).then(|| last.replace(unsafe { last.get().cast::<*mut u8>().read() }))
        });
        // SAFETY: the caller's promise is passed on.
        reused.or_else(|| fresh(layout)).unwrap_or_else(|| or_exit(unsafe { MiMalloc.alloc(layout) }))
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is passed on.
        fresh(layout).unwrap_or_else(|| or_exit(unsafe { MiMalloc.alloc_zeroed(layout) }))
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_in_nursery(block) {
            // SAFETY: the block is mimalloc's.
            return unsafe { MiMalloc.dealloc(block, layout) };
        }
        FREE.with(|free| {
            if let Some(last) = free.get(layout.size().div_ceil(GRAIN)) {
                // SAFETY: the block is no longer in use, and has a whole aligned grain.
                unsafe { block.cast::<*mut u8>().write(last.replace(block)) };
            }
        });
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a live block of this layout, and a size that makes a valid one.
        unsafe {
            if !is_in_nursery(block) {
                return or_exit(MiMalloc.realloc(block, layout, size));
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            block.copy_to_nonoverlapping(moved, size.min(layout.size()));
            self.dealloc(block, layout);
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_contents_as_they_grow_change_threads_and_leave_the_nursery() {
        let mut all: Vec<Vec<u16>> = Vec::new();
        for round in 0..4000u16 {
            let zeros = vec![0u16; usize::from(round) % 1500 + 1];
            assert!(zeros.iter().all(|&it| it == 0));
            all.push(vec![round; usize::from(round) % 700 + 1]);
            all[usize::from(round) / 2].push(round / 2);
            if round % 500 == 0 {
                std::thread::spawn(move || drop(zeros)).join().unwrap();
            }
        }
        assert!((0..).zip(&all).all(|(round, block)| block.iter().all(|&it| it == round)));
        let count = all.iter_mut().map(|block| block.as_mut_ptr().cast()).filter(|&it| is_in_nursery(it)).count();
        assert!((100..3900).contains(&count), "{count}");
    }
}
