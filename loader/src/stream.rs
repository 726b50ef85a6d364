//! A stream of bytes, and looking at its start.

use std::io::{self, Cursor, Read};

pub type Stream<'a> = Box<dyn Read + 'a>;

/// The first bytes of a stream, and the stream whole again.
pub fn peek(mut stream: Stream<'_>, bytes: u64) -> io::Result<(Vec<u8>, Stream<'_>)> {
    let mut start = Vec::new();
    stream.by_ref().take(bytes).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}
