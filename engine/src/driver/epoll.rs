//! The epoll driver, for where io_uring is refused.

use super::readers::Readers;
use crate::{
    limits::SECURE_ACCEPTS_PER_ITERATION_MAX,
    reactor::{Accepted, Reactor},
    server::{Output, Wants},
};
use rustix::{
    buffer::spare_capacity,
    event::{
        Timespec,
        epoll::{self, CreateFlags, EventData, EventFlags},
    },
    io::Errno,
    net::{self, RecvFlags, SendFlags},
};
use std::{io, os::fd::OwnedFd, time::Duration};

const EVENTS_MAX: usize = 256;
const ACCEPTS_PER_ITERATION_MAX: usize = 64;
const RECEIVE_BYTES: usize = 16 << 10;
/// An event's data is a connection's number, or one of these.
const BELL: u64 = u64::MAX;
const FIRST_LISTENER: u64 = 1 << 62;
const FIRST_SOURCE_OF_DATAGRAMS: u64 = 1 << 61;

struct Socket {
    fd: OwnedFd,
    /// `None` until epoll has been told of it.
    interest: Option<EventFlags>,
    /// The last send did not fit, and epoll has not yet said that there is room.
    full: bool,
    /// What that send has left.
    unsent: Option<Output>,
    shut_down: bool,
}

pub struct Epoll {
    epoll: OwnedFd,
    sockets: Vec<Option<Socket>>,
    buffer: Vec<u8>,
    accepting: bool,
}

impl Epoll {
    pub fn new() -> io::Result<Self> {
        let epoll = epoll::create(CreateFlags::CLOEXEC)?;
        Ok(Self { epoll, sockets: Vec::new(), buffer: vec![0; RECEIVE_BYTES], accepting: false })
    }

    pub fn run(mut self, reactor: &mut Reactor) -> io::Result<()> {
        epoll::add(
            &self.epoll,
            &reactor.bell.fd,
            EventData::new_u64(BELL),
            EventFlags::IN | EventFlags::ET,
        )?;
        let mut events = Vec::<epoll::Event>::with_capacity(EVENTS_MAX);
        let mut readers = None::<Readers>;
        loop {
            reactor.begin_iteration();
            let mut rung = false;
            for event in events.drain(..) {
                match event.data.u64() {
                    BELL => rung = true,
                    data @ FIRST_LISTENER.. => {
                        self.accept(reactor, (data - FIRST_LISTENER) as usize)
                    }
                    data @ FIRST_SOURCE_OF_DATAGRAMS.. => {
                        let datagrams = reactor.datagrams.as_mut().expect("they are being watched");
                        datagrams.wake((data - FIRST_SOURCE_OF_DATAGRAMS) as usize);
                    }
                    id => self.ready(reactor, id as usize, event.flags),
                }
            }
            for (read, bytes) in readers.iter().flat_map(|readers| readers.done.try_iter()) {
                reactor.server.read_done(read, bytes);
            }
            reactor.answer(rung);
            while let Some(read) = reactor.server.next_read() {
                let readers = readers.get_or_insert_with(|| Readers::start(&reactor.bell));
                let _ = readers.wanted.send(read);
            }
            self.tend_listeners(reactor)?;
            while let Some((id, wants)) = reactor.server.next_changed() {
                self.tend_socket(reactor, id, wants);
            }
            self.watch_datagrams(reactor)?;
            reactor.send_datagrams();
            if reactor.finished() {
                return Ok(());
            }
            reactor.end_iteration();
            let timeout = timeout(reactor);
            match epoll::wait(&self.epoll, spare_capacity(&mut events), timeout.as_ref()) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(errno) => return Err(errno.into()),
            }
        }
    }

    fn watch_datagrams(&mut self, reactor: &mut Reactor) -> io::Result<()> {
        while let Some(watch) = reactor.datagrams.as_mut().and_then(|it| it.next_watch()) {
            if watch.is_wanted {
                let data = EventData::new_u64(FIRST_SOURCE_OF_DATAGRAMS + watch.source as u64);
                epoll::add(&self.epoll, watch.fd, data, EventFlags::IN | EventFlags::ET)?;
            } else {
                epoll::delete(&self.epoll, watch.fd)?;
            }
        }
        Ok(())
    }

    fn accept(&mut self, reactor: &mut Reactor, listener: usize) {
        let secure = reactor.listeners[listener].secure;
        let most =
            if secure { SECURE_ACCEPTS_PER_ITERATION_MAX } else { ACCEPTS_PER_ITERATION_MAX };
        reactor.accept(listener, most, |reactor, accepted| self.adopt(reactor, accepted));
    }

    fn adopt(&mut self, reactor: &mut Reactor, accepted: Accepted) {
        if let Some(id) = reactor.admit(&accepted) {
            let fd = accepted.socket;
            self.sockets.resize_with(self.sockets.len().max(id + 1), || None);
            self.sockets[id] =
                Some(Socket { fd, interest: None, full: false, unsent: None, shut_down: false });
        }
    }

    fn ready(&mut self, reactor: &mut Reactor, id: usize, flags: EventFlags) {
        let Some(socket) = &mut self.sockets[id] else { return };
        let server = &mut reactor.server;
        if flags.contains(EventFlags::OUT) {
            socket.full = false;
            server.mark_changed(id);
        }
        if flags.contains(EventFlags::IN) {
            match net::recv(&socket.fd, &mut self.buffer[..], RecvFlags::DONTWAIT) {
                Ok((0, _)) => server.end_input(id),
                Ok((bytes, _)) => server.receive(id, &self.buffer[..bytes]),
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(_) => server.abort(id),
            }
        } else if flags.intersects(EventFlags::ERR | EventFlags::HUP) {
            server.abort(id);
        }
    }

    fn tend_listeners(&mut self, reactor: &mut Reactor) -> io::Result<()> {
        if self.accepting != reactor.accepting() {
            self.accepting = reactor.accepting();
            for (data, listener) in (FIRST_LISTENER..).zip(&reactor.listeners) {
                if self.accepting {
                    epoll::add(
                        &self.epoll,
                        &listener.socket,
                        EventData::new_u64(data),
                        EventFlags::IN,
                    )?;
                } else {
                    epoll::delete(&self.epoll, &listener.socket)?;
                }
            }
        }
        if reactor.draining() {
            for queued in reactor.close_listeners() {
                self.adopt(reactor, queued);
            }
        }
        Ok(())
    }

    fn tend_socket(&mut self, reactor: &mut Reactor, id: usize, wants: Wants) {
        let Some(socket) = &mut self.sockets[id] else { return };
        let server = &mut reactor.server;
        if matches!(wants, Wants::Close | Wants::Abort) {
            if wants == Wants::Abort {
                super::discard_on_close(&socket.fd);
            }
            self.sockets[id] = None;
            return server.release(id);
        }
        if !socket.full
            && let Some(output) = socket.unsent.take().or_else(|| server.take_output(id))
        {
            let mut flags = SendFlags::DONTWAIT | SendFlags::NOSIGNAL;
            flags.set(SendFlags::MORE, output.is_last());
            match net::send(&socket.fd, output.unsent(), flags) {
                Ok(bytes) => {
                    socket.unsent = server.sent(id, output, bytes);
                    socket.full = socket.unsent.is_some();
                    // The send has changed the connection, so it comes back here in this iteration.
                    return;
                }
                Err(Errno::AGAIN) => {
                    socket.unsent = Some(output);
                    socket.full = true;
                }
                Err(_) => return server.abort(id),
            }
        }
        if wants == Wants::Linger && !std::mem::replace(&mut socket.shut_down, true) {
            let _ = net::shutdown(&socket.fd, net::Shutdown::Write);
        }
        let mut interest = EventFlags::empty();
        interest.set(EventFlags::IN, matches!(wants, Wants::Read | Wants::Linger));
        interest.set(EventFlags::OUT, socket.full);
        let told = match socket.interest.replace(interest) {
            None => epoll::add(&self.epoll, &socket.fd, EventData::new_u64(id as u64), interest),
            Some(old) if old != interest => {
                epoll::modify(&self.epoll, &socket.fd, EventData::new_u64(id as u64), interest)
            }
            Some(_) => Ok(()),
        };
        if told.is_err() {
            server.abort(id);
        }
    }
}

/// How long the reactor may wait for an event. `None` is for ever.
#[inline(always)]
fn timeout(reactor: &Reactor) -> Option<Timespec> {
    let wait_ms = if reactor.has_backlog() {
        0
    } else {
        reactor.wake_at_ms()?.saturating_sub(reactor.server.now().steady_ms) + 1
    };
    Timespec::try_from(Duration::from_millis(wait_ms)).ok()
}
