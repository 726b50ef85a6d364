//! HTTP/2's frames and HPACK.
#![no_main]

use carom_engine::{
    message::{Method, Response, Status},
    protocol::{
        Fields,
        http2::{Session, Step},
    },
};

const HEAD_BYTES_MAX: usize = 1024;

libfuzzer_sys::fuzz_target!(|frames: &[u8]| {
    let bytes = [b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0", frames].concat();
    let mut input = &bytes[..];
    let mut out = Vec::new();
    let mut fields = Fields::default();
    let mut session = Session::new(HEAD_BYTES_MAX, &mut out);
    session.reads_forms = frames.len().is_multiple_of(2);
    loop {
        let mut asked = None;
        let step = session.read(&mut input, &mut fields, 0, &mut out, |stream, request| {
            let headers = request.map_or(&[][..], |request| request.headers);
            assert!(
                headers.iter().map(|header| header.value.len()).sum::<usize>() <= HEAD_BYTES_MAX
            );
            assert!(asked.replace(stream).is_none(), "one frame has brought two requests");
        });
        if let Some(stream) = asked {
            let response = Response::refusal(Status::NotFound);
            session.respond(stream, &response, Method::Get, &[b'-'; 29], &mut out);
        }
        if !matches!(step, Step::Continue) {
            return;
        }
    }
});
