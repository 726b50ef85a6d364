//! `/api/v1/bulk`

use super::{
    App, Shared,
    bulk_results::{BulkResults, Results},
    extract::{self, BODY_BYTES_MAX},
    idempotency::{self, Answer, Held},
};
use crate::{
    Error,
    access::Caller,
    links::{
        Gate,
        create::{NewLink, Order, Wanted},
    },
    mint::Stock,
    store::Priority,
    threads::{Interest, blocking, while_wanted},
};
use axum::{
    body::{Body, HttpBody},
    extract::State,
    http::HeaderMap,
};
use carom_link::PasswordHash;
use serde::{
    Deserialize, Deserializer,
    de::{self, SeqAccess, Visitor},
};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use std::{collections::HashMap, fmt, sync::Arc};
use utoipa::ToSchema;

const LINKS_MAX: usize = 50_000;
/// A password takes tens of milliseconds to hash.
const PASSWORDS_MAX: usize = 100;
/// Far more than a link that can be made has. Parsed, a text can take ten times its size.
const LINK_BYTES_MAX: usize = 1 << 20;
/// How much of the request is checked together. Two such stretches are held in their parsed form.
/// The store waits for the first, which is short. Each one ends in a slice that is not full, so the
/// later ones grow.
const FIRST_STRETCH_LINKS: usize = 4000;
const STRETCH_LINKS_MAX: usize = 16_000;
const STRETCH_BYTES_ENOUGH: usize = 2 << 20;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewLinks {
    /// Each as `POST /links` takes it.
    #[serde(deserialize_with = "up_to_the_limit")]
    #[schema(value_type = Vec<NewLink>, max_items = 50_000)]
    links: Vec<Box<RawValue>>,
}

/// Keeps one link more than the limit, and passes over the rest.
fn up_to_the_limit<'de, D: Deserializer<'de>>(links: D) -> Result<Vec<Box<RawValue>>, D::Error> {
    struct Links;

    impl<'de> Visitor<'de> for Links {
        type Value = Vec<Box<RawValue>>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an array of links")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
            let mut links = Vec::new();
            while links.len() <= LINKS_MAX {
                let Some(link) = items.next_element()? else { return Ok(links) };
                links.push(link);
            }
            while items.next_element::<de::IgnoredAny>()?.is_some() {}
            Ok(links)
        }
    }

    links.deserialize_seq(Links)
}

/// A request whose every link has the right form, each still as its text.
struct Request {
    links: Vec<Box<RawValue>>,
    /// The digest of its canonical text. It means nothing without an `Idempotency-Key`.
    sha256: [u8; 32],
    /// The passwords that have yet to be hashed, each with its link's position.
    passwords: Vec<(usize, String)>,
    hashes: HashMap<usize, Result<PasswordHash, Error>>,
    /// How many of the links need a minted code.
    minted_count: usize,
}

fn parse_link(text: &RawValue) -> Result<NewLink, Error> {
    if text.get().len() > LINK_BYTES_MAX {
        return Err(Error::Refused(format!("a link has at most {LINK_BYTES_MAX} bytes of JSON")));
    }
    extract::parse::<NewLink>(text.get().as_bytes())?.check_form()
}

impl Request {
    fn read(
        body: Vec<u8>,
        gate: &Gate,
        needs_hash: bool,
        interest: &Interest,
    ) -> Result<Self, Error> {
        let NewLinks { links } = extract::parse(&body)?;
        drop(body);
        if links.len() > LINKS_MAX {
            return Err(Error::Refused(format!("one request takes at most {LINKS_MAX} links")));
        }
        let mut hasher = Sha256::new_with_prefix(r#"{"links":["#);
        let mut passwords = Vec::new();
        let mut minted_count = 0;
        for (at, text) in links.iter().enumerate() {
            hasher.update(if at == 0 { "" } else { "," });
            match parse_link(text) {
                Ok(link) => {
                    minted_count += usize::from(link.is_minted(gate));
                    passwords.extend(link.password.map(|password| (at, password)));
                    if needs_hash {
                        hasher.update(idempotency::canonical(text.get().as_bytes())?);
                    }
                }
                Err(Error::Malformed(cause)) => {
                    return Err(Error::Malformed(format!("link {}: {cause}", at + 1)));
                }
                // It is too long to parse, so a password could not be taken out of it.
                Err(_) if text.get().contains("\"password\"") => {}
                Err(_) => hasher.update(text.get()),
            }
            if passwords.len() > PASSWORDS_MAX {
                return Err(Error::Refused(format!(
                    "link {}: one request takes at most {PASSWORDS_MAX} passwords",
                    at + 1
                )));
            }
            interest.check()?;
        }
        let sha256 = hasher.chain_update("]}").finalize().into();
        Ok(Self { links, sha256, passwords, hashes: HashMap::new(), minted_count })
    }

    async fn hash_passwords(
        &mut self,
        app: &App,
        caller: &Caller,
        held: Option<&Held>,
    ) -> Result<(), Error> {
        for (at, password) in std::mem::take(&mut self.passwords) {
            let salt = held.map_or_else(crate::random, |held| held.salt(self.sha256, at));
            let hash = Error::of_one(app.passwords.hash(caller, password, salt).await)?;
            if let Ok(hash) = &hash {
                self.sha256 = idempotency::add_password(self.sha256, hash);
            }
            self.hashes.insert(at, hash);
        }
        Ok(())
    }

    /// Blocks. Checks some links, from the one at `start` on.
    fn check_stretch(
        &self,
        start: usize,
        gate: &Gate,
        caller: &Caller,
    ) -> Result<Vec<Result<Wanted, Error>>, Error> {
        let links_max = STRETCH_LINKS_MAX.min(FIRST_STRETCH_LINKS + start);
        let links = self.links.iter().enumerate().skip(start).take(links_max);
        let mut stretch = Vec::with_capacity(links.len());
        let mut bytes = 0;
        for (at, text) in links {
            let password = self.hashes.get(&at).cloned().transpose();
            stretch.push(parse_link(text).and_then(|link| link.check(gate, caller, password?)));
            bytes += text.get().len();
            if bytes >= STRETCH_BYTES_ENOUGH {
                break;
            }
        }
        let threats = gate.screen.threats(stretch.iter().flatten().map(Wanted::link))?;
        let screen = |wanted: Wanted| threats.check(wanted.link()).map(|()| wanted);
        Ok(stretch.into_iter().map(|wanted| wanted.and_then(screen)).collect())
    }
}

/// Create many links
///
/// Each succeeds or fails by itself. The request counts once against the rate limit. A long one is
/// stored in parts; with an `Idempotency-Key`, a repeat goes on where it broke off. Up to 100 of its
/// links may have a password.
#[utoipa::path(post, path = "/bulk", operation_id = "create_links", tag = "links", security(("key" = ["editor"])), request_body = NewLinks,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, description = "A repeat within 24 hours gets the first answer")),
    responses((status = 200, description = "One result for each link", body = BulkResults)))]
pub async fn create(
    State(app): Shared,
    caller: Caller,
    headers: HeaderMap,
    body: Body,
) -> Result<Answer, Error> {
    let held = app.api.running.hold(&caller, &headers)?;
    // A small request need not wait behind other owners' large ones.
    let is_small = body.size_hint().upper().is_some_and(|bytes| bytes <= BODY_BYTES_MAX as u64);
    let (body, _upload) = if is_small {
        (extract::bytes(body, BODY_BYTES_MAX).await?, None)
    } else {
        let upload = app.api.uploads.receive(&caller, body, &app.scratch()).await?;
        (tokio::fs::read(&upload.path).await?, Some(upload))
    };
    let needs_hash = held.is_some();
    let gate = app.gate.clone();
    let read = while_wanted(move |interest| Request::read(body, &gate, needs_hash, interest));
    let mut request = read.await?;
    request.hash_passwords(&app, &caller, held.as_ref()).await?;
    let request = Arc::new(request);

    let mut progress = Progress { held, request, all: Results::default(), is_replayed: true };
    match progress.run(&app, &caller).await {
        Ok(()) => {}
        // With no key to repeat it by, the caller has to hear which links were made.
        Err(error) if progress.held.is_none() && progress.all.count() > 0 => {
            tracing::error!("{error}");
            while !progress.is_done() {
                progress.all.push(&app.gate, Err(error.clone()));
            }
        }
        Err(error) => return Err(error),
    }
    Ok(Answer { is_replayed: progress.is_replayed, ..progress.all.answer() })
}

struct Progress {
    held: Option<Held>,
    request: Arc<Request>,
    all: Results,
    /// Every part so far was done by an earlier request.
    is_replayed: bool,
}

impl Progress {
    fn is_done(&self) -> bool {
        self.all.count() >= self.request.links.len()
    }

    /// The next stretch is checked while one is stored.
    async fn run(&mut self, app: &App, caller: &Caller) -> Result<(), Error> {
        let request = self.request.clone();
        let check = |start| {
            let request = request.clone();
            let gate = app.gate.clone();
            let caller = caller.clone();
            blocking(move || request.check_stretch(start, &gate, &caller))
        };
        let (mut wanted, mut stock) =
            tokio::try_join!(check(0), Stock::of(&app.minter, request.minted_count))?;
        loop {
            let end = self.all.count() + wanted.len();
            let order = Order::prepare(wanted, caller, &mut stock, &app.publisher).await?;
            // A check that fails must not cut off a commit, whose links the caller has to hear of.
            let next =
                async { if end < request.links.len() { check(end).await } else { Ok(Vec::new()) } };
            let (made, next) = tokio::join!(self.make_all(app, order), next);
            made?;
            if self.is_done() {
                return Ok(());
            }
            // A repeat with other spacing has other stretches, so a replayed part can go past `end`.
            let done = self.all.count();
            wanted = if done == end { next? } else { check(done).await? };
        }
    }

    async fn make_all(&mut self, app: &App, mut order: Order) -> Result<(), Error> {
        loop {
            order = self.make_part(app, order).await?;
            if order.is_empty() {
                return Ok(());
            }
        }
    }

    async fn make_part(&mut self, app: &App, mut order: Order) -> Result<Order, Error> {
        let once = self.held.as_ref().map(|held| held.part(self.request.sha256, self.all.count()));
        let gate = app.gate.clone();
        let expected = order.expected();
        let made = app.publisher.change_expecting(Priority::Slice, expected, move |tx| {
            if let Some(once) = &once
                && let Some(kept) = once.recall(tx)?
            {
                let part = Results::from_answer(&kept)?;
                order.skip(part.count());
                return Ok(Part { results: part, is_replayed: true, rest: order });
            }
            let mut part = Results::default();
            order.make_some(&gate, tx, |outcome| part.push(&gate, outcome))?;
            if let Some(once) = once {
                once.remember(tx, &part.answer())?;
            }
            Ok(Part { results: part, is_replayed: false, rest: order })
        });
        let part = made.await?;
        self.is_replayed &= part.is_replayed;
        self.all.append(&part.results);
        Ok(part.rest)
    }
}

/// What one slice has done.
struct Part {
    results: Results,
    is_replayed: bool,
    rest: Order,
}
