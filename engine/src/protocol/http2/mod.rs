//! One HTTP/2 connection: frames go in, and requests and frames come out.
//!
//! A request is answered from its fields alone. Its body is read through and dropped: RFC 9113
//! allows a reset to stop it, but curl 7 takes that for a failure.

mod frame;
mod hpack;
mod huffman;
pub(crate) mod request;
mod streams;

pub use frame::Fault;
pub use hpack::Fields;

use crate::limits::{CONTROL_FRAMES_MAX, CONTROL_FRAMES_WINDOW_MS, STREAMS_MAX};
use frame::Frame;
use streams::Streams;

mod setting {
    pub const TABLE_BYTES: u16 = 1;
    pub const PUSH: u16 = 2;
    pub const STREAMS: u16 = 3;
    pub const WINDOW: u16 = 4;
    pub const FRAME_BYTES: u16 = 5;
    pub const FIELD_BYTES: u16 = 6;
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
    /// This stream's request is in the `Fields`.
    Request(u32),
}

#[derive(Default)]
pub struct Session {
    stage: Stage,
    head_bytes_max: usize,
    decoder: hpack::Decoder,
    pub streams: Streams,
    last_stream: u32,
    /// A block of fields that goes on in the next frame: its stream and its bytes.
    unfinished: Option<(u32, Vec<u8>)>,
    /// How many frames brought no request since when.
    control_frames: (u32, u64),
}

impl Session {
    pub fn new(head_bytes_max: usize, out: &mut Vec<u8>) -> Self {
        let mut settings = Vec::new();
        for (name, value) in
            [(setting::STREAMS, STREAMS_MAX), (setting::FIELD_BYTES, head_bytes_max)]
        {
            settings.extend(name.to_be_bytes().into_iter().chain((value as u32).to_be_bytes()));
        }
        frame::put(out, frame::SETTINGS, 0, 0, &settings);
        Self { head_bytes_max, ..Self::default() }
    }

    /// Takes one frame from `input`. After a fault, the caller ends the connection with it.
    pub fn read(
        &mut self,
        input: &mut &[u8],
        fields: &mut Fields,
        steady_ms: u64,
        out: &mut Vec<u8>,
    ) -> Result<Step, Fault> {
        if self.stage == Stage::Preface {
            match input.strip_prefix(frame::PREFACE) {
                Some(rest) => (*input, self.stage) = (rest, Stage::FirstSettings),
                None if frame::PREFACE.starts_with(input) => return Ok(Step::NeedsInput),
                None => return Err(Fault::Protocol),
            }
        }
        let Some(frame) = Frame::take(input)? else { return Ok(Step::NeedsInput) };
        self.check_place(&frame)?;
        let request = match frame.kind {
            frame::HEADERS | frame::CONTINUATION => self.read_fields(&frame, fields, out)?,
            _ => self.read_control(&frame, out).map(|()| None)?,
        };
        if let Some(stream) = request {
            // It earns one, such as the empty frame that ends its body.
            self.control_frames.0 = self.control_frames.0.saturating_sub(1);
            return Ok(Step::Request(stream));
        }
        if steady_ms >= self.control_frames.1 + CONTROL_FRAMES_WINDOW_MS {
            self.control_frames = (0, steady_ms);
        }
        self.control_frames.0 += match frame.kind {
            // A busy client sends these at the pace of our answers, and they cost no reply.
            frame::WINDOW_UPDATE => 0,
            frame::DATA => u32::from(frame.payload.len() < 1024),
            // More than its request has earned, or opening and resetting would be free.
            frame::RESET => 2,
            _ => 1,
        };
        if self.control_frames.0 > CONTROL_FRAMES_MAX {
            Err(Fault::Excessive)
        } else {
            Ok(Step::Continue)
        }
    }

    /// Whether a frame of this kind may come now, and on this stream.
    fn check_place(&self, frame: &Frame<'_>) -> Result<(), Fault> {
        let was_opened = frame.stream % 2 == 1 && frame.stream <= self.last_stream;
        let fits = match (frame.kind, &self.unfinished) {
            (kind, Some((stream, ..))) => kind == frame::CONTINUATION && frame.stream == *stream,
            (frame::SETTINGS, _) => frame.stream == 0,
            _ if self.stage == Stage::FirstSettings => false,
            (frame::CONTINUATION | frame::PUSH_PROMISE, _) => false,
            (frame::HEADERS, _) => frame.stream % 2 == 1,
            (frame::DATA | frame::RESET, _) => was_opened,
            (frame::WINDOW_UPDATE, _) => was_opened || frame.stream == 0,
            (frame::PING | frame::GO_AWAY, _) => frame.stream == 0,
            (frame::PRIORITY, _) => frame.stream != 0,
            _ => true,
        };
        if fits { Ok(()) } else { Err(Fault::Protocol) }
    }

    /// Gives the stream, if the frame ends the fields of a new request.
    fn read_fields(
        &mut self,
        frame: &Frame<'_>,
        fields: &mut Fields,
        out: &mut Vec<u8>,
    ) -> Result<Option<u32>, Fault> {
        let piece = if frame.kind == frame::HEADERS { frame.content()? } else { frame.payload };
        let (stream, mut joined) = self.unfinished.take().unwrap_or((frame.stream, Vec::new()));
        let ends = frame.flags & frame::END_HEADERS != 0;
        if !ends || !joined.is_empty() {
            joined.extend_from_slice(piece);
        }
        // With some room above the limit, a head that is merely too large gets its 431.
        if joined.len() > self.head_bytes_max + frame::PAYLOAD_BYTES_MAX {
            return Err(Fault::Excessive);
        }
        if !ends {
            self.unfinished = Some((stream, joined));
            return Ok(None);
        }
        let block = if joined.is_empty() { piece } else { &joined };
        self.decoder.decode(block, self.head_bytes_max, fields).ok_or(Fault::Compression)?;
        if stream <= self.last_stream {
            // Only trailers can come on an old stream.
            let is_trailer = fields.iter().all(|(name, _)| !name.starts_with(b":"));
            return if is_trailer { Ok(None) } else { Err(Fault::Protocol) };
        }
        self.last_stream = stream;
        Ok(self.streams.open(stream, out).then_some(stream))
    }

    fn read_control(&mut self, frame: &Frame<'_>, out: &mut Vec<u8>) -> Result<(), Fault> {
        let is_ack = frame.flags & frame::ACK != 0;
        match frame.kind {
            frame::DATA if !frame.payload.is_empty() => {
                frame.content()?;
                for stream in [0]
                    .into_iter()
                    .chain((frame.flags & frame::END_STREAM == 0).then_some(frame.stream))
                {
                    frame::put(
                        out,
                        frame::WINDOW_UPDATE,
                        0,
                        stream,
                        &(frame.payload.len() as u32).to_be_bytes(),
                    );
                }
            }
            frame::PRIORITY => _ = frame.exactly::<5>()?,
            frame::RESET => frame.exactly::<4>().map(|_| self.streams.forget(frame.stream))?,
            frame::SETTINGS if is_ack => _ = frame.exactly::<0>()?,
            frame::SETTINGS => self.read_settings(frame.payload, out)?,
            frame::PING if !is_ack => {
                frame::put(out, frame::PING, frame::ACK, 0, &frame.exactly::<8>()?)
            }
            frame::WINDOW_UPDATE => self.streams.widen(
                frame.stream,
                u32::from_be_bytes(frame.exactly()?) & frame::NUMBER_MAX,
                out,
            )?,
            _ => {}
        }
        Ok(())
    }

    fn read_settings(&mut self, payload: &[u8], out: &mut Vec<u8>) -> Result<(), Fault> {
        let (settings, []) = payload.as_chunks::<6>() else { return Err(Fault::FrameSize) };
        for &[high, low, ref value @ ..] in settings {
            match (u16::from_be_bytes([high, low]), u32::from_be_bytes(*value)) {
                (setting::TABLE_BYTES, _) => self.streams.owes_table_size = true,
                (setting::PUSH, 2..) | (setting::FRAME_BYTES, ..0x4000 | 0x100_0000..) => {
                    return Err(Fault::Protocol);
                }
                (setting::WINDOW, 0x8000_0000..) => return Err(Fault::FlowControl),
                (setting::WINDOW, bytes) => self.streams.first_window = bytes.into(),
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

    /// Not before the first request: a client that is sent away empty-handed reports a failure.
    pub fn ask_to_leave(&mut self, out: &mut Vec<u8>) {
        if self.stage == Stage::Open && self.last_stream > 0 {
            self.stage = Stage::Leaving;
            frame::put_go_away(out, frame::NUMBER_MAX, Fault::None);
        }
    }

    pub fn end(&mut self, fault: Fault, out: &mut Vec<u8>) {
        if std::mem::replace(&mut self.stage, Stage::Ended) != Stage::Ended {
            frame::put_go_away(out, self.last_stream, fault);
        }
    }
}
