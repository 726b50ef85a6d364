//! Header compression (RFC 9204), with no dynamic table in either direction. A visitor asks once,
//! so a table would save nothing, and without one no request waits for another stream.

use super::{ErrorCode, static_table::FIELDS};
use crate::protocol::fields::{
    Fields, Span,
    coding::{put_number, put_text, take_number, take_text},
    response::Name,
};

/// Says that a section refers to no dynamic table.
pub const PREFIX: [u8; 2] = [0, 0];

/// `None` if the section is invalid, or refers to a dynamic table.
pub fn decode(mut section: &[u8], bytes_max: usize, fields: &mut Fields) -> Option<()> {
    fields.clear();
    let section = &mut section;
    let required_inserts = take_number(section, 8)?;
    let is_base_negative = *section.first()? >= 0x80;
    take_number(section, 7)?;
    if required_inserts != 0 || is_base_negative {
        return None;
    }
    while let Some(&first) = section.first() {
        let out = &mut fields.bytes;
        let name = out.len();
        let mut known_value = None;
        match first {
            0xc0.. => {
                let (name, value) = FIELDS.get(take_number(section, 6)?)?;
                out.extend_from_slice(name.as_bytes());
                known_value = Some(value);
            }
            0x50..0x60 | 0x70..0x80 => {
                out.extend_from_slice(FIELDS.get(take_number(section, 4)?)?.0.as_bytes());
            }
            0x20..0x40 => take_text(section, 3, out)?,
            _ => return None,
        }
        let value = out.len();
        match known_value {
            Some(value) => out.extend_from_slice(value.as_bytes()),
            None => take_text(section, 7, out)?,
        }
        let end = out.len();
        fields.push(Span { name, value, end }, bytes_max);
    }
    Some(())
}

/// Writes a field, with a value in pieces.
pub fn encode(name: Name, value: &[&[u8]], out: &mut Vec<u8>) {
    let mut from_table = |index| put_number(0x50, index, 4, out);
    match name {
        Name::ContentLength => from_table(4),
        Name::Date => from_table(6),
        Name::Location => from_table(12),
        Name::Status => from_table(25),
        Name::CacheControl => from_table(36),
        Name::ContentType => from_table(44),
        Name::StrictTransportSecurity => from_table(56),
        Name::AltSvc => from_table(83),
        Name::Allow => put_name("allow", out),
        Name::RetryAfter => put_name("retry-after", out),
    }
    put_text(value, out);
}

fn put_name(name: &str, out: &mut Vec<u8>) {
    put_number(0x20, name.len(), 3, out);
    out.extend_from_slice(name.as_bytes());
}

/// All that a client's encoder may say is that its table has a capacity of 0.
pub fn read_encoder_stream(input: &[u8]) -> Result<(), ErrorCode> {
    if input.iter().all(|&byte| byte == 0x20) { Ok(()) } else { Err(ErrorCode::EncoderStream) }
}

/// A client's decoder has nothing to acknowledge, so all that it may do is cancel a stream.
#[derive(Default)]
pub struct DecoderStream {
    is_inside_number: bool,
}

impl DecoderStream {
    pub fn read(&mut self, input: &[u8]) -> Result<(), ErrorCode> {
        for &byte in input {
            self.is_inside_number = match byte {
                _ if self.is_inside_number => byte >= 0x80,
                0x40..0x80 => byte == 0x7f,
                _ => return Err(ErrorCode::DecoderStream),
            };
        }
        Ok(())
    }
}
