//! A rule's destination, with the places where parts of the request go.
//!
//! No such place lies in the scheme or the host, whatever the destination says.

use crate::pattern::{Part, SPLAT, name_length};
use carom_link::destination::put_escaped;

enum Piece {
    Text(Box<[u8]>),
    Capture { number: usize, in_query: bool },
}

pub struct Template(Vec<Piece>);

impl Template {
    pub fn new(destination: &[u8], parts: &[Part<'_>]) -> Self {
        let names: Vec<_> = (parts.iter())
            .filter_map(|part| match part {
                Part::Placeholder(name) => Some(name.as_bytes()),
                Part::Splat => Some(SPLAT.as_bytes()),
                Part::Byte(_) => None,
            })
            .collect();
        let fixed = fixed_bytes(destination);
        let mut pieces = Vec::new();
        let mut text_start = 0;
        for colon in memchr::memchr_iter(b':', destination).filter(|&colon| colon >= fixed) {
            let Some(number) = name_at_start(&destination[colon + 1..], &names) else { continue };
            let before = &destination[..colon];
            pieces.push(Piece::Text(before[text_start..].into()));
            pieces.push(Piece::Capture {
                number,
                in_query: before.contains(&b'?') && !before.contains(&b'#'),
            });
            text_start = colon + 1 + names[number].len();
        }
        pieces.push(Piece::Text(destination[text_start..].into()));
        Self(pieces)
    }

    /// False if browsers would read the result as naming a host.
    pub fn expand<'a>(&self, captured: impl Fn(usize) -> &'a [u8], out: &mut Vec<u8>) -> bool {
        out.clear();
        for piece in &self.0 {
            match *piece {
                Piece::Text(ref text) => out.extend_from_slice(text),
                Piece::Capture { number, in_query } => {
                    put_escaped(out, captured(number), if in_query { b"&+" } else { b"" })
                }
            }
        }
        !matches!(out[..], [b'/', b'/' | b'\\', ..])
    }
}

/// The place in `names` of the longest that `text` starts with, so that `:id_old` and `:splat_x` both
/// work.
fn name_at_start(text: &[u8], names: &[&[u8]]) -> Option<usize> {
    let word = &text[..name_length(text)];
    let fits = |name: &[u8]| {
        let starts_word =
            word.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        // `:language` is another word, and not `:lang` with text after it.
        let ends_there = name == SPLAT.as_bytes()
            || name.last().is_some_and(u8::is_ascii_digit)
            || !word.get(name.len()).is_some_and(u8::is_ascii_alphanumeric);
        starts_word && ends_there
    };
    (0..names.len()).filter(|&at| fits(names[at])).max_by_key(|&at| names[at].len())
}

/// The length of the scheme and the host, with the byte that ends them.
fn fixed_bytes(destination: &[u8]) -> usize {
    if matches!(destination.first(), Some(b'/' | b'.')) {
        return 1;
    }
    let Some(authority) = memchr::memmem::find(destination, b"://").map(|colon| colon + 3) else {
        return destination.len();
    };
    memchr::memchr3(b'/', b'?', b'#', &destination[authority..])
        .map_or(destination.len(), |end| authority + end + 1)
}
