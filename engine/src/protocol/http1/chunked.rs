//! Reading through a chunked body, strictly.

use crate::limits::BODY_BYTES_MAX;

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    SizeStart,
    Size,
    AfterSize,
    Extension,
    SizeLineFeed,
    Data,
    DataReturn,
    DataLineFeed,
    TrailerStart,
    TrailerName,
    TrailerValue,
    TrailerLineFeed,
    LastLineFeed,
}

#[derive(Default)]
pub struct Chunked {
    state: State,
    chunk_bytes: u64,
    body_bytes: u64,
}

pub enum Progress {
    /// All of the input belonged to the body, and more is to come.
    More,
    /// The body ended after this many bytes of the input.
    Ended(usize),
    TooLong,
    Malformed,
}

impl Chunked {
    /// `on_data` gets the body's own bytes, piece by piece.
    pub fn read(&mut self, input: &[u8], mut on_data: impl FnMut(&[u8])) -> Progress {
        use State::*;
        let mut at = 0;
        while let Some(&byte) = input.get(at) {
            let mut step = 1;
            self.state = match (self.state, byte) {
                // One more digit must not overflow the size.
                (SizeStart | Size, _)
                    if byte.is_ascii_hexdigit() && self.chunk_bytes >> 60 == 0 =>
                {
                    self.chunk_bytes =
                        self.chunk_bytes << 4 | char::from(byte).to_digit(16).map_or(0, u64::from);
                    Size
                }
                (Size | AfterSize, b' ' | b'\t') => AfterSize,
                (Size | AfterSize, b';') => Extension,
                (Size | Extension, b'\r') => SizeLineFeed,
                (Extension | TrailerValue, b'\t' | b' '..=b'~' | 0x80..) => self.state,
                (SizeLineFeed, b'\n') if self.chunk_bytes == 0 => TrailerStart,
                (SizeLineFeed, b'\n') => Data,
                (Data, _) => {
                    step = self.chunk_bytes.min((input.len() - at) as u64);
                    on_data(&input[at..][..step as usize]);
                    self.chunk_bytes -= step;
                    if self.chunk_bytes == 0 { DataReturn } else { Data }
                }
                (DataReturn, b'\r') => DataLineFeed,
                (DataLineFeed, b'\n') => SizeStart,
                (TrailerStart, b'\r') => LastLineFeed,
                (TrailerName, b':') => TrailerValue,
                (TrailerStart | TrailerName, b'!'..=b'9' | b';'..=b'~') => TrailerName,
                (TrailerValue, b'\r') => TrailerLineFeed,
                (TrailerLineFeed, b'\n') => TrailerStart,
                (LastLineFeed, b'\n') => return Progress::Ended(at + 1),
                _ => return Progress::Malformed,
            };
            at += step as usize;
            self.body_bytes += step;
            if self.body_bytes > BODY_BYTES_MAX {
                return Progress::TooLong;
            }
        }
        Progress::More
    }
}
