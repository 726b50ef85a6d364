//! The syntax of a rule's path: `blog/:year/*`.
//!
//! A segment `:name` stands for any one segment, and one `*` for anything, slashes included. The
//! rest is percent-encoded text, so `%2A` is a literal star.

use crate::{Refusal, escape::IN_PATH};
use percent_encoding::percent_decode_str;

pub const CAPTURES_MAX: usize = 10;
pub const SPLAT: &str = "splat";

#[derive(Debug, PartialEq, Eq)]
pub enum Part<'a> {
    Byte(u8),
    Placeholder(&'a str),
    Splat,
}

pub fn parse(text: &str) -> Result<Vec<Part<'_>>, Refusal> {
    let mut parts = Vec::new();
    for (at, segment) in text.split('/').enumerate() {
        if at > 0 {
            parts.push(Part::Byte(b'/'));
        }
        if let Some(name) = segment.strip_prefix(':') {
            if name.is_empty() || name_length(name.as_bytes()) != name.len() {
                return Err(Refusal::new(format!(
                    "the placeholder in {segment:?} is not a whole segment"
                )));
            }
            parts.push(Part::Placeholder(name));
            continue;
        }
        for (at, literal) in segment.split('*').enumerate() {
            if at > 0 {
                parts.push(Part::Splat);
            }
            parts.extend(percent_decode_str(literal).map(Part::Byte));
        }
    }
    let is_wild = |part: &&Part<'_>| !matches!(part, Part::Byte(_));
    let mut after_splat = parts.iter().skip_while(|part| **part != Part::Splat).skip(1);
    if after_splat.any(|part| is_wild(&part)) {
        return Err(Refusal::new("a pattern can have no other * and no placeholder after a *"));
    }
    if parts.iter().filter(is_wild).count() > CAPTURES_MAX {
        return Err(Refusal::new(format!(
            "a pattern can have at most {CAPTURES_MAX} placeholders"
        )));
    }
    Ok(parts)
}

/// How many of these bytes can be a placeholder's name.
pub fn name_length(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count()
}

/// A decoded path as a pattern that matches just that path.
pub fn literal(path: &[u8]) -> String {
    const WILD: &percent_encoding::AsciiSet = &IN_PATH.add(b'*').add(b':');
    percent_encoding::percent_encode(path, WILD).to_string()
}

/// A path that the pattern matches, with `splat` for its star.
pub fn example(text: &str, splat: &str) -> String {
    let segments =
        text.split('/').map(|segment| if segment.starts_with(':') { "~any" } else { segment });
    segments.collect::<Vec<_>>().join("/").replace('*', splat)
}

/// How much of a path it spells out.
pub fn literal_bytes(parts: &[Part<'_>]) -> usize {
    parts.iter().filter(|part| matches!(part, Part::Byte(_))).count()
}
