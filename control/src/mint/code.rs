//! From an ID to its code: a keyed permutation, then Base62.

use siphasher::sip::SipHasher24;

const ALPHABET: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyz\
                              ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const UNGUESSABLE_CHARS: u32 = 22;
const ROUNDS: u64 = 8;
/// The IDs that get 7 characters. A tenth of those codes stay free, so that a guess can miss.
pub const SHORT_IDS: u64 = 62u64.pow(7) / 10 * 9;
pub const IDS: u64 = SHORT_IDS + 62u64.pow(8);

/// Distinct IDs below [`IDS`] give distinct codes under one key.
pub fn code(id: u64, key: &[u8; 16]) -> String {
    let (number, digits) = if id < SHORT_IDS { (id, 7) } else { (id - SHORT_IDS, 8) };
    base62(permute(number, 62u64.pow(digits), key).into(), digits)
}

/// 128 random bits.
pub fn unguessable() -> String {
    base62(u128::from_le_bytes(crate::random()), UNGUESSABLE_CHARS)
}

pub(crate) fn base62(mut number: u128, digits: u32) -> String {
    let digit = |_| {
        // A code's number fits 64 bits, where dividing is several times as fast.
        let rest = u64::try_from(number).map_or_else(|_| number / 62, |it| (it / 62).into());
        let value = number - rest * 62;
        number = rest;
        char::from(ALPHABET[value as usize])
    };
    (0..digits).map(digit).collect()
}

/// A Feistel network permutes a power of four. Repeating it until the result is below `size`
/// (cycle walking) makes that a permutation of `0..size`.
fn permute(mut number: u64, size: u64, key: &[u8; 16]) -> u64 {
    let half_bits = size.next_power_of_two().ilog2().div_ceil(2);
    let mask = (1 << half_bits) - 1;
    let hasher = SipHasher24::new_with_key(key);
    loop {
        let (mut left, mut right) = (number >> half_bits, number & mask);
        for round in 0..ROUNDS {
            let mixed =
                hasher.hash(&(u64::from(half_bits) << 56 | round << 48 | right).to_le_bytes());
            (left, right) = (right, left ^ (mixed & mask));
        }
        number = left << half_bits | right;
        if number < size {
            return number;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_a_permutation_that_depends_on_the_key() {
        for size in [62, 62 * 62, 5000] {
            let [mut one, other] = [1, 2]
                .map(|key| (0..size).map(|id| permute(id, size, &[key; 16])).collect::<Vec<_>>());
            assert!(one != other && !one.is_sorted());
            one.sort_unstable();
            assert!(one.into_iter().eq(0..size));
        }
    }

    #[test]
    fn base62_starts_with_the_lowest_digit() {
        assert_eq!(base62(61 + 10 * 62, 3), "Za0");
        assert_eq!(base62(62u128.pow(12) + 36, 13), "A000000000001");
    }

    #[test]
    fn widens_to_eight_characters() {
        assert_eq!(
            [0, SHORT_IDS - 1, SHORT_IDS, IDS - 1].map(|id| code(id, &[7; 16]).len()),
            [7, 7, 8, 8]
        );
    }
}
