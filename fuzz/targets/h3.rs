//! HTTP/3's streams and frames, and QPACK.
#![no_main]

use carom_engine::{
    message::{Method, Response, Status, StreamEnd},
    protocol::{
        Fields,
        http3::{Action, Flow, Options, Session},
    },
};

const HEAD_BYTES_MAX: usize = 1024;
/// Four for requests, and four that go one way.
const STREAMS: [u64; 8] = [0, 4, 8, 12, 2, 6, 10, 14];

/// Each step is a byte for the stream and its end, a length, and that many bytes for the stream.
/// Gives the requests, and what is sent.
fn play(mut steps: &[u8], piece_bytes: usize) -> (Vec<String>, Vec<Action>) {
    let reads_forms = steps.len().is_multiple_of(2);
    let options = Options { head_bytes_max: HEAD_BYTES_MAX, reads_forms };
    let mut out = Vec::new();
    let mut fields = Fields::default();
    let mut session = Session::new(HEAD_BYTES_MAX, &mut out);
    let mut is_closed = [false; STREAMS.len()];
    let mut numbers = Vec::new();
    let mut requests = Vec::new();
    while let [choice, length, rest @ ..] = steps {
        let (bytes, later) = rest.split_at(rest.len().min((*length).into()));
        steps = later;
        let at = usize::from(choice % 8);
        let last = match choice / 8 % 8 {
            0 => StreamEnd::Finished,
            1 => StreamEnd::Reset,
            2 if at < 4 => {
                session.cancel(STREAMS[at]);
                continue;
            }
            _ => StreamEnd::NotYet,
        };
        let pieces = bytes.chunks(piece_bytes).map(|piece| (piece, StreamEnd::NotYet));
        for piece in pieces.chain([(&[][..], last)]) {
            if is_closed[at] || session.failure().is_some() {
                break;
            }
            let flow = session.read(STREAMS[at], piece, options, &mut fields, |number, request| {
                assert!(!numbers.contains(&number), "one stream has brought two requests");
                numbers.push(number);
                let headers = request.map_or(&[][..], |request| request.headers);
                assert!(
                    headers.iter().map(|header| header.value.len()).sum::<usize>()
                        <= HEAD_BYTES_MAX
                );
                requests.push(format!("{:?}", request.map(|it| (it.method, it.headers, it.form))));
            });
            is_closed[at] = flow != Flow::Read || piece.1 != StreamEnd::NotYet;
        }
        for &number in &numbers {
            let response = Response::refusal(Status::NotFound);
            session.respond(number, &response, Method::Get, &[b'-'; 29], &mut out);
        }
    }
    session.end(&mut out);
    let sent_bytes =
        |action: &Action| if let Action::Send { bytes, .. } = action { *bytes } else { 0 };
    assert_eq!(session.actions.iter().map(sent_bytes).sum::<usize>(), out.len());
    (requests, session.actions)
}

libfuzzer_sys::fuzz_target!(|steps: &[u8]| {
    // How a stream is cut into packets changes nothing.
    assert_eq!(play(steps, usize::MAX), play(steps, 1));
});
