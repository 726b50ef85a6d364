//! HTTP/2's frames and its numbers.

pub const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const HEADER_BYTES: usize = 9;
/// The default, which we never raise and which every client takes.
pub const PAYLOAD_BYTES_MAX: usize = 16_384;
/// The largest identifier of a stream, and the largest window.
pub const NUMBER_MAX: u32 = (1 << 31) - 1;

pub const DATA: u8 = 0;
pub const HEADERS: u8 = 1;
pub const PRIORITY: u8 = 2;
pub const RST_STREAM: u8 = 3;
pub const SETTINGS: u8 = 4;
pub const PUSH_PROMISE: u8 = 5;
pub const PING: u8 = 6;
pub const GOAWAY: u8 = 7;
pub const WINDOW_UPDATE: u8 = 8;
pub const CONTINUATION: u8 = 9;

pub const END_STREAM: u8 = 0x01;
pub const ACK: u8 = 0x01;
pub const END_HEADERS: u8 = 0x04;
const PADDED: u8 = 0x08;
const HAS_PRIORITY: u8 = 0x20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    None = 0,
    Protocol = 1,
    FlowControl = 3,
    StreamClosed = 5,
    FrameSize = 6,
    RefusedStream = 7,
    Compression = 9,
    EnhanceYourCalm = 11,
}

pub struct Frame<'a> {
    pub kind: u8,
    flags: u8,
    pub stream: u32,
    pub payload: &'a [u8],
}

impl<'a> Frame<'a> {
    /// Advances `input` past one frame, if it is whole.
    pub fn take(input: &mut &'a [u8]) -> Result<Option<Self>, ErrorCode> {
        let Some((header, rest)) = input.split_first_chunk::<HEADER_BYTES>() else {
            return Ok(None);
        };
        let &[high, middle, low, kind, flags, ref stream @ ..] = header;
        let bytes = u32::from_be_bytes([0, high, middle, low]) as usize;
        if bytes > PAYLOAD_BYTES_MAX {
            return Err(ErrorCode::FrameSize);
        }
        let Some((payload, rest)) = rest.split_at_checked(bytes) else { return Ok(None) };
        *input = rest;
        Ok(Some(Self { kind, flags, stream: stream_id(stream), payload }))
    }

    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// The payload of DATA, without its padding.
    pub fn data(&self) -> Result<&'a [u8], ErrorCode> {
        self.unpadded::<0>().map(|(_, data)| data)
    }

    /// The stream that HEADERS depends on, if it names one, and its piece of a field block.
    pub fn headers(&self) -> Result<(Option<u32>, &'a [u8]), ErrorCode> {
        if self.has(HAS_PRIORITY) {
            self.unpadded::<5>().map(|(priority, piece)| (Some(stream_id(priority)), piece))
        } else {
            self.data().map(|piece| (None, piece))
        }
    }

    /// The first `FIXED` bytes after the padding's length, and those between them and the padding.
    fn unpadded<const FIXED: usize>(&self) -> Result<(&'a [u8; FIXED], &'a [u8]), ErrorCode> {
        let mut payload = self.payload;
        let padding = match self.has(PADDED) {
            true => *payload.split_off_first().ok_or(ErrorCode::FrameSize)?,
            false => 0,
        };
        let (fixed, rest) = payload.split_first_chunk().ok_or(ErrorCode::FrameSize)?;
        let end = rest.len().checked_sub(padding.into()).ok_or(ErrorCode::Protocol)?;
        Ok((fixed, &rest[..end]))
    }

    /// The payload of a frame that has a fixed size.
    pub fn exactly<const BYTES: usize>(&self) -> Result<[u8; BYTES], ErrorCode> {
        self.payload.try_into().map_err(|_| ErrorCode::FrameSize)
    }
}

/// The kind of the frame that `input` starts with, whole or not.
pub fn kind_of(input: &[u8]) -> Option<u8> {
    input.get(3).copied()
}

/// Reads the identifier that `bytes` starts with.
pub fn stream_id<const BYTES: usize>(bytes: &[u8; BYTES]) -> u32 {
    u32::from_be_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) & NUMBER_MAX
}

fn header(kind: u8, flags: u8, stream: u32, payload_bytes: usize) -> [u8; HEADER_BYTES] {
    let mut header = [0, 0, 0, kind, flags, 0, 0, 0, 0];
    header[..3].copy_from_slice(&(payload_bytes as u32).to_be_bytes()[1..]);
    header[5..].copy_from_slice(&stream.to_be_bytes());
    header
}

pub fn put(out: &mut Vec<u8>, kind: u8, flags: u8, stream: u32, payload: &[u8]) {
    out.extend_from_slice(&header(kind, flags, stream, payload.len()));
    out.extend_from_slice(payload);
}

pub fn put_settings(out: &mut Vec<u8>, settings: &[(u16, u32)]) {
    out.extend_from_slice(&header(SETTINGS, 0, 0, settings.len() * 6));
    for (name, value) in settings {
        out.extend_from_slice(&name.to_be_bytes());
        out.extend_from_slice(&value.to_be_bytes());
    }
}

pub fn put_reset(out: &mut Vec<u8>, stream: u32, error: ErrorCode) {
    put(out, RST_STREAM, 0, stream, &(error as u32).to_be_bytes());
}

pub fn put_window_update(out: &mut Vec<u8>, stream: u32, bytes: usize) {
    put(out, WINDOW_UPDATE, 0, stream, &(bytes as u32).to_be_bytes());
}

pub fn put_goaway(out: &mut Vec<u8>, last_stream: u32, error: ErrorCode) {
    let payload = [last_stream.to_be_bytes(), (error as u32).to_be_bytes()];
    put(out, GOAWAY, 0, 0, payload.as_flattened());
}

/// Leaves room for a frame's header, so that a field block can be written in its final place.
pub fn begin_headers(out: &mut Vec<u8>) -> usize {
    out.extend_from_slice(&[0; HEADER_BYTES]);
    out.len() - HEADER_BYTES
}

/// Frames the field block that has been written since `begin_headers` gave `start`.
pub fn end_headers(out: &mut Vec<u8>, start: usize, stream: u32, ends_stream: bool) {
    let block_start = start + HEADER_BYTES;
    let overflow = out.split_off(out.len().min(block_start + PAYLOAD_BYTES_MAX));
    let end_stream = if ends_stream { END_STREAM } else { 0 };
    let end_headers = if overflow.is_empty() { END_HEADERS } else { 0 };
    let first = header(HEADERS, end_stream | end_headers, stream, out.len() - block_start);
    out[start..block_start].copy_from_slice(&first);
    let mut pieces = overflow.chunks(PAYLOAD_BYTES_MAX).peekable();
    while let Some(piece) = pieces.next() {
        let flags = if pieces.peek().is_none() { END_HEADERS } else { 0 };
        put(out, CONTINUATION, flags, stream, piece);
    }
}
