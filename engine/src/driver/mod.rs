//! The two ways to move bytes between sockets and the server.

mod buffer_ring;
mod epoll;
mod readers;
mod uring;

use crate::reactor::Reactor;
use std::{io, os::fd::AsFd, time::Duration};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Io {
    Uring,
    Epoll,
}

impl Io {
    /// Whether this driver can start here.
    pub fn probe(self) -> io::Result<()> {
        Driver::new(Some(self)).map(drop)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Uring => "uring",
            Self::Epoll => "epoll",
        }
    }
}

pub enum Driver {
    Uring(Box<uring::Uring>),
    Epoll(epoll::Epoll),
}

impl Driver {
    /// With no choice made, io_uring where the kernel allows it. Call it on the reactor's thread.
    pub fn new(choice: Option<Io>) -> io::Result<Self> {
        if choice != Some(Io::Epoll) {
            match uring::Uring::new() {
                Ok(uring) => return Ok(Self::Uring(Box::new(uring))),
                Err(cause) => {
                    let why = match cause.raw_os_error() {
                        Some(libc::EPERM) => {
                            "a seccomp profile or kernel.io_uring_disabled forbids it"
                        }
                        Some(libc::ENOMEM) => "the limit on locked memory (ulimit -l) is too low",
                        _ => "it needs Linux 6.1 or later",
                    };
                    let reason = format!("io_uring is refused: {cause}; {why}");
                    if choice.is_some() {
                        return Err(io::Error::other(format!("{reason}; pass --io epoll")));
                    }
                    tracing::warn!("{reason}; using epoll");
                }
            }
        }
        Ok(Self::Epoll(epoll::Epoll::new()?))
    }

    pub fn io(&self) -> Io {
        match self {
            Self::Uring(_) => Io::Uring,
            Self::Epoll(_) => Io::Epoll,
        }
    }

    /// Serves until the reactor has drained.
    pub fn run(self, reactor: &mut Reactor) -> io::Result<()> {
        match self {
            Self::Uring(uring) => uring.run(reactor),
            Self::Epoll(epoll) => epoll.run(reactor),
        }
    }
}

/// Makes closing drop unsent bytes, which the kernel would otherwise keep for minutes.
fn discard_on_close(socket: impl AsFd) {
    let _ = rustix::net::sockopt::set_socket_linger(socket, Some(Duration::ZERO));
}
