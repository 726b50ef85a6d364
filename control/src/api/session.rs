//! The dashboard's sessions: a key, or a sign-in at the provider, is traded for a cookie that scripts
//! cannot read. They are kept in the store, so they hold on every control.

use super::{App, Shared};
use crate::{
    Error,
    access::{self, Caller},
    people::Member,
    store::{Holder, Session},
};
use axum::{
    Json,
    extract::State,
    http::{HeaderMap, HeaderName, Method, header},
    response::IntoResponse,
};
use serde_json::{Value, json};
use std::{collections::BTreeSet, time::Duration};

const SESSION: Cookie = Cookie {
    name: "carom_session",
    attributes: "Path=/api; HttpOnly; SameSite=Strict",
    lifetime: Duration::from_hours(12),
};

pub type SetCookie = (HeaderName, String);

pub struct Cookie {
    pub name: &'static str,
    pub attributes: &'static str,
    pub lifetime: Duration,
}

impl Cookie {
    pub fn read<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        let lines = headers.get_all(header::COOKIE).iter().filter_map(|value| value.to_str().ok());
        let mut cookies = lines.flat_map(|line| line.split(';'));
        cookies.find_map(|cookie| cookie.trim().strip_prefix(self.name)?.strip_prefix('='))
    }

    /// An empty value removes it.
    pub fn set(&self, value: &str, app: &App, headers: &HeaderMap) -> SetCookie {
        let origin = headers.get(header::ORIGIN).and_then(|origin| origin.to_str().ok());
        let origin = origin.or(app.config.dashboard_url.as_deref()).unwrap_or_default();
        let secure = if origin.starts_with("https:") { "; Secure" } else { "" };
        let age_s = if value.is_empty() { 0 } else { self.lifetime.as_secs() };
        let Self { name, attributes, .. } = self;
        (header::SET_COOKIE, format!("{name}={value}; {attributes}; Max-Age={age_s}{secure}"))
    }
}

/// Whose session the request's cookie is.
pub async fn holder(
    app: &App,
    method: &Method,
    headers: &HeaderMap,
) -> Result<Option<Holder>, Error> {
    let Some(hash) = SESSION.read(headers).map(access::sha256) else { return Ok(None) };
    let Some(session) = app.store.read(move |db| db.session(&hash)).await? else { return Ok(None) };
    // SameSite does not tell ports or sibling hosts apart. No form can set a header, and no other
    // origin's script may.
    if !method.is_safe() && !headers.contains_key("x-carom-dashboard") {
        let cause = "a change with a session cookie needs the header X-Carom-Dashboard";
        return Err(Error::Forbidden(cause.into()));
    }
    Ok(Some(session.holder))
}

pub async fn open(
    app: &App,
    holder_id: String,
    holder: Holder,
    headers: &HeaderMap,
) -> Result<SetCookie, Error> {
    let token = access::new_secret();
    let expires_at_ms = crate::now_ms() + SESSION.lifetime.as_millis() as u64;
    let session = Session { sha256: access::sha256(&token), holder_id, holder, expires_at_ms };
    app.store.write(move |tx| tx.begin_session(&session)).await?;
    Ok(SESSION.set(&token, app, headers))
}

/// Who the caller is, and what the dashboard has to know of this server.
pub async fn show(
    State(app): Shared,
    caller: Caller,
    headers: HeaderMap,
) -> Result<Json<Value>, Error> {
    let rights = caller.rights.as_deref().ok_or(Error::Unauthorized)?;
    let mut owners = Vec::new();
    if let (Some(Holder::Person { person, groups }), Some(provider)) =
        (holder(&app, &Method::GET, &headers).await?, &app.provider)
    {
        owners.extend(
            provider.grants_of(&Member { person, groups }).into_iter().map(|(_, owner)| owner),
        );
    }
    let owner = caller.scope(None)?;
    let their_app = app.clone();
    tokio::spawn(async move { their_app.search.prepare(owner).await });
    Ok(Json(json!({
        "name": rights.name,
        "owner": rights.owner,
        "role": rights.role,
        "person": caller.actor.person,
        "id": caller.actor.key_id,
        "owners": BTreeSet::from_iter(owners),
        "domains": rights.domains,
        "public_url": app.gate.public_url.0.as_str(),
    })))
}

pub async fn begin(
    State(app): Shared,
    caller: Caller,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Error> {
    // A token must not be traded for a session that outlives it.
    let key = caller.rights.as_ref().and_then(|rights| rights.key_sha256);
    let key =
        key.ok_or_else(|| Error::Forbidden("only an API key can be traded for a session".into()))?;
    let cookie = open(&app, caller.actor.key_id.clone(), Holder::Key(key), &headers).await?;
    Ok(([cookie], show(State(app), caller, HeaderMap::new()).await?))
}

/// It needs no role, so that someone who has lost theirs can still sign out.
pub async fn end(
    State(app): Shared,
    method: Method,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Error> {
    if holder(&app, &method, &headers).await?.is_some() {
        let hash = access::sha256(SESSION.read(&headers).unwrap_or_default());
        app.store.write(move |tx| tx.end_session(&hash)).await?;
    }
    Ok(([SESSION.set("", &app, &headers)], Json(json!({}))))
}
