//! The crate's only `unsafe`: mapping a file, asking who has it open, prefetching and comparing tags.
#![allow(unsafe_code)]

use memmap2::{Advice, Mmap, MmapMut, UncheckedAdvice};
use std::{fs::File, io, os::fd::AsRawFd, path::Path};

/// Of a cache line.
pub const LINE_BYTES: usize = 64;

/// A read-only mapping of a file that nobody writes to or truncates.
pub struct Mapping(Mmap);

impl Mapping {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        // SAFETY: carom replaces snapshots by rename and never writes to a finished one, and an
        // engine maps only copies in its own locked directory. It shrinks none that is mapped.
        let map = unsafe { Mmap::map(&file)? };
        // Huge pages halve the cost of a lookup, but not every file system has them.
        let _ = map.advise(Advice::HugePage);
        Ok(Self(map))
    }

    /// Takes the pages around `offset` out of the resident set. They come back when they are read.
    pub(crate) fn release_around(&self, offset: usize) {
        // The kernel maps up to a huge page on either side of a read.
        const REACH_BYTES: usize = 4 << 20;
        let start = offset.saturating_sub(REACH_BYTES);
        // SAFETY: the mapping is of a file that never changes, so a page comes back as it was.
        let _ = unsafe {
            self.0.unchecked_advise_range(
                UncheckedAdvice::DontNeed,
                start,
                (2 * REACH_BYTES).min(self.0.len() - start),
            )
        };
    }

    /// Faults every page in, so that reactors do not have to. Stops once `wanted` says no.
    pub fn warm(&self, wanted: impl Fn() -> bool) {
        // Small steps: each holds the address-space lock that other threads need to allocate.
        const STEP_BYTES: usize = 2 << 20;
        for start in (0..self.0.len()).step_by(STEP_BYTES).take_while(|_| wanted()) {
            let bytes = STEP_BYTES.min(self.0.len() - start);
            if self.0.advise_range(Advice::PopulateRead, start, bytes).is_err() {
                let _ = self.0.advise_range(Advice::WillNeed, start, bytes);
            }
        }
    }
}

/// For a table that has no file. Only `Snapshot::map_sparingly` releases pages, and it maps a file.
impl From<Vec<u8>> for Mapping {
    fn from(bytes: Vec<u8>) -> Self {
        let copy = MmapMut::map_anon(bytes.len()).and_then(|mut map| {
            map.copy_from_slice(&bytes);
            map.make_read_only()
        });
        Self(copy.expect("there is memory for a copy"))
    }
}

impl AsRef<[u8]> for Mapping {
    #[inline(always)]
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// Whether no process has the file open or mapped, except through `file`. The kernel grants a write
/// lease only then.
pub fn is_only_opener(file: &File) -> io::Result<bool> {
    const F_SETSIG: libc::c_int = 10;
    let control = |command, argument: libc::c_int| {
        // SAFETY: the descriptor is open, and both commands take a plain number.
        let result = unsafe { libc::fcntl(file.as_raw_fd(), command, argument) };
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    };
    // Opening a leased file signals the holder. SIGIO would end the process, and SIGURG is ignored.
    control(F_SETSIG, libc::SIGURG)?;
    match control(libc::F_SETLEASE, libc::F_WRLCK) {
        Ok(()) => control(libc::F_SETLEASE, libc::F_UNLCK).map(|()| true),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(false),
        Err(error) => Err(error),
    }
}

/// Asks for the cache line that holds `items[at]`, which need not exist.
#[inline(always)]
pub fn prefetch<T>(items: &[T], at: usize) {
    prefetch_line(items.as_ptr().wrapping_add(at).cast());
}

#[inline(always)]
fn prefetch_line(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint and never faults, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
}

/// Asks for the cache lines of all `items`.
#[inline]
pub fn prefetch_all<T>(items: &[T]) {
    let start = items.as_ptr().cast::<u8>();
    let bytes_before = start.addr() % LINE_BYTES;
    for at in (0..bytes_before + size_of_val(items)).step_by(LINE_BYTES) {
        prefetch_line(start.wrapping_sub(bytes_before).wrapping_add(at));
    }
}

/// One bit for each of the 16 bytes that equals `wanted`.
#[inline(always)]
pub fn equal_bytes(bytes: &[u8; 16], wanted: u8) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE2, and the unaligned load reads just the array.
    unsafe {
        use std::arch::x86_64::*;
        let loaded = _mm_loadu_si128(bytes.as_ptr().cast());
        _mm_movemask_epi8(_mm_cmpeq_epi8(loaded, _mm_set1_epi8(wanted as i8))) as u32
    }
    #[cfg(not(target_arch = "x86_64"))]
    bytes.iter().enumerate().fold(0, |mask, (at, &byte)| mask | u32::from(byte == wanted) << at)
}
