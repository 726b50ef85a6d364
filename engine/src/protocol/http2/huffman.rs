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

struct Code {
    /// By length, then by value.
    symbols: [u16; 257],
    /// For each length: its first code, the one after its last, and its start in `symbols`.
    by_length: [[u32; 3]; LENGTH_MAX + 1],
}

static CODE: Code = {
    let mut code = Code { symbols: [0; 257], by_length: [[0; 3]; LENGTH_MAX + 1] };
    let (mut length, mut next, mut placed) = (LENGTH_MIN, 0, 0);
    while length <= LENGTH_MAX {
        let (first, start, mut symbol) = (next, placed, 0);
        while symbol < LENGTHS.len() {
            if LENGTHS[symbol] as usize == length {
                code.symbols[placed as usize] = symbol as u16;
                (next, placed) = (next + 1, placed + 1);
            }
            symbol += 1;
        }
        code.by_length[length] = [first, next, start];
        (length, next) = (length + 1, next << 1);
    }
    code
};

/// Appends the text to `out`. `None` if it holds the end symbol or is not padded with ones.
pub fn decode(mut coded: &[u8], out: &mut Vec<u8>) -> Option<()> {
    // The unread bits stand at the top of `window`.
    let (mut window, mut bits) = (0u64, 0);
    loop {
        while bits <= 56
            && let Some(&byte) = coded.split_off_first()
        {
            window |= u64::from(byte) << (56 - bits);
            bits += 8;
        }
        let top = |length: usize| (window >> (64 - length)) as u32;
        let Some(length) = (LENGTH_MIN..=LENGTH_MAX.min(bits))
            .find(|&length| top(length) < CODE.by_length[length][1])
        else {
            return (bits < 8 && window.leading_ones() as usize == bits).then_some(());
        };
        let [first, _, start] = CODE.by_length[length];
        out.push(CODE.symbols[(start + top(length) - first) as usize].try_into().ok()?);
        (window, bits) = (window << length, bits - length);
    }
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
