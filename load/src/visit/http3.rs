//! Chrome's request over HTTP/3, and as much of a response as a redirect needs.

use super::{chrome, response::Answer};
use httlib_huffman::DecoderSpeed;
use quinn_proto::{VarInt, coding::Codec};
use std::io;

const HEADERS: u32 = 1;
/// What opens each of a client's three streams: its type, and on the first the settings of Chrome.
pub const OPENINGS: [&[u8]; 3] =
    [b"\x00\x04\x0d\x01\x80\x01\x00\x00\x06\x80\x04\x00\x00\x07\x40\x64", b"\x02", b"\x03"];

/// The first bits of each kind of field line (RFC 9204, section 4.5), with the static table.
const INDEXED: u8 = 0xc0;
const NAME_REFERENCE: u8 = 0x50;
const LITERAL_NAME: u8 = 0x20;

/// Places in QPACK's static table (RFC 9204, appendix A).
const AUTHORITY: usize = 0;
const PATH: usize = 1;
const LOCATION: usize = 12;
const GET: u8 = 17;
const HTTPS: u8 = 23;
const NAMES: [(&str, usize); 6] = [
    ("referer", 13),
    ("accept", 29),
    ("accept-encoding", 31),
    ("accept-language", 72),
    ("upgrade-insecure-requests", 94),
    ("user-agent", 95),
];
const STATUSES: [(usize, u16); 14] = [
    (24, 103),
    (25, 200),
    (26, 304),
    (27, 404),
    (28, 503),
    (63, 100),
    (64, 204),
    (65, 206),
    (66, 302),
    (67, 400),
    (68, 403),
    (69, 421),
    (70, 425),
    (71, 500),
];

/// The fields that all requests have.
pub fn common_fields() -> Vec<u8> {
    let mut out = Vec::new();
    for (name, value) in chrome::HEADERS {
        match NAMES.iter().find(|(known, _)| *known == name) {
            Some(&(_, index)) => put_number(NAME_REFERENCE, 4, index, &mut out),
            None => put_text(LITERAL_NAME, 3, name.as_bytes(), &mut out),
        }
        put_text(0, 7, value.as_bytes(), &mut out);
    }
    out
}

pub fn request(host: &str, target: &[u8], common_fields: &[u8]) -> Vec<u8> {
    let mut section = vec![0, 0, INDEXED | GET, INDEXED | HTTPS];
    for (name, value) in [(AUTHORITY, host.as_bytes()), (PATH, target)] {
        put_number(NAME_REFERENCE, 4, name, &mut section);
        put_text(0, 7, value, &mut section);
    }
    section.extend_from_slice(common_fields);
    let mut frame = Vec::new();
    VarInt::from(HEADERS).encode(&mut frame);
    VarInt::from(section.len() as u32).encode(&mut frame);
    frame.extend(section);
    frame
}

fn put_number(flags: u8, prefix_bits: u32, number: usize, out: &mut Vec<u8>) {
    let full = (1 << prefix_bits) - 1;
    if number < full {
        return out.push(flags | number as u8);
    }
    out.push(flags | full as u8);
    let mut rest = number - full;
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

fn put_text(flags: u8, prefix_bits: u32, text: &[u8], out: &mut Vec<u8>) {
    let mut coded = Vec::new();
    httlib_huffman::encode(text, &mut coded).expect("every byte has a code");
    put_number(flags | 1 << prefix_bits, prefix_bits, coded.len(), out);
    out.extend(coded);
}

/// `stream` is all that the server has sent on the request's stream.
pub fn answer(stream: &[u8]) -> io::Result<Answer> {
    first_section(stream)
        .and_then(read_section)
        .ok_or_else(|| io::Error::other("the answer's fields are bad"))
}

fn first_section(mut stream: &[u8]) -> Option<&[u8]> {
    loop {
        let kind = VarInt::decode(&mut stream).ok()?;
        let bytes = VarInt::decode(&mut stream).ok()?.into_inner();
        let payload = stream.split_off(..bytes as usize)?;
        if kind == HEADERS.into() {
            return Some(payload);
        }
    }
}

/// No server measured here uses a dynamic table.
fn read_section(section: &[u8]) -> Option<Answer> {
    let section = &mut section.strip_prefix(&[0, 0])?;
    let status_at = |index| STATUSES.iter().find(|(known, _)| *known == index).map(|it| it.1);
    let mut status = None;
    let mut location = Vec::new();
    while let Some(&first) = section.first() {
        match first {
            0xc0.. => status = status_at(take_number(section, 6)?).or(status),
            0x50..0x60 | 0x70..0x80 => {
                let index = take_number(section, 4)?;
                let value = take_text(section, 7)?;
                if index == LOCATION {
                    location = value;
                } else if status_at(index).is_some() {
                    status = Some(str::from_utf8(&value).ok()?.parse().ok()?);
                }
            }
            0x20..0x40 => {
                let _name = take_text(section, 3)?;
                let _value = take_text(section, 7)?;
            }
            _ => return None,
        }
    }
    Some(Answer { status: status?, location })
}

fn take_number(input: &mut &[u8], prefix_bits: u32) -> Option<usize> {
    let full = (1 << prefix_bits) - 1;
    let prefix = usize::from(*input.split_off_first()?) & full;
    if prefix < full {
        return Some(prefix);
    }
    let groups = input.split_off(..=input.iter().take(4).position(|&byte| byte < 0x80)?)?;
    Some(full + groups.iter().rev().fold(0, |sum, &byte| sum << 7 | usize::from(byte & 0x7f)))
}

fn take_text(input: &mut &[u8], prefix_bits: u32) -> Option<Vec<u8>> {
    let is_coded = input.first()? >> prefix_bits & 1 == 1;
    let bytes = take_number(input, prefix_bits)?;
    let text = input.split_off(..bytes)?;
    if !is_coded {
        return Some(text.into());
    }
    let mut plain = Vec::new();
    httlib_huffman::decode(text, &mut plain, DecoderSpeed::FiveBits).ok()?;
    Some(plain)
}
