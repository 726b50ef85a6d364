//! The life of a connection's streams (RFC 9113, section 5.1), and the windows that their
//! responses wait for.

use super::frame::{self, ErrorCode, Frame};
use crate::limits::{BODY_BYTES_MAX, STREAMS_MAX, UNSENT_BYTES_MAX};
use std::{collections::VecDeque, ops::Range, sync::Arc};

const INITIAL_WINDOW_BYTES: i64 = 65_535;

/// The client's side of a stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Upload {
    Open {
        received_bytes: u64,
        content_length: Option<u64>,
    },
    Ended,
    /// The body is over the limit, and is stopped once the response is complete.
    TooLong,
    /// The stream is reset right after the response's fields.
    Malformed,
}

impl Upload {
    /// A declared length over the limit is not reset at once: a client that sees the response
    /// usually stops sending by itself, and some take a reset for a failure.
    pub fn begin(content_length: Option<u64>) -> Self {
        Self::Open { received_bytes: 0, content_length }
    }

    /// What follows from more of the body. The error resets the stream.
    fn advance(self, bytes: usize, is_last: bool) -> Result<Self, ErrorCode> {
        match self {
            Self::Ended => Err(ErrorCode::StreamClosed),
            Self::TooLong if is_last => Ok(Self::Ended),
            Self::TooLong | Self::Malformed => Ok(self),
            Self::Open { received_bytes, content_length } => {
                let received_bytes = received_bytes + bytes as u64;
                match content_length {
                    Some(declared) if received_bytes > declared => Err(ErrorCode::Protocol),
                    Some(declared) if is_last && received_bytes < declared => {
                        Err(ErrorCode::Protocol)
                    }
                    _ if is_last => Ok(Self::Ended),
                    _ if received_bytes > BODY_BYTES_MAX => Ok(Self::TooLong),
                    _ => Ok(Self::Open { received_bytes, content_length }),
                }
            }
        }
    }
}

/// Our side of a stream.
enum Download {
    Unanswered,
    /// Streams that wait with the same body share one copy of it.
    Blocked {
        body: Arc<[u8]>,
        sent_bytes: usize,
    },
    Ended,
}

struct Stream {
    id: u32,
    upload: Upload,
    download: Download,
    /// Its window, less the initial one, which a setting can change at any time.
    credit: i64,
}

struct Windows {
    connection: i64,
    initial: i64,
    /// Some of a body has been sent.
    progressed: bool,
}

pub struct Streams {
    open: VecDeque<Stream>,
    last_id: u32,
    /// The identifiers that the client has passed over last.
    skipped: Range<u32>,
    /// The streams that we have reset last. Frames may still be on their way on those.
    reset: VecDeque<u32>,
    windows: Windows,
}

impl Default for Streams {
    fn default() -> Self {
        Self {
            open: VecDeque::new(),
            last_id: 0,
            skipped: 0..0,
            reset: VecDeque::new(),
            windows: Windows {
                connection: INITIAL_WINDOW_BYTES,
                initial: INITIAL_WINDOW_BYTES,
                progressed: false,
            },
        }
    }
}

impl Streams {
    pub fn last_id(&self) -> u32 {
        self.last_id
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn has_unsent(&self) -> bool {
        self.unsent_bodies().next().is_some()
    }

    pub fn take_progress(&mut self) -> bool {
        std::mem::take(&mut self.windows.progressed)
    }

    /// False if there are too many, and the stream is refused.
    pub fn open(&mut self, id: u32, upload: Upload, out: &mut Vec<u8>) -> bool {
        if id > self.last_id + 2 {
            self.skipped = self.last_id + 1..id;
        }
        self.last_id = id;
        if self.open.len() == STREAMS_MAX {
            self.reset(id, ErrorCode::RefusedStream, out);
            return false;
        }
        // Most connections never have a second stream, and keep this memory while they idle.
        if self.open.capacity() == 0 {
            self.open.reserve_exact(1);
        }
        self.open.push_back(Stream { id, upload, download: Download::Unanswered, credit: 0 });
        true
    }

    /// `None` if the stream is closed.
    pub fn upload(&self, id: u32) -> Option<Upload> {
        self.position(id).map(|at| self.open[at].upload)
    }

    pub fn is_open(&self, id: u32) -> bool {
        self.position(id).is_some()
    }

    pub fn forget(&mut self, id: u32) {
        self.open.retain(|stream| stream.id != id);
    }

    pub fn reset(&mut self, id: u32, error: ErrorCode, out: &mut Vec<u8>) {
        self.forget(id);
        if self.reset.len() == STREAMS_MAX {
            self.reset.pop_front();
        }
        self.reset.push_back(id);
        frame::put_reset(out, id, error);
    }

    fn position(&self, id: u32) -> Option<usize> {
        self.open.iter().position(|stream| stream.id == id)
    }

    pub fn receive_data(&mut self, frame: &Frame<'_>, out: &mut Vec<u8>) -> Result<(), ErrorCode> {
        let data = frame.data()?;
        // Nothing is kept, so a window is given back at once, padding included.
        let charged_bytes = frame.payload.len();
        if charged_bytes > 0 {
            frame::put_window_update(out, 0, charged_bytes);
        }
        let Some(at) = self.position(frame.stream) else {
            if !self.reset.contains(&frame.stream) {
                self.reset(frame.stream, ErrorCode::StreamClosed, out);
            }
            return Ok(());
        };
        let upload = self.open[at].upload.advance(data.len(), frame.has(frame::END_STREAM));
        if charged_bytes > 0 && matches!(upload, Ok(Upload::Open { .. })) {
            frame::put_window_update(out, frame.stream, charged_bytes);
        }
        self.set_upload(at, upload, out);
        Ok(())
    }

    pub fn receive_trailers(
        &mut self,
        id: u32,
        are_sound: bool,
        out: &mut Vec<u8>,
    ) -> Result<(), ErrorCode> {
        let at = match self.position(id) {
            Some(at) => at,
            None if self.reset.contains(&id) => return Ok(()),
            None if self.skipped.contains(&id) => return Err(ErrorCode::Protocol),
            None => return Err(ErrorCode::StreamClosed),
        };
        let upload = match self.open[at].upload.advance(0, true) {
            Ok(_) if !are_sound => Err(ErrorCode::Protocol),
            upload => upload,
        };
        self.set_upload(at, upload, out);
        Ok(())
    }

    fn set_upload(&mut self, at: usize, upload: Result<Upload, ErrorCode>, out: &mut Vec<u8>) {
        match upload {
            Ok(upload) => {
                self.open[at].upload = upload;
                self.close_if_done(at, out);
            }
            Err(error) => self.reset(self.open[at].id, error, out),
        }
    }

    /// True if the stream has been closed.
    fn close_if_done(&mut self, at: usize, out: &mut Vec<u8>) -> bool {
        let stream = &self.open[at];
        match (&stream.download, stream.upload) {
            (Download::Ended, Upload::Ended) => drop(self.open.remove(at)),
            (Download::Ended, Upload::TooLong) => self.reset(stream.id, ErrorCode::None, out),
            _ => return false,
        }
        true
    }

    /// `put_fields` writes the response's fields, and is told whether they end the stream.
    pub fn respond(
        &mut self,
        id: u32,
        body: &[u8],
        out: &mut Vec<u8>,
        put_fields: impl FnOnce(bool, &mut Vec<u8>),
    ) {
        let Some(at) = self.position(id) else { return };
        if self.open[at].upload == Upload::Malformed {
            put_fields(false, out);
            return self.reset(id, ErrorCode::Protocol, out);
        }
        let mut download = Download::Ended;
        if body.len() > self.windows.room(self.open[at].credit) {
            let Some(body) = self.keep(body) else {
                return self.reset(id, ErrorCode::RefusedStream, out);
            };
            download = Download::Blocked { body, sent_bytes: 0 };
        }
        put_fields(body.is_empty(), out);
        let stream = &mut self.open[at];
        let written_bytes = self.windows.send(id, &mut stream.credit, body, out);
        if let Download::Blocked { sent_bytes, .. } = &mut download {
            *sent_bytes = written_bytes;
        }
        stream.download = download;
        self.close_if_done(at, out);
    }

    fn unsent_bodies(&self) -> impl Iterator<Item = &Arc<[u8]>> {
        self.open.iter().filter_map(|stream| match &stream.download {
            Download::Blocked { body, .. } => Some(body),
            _ => None,
        })
    }

    /// A copy of `body` that can wait, or `None` if this connection holds too much already.
    fn keep(&self, body: &[u8]) -> Option<Arc<[u8]>> {
        if let Some(same) = self.unsent_bodies().find(|kept| ***kept == *body) {
            return Some(same.clone());
        }
        let share = |kept: &Arc<[u8]>| kept.len().div_ceil(Arc::strong_count(kept));
        let held_bytes: usize = self.unsent_bodies().map(share).sum();
        (held_bytes < UNSENT_BYTES_MAX).then(|| body.into())
    }

    pub fn set_initial_window(&mut self, bytes: u32) -> Result<(), ErrorCode> {
        let most_credit = self.open.iter().map(|stream| stream.credit).max().unwrap_or(0);
        if i64::from(bytes) + most_credit.max(0) > frame::NUMBER_MAX.into() {
            return Err(ErrorCode::FlowControl);
        }
        self.windows.initial = bytes.into();
        Ok(())
    }

    /// Widens one stream's window, or the connection's if `id` is 0.
    pub fn widen(&mut self, id: u32, bytes: u32, out: &mut Vec<u8>) -> Result<(), ErrorCode> {
        let check = |window: i64| match bytes {
            0 => Err(ErrorCode::Protocol),
            _ if window > frame::NUMBER_MAX.into() => Err(ErrorCode::FlowControl),
            _ => Ok(()),
        };
        if id == 0 {
            self.windows.connection += i64::from(bytes);
            check(self.windows.connection)?;
        } else if let Some(at) = self.position(id) {
            self.open[at].credit += i64::from(bytes);
            if let Err(error) = check(self.open[at].credit + self.windows.initial) {
                self.reset(id, error, out);
            }
        }
        self.send_bodies(out);
        Ok(())
    }

    /// Sends as much of the waiting bodies as the windows admit, oldest first.
    pub fn send_bodies(&mut self, out: &mut Vec<u8>) {
        let mut at = 0;
        while let Some(stream) = self.open.get_mut(at) {
            if let Download::Blocked { body, sent_bytes } = &mut stream.download {
                let unsent = &body[*sent_bytes..];
                *sent_bytes += self.windows.send(stream.id, &mut stream.credit, unsent, out);
                if *sent_bytes == body.len() {
                    stream.download = Download::Ended;
                }
            }
            if !self.close_if_done(at, out) {
                at += 1;
            }
        }
    }
}

impl Windows {
    fn room(&self, credit: i64) -> usize {
        self.connection.min(self.initial + credit).max(0) as usize
    }

    /// Writes as much of the `rest` of a body as fits, and gives the number of bytes.
    fn send(&mut self, stream: u32, credit: &mut i64, rest: &[u8], out: &mut Vec<u8>) -> usize {
        let fitting = &rest[..rest.len().min(self.room(*credit))];
        let mut left_bytes = rest.len();
        for piece in fitting.chunks(frame::PAYLOAD_BYTES_MAX) {
            left_bytes -= piece.len();
            let flags = if left_bytes == 0 { frame::END_STREAM } else { 0 };
            frame::put(out, frame::DATA, flags, stream, piece);
        }
        self.connection -= fitting.len() as i64;
        *credit -= fitting.len() as i64;
        self.progressed |= !fitting.is_empty();
        fitting.len()
    }
}
