//! What the fuzz targets share. `fuzz/run` runs them.

use carom_engine::{
    Front, Limits,
    server::{Server, Wants},
};
use carom_table::{
    FallbackKind, Lookups, Record, Snapshot, Status, Table, Target, Visit,
    feed::{self, Changes, Commit},
};
use std::sync::{Arc, LazyLock};

pub const SNAPSHOT: &[u8] = include_bytes!("../../tests/fixtures/v1/links.snapshot");

/// The fixture's links, and one that asks for a confirmation, so that forms are read.
pub fn table() -> Table<&'static [u8]> {
    static TABLE: LazyLock<Table<&[u8]>> = LazyLock::new(|| {
        let destination = b"!1S\"!D#/aC!";
        let asks = Record { key: b"asks", destination, status: Status::Gone, ..Record::default() };
        extended(Snapshot::open(SNAPSHOT).unwrap(), &encoded(&asks))
    });
    TABLE.clone()
}

pub fn table_with(record: &Record<'_>) -> Table<Vec<u8>> {
    table_of(&encoded(record))
}

pub fn table_of(records: &[u8]) -> Table<Vec<u8>> {
    extended(Snapshot::empty(), records)
}

fn encoded(record: &Record<'_>) -> Vec<u8> {
    let mut records = Vec::new();
    record.encode(&mut records);
    records
}

fn extended<B: AsRef<[u8]>>(snapshot: Snapshot<B>, records: &[u8]) -> Table<B> {
    let mut stream = feed::header();
    Commit { after: "", position: "1", records }.encode(&mut stream);
    let (changes, outcome) = Changes::read(stream, "");
    outcome.unwrap();
    let mut table = Table::new(Arc::new(snapshot));
    table.extend(&[Arc::new(changes)]);
    table
}

pub fn look_up<B: AsRef<[u8]>>(table: &Table<B>, path: &[u8]) {
    let mut lookups = Lookups::default();
    for path in [path, b"plain", b"FOLDED", b"q", b""] {
        let lookup_id =
            lookups.ask(table, Target { host: b"two.example", path, query: b"a=1&b=2" });
        lookups.prefetch(table);
        match lookups.take(table, lookup_id, &Visit::default()) {
            Ok(Some(found)) => lookups.write_location(lookup_id, &found, &mut Vec::new()),
            _ => _ = lookups.fallback(table, lookup_id, FallbackKind::Unknown),
        }
    }
}

/// Sends `bytes` in pieces of `step`, then ends the input. Gives all that was answered.
pub fn converse(bytes: &[u8], step: usize, behind_proxy: bool) -> Vec<u8> {
    let mut server = Server::new(table(), Limits { head_bytes_max: 700, ..Limits::default() });
    server.set_front(Front {
        proxy_protocol: behind_proxy,
        trusted_proxies: vec!["::1/128".parse().unwrap()],
        ..Front::default()
    });
    let (id, mut heard, mut wants) =
        (server.accept(false, || "::1".parse().ok()).unwrap(), Vec::new(), Wants::Read);
    for piece in bytes.chunks(step).map(Some).chain([None]) {
        match piece {
            Some(piece) => server.receive(id, piece),
            None => server.end_input(id),
        }
        loop {
            server.answer();
            while let Some(changed) = server.next_changed() {
                wants = changed.1;
                if let Some(output) = server.take_output(id) {
                    let bytes = output.unsent().len();
                    heard.extend_from_slice(output.unsent());
                    assert!(server.sent(id, output, bytes).is_none());
                }
            }
            if !server.has_backlog() {
                break;
            }
        }
    }
    assert!(matches!(wants, Wants::Close | Wants::Abort), "the connection is left to time out");
    // This one is sent only where it cannot overtake a response, which depends on the pieces.
    String::from_utf8_lossy(&heard).replace("HTTP/1.1 100 Continue\r\n\r\n", "").into()
}
