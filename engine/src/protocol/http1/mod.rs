//! HTTP/1.0 and 1.1: telling the requests of one connection apart, and reading through their bodies.

mod chunked;
mod head;
mod response;

pub use head::Persistence;
pub use response::encode;

use crate::{
    limits::{BODY_BYTES_MAX, FORM_BYTES_MAX},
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
    Held(Box<HeldRequest>),
}

/// It is passed on only at the end of its body: that may be a form, or its framing may be invalid.
pub struct HeldRequest {
    head: Box<[u8]>,
    body: Body,
    /// `None` if the body is no form, or too long for one.
    form: Option<Vec<u8>>,
}

enum Body {
    /// So many bytes are to come.
    Sized(usize),
    Chunked(Chunked),
}

impl HeldRequest {
    fn read(&mut self, input: &[u8]) -> Progress {
        let mut keep = |data: &[u8]| {
            self.form.take_if(|form| form.len() + data.len() > FORM_BYTES_MAX);
            if let Some(form) = &mut self.form {
                form.extend_from_slice(data);
            }
        };
        match &mut self.body {
            Body::Chunked(chunked) => chunked.read(input, keep),
            Body::Sized(left) => {
                let bytes = input.len().min(*left);
                keep(&input[..bytes]);
                *left -= bytes;
                if *left == 0 { Progress::Ended(bytes) } else { Progress::More }
            }
        }
    }
}

/// Tells a client that has sent `Expect: 100-continue` to send its body.
pub const CONTINUE: &[u8] = b"HTTP/1.1 100 Continue\r\n\r\n";

#[derive(Clone, Copy)]
pub struct Options {
    pub head_bytes_max: usize,
    /// The connection is to end with the last request that has arrived.
    pub draining: bool,
    /// Some link may have a password, so a short POST waits for its body.
    pub reads_forms: bool,
}

pub enum Step {
    NeedsInput,
    Continue,
    /// The client waits for [`CONTINUE`] before it sends its form.
    Expected,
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
            Self::Held(_) => self.read_held(input, options, on_request),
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
        let mut head = Head::BLANK;
        match head::parse(input, options.head_bytes_max, &mut slots, &mut head) {
            Parsed::Whole => {}
            Parsed::Partial => return Step::NeedsInput,
            Parsed::Refused(status) => return Step::Refused(status),
        }
        let mut rest = &input[head.request.text.len()..];
        let is_form = |body_bytes| options.reads_forms && head.request.may_be_form(body_bytes);
        let cut_off = match head.framing {
            Framing::Length(0) => options.draining && rest.is_empty(),
            Framing::Length(bytes) if is_form(Some(bytes)) => {
                let Some((form, behind)) = rest.split_at_checked(bytes as usize) else {
                    *input = rest;
                    return self.hold(&head, Body::Sized(bytes as usize), true);
                };
                head.request.form = form;
                rest = behind;
                options.draining
            }
            Framing::Chunked if is_form(None) || !head.expects_continue => {
                *input = rest;
                return self.hold(&head, Body::Chunked(Chunked::default()), is_form(None));
            }
            Framing::Length(bytes) if !head.expects_continue => {
                *self = Self::Body(bytes);
                bytes > BODY_BYTES_MAX || options.draining || head.persistence == Persistence::Close
            }
            _ => true,
        };
        let step = pass_on(&head, cut_off, on_request);
        *input = rest;
        step
    }

    #[cold]
    fn hold(&mut self, head: &Head<'_>, body: Body, is_form: bool) -> Step {
        let form = is_form.then(Vec::new);
        *self = Self::Held(Box::new(HeldRequest { head: head.request.text.into(), body, form }));
        if head.expects_continue { Step::Expected } else { Step::Continue }
    }

    #[cold]
    fn read_held(
        &mut self,
        input: &mut &[u8],
        options: Options,
        on_request: impl FnOnce(&Request<'_>, Persistence),
    ) -> Step {
        let Self::Held(request) = self else { unreachable!("the caller has matched it") };
        let (body_bytes, cut_off) = match request.read(input) {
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
        let form = request.form.take().unwrap_or_default();
        *self = Self::Head;
        let mut slots = [const { MaybeUninit::uninit() }; _];
        let mut head = Head::BLANK;
        let parsed = head::parse(&text, options.head_bytes_max, &mut slots, &mut head);
        assert!(parsed == Parsed::Whole, "the same bytes have been parsed before");
        head.request.form = &form;
        pass_on(&head, cut_off, on_request)
    }

    /// Whether a request has begun that has not been passed on, given the bytes that `read` left.
    pub fn owes_request(&self, unread: &[u8]) -> bool {
        match self {
            Self::Head => !unread.is_empty(),
            Self::Body(_) => false,
            Self::Held(_) => true,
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
