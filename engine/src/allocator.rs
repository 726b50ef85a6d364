//! Having glibc give freed memory back. By default it keeps blocks of up to 32 MiB, in as many as
//! eight arenas for each CPU, so a process grows to the sum of all its past peaks.
#![allow(unsafe_code)]

#[cfg(target_env = "gnu")]
fn set(parameter: libc::c_int, value: libc::c_int) {
    // SAFETY: this only sets a number of the allocator, under its lock.
    unsafe { libc::mallopt(parameter, value) };
}

/// Has blocks of 128 KiB and more go back to the kernel when they are freed. It suits any server.
pub fn return_large_blocks() {
    #[cfg(target_env = "gnu")]
    {
        set(libc::M_MMAP_THRESHOLD, 128 << 10);
        // A fixed threshold for mappings stops glibc from raising the one for trimming, and a heap
        // that shrinks after every free is slow.
        set(libc::M_TRIM_THRESHOLD, 1 << 20);
    }
}

/// For a process whose large tasks wander among many threads, and that answers no visitor.
pub fn return_small_blocks_too() {
    return_large_blocks();
    #[cfg(target_env = "gnu")]
    {
        set(libc::M_ARENA_MAX, 4);
        crate::threads::spawn("trim", || {
            loop {
                std::thread::sleep(std::time::Duration::from_secs(2));
                // SAFETY: this only releases pages that hold no allocation, under the allocator's locks.
                unsafe { libc::malloc_trim(0) };
            }
        });
    }
}
