//! Starting a server in a tight place.
#![allow(unsafe_code)]

use rustix::process::{Resource, Rlimit, setrlimit};
use std::{io, os::unix::process::CommandExt, process::Command};

/// Allows `limit` descriptors, of which `taken` are in use before the server starts.
pub fn descriptors(command: &mut Command, limit: u64, taken: i32) {
    let confine = move || {
        for spare in limit as i32 - taken..limit as i32 {
            // SAFETY: the numbers replaced are the child's own, and nothing in it uses them.
            unsafe { libc::dup2(0, spare) };
        }
        Ok(setrlimit(Resource::Nofile, Rlimit { current: Some(limit), maximum: Some(limit) })?)
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(confine) };
}

/// Refuses `io_uring_setup` with EPERM, as Docker's default seccomp profile does.
pub fn without_io_uring(command: &mut Command) {
    let step = |code: u32, skip_if_false, k| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skip_if_false,
        k,
    };
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_io_uring_setup as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let confine = move || {
        rustix::thread::set_no_new_privs(true)?;
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // SAFETY: the program outlives the call, which copies it.
        let result = unsafe {
            libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const program)
        };
        if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(confine) };
}
