//! One reactor's UDP sockets and its inbox. Both drivers only say which of them have become
//! readable: a visit's few datagrams cost next to nothing beside its handshake, however they are moved.

mod inbox;
pub mod reset_key;

pub use inbox::Inbox;

use crate::{
    listen::UdpListener,
    server::Server,
    transport::quic::{Datagram, FirstIds, Outgoing, Path, Route},
};
use quinn_udp::{BATCH_SIZE, RecvMeta, Transmit};
use std::{
    io::{self, ErrorKind, IoSliceMut},
    net::SocketAddr,
    os::fd::{AsFd, BorrowedFd},
    sync::Arc,
};

/// More than any client sends in a datagram, with the head of an inbox's message.
const SLOT_BYTES: usize = 2048;
/// Timers that are this close together take one wake-up.
const TIMER_STEP_MS: u64 = 4;

/// A socket, or the inbox, which comes after them.
#[derive(Clone, Copy)]
struct Source {
    /// False once a successor reads it. It is still used for sending.
    is_read: bool,
    /// Whether the driver has been told to watch it. That follows `is_read`.
    is_watched: bool,
    may_have_more: bool,
}

/// A change for the driver to make. It watches for the edge, and calls [`Datagrams::wake`].
pub struct Watch<'a> {
    pub source: usize,
    pub fd: BorrowedFd<'a>,
    pub is_wanted: bool,
}

pub struct Datagrams {
    sockets: Vec<UdpListener>,
    inbox: Inbox,
    /// The handshakes that the engines before this one have begun.
    inherited: Arc<FirstIds>,
    sources: Vec<Source>,
    buffer: Vec<u8>,
}

impl Datagrams {
    pub fn new(sockets: Vec<UdpListener>, inbox: Inbox, inherited: Arc<FirstIds>) -> Self {
        let source = Source { is_read: true, is_watched: false, may_have_more: false };
        let sources = vec![source; sockets.len() + 1];
        Self { sockets, inbox, inherited, sources, buffer: vec![0; BATCH_SIZE * SLOT_BYTES] }
    }

    pub fn next_watch(&mut self) -> Option<Watch<'_>> {
        let source = self.sources.iter().position(|it| it.is_read != it.is_watched)?;
        let is_wanted = self.sources[source].is_read;
        self.sources[source].is_watched = is_wanted;
        let fd = self.sockets.get(source).map_or(self.inbox.as_fd(), |it| it.socket.as_fd());
        Some(Watch { source, fd, is_wanted })
    }

    pub fn wake(&mut self, source: usize) {
        self.sources[source].may_have_more = self.sources[source].is_read;
    }

    /// The kernel has ended a watch by itself.
    pub fn watch_again(&mut self, source: usize) {
        self.sources[source].is_watched = false;
    }

    /// The successor reads these from now on, and passes on what is ours.
    pub fn leave_to_successor(&mut self, addresses: &[SocketAddr]) {
        for (socket, source) in self.sockets.iter().zip(&mut self.sources) {
            source.is_read &= !addresses.contains(&socket.address);
            source.may_have_more &= source.is_read;
        }
    }

    pub fn has_backlog(&self) -> bool {
        self.sources.iter().any(|source| source.may_have_more)
    }

    pub fn wake_at_ms<B: AsRef<[u8]>>(&self, server: &Server<B>) -> Option<u64> {
        if self.inbox.has_unsent() {
            return Some(server.now().steady_ms);
        }
        server.quic_timer_ms().map(|at_ms| at_ms.next_multiple_of(TIMER_STEP_MS))
    }

    /// Takes one batch from each source, so that a flood holds up no one else for long.
    #[inline(never)]
    pub fn receive<B: AsRef<[u8]>>(&mut self, server: &mut Server<B>) {
        for source in 0..self.sources.len() {
            if self.sources[source].may_have_more {
                self.sources[source].may_have_more = match source < self.sockets.len() {
                    true => self.read_socket(source, server),
                    false => self.read_inbox(server),
                };
            }
        }
    }

    /// True if more may be waiting.
    fn read_socket<B: AsRef<[u8]>>(&mut self, at: usize, server: &mut Server<B>) -> bool {
        let UdpListener { socket, state, address, .. } = &self.sockets[at];
        let mut chunks = self.buffer.chunks_mut(SLOT_BYTES);
        let mut slots: [_; BATCH_SIZE] =
            std::array::from_fn(|_| IoSliceMut::new(chunks.next().expect("one for each")));
        let mut headers = [RecvMeta::default(); BATCH_SIZE];
        let count = match state.recv(socket.into(), &mut slots, &mut headers) {
            Ok(count) => count,
            // An error is reported once, and datagrams may wait behind it.
            Err(error) => return error.kind() != ErrorKind::WouldBlock,
        };
        for (slot, header) in slots.iter().zip(&headers[..count]) {
            let local = SocketAddr::new(header.dst_ip.unwrap_or(address.ip()), address.port());
            let path = Path { local, remote: header.addr };
            let bytes = &slot[..header.len];
            let homes = [self.inherited.home_of(bytes), server.other_home_of(bytes)];
            let now_ms = server.now().steady_ms;
            match homes.into_iter().flatten().find(|&home| self.inbox.may_exist(home, now_ms)) {
                Some(home) => {
                    server.counters().datagrams_passed_on.add(1);
                    self.inbox.pass_on(home, path, bytes);
                }
                None => server.receive_datagram(Datagram { path, bytes, is_passed_on: false }),
            }
        }
        // Before a handshake of our own makes them wait.
        self.inbox.flush();
        count == BATCH_SIZE
    }

    fn read_inbox<B: AsRef<[u8]>>(&mut self, server: &mut Server<B>) -> bool {
        let slot = &mut self.buffer[..SLOT_BYTES];
        (0..BATCH_SIZE)
            .all(|_| self.inbox.receive(slot, |datagram| server.receive_datagram(datagram)))
    }

    /// A datagram for which the kernel has no room is lost like any other, and QUIC sends it again.
    #[inline(never)]
    pub fn send<B: AsRef<[u8]>>(&mut self, server: &mut Server<B>) {
        let mut passed_on = 0;
        server.take_datagrams(|Outgoing { route, path, bytes }| match route {
            Route::ToClient { segment_bytes } => {
                if let Some(socket) =
                    self.sockets.iter_mut().find(|socket| socket.covers(path.local))
                {
                    send_segments(socket, path, bytes, segment_bytes);
                }
            }
            Route::ToReactor(home) => {
                passed_on += 1;
                self.inbox.pass_on(home, path, bytes);
            }
        });
        server.counters().datagrams_passed_on.add(passed_on);
        self.inbox.flush();
    }
}

fn send_segments(
    listener: &mut UdpListener,
    path: Path,
    bytes: &[u8],
    segment_size: Option<usize>,
) {
    let send = |contents, segment_size| {
        let src_ip = Some(path.local.ip());
        let transmit =
            Transmit { destination: path.remote, ecn: None, contents, segment_size, src_ip };
        listener.state.try_send((&listener.socket).into(), &transmit)
    };
    let Some(size) = segment_size else {
        let _ = send(bytes, None);
        return;
    };
    let is_refused =
        |error: io::Error| matches!(error.raw_os_error(), Some(libc::EIO | libc::EINVAL));
    if !listener.offloads || send(bytes, segment_size).is_err_and(is_refused) {
        // If the same datagrams go out one by one, it is the network card that cannot offload.
        let are_sent = bytes.chunks(size).all(|datagram| send(datagram, None).is_ok());
        if are_sent {
            listener.offloads = false;
        }
    }
}
