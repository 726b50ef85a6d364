//! Finding out who a request is from: a key, a provider's token or a session. It is counted against
//! that caller's rate limit.

use super::{App, session};
use crate::{
    Error,
    access::{self, ANONYMOUS, Caller, Rights},
    people::{self, Member},
    rate::Counted,
    store::{Actor, ApiKey, Holder, Role},
    traces::TraceId,
};
use axum::{
    extract::MatchedPath,
    http::{HeaderMap, header, request::Parts},
};
use carom_loader::dates::format_ms;
use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

pub const API_KEY: &str = "x-api-key";
/// Names the owner that an admin acts for, or one of a person's several.
pub const OWNER: &str = "carom-owner";
/// An engine calls these at the pace of changes and clicks, so no rate limit applies to it there.
const ENGINES_ROUTES: [&str; 4] =
    ["/api/v1/feed", "/api/v1/clicks", "/api/v1/spend", "/api/v1/certificates"];

enum Identity {
    Key(Arc<ApiKey>),
    Person(Member),
}

/// The key or the token in the headers. An `Authorization` of another scheme gives an empty one.
pub fn secret(headers: &HeaderMap) -> Option<&[u8]> {
    const BEARER: &[u8] = b"bearer ";
    let authorization = headers.get(header::AUTHORIZATION).map(|value| value.as_bytes());
    if let Some((scheme, secret)) =
        authorization.and_then(|value| value.split_at_checked(BEARER.len()))
        && scheme.eq_ignore_ascii_case(BEARER)
    {
        return Some(secret);
    }
    match headers.get(API_KEY) {
        Some(key) => Some(key.as_bytes()),
        None if authorization.is_some() => Some(b""),
        None => None,
    }
}

pub async fn caller(app: &App, parts: &Parts) -> Result<Caller, Error> {
    if let Some(secret) = secret(&parts.headers) {
        return by_secret(app, parts, secret).await;
    }
    let identity = match session::holder(app, &parts.method, &parts.headers).await? {
        Some(Holder::Key(hash)) => Identity::Key(key(app, &hash)?),
        Some(Holder::Person { person, groups }) => Identity::Person(Member { person, groups }),
        None => return anonymous(app, parts).await,
    };
    // A session's reads are not counted, since one page of the dashboard makes several.
    admit(app, parts, identity, !parts.method.is_safe()).await
}

pub async fn by_secret(app: &App, parts: &Parts, secret: &[u8]) -> Result<Caller, Error> {
    let secret = secret.trim_ascii();
    let jwt = str::from_utf8(secret).ok().filter(|text| text.matches('.').count() == 2);
    let identity = match (key(app, &access::sha256(secret)), jwt.zip(app.provider.as_ref())) {
        (Err(Error::Unauthorized), Some((jwt, provider))) => {
            Identity::Person(provider.bearer(jwt.into()).await?)
        }
        (key, _) => Identity::Key(key?),
    };
    let route = parts.extensions.get::<MatchedPath>().map_or("", MatchedPath::as_str);
    let is_engine = ENGINES_ROUTES.contains(&route)
        && matches!(&identity, Identity::Key(key) if [Role::Engine, Role::Admin].contains(&key.role));
    admit(app, parts, identity, !is_engine).await
}

fn key(app: &App, hash: &[u8; 32]) -> Result<Arc<ApiKey>, Error> {
    let key = app.keyring.find(hash).ok_or(Error::Unauthorized)?;
    match key.expires_at_ms.filter(|&at_ms| at_ms <= crate::now_ms()) {
        Some(at_ms) => {
            Err(Error::BadCredentials(format!("the key has expired, at {}", format_ms(at_ms))))
        }
        None => Ok(key),
    }
}

fn actor(parts: &Parts, key_id: String) -> Actor {
    let trace_id = parts.extensions.get::<TraceId>().map(|trace| trace.0.clone());
    Actor { key_id, person: None, trace_id }
}

/// The peer or, behind trusted proxies, the last address that they have added to `X-Forwarded-For`.
pub fn client_address(app: &App, peer: SocketAddr, headers: &HeaderMap) -> IpAddr {
    let is_trusted =
        |address: &IpAddr| app.config.trusted_proxies.iter().any(|net| net.contains(address));
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut named =
        lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(',')).map(str::trim);
    let parse =
        |text: &str| text.parse().or_else(|_| text.parse().map(|it: SocketAddr| it.ip())).ok();
    let mut client = peer.ip().to_canonical();
    while is_trusted(&client)
        && let Some(earlier) = named.next().and_then(parse)
    {
        client = earlier.to_canonical();
    }
    client
}

async fn anonymous(app: &App, parts: &Parts) -> Result<Caller, Error> {
    let peer = parts.extensions.get::<SocketAddr>().filter(|_| app.config.anonymous);
    let peer = peer.ok_or(Error::Unauthorized)?;
    let client = Counted::address(client_address(app, *peer, &parts.headers));
    app.rates.count(client, app.config.anonymous_rate_limit).await?;
    Ok(Caller { rights: None, actor: actor(parts, ANONYMOUS.into()) })
}

async fn admit(
    app: &App,
    parts: &Parts,
    identity: Identity,
    is_counted: bool,
) -> Result<Caller, Error> {
    let named =
        parts.headers.get(OWNER).map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned());
    let (mut rights, actor, limit) = match identity {
        Identity::Key(key) => (Rights::of(&key), actor(parts, key.id.clone()), key.rate_limit),
        Identity::Person(member) => {
            let rights = rights_of(app, &member, named.as_deref())?;
            check_not_deleted(app, &rights.owner).await?;
            let id = people::id_of(&member.person);
            (rights, Actor { person: Some(member.person), ..actor(parts, id) }, None)
        }
    };
    if is_counted {
        let limit = limit.unwrap_or(app.config.rate_limit);
        app.rates.count(Counted::Key(actor.key_id.clone()), limit).await?;
    }
    match named {
        Some(owner) if rights.role == Role::Admin => {
            rights = acting_for(app, rights, owner).await?
        }
        Some(owner) if owner != rights.owner => {
            return Err(Error::Forbidden("only an admin can act for another owner".into()));
        }
        _ => {}
    }
    Ok(Caller { rights: Some(Arc::new(rights)), actor })
}

/// The highest that a person has, for the `named` owner if that is one of theirs.
pub fn rights_of(app: &App, member: &Member, named: Option<&str>) -> Result<Rights, Error> {
    let all = app.provider.as_ref().map(|provider| provider.grants_of(member)).unwrap_or_default();
    let fitting = all.iter().find(|(role, owner)| *role == Role::Admin || Some(&**owner) == named);
    let (role, owner) = fitting.or(all.first()).cloned().ok_or_else(|| {
        Error::Forbidden(format!(
            "{} is in no group that has a role here; ask an admin",
            member.person.name
        ))
    })?;
    Ok(Rights { name: member.person.name.clone(), owner, role, domains: None, key_sha256: None })
}

/// The provider's groups outlive an owner, and its people's next link would bring it back.
pub async fn check_not_deleted(app: &App, owner: &str) -> Result<(), Error> {
    let name = owner.to_owned();
    if app.store.read(move |db| db.is_deleted_owner(&name)).await? {
        return Err(Error::Forbidden(format!(
            "the owner {owner:?} has been deleted; ask an admin"
        )));
    }
    Ok(())
}

/// An admin then has just the rights of that owner's editor.
async fn acting_for(app: &App, admin: Rights, owner: String) -> Result<Rights, Error> {
    let name = owner.clone();
    if app.store.read(move |db| db.owner(&name)).await?.is_none() {
        return Err(Error::Refused(format!(
            "Carom-Owner names {owner:.100?}, and there is no such owner"
        )));
    }
    Ok(Rights { owner, role: Role::Editor, key_sha256: None, ..admin })
}
