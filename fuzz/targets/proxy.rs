//! The PROXY header. However it is split, the answers must be the same.
#![no_main]

use carom_fuzz::converse;

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let bytes = [input.1, b"GET /a HTTP/1.0\r\n\r\n"].concat();
    assert_eq!(
        converse(&bytes, usize::MAX, true),
        converse(&bytes, usize::from(input.0) + 1, true)
    );
});
