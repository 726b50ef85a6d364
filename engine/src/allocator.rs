//! Where memory comes from, and having it given back when it is freed. By default glibc keeps blocks
//! of up to 32 MiB, in as many as eight arenas for each CPU, so a process grows to the sum of all
//! its past peaks.
#![allow(unsafe_code)]

use mimalloc::{MiMalloc, sys};
use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

const SMALL_BYTES_MAX: usize = 1024;
const TRIM_EVERY: Duration = Duration::from_secs(2);

/// Whether new small blocks come from mimalloc. Once set, it stays so.
static USES_MIMALLOC: AtomicBool = AtomicBool::new(false);

/// The system's allocator, except that after [`tune_for_control`] small blocks come from mimalloc.
///
/// Control makes a link's texts on one thread and frees them on another, which glibc is slow at. A
/// reactor gains nothing from mimalloc, and large blocks go back to the kernel sooner without it.
pub struct Allocator;

impl Allocator {
    #[inline(always)]
    fn prefers_mimalloc(bytes: usize) -> bool {
        bytes <= SMALL_BYTES_MAX && USES_MIMALLOC.load(Relaxed)
    }

    /// A small block is the system's if it is older than the switch, or has shrunk from a large one.
    #[inline(always)]
    fn is_from_mimalloc(block: *mut u8, bytes: usize) -> bool {
        // SAFETY: this only looks the address up in a map, and takes any address.
        Self::prefers_mimalloc(bytes) && unsafe { sys::mi_any_heap_contains(block.cast()) }
    }
}

// SAFETY: each call passes its caller's promises on to one of two sound allocators, and a block goes
// back to the one that gave it. Whoever holds a block of mimalloc's has seen the switch, since the
// block was handed over after it. No such block is ever large: `realloc` moves it out.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        unsafe {
            match Self::prefers_mimalloc(layout.size()) {
                true => MiMalloc.alloc(layout),
                false => System.alloc(layout),
            }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        unsafe {
            match Self::prefers_mimalloc(layout.size()) {
                true => MiMalloc.alloc_zeroed(layout),
                false => System.alloc_zeroed(layout),
            }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: see above.
        unsafe {
            match Self::is_from_mimalloc(block, layout.size()) {
                true => MiMalloc.dealloc(block, layout),
                false => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: see above. The caller promises that `bytes` makes a valid layout, and the copy is
        // between two live blocks and fits both.
        unsafe {
            if !Self::is_from_mimalloc(block, layout.size()) {
                return System.realloc(block, layout, bytes);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(bytes, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(bytes));
                MiMalloc.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(target_env = "gnu")]
fn set(parameter: libc::c_int, value: libc::c_int) {
    // SAFETY: this only sets a number of the allocator, under its lock.
    unsafe { libc::mallopt(parameter, value) };
}

/// Has glibc map each block of `block_bytes` and more by itself, and shrink a heap that has
/// `spare_bytes` free at its end.
#[cfg(target_env = "gnu")]
fn set_thresholds(block_bytes: libc::c_int, spare_bytes: libc::c_int) {
    set(libc::M_MMAP_THRESHOLD, block_bytes);
    // A fixed threshold for mappings stops glibc from raising the one for trimming, and a heap that
    // shrinks after every free is slow.
    set(libc::M_TRIM_THRESHOLD, spare_bytes);
}

/// Has blocks of 128 KiB and more go back to the kernel when they are freed.
pub fn tune_for_engine() {
    #[cfg(target_env = "gnu")]
    set_thresholds(128 << 10, 1 << 20);
}

/// For a process whose large tasks wander among many threads, and that answers no visitor. Most
/// of what it has freed goes back to the kernel within seconds.
pub fn tune_for_control() {
    #[cfg(target_env = "gnu")]
    {
        // The buffers of one transaction stay below this, so the next one faults no pages in.
        set_thresholds(2 << 20, 8 << 20);
        set(libc::M_ARENA_MAX, 4);
    }
    // mimalloc gives each thread 64 KiB for each size of block, and on huge pages all of that would
    // be resident.
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    // Unless it is told so too, it gives memory back only in whole runs of 2 MiB.
    mimalloc::option_set_enabled(sys::mi_option_allow_thp, false);
    // It would otherwise make 1 GiB writable at once, which counts against a limit on data.
    mimalloc::option_set_enabled(sys::mi_option_arena_eager_commit, false);
    USES_MIMALLOC.store(true, Relaxed);
    crate::threads::spawn("trim", || {
        loop {
            std::thread::sleep(TRIM_EVERY);
            mimalloc::collect(true);
            #[cfg(target_env = "gnu")]
            // SAFETY: this only releases pages that hold no allocation, under the allocator's locks.
            unsafe {
                libc::malloc_trim(0)
            };
        }
    });
}

#[test]
fn a_block_keeps_its_bytes_whichever_allocator_it_is_from() {
    let layout = |bytes| Layout::from_size_align(bytes, 64).unwrap();
    // SAFETY: each block is used within its size, and is resized and freed with its own layout.
    unsafe {
        let older = Allocator.alloc_zeroed(layout(8));
        USES_MIMALLOC.store(true, Relaxed);
        let newer = Allocator.alloc_zeroed(layout(8));
        for (mut block, starts_in_mimalloc) in [(older, false), (newer, true)] {
            block.write(7);
            let mut bytes = 8;
            for (next_bytes, may_stay) in
                [(SMALL_BYTES_MAX, true), (SMALL_BYTES_MAX + 1, false), (8, false)]
            {
                block = Allocator.realloc(block, layout(bytes), next_bytes);
                bytes = next_bytes;
                assert_eq!(sys::mi_any_heap_contains(block.cast()), starts_in_mimalloc && may_stay);
                assert_eq!(block.align_offset(64), 0);
                assert_eq!(block.cast::<[u8; 8]>().read(), [7, 0, 0, 0, 0, 0, 0, 0]);
            }
            Allocator.dealloc(block, layout(bytes));
        }
    }
}
