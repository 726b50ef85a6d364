//! Taking callers, parameters and bodies out of requests, with errors as problem documents.

use crate::{
    Error,
    access::Caller,
    links::{edit::Target, values},
};
use axum::{
    body::{Body, Bytes, HttpBody},
    extract::FromRequestParts,
    http::{HeaderValue, header, request::Parts},
};
use carom_link::Key;
use carom_loader::source;
use futures_util::StreamExt;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use std::time::Duration;

pub const BODY_BYTES_MAX: usize = 128 << 10;
pub const BULK_BYTES_MAX: usize = 32 << 20;
/// The longest silence within a body.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const PAGE_DEFAULT: u32 = 50;
const PAGE_MAX: u32 = 1000;
/// A message names no member with a longer path, since the API knows none.
const MEMBER_PATH_BYTES_MAX: usize = 100;

/// The route's guard has put it there.
impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        parts.extensions.remove().ok_or(Error::Unauthorized)
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        axum::extract::Query::try_from_uri(&parts.uri)
            .map(|query| Self(query.0))
            .map_err(|cause| Error::Malformed(cause.body_text()))
    }
}

/// A route's one path parameter, decoded.
pub struct Segment(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Segment {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|cause| Error::Malformed(cause.body_text()))
    }
}

/// What picks a link besides its code.
#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Which {
    /// The link's domain, if it has one.
    pub domain: Option<String>,
    /// The query of an imported link's source, if it has one.
    pub query: Option<String>,
    /// The code is a rule's pattern.
    pub pattern: Option<bool>,
    /// The code is a rule's regular expression.
    pub regex: Option<bool>,
}

impl Which {
    /// The code `/` is the root.
    pub fn key(&self, code: &str) -> Result<Key, Error> {
        let domain = self
            .domain
            .as_deref()
            .filter(|domain| !domain.is_empty())
            .map(source::domain_or_wildcard)
            .transpose()?;
        let domain = domain.unwrap_or_default();
        let path = code.strip_prefix('/').unwrap_or(code);
        let key = match (self.regex, self.pattern) {
            (Some(true), Some(true)) => return Err(values::regex_and_pattern()),
            (Some(true), _) => Key::regex(&domain, code),
            (_, Some(true)) => Key::pattern(&domain, path),
            _ => Key::new(&domain, path.as_bytes(), self.query.as_deref().unwrap_or_default()),
        };
        Ok(key?)
    }
}

/// The key that `{code}` and [`Which`] name.
pub struct Named(pub Key);

impl<S: Send + Sync> FromRequestParts<S> for Named {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        let code = match Segment::from_request_parts(parts, state).await {
            Ok(Segment(code)) => code,
            // It is not UTF-8, and stays encoded as a link shows it. The route's prefix is gone here.
            Err(_) => parts.uri.path().split('/').nth(1).unwrap_or_default().replace("%2F", "/"),
        };
        Query::<Which>::from_request_parts(parts, state).await?.0.key(&code).map(Self)
    }
}

/// The same key, with the versions in `If-Match`.
impl<S: Send + Sync> FromRequestParts<S> for Target {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        let Named(key) = Named::from_request_parts(parts, state).await?;
        let tags = parts.headers.get_all(header::IF_MATCH).iter().map(HeaderValue::as_bytes);
        let tags: Vec<_> = tags
            .flat_map(|list| list.split(|&byte| byte == b','))
            .map(<[u8]>::trim_ascii)
            .collect();
        // A proxy that compresses answers makes their tags weak.
        let version = |tag: &&[u8]| {
            str::from_utf8(tag).ok()?.trim_start_matches("W/").trim_matches('"').parse().ok()
        };
        let is_conditional = !tags.is_empty() && !tags.contains(&&b"*"[..]);
        Ok(Self {
            key,
            versions: is_conditional.then(|| tags.iter().filter_map(version).collect()),
        })
    }
}

/// An empty parameter is as good as none.
pub fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
    /// 50 by default. More than 1,000 counts as 1,000.
    #[param(minimum = 1, format = Int64, maximum = 4294967295u32)]
    limit: Option<u32>,
}

impl Paging {
    /// `None` for the first page.
    pub fn cursor<T>(&self, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>, Error> {
        let malformed = || Error::Malformed("cursor is not the next_cursor of a page".into());
        let given = self.cursor.as_deref().filter(|cursor| !cursor.is_empty());
        given.map(|cursor| parse(cursor).ok_or_else(malformed)).transpose()
    }

    /// The page holds what has a lower id than this.
    pub fn before(&self) -> Result<i64, Error> {
        Ok(self.cursor(|cursor| cursor.parse().ok())?.unwrap_or(i64::MAX))
    }

    pub fn limit(&self) -> Result<usize, Error> {
        Ok(self.wanted()? as usize - 1)
    }

    /// How many items to read: one more than the page has, to see whether another follows.
    pub fn wanted(&self) -> Result<u32, Error> {
        match self.limit.unwrap_or(PAGE_DEFAULT) {
            0 => Err(Error::Malformed("limit is at least 1".into())),
            limit => Ok(limit.min(PAGE_MAX) + 1),
        }
    }

    /// Cuts what was read down to the page, and gives the cursor of the next if there is one.
    pub fn cut<T>(&self, items: &mut Vec<T>, id: fn(&T) -> i64) -> Result<Option<String>, Error> {
        let limit = self.limit()?;
        let has_more = items.len() > limit;
        items.truncate(limit);
        Ok(items.last().filter(|_| has_more).map(|last| id(last).to_string()))
    }
}

/// A body's pieces as they arrive.
pub struct Pieces(axum::body::BodyDataStream);

impl Pieces {
    pub fn of(body: Body) -> Self {
        Self(body.into_data_stream())
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        match tokio::time::timeout(BODY_TIMEOUT, self.0.next()).await {
            Ok(Some(Ok(piece))) => Ok(Some(piece)),
            Ok(None) => Ok(None),
            Ok(Some(Err(_))) | Err(_) => Err(Error::Malformed("the body broke off".into())),
        }
    }
}

/// Stops at the limit, or ahead of the first byte if the declared length is over it.
pub async fn bytes(body: Body, bytes_max: usize) -> Result<Vec<u8>, Error> {
    let declared = body.size_hint().lower();
    let mut pieces = Pieces::of(body);
    let mut bytes = Vec::new();
    while declared.max(bytes.len() as u64) <= bytes_max as u64 {
        match pieces.next().await? {
            Some(piece) => bytes.extend_from_slice(&piece),
            None => return Ok(bytes),
        }
    }
    Err(Error::TooLarge(bytes_max))
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    // serde would also read a struct from an array.
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(Error::Malformed("the body is not a JSON object".into()));
    }
    serde_json::from_slice(bytes).map_err(|cause| {
        let place = mistaken_member::<T>(bytes).map_or(String::new(), |path| path + ": ");
        Error::Malformed(format!("the body is not what this route takes: {place}{cause}"))
    })
}

/// Like [`parse`], with the same messages, for a body that has been put together here.
pub fn from_value<T: DeserializeOwned>(members: Value) -> Result<T, Error> {
    parse(members.to_string().as_bytes())
}

/// Reads a refused body again, since keeping track of the place would slow every good one.
fn mistaken_member<T: DeserializeOwned>(bytes: &[u8]) -> Option<String> {
    let reader = &mut serde_json::Deserializer::from_slice(bytes);
    let error = serde_path_to_error::deserialize::<_, T>(reader).err()?;
    let path = error.path().to_string();
    let is_of_member = error.inner().is_data() && error.path().iter().len() > 0;
    (is_of_member && path.len() <= MEMBER_PATH_BYTES_MAX).then_some(path)
}

pub async fn json<T: DeserializeOwned>(body: Body) -> Result<T, Error> {
    parse(&bytes(body, BODY_BYTES_MAX).await?)
}

/// The value that a parameter names, if it is given.
pub fn named<T: Copy>(
    parameter: &str,
    given: &Option<String>,
    all: &[(&str, T)],
) -> Result<Option<T>, Error> {
    let Some(given) = given.as_deref().filter(|name| !name.is_empty()) else { return Ok(None) };
    let found = all.iter().find(|(name, _)| *name == given).map(|(_, value)| Some(*value));
    let names = || Vec::from_iter(all.iter().map(|(name, _)| *name)).join(", ");
    found.ok_or_else(|| Error::Refused(format!("{parameter} is one of {}", names())))
}
