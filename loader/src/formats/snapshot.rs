//! carom's own snapshots, as a source of links.

use crate::{sink::Sink, source};
use carom_link::{Destination, Draft, Key, Link, Refusal, Status, destination::Policy};
use carom_table::{Record, Snapshot, extension::Extension};
use std::io;

/// A link is copied before it is checked, and a crafted one can fill the file.
const RECORD_BYTES_MAX: usize = 1 << 20;

/// A record's number stands in for its line.
pub fn read(
    snapshot: Result<Snapshot<impl AsRef<[u8]>>, carom_table::Error>,
    sink: &mut Sink<'_>,
) -> io::Result<()> {
    let snapshot = snapshot
        .and_then(|snapshot| snapshot.verify().map(|()| snapshot))
        .map_err(io::Error::other)?;
    let mut uncounted = 0;
    for (number, record) in (1..).zip(snapshot.records()) {
        let link = record.map_err(Refusal::new).and_then(|record| link(&record));
        let has_clicks_left = |link: &Link| link.extras.max_clicks.is_some() && !link.is_used_up();
        uncounted += u64::from(link.as_ref().is_ok_and(has_clicks_left));
        sink.link(number, link);
        if sink.stopped {
            break;
        }
    }
    if uncounted > 0 {
        sink.summary.notes.push(format!(
            "a snapshot does not count spent clicks, so {uncounted} of the links with max_clicks start again from 0"
        ));
    }
    Ok(())
}

/// A snapshot's checksums say nothing of who wrote it, so its records are checked as rows are.
fn link(record: &Record<'_>) -> Result<Link, Refusal> {
    if record.key.len() + record.destination.len() > RECORD_BYTES_MAX {
        return Err(Refusal::new("the link is too long: over 1 MiB"));
    }
    let (key, ignore_case) = Key::from_bytes(record.key).unfolded();
    if key.is_fallback() {
        return Err(Refusal::warning(
            "a domain's fallback is not a link, and is left out; set it again",
        ));
    }
    if !key.domain().is_empty() {
        source::domain_or_wildcard(key.domain())?;
    }
    let common = Draft {
        key,
        ignore_case,
        expires_at_ms: record.expires_at_ms,
        cache_s: record.cache_s,
        forward_query: record.forward_query,
        rank: record.rank,
        ..Draft::default()
    };
    if record.is_extended() { extended(record, common)? } else { plain(record, common)? }.check()
}

fn plain(record: &Record<'_>, common: Draft) -> Result<Draft, Refusal> {
    Ok(match record.status {
        status if status.redirects() => {
            Draft { status, destination: destination(record.destination)?, ..common }
        }
        Status::Gone => Draft { status: Status::Gone, ..common },
        suspension => Draft { status: Status::Gone, suspended: Some(suspension), ..common },
    })
}

fn extended(record: &Record<'_>, common: Draft) -> Result<Draft, Refusal> {
    let extension = Extension::read(record.destination)?;
    let mut draft = Draft { status: extension.status, extras: extension.extras()?, ..common };
    if !extension.destination.is_empty() {
        draft.destination = destination(extension.destination)?;
    }
    // A link that is used up is stored as one that expired at the start of time.
    if let (Some(most), Some(0)) = (extension.max_clicks, record.expires_at_ms) {
        draft.spent_clicks = most;
        draft.expires_at_ms = None;
    }
    Ok(draft)
}

fn destination(bytes: &[u8]) -> Result<Destination, Refusal> {
    Policy::already_checked().clean(&String::from_utf8_lossy(bytes))
}
