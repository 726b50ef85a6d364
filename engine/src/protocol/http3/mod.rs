//! One HTTP/3 connection (RFC 9114): the bytes of its streams go in, and requests come out, with
//! what is to be done to the streams. QUIC has the order, the windows and the limits on streams.
//!
//! As in HTTP/2, a request is answered from its fields alone, unless it may be a form.

mod control;
mod error;
mod frame;
mod qpack;
mod static_table;
mod upload;

pub use error::ErrorCode;
pub use upload::Options;

use super::{
    Awaits,
    fields::{Fields, response},
};
use crate::{
    clock::Date,
    limits::{ABANDONED_STREAMS_MAX, HEADS_HELD_BYTES_MAX},
    message::{Method, Request, Response, Status, StreamEnd},
};
use control::ControlStreams;
use upload::{Halt, Upload};

/// The first stream that a server can open in one direction.
const OUR_CONTROL_STREAM: u64 = 3;
/// A request's stream is known here by its number, which is a quarter of its identifier.
const IDS_PER_REQUEST: u64 = 4;
const LAST_REQUEST_ID: u64 = (1 << 62) - IDS_PER_REQUEST;
const MAX_FIELD_SECTION_SIZE: u64 = 6;

/// Whether more of a stream is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Read,
    /// No more of it may be given to the session.
    Stop(ErrorCode),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The bytes of all such actions lie in the connection's output, in their order.
    Send {
        stream: u64,
        bytes: usize,
        ends: bool,
    },
    Reset {
        stream: u64,
        error: ErrorCode,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Open,
    /// The client has been told to go elsewhere, and what it has under way is still answered.
    Leaving,
    Ended,
    Failed(ErrorCode),
}

/// It is forgotten once it has neither.
struct Stream {
    number: u32,
    upload: Option<Upload>,
    owes_response: bool,
}

pub struct Session {
    stage: Stage,
    control: ControlStreams,
    streams: Vec<Stream>,
    /// One more than the highest number of a stream that has been read.
    next_number: u64,
    abandoned_streams: usize,
    /// For the caller to carry out and remove.
    pub actions: Vec<Action>,
}

impl Session {
    /// Writes our settings, which may go out before the client has said anything.
    pub fn new(head_bytes_max: usize, out: &mut Vec<u8>) -> Self {
        let mut session = Self {
            stage: Stage::Open,
            control: ControlStreams::default(),
            streams: Vec::new(),
            next_number: 0,
            abandoned_streams: 0,
            actions: Vec::new(),
        };
        session.send(OUR_CONTROL_STREAM, out, |out| {
            frame::put_number(control::CONTROL, out);
            frame::put_with(frame::SETTINGS, out, |out| {
                frame::put_number(MAX_FIELD_SECTION_SIZE, out);
                frame::put_number(head_bytes_max as u64, out);
            });
        });
        session
    }

    /// Takes the next bytes of one of the client's streams. If they complete a request, `on_request`
    /// gets its number and the request or the status that refuses it, and [`Session::respond`] is
    /// to follow.
    pub fn read(
        &mut self,
        stream: u64,
        (bytes, end): (&[u8], StreamEnd),
        options: Options,
        fields: &mut Fields,
        mut on_request: impl FnMut(u32, Result<&Request<'_>, Status>),
    ) -> Flow {
        if !stream.is_multiple_of(IDS_PER_REQUEST) {
            return match self.control.read(stream, bytes, end) {
                Ok(Flow::Read) => Flow::Read,
                Ok(Flow::Stop(error)) => self.abandon(error),
                Err(error) => self.fail(error),
            };
        }
        let Ok(number) = u32::try_from(stream / IDS_PER_REQUEST) else {
            return self.fail(ErrorCode::ExcessiveLoad);
        };
        let at = self.position(number).unwrap_or_else(|| self.open(number));
        let upload = self.streams[at].upload.as_mut().expect("nothing follows an end or a stop");
        let mut result = upload.read(bytes, end, options, fields, &mut |request| {
            self.abandoned_streams = self.abandoned_streams.saturating_sub(1);
            on_request(number, request)
        });
        if result.is_ok() && upload.held_bytes() > 0 && self.holds_too_much(options) {
            result = Err(Halt::Stream(self.refusal_of(at)));
        }
        let flow = match result {
            Ok(()) => Flow::Read,
            Err(Halt::Enough) => Flow::Stop(ErrorCode::None),
            Err(Halt::Stream(error)) => {
                self.streams[at].owes_response = false;
                self.actions.push(Action::Reset { stream, error });
                self.abandon(error)
            }
            Err(Halt::Connection(error)) => self.fail(error),
        };
        if flow != Flow::Read || end != StreamEnd::NotYet {
            self.streams[at].upload = None;
            self.forget_if_done(at);
        }
        flow
    }

    fn position(&self, number: u32) -> Option<usize> {
        self.streams.iter().position(|stream| stream.number == number)
    }

    fn open(&mut self, number: u32) -> usize {
        self.next_number = self.next_number.max(u64::from(number) + 1);
        // Most connections never have a second stream, and keep this memory while they idle.
        if self.streams.capacity() == 0 {
            self.streams.reserve_exact(1);
        }
        self.streams.push(Stream { number, upload: Some(Upload::default()), owes_response: true });
        self.streams.len() - 1
    }

    fn holds_too_much(&self, options: Options) -> bool {
        let uploads = self.streams.iter().flat_map(|stream| &stream.upload);
        uploads.map(Upload::held_bytes).sum::<usize>()
            > options.head_bytes_max + HEADS_HELD_BYTES_MAX
    }

    /// A client may repeat a rejected request, so only one that has had no effect can be called that.
    fn refusal_of(&self, at: usize) -> ErrorCode {
        match &self.streams[at].upload {
            Some(upload) if !upload.has_asked() => ErrorCode::RequestRejected,
            _ => ErrorCode::ExcessiveLoad,
        }
    }

    fn forget_if_done(&mut self, at: usize) {
        if matches!(self.streams[at], Stream { upload: None, owes_response: false, .. }) {
            self.streams.swap_remove(at);
        }
    }

    /// Such a stream costs a frame, which stays in memory for as long as the client acknowledges nothing.
    fn abandon(&mut self, error: ErrorCode) -> Flow {
        self.abandoned_streams += 1;
        let are_too_many = self.abandoned_streams > ABANDONED_STREAMS_MAX;
        if are_too_many { self.fail(ErrorCode::ExcessiveLoad) } else { Flow::Stop(error) }
    }

    fn fail(&mut self, error: ErrorCode) -> Flow {
        if self.failure().is_none() {
            self.stage = Stage::Failed(error);
        }
        Flow::Stop(error)
    }

    /// The rule that the client has broken. The connection is to be closed with it.
    pub fn failure(&self) -> Option<ErrorCode> {
        match self.stage {
            Stage::Failed(error) => Some(error),
            Stage::Open | Stage::Leaving | Stage::Ended => None,
        }
    }

    /// The client wants no more of what we send on this stream.
    pub fn cancel(&mut self, stream: u64) {
        if stream == OUR_CONTROL_STREAM {
            self.fail(ErrorCode::ClosedCriticalStream);
            return;
        }
        self.actions.push(Action::Reset { stream, error: ErrorCode::RequestCancelled });
        let number = u32::try_from(stream / IDS_PER_REQUEST).ok();
        if let Some(at) = number.and_then(|number| self.position(number)) {
            self.streams[at].owes_response = false;
            self.forget_if_done(at);
        }
    }

    /// Appends the response. False if the stream has been reset instead.
    pub fn respond(
        &mut self,
        number: u32,
        response: &Response<'_>,
        method: Method,
        date: &Date,
        out: &mut Vec<u8>,
    ) -> bool {
        let Some(at) = self.position(number).filter(|&at| self.streams[at].owes_response) else {
            return false;
        };
        self.send(u64::from(number) * IDS_PER_REQUEST, out, |out| {
            frame::put_with(frame::HEADERS, out, |out| {
                out.extend_from_slice(&qpack::PREFIX);
                response::for_each_field(response, date, |name, value| {
                    qpack::encode(name, value, out)
                });
            });
            match response::body(response, method) {
                [] => {}
                body => frame::put(frame::DATA, body, out),
            }
        });
        self.streams[at].owes_response = false;
        self.forget_if_done(at);
        true
    }

    fn send(&mut self, stream: u64, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        write(out);
        let ends = stream != OUR_CONTROL_STREAM;
        self.actions.push(Action::Send { stream, bytes: out.len() - start, ends });
    }

    /// `unfinished` is the number of request streams whose end the client has not acknowledged.
    pub fn awaits(&self, unfinished: usize) -> Awaits {
        if unfinished > self.streams.iter().filter(|stream| stream.owes_response).count() {
            Awaits::Window
        } else if self.streams.is_empty() {
            Awaits::NextRequest
        } else {
            Awaits::RestOfRequest
        }
    }

    /// Does nothing before the first request: a client that is sent away empty-handed reports a
    /// failure.
    pub fn ask_to_leave(&mut self, out: &mut Vec<u8>) {
        if self.stage == Stage::Open && self.next_number > 0 {
            self.stage = Stage::Leaving;
            self.send_goaway(LAST_REQUEST_ID, out);
        }
    }

    /// Tells the client which of its requests have not been read, and can be repeated elsewhere.
    pub fn end(&mut self, out: &mut Vec<u8>) {
        if matches!(self.stage, Stage::Open | Stage::Leaving) {
            self.stage = Stage::Ended;
            self.send_goaway(self.next_number * IDS_PER_REQUEST, out);
        }
    }

    fn send_goaway(&mut self, first_unread_id: u64, out: &mut Vec<u8>) {
        self.send(OUR_CONTROL_STREAM, out, |out| {
            frame::put_with(frame::GOAWAY, out, |out| frame::put_number(first_unread_id, out));
        });
    }
}
