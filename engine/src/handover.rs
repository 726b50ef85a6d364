//! An upgrade: the running engine passes its sockets and lends its directory to a new process.
//!
//! Over a Unix socket in the directory, the old engine sends a version, whether it follows a
//! control just now, a byte with each descriptor, and an end mark. It serves on until the new one answers that it is ready. If that
//! one hangs up instead, the old takes its directory back, and nothing has happened.

use crate::{Error, Listener, error::Doing};
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use std::{
    fs::{self, File},
    io::{self, IoSlice, IoSliceMut, Read, Write},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, AsRawFd},
        unix::net::{UnixListener, UnixStream},
    },
    path::{Path, PathBuf},
};

const VERSION: u8 = 1;
const SECURE: u8 = 0x01;
const ACTIVATED: u8 = 0x02;
const END: u8 = 0xff;
const READY: u8 = b'!';

/// A socket's path has at most 107 bytes, so it is reached through the open directory.
fn in_directory<T>(data: &Path, use_it: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let directory = File::open(data)?;
    use_it(format!("/proc/self/fd/{}/handover", directory.as_raw_fd()).into())
}

/// The engine that is being replaced.
pub struct Predecessor {
    stream: UnixStream,
    pub is_following: bool,
}

impl Predecessor {
    /// `None` if no engine is running in `data`. The first listener is the admin port's.
    pub fn take_over(data: &Path) -> Result<Option<(Self, Vec<Listener>)>, Error> {
        let Ok(stream) = in_directory(data, UnixStream::connect) else { return Ok(None) };
        let (is_following, listeners) = receive(&stream)
            .doing(format_args!("take over from the engine in {}", data.display()))?;
        Ok(Some((Self { stream, is_following }, listeners)))
    }

    pub fn dismiss(mut self) {
        let _ = self.stream.write_all(&[READY]);
    }
}

fn receive(stream: &UnixStream) -> io::Result<(bool, Vec<Listener>)> {
    let next = || {
        let (mut byte, mut space) =
            ([0], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
        let mut extra = RecvAncillaryBuffer::new(&mut space);
        if net::recvmsg(
            stream,
            &mut [IoSliceMut::new(&mut byte)],
            &mut extra,
            RecvFlags::CMSG_CLOEXEC,
        )?
        .bytes
            == 0
        {
            return Err(io::Error::other("it has refused, or has ended; its log says why"));
        }
        let fd = extra.drain().find_map(|message| {
            if let RecvAncillaryMessage::ScmRights(mut fds) = message { fds.next() } else { None }
        });
        Ok((byte[0], fd))
    };
    if next()?.0 != VERSION {
        return Err(io::Error::other("it is of a newer version; stop it instead"));
    }
    let (is_following, mut listeners) = (next()?.0 != 0, Vec::new());
    loop {
        match next()? {
            (END, _) => return Ok((is_following, listeners)),
            (flags, Some(fd)) => listeners.push(Listener::new(
                fd.into(),
                flags & SECURE != 0,
                flags & ACTIVATED != 0,
            )?),
            (_, None) => {
                return Err(io::Error::other(
                    "a socket did not arrive; raise the limit on open files",
                ));
            }
        }
    }
}

/// Where a successor calls.
pub fn listen(data: &Path) -> io::Result<UnixListener> {
    in_directory(data, |path| {
        let _ = fs::remove_file(&path);
        UnixListener::bind(path)
    })
}

/// Only a process of our own user may have the sockets.
pub fn is_trusted(stream: &UnixStream) -> bool {
    net::sockopt::socket_peercred(stream).is_ok_and(|peer| peer.uid == rustix::process::geteuid())
}

/// Returns once the successor is ready, and fails if it ends first.
pub fn pass(
    mut stream: &UnixStream,
    is_following: bool,
    listeners: Vec<Listener>,
) -> io::Result<()> {
    stream.write_all(&[VERSION, is_following.into()])?;
    for listener in listeners {
        let flags =
            (u8::from(listener.secure) * SECURE) | (u8::from(listener.activated) * ACTIVATED);
        let (fds, mut space) =
            ([listener.socket.as_fd()], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
        let mut extra = SendAncillaryBuffer::new(&mut space);
        extra.push(SendAncillaryMessage::ScmRights(&fds));
        net::sendmsg(stream, &[IoSlice::new(&[flags])], &mut extra, SendFlags::NOSIGNAL)?;
    }
    stream.write_all(&[END])?;
    stream.read_exact(&mut [READY])
}
