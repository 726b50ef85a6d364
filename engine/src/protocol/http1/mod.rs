//! HTTP/1.0 and 1.1: telling the requests of one connection apart, and skipping their bodies.

mod chunked;
mod head;
mod response;

pub use head::Persistence;
pub use response::encode;

use crate::{
    limits::BODY_BYTES_MAX,
    message::{Request, Status},
};
use chunked::{Chunked, Progress};
use head::{Framing, Head, Parsed};
use std::mem::MaybeUninit;

/// What the next bytes of a connection are.
#[derive(Default)]
pub enum Decoder {
    #[default]
    Head,
    /// This many bytes of a body whose request has been passed on.
    Body(u64),
    Chunked(Box<ChunkedRequest>),
}

/// It is passed on only when its body's framing has proved valid.
pub struct ChunkedRequest {
    head: Box<[u8]>,
    body: Chunked,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub head_bytes_max: usize,
    /// The connection is to end with the last request that has arrived.
    pub draining: bool,
}

pub enum Step {
    NeedsInput,
    Continue,
    /// The request just passed on is the last. With `cut_off`, the client may have more to send.
    Last {
        cut_off: bool,
    },
    /// The connection is to end with this status.
    Refused(Status),
}

impl Decoder {
    /// Takes one head, or a piece of a body, from `input`, which must not be empty.
    #[inline(always)]
    pub fn read(
        &mut self,
        input: &mut &[u8],
        options: Options,
        on_request: impl FnOnce(&Request<'_>, Persistence),
    ) -> Step {
        match self {
            Self::Head if matches!(input[0], b'\r' | b'\n') => {
                *input = &input[1..];
                Step::Continue
            }
            Self::Head => self.read_head(input, options, on_request),
            Self::Body(left) => {
                let skipped = (*left).min(input.len() as u64);
                *input = &input[skipped as usize..];
                *self = if *left == skipped { Self::Head } else { Self::Body(*left - skipped) };
                Step::Continue
            }
            Self::Chunked(_) => self.read_chunked(input, options, on_request),
        }
    }

    #[inline(always)]
    fn read_head(
        &mut self,
        input: &mut &[u8],
        options: Options,
        on_request: impl FnOnce(&Request<'_>, Persistence),
    ) -> Step {
        let mut slots = [const { MaybeUninit::uninit() }; _];
        let head = match head::parse(input, options.head_bytes_max, &mut slots) {
            Parsed::Whole(head) => head,
            Parsed::Partial => return Step::NeedsInput,
            Parsed::Refused(status) => return Step::Refused(status),
        };
        let (text, rest) = input.split_at(head.bytes);
        let cut_off = match head.framing {
            Framing::Length(0) => options.draining && rest.is_empty(),
            _ if head.expects_continue => true,
            Framing::Length(bytes) => {
                *self = Self::Body(bytes);
                bytes > BODY_BYTES_MAX || options.draining || head.persistence == Persistence::Close
            }
            Framing::Chunked => {
                let request = ChunkedRequest { head: text.into(), body: Chunked::default() };
                *self = Self::Chunked(Box::new(request));
                *input = rest;
                return Step::Continue;
            }
        };
        let step = pass_on(&head, cut_off, on_request);
        *input = rest;
        step
    }

    #[cold]
    fn read_chunked(
        &mut self,
        input: &mut &[u8],
        options: Options,
        on_request: impl FnOnce(&Request<'_>, Persistence),
    ) -> Step {
        let Self::Chunked(request) = self else { unreachable!("the caller has matched it") };
        let (body_bytes, cut_off) = match request.body.skip(input) {
            Progress::More => {
                *input = &[];
                return Step::Continue;
            }
            Progress::Ended(bytes) => (bytes, options.draining),
            Progress::TooLong => (input.len(), true),
            Progress::Malformed => return Step::Refused(Status::BadRequest),
        };
        *input = &input[body_bytes..];
        let text = std::mem::take(&mut request.head);
        *self = Self::Head;
        let mut slots = [const { MaybeUninit::uninit() }; _];
        let Parsed::Whole(head) = head::parse(&text, options.head_bytes_max, &mut slots) else {
            unreachable!("the same bytes have been parsed before");
        };
        pass_on(&head, cut_off, on_request)
    }

    /// Whether a request has begun that has not been passed on, given the bytes that `read` left.
    pub fn owes_request(&self, unread: &[u8]) -> bool {
        match self {
            Self::Head => !unread.is_empty(),
            Self::Body(_) => false,
            Self::Chunked(_) => true,
        }
    }
}

#[inline(always)]
fn pass_on(
    head: &Head<'_>,
    cut_off: bool,
    on_request: impl FnOnce(&Request<'_>, Persistence),
) -> Step {
    let persistence = if cut_off { Persistence::Close } else { head.persistence };
    on_request(&head.request, persistence);
    if persistence == Persistence::Close { Step::Last { cut_off } } else { Step::Continue }
}
