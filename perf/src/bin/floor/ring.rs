//! The floor's sockets: multishot accept and receive on direct descriptors, and one system call
//! for each wake-up.
#![allow(unsafe_code)]

use crate::buffer_ring::{BufferRing, GROUP};
use anyhow::{Result, ensure};
use io_uring::{
    IoUring, cqueue, opcode,
    squeue::{Entry, Flags},
    types::{Fd, Fixed},
};
use std::{net::TcpListener, ops::Range, os::fd::AsRawFd};

const CONNECTIONS_MAX: u32 = 1024;

/// The low byte of an operation's user data.
mod op {
    pub const ACCEPT: u8 = 0;
    pub const RECEIVE: u8 = 1;
    pub const SEND: u8 = 2;
    pub const LAST_SEND: u8 = 3;
    pub const UNWATCHED: u8 = 4;
}

pub struct Reply {
    pub bytes: &'static [u8],
    pub closes: bool,
}

pub trait Responder {
    /// `arrived` is the part of the client's stream that has just come, as offsets from its start.
    fn reply(&mut self, arrived: Range<usize>) -> Result<Reply>;

    /// What is sent when the client has closed.
    fn farewell(&self) -> &'static [u8];
}

#[derive(Clone, Copy, Default)]
struct Socket {
    /// Changes when the socket starts to close, which makes its receive's late completions stale.
    generation: u16,
    received_bytes: usize,
    receiving: bool,
}

struct Floor {
    // Dropped first: the kernel points into the buffers.
    ring: IoUring,
    buffers: BufferRing,
    sockets: Vec<Socket>,
}

pub fn serve(listener: TcpListener, mut responder: impl Responder) -> Result<()> {
    let ring = IoUring::builder()
        .setup_single_issuer()
        .setup_defer_taskrun()
        .setup_submit_all()
        .setup_cqsize(4096)
        .build(512)?;
    ring.submitter().register_files_sparse(CONNECTIONS_MAX)?;
    let buffers = BufferRing::register(&ring)?;
    let sockets = vec![Socket::default(); CONNECTIONS_MAX as usize];
    let mut floor = Floor { ring, buffers, sockets };
    let accept = opcode::AcceptMulti::new(Fd(listener.as_raw_fd())).allocate_file_index(true);
    floor.push(accept.build(), user_data(op::ACCEPT, 0, 0));
    loop {
        let _ = floor.ring.submit_and_wait(1);
        while let Some(done) = { floor.ring.completion().next() } {
            floor.complete(&done, &mut responder)?;
        }
    }
}

fn user_data(op: u8, generation: u16, slot: u32) -> u64 {
    u64::from(slot) << 32 | u64::from(generation) << 8 | u64::from(op)
}

impl Floor {
    fn complete(&mut self, done: &cqueue::Entry, responder: &mut impl Responder) -> Result<()> {
        let slot = (done.user_data() >> 32) as u32;
        match done.user_data() as u8 {
            op::ACCEPT => {
                ensure!(cqueue::more(done.flags()), "accepting has ended: {}", done.result());
                let slot = done.result() as u32;
                self.sockets[slot as usize].received_bytes = 0;
                self.receive(slot);
            }
            op::RECEIVE => self.received(slot, done, responder)?,
            op::LAST_SEND => self.close(slot),
            _ => {}
        }
        Ok(())
    }

    fn received(
        &mut self,
        slot: u32,
        done: &cqueue::Entry,
        responder: &mut impl Responder,
    ) -> Result<()> {
        if let Some(buffer) = cqueue::buffer_select(done.flags()) {
            self.buffers.consume(buffer, 0, |_| {});
        }
        let socket = &mut self.sockets[slot as usize];
        if done.user_data() != user_data(op::RECEIVE, socket.generation, slot) {
            return Ok(());
        }
        socket.receiving = cqueue::more(done.flags());
        let reply = match done.result() {
            bytes @ 1.. => {
                let before = socket.received_bytes;
                socket.received_bytes += bytes as usize;
                responder.reply(before..socket.received_bytes)?
            }
            0 => Reply { bytes: responder.farewell(), closes: true },
            error => Reply { bytes: &[], closes: error != -libc::ENOBUFS },
        };
        if reply.closes {
            self.finish(slot, reply.bytes);
            return Ok(());
        }
        if !socket.receiving {
            self.receive(slot);
        }
        if !reply.bytes.is_empty() {
            self.push(send(slot, reply.bytes, 0), user_data(op::SEND, 0, slot));
        }
        Ok(())
    }

    fn receive(&mut self, slot: u32) {
        let socket = &mut self.sockets[slot as usize];
        socket.receiving = true;
        let tag = user_data(op::RECEIVE, socket.generation, slot);
        self.push(opcode::RecvMulti::new(Fixed(slot), GROUP).build(), tag);
    }

    /// Sends the last bytes, if there are any, and closes.
    fn finish(&mut self, slot: u32, bytes: &'static [u8]) {
        let socket = &mut self.sockets[slot as usize];
        let receive = user_data(op::RECEIVE, socket.generation, slot);
        socket.generation = socket.generation.wrapping_add(1);
        // A receive would keep the socket open.
        if socket.receiving {
            self.push_unwatched(opcode::AsyncCancel::new(receive).build());
        }
        if bytes.is_empty() {
            self.close(slot);
        } else {
            // Held back, so that they share a packet with the FIN.
            self.push(send(slot, bytes, libc::MSG_MORE), user_data(op::LAST_SEND, 0, slot));
        }
    }

    fn close(&mut self, slot: u32) {
        self.push_unwatched(opcode::Close::new(Fixed(slot)).build());
    }

    fn push_unwatched(&mut self, entry: Entry) {
        self.push(entry.flags(Flags::SKIP_SUCCESS), user_data(op::UNWATCHED, 0, 0));
    }

    fn push(&mut self, entry: Entry, user_data: u64) {
        let entry = entry.user_data(user_data);
        // SAFETY: only a send points to memory, and `send` takes bytes that are never freed.
        while unsafe { self.ring.submission().push(&entry) }.is_err() {
            let _ = self.ring.submit();
        }
    }
}

fn send(slot: u32, bytes: &'static [u8], flags: i32) -> Entry {
    opcode::Send::new(Fixed(slot), bytes.as_ptr(), bytes.len() as u32)
        .flags(libc::MSG_NOSIGNAL | flags)
        .build()
}
