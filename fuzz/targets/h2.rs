//! HTTP/2's frames and HPACK.
#![no_main]

use carom_engine::protocol::http2::{Fields, Session, Step};

libfuzzer_sys::fuzz_target!(|frames: &[u8]| {
    let (mut out, mut fields) = (Vec::new(), Fields::default());
    let bytes = [b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0", frames].concat();
    let (mut session, mut input) = (Session::new(1024, &mut out), &bytes[..]);
    loop {
        match session.read(&mut input, &mut fields, 0, &mut out) {
            Ok(Step::Request(stream)) => {
                assert!(
                    fields.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>()
                        <= 1024
                );
                session.streams.answer(
                    stream,
                    b"HTTP/1.1 404 Not Found\r\nA: b\r\n\r\nbody",
                    &mut out,
                );
            }
            Ok(Step::Continue) => {}
            Ok(Step::NeedsInput) | Err(_) => return,
        }
    }
});
