//! The socket options that no crate here wraps.
#![allow(unsafe_code)]

use libc::c_int;
use std::{
    io,
    net::{TcpListener, UdpSocket},
    os::fd::AsRawFd,
};

/// The kernel holds a connection back until its first bytes have come, or this long has passed.
pub fn accept_with_first_bytes(socket: &TcpListener, seconds: c_int) -> io::Result<()> {
    set(socket, libc::IPPROTO_TCP, libc::TCP_DEFER_ACCEPT, seconds)
}

/// Undoes two of quinn-udp's choices. Joined datagrams would let one read bring thousands, for which
/// all else had to wait, and timestamps are taken for every packet of the machine.
pub fn receive_plainly(socket: &UdpSocket) {
    // A kernel that lacks an option has it off.
    let _ = set(socket, libc::SOL_UDP, libc::UDP_GRO, 0);
    let _ = set(socket, libc::SOL_SOCKET, libc::SO_TIMESTAMPNS, 0);
}

fn set(socket: &impl AsRawFd, level: c_int, name: c_int, value: c_int) -> io::Result<()> {
    let size = size_of_val(&value) as libc::socklen_t;
    // SAFETY: the option's value is an `int`, which lives through the call.
    let result = unsafe {
        libc::setsockopt(socket.as_raw_fd(), level, name, (&raw const value).cast(), size)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
