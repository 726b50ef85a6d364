//! `TCP_DEFER_ACCEPT`, which no crate here wraps.
#![allow(unsafe_code)]

use std::{io, net::TcpListener, os::fd::AsRawFd};

/// The kernel holds a connection back until its first bytes have come, or this long has passed.
pub fn accept_with_first_bytes(socket: &TcpListener, seconds: libc::c_int) -> io::Result<()> {
    let size = size_of_val(&seconds) as libc::socklen_t;
    // SAFETY: the option's value is an `int`, which lives through the call.
    let result = unsafe {
        let value = (&raw const seconds).cast();
        libc::setsockopt(socket.as_raw_fd(), libc::IPPROTO_TCP, libc::TCP_DEFER_ACCEPT, value, size)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
