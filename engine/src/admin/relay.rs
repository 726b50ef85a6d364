//! Standing in for control, so that a region's engines pull the feed from it once.
//!
//! The feed and the snapshot come from this engine's own copy. What that lacks is passed on.

use crate::{
    admin::exchange::{Answer, Body, Request},
    error::{Doing, Error},
    remote::Polled,
    replica::Follower,
};
use carom_table::feed;
use std::{io::Read, time::Duration};

const ANSWER_BYTES: usize = 4 << 20;
const CLICK_BYTES_MAX: u64 = 32 << 20;
const WAIT_MAX: Duration = Duration::from_secs(10);

pub fn route(request: &Request, body: &mut impl Read, follower: &Follower) -> Answer {
    let passed_on = |bytes| Answer::ok(Body::Bytes(bytes));
    let answer = match (request.method.as_str(), request.path.trim_start_matches("/api/v1/")) {
        ("GET", "feed") => changes(request, follower),
        ("GET", "snapshot") => follower
            .replica
            .snapshot_file()
            .map(|file| Answer::ok(Body::File(file)))
            .ok_or_else(cut_off),
        ("GET", route @ ("salts" | "certificates" | "ticket-keys")) => {
            follower.upstream().get(&format!("{route}?{}", request.query)).map(passed_on)
        }
        ("POST", "clicks") => {
            let mut frames = Vec::new();
            body.take(CLICK_BYTES_MAX)
                .read_to_end(&mut frames)
                .doing("read the clicks")
                .and_then(|_| follower.upstream().send_clicks(&frames))
                .map(|()| passed_on(Vec::new()))
        }
        _ => Ok(Answer::text("404 Not Found", "an engine passes on only what engines ask for")),
    };
    answer.unwrap_or_else(|error| Answer::text("503 Service Unavailable", error))
}

fn cut_off() -> Error {
    Error::Control("this relay has no connection to control".into())
}

fn changes(request: &Request, follower: &Follower) -> Result<Answer, Error> {
    let parameter = |name: &str| {
        let value =
            request.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        percent_encoding::percent_decode_str(value.unwrap_or_default()).decode_utf8_lossy()
    };
    let (after, wait) = (
        parameter("after"),
        Duration::from_millis(parameter("wait_ms").parse().unwrap_or(0)).min(WAIT_MAX),
    );
    let polled = match (!after.is_empty()).then(|| follower.replica.batches_after(&after, wait)) {
        None => Polled::NeedsSnapshot,
        // The caller is ahead of this engine, or further behind than its last compaction.
        Some(None) => follower.upstream().poll(&after, wait.min(Duration::from_millis(100)), 0)?,
        // An empty answer would tell the caller that it is current.
        Some(Some(batches)) if batches.is_empty() && !follower.is_connected() => {
            return Err(cut_off());
        }
        Some(Some(batches)) => {
            let (mut stream, mut batches) = (feed::header(), batches.iter());
            while stream.len() < ANSWER_BYTES
                && let Some(batch) = batches.next()
            {
                stream.extend_from_slice(batch.frames());
            }
            Polled::Frames { stream, more: batches.next().is_some() }
        }
    };
    Ok(match polled {
        Polled::Frames { stream, more } => Answer {
            fields: if more { "Carom-More: true\r\n" } else { "" },
            ..Answer::ok(Body::Bytes(stream))
        },
        Polled::NeedsSnapshot => Answer::text("410 Gone", "take a snapshot first"),
    })
}
