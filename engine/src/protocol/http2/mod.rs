//! One HTTP/2 connection (RFC 9113): frames go in, and requests and frames come out.
//!
//! A request is answered from its fields alone, unless it may be a form. Its body is read through and
//! dropped, since some clients take a reset for a failure. Only a body over the limit is stopped with one.

mod forms;
mod frame;
mod hpack;
mod streams;

pub use frame::ErrorCode;

use super::Awaits;
use super::fields::{
    Fields,
    request::{self, Parsed},
    response,
};
use crate::{
    clock::Date,
    limits::{CONTROL_FRAMES_MAX, CONTROL_FRAMES_WINDOW_MS, HEADERS_MAX, STREAMS_MAX},
    message::{Method, Request, Response, Status},
};
use forms::Forms;
use frame::Frame;
use streams::{Streams, Upload};

/// A DATA frame with fewer bytes counts towards a flood.
const SMALL_DATA_BYTES: usize = 1024;

mod setting {
    pub const HEADER_TABLE_SIZE: u16 = 1;
    pub const ENABLE_PUSH: u16 = 2;
    pub const MAX_CONCURRENT_STREAMS: u16 = 3;
    pub const INITIAL_WINDOW_SIZE: u16 = 4;
    pub const MAX_FRAME_SIZE: u16 = 5;
    pub const MAX_HEADER_LIST_SIZE: u16 = 6;
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Preface,
    FirstSettings,
    Open,
    /// The client has been told to go elsewhere, and what it has under way is still answered.
    Leaving,
    Ended,
}

pub enum Step {
    NeedsInput,
    Continue,
    /// The client has broken a rule, and has been told so. The connection is to end.
    Failed,
}

/// A block of fields, which may take several frames.
struct Block {
    stream: u32,
    ends_stream: bool,
    depends_on_itself: bool,
    /// What earlier frames have brought.
    held: Vec<u8>,
}

/// Counts the frames that bring no request, so that a flood of them ends its connection.
#[derive(Default)]
struct Flood {
    frames: u32,
    since_ms: u64,
}

#[derive(Default)]
pub struct Session {
    stage: Stage,
    head_bytes_max: usize,
    decoder: hpack::Decoder,
    streams: Streams,
    unfinished: Option<Block>,
    /// Some link may have a password, so a short POST waits for its body.
    pub reads_forms: bool,
    forms: Forms,
    /// The client has set the size of our header table, and waits to hear that we keep to it.
    owes_table_size: bool,
    flood: Flood,
}

impl Session {
    /// Writes our settings, which may go out before the client has said anything.
    pub fn new(head_bytes_max: usize, out: &mut Vec<u8>) -> Self {
        frame::put_settings(
            out,
            &[
                (setting::MAX_CONCURRENT_STREAMS, STREAMS_MAX as u32),
                (setting::MAX_HEADER_LIST_SIZE, head_bytes_max as u32),
            ],
        );
        Self { head_bytes_max, ..Self::default() }
    }

    /// Takes one frame from `input`. If it completes a request, `on_request` gets the stream and
    /// the request or the status that refuses it, and [`Session::respond`] is to follow.
    pub fn read(
        &mut self,
        input: &mut &[u8],
        fields: &mut Fields,
        steady_ms: u64,
        out: &mut Vec<u8>,
        on_request: impl FnMut(u32, Result<&Request<'_>, Status>),
    ) -> Step {
        self.read_frame(input, fields, steady_ms, out, on_request).unwrap_or_else(|error| {
            self.end(error, out);
            Step::Failed
        })
    }

    /// The error ends the connection.
    #[inline]
    fn read_frame(
        &mut self,
        input: &mut &[u8],
        fields: &mut Fields,
        steady_ms: u64,
        out: &mut Vec<u8>,
        mut on_request: impl FnMut(u32, Result<&Request<'_>, Status>),
    ) -> Result<Step, ErrorCode> {
        let Some(frame) = self.take_frame(input)? else { return Ok(Step::NeedsInput) };
        let mut brought_request = false;
        let cancels_request = frame.kind == frame::RST_STREAM && self.streams.is_open(frame.stream);
        if matches!(frame.kind, frame::HEADERS | frame::CONTINUATION) {
            if let Some(block) = self.read_fields(&frame, fields)? {
                brought_request = self.end_fields(&block, fields, out, &mut on_request)?;
            }
        } else {
            self.read_control(&frame, out)?;
        }
        if !self.forms.is_empty()
            && let Some(form) = self.forms.take_finished(&self.streams)
        {
            request::with_form(&form.fields, &form.body, |request| {
                on_request(form.stream, Ok(request))
            });
        }
        match brought_request {
            true => self.flood.count_request(),
            false => self.flood.count_other(&frame, cancels_request, steady_ms)?,
        }
        Ok(Step::Continue)
    }

    /// Gives the next frame if it is whole, and may come now.
    fn take_frame<'a>(&mut self, input: &mut &'a [u8]) -> Result<Option<Frame<'a>>, ErrorCode> {
        if self.stage == Stage::Preface {
            match input.strip_prefix(frame::PREFACE) {
                Some(rest) => *input = rest,
                None if frame::PREFACE.starts_with(input) => return Ok(None),
                None => return Err(ErrorCode::Protocol),
            }
            self.stage = Stage::FirstSettings;
        }
        let Some(frame) = Frame::take(input)? else { return Ok(None) };
        let was_opened = frame.stream % 2 == 1 && frame.stream <= self.streams.last_id();
        let is_in_place = match (frame.kind, &self.unfinished) {
            (kind, Some(block)) => kind == frame::CONTINUATION && frame.stream == block.stream,
            (frame::SETTINGS, _) => frame.stream == 0,
            _ if self.stage == Stage::FirstSettings => false,
            (frame::CONTINUATION | frame::PUSH_PROMISE, _) => false,
            (frame::HEADERS, _) => frame.stream % 2 == 1,
            (frame::DATA | frame::RST_STREAM, _) => was_opened,
            (frame::WINDOW_UPDATE, _) => was_opened || frame.stream == 0,
            (frame::PING | frame::GOAWAY, _) => frame.stream == 0,
            (frame::PRIORITY, _) => frame.stream != 0,
            _ => true,
        };
        if is_in_place { Ok(Some(frame)) } else { Err(ErrorCode::Protocol) }
    }

    /// Gives the block if this frame ends it. Its fields are then in `fields`.
    fn read_fields(
        &mut self,
        frame: &Frame<'_>,
        fields: &mut Fields,
    ) -> Result<Option<Block>, ErrorCode> {
        let (mut block, piece) = match self.unfinished.take() {
            Some(block) => (block, frame.payload),
            None => {
                let (parent, piece) = frame.headers()?;
                let block = Block {
                    stream: frame.stream,
                    ends_stream: frame.has(frame::END_STREAM),
                    depends_on_itself: parent == Some(frame.stream),
                    held: Vec::new(),
                };
                (block, piece)
            }
        };
        let is_last = frame.has(frame::END_HEADERS);
        if !is_last || !block.held.is_empty() {
            block.held.extend_from_slice(piece);
        }
        // With some room above the limit, a head that is merely too large gets its 431.
        if block.held.len() > self.head_bytes_max + frame::PAYLOAD_BYTES_MAX {
            return Err(ErrorCode::EnhanceYourCalm);
        }
        if !is_last {
            self.unfinished = Some(block);
            return Ok(None);
        }
        let whole = if block.held.is_empty() { piece } else { &block.held };
        self.decoder.decode(whole, self.head_bytes_max, fields).ok_or(ErrorCode::Compression)?;
        Ok(Some(block))
    }

    /// Opens a stream with these fields, or takes them as its trailers. True for a new request.
    fn end_fields(
        &mut self,
        block: &Block,
        fields: &Fields,
        out: &mut Vec<u8>,
        on_request: impl FnOnce(u32, Result<&Request<'_>, Status>),
    ) -> Result<bool, ErrorCode> {
        if block.stream <= self.streams.last_id() {
            let are_sound = block.ends_stream && request::are_trailers(fields);
            return self.streams.receive_trailers(block.stream, are_sound, out).map(|()| false);
        }
        let mut slots = [httparse::EMPTY_HEADER; HEADERS_MAX];
        let parsed = match request::parse(fields, &mut slots) {
            _ if block.depends_on_itself => Parsed::Malformed,
            Parsed::Sound { content_length: Some(1..), .. } if block.ends_stream => {
                Parsed::Malformed
            }
            parsed => parsed,
        };
        let upload = match parsed {
            Parsed::Malformed => Upload::Malformed,
            _ if block.ends_stream => Upload::Ended,
            Parsed::Sound { content_length, .. } => Upload::begin(content_length),
            Parsed::Refused(_) => Upload::begin(None),
        };
        if !self.streams.open(block.stream, upload, out) {
            return Ok(false);
        }
        match &parsed {
            Parsed::Sound { request, content_length }
                if self.reads_forms
                    && !block.ends_stream
                    && request.may_be_form(*content_length) =>
            {
                if !self.forms.has_room() {
                    self.streams.reset(block.stream, ErrorCode::RefusedStream, out);
                    return Ok(false);
                }
                self.forms.hold(block.stream, fields);
            }
            Parsed::Sound { request, .. } => on_request(block.stream, Ok(request)),
            Parsed::Refused(status) => on_request(block.stream, Err(*status)),
            Parsed::Malformed => on_request(block.stream, Err(Status::BadRequest)),
        }
        Ok(true)
    }

    fn read_control(&mut self, frame: &Frame<'_>, out: &mut Vec<u8>) -> Result<(), ErrorCode> {
        match frame.kind {
            frame::DATA => {
                self.streams.receive_data(frame, out)?;
                self.forms.receive(frame.stream, frame.data()?);
            }
            frame::PRIORITY => {
                let parent = frame::stream_id(&frame.exactly::<5>()?);
                if parent == frame.stream {
                    return Err(ErrorCode::Protocol);
                }
            }
            frame::RST_STREAM => {
                frame.exactly::<4>()?;
                self.streams.forget(frame.stream);
            }
            frame::SETTINGS if frame.has(frame::ACK) => _ = frame.exactly::<0>()?,
            frame::SETTINGS => self.read_settings(frame.payload, out)?,
            frame::PING => {
                let payload = frame.exactly::<8>()?;
                if !frame.has(frame::ACK) {
                    frame::put(out, frame::PING, frame::ACK, 0, &payload);
                }
            }
            frame::GOAWAY if frame.payload.len() < 8 => return Err(ErrorCode::FrameSize),
            frame::WINDOW_UPDATE => {
                let bytes = u32::from_be_bytes(frame.exactly()?) & frame::NUMBER_MAX;
                self.streams.widen(frame.stream, bytes, out)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn read_settings(&mut self, payload: &[u8], out: &mut Vec<u8>) -> Result<(), ErrorCode> {
        let (settings, []) = payload.as_chunks::<6>() else { return Err(ErrorCode::FrameSize) };
        for &[high, low, ref value @ ..] in settings {
            match (u16::from_be_bytes([high, low]), u32::from_be_bytes(*value)) {
                (setting::HEADER_TABLE_SIZE, _) => self.owes_table_size = true,
                (setting::ENABLE_PUSH, 2..) => return Err(ErrorCode::Protocol),
                (setting::MAX_FRAME_SIZE, ..0x4000 | 0x100_0000..) => {
                    return Err(ErrorCode::Protocol);
                }
                (setting::INITIAL_WINDOW_SIZE, bytes) => self.streams.set_initial_window(bytes)?,
                _ => {}
            }
        }
        if self.stage == Stage::FirstSettings {
            self.stage = Stage::Open;
        }
        frame::put(out, frame::SETTINGS, frame::ACK, 0, &[]);
        self.streams.send_bodies(out);
        Ok(())
    }

    /// Appends the response, and keeps for later what the client's windows do not admit. False if
    /// the stream has been reset instead.
    pub fn respond(
        &mut self,
        stream: u32,
        response: &Response<'_>,
        method: Method,
        date: &Date,
        out: &mut Vec<u8>,
    ) -> bool {
        let mut is_sent = false;
        self.streams.respond(stream, response::body(response, method), out, |ends_stream, out| {
            let start = frame::begin_headers(out);
            if std::mem::take(&mut self.owes_table_size) {
                out.push(hpack::NO_TABLE);
            }
            response::for_each_field(response, date, |name, value| hpack::encode(name, value, out));
            frame::end_headers(out, start, stream, ends_stream);
            is_sent = true;
        });
        is_sent
    }

    /// `unread` is what `read` has left of the input.
    pub fn awaits(&self, unread: &[u8]) -> Awaits {
        // A ping that is sent in two pieces must not count as a new request, and renew a deadline.
        let begins_request = frame::kind_of(unread) == Some(frame::HEADERS);
        if self.streams.has_unsent() {
            Awaits::Window
        } else if begins_request || self.unfinished.is_some() || !self.streams.is_empty() {
            Awaits::RestOfRequest
        } else {
            Awaits::NextRequest
        }
    }

    /// Whether any byte of a body has been written since the last call.
    pub fn take_progress(&mut self) -> bool {
        self.streams.take_progress()
    }

    /// Does nothing before the first request: a client that is sent away empty-handed reports a
    /// failure.
    pub fn ask_to_leave(&mut self, out: &mut Vec<u8>) {
        if self.stage == Stage::Open && self.streams.last_id() > 0 {
            self.stage = Stage::Leaving;
            frame::put_goaway(out, frame::NUMBER_MAX, ErrorCode::None);
        }
    }

    pub fn end(&mut self, error: ErrorCode, out: &mut Vec<u8>) {
        if std::mem::replace(&mut self.stage, Stage::Ended) != Stage::Ended {
            frame::put_goaway(out, self.streams.last_id(), error);
        }
    }
}

impl Flood {
    /// A request pays for one other frame, such as the empty one that ends its body, or the reset
    /// that some versions of curl send after every answer.
    fn count_request(&mut self) {
        self.frames = self.frames.saturating_sub(1);
    }

    fn count_other(
        &mut self,
        frame: &Frame<'_>,
        cancels_request: bool,
        steady_ms: u64,
    ) -> Result<(), ErrorCode> {
        if steady_ms >= self.since_ms + CONTROL_FRAMES_WINDOW_MS {
            *self = Self { frames: 0, since_ms: steady_ms };
        }
        self.frames += match frame.kind {
            // A busy client sends these at the pace of our responses, and they need no reply.
            frame::WINDOW_UPDATE => 0,
            frame::DATA => u32::from(frame.payload.len() < SMALL_DATA_BYTES),
            // This costs more than its request has paid, or opening and cancelling would be free.
            _ if cancels_request => 2,
            _ => 1,
        };
        if self.frames > CONTROL_FRAMES_MAX { Err(ErrorCode::EnhanceYourCalm) } else { Ok(()) }
    }
}
