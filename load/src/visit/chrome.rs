//! What Chrome sends on a new HTTP/2 connection when a link is clicked.

use super::frame::{Frame, REQUEST_STREAM, flag, kind};
use httlib_hpack::Encoder;

pub const HEADER_TABLE_BYTES: u32 = 65_536;

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const SETTINGS: [(u16, u32); 4] = [
    (1, HEADER_TABLE_BYTES),
    (2, 0),         // No push.
    (4, 6 << 20),   // A stream's window.
    (6, 256 << 10), // The longest list of headers.
];
const WINDOW_INCREMENT: u32 = 15_663_105;
/// Exclusive, under the root, with the greatest weight.
const PRIORITY: [u8; 5] = [0x80, 0, 0, 0, 255];

pub const HEADERS: [(&str, &str); 14] = [
    ("sec-ch-ua", r#""Google Chrome";v="141", "Not?A_Brand";v="8", "Chromium";v="141""#),
    ("sec-ch-ua-mobile", "?0"),
    ("sec-ch-ua-platform", r#""Windows""#),
    ("upgrade-insecure-requests", "1"),
    (
        "user-agent",
        "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) \
         Chrome/141.0.0.0 Safari/537.36",
    ),
    (
        "accept",
        "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,\
         */*;q=0.8,application/signed-exchange;v=b3;q=0.7",
    ),
    ("sec-fetch-site", "cross-site"),
    ("sec-fetch-mode", "navigate"),
    ("sec-fetch-user", "?1"),
    ("sec-fetch-dest", "document"),
    ("referer", "https://news.example.org/"),
    ("accept-encoding", "gzip, deflate, br, zstd"),
    ("accept-language", "en-GB,en-US;q=0.9,en;q=0.8"),
    ("priority", "u=0, i"),
];

pub struct Chrome {
    /// Encoded once: no two have the same name, so none refers to an entry that another made.
    headers: Vec<u8>,
}

impl Chrome {
    pub fn new() -> Self {
        let mut headers = Vec::new();
        for (name, value) in HEADERS {
            write_field(name, value.as_bytes(), &mut headers);
        }
        Self { headers }
    }

    /// The preface, the settings and the request.
    pub fn opening(&self, host: &str, target: &[u8]) -> Vec<u8> {
        let mut out = PREFACE.to_vec();
        let mut settings = Vec::new();
        for (setting, value) in SETTINGS {
            settings.extend(setting.to_be_bytes());
            settings.extend(value.to_be_bytes());
        }
        Frame { kind: kind::SETTINGS, flags: 0, stream: 0, payload: &settings }.write(&mut out);
        let increment = WINDOW_INCREMENT.to_be_bytes();
        Frame { kind: kind::WINDOW_UPDATE, flags: 0, stream: 0, payload: &increment }
            .write(&mut out);

        let mut block = PRIORITY.to_vec();
        write_field(":method", b"GET", &mut block);
        write_field(":authority", host.as_bytes(), &mut block);
        write_field(":scheme", b"https", &mut block);
        write_field(":path", target, &mut block);
        block.extend_from_slice(&self.headers);
        let flags = flag::END_STREAM | flag::END_HEADERS | flag::PRIORITY;
        Frame { kind: kind::HEADERS, flags, stream: REQUEST_STREAM, payload: &block }
            .write(&mut out);
        out
    }
}

/// Chrome indexes all but the path, and uses Huffman's code where that is shorter.
fn write_field(name: &str, value: &[u8], out: &mut Vec<u8>) {
    let indexing = if name == ":path" { 0 } else { Encoder::WITH_INDEXING };
    let encode = |huffman| {
        let flags = Encoder::BEST_FORMAT | Encoder::HUFFMAN_NAME | indexing | huffman;
        let mut field = Vec::new();
        Encoder::default()
            .encode((name.as_bytes().to_vec(), value.to_vec(), flags), &mut field)
            .expect("any field of this size can be encoded");
        field
    };
    out.extend(std::cmp::min_by_key(encode(0), encode(Encoder::HUFFMAN_VALUE), Vec::len));
}
