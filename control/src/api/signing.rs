//! `/api/v1/sign`, and a link's signing keys.

use super::{
    App, Shared,
    extract::{self, Named, Query, Which},
};
use crate::{
    Error,
    access::Caller,
    links::{
        self,
        loops::CodeState,
        short_code,
        signing::{self, Settled},
        values,
    },
    store::{Priority, Stored},
};
use axum::{Json, body::Body, extract::State, http::StatusCode};
use carom_link::{
    Draft, Key, Link,
    signed::{self, SigningKey},
};
use carom_loader::dates::format_ms;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Signing {
    /// An http or https URL.
    #[serde(alias = "url", alias = "longUrl")]
    #[schema(example = "https://example.org/a/long/page")]
    long_url: String,
    /// When the signed URL starts to answer 410.
    #[schema(format = DateTime)]
    expires_at: Option<String>,
    /// A link with signing keys. By default it is one that is made for the caller's owner.
    short_code: Option<String>,
    /// That link's domain.
    domain: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Signed {
    /// What to give to visitors.
    short_url: String,
    /// As it stands in `Location`.
    long_url: String,
    /// When it starts to answer 410.
    #[schema(format = DateTime)]
    expires_at: Option<String>,
    /// The link whose key has signed it, and which counts its clicks.
    short_code: String,
    /// The number of that key.
    #[schema(format = Int64)]
    key: u32,
}

/// Sign a URL
///
/// The short URL carries its destination, so nothing is stored for it.
#[utoipa::path(post, path = "/sign", operation_id = "sign_url", tag = "signing", security(("key" = ["editor"])), request_body = Signing,
    responses((status = 200, description = "The signed URL", body = Signed)))]
pub async fn sign(State(app): Shared, caller: Caller, body: Body) -> Result<Json<Signed>, Error> {
    let Signing { long_url, expires_at, short_code: code, domain } = extract::json(body).await?;
    let expires_at_ms =
        expires_at.map(|text| values::expiry(&text, crate::now_ms())).transpose()?;
    let domain = domain.or_else(|| caller.sole_domain().map(Into::into));
    let named = Which { domain, query: None, pattern: None, regex: None }
        .key(code.as_deref().unwrap_or_default())?;
    let code_state = if code.is_some() { CodeState::Given } else { CodeState::Awaited };
    let screened = screen(&app, &caller, &named, code_state, &long_url).await?;
    let stored = match code {
        Some(_) => app.store.read(move |db| links::find(db, &caller, &named)).await?,
        None => default_link(&app, caller, named.domain().into()).await?,
    };
    let settled = Settled::new(&app.publisher, stored).await?;
    let link = &settled.stored.link;
    let key = usable_key(&settled)?;
    let fields = key.sign(signed::code_of(&link.key)?, &screened.destination, expires_at_ms);
    Ok(Json(Signed {
        short_url: format!("{}/{fields}", app.gate.public_url.short_url(&link.key)),
        long_url: screened.destination.to_string(),
        expires_at: expires_at_ms.map(|at_ms| format_ms(at_ms.next_multiple_of(1000))),
        short_code: short_code(&link.key),
        key: key.number,
    }))
}

/// Holds a destination to all that it would have to pass for a stored link under `key`.
async fn screen(
    app: &App,
    caller: &Caller,
    key: &Key,
    code_state: CodeState,
    long_url: &str,
) -> Result<Link, Error> {
    let destination = app.gate.destinations.clean(long_url)?;
    app.screen.check(caller, &destination)?;
    if !signed::is_signable(destination.as_bytes()) {
        let cause = "a signed destination starts with http:// or https://, in lower case, and a \
                     host of letters, digits and hyphens";
        return Err(Error::Refused(cause.into()));
    }
    let link = Draft { key: key.clone(), destination, ..Draft::default() }.check()?;
    app.screen.consult(&link).await?;
    let outward = app.gate.outward(caller, &link, None);
    let gate = app.gate.clone();
    app.store
        .read(move |db| outward.check(&gate.public_url, db, &link, code_state).map(|()| link))
        .await
}

async fn default_link(app: &App, caller: Caller, domain: String) -> Result<Stored, Error> {
    let reader = caller.clone();
    let read = app.store.read(move |db| {
        let key = signing::default_key(db, &reader, &domain)?;
        Ok((Error::of_one(links::find(db, &reader, &key))?, key))
    });
    let (found, key) = read.await?;
    if let Some(stored) = found.ok().filter(|it| !it.link.extras.signing_keys.is_empty()) {
        return Ok(stored);
    }
    let gate = app.gate.clone();
    app.publisher
        .change(Priority::Ordinary, move |tx| signing::make_default(&gate, tx, &caller, key))
        .await
}

fn usable_key(settled: &Settled) -> Result<&SigningKey, Error> {
    let link = &settled.stored.link;
    let code = short_code(&link.key);
    let refuse = |why: &str| Error::Conflict(format!("the link {code:?} {why}"));
    if !link.signed_answer().redirects() || link.is_over(crate::now_ms()) {
        return Err(refuse("does not redirect or has expired, and so would a signed URL under it"));
    }
    settled.key_in_use().ok_or_else(|| match &settled.awaited_engine {
        Some(engine) => Error::Unavailable(format!(
            "the engine {engine} has not confirmed the signing key of {code:?}: it is behind, or \
             too old for signed URLs"
        )),
        None if link.extras.signing_keys.is_empty() => {
            refuse("has no signing key; add one with `carom signing-keys add`")
        }
        None => {
            refuse("has no signing key whose delay has passed; wait, or add one with `--delay 0`")
        }
    })
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum KeyState {
    /// Nothing should be signed with it yet.
    Pending,
    /// It is the one to sign with.
    Signing,
    /// A newer key signs, and engines still accept this one.
    Accepted,
}

#[derive(Serialize, ToSchema)]
#[schema(as = SigningKey)]
pub struct KeyView {
    /// It stands in each URL that the key signs.
    #[schema(format = Int64)]
    number: u32,
    /// Whether to sign with it.
    state: KeyState,
    /// For an application that signs by itself. It is shown only when the key is made, and only to
    /// an admin or on a domain of your own.
    secret: Option<String>,
    /// It is pending at least until then.
    #[schema(format = DateTime)]
    signs_from: String,
    /// An engine that has yet to confirm it, though that time has come.
    awaited_engine: Option<String>,
    /// When it was made.
    #[schema(format = DateTime)]
    created_at: String,
}

impl KeyView {
    fn new(settled: &Settled, key: &SigningKey) -> Self {
        let state = match settled.key_in_use() {
            _ if !key.is_active => KeyState::Pending,
            Some(newest) if newest.number == key.number => KeyState::Signing,
            _ => KeyState::Accepted,
        };
        let is_due = !key.is_active && key.signs_from_ms <= crate::now_ms();
        Self {
            number: key.number,
            state,
            secret: None,
            signs_from: format_ms(key.signs_from_ms),
            awaited_engine: settled.awaited_engine.clone().filter(|_| is_due),
            created_at: format_ms(key.created_at_ms),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct KeyList {
    /// The oldest first.
    signing_keys: Vec<KeyView>,
}

/// List a link's signing keys
#[utoipa::path(get, path = "/{code}/signing-keys", operation_id = "list_signing_keys", tag = "signing", security(("key" = ["reader"])), params(("code" = String, Path, description = "The link's code, percent-encoded"), Which),
    responses((status = 200, description = "The keys, without their secrets", body = KeyList)))]
pub async fn list_keys(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
) -> Result<Json<KeyList>, Error> {
    let stored = app.store.read(move |db| links::find(db, &caller, &key)).await?;
    let settled = Settled::new(&app.publisher, stored).await?;
    let keys = settled.stored.link.extras.signing_keys.iter();
    Ok(Json(KeyList { signing_keys: keys.map(|key| KeyView::new(&settled, key)).collect() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSigningKey {
    /// How long it stays pending at least: 0 for a link's first key, and otherwise 300.
    #[schema(format = Int64, maximum = 4294967295u32)]
    delay_seconds: Option<u32>,
}

/// Add a signing key to a link
///
/// Its older keys stay accepted until they are removed.
#[utoipa::path(post, path = "/{code}/signing-keys", operation_id = "add_signing_key", tag = "signing", security(("key" = ["editor"])), params(("code" = String, Path, description = "The link's code, percent-encoded"), Which),
    request_body = NewSigningKey, responses((status = 201, description = "The key", body = KeyView)))]
pub async fn add_key(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
    body: Body,
) -> Result<(StatusCode, Json<KeyView>), Error> {
    let NewSigningKey { delay_seconds } = extract::json(body).await?;
    let added = app.publisher.change(Priority::Ordinary, move |tx| {
        let stored = signing::add_key(tx, &caller, &key, delay_seconds)?;
        Ok((signing::may_see_secrets(tx, &caller, &stored.link)?, stored))
    });
    let (shows_secret, stored) = added.await?;
    let new = stored.link.extras.signing_keys.last().cloned().expect("it has just been added");
    let settled = Settled::new(&app.publisher, stored).await?;
    let mut keys = settled.stored.link.extras.signing_keys.iter();
    let view = KeyView::new(&settled, keys.find(|key| key.secret == new.secret).unwrap_or(&new));
    Ok((StatusCode::CREATED, Json(KeyView { secret: shows_secret.then_some(new.secret), ..view })))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Numbered {
    /// The key's.
    #[param(format = Int64, maximum = 4294967295u32)]
    number: u32,
}

/// Remove a signing key
///
/// No URL that it has signed leads to its destination from then on.
#[utoipa::path(delete, path = "/{code}/signing-keys", operation_id = "remove_signing_key", tag = "signing", security(("key" = ["editor"])), params(("code" = String, Path, description = "The link's code, percent-encoded"), Which, Numbered),
    responses((status = 204, description = "Removed")))]
pub async fn remove_key(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
    Query(Numbered { number }): Query<Numbered>,
) -> Result<StatusCode, Error> {
    app.publisher
        .change(Priority::Ordinary, move |tx| signing::remove_key(tx, &caller, &key, number))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
