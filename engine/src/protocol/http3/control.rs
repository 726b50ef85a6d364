//! The streams on which a client sends no request: its control stream, and the two of QPACK.

use super::{
    ErrorCode, Flow,
    frame::{self, Event, Number, Reader},
    qpack,
};
use crate::{limits::SETTINGS_BYTES_MAX, message::StreamEnd};

pub const CONTROL: u64 = 0;
const PUSH: u64 = 1;
const ENCODER: u64 = 2;
const DECODER: u64 = 3;
const NUMBER_BYTES_MAX: u64 = 8;

#[derive(Default)]
pub struct ControlStreams {
    /// Those whose type has not all come.
    untyped: Vec<(u64, Number)>,
    /// The stream of each type.
    typed: [Option<u64>; DECODER as usize + 1],
    frames: Reader,
    decoder: qpack::DecoderStream,
    has_settings: bool,
    /// These two are about pushes. We make none, but the numbers still have to go the right way.
    goaway_id: Option<u64>,
    max_push_id: u64,
}

impl ControlStreams {
    /// The error ends the connection.
    pub fn read(
        &mut self,
        stream: u64,
        mut bytes: &[u8],
        end: StreamEnd,
    ) -> Result<Flow, ErrorCode> {
        let known_type = self.typed.iter().position(|typed| *typed == Some(stream));
        let kind = match known_type {
            Some(kind) => kind as u64,
            None => match self.read_type(stream, &mut bytes, end) {
                None => return Ok(Flow::Read),
                Some(kind) if kind > DECODER => return Ok(Flow::Stop(ErrorCode::StreamCreation)),
                Some(PUSH) => return Err(ErrorCode::StreamCreation),
                Some(kind) => match self.typed[kind as usize].replace(stream) {
                    Some(_) => return Err(ErrorCode::StreamCreation),
                    None => kind,
                },
            },
        };
        match kind {
            CONTROL => self.read_frames(bytes)?,
            ENCODER => qpack::read_encoder_stream(bytes)?,
            _ => self.decoder.read(bytes)?,
        }
        if end == StreamEnd::NotYet { Ok(Flow::Read) } else { Err(ErrorCode::ClosedCriticalStream) }
    }

    fn read_type(&mut self, stream: u64, bytes: &mut &[u8], end: StreamEnd) -> Option<u64> {
        let at = self.untyped.iter().position(|(untyped, _)| *untyped == stream);
        let mut number = at.map(|at| self.untyped.swap_remove(at).1).unwrap_or_default();
        let kind = number.read(bytes);
        if kind.is_none() && end == StreamEnd::NotYet {
            self.untyped.push((stream, number));
        }
        kind
    }

    fn read_frames(&mut self, mut bytes: &[u8]) -> Result<(), ErrorCode> {
        while let Some(event) = self.frames.next(&mut bytes) {
            match event {
                Event::Begins { kind, bytes } => self.admit(kind, bytes)?,
                Event::Whole { kind: frame::SETTINGS, payload } => check_settings(&payload)?,
                Event::Whole { kind, payload } => self.read_push_id(kind, &payload)?,
                Event::Data(_) => unreachable!("no DATA frame is admitted"),
            }
        }
        Ok(())
    }

    fn admit(&mut self, kind: u64, bytes: u64) -> Result<(), ErrorCode> {
        let is_first = !std::mem::replace(&mut self.has_settings, true);
        match kind {
            frame::SETTINGS if is_first && bytes > SETTINGS_BYTES_MAX => {
                Err(ErrorCode::ExcessiveLoad)
            }
            frame::SETTINGS if is_first => Ok(()),
            _ if is_first => Err(ErrorCode::MissingSettings),
            frame::GOAWAY | frame::MAX_PUSH_ID | frame::CANCEL_PUSH => {
                if bytes > NUMBER_BYTES_MAX {
                    Err(ErrorCode::Frame)
                } else {
                    Ok(())
                }
            }
            _ if frame::is_known(kind) => Err(ErrorCode::FrameUnexpected),
            _ => Ok(()),
        }
    }

    fn read_push_id(&mut self, kind: u64, mut payload: &[u8]) -> Result<(), ErrorCode> {
        let id = frame::take_number(&mut payload).filter(|_| payload.is_empty());
        let id = id.ok_or(ErrorCode::Frame)?;
        let is_allowed = match kind {
            frame::GOAWAY => self.goaway_id.replace(id).is_none_or(|before| id <= before),
            frame::MAX_PUSH_ID => std::mem::replace(&mut self.max_push_id, id) <= id,
            // No push has been promised that could be cancelled.
            _ => false,
        };
        if is_allowed { Ok(()) } else { Err(ErrorCode::Id) }
    }
}

/// No setting changes what we send.
fn check_settings(mut payload: &[u8]) -> Result<(), ErrorCode> {
    let mut names = Vec::new();
    while !payload.is_empty() {
        let name = frame::take_number(&mut payload).ok_or(ErrorCode::Frame)?;
        frame::take_number(&mut payload).ok_or(ErrorCode::Frame)?;
        let is_of_http2 = matches!(name, 0x0 | 0x2..=0x5);
        if is_of_http2 || names.contains(&name) {
            return Err(ErrorCode::Settings);
        }
        names.push(name);
    }
    Ok(())
}
