//! HTTP/2's limits and edges, frame by frame. Real clients are in `tests/services`.

use crate::harness::{Authority, Secure, Server, Site};
use rustix::process::Signal;
use std::io::Read;

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const RESET: u8 = 3;
const SETTINGS: u8 = 4;
const PING: u8 = 6;
const GO_AWAY: u8 = 7;
const WINDOW_UPDATE: u8 = 8;
const CONTINUATION: u8 = 9;

const END_STREAM: u8 = 0x01;
const END_HEADERS: u8 = 0x04;
const PADDED: u8 = 0x08;
const PRIORITY: u8 = 0x20;
/// Ends both the fields and the stream.
const WHOLE: u8 = END_STREAM | END_HEADERS;

const PROTOCOL_ERROR: u8 = 1;
const FLOW_CONTROL_ERROR: u8 = 3;
const STREAM_CLOSED: u8 = 5;
const FRAME_SIZE_ERROR: u8 = 6;
const REFUSED_STREAM: u8 = 7;
const COMPRESSION_ERROR: u8 = 9;
const ENHANCE_YOUR_CALM: u8 = 11;

/// The setting that gives each stream a window of 0 bytes.
const NO_WINDOW: &[u8] = b"\0\x04\0\0\0\0";

fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes()[1..], &[kind, flags], &stream.to_be_bytes(), payload]
        .concat()
}

/// `GET https://x` and this path, in HPACK.
fn fields(path: &str) -> Vec<u8> {
    [b"\x82\x87\x01\x01x\x04", &[path.len() as u8][..], path.as_bytes()].concat()
}

fn get(stream: u32, path: &str) -> Vec<u8> {
    frame(HEADERS, WHOLE, stream, &fields(path))
}

fn start() -> (Site, Server) {
    let site = Site::new();
    site.snapshot("s", "a\t/to\n");
    Authority::new(&site).issue(&site, "one", "go.example");
    let engine = site.engine(&format!("--snapshot s {}", site.tls_flags()));
    (site, engine)
}

struct Client(Secure);

impl Client {
    fn new(site: &Site, settings: &[u8]) -> Self {
        let mut client = Self(site.secure_visitor("go.example", "h2").unwrap());
        client
            .send(&[b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_vec(), frame(SETTINGS, 0, 0, settings)]);
        client
    }

    fn send(&mut self, frames: &[Vec<u8>]) -> &mut Self {
        self.0.send(frames.concat()).unwrap();
        self
    }

    /// The stream and the payload of the next frame of this kind.
    fn next(&mut self, kind: u8) -> (u32, Vec<u8>) {
        loop {
            let mut head = [0; 9];
            self.0.0.read_exact(&mut head).unwrap();
            let mut payload = vec![0; u32::from_be_bytes([0, head[0], head[1], head[2]]) as usize];
            self.0.0.read_exact(&mut payload).unwrap();
            if head[3] == kind {
                return (u32::from_be_bytes(head[5..].try_into().unwrap()), payload);
            }
        }
    }

    fn status(&mut self) -> String {
        String::from_utf8(self.next(HEADERS).1[2..5].into()).unwrap()
    }
}

#[test]
fn a_request_may_be_split_anywhere_padded_and_continued() {
    let (site, _engine) = start();
    let mut client = Client::new(&site, &[]);
    let block = fields("/a?x");
    let padded = [&[2][..], &[0; 5], &block[..3], &[0; 2]].concat();
    let first = frame(HEADERS, END_STREAM | PADDED | PRIORITY, 1, &padded);
    let second = frame(CONTINUATION, END_HEADERS, 1, &block[3..]);
    for byte in [first, second].concat() {
        client.send(&[vec![byte]]);
    }
    assert!(client.next(HEADERS).1.starts_with(b"\x08\x03302\x0f\x1f\x03/to"));
}

#[test]
fn a_bad_request_gets_its_status_and_the_connection_goes_on() {
    let (site, _engine) = start();
    let mut client = Client::new(&site, &[]);
    // A field of 1,000 bytes goes into the table, and is then named 100 times.
    let bomb = [&b"\x40\x01x\x7f\xe9\x06"[..], &[b'y'; 1000], &[0xbe; 100]].concat();
    let cases = [
        ("/a", &b"\0\x01X\0"[..], "400"),
        ("/a", b"\0\x0aconnection\0", "400"),
        ("/a", b"\x84", "400"),
        ("/a\r\nb", b"", "400"),
        ("a", b"", "400"),
        ("/a", &bomb, "431"),
        ("/a", b"\xbe", "302"),
    ];
    for (stream, (path, more, status)) in (1..).step_by(2).zip(cases) {
        assert_eq!(
            client.send(&[frame(HEADERS, WHOLE, stream, &[&fields(path), more].concat())]).status(),
            status,
            "{stream}"
        );
    }
}

#[test]
fn a_body_waits_for_its_window_and_streams_are_limited() {
    let (site, _engine) = start();
    let mut client = Client::new(&site, NO_WINDOW);
    client.send(&(0..129).map(|at| get(2 * at + 1, "/none")).collect::<Vec<_>>());
    assert_eq!(client.next(RESET), (257, vec![0, 0, 0, REFUSED_STREAM]));
    assert_eq!(
        client.send(&[frame(WINDOW_UPDATE, 0, 3, &[0, 0, 0, 3])]).next(DATA),
        (3, b"Not".into())
    );
    assert_eq!(
        client.send(&[frame(SETTINGS, 0, 0, b"\0\x04\0\0\xff\xff")]).next(DATA),
        (1, b"Not Found\n".into())
    );
    assert_eq!(client.next(DATA), (3, b" Found\n".into()));
}

#[test]
fn bodies_that_wait_for_a_window_are_bounded_and_time_out() {
    let site = Site::new();
    let rows: String = (0..10).map(|at| format!("{at}\t/{}\n", "x".repeat(8000))).collect();
    site.snapshot("s", &rows);
    Authority::new(&site).issue(&site, "one", "go.example");
    let _engine =
        site.engine(&format!("--snapshot s --request-timeout-ms 1000 {}", site.tls_flags()));
    // A preview has its destination twice, and so over 16,000 bytes.
    let previews =
        |distinct| (0..128).map(move |at| get(2 * at + 1, &format!("/{}+", at % distinct)));
    let mut client = Client::new(&site, NO_WINDOW);
    client.send(&previews(1).collect::<Vec<_>>());
    assert!((0..128).all(|_| client.status() == "200"));
    assert_eq!(client.next(GO_AWAY).1, [0, 0, 0, 255, 0, 0, 0, 0]);

    let mut client = Client::new(&site, NO_WINDOW);
    let (first_refused, code) = client.send(&previews(10).collect::<Vec<_>>()).next(RESET);
    assert_eq!(code, [0, 0, 0, REFUSED_STREAM]);
    assert!((7..=11).contains(&first_refused), "{first_refused}");
}

#[test]
fn cookies_count_as_one_header() {
    let (site, _engine) = start();
    let request = |count| {
        let block = [fields("/a"), b"\x0f\x11\x03a=b".repeat(count)].concat();
        Client::new(&site, &[]).send(&[frame(HEADERS, WHOLE, 1, &block)]).status()
    };
    assert_eq!([request(130), request(2000)], ["302", "302"]);
}

#[test]
fn floods_and_faults_end_the_connection_with_their_code() {
    let (site, _engine) = start();
    let rapid_resets = (0..600)
        .flat_map(|at| [get(2 * at + 1, "/a"), frame(RESET, 0, 2 * at + 1, &[0; 4])])
        .collect();
    let endless_fields = |piece: &[u8], count| {
        [vec![frame(HEADERS, 0, 1, &[])], vec![frame(CONTINUATION, 0, 1, piece); count]].concat()
    };
    for (frames, code) in [
        (rapid_resets, ENHANCE_YOUR_CALM),
        (vec![frame(PING, 0, 0, &[0; 8]); 600], ENHANCE_YOUR_CALM),
        (endless_fields(&[], 600), ENHANCE_YOUR_CALM),
        (endless_fields(&[0; 16_000], 3), ENHANCE_YOUR_CALM),
        (vec![get(2, "/a")], PROTOCOL_ERROR),
        (vec![get(3, "/a"), get(1, "/a")], PROTOCOL_ERROR),
        (vec![frame(DATA, 0, 1, b"x")], PROTOCOL_ERROR),
        (vec![frame(HEADERS, WHOLE, 1, &[0xff, 0x7f])], COMPRESSION_ERROR),
        (vec![frame(WINDOW_UPDATE, 0, 0, &[0x7f, 0xff, 0xff, 0xff])], FLOW_CONTROL_ERROR),
        (vec![frame(DATA, 0, 1, &[0; 16_385])], FRAME_SIZE_ERROR),
    ] {
        let mut client = Client::new(&site, &[]);
        assert_eq!(client.send(&frames).next(GO_AWAY).1[7], code, "{:?}", &frames[0][..9]);
    }
}

/// curl 7.88 does so.
#[test]
fn a_reset_after_each_answer_is_no_flood() {
    let (site, _engine) = start();
    let mut client = Client::new(&site, &[]);
    let mut reset = Vec::new();
    for stream in (1..2400).step_by(2) {
        assert_eq!(client.send(&[reset, get(stream, "/a")]).status(), "302");
        reset = frame(RESET, 0, stream, &[0, 0, 0, STREAM_CLOSED]);
    }
}

#[test]
fn many_requests_with_bodies_are_no_flood() {
    let (site, _engine) = start();
    let mut client = Client::new(&site, &[]);
    for stream in (1..2000).step_by(2) {
        let head = frame(HEADERS, END_HEADERS, stream, &fields("/a"));
        let body = frame(DATA, END_STREAM, stream, b"x");
        assert_eq!(client.send(&[head, body]).status(), "302");
    }
}

#[test]
fn a_drain_warns_first_and_answers_what_is_under_way() {
    let (site, engine) = start();
    let mut client = Client::new(&site, &[]);
    client.send(&[get(1, "/a")]).status();
    let late = get(3, "/a");
    client.send(&[late[..5].into()]);
    engine.signal(Signal::TERM);
    assert_eq!(client.next(GO_AWAY).1, [0x7f, 0xff, 0xff, 0xff, 0, 0, 0, 0]);
    assert_eq!(client.send(&[late[5..].into()]).status(), "302");
    assert_eq!(client.next(GO_AWAY).1, [0, 0, 0, 3, 0, 0, 0, 0]);
}
