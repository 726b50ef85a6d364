//! HTTP/2's frames and its numbers (RFC 9113).

pub const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
/// The default, which we never raise and which every client takes.
pub const PAYLOAD_BYTES_MAX: usize = 16_384;
pub const NUMBER_MAX: u32 = (1 << 31) - 1;

pub const DATA: u8 = 0;
pub const HEADERS: u8 = 1;
pub const PRIORITY: u8 = 2;
pub const RESET: u8 = 3;
pub const SETTINGS: u8 = 4;
pub const PUSH_PROMISE: u8 = 5;
pub const PING: u8 = 6;
pub const GO_AWAY: u8 = 7;
pub const WINDOW_UPDATE: u8 = 8;
pub const CONTINUATION: u8 = 9;

pub const END_STREAM: u8 = 0x01;
pub const ACK: u8 = 0x01;
pub const END_HEADERS: u8 = 0x04;
const PADDED: u8 = 0x08;
const HAS_PRIORITY: u8 = 0x20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    None = 0,
    Protocol = 1,
    FlowControl = 3,
    FrameSize = 6,
    RefusedStream = 7,
    Compression = 9,
    Excessive = 11,
}

pub struct Frame<'a> {
    pub kind: u8,
    pub flags: u8,
    pub stream: u32,
    pub payload: &'a [u8],
}

impl<'a> Frame<'a> {
    /// Advances `input` past one frame, if it is whole.
    pub fn take(input: &mut &'a [u8]) -> Result<Option<Self>, Fault> {
        let Some((&[a, b, c, kind, flags, ref stream @ ..], rest)) = input.split_first_chunk::<9>()
        else {
            return Ok(None);
        };
        let bytes = u32::from_be_bytes([0, a, b, c]) as usize;
        if bytes > PAYLOAD_BYTES_MAX {
            return Err(Fault::FrameSize);
        }
        Ok(rest.split_at_checked(bytes).map(|(payload, rest)| {
            *input = rest;
            Self { kind, flags, stream: u32::from_be_bytes(*stream) & NUMBER_MAX, payload }
        }))
    }

    /// The payload of DATA or HEADERS, without padding and priority.
    pub fn content(&self) -> Result<&'a [u8], Fault> {
        let mut content = self.payload;
        let padding = match self.flags & PADDED {
            0 => 0,
            _ => *content.split_off_first().ok_or(Fault::FrameSize)?,
        };
        let start = if self.kind == HEADERS && self.flags & HAS_PRIORITY != 0 { 5 } else { 0 };
        content
            .len()
            .checked_sub(padding.into())
            .and_then(|end| content.get(start..end))
            .ok_or(Fault::Protocol)
    }

    /// The payload of a frame that has a fixed size.
    pub fn exactly<const BYTES: usize>(&self) -> Result<[u8; BYTES], Fault> {
        self.payload.try_into().map_err(|_| Fault::FrameSize)
    }
}

pub fn put(out: &mut Vec<u8>, kind: u8, flags: u8, stream: u32, payload: &[u8]) {
    let ([_, a, b, c], [w, x, y, z]) = ((payload.len() as u32).to_be_bytes(), stream.to_be_bytes());
    out.extend_from_slice(&[a, b, c, kind, flags, w, x, y, z]);
    out.extend_from_slice(payload);
}

pub fn put_reset(out: &mut Vec<u8>, stream: u32, fault: Fault) {
    put(out, RESET, 0, stream, &(fault as u32).to_be_bytes());
}

pub fn put_go_away(out: &mut Vec<u8>, last_stream: u32, fault: Fault) {
    put(
        out,
        GO_AWAY,
        0,
        0,
        [last_stream.to_be_bytes(), (fault as u32).to_be_bytes()].as_flattened(),
    );
}
