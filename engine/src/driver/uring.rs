//! The io_uring driver: multishot accept and receive, and one system call an iteration.
#![allow(unsafe_code)]

use super::buffer_ring::{self, BufferRing};
use crate::{
    limits::SECURE_ACCEPTS_PER_ITERATION_MAX,
    reactor::{Accepted, Reactor},
    server::{Output, Read, Server, Wants},
};
use carom_table::Mapping;
use io_uring::{
    IoUring, cqueue, opcode,
    squeue::{Entry, Flags},
    types::{Fd, Fixed, Timespec},
};
use std::{
    io,
    mem::ManuallyDrop,
    os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd},
    ptr::null_mut,
    time::Duration,
};

const SUBMISSIONS: u32 = 512;
const COMPLETIONS: u32 = 4096;
/// A call that brings this many completions may have left more behind.
const FULL_CALL_COMPLETIONS: usize = 16;
/// The further calls with which one iteration fetches those.
const CATCH_UP_CALLS_MAX: usize = 16;
/// A connection with a number below this can be in the ring's own table of files, which spares
/// each send a lookup and a reference count. Putting it there pays after a few sends.
const REGISTERED_MAX: u32 = 4096;
const SENDS_BEFORE_REGISTERING: u8 = 16;
const NO_TIMER: u64 = u64::MAX;

/// The low byte of an operation's user data; the rest is the number of its connection,
/// listener, read or source of datagrams, or the time of a timer.
mod op {
    pub const RECEIVE: u8 = 0;
    pub const SEND: u8 = 1;
    pub const ACCEPT: u8 = 2;
    pub const BELL: u8 = 3;
    pub const TIMER: u8 = 4;
    pub const UNWATCHED: u8 = 5;
    pub const READ: u8 = 6;
    pub const DATAGRAMS: u8 = 7;
}

fn user_data(op: u8, id: usize) -> u64 {
    (id as u64) << 8 | u64::from(op)
}

/// A multishot operation lasts until a completion says otherwise, even once it is cancelled.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Multishot {
    #[default]
    Off,
    On,
    Cancelled,
}

/// A listener's accept, or its poll.
#[derive(Clone, Copy, Default)]
struct Accept {
    state: Multishot,
    /// The iteration that submitted it. If it completes in the next, connections are queuing.
    armed_in: u64,
}

#[derive(Default)]
enum Sending {
    #[default]
    Idle,
    /// The kernel may be reading it, so only its completion takes it out of here.
    InFlight(ManuallyDrop<Output>),
    /// A short send has left this.
    Rest(Output),
}

impl Sending {
    fn is_in_flight(&self) -> bool {
        matches!(self, Self::InFlight(_))
    }
}

/// Its number is not reused while an operation on it is in flight.
#[derive(Default)]
struct Socket {
    /// `None` once it is closed.
    fd: Option<OwnedFd>,
    receive: Multishot,
    send: Sending,
    /// A plain connection's first read is often its last. A single receive then finds its bytes
    /// waiting, and has no need to be armed and later cancelled.
    may_ask_once: bool,
    /// Counted up to `SENDS_BEFORE_REGISTERING`.
    sends: u8,
    registered: bool,
    shut_down: bool,
}

pub struct Uring {
    // Dropped first: the kernel points into the fields below.
    ring: IoUring,
    buffers: BufferRing,
    registers_files: bool,
    sockets: Vec<Socket>,
    accepts: Vec<Accept>,
    /// Leaked at the end: closing the ring does not wait for the disk.
    reads: ManuallyDrop<Vec<Option<Read>>>,
    timer: Timespec,
    /// When the earliest timer in flight fires, or `NO_TIMER`.
    timer_at_ms: u64,
    rung: bool,
}

impl Uring {
    pub fn new() -> io::Result<Self> {
        let ring = IoUring::builder()
            .setup_single_issuer()
            .setup_defer_taskrun()
            .setup_submit_all()
            .setup_cqsize(COMPLETIONS)
            .build(SUBMISSIONS)?;
        let buffers = BufferRing::register(&ring)?;
        // Older kernels let go of a registered file late, which would hold back its FIN. This
        // feature came with Linux 6.15, which does not.
        let registers_files = ring.params().is_feature_no_iowait()
            && ring.submitter().register_files_sparse(REGISTERED_MAX).is_ok();
        Ok(Self {
            ring,
            buffers,
            registers_files,
            sockets: Vec::new(),
            accepts: Vec::new(),
            reads: ManuallyDrop::default(),
            timer: Timespec::new(),
            timer_at_ms: NO_TIMER,
            rung: true,
        })
    }

    pub fn run(mut self: Box<Self>, reactor: &mut Reactor) -> io::Result<()> {
        self.watch_bell(reactor)?;
        loop {
            reactor.begin_iteration();
            self.take_input(reactor)?;
            reactor.answer(std::mem::take(&mut self.rung));
            while let Some(read) = reactor.server.next_read() {
                self.start_read(read)?;
            }
            self.tend_listeners(reactor)?;
            while let Some((id, wants)) = reactor.server.next_changed() {
                self.tend_socket(reactor, id, wants)?;
            }
            self.watch_datagrams(reactor)?;
            reactor.send_datagrams();
            if reactor.finished() {
                return self.enter(0);
            }
            self.set_timer(reactor)?;
            if reactor.has_backlog() {
                self.push(opcode::Nop::new().build(), op::UNWATCHED, 0)?;
            }
            reactor.end_iteration();
            self.enter(1)?;
        }
    }

    /// The kernel runs only about 20 deferred receives in one call. With a handshake or a round of
    /// closes between every two calls, a request behind a burst would wait for all of that work.
    #[inline(always)]
    fn take_input(&mut self, reactor: &mut Reactor) -> io::Result<()> {
        let mut calls_left = CATCH_UP_CALLS_MAX;
        loop {
            let mut completions = 0;
            while let Some(completion) = { self.ring.completion().next() } {
                self.complete(reactor, &completion)?;
                completions += 1;
            }
            if completions < FULL_CALL_COMPLETIONS
                || calls_left == 0
                || !reactor.server.has_rationed_work()
            {
                return Ok(());
            }
            calls_left -= 1;
            self.push(opcode::Nop::new().build(), op::UNWATCHED, 0)?;
            self.enter(1)?;
        }
    }

    fn enter(&mut self, completions: usize) -> io::Result<()> {
        match self.ring.submit_and_wait(completions) {
            Err(error)
                if !matches!(
                    error.raw_os_error(),
                    Some(libc::EINTR | libc::EBUSY | libc::EAGAIN)
                ) =>
            {
                Err(error)
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn push(&mut self, entry: Entry, op: u8, id: usize) -> io::Result<()> {
        let entry = entry.user_data(user_data(op, id));
        // SAFETY: an entry points only to `self.timer`, which is boxed with the ring, or to an
        // `Output` or a `Read`, which this driver owns and does not drop until its completion.
        while unsafe { self.ring.submission().push(&entry) }.is_err() {
            self.enter(0)?;
        }
        Ok(())
    }

    fn push_unwatched(&mut self, entry: Entry) -> io::Result<()> {
        self.push(entry.flags(Flags::SKIP_SUCCESS), op::UNWATCHED, 0)
    }

    fn cancel(&mut self, op: u8, id: usize) -> io::Result<()> {
        self.push_unwatched(opcode::AsyncCancel::new(user_data(op, id)).build())
    }

    fn watch_bell(&mut self, reactor: &Reactor) -> io::Result<()> {
        let poll =
            opcode::PollAdd::new(Fd(reactor.bell.fd.as_raw_fd()), libc::POLLIN as u32).multi(true);
        self.push(poll.build(), op::BELL, 0)
    }

    #[inline(always)]
    fn watch_datagrams(&mut self, reactor: &mut Reactor) -> io::Result<()> {
        while let Some(watch) = reactor.datagrams.as_mut().and_then(|it| it.next_watch()) {
            if watch.is_wanted {
                let poll = opcode::PollAdd::new(Fd(watch.fd.as_raw_fd()), libc::POLLIN as u32);
                self.push(poll.multi(true).build(), op::DATAGRAMS, watch.source)?;
            } else {
                self.cancel(op::DATAGRAMS, watch.source)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn complete(&mut self, reactor: &mut Reactor, completion: &cqueue::Entry) -> io::Result<()> {
        let id = (completion.user_data() >> 8) as usize;
        let result = completion.result();
        let flags = completion.flags();
        let server = &mut reactor.server;
        match completion.user_data() as u8 {
            op::RECEIVE => self.complete_receive(server, id, result, flags),
            op::SEND => self.complete_send(server, id, result),
            op::ACCEPT if reactor.listeners[id].secure => {
                self.accepts[id].state = Multishot::Off;
                if result > 0 {
                    self.accept_hellos(reactor, id);
                } else {
                    reactor.accept_failed(-result);
                }
            }
            op::ACCEPT => {
                if result >= 0 {
                    // SAFETY: the kernel has just made this descriptor, and nothing else knows it.
                    let socket = unsafe { OwnedFd::from_raw_fd(result) };
                    let port = reactor.listeners[id].address.port();
                    self.adopt(reactor, Accepted { socket, secure: false, address: None, port });
                } else {
                    reactor.accept_failed(-result);
                }
                if !cqueue::more(flags) {
                    self.accepts[id].state = Multishot::Off;
                }
            }
            op::READ => {
                if let Some(read) = self.reads[id].take() {
                    server.read_done(read, result.max(0) as usize);
                }
            }
            op::DATAGRAMS => {
                let datagrams = reactor.datagrams.as_mut().expect("they have asked for the watch");
                datagrams.wake(id);
                if !cqueue::more(flags) {
                    datagrams.watch_again(id);
                }
            }
            op::BELL => {
                self.rung = true;
                if !cqueue::more(flags) {
                    self.watch_bell(reactor)?;
                }
            }
            op::TIMER if id as u64 == self.timer_at_ms => self.timer_at_ms = NO_TIMER,
            _ => {}
        }
        Ok(())
    }

    /// `result` is a number of bytes, or an error's number below zero.
    #[inline(always)]
    fn complete_receive(
        &mut self,
        server: &mut Server<Mapping>,
        id: usize,
        result: i32,
        flags: u32,
    ) {
        if let Some(buffer) = cqueue::buffer_select(flags) {
            self.buffers.consume(buffer, result.max(0) as usize, |bytes| server.receive(id, bytes));
        }
        if !cqueue::more(flags) {
            self.sockets[id].receive = Multishot::Off;
            match -result {
                // The socket is closed, and its release has waited for this completion.
                _ if self.sockets[id].fd.is_none() => server.mark_changed(id),
                0 => server.end_input(id),
                // The connection is sound, and `tend_socket` starts another receive if it wants one.
                ..0 | libc::ENOBUFS | libc::ECANCELED => server.mark_changed(id),
                _ => server.abort(id),
            }
        }
    }

    #[inline(always)]
    fn complete_send(&mut self, server: &mut Server<Mapping>, id: usize, result: i32) {
        let Socket { fd, send, .. } = &mut self.sockets[id];
        let Sending::InFlight(output) = std::mem::take(send) else {
            unreachable!("every send completes once");
        };
        let output = ManuallyDrop::into_inner(output);
        if fd.is_none() {
            server.mark_changed(id);
        } else if result <= 0 {
            server.abort(id);
        } else if let Some(rest) = server.sent(id, output, result as usize) {
            *send = Sending::Rest(rest);
        }
    }

    fn start_read(&mut self, mut read: Read) -> io::Result<()> {
        let (file, offset, buffer) = read.parts();
        let entry =
            opcode::Read::new(Fd(file.as_raw_fd()), buffer.as_mut_ptr(), buffer.len() as u32)
                .offset(offset)
                .build();
        let at = self.reads.iter().position(Option::is_none).unwrap_or_else(|| {
            self.reads.push(None);
            self.reads.len() - 1
        });
        self.reads[at] = Some(read);
        self.push(entry, op::READ, at)
    }

    fn adopt(&mut self, reactor: &mut Reactor, accepted: Accepted) {
        if let Some(id) = reactor.admit(&accepted) {
            let fd = Some(accepted.socket);
            let may_ask_once = !accepted.secure;
            self.sockets.resize_with(self.sockets.len().max(id + 1), Socket::default);
            self.sockets[id] = Socket { fd, may_ask_once, ..Socket::default() };
        }
    }

    /// An accept that finds nothing costs as much as one that succeeds, so more than one is tried
    /// only while connections are queuing. They are then taken in faster than their hellos are
    /// answered, so that they wait where the server can drop the stale ones.
    fn accept_hellos(&mut self, reactor: &mut Reactor, listener: usize) {
        let are_queuing = self.accepts[listener].armed_in + 1 == reactor.iteration();
        let most = if are_queuing { SECURE_ACCEPTS_PER_ITERATION_MAX } else { 1 };
        reactor.accept(listener, most, |reactor, accepted| self.adopt(reactor, accepted));
    }

    #[inline(always)]
    fn tend_listeners(&mut self, reactor: &mut Reactor) -> io::Result<()> {
        if self.accepts.len() < reactor.listeners.len() {
            self.accepts.resize(reactor.listeners.len(), Accept::default());
        }
        for (at, listener) in reactor.listeners.iter().enumerate() {
            if self.accepts[at].state == Multishot::Off && reactor.accepting() {
                let fd = Fd(listener.socket.as_raw_fd());
                // A multishot accept empties the whole queue at once. In a flood of hellos that
                // is thousands of connections, for which the open ones would have to wait. So a
                // socket for TLS is only polled.
                let accept = if listener.secure {
                    opcode::PollAdd::new(fd, libc::POLLIN as u32).build()
                } else {
                    opcode::AcceptMulti::new(fd).flags(libc::SOCK_CLOEXEC).build()
                };
                self.accepts[at] = Accept { state: Multishot::On, armed_in: reactor.iteration() };
                self.push(accept, op::ACCEPT, at)?;
            } else if self.accepts[at].state == Multishot::On && reactor.draining() {
                self.accepts[at].state = Multishot::Cancelled;
                self.cancel(op::ACCEPT, at)?;
            }
        }
        if reactor.draining() && self.accepts.iter().all(|accept| accept.state == Multishot::Off) {
            for queued in reactor.close_listeners() {
                self.adopt(reactor, queued);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn tend_socket(&mut self, reactor: &mut Reactor, id: usize, wants: Wants) -> io::Result<()> {
        let socket = &mut self.sockets[id];
        let fd = match &socket.fd {
            Some(fd) if !matches!(wants, Wants::Close | Wants::Abort) => fd,
            _ => return self.close(reactor, id, wants),
        };
        if wants == Wants::Linger && !std::mem::replace(&mut socket.shut_down, true) {
            // Not through the ring, which would hand it to a worker thread.
            let _ = rustix::net::shutdown(fd, rustix::net::Shutdown::Write);
        }
        let fd = Fd(fd.as_raw_fd());
        let output = match std::mem::take(&mut socket.send) {
            Sending::Idle => reactor.server.take_output(id),
            Sending::Rest(output) => Some(output),
            in_flight => {
                socket.send = in_flight;
                None
            }
        };
        if let Some(output) = output {
            self.send(id, fd, output)?;
        }
        match (wants, self.sockets[id].receive) {
            (Wants::Read | Wants::Linger, Multishot::Off) => self.start_receiving(id, fd),
            (Wants::Pause, _) => self.stop_receiving(id),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn send(&mut self, id: usize, fd: Fd, output: Output) -> io::Result<()> {
        let socket = &mut self.sockets[id];
        if self.registers_files && socket.sends < SENDS_BEFORE_REGISTERING {
            socket.sends += 1;
            socket.registered = socket.sends == SENDS_BEFORE_REGISTERING
                && id < REGISTERED_MAX as usize
                && self.ring.submitter().register_files_update(id as u32, &[fd.0]).is_ok();
        }
        let start = output.unsent().as_ptr();
        let bytes = output.unsent().len() as u32;
        let send = match socket.registered {
            true => opcode::Send::new(Fixed(id as u32), start, bytes),
            false => opcode::Send::new(fd, start, bytes),
        };
        let more = if output.is_last() { libc::MSG_MORE } else { 0 };
        socket.send = Sending::InFlight(ManuallyDrop::new(output));
        self.push(send.flags(libc::MSG_NOSIGNAL | more).build(), op::SEND, id)
    }

    fn start_receiving(&mut self, id: usize, fd: Fd) -> io::Result<()> {
        let socket = &mut self.sockets[id];
        socket.receive = Multishot::On;
        let receive = if std::mem::take(&mut socket.may_ask_once) {
            let once = opcode::Recv::new(fd, null_mut(), 0);
            once.buf_group(buffer_ring::GROUP).build().flags(Flags::BUFFER_SELECT)
        } else {
            opcode::RecvMulti::new(fd, buffer_ring::GROUP).build()
        };
        self.push(receive, op::RECEIVE, id)
    }

    fn stop_receiving(&mut self, id: usize) -> io::Result<()> {
        if self.sockets[id].receive != Multishot::On {
            return Ok(());
        }
        self.sockets[id].receive = Multishot::Cancelled;
        self.cancel(op::RECEIVE, id)
    }

    /// Closing a descriptor ends none of its operations, so each is cancelled and waited for.
    fn close(&mut self, reactor: &mut Reactor, id: usize, wants: Wants) -> io::Result<()> {
        if let Some(fd) = self.sockets[id].fd.take() {
            if wants == Wants::Abort {
                super::discard_on_close(&fd);
            }
            if self.sockets[id].send.is_in_flight() {
                self.cancel(op::SEND, id)?;
            }
            self.stop_receiving(id)?;
            if self.sockets[id].registered {
                self.push_unwatched(opcode::Close::new(Fixed(id as u32)).build())?;
            }
            self.push_unwatched(opcode::Close::new(Fd(fd.into_raw_fd())).build())?;
        }
        if self.sockets[id].receive == Multishot::Off && !self.sockets[id].send.is_in_flight() {
            self.sockets[id].send = Sending::Idle;
            reactor.server.release(id);
        }
        Ok(())
    }

    /// A timer is set only when none fires early enough, so a busy reactor rarely sets one.
    #[inline(always)]
    fn set_timer(&mut self, reactor: &Reactor) -> io::Result<()> {
        let Some(at_ms) = reactor.wake_at_ms().filter(|&at_ms| at_ms < self.timer_at_ms) else {
            return Ok(());
        };
        if self.timer_at_ms != NO_TIMER {
            self.push_unwatched(
                opcode::TimeoutRemove::new(user_data(op::TIMER, self.timer_at_ms as usize)).build(),
            )?;
        }
        self.timer_at_ms = at_ms;
        self.timer =
            Duration::from_millis(at_ms.saturating_sub(reactor.server.now().steady_ms) + 1).into();
        self.push(opcode::Timeout::new(&self.timer).build(), op::TIMER, at_ms as usize)
    }
}
