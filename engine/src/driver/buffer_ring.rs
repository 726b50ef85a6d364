//! Receive buffers that the kernel picks from, so that a waiting connection holds none.
#![allow(unsafe_code)]

use io_uring::{IoUring, types::BufRingEntry};
use memmap2::{MmapMut, MmapRaw};
use std::{
    io,
    sync::atomic::{AtomicU16, Ordering::Release},
};

pub const GROUP: u16 = 0;
const BUFFERS: u16 = 512;
/// Not a power of two, or the first lines of all buffers would fight over a few cache sets.
const BUFFER_BYTES: usize = 4096 + 64;
const RING_BYTES: usize = BUFFERS as usize * size_of::<BufRingEntry>();

/// The ring's entries, then the buffers. It must outlive the `IoUring` that it is registered with.
pub struct BufferRing {
    memory: MmapRaw,
    tail: u16,
}

impl BufferRing {
    pub fn register(ring: &IoUring) -> io::Result<Self> {
        let memory =
            MmapRaw::from(MmapMut::map_anon(RING_BYTES + usize::from(BUFFERS) * BUFFER_BYTES)?);
        // SAFETY: the memory is page-aligned, holds `BUFFERS` entries and outlives the ring.
        unsafe {
            ring.submitter().register_buf_ring_with_flags(
                memory.as_ptr() as u64,
                BUFFERS,
                GROUP,
                0,
            )?
        };
        let mut buffers = Self { memory, tail: 0 };
        (0..BUFFERS).for_each(|id| buffers.give_back(id));
        Ok(buffers)
    }

    #[inline(always)]
    fn address(&self, id: u16) -> *const u8 {
        self.memory.as_ptr().wrapping_add(RING_BYTES + usize::from(id) * BUFFER_BYTES)
    }

    /// Lends the bytes that a completion reported, then gives their buffer back to the kernel.
    #[inline(always)]
    pub fn consume(&mut self, id: u16, bytes: usize, read: impl FnOnce(&[u8])) {
        assert!(id < BUFFERS && bytes <= BUFFER_BYTES);
        // SAFETY: the range lies in our memory, and the kernel leaves a buffer alone from its
        // completion until it is given back.
        read(unsafe { std::slice::from_raw_parts(self.address(id), bytes) });
        self.give_back(id);
    }

    #[inline(always)]
    fn give_back(&mut self, id: u16) {
        let entries = self.memory.as_mut_ptr().cast::<BufRingEntry>();
        // SAFETY: the index is inside the ring, and the kernel reads no entry beyond the tail.
        let entry = unsafe { &mut *entries.add(usize::from(self.tail % BUFFERS)) };
        entry.set_addr(self.address(id) as u64);
        entry.set_len(BUFFER_BYTES as u32);
        entry.set_bid(id);
        self.tail = self.tail.wrapping_add(1);
        // SAFETY: the tail is an aligned `u16` in the first entry, which only we write.
        unsafe { AtomicU16::from_ptr(BufRingEntry::tail(entries).cast_mut()) }
            .store(self.tail, Release);
    }
}
