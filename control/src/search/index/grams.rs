//! A Bloom filter of every three and every four bytes in a bucket's text. Any part of a word can be
//! looked for in it, in any script.

use super::column::Record;

const BITS_LOG: u32 = 14;
pub const WORDS: usize = (1 << BITS_LOG) / 64;
/// More would only cost time: a long word is rare already.
const SOUGHT_BYTES_MAX: usize = 64;

#[derive(Clone, Copy)]
pub struct Grams {
    multiplier: u64,
}

/// The bits that a bucket has if it holds some text.
pub struct Sought(Vec<usize>);

impl Grams {
    pub fn random() -> Self {
        Self { multiplier: u64::from_ne_bytes(crate::random()) | 1 }
    }

    fn each_bit(self, text: &[u8], mut visit: impl FnMut(usize)) {
        let bit = |gram: u64| {
            let mixed = gram.wrapping_mul(self.multiplier);
            ((mixed ^ mixed >> 32).wrapping_mul(self.multiplier) >> (64 - BITS_LOG)) as usize
        };
        let mut last_four = 0u32;
        for (at, &byte) in text.iter().enumerate() {
            last_four = last_four << 8 | u32::from(byte);
            if at >= 2 {
                visit(bit(u64::from(last_four & 0xff_ffff)));
            }
            if at >= 3 {
                visit(bit(u64::from(last_four) | 1 << 32));
            }
        }
    }

    pub fn add(self, filter: &mut [u64; WORDS], text: &str) {
        self.each_bit(text.as_bytes(), |bit| filter[bit / 64] |= 1 << (bit % 64));
    }

    /// Every bucket may hold a text of under three bytes.
    pub fn sought(self, text: &str) -> Sought {
        let mut bits = Vec::new();
        // The ends of URLs differ, and their starts hardly do.
        let end = &text.as_bytes()[text.len().saturating_sub(SOUGHT_BYTES_MAX)..];
        self.each_bit(end, |bit| bits.push(bit));
        Sought(bits)
    }
}

impl Sought {
    pub fn may_be_in(&self, filter: Record<'_>) -> bool {
        self.0.iter().all(|bit| filter.word(bit / 64) >> (bit % 64) & 1 == 1)
    }
}
