//! Errors with the types that Shlink's clients know.

use crate::Error;
use axum::{
    body::Body,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Map, Value};

pub struct Problem {
    error: Error,
    status: StatusCode,
    /// The last part of its type's URL.
    kind: Option<&'static str>,
    members: Map<String, Value>,
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Malformed(_) | Error::Refused(_) => Some("invalid-data"),
            Error::Unauthorized | Error::BadCredentials(_) => Some("invalid-api-key"),
            Error::NotFound("link") => Some("short-url-not-found"),
            Error::NotFound("tag") => Some("tag-not-found"),
            Error::NotFound("domain") => Some("domain-not-found"),
            _ => None,
        };
        let is_invalid = matches!(error, Error::Malformed(_) | Error::Refused(_));
        let status = if is_invalid { StatusCode::BAD_REQUEST } else { error.status() };
        let members = is_invalid.then(|| ("invalidElements".into(), Value::Array(Vec::new())));
        Self { error, status, kind, members: members.into_iter().collect() }
    }
}

impl From<carom_link::Refusal> for Problem {
    fn from(refusal: carom_link::Refusal) -> Self {
        Error::from(refusal).into()
    }
}

impl Problem {
    fn new(status: StatusCode, kind: Option<&'static str>, detail: &str) -> Self {
        Self { error: Error::Refused(detail.into()), status, kind, members: Map::new() }
    }

    pub fn no_key() -> Self {
        Self::new(
            StatusCode::UNAUTHORIZED,
            Some("missing-authentication"),
            "send a carom API key as X-Api-Key",
        )
    }

    pub fn no_mercure() -> Self {
        Self::new(
            StatusCode::NOT_IMPLEMENTED,
            Some("mercure-not-configured"),
            "carom has webhooks in Mercure's place",
        )
    }

    pub fn unsupported(detail: &str) -> Self {
        Self::new(StatusCode::NOT_IMPLEMENTED, None, detail)
    }

    pub fn slug_in_use(detail: &str) -> Self {
        Self::new(StatusCode::BAD_REQUEST, Some("non-unique-slug"), detail)
    }

    pub fn tag_in_use() -> Self {
        Self::new(
            StatusCode::CONFLICT,
            Some("tag-conflict"),
            "there is a tag with the new name already",
        )
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.members.insert(name.into(), value.into());
        self
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let url = self
            .kind
            .map_or("about:blank".into(), |kind| format!("https://shlink.io/api/error/{kind}"));
        let (status, detail) = (self.status, self.error.to_string());
        let Self { error, members, .. } = self
            .with("type", url)
            .with("title", status.canonical_reason())
            .with("status", status.as_u16())
            .with("detail", detail);
        // Our own answer has the headers, such as Retry-After.
        let mut response = error.into_response();
        *response.status_mut() = status;
        *response.body_mut() = Body::from(Value::Object(members).to_string());
        response
    }
}
