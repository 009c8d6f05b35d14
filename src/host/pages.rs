//! Memory for state tables: arrays that sit on huge pages once they are large, and grow without a second copy.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, AtomicU64};

use bytemuck::Pod;
use memmap2::MmapMut;

use super::Limit;

const HUGE_PAGE: usize = 2 << 20;

/// Smaller arrays come from the heap: clearing one huge page takes as long as a whole small search. A browser has
/// only the heap.
const LARGE: usize = if cfg!(target_family = "wasm") { usize::MAX } else { 1 << 20 };

/// A growable array that fails, rather than aborts, when the system has no more memory.
pub struct Pages<T> {
    /// The start of `home`, kept here so that indexing does not branch on its kind.
    start: NonNull<T>,
    len: usize,
    capacity: usize,
    /// Items from here up to `capacity` are known to be zero. Those of a `Heap` home may be uninitialised instead.
    clean: usize,
    home: Home<T>,
}

enum Home<T> {
    Heap(Vec<T>),
    Map(MmapMut),
}

// SAFETY: `start` points into `home`, which this value owns, so it is as safe to send as a `Vec<T>`.
unsafe impl<T: Send> Send for Pages<T> {}
// SAFETY: as above; a shared reference gives out only shared slices.
unsafe impl<T: Sync> Sync for Pages<T> {}

impl<T: Pod> Default for Pages<T> {
    fn default() -> Self {
        Pages { start: NonNull::dangling(), len: 0, capacity: 0, clean: 0, home: Home::Heap(Vec::new()) }
    }
}

impl<T: Pod> Pages<T> {
    pub fn zeroed(len: usize) -> Result<Self, Limit> {
        let mut pages = Self::default();
        pages.resize(len)?;
        Ok(pages)
    }

    /// The memory in use. Spare capacity is never touched, so it takes none.
    pub fn bytes(&self) -> u64 {
        (self.len * size_of::<T>()) as u64
    }

    /// Cuts the array short, or pads it with zeros.
    pub fn resize(&mut self, len: usize) -> Result<(), Limit> {
        if len > self.capacity {
            self.reallocate(len)?;
        }
        let dirty = len.min(self.clean.max(self.len));
        if dirty > self.len {
            // SAFETY: the range is within the capacity, and zero is a valid `Pod`.
            unsafe { self.start.add(self.len).write_bytes(0, dirty - self.len) };
        }
        self.clean = self.clean.max(self.len);
        self.len = len;
        Ok(())
    }

    /// Makes sure that `more` items can be appended.
    #[inline]
    pub fn reserve(&mut self, more: usize) -> Result<(), Limit> {
        let needed = self.len.checked_add(more).ok_or(Limit::Memory)?;
        if needed <= self.capacity {
            return Ok(());
        }
        self.reallocate(needed.max(self.capacity.saturating_mul(2))).or_else(|_| self.reallocate(needed))
    }

    /// Appends items for which room has been reserved.
    #[inline(always)]
    pub fn append(&mut self, items: &[T]) {
        assert!(items.len() <= self.capacity - self.len);
        // SAFETY: the range is within the capacity, and `items` cannot overlap what is borrowed mutably.
        unsafe { self.start.add(self.len).copy_from_nonoverlapping(NonNull::from(items).cast(), items.len()) };
        self.len += items.len();
    }

    pub fn push(&mut self, item: T) -> Result<(), Limit> {
        self.reserve(1)?;
        self.append(&[item]);
        Ok(())
    }

    pub fn extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<(), Limit> {
        let most = items.len();
        self.reserve(most)?;
        let (start, mut len) = (self.start, self.len);
        for item in items.take(most) {
            // SAFETY: room was reserved for `most` items.
            unsafe { start.add(len).write(item) };
            len += 1;
        }
        self.len = len;
        Ok(())
    }

    pub fn truncate(&mut self, len: usize) {
        self.clean = self.clean.max(self.len);
        self.len = self.len.min(len);
    }

    #[cold]
    fn reallocate(&mut self, capacity: usize) -> Result<(), Limit> {
        let bytes = capacity.checked_mul(size_of::<T>()).ok_or(Limit::Memory)?;
        if let (Home::Heap(heap), true) = (&mut self.home, bytes < LARGE) {
            // SAFETY: the first `len` items were written through `start`, and are within the vector's capacity.
            unsafe { heap.set_len(self.len) };
            heap.try_reserve_exact(capacity - self.len).map_err(|_| Limit::Memory)?;
            self.start = NonNull::new(heap.as_mut_ptr()).expect("a vector's pointer is not null");
            (self.capacity, self.clean) = (capacity, capacity);
            return Ok(());
        }
        let bytes = bytes.checked_next_multiple_of(HUGE_PAGE).ok_or(Limit::Memory)?;
        if !self.remap(bytes)? {
            let mut map = MmapMut::map_anon(bytes).map_err(|_| Limit::Memory)?;
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage); // Only advice: small pages work too.
            map[..self.bytes() as usize].copy_from_slice(bytemuck::cast_slice(self));
            (self.home, self.clean) = (Home::Map(map), self.len);
        }
        if let Home::Map(map) = &mut self.home {
            self.start = NonNull::from(&mut map[..]).cast();
        }
        self.capacity = bytes / size_of::<T>();
        Ok(())
    }

    /// Grows the mapping without a copy, where there is one and the system can.
    #[cfg(target_os = "linux")]
    fn remap(&mut self, bytes: usize) -> Result<bool, Limit> {
        let Home::Map(map) = &mut self.home else { return Ok(false) };
        // SAFETY: the mapping is anonymous, so all of the new length is backed, and the caller renews `start`.
        unsafe { map.remap(bytes, memmap2::RemapOptions::new().may_move(true)) }.map_err(|_| Limit::Memory)?;
        Ok(true)
    }

    #[cfg(not(target_os = "linux"))]
    fn remap(&mut self, _bytes: usize) -> Result<bool, Limit> {
        Ok(false)
    }
}

impl<T> Deref for Pages<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `start` is aligned, and its first `len` items are initialised and owned by `home`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Pages<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `self` is borrowed mutably.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

/// Declares an array that several threads may change at once.
macro_rules! shared {
    ($name:ident, $plain:ty, $atomic:ty) => {
        #[derive(Default)]
        pub struct $name(Pages<$plain>);

        impl $name {
            /// The items as plain ones, for one thread.
            pub fn alone(&mut self) -> &mut Pages<$plain> {
                &mut self.0
            }
        }

        impl Deref for $name {
            type Target = [$atomic];

            #[inline(always)]
            fn deref(&self) -> &[$atomic] {
                let start = self.0.start.cast::<$atomic>();
                assert!(start.is_aligned());
                // SAFETY: both types have one layout, `start` may be written through, and plain access needs `&mut self`.
                unsafe { std::slice::from_raw_parts(start.as_ptr(), self.0.len) }
            }
        }
    };
}

shared!(SharedWords, u64, AtomicU64);
shared!(SharedBytes, u8, AtomicU8);

/// Starts to fetch `items[index]` into the cache. An index out of range is harmless.
///
/// It aims at the second level, which can wait for more lines at once: 7 ns for each random line, against 11.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and never faults, and every x86-64 has the instruction.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T1);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch reads nothing and never faults.
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// As [`prefetch`], into the first level. That is faster where most lines come from the last level, not from memory.
#[inline(always)]
pub fn prefetch_near<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and never faults, and every x86-64 has the instruction.
    unsafe {
        std::arch::x86_64::_mm_prefetch(items.as_ptr().wrapping_add(index).cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    prefetch(items, index);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_survive_growth_and_padding_is_zero() {
        let mut pages = Pages::<u64>::default();
        for len in [5, 1000, LARGE / 4, HUGE_PAGE] {
            let kept = pages.len();
            pages.resize(len).unwrap();
            assert!(pages[..kept].iter().all(|&item| item == 7) && pages[kept..].iter().all(|&item| item == 0));
            pages.fill(7);
            pages.push(7).unwrap();
            pages.truncate(len / 2);
        }
        assert_eq!(pages.resize(usize::MAX / 16), Err(Limit::Memory));
        assert_eq!(pages.len(), HUGE_PAGE / 2);
    }
}
