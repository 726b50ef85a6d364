//! Standing in for control, so that a region's engines pull the feed from it once.
//!
//! The feed and the snapshot come from this engine's own copy. What that lacks is passed on.

use crate::{
    admin::exchange::{Answer, Body, Request},
    error::{Doing, Error},
    follower::Follower,
    remote::{Remote, SpendError},
};
use carom_table::feed::{self, Poll};
use std::io::Read;

const BODY_BYTES_MAX: u64 = 32 << 20;
const WAIT_MS_MAX: u64 = 10_000;
/// For a poll that is passed on. By the next, this engine may have caught up with its caller.
const UPSTREAM_WAIT_MS_MAX: u64 = 100;

pub fn route(request: &Request, body: &mut impl Read, follower: &Follower) -> Answer {
    let passed_on = |bytes| Answer::ok(Body::Bytes(bytes));
    let for_caller = || follower.upstream().on_behalf_of(&request.store);
    let answer = match (request.method.as_str(), request.path.trim_start_matches("/api/v1/")) {
        ("GET", "feed") => changes(request, follower),
        ("GET", "snapshot") => follower.snapshot_file().map(|file| Answer::ok(Body::File(file))),
        ("GET", "salts") | ("POST", "clicks")
            if request.region != follower.upstream().control().region =>
        {
            Ok(Answer::text("409 Conflict", "this relay has another --region"))
        }
        ("GET", "salts") => with_any_control(for_caller(), Remote::salts).map(passed_on),
        ("GET", route @ ("certificates" | "ticket-keys")) => {
            follower.upstream().get(&format!("{route}?{}", request.query)).map(passed_on)
        }
        ("POST", "clicks") => read(body)
            .and_then(|frames| with_any_control(for_caller(), |it| it.send_clicks(&frames)))
            .map(|()| passed_on(Vec::new())),
        ("POST", "spend") => read(body).and_then(|json| {
            let answer = for_caller().send_spending(&json).map(passed_on);
            answer.map_err(|(SpendError::NotSpent(error) | SpendError::MaybeSpent(error))| error)
        }),
        _ => Ok(Answer::text("404 Not Found", "an engine passes on only what engines ask for")),
    };
    answer.unwrap_or_else(|error| Answer::text("503 Service Unavailable", error))
}

/// The control that this engine follows may be another region's, which takes none of its clicks.
fn with_any_control<T>(
    mut remote: Remote,
    call: impl Fn(&Remote) -> Result<T, Error>,
) -> Result<T, Error> {
    for _ in 1..remote.count() {
        match call(&remote) {
            Err(_) => remote.fail_over(),
            done => return done,
        }
    }
    call(&remote)
}

fn read(body: &mut impl Read) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    body.take(BODY_BYTES_MAX).read_to_end(&mut bytes).doing("read the request")?;
    Ok(bytes)
}

fn changes(request: &Request, follower: &Follower) -> Result<Answer, Error> {
    let parameter = |name: &str| {
        let value =
            request.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        percent_encoding::percent_decode_str(value.unwrap_or_default()).decode_utf8_lossy()
    };
    let poll = Poll {
        after: parameter("after").into(),
        wait_ms: parameter("wait_ms").parse().unwrap_or(0).min(WAIT_MS_MAX),
        rewrites: parameter("rewrites") == "true",
        ..Poll::default()
    };
    let answer = match follower.relay(&poll)? {
        Some(answer) => answer,
        None => {
            let wait_ms = poll.wait_ms.min(UPSTREAM_WAIT_MS_MAX);
            follower.upstream().poll(&Poll { wait_ms, ..poll }, 0)?
        }
    };
    Ok(match answer {
        feed::Answer::Changes { stream, more } => {
            Answer::ok(Body::Bytes(stream)).with_field(feed::Answer::MORE, more.then_some("true"))
        }
        feed::Answer::Gone { resume } => Answer::text("410 Gone", "take a snapshot first")
            .with_field(feed::Answer::RESUME, resume.as_deref()),
        feed::Answer::Foreign { store } => {
            Answer::text("409 Conflict", "that position is from another store")
                .with_field(feed::Answer::STORE, Some(&store))
        }
    })
}
