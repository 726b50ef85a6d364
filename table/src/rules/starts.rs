//! A filter on the first segment of a path, which spares most misses the walk through the trie.

use crate::pattern::Part;

/// 32 KiB: with 10,000 rules, one miss in 25 gets past.
const BITS: usize = 1 << 18;

#[derive(Default)]
pub struct Starts {
    /// Empty until there is a rule.
    bits: Vec<u64>,
    /// Some rule has a wildcard in its first segment.
    any: bool,
}

/// Letter case does not change it.
fn bit(segment: impl Iterator<Item = u8>) -> usize {
    let hash = segment.fold(0u64, |hash, byte| {
        (hash ^ u64::from(byte | 0x20)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    (hash >> (64 - BITS.ilog2())) as usize
}

impl Starts {
    pub fn add(&mut self, parts: &[Part<'_>]) {
        let mut segment = Vec::new();
        for part in parts {
            match *part {
                Part::Byte(b'/') => break,
                Part::Byte(byte) => segment.push(byte),
                Part::Placeholder(_) | Part::Splat => {
                    self.any = true;
                    return;
                }
            }
        }
        let bit = bit(segment.into_iter());
        self.bits.resize(BITS / 64, 0);
        self.bits[bit / 64] |= 1 << (bit % 64);
    }

    /// False only if no rule matches `sent`, a path that is still percent-encoded.
    #[inline]
    pub fn may_match(&self, sent: &[u8]) -> bool {
        let first = || sent.iter().copied().take_while(|&byte| byte != b'/');
        let is_set = |bit: usize| self.bits[bit / 64] >> (bit % 64) & 1 == 1;
        self.any
            || (!self.bits.is_empty() && (first().any(|byte| byte == b'%') || is_set(bit(first()))))
    }
}
