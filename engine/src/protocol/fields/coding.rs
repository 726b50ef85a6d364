//! Numbers and strings as header compression writes them (RFC 7541, section 5).

use super::huffman;

pub fn take_number(block: &mut &[u8], prefix_bits: u32) -> Option<usize> {
    let mask = (1 << prefix_bits) - 1;
    let mut number = usize::from(*block.split_off_first()?) & mask;
    if number < mask {
        return Some(number);
    }
    for shift in [0, 7, 14, 21] {
        let byte = *block.split_off_first()?;
        number += usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// The bit above the length's prefix says whether the text is in Huffman's code.
pub fn take_text(block: &mut &[u8], prefix_bits: u32, out: &mut Vec<u8>) -> Option<()> {
    let coded = *block.first()? & 1 << prefix_bits != 0;
    let bytes = take_number(block, prefix_bits)?;
    let text = block.split_off(..bytes)?;
    if coded {
        return huffman::decode(text, out);
    }
    out.extend_from_slice(text);
    Some(())
}

/// `flags` are the bits of the first byte that lie above the prefix.
pub fn put_number(flags: u8, number: usize, prefix_bits: u32, out: &mut Vec<u8>) {
    let mask = (1 << prefix_bits) - 1;
    out.push(flags | number.min(mask) as u8);
    let Some(mut rest) = number.checked_sub(mask) else { return };
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

pub fn put_text(pieces: &[&[u8]], out: &mut Vec<u8>) {
    put_number(0, pieces.iter().map(|piece| piece.len()).sum(), 7, out);
    for piece in pieces {
        out.extend_from_slice(piece);
    }
}
