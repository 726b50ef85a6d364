//! Links whose answer depends on the visit: routes, splits and regular expressions.

mod model;
mod regex;
mod routes;

use carom_link::{Draft, Extras, Key, Link, Routes, Status, destination::Policy};
use carom_table::{Lookups, Record, Snapshot, Stall, Table, Target, Visit, snapshot::Builder};
use serde_json::Value;
use std::sync::Arc;

/// `~text` is a regular expression, and text with a `*` or a `:` is a pattern.
fn draft(source: &str, destination: &str, routes: Value) -> Draft {
    let policy = Policy::already_checked();
    let key = match source.strip_prefix('~') {
        Some(expression) => Key::regex("", expression),
        None if source.contains(['*', ':']) => Key::pattern("", source),
        None => Key::new("", source.as_bytes(), ""),
    };
    Draft {
        key: key.unwrap(),
        destination: match destination {
            "" => Default::default(),
            url => policy.clean(url).unwrap(),
        },
        extras: Extras { routes: Routes::read(&routes, &policy).unwrap(), ..Extras::default() },
        ..Draft::default()
    }
}

fn table_of(add: impl FnOnce(&mut Builder)) -> Table<Vec<u8>> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("snapshot");
    let mut builder = Builder::new(&path).unwrap();
    add(&mut builder);
    let mut file = builder.finish("", |_| panic!("a repeated key"), drop).unwrap().into_file();
    let mut bytes = Vec::new();
    std::io::Seek::rewind(&mut file).unwrap();
    std::io::Read::read_to_end(&mut file, &mut bytes).unwrap();
    let snapshot = Snapshot::open(bytes).unwrap();
    snapshot.verify().unwrap();
    Table::new(Arc::new(snapshot))
}

fn table(drafts: impl IntoIterator<Item = Draft>) -> Table<Vec<u8>> {
    let links: Vec<Link> = drafts.into_iter().map(|draft| draft.check().unwrap()).collect();
    table_of(|builder| {
        links.iter().for_each(|link| Record::with_link(link, |record| builder.add(record, 0)));
    })
}

#[derive(Debug, Default, PartialEq)]
struct Answer {
    status: u16,
    location: String,
    route: String,
    variant: String,
    cache_s: Option<u32>,
}

/// `request` is a host, a path and a query.
fn try_ask(table: &Table<Vec<u8>>, request: &str, visit: &Visit) -> Result<Answer, Stall> {
    let (host, target) = request.split_once('/').unwrap();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let target = Target { host: host.as_bytes(), path: path.as_bytes(), query: query.as_bytes() };
    let mut lookups = Lookups::default();
    let lookup_id = lookups.ask(table, target);
    let Some(found) = lookups.take(table, lookup_id, visit)? else {
        return Ok(Answer { status: 404, ..Answer::default() });
    };
    let status: Status = found.record.status_at(visit.unix_ms);
    let mut location = Vec::new();
    if status.redirects() {
        lookups.write_location(lookup_id, &found, &mut location);
    }
    let text = |bytes: &[u8]| String::from_utf8(bytes.into()).unwrap();
    Ok(Answer {
        status: status.code(),
        location: text(&location),
        route: found.choice.map(|choice| text(choice.route)).unwrap_or_default(),
        variant: found.choice.map(|choice| text(choice.variant)).unwrap_or_default(),
        cache_s: found.record.cache_s,
    })
}

/// The status, and the location if there is one.
fn brief(table: &Table<Vec<u8>>, request: &str, visit: &Visit) -> String {
    let Answer { status, location, .. } = try_ask(table, request, visit).unwrap();
    format!("{status} {location}").trim_end().into()
}

fn with_headers(headers: &[(&str, &str)]) -> Visit {
    let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Visit { headers, ..Visit::default() }
}
