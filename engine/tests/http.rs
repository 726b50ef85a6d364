//! The server, with bytes for sockets and a number for the time.
#![allow(unsafe_code)]

use carom_engine::{
    DrainWaits, Limits, Now,
    server::{Output, Server, Wants},
};
use carom_table::{Key, Record, Snapshot, Status, Table, snapshot::Builder};
use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    sync::{Arc, LazyLock},
};

const START_MS: u64 = 1_900_000_000_000;

static TABLE: LazyLock<Table<Vec<u8>>> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("snapshot");
    let mut builder = Builder::new(&path).unwrap();
    let link = |key: &'static str, status| Record {
        key: key.as_bytes(),
        destination: b"https://example.org/a",
        status,
        ..Record::default()
    };
    let on_domain = Key::new("one.example", b"a", "").unwrap();
    for record in [
        link("a", Status::Found),
        link("moved", Status::MovedPermanently),
        link("see", Status::SeeOther),
        link("api", Status::TemporaryRedirect),
        link("api2", Status::PermanentRedirect),
        Record { destination: &[b'/'; 20_000], ..link("long", Status::Found) },
        link("gone", Status::Gone),
        link("deleted", Status::Deleted),
        link("disabled", Status::Disabled),
        link("blocked", Status::Blocked),
        Record { expires_at_ms: Some(START_MS), ..link("expired", Status::Found) },
        Record { expires_at_ms: Some(START_MS + 90_900), ..link("soon", Status::MovedPermanently) },
        Record {
            expires_at_ms: Some(START_MS + 900),
            cache_s: Some(60),
            ..link("now", Status::Found)
        },
        Record { cache_s: Some(60), ..link("cached", Status::Found) },
        Record {
            forward_query: true,
            destination: b"https://example.org/p?b=2#top",
            ..link("on", Status::Found)
        },
        Record {
            forward_query: true,
            destination: b"https://example.org",
            ..link("bare", Status::Found)
        },
        Record { key: on_domain.as_bytes(), ..link("", Status::SeeOther) },
    ] {
        builder.add(&record, 0);
    }
    builder.finish("", |_| panic!("a repeated key"), drop).unwrap().publish().unwrap();
    Table::new(Arc::new(Snapshot::open(std::fs::read(path).unwrap()).unwrap()))
});

/// One connection, with a driver that sends at once unless the client is `deaf`.
struct Session {
    server: Server<Vec<u8>>,
    id: usize,
    unsent: Option<Output>,
    heard: Vec<u8>,
    wants: Wants,
    deaf: bool,
}

impl Session {
    fn new() -> Self {
        let mut server =
            Server::new(TABLE.clone(), Limits { head_bytes_max: 1024, ..Limits::default() });
        server.set_time(Now { steady_ms: 0, unix_ms: START_MS });
        let id = server.open().unwrap();
        let mut session =
            Self { server, unsent: None, id, heard: Vec::new(), wants: Wants::Read, deaf: false };
        session.run();
        session
    }

    fn run(&mut self) {
        loop {
            self.server.answer();
            while let Some((id, wants)) = self.server.next_changed() {
                self.wants = wants;
                self.unsent = self.unsent.take().or_else(|| self.server.take_output(id));
                if let Some(output) = self.unsent.take_if(|_| !self.deaf) {
                    // In two halves, since sends can be short.
                    let unsent = output.unsent();
                    let bytes = unsent.len().div_ceil(2).max(unsent.len().min(100));
                    self.heard.extend_from_slice(&unsent[..bytes]);
                    self.unsent = self.server.sent(id, output, bytes);
                }
            }
            if !self.server.has_backlog() {
                break;
            }
        }
    }

    fn send(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.server.receive(self.id, bytes.as_ref());
        self.run();
        self
    }

    fn at(&mut self, steady_ms: u64) -> &mut Self {
        self.server.set_time(Now { steady_ms, unix_ms: START_MS + steady_ms });
        self.run();
        self
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.heard).into()
    }

    /// The statuses, then `end` if the connection is over.
    fn outline(&self) -> String {
        let text = self.text();
        let statuses = text.split("HTTP/1.1 ").skip(1).map(|rest| &rest[..3]);
        let end =
            matches!(self.wants, Wants::Close | Wants::Linger | Wants::Abort).then_some("end");
        statuses.chain(end).collect::<Vec<_>>().join(" ")
    }
}

/// `|` is a line's end, `H` the rest of a request line with a Host, and `NEXT` a second request.
fn wire(short: &str) -> String {
    short.replace("NEXT", "GET /moved H|").replace(" H|", " HTTP/1.1|Host: x|").replace('|', "\r\n")
}

fn cases() -> Vec<(String, &'static str)> {
    let long = "x".repeat(1100);
    let built = [
        (format!("GET /{long} H||"), "414 end"),
        (format!("GET /a H|X: {long}||"), "431 end"),
        (format!("GET /a H|X: {}||NEXT|", &long[..900]), "302 301"),
        (format!("GET /a H|{}|", "a:|".repeat(200)), "431 end"),
    ];
    let written = [
        ("GET /a H||HEAD /a H||GET /nothing H||", "302 302 404"),
        ("GET /see H||GET /api H||GET /api2 H||", "303 307 308"),
        (
            "GET /gone H||GET /deleted H||GET /disabled H||GET /expired H||GET /blocked H||",
            "410 410 410 410 451",
        ),
        (
            "POST /a H||PUT /nothing H||POST /api H||DELETE /api2 H||get /a H||",
            "405 405 307 308 405",
        ),
        ("OPTIONS * H||CONNECT x:443 H||", "405 405"),
        ("||GET /a H||||NEXT|", "302 301"),
        ("GET /a HTTP/1.1\nHost: x\n\n", "302"),
        ("GET /a#top H||", "302"),
        ("GET /a H|Connection: keep-alive, Close||NEXT|", "302 end"),
        ("GET /a HTTP/1.0||NEXT|", "302 end"),
        ("GET /a HTTP/1.0|Connection: Keep-Alive||NEXT|", "302 301"),
        ("GET /a HTTP/2.0||", "505 end"),
        ("GET /a HTTP/1.1x||", "400 end"),
        ("GET /a||", "400 end"),
        ("GET /a b H||", "400 end"),
        ("GET a H||", "400 end"),
        ("GET * H||", "400 end"),
        ("NEXT|\x16\x03\x01", "301 400 end"),
        // Host
        ("GET /a HTTP/1.1||", "400 end"),
        ("GET /a H|Host: x||", "400 end"),
        ("GET /a HTTP/1.1|Host: a b||", "400 end"),
        ("GET /a HTTP/1.1|Host: a/b||", "400 end"),
        ("GET /a HTTP/1.1|Host: a:b||", "400 end"),
        ("GET /a HTTP/1.1|Host : x||", "400 end"),
        ("GET /a HTTP/1.1|Host:||GET /a HTTP/1.1|Host: [::1]:80||", "302 302"),
        ("GET /a HTTP/1.1|Host: ONE.example.:8080||", "303"),
        (
            "GET http://one.example/a H||GET HTTPS://x:1/a?b HTTP/1.1|Host: one.example||GET http://x H||",
            "303 302 404",
        ),
        ("GET http://user@one.example/a H||", "400 end"),
        ("GET ftp://one.example/a H||", "400 end"),
        ("GET /a H|X: a| folded||", "400 end"),
        ("GET /a H|X: a\rb||", "400 end"),
        ("GET /a H|X: a\0b||", "400 end"),
        // Bodies
        ("GET /a H|Content-Length: 19||GET /x HTTP/1.0||NEXT|", "302 301"),
        ("POST /api H|Content-Length: 3||abcNEXT|", "307 301"),
        ("POST /api H|Content-Length: 99999999||abc", "307 end"),
        ("POST /api H|Content-Length: 3|Expect: 100-continue||NEXT|", "307 end"),
        (
            "POST /a H|Transfer-Encoding: gzip, Chunked||3;a=b|abc|A|0123456789|0|X: y||NEXT|",
            "405 301",
        ),
        ("POST /a H|Content-Length: +3||abc", "400 end"),
        ("POST /a H|Content-Length: 3, 3||abc", "400 end"),
        ("POST /a H|Content-Length:||", "400 end"),
        ("POST /a H|Content-Length: 99999999999999999999||", "400 end"),
        ("POST /a H|Content-Length: 3|Content-Length: 4||abcd", "400 end"),
        ("POST /a H|Content-Length: 5|Transfer-Encoding: chunked||0||", "400 end"),
        ("POST /a H|Transfer-Encoding: chunked, gzip||0||", "400 end"),
        ("POST /a H|Transfer-Encoding: chunked|Transfer-Encoding: chunked||0||", "400 end"),
        ("POST /a H|Transfer-Encoding:||", "400 end"),
        ("POST /a HTTP/1.0|Transfer-Encoding: chunked||0||", "400 end"),
        ("GET /a H|Transfer-Encoding: chunked||z|", "400 end"),
        ("GET /a H|Transfer-Encoding: chunked||3|abcd|0||", "400 end"),
        ("GET /a H|Transfer-Encoding: chunked||3\nabc|0||", "400 end"),
        ("GET /a H|Transfer-Encoding: chunked||10000000000000000|", "400 end"),
    ];
    written
        .map(|(short, outline)| (short.to_owned(), outline))
        .into_iter()
        .chain(built)
        .map(|(short, outline)| (wire(&short), outline))
        .collect()
}

#[test]
fn answers_by_the_rules() {
    for (request, outline) in cases() {
        assert_eq!(Session::new().send(&request).outline(), outline, "{request:?}");
    }
}

#[test]
fn answers_the_same_however_the_bytes_are_split() {
    let cases = cases();
    for seed in 0..3000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut bytes =
            wire("GET /a H||").repeat(if seed % 100 == 0 { 1500 } else { 0 }).into_bytes();
        (0..random.usize(1..4))
            .for_each(|_| bytes.extend(cases[random.usize(..cases.len())].0.bytes()));
        if random.bool() {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
        }
        let mut heard = [bytes.len(), 1 + random.usize(..40)].map(|piece_bytes| {
            let mut session = Session::new();
            for piece in bytes.chunks(piece_bytes) {
                session.server.receive(session.id, piece);
                if random.bool() {
                    session.run();
                }
            }
            session.server.end_input(session.id);
            session.run();
            assert_eq!(session.wants, Wants::Close, "seed {seed}");
            session.text()
        });
        assert_eq!(std::mem::take(&mut heard[0]), heard[1], "seed {seed}");
    }
}

#[test]
fn writes_these_bytes() {
    let date = "Date: Sun, 17 Mar 2030 17:46:40 GMT";
    let found = format!(
        "HTTP/1.1 302 Found|Location: https://example.org/a|Cache-Control: private, no-store|Content-Length: 0|{date}||"
    );
    let unknown = format!(
        "HTTP/1.1 404 Not Found|Content-Length: 10|Content-Type: text/plain|Cache-Control: no-store|{date}||"
    );
    let heard = Session::new().send(wire("GET /a H||HEAD /no H||GET /no H||")).text();
    assert_eq!(heard, wire(&format!("{found}{unknown}{unknown}Not Found\n")));
    for (request, line) in [
        ("GET /moved H||", "Cache-Control: public, max-age=3600"),
        ("GET /api2 H||", "Cache-Control: public, max-age=3600"),
        ("GET /cached H||", "Cache-Control: public, max-age=60"),
        ("GET /soon H||", "Cache-Control: public, max-age=90"),
        ("GET /now H||", "Cache-Control: private, no-store"),
        ("POST /a H||", "Allow: GET, HEAD"),
        ("GET /a HTTP/1.0|Connection: keep-alive||", "Connection: keep-alive"),
        ("GET /a?x=1 H||", "Location: https://example.org/a"),
        ("GET /on?a=1 H||", "Location: https://example.org/p?b=2&a=1#top"),
        (
            "GET /bare?@evil.example/é%0d%0aX:1#f H||",
            "Location: https://example.org?@evil.example/%C3%A9%0d%0aX:1",
        ),
    ] {
        let heard = Session::new().send(wire(request)).text();
        assert!(heard.contains(&format!("\r\n{line}\r\n")), "{request}: {heard}");
    }
}

#[test]
fn silent_idle_and_slow_clients_time_out() {
    let request = wire("GET /a H||");
    assert_eq!(Session::new().at(9_999).outline(), "");
    assert_eq!(Session::new().at(10_000).outline(), "end");
    assert_eq!(Session::new().send(&request).at(59_999).outline(), "302");
    assert_eq!(
        Session::new().send(&request).at(30_000).send("\r\n").at(60_000).outline(),
        "302 end"
    );
    let mut slow = Session::new();
    assert_eq!(slow.send("GET /").at(9_000).send("a").at(10_000).outline(), "408 end");
    assert_eq!((slow.wants, slow.at(12_000).wants), (Wants::Linger, Wants::Close));
}

#[test]
fn only_a_browser_that_has_asked_once_is_sent_away_early() {
    let visit = "GET /a H|Sec-Fetch-Mode: navigate||";
    for (requests, outline) in [
        (visit.to_owned(), "302 end"),
        (visit.repeat(2), "302 302"),
        ("GET /a H|Sec-Fetch-Mode: cors||".into(), "302"),
        ("GET /a H|Sec-Fetch-Mode: navigate|X-Forwarded-For: 192.0.2.1||".into(), "302"),
        ("GET /a H|Via: 1.1 cache|Sec-Fetch-Mode: navigate||".into(), "302"),
    ] {
        let mut session = Session::new();
        assert!(!session.send(wire(&requests)).at(4999).outline().contains("end"));
        assert_eq!(session.at(5000).outline(), outline, "{requests}");
    }
}

#[test]
fn a_browser_that_has_left_makes_room_before_a_proxy_that_has_idled_longer() {
    for (now_ms, evicted) in [(1499, 0), (1500, 1)] {
        let mut session = Session::new();
        session.send(wire("GET /a H||")).at(1000);
        session.id = session.server.open().unwrap();
        session.send(wire("GET /a H|Sec-Fetch-Mode: navigate||")).at(now_ms);
        assert!(session.server.evict());
        assert_eq!(session.server.next_changed(), Some((evicted, Wants::Close)));
    }
}

#[test]
fn a_client_that_never_reads_is_paused_and_then_dropped() {
    let mut session = Session { deaf: true, ..Session::new() };
    assert_eq!(session.send(wire("GET /a H||").repeat(2000)).wants, Wants::Pause);
    assert!(session.unsent.as_ref().unwrap().unsent().len() < 16 << 10);
    assert_eq!(session.at(10_000).wants, Wants::Abort);
}

#[test]
fn a_drain_answers_what_is_under_way() {
    let mut session = Session::new();
    session.send("GET /a HT").server.drain(DrainWaits::BEFORE_STOP);
    assert_eq!(
        session.at(5000).send(wire("TP/1.1|Host: x||GET /moved H||")).outline(),
        "302 301 end"
    );
    let mut idle = Session::new();
    idle.server.drain(DrainWaits::BEFORE_STOP);
    assert_eq!(idle.at(0).at(500).outline(), "end");
}

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's duties are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's duties are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_client_that_reads_nothing_holds_little_and_misses_nothing() {
    let mut session = Session::new();
    session.deaf = true;
    session.send(wire("GET /long H||GET /no H||").repeat(32));
    assert!(session.unsent.as_ref().unwrap().unsent().len() < 100_000);
    session.deaf = false;
    session.server.mark_changed(session.id);
    session.run();
    assert_eq!(session.outline(), ["302 404"; 32].join(" "));
}

#[test]
fn a_warm_server_does_not_allocate() {
    let requests = wire("GET /a H||GET /no?b=1&a=2 H||GET /%6fn?a=1 H||GET /soon/ H||POST /a H|Content-Length: 1||x").repeat(4);
    let mut session = Session::new();
    let mut round = |at: usize| {
        session.heard.clear();
        session.send(&requests[..at]).send(&requests[at..]).at(at as u64 * 10);
    };
    (1..requests.len()).for_each(&mut round);
    let before = ALLOCATIONS.get();
    (1..requests.len()).for_each(&mut round);
    assert!(before > 0);
    assert_eq!(ALLOCATIONS.get(), before);
}
