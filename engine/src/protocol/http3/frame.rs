//! Frames (RFC 9114, section 7), read from a stream in whatever pieces it arrives.

use std::borrow::Cow;

pub const DATA: u64 = 0x0;
pub const HEADERS: u64 = 0x1;
pub const CANCEL_PUSH: u64 = 0x3;
pub const SETTINGS: u64 = 0x4;
pub const GOAWAY: u64 = 0x7;
pub const MAX_PUSH_ID: u64 = 0xd;

/// Whether a frame of this kind is an error where it has no meaning. That includes PUSH_PROMISE,
/// and the kinds that only HTTP/2 has.
pub fn is_known(kind: u64) -> bool {
    matches!(kind, 0x0..=0x9 | MAX_PUSH_ID)
}

/// A number of one to eight bytes (RFC 9000, section 16), of which some may have come.
#[derive(Default)]
pub struct Number {
    value: u64,
    missing_bytes: u8,
}

impl Number {
    /// `None` if `input` ends first.
    pub fn read(&mut self, input: &mut &[u8]) -> Option<u64> {
        if self.missing_bytes == 0 {
            let first = *input.split_off_first()?;
            self.value = u64::from(first & 0x3f);
            self.missing_bytes = (1 << (first >> 6)) - 1;
        }
        while self.missing_bytes > 0 {
            self.value = self.value << 8 | u64::from(*input.split_off_first()?);
            self.missing_bytes -= 1;
        }
        Some(self.value)
    }
}

pub fn take_number(input: &mut &[u8]) -> Option<u64> {
    Number::default().read(input)
}

pub fn put_number(number: u64, out: &mut Vec<u8>) {
    let size_bits = match number {
        ..0x40 => 0,
        0x40..0x4000 => 1,
        0x4000..0x4000_0000 => 2,
        _ => 3,
    };
    let start = out.len();
    out.extend_from_slice(&number.to_be_bytes()[8 - (1 << size_bits)..]);
    out[start] |= size_bits << 6;
}

pub fn put(kind: u64, payload: &[u8], out: &mut Vec<u8>) {
    put_number(kind, out);
    put_number(payload.len() as u64, out);
    out.extend_from_slice(payload);
}

/// The same for a payload that `write` appends to `out`.
pub fn put_with(kind: u64, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    put_number(kind, out);
    // A number may take more bytes than it needs, so four can be set aside for any length.
    let length_at = out.len();
    out.extend_from_slice(&[0; 4]);
    write(out);
    let bytes = (out.len() - length_at - 4) as u32;
    out[length_at..][..4].copy_from_slice(&(bytes | 0x8000_0000).to_be_bytes());
}

pub enum Event<'a> {
    /// A payload that is not `DATA` will be held until it is whole, so the caller has to refuse one
    /// that is too long.
    Begins {
        kind: u64,
        bytes: u64,
    },
    /// A piece of a `DATA` frame.
    Data(&'a [u8]),
    Whole {
        kind: u64,
        payload: Cow<'a, [u8]>,
    },
}

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Kind,
    Length {
        kind: u64,
    },
    Payload {
        kind: u64,
        left_bytes: u64,
    },
}

/// It passes over the frames that it does not know.
#[derive(Default)]
pub struct Reader {
    stage: Stage,
    number: Number,
    held: Vec<u8>,
}

impl Reader {
    /// `None` once `input` is used up.
    pub fn next<'a>(&mut self, input: &mut &'a [u8]) -> Option<Event<'a>> {
        loop {
            match self.stage {
                Stage::Kind => self.stage = Stage::Length { kind: self.number.read(input)? },
                Stage::Length { kind } => {
                    let bytes = self.number.read(input)?;
                    self.stage = Stage::Payload { kind, left_bytes: bytes };
                    return Some(Event::Begins { kind, bytes });
                }
                Stage::Payload { kind, left_bytes } => {
                    if input.is_empty() && left_bytes > 0 {
                        return None;
                    }
                    let piece = input.split_off(..left_bytes.min(input.len() as u64) as usize)?;
                    if let Some(event) = self.take_piece(kind, left_bytes, piece) {
                        return Some(event);
                    }
                }
            }
        }
    }

    fn take_piece<'a>(&mut self, kind: u64, left_bytes: u64, piece: &'a [u8]) -> Option<Event<'a>> {
        let left_bytes = left_bytes - piece.len() as u64;
        let is_last = left_bytes == 0;
        self.stage = if is_last { Stage::Kind } else { Stage::Payload { kind, left_bytes } };
        match kind {
            DATA => Some(Event::Data(piece)),
            _ if !is_known(kind) => None,
            _ if is_last && self.held.is_empty() => {
                Some(Event::Whole { kind, payload: piece.into() })
            }
            _ => {
                self.held.extend_from_slice(piece);
                is_last
                    .then(|| Event::Whole { kind, payload: std::mem::take(&mut self.held).into() })
            }
        }
    }

    /// Only there may a stream end.
    pub fn is_between_frames(&self) -> bool {
        matches!(self.stage, Stage::Kind) && self.number.missing_bytes == 0
    }

    pub fn held_bytes(&self) -> usize {
        self.held.len()
    }
}

#[test]
fn numbers_are_those_of_rfc_9000_appendix_a() {
    let examples: [(&[u8], u64); 4] = [
        (b"\xc2\x19\x7c\x5e\xff\x14\xe8\x8c", 151_288_809_941_952_652),
        (b"\x9d\x7f\x3e\x7d", 494_878_333),
        (b"\x7b\xbd", 15_293),
        (b"\x25", 37),
    ];
    for (bytes, number) in examples {
        let mut written = Vec::new();
        put_number(number, &mut written);
        assert_eq!(written, bytes);
        let mut reader = Number::default();
        let read: Vec<_> = bytes.chunks(1).filter_map(|mut byte| reader.read(&mut byte)).collect();
        assert_eq!(read, [number]);
    }
}
