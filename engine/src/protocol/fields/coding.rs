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

pub fn take_text(block: &mut &[u8], out: &mut Vec<u8>) -> Option<()> {
    let coded = *block.first()? >= 0x80;
    let bytes = take_number(block, 7)?;
    let text = block.split_off(..bytes)?;
    if coded {
        return huffman::decode(text, out);
    }
    out.extend_from_slice(text);
    Some(())
}

pub fn put_number(number: usize, prefix_bits: u32, out: &mut Vec<u8>) {
    let mask = (1 << prefix_bits) - 1;
    out.push(number.min(mask) as u8);
    let Some(mut rest) = number.checked_sub(mask) else { return };
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}
