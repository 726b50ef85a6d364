//! Which bytes are percent-encoded in each part of a URL.

use percent_encoding::{AsciiSet, CONTROLS};

const IN_ANY_FIELD: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'<').add(b'>').add(b'\\').add(b'`');
pub(crate) const IN_PATH: &AsciiSet =
    &IN_ANY_FIELD.add(b'?').add(b'{').add(b'}').add(b'^').add(b'|');
pub(crate) const IN_QUERY: &AsciiSet = &IN_ANY_FIELD.add(b'&').add(b'=');

/// Percent-encodes what cannot stand in a header, and the bytes in `also`.
pub fn put_escaped(out: &mut Vec<u8>, sent: &[u8], also: &[u8]) {
    for &byte in sent {
        if byte.is_ascii_graphic() && !also.contains(&byte) {
            out.push(byte);
        } else {
            out.extend_from_slice(percent_encoding::percent_encode_byte(byte).as_bytes());
        }
    }
}
