//! The kernel's count of a connection's packets.
#![allow(unsafe_code)]

use mio::net::TcpStream;
use std::os::fd::AsRawFd;

/// With those that carry no data: SYN, ACK and FIN.
#[derive(Clone, Copy, Debug)]
pub struct Packets {
    pub sent: u32,
    pub received: u32,
}

impl Packets {
    pub(super) fn of(socket: &TcpStream) -> Self {
        // SAFETY: the struct holds only integers, for which zero is a value.
        let mut info: libc::tcp_info = unsafe { std::mem::zeroed() };
        let mut length = size_of_val(&info) as libc::socklen_t;
        // SAFETY: the kernel writes at most `length` bytes, which is the size of `info`.
        let result = unsafe {
            libc::getsockopt(
                socket.as_raw_fd(),
                libc::IPPROTO_TCP,
                libc::TCP_INFO,
                (&raw mut info).cast(),
                &mut length,
            )
        };
        assert_eq!(result, 0, "a TCP socket has TCP_INFO in every state");
        Self { sent: info.tcpi_segs_out, received: info.tcpi_segs_in }
    }
}
