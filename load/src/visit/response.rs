//! Reads a server's frames, and finds the answer to the one request in them.

use super::{
    chrome::HEADER_TABLE_BYTES,
    frame::{Frame, REQUEST_STREAM, flag, kind},
};
use httlib_hpack::Decoder;
use std::{io, mem};

const PRIORITY_BYTES: usize = 5;

#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    pub status: u16,
    pub location: Vec<u8>,
}

#[derive(Default)]
pub struct Response {
    /// The start of a frame whose end has not come.
    partial: Vec<u8>,
    header_block: Vec<u8>,
    /// Whether the server's settings have come and are not yet acknowledged.
    pub owes_ack: bool,
    pub saw_goaway: bool,
}

impl Response {
    pub fn read(&mut self, input: &[u8]) -> io::Result<Option<Answer>> {
        let mut held = mem::take(&mut self.partial);
        held.extend_from_slice(input);
        let mut rest = &held[..];
        let mut answer = None;
        while let Some(frame) = Frame::take(&mut rest) {
            match frame.kind {
                kind::SETTINGS if !frame.has(flag::ACK) => self.owes_ack = true,
                kind::GOAWAY => self.saw_goaway = true,
                kind::RST_STREAM => return Err(io::Error::other("the server reset the stream")),
                kind::HEADERS | kind::CONTINUATION if frame.stream == REQUEST_STREAM => {
                    let fragment = fragment(&frame)
                        .ok_or_else(|| io::Error::other("a HEADERS frame is too short"))?;
                    self.header_block.extend_from_slice(fragment);
                    if frame.has(flag::END_HEADERS) {
                        answer = Some(decode(&mut self.header_block)?);
                    }
                }
                _ => {}
            }
        }
        self.partial = rest.to_vec();
        Ok(answer)
    }
}

/// The payload without its padding and priority.
fn fragment<'a>(frame: &Frame<'a>) -> Option<&'a [u8]> {
    let mut payload = frame.payload;
    if frame.has(flag::PADDED) {
        let (&padding, rest) = payload.split_first()?;
        payload = &rest[..rest.len().checked_sub(padding.into())?];
    }
    if frame.has(flag::PRIORITY) { payload.get(PRIORITY_BYTES..) } else { Some(payload) }
}

fn decode(block: &mut Vec<u8>) -> io::Result<Answer> {
    let mut fields = Vec::new();
    Decoder::with_dynamic_size(HEADER_TABLE_BYTES)
        .decode(block, &mut fields)
        .map_err(|cause| io::Error::other(format!("the answer's headers are bad: {cause}")))?;
    let value = |wanted: &[u8]| {
        fields.iter().find(|(name, ..)| name == wanted).map(|(_, value, _)| value.as_slice())
    };
    let status = value(b":status")
        .and_then(|digits| str::from_utf8(digits).ok()?.parse().ok())
        .ok_or_else(|| io::Error::other("the answer has no status"))?;
    Ok(Answer { status, location: value(b"location").unwrap_or_default().to_vec() })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// RFC 7541, C.6.1: a 302 to https://www.example.com, in Huffman's code and with indexing.
    const BLOCK: &[u8] = b"\x48\x82\x64\x02\x58\x85\xae\xc3\x77\x1a\x4b\x61\x96\xd0\x7a\xbe\x94\x10\
        \x54\xd4\x44\xa8\x20\x05\x95\x04\x0b\x81\x66\xe0\x82\xa6\x2d\x1b\xff\x6e\x91\x9d\x29\xad\x17\
        \x18\x63\xc7\x8f\x0b\x97\xc8\xe9\xae\x82\xae\x43\xd3";

    #[test]
    fn the_answer_is_found_however_its_frames_are_cut() {
        let padded = [&[2], &BLOCK[..20], &[0, 0]].concat();
        let mut wire = Vec::new();
        for frame in [
            Frame { kind: kind::SETTINGS, flags: 0, stream: 0, payload: &[] },
            Frame { kind: kind::GOAWAY, flags: 0, stream: 0, payload: &[0, 0, 0, 1, 0, 0, 0, 0] },
            Frame { kind: kind::HEADERS, flags: flag::PADDED, stream: 1, payload: &padded },
            Frame {
                kind: kind::CONTINUATION,
                flags: flag::END_HEADERS,
                stream: 1,
                payload: &BLOCK[20..],
            },
        ] {
            frame.write(&mut wire);
        }
        for piece_bytes in 1..=wire.len() {
            let mut response = Response::default();
            let answers: Vec<_> = wire
                .chunks(piece_bytes)
                .filter_map(|piece| response.read(piece).unwrap())
                .collect();
            assert_eq!(
                answers,
                [Answer { status: 302, location: b"https://www.example.com".into() }]
            );
            assert!(response.owes_ack && response.saw_goaway);
        }
    }
}
