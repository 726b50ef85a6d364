//! The floor: one canned answer on raw io_uring, with no parsing and no table. It is told how long
//! a request is, and counts bytes. It uses the ring just as carom's driver does.
//!
//! `floor ADDR REQUEST_BYTES LOCATION keep|close`
#![allow(unsafe_code)]

#[path = "../../../engine/src/driver/buffer_ring.rs"]
mod buffer_ring;

use buffer_ring::{BufferRing, GROUP};
use io_uring::{
    IoUring, cqueue, opcode,
    squeue::{Entry, Flags},
    types::Fd,
};
use std::{net::TcpListener, os::fd::AsRawFd};

const ACCEPT: u64 = 0;
const RECEIVE: u64 = 1;
const SEND: u64 = 2;
const UNWATCHED: u64 = 3;

fn push(ring: &mut IoUring, entry: Entry, op: u64, fd: i32) {
    let entry = entry.user_data((fd as u64) << 8 | op);
    // SAFETY: an entry points only to the answers, which are never freed.
    while unsafe { ring.submission().push(&entry) }.is_err() {
        let _ = ring.submit();
    }
}

fn main() -> anyhow::Result<()> {
    let args: Vec<_> = std::env::args().collect();
    let [_, address, request_bytes, location, ending] = &args[..] else {
        anyhow::bail!("floor ADDR REQUEST_BYTES LOCATION keep|close")
    };
    let (request_bytes, closes): (usize, _) = (request_bytes.parse()?, ending == "close");
    let answer = format!(
        "HTTP/1.1 302 Found\r\nLocation: {location}\r\nCache-Control: private, no-store\r\nContent-Length: 0\r\n\
         Date: Thu, 01 Jan 2026 00:00:00 GMT\r\n{}\r\n",
        if closes { "Connection: close\r\n" } else { "" }
    );
    let answers = answer.repeat(256).leak();
    let listener = TcpListener::bind(address)?;
    rustix::net::listen(&listener, 4096)?;
    rustix::net::sockopt::set_tcp_nodelay(&listener, true)?;
    let mut ring = IoUring::builder()
        .setup_single_issuer()
        .setup_defer_taskrun()
        .setup_submit_all()
        .setup_cqsize(4096)
        .build(512)?;
    let mut buffers = BufferRing::register(&ring)?;
    let accept = opcode::AcceptMulti::new(Fd(listener.as_raw_fd())).build();
    let receive = |fd| opcode::RecvMulti::new(Fd(fd), GROUP).build();
    let close = |fd| opcode::Close::new(Fd(fd)).build().flags(Flags::SKIP_SUCCESS);
    let mut unanswered_bytes = vec![0; 1 << 16];
    push(&mut ring, accept.clone(), ACCEPT, 0);
    loop {
        let _ = ring.submit_and_wait(1);
        while let Some(done) = { ring.completion().next() } {
            let (fd, result, more) =
                ((done.user_data() >> 8) as i32, done.result(), cqueue::more(done.flags()));
            match (done.user_data() & 0xff, cqueue::buffer_select(done.flags())) {
                (ACCEPT, _) if result >= 0 && more => {
                    unanswered_bytes[result as usize] = 0;
                    push(&mut ring, receive(result), RECEIVE, result);
                }
                (ACCEPT, _) => anyhow::bail!("accepting has ended: {result}"),
                (RECEIVE, Some(buffer)) => {
                    buffers.consume(buffer, 0, |_| {});
                    let held = unanswered_bytes[fd as usize] + result as usize;
                    unanswered_bytes[fd as usize] = held % request_bytes;
                    let bytes = &answers[..held / request_bytes * answer.len()];
                    let flags = libc::MSG_NOSIGNAL | if closes { libc::MSG_MORE } else { 0 };
                    push(
                        &mut ring,
                        opcode::Send::new(Fd(fd), bytes.as_ptr(), bytes.len() as u32)
                            .flags(flags)
                            .build(),
                        SEND,
                        fd,
                    );
                    if !more {
                        push(&mut ring, receive(fd), RECEIVE, fd);
                    }
                }
                (RECEIVE, None) if result == -libc::ENOBUFS => {
                    push(&mut ring, receive(fd), RECEIVE, fd)
                }
                (RECEIVE, None) if result != -libc::ECANCELED => {
                    push(&mut ring, close(fd), UNWATCHED, fd)
                }
                (SEND, _) if closes => {
                    let cancel = opcode::AsyncCancel::new((fd as u64) << 8 | RECEIVE)
                        .build()
                        .flags(Flags::SKIP_SUCCESS);
                    push(&mut ring, cancel, UNWATCHED, fd);
                    push(&mut ring, close(fd), UNWATCHED, fd);
                }
                _ => {}
            }
        }
    }
}
