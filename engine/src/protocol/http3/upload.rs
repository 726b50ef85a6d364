//! The client's side of a request's stream: fields, then perhaps a body and trailers.

use super::{
    ErrorCode,
    frame::{self, Event, Reader},
    qpack,
};
use crate::{
    limits::{BODY_BYTES_MAX, FORM_BYTES_MAX, HEADERS_MAX},
    message::{Request, Status, StreamEnd},
    protocol::fields::{
        Fields,
        request::{self, Parsed},
    },
};

pub type OnRequest<'a> = dyn FnMut(Result<&Request<'_>, Status>) + 'a;

#[derive(Clone, Copy)]
pub struct Options {
    pub head_bytes_max: usize,
    /// Some link may have a password, so a short POST waits for its body.
    pub reads_forms: bool,
}

/// Why no more of a stream is read.
pub enum Halt {
    /// The request has been passed on, and is answered without the rest.
    Enough,
    Stream(ErrorCode),
    Connection(ErrorCode),
}

#[derive(Default)]
enum Stage {
    #[default]
    Fields,
    Body,
    Trailers,
}

/// A POST that is held until its body has come, since that may carry a password.
struct Form {
    fields: Fields,
    body: Vec<u8>,
}

#[derive(Default)]
pub struct Upload {
    frames: Reader,
    stage: Stage,
    content_length: Option<u64>,
    received_bytes: u64,
    form: Option<Box<Form>>,
}

impl Upload {
    /// Calls `on_request` once in the life of a stream, at most.
    pub fn read(
        &mut self,
        mut bytes: &[u8],
        end: StreamEnd,
        options: Options,
        fields: &mut Fields,
        on_request: &mut OnRequest<'_>,
    ) -> Result<(), Halt> {
        if end == StreamEnd::Reset {
            let is_whole = self.has_asked();
            return if is_whole { Ok(()) } else { Err(Halt::Stream(ErrorCode::RequestIncomplete)) };
        }
        while let Some(event) = self.frames.next(&mut bytes) {
            match event {
                Event::Begins { kind, bytes } => self.admit(kind, bytes, options, on_request)?,
                Event::Data(data) => self.read_body(data, on_request)?,
                Event::Whole { payload, .. } => {
                    qpack::decode(&payload, options.head_bytes_max, fields)
                        .ok_or(Halt::Connection(ErrorCode::Decompression))?;
                    self.read_fields(fields, options, on_request)?;
                }
            }
        }
        if end == StreamEnd::Finished { self.end(on_request) } else { Ok(()) }
    }

    pub fn has_asked(&self) -> bool {
        !matches!(self.stage, Stage::Fields) && self.form.is_none()
    }

    pub fn held_bytes(&self) -> usize {
        let form_bytes = |form: &Form| form.fields.size_bytes() + form.body.len();
        self.frames.held_bytes() + self.form.as_deref().map_or(0, form_bytes)
    }

    fn admit(
        &mut self,
        kind: u64,
        bytes: u64,
        options: Options,
        on_request: &mut OnRequest<'_>,
    ) -> Result<(), Halt> {
        // Compression adds a few bytes to each field that it cannot shorten.
        let is_too_long = bytes > (options.head_bytes_max + 8 * HEADERS_MAX) as u64;
        match (kind, &self.stage) {
            (frame::HEADERS, Stage::Fields) if is_too_long => {
                on_request(Err(Status::HeadTooLarge));
                Err(Halt::Enough)
            }
            (frame::HEADERS, Stage::Body) if is_too_long => {
                Err(Halt::Stream(ErrorCode::ExcessiveLoad))
            }
            (frame::HEADERS, Stage::Fields | Stage::Body) | (frame::DATA, Stage::Body) => Ok(()),
            _ if frame::is_known(kind) => Err(Halt::Connection(ErrorCode::FrameUnexpected)),
            _ => Ok(()),
        }
    }

    fn read_fields(
        &mut self,
        fields: &Fields,
        options: Options,
        on_request: &mut OnRequest<'_>,
    ) -> Result<(), Halt> {
        let malformed = Err(Halt::Stream(ErrorCode::Message));
        if matches!(self.stage, Stage::Body) {
            self.stage = Stage::Trailers;
            return if request::are_trailers(fields) { Ok(()) } else { malformed };
        }
        self.stage = Stage::Body;
        let mut slots = [httparse::EMPTY_HEADER; HEADERS_MAX];
        match request::parse(fields, &mut slots) {
            Parsed::Sound { request, content_length } => {
                self.content_length = content_length;
                if options.reads_forms && request.may_be_form(content_length) {
                    self.form = Some(Box::new(Form { fields: fields.clone(), body: Vec::new() }));
                } else {
                    on_request(Ok(&request));
                }
            }
            Parsed::Refused(status) => on_request(Err(status)),
            Parsed::Malformed => return malformed,
        }
        Ok(())
    }

    fn read_body(&mut self, data: &[u8], on_request: &mut OnRequest<'_>) -> Result<(), Halt> {
        self.received_bytes += data.len() as u64;
        if self.content_length.is_some_and(|declared| self.received_bytes > declared) {
            return Err(Halt::Stream(ErrorCode::Message));
        }
        if let Some(form) = self.form.take_if(|_| self.received_bytes > FORM_BYTES_MAX as u64) {
            request::with_form(&form.fields, &[], |request| on_request(Ok(request)));
        }
        if let Some(form) = &mut self.form {
            form.body.extend_from_slice(data);
        }
        if self.received_bytes > BODY_BYTES_MAX { Err(Halt::Enough) } else { Ok(()) }
    }

    fn end(&mut self, on_request: &mut OnRequest<'_>) -> Result<(), Halt> {
        if !self.frames.is_between_frames() {
            return Err(Halt::Connection(ErrorCode::Frame));
        }
        if matches!(self.stage, Stage::Fields) {
            return Err(Halt::Stream(ErrorCode::RequestIncomplete));
        }
        if self.content_length.is_some_and(|declared| self.received_bytes < declared) {
            return Err(Halt::Stream(ErrorCode::Message));
        }
        if let Some(form) = self.form.take() {
            request::with_form(&form.fields, &form.body, |request| on_request(Ok(request)));
        }
        Ok(())
    }
}
