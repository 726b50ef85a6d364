//! An upgrade: the running engine passes its sockets and lends its directory to a new process.
//!
//! Over a Unix socket in the directory, the old engine sends a version, whether it follows a
//! control just now, a byte with each descriptor, and an end mark. With the mark comes a pipe that
//! holds its ticket keys, which engines without such keys neither send nor read. It serves on
//! until the new one answers that it is ready. If that one hangs up instead, the old takes its
//! directory back, and nothing has happened.
//!
//! An engine that knows no QUIC would fail on a UDP socket. So those go over a second Unix socket,
//! which comes with the pipe, and which such an engine closes unread. After its answer, the new
//! engine names the UDP addresses that it wants to read, a line for each. The old one stops reading
//! them, and sends the [`FirstIds`] of its handshakes. Only then does the new one begin.

use crate::{
    error::{Doing, Error},
    listen::Listener,
    transport::quic::FirstIds,
};
use carom_table::tickets::Keyring;
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use std::{
    fs::{self, File},
    io::{self, IoSlice, IoSliceMut, Read, Write},
    mem::MaybeUninit,
    net::{Shutdown, SocketAddr, UdpSocket},
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
        unix::net::{UnixListener, UnixStream},
    },
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

const VERSION: u8 = 1;
const SECURE: u8 = 0x01;
const ACTIVATED: u8 = 0x02;
const END: u8 = 0xff;
const READY: u8 = b'!';
/// How long either engine waits for the other over the first IDs, before it goes on without.
const FIRST_IDS_TIMEOUT: Duration = Duration::from_secs(5);

/// A socket's path has at most 107 bytes, so it is reached through the open directory.
fn in_directory<T>(data: &Path, use_it: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let directory = File::open(data)?;
    use_it(format!("/proc/self/fd/{}/handover", directory.as_raw_fd()).into())
}

/// What an engine leaves to its successor.
#[derive(Default)]
pub struct Inheritance {
    /// The first is the admin port's.
    pub listeners: Vec<Listener>,
    pub udp: Vec<Arc<UdpSocket>>,
    pub is_following: bool,
    pub keyring: Keyring,
}

/// The engine that is being replaced.
pub struct Predecessor(UnixStream);

impl Predecessor {
    /// `None` if no engine is running in `data`.
    pub fn take_over(data: &Path) -> Result<Option<(Self, Inheritance)>, Error> {
        let Ok(stream) = in_directory(data, UnixStream::connect) else { return Ok(None) };
        let inheritance = receive(&stream)
            .doing(format_args!("take over from the engine in {}", data.display()))?;
        Ok(Some((Self(stream), inheritance)))
    }

    /// Returns once it no longer reads the addresses in `udp`, with the handshakes that it keeps.
    pub fn dismiss(mut self, udp: &[SocketAddr]) -> FirstIds {
        let lines: String = udp.iter().map(|address| format!("{address}\n")).collect();
        let _ = self.0.write_all(&[&[READY], lines.as_bytes()].concat());
        let mut bytes = Vec::new();
        if !udp.is_empty() {
            let _ = self.0.shutdown(Shutdown::Write);
            let _ = self.0.set_read_timeout(Some(FIRST_IDS_TIMEOUT));
            // An engine that has ended, or that knows no QUIC, has no handshakes.
            let _ = self.0.read_to_end(&mut bytes);
        }
        FirstIds::decode(&bytes)
    }
}

/// The engine that has taken over.
pub struct Successor {
    stream: UnixStream,
    /// The addresses on which it is going to serve QUIC.
    pub udp: Vec<SocketAddr>,
}

impl Successor {
    /// Call it once those addresses are no longer read here.
    pub fn start_reading(mut self, first_ids: &FirstIds) {
        let _ = self.stream.set_write_timeout(Some(FIRST_IDS_TIMEOUT));
        let _ = self.stream.write_all(&first_ids.encode());
    }
}

fn receive(stream: &UnixStream) -> io::Result<Inheritance> {
    let next = || {
        let refused = || io::Error::other("it has refused, or has ended; its log says why");
        receive_byte(stream)?.ok_or_else(refused)
    };
    let (version, _) = next()?;
    if version != VERSION {
        return Err(io::Error::other("it is of a newer version; stop it instead"));
    }
    let (is_following, _) = next()?;
    let mut inheritance = Inheritance { is_following: is_following != 0, ..Inheritance::default() };
    let mut with_end_mark = loop {
        let (flags, fds) = next()?;
        if flags == END {
            break fds.into_iter();
        }
        let socket = socket_in(fds)?.into();
        let secure = flags & SECURE != 0;
        let activated = flags & ACTIVATED != 0;
        inheritance.listeners.push(Listener::new(socket, secure, activated)?);
    };
    if let Some(pipe) = with_end_mark.next() {
        let mut keys = Vec::new();
        File::from(pipe).read_to_end(&mut keys)?;
        inheritance.keyring = Keyring::decode(&keys).unwrap_or_default();
    }
    if let Some(second) = with_end_mark.next().map(UnixStream::from) {
        while let Some((_, fds)) = receive_byte(&second)? {
            inheritance.udp.push(Arc::new(socket_in(fds)?.into()));
        }
    }
    Ok(inheritance)
}

fn socket_in(mut fds: Vec<OwnedFd>) -> io::Result<OwnedFd> {
    let missing = || io::Error::other("a socket did not arrive; raise the limit on open files");
    fds.pop().ok_or_else(missing)
}

/// With the descriptors that ride on it. `None` at the end of the stream.
fn receive_byte(stream: &UnixStream) -> io::Result<Option<(u8, Vec<OwnedFd>)>> {
    let mut byte = [0];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut extra = RecvAncillaryBuffer::new(&mut space);
    let buffers = &mut [IoSliceMut::new(&mut byte)];
    if net::recvmsg(stream, buffers, &mut extra, RecvFlags::CMSG_CLOEXEC)?.bytes == 0 {
        return Ok(None);
    }
    let fds = extra.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(fds) => Some(fds.collect()),
        _ => None,
    });
    Ok(Some((byte[0], fds.unwrap_or_default())))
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
pub fn pass(mut stream: UnixStream, inheritance: Inheritance) -> io::Result<Successor> {
    stream.write_all(&[VERSION, inheritance.is_following.into()])?;
    for listener in inheritance.listeners {
        let secure = if listener.secure { SECURE } else { 0 };
        let activated = if listener.activated { ACTIVATED } else { 0 };
        send_byte(&stream, secure | activated, &[listener.socket.as_fd()])?;
    }
    // A full keyring is smaller than the page that every pipe holds, so this write cannot block.
    let (keys, mut writer) = io::pipe()?;
    writer.write_all(&inheritance.keyring.encode())?;
    drop(writer);
    let (ours, theirs) = UnixStream::pair()?;
    send_byte(&stream, END, &[keys.as_fd(), theirs.as_fd()])?;
    drop(theirs);
    for socket in inheritance.udp {
        if send_byte(&ours, 0, &[socket.as_fd()]).is_err() {
            break;
        }
    }
    drop(ours);
    stream.read_exact(&mut [READY])?;
    let lines = io::read_to_string(&stream).unwrap_or_default();
    Ok(Successor { stream, udp: lines.lines().flat_map(str::parse).collect() })
}

fn send_byte(stream: &UnixStream, byte: u8, fds: &[BorrowedFd<'_>]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut extra = SendAncillaryBuffer::new(&mut space);
    extra.push(SendAncillaryMessage::ScmRights(fds));
    net::sendmsg(stream, &[IoSlice::new(&[byte])], &mut extra, SendFlags::NOSIGNAL)?;
    Ok(())
}
