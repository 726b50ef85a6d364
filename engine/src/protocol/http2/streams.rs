//! The streams that are not yet answered in full, and the windows that their bodies wait for.

use super::{
    frame::{self, Fault},
    hpack,
};
use crate::limits::STREAMS_MAX;
use std::collections::VecDeque;

const FIRST_WINDOW: i64 = 65_535;

struct Stream {
    id: u32,
    /// Its window, less `Streams::first_window`, which a setting can change at any time.
    credit: i64,
    unsent: Vec<u8>,
}

pub struct Streams {
    open: VecDeque<Stream>,
    window: i64,
    pub(super) first_window: i64,
    pub(super) owes_table_size: bool,
    block: Vec<u8>,
}

impl Default for Streams {
    fn default() -> Self {
        Self {
            open: VecDeque::new(),
            window: FIRST_WINDOW,
            first_window: FIRST_WINDOW,
            owes_table_size: false,
            block: Vec::new(),
        }
    }
}

impl Streams {
    /// False if there are too many, and the stream is refused.
    pub(super) fn open(&mut self, id: u32, out: &mut Vec<u8>) -> bool {
        let fits = self.open.len() < STREAMS_MAX;
        if fits {
            self.open.push_back(Stream { id, credit: 0, unsent: Vec::new() });
        } else {
            frame::put_reset(out, id, Fault::RefusedStream);
        }
        fits
    }

    pub(super) fn forget(&mut self, id: u32) {
        self.open.retain(|stream| stream.id != id);
    }

    pub(super) fn widen(&mut self, id: u32, bytes: u32, out: &mut Vec<u8>) -> Result<(), Fault> {
        let (window, base) = match self.open.iter_mut().find(|stream| stream.id == id) {
            _ if bytes == 0 => return Err(Fault::Protocol),
            Some(stream) => (&mut stream.credit, self.first_window),
            None if id == 0 => (&mut self.window, 0),
            None => return Ok(()),
        };
        *window += i64::from(bytes);
        if *window + base > frame::NUMBER_MAX.into() {
            return Err(Fault::FlowControl);
        }
        self.send_bodies(out);
        Ok(())
    }

    /// Sends an answer that was written for HTTP/1.1, so that both versions share one writer.
    pub fn answer(&mut self, id: u32, written: &[u8], out: &mut Vec<u8>) {
        let Some(at) = self.open.iter().position(|stream| stream.id == id) else { return };
        self.block.clear();
        self.block.extend(std::mem::take(&mut self.owes_table_size).then_some(hpack::NO_TABLE));
        let body = encode_head(written, &mut self.block);
        let pieces = self.block.chunks(frame::PAYLOAD_BYTES_MAX);
        let last = pieces.len() - 1;
        for (number, piece) in pieces.enumerate() {
            let kind = if number == 0 { frame::HEADERS } else { frame::CONTINUATION };
            let flags = if number == 0 && body.is_empty() { frame::END_STREAM } else { 0 }
                | if number == last { frame::END_HEADERS } else { 0 };
            frame::put(out, kind, flags, id, piece);
        }
        if body.is_empty() {
            self.open.remove(at);
        } else {
            self.open[at].unsent.extend_from_slice(body);
            self.send_bodies(out);
        }
    }

    pub(super) fn send_bodies(&mut self, out: &mut Vec<u8>) {
        self.open.retain_mut(|stream| {
            loop {
                let room = self
                    .window
                    .min(self.first_window + stream.credit)
                    .clamp(0, frame::PAYLOAD_BYTES_MAX as i64);
                let bytes = stream.unsent.len().min(room as usize);
                if bytes == 0 {
                    return true;
                }
                let ends = bytes == stream.unsent.len();
                frame::put(
                    out,
                    frame::DATA,
                    if ends { frame::END_STREAM } else { 0 },
                    stream.id,
                    stream.unsent.drain(..bytes).as_slice(),
                );
                (self.window, stream.credit) =
                    (self.window - bytes as i64, stream.credit - bytes as i64);
                if ends {
                    return false;
                }
            }
        });
    }
}

/// Gives the body that follows the head.
fn encode_head<'a>(written: &'a [u8], block: &mut Vec<u8>) -> &'a [u8] {
    hpack::encode(b":status", &written["HTTP/1.1 ".len()..][..3], block);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', written) {
        let line = &written[start..end - 1];
        match memchr::memchr(b':', line) {
            Some(colon) => hpack::encode(&line[..colon], &line[colon + 2..], block),
            None if line.is_empty() => return &written[end + 1..],
            None => {}
        }
        start = end + 1;
    }
    &[]
}
