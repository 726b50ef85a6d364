//! HPACK's Huffman code (RFC 7541, appendix B). It is canonical, so its lengths define it.

/// In bits, for each byte and then for the end-of-string symbol.
const LENGTHS: [u8; 257] = [
    13, 23, 28, 28, 28, 28, 28, 28, 28, 24, 30, 28, 28, 30, 28, 28, 28, 28, 28, 28, 28, 28, 30, 28,
    28, 28, 28, 28, 28, 28, 28, 28, 6, 10, 10, 12, 13, 6, 8, 11, 10, 10, 8, 11, 8, 6, 6, 6, 5, 5,
    5, 6, 6, 6, 6, 6, 6, 6, 7, 8, 15, 6, 12, 10, 13, 6, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7,
    7, 7, 7, 7, 7, 7, 7, 7, 8, 7, 8, 13, 19, 13, 14, 6, 15, 5, 6, 5, 6, 5, 6, 6, 6, 5, 7, 7, 6, 6,
    6, 5, 6, 7, 6, 5, 5, 6, 7, 7, 7, 7, 7, 15, 11, 14, 13, 28, 20, 22, 20, 20, 22, 22, 22, 23, 22,
    23, 23, 23, 23, 23, 24, 23, 24, 24, 22, 23, 24, 23, 23, 23, 23, 21, 22, 23, 22, 23, 23, 24, 22,
    21, 20, 22, 22, 23, 23, 21, 23, 22, 22, 24, 21, 22, 23, 23, 21, 21, 22, 21, 23, 22, 23, 23, 20,
    22, 22, 22, 23, 22, 22, 23, 26, 26, 20, 19, 22, 23, 22, 25, 26, 26, 26, 27, 27, 26, 24, 25, 19,
    21, 26, 27, 27, 26, 27, 24, 21, 21, 26, 26, 28, 27, 27, 27, 20, 24, 20, 21, 22, 21, 21, 23, 22,
    22, 25, 25, 24, 24, 26, 23, 26, 27, 26, 26, 27, 27, 27, 27, 27, 28, 27, 27, 27, 27, 27, 26, 30,
];
const LENGTH_MIN: usize = 5;
const LENGTH_MAX: usize = 30;

/// A code of up to this many bits is found with one lookup. That covers nearly all of a header.
const SHORT_BITS: usize = 8;
/// Eight bytes, less the seven bits of the first that may have been read already.
const WINDOW_BITS: usize = 57;
const END_SYMBOL: u16 = 256;

/// The codes of one length, which are consecutive numbers.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    end: u32,
    /// Where their symbols start in `Code::symbols`.
    place: u32,
}

#[derive(Clone, Copy)]
struct Short {
    symbol: u8,
    /// 0 if the code is longer than `SHORT_BITS`.
    length: u8,
}

struct Code {
    /// By length, then by value.
    symbols: [u16; 257],
    runs: [Run; LENGTH_MAX + 1],
    /// By the next `SHORT_BITS` of the input.
    short: [Short; 1 << SHORT_BITS],
}

static CODE: Code = {
    let mut code = Code {
        symbols: [0; 257],
        runs: [Run { first: 0, end: 0, place: 0 }; LENGTH_MAX + 1],
        short: [Short { symbol: 0, length: 0 }; 1 << SHORT_BITS],
    };
    let mut length = LENGTH_MIN;
    let mut next = 0;
    let mut placed = 0;
    while length <= LENGTH_MAX {
        code.runs[length] = Run { first: next, end: next, place: placed };
        let mut symbol = 0;
        while symbol < LENGTHS.len() {
            if LENGTHS[symbol] as usize == length {
                code.symbols[placed as usize] = symbol as u16;
                code.add_short(symbol, next as usize, length);
                next += 1;
                placed += 1;
            }
            symbol += 1;
        }
        code.runs[length].end = next;
        length += 1;
        next <<= 1;
    }
    code
};

impl Code {
    const fn add_short(&mut self, symbol: usize, bits: usize, length: usize) {
        let Some(spare_bits) = SHORT_BITS.checked_sub(length) else { return };
        let mut at = bits << spare_bits;
        while at < (bits + 1) << spare_bits {
            self.short[at] = Short { symbol: symbol as u8, length: length as u8 };
            at += 1;
        }
    }

    /// The symbol at the top of `window`, and its length. No short code may stand there.
    fn first_long_in(&self, window: u64) -> (u16, usize) {
        let top = |length: usize| (window >> (64 - length)) as u32;
        let length = (SHORT_BITS + 1..LENGTH_MAX)
            .find(|&length| top(length) < self.runs[length].end)
            .unwrap_or(LENGTH_MAX);
        let run = self.runs[length];
        (self.symbols[(run.place + top(length) - run.first) as usize], length)
    }
}

/// Appends the text to `out`. `None` if it holds the end symbol or is not padded with ones.
pub fn decode(coded: &[u8], out: &mut Vec<u8>) -> Option<()> {
    // A symbol may run over the end before that is noticed, and the place behind it is written to.
    const SPARE_BYTES: usize = 2;
    let start = out.len();
    out.resize(start + coded.len() * 8 / LENGTH_MIN + SPARE_BYTES, 0);
    let bytes = decode_into(coded, &mut out[start..]);
    out.truncate(start + bytes.unwrap_or(0));
    bytes.map(drop)
}

/// Gives the length of the text.
fn decode_into(coded: &[u8], text: &mut [u8]) -> Option<usize> {
    let mut bytes = 0;
    let mut read_bits = 0;
    loop {
        // A processor cannot predict a branch on the input. So short codes are taken a fixed number
        // at a time, and a long code or the end merely stops the progress until the round is over.
        let mut window = window_at(coded, read_bits);
        let mut is_stuck = false;
        for _ in 0..WINDOW_BITS / SHORT_BITS {
            let Short { symbol, length } = CODE.short[(window >> (64 - SHORT_BITS)) as usize];
            is_stuck = length == 0;
            text[bytes] = symbol;
            bytes += usize::from(!is_stuck);
            window <<= length;
            read_bits += usize::from(length);
        }
        if !is_stuck {
            continue;
        }
        let left_bits = (coded.len() * 8).checked_sub(read_bits)?;
        // Every long code starts with seven ones, so these few bits are all ones: the padding.
        if left_bits < 8 {
            return Some(bytes);
        }
        let (symbol, length) = CODE.first_long_in(window_at(coded, read_bits));
        if symbol == END_SYMBOL || length > left_bits {
            return None;
        }
        text[bytes] = symbol as u8;
        bytes += 1;
        read_bits += length;
    }
}

/// Its top `WINDOW_BITS` are those behind `read_bits`, with ones beyond the end of the input.
#[inline(always)]
fn window_at(coded: &[u8], read_bits: usize) -> u64 {
    let rest = coded.get(read_bits / 8..).unwrap_or_default();
    let word = match rest.first_chunk() {
        Some(word) => u64::from_be_bytes(*word),
        None => rest.iter().rfold(u64::MAX, |word, &byte| u64::from(byte) << 56 | word >> 8),
    };
    word << (read_bits % 8)
}

#[test]
fn reads_the_rfcs_example_and_refuses_bad_padding() {
    let read = |coded: &[u8]| {
        let mut text = Vec::new();
        decode(coded, &mut text).map(|()| String::from_utf8(text).unwrap())
    };
    let example = b"\xf1\xe3\xc2\xe5\xf2\x3a\x6b\xa0\xab\x90\xf4\xff";
    assert_eq!(read(example).unwrap(), "www.example.com");
    assert_eq!([&b"\x1f\xff"[..], b"\x18", &[0xff; 4]].map(read), [None, None, None]);
}

#[test]
fn agrees_with_another_implementation() {
    use httlib_huffman::DecoderSpeed;
    let random = &mut fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..20_000 {
        let highest = if random.bool() { b'z' } else { u8::MAX };
        let text: Vec<_> = (0..random.usize(..40)).map(|_| random.u8(b' '..=highest)).collect();
        let mut coded = Vec::new();
        httlib_huffman::encode(&text, &mut coded).unwrap();
        let mut ours = b"kept".to_vec();
        assert_eq!(decode(&coded, &mut ours), Some(()));
        assert_eq!(ours, [b"kept", &text[..]].concat());

        // Damaged input is right only if it is exactly what some text is coded as.
        coded.truncate(random.usize(..=coded.len()));
        coded.push(if random.bool() { u8::MAX } else { random.u8(..) });
        let mut theirs = Vec::new();
        let _ = httlib_huffman::decode(&coded, &mut theirs, DecoderSpeed::OneBit);
        let mut recoded = Vec::new();
        httlib_huffman::encode(&theirs, &mut recoded).unwrap();
        let mut ours = Vec::new();
        let ours = decode(&coded, &mut ours).map(|()| ours);
        refused += usize::from(ours.is_none());
        assert_eq!(ours, (recoded == coded).then_some(theirs), "{coded:x?}");
    }
    assert!((5_000..19_000).contains(&refused), "{refused}");
}
