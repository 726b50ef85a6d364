//! Threads that read from disk for the epoll driver, since epoll cannot wait for a file.

use crate::{reactor::Bell, server::Read, threads};
use crossbeam_channel::{Receiver, Sender, unbounded};
use std::{os::unix::fs::FileExt, sync::Arc};

const THREADS: usize = 8;

/// The server bounds the reads that are under way.
pub struct Readers {
    pub wanted: Sender<Read>,
    /// Each with the number of bytes that it has brought, which is 0 if it has failed.
    pub done: Receiver<(Read, usize)>,
}

impl Readers {
    pub fn start(bell: &Arc<Bell>) -> Self {
        let (wanted, queue) = unbounded::<Read>();
        let (finished, done) = unbounded();
        for _ in 0..THREADS {
            let queue = queue.clone();
            let finished = finished.clone();
            let bell = bell.clone();
            threads::spawn("reader", move || {
                for mut read in queue {
                    let (file, offset, buffer) = read.parts();
                    let bytes = file.read_at(buffer, offset).unwrap_or(0);
                    let _ = finished.send((read, bytes));
                    bell.ring();
                }
            });
        }
        Self { wanted, done }
    }
}
