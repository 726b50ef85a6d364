//! Control's one error type, and the HTTP answer that follows from it.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;

/// Whose fault a failure is. Its HTTP status follows from that.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Malformed(String),
    #[error("this needs a valid API key, sent as `Authorization: Bearer KEY`")]
    Unauthorized,
    /// A key, a token or a sign-in was presented, and is not valid.
    #[error("{0}")]
    BadCredentials(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("there is no such {0}")]
    NotFound(&'static str),
    #[error("this route does not take that method")]
    Method,
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    PreconditionFailed(String),
    #[error("the feed does not continue from that position; take a snapshot")]
    FeedLost,
    #[error("the body is over the limit of {0} bytes")]
    TooLarge(usize),
    #[error("{0}")]
    Refused(String),
    #[error("the limit of {limit} requests a minute is used up")]
    RateLimited { limit: u32, retry_after_s: u64 },
    /// A fault of control or of a system that it needs. Nothing was changed, unless the text says so.
    #[error("{0}")]
    Unavailable(String),
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Unavailable(match cause.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DiskFull) => {
                "the store's disk is full, and nothing was changed; free some space".into()
            }
            _ => format!("the store has failed: {cause}"),
        })
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::Unavailable(format!("control's disk has failed: {cause}"))
    }
}

impl From<carom_table::Error> for Error {
    fn from(cause: carom_table::Error) -> Self {
        Self::Unavailable(format!("cannot make a snapshot: {cause}"))
    }
}

impl From<carom_link::Refusal> for Error {
    fn from(refusal: carom_link::Refusal) -> Self {
        match refusal.help {
            Some(help) => Self::Refused(format!("{}; {help}", refusal.cause)),
            None => Self::Refused(refusal.cause),
        }
    }
}

/// An error, as RFC 9457 describes it.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Problem {
    /// Always `about:blank`: the status says what kind of error it is.
    r#type: &'static str,
    /// The name of the status.
    title: &'static str,
    /// The HTTP status.
    status: u16,
    /// What is wrong, for people.
    detail: String,
}

impl Error {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Malformed(_) => StatusCode::BAD_REQUEST,
            Self::Unauthorized | Self::BadCredentials(_) => StatusCode::UNAUTHORIZED,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Method => StatusCode::METHOD_NOT_ALLOWED,
            Self::Conflict(_) => StatusCode::CONFLICT,
            Self::PreconditionFailed(_) => StatusCode::PRECONDITION_FAILED,
            Self::FeedLost => StatusCode::GONE,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Refused(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::RateLimited { .. } => StatusCode::TOO_MANY_REQUESTS,
            Self::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    pub fn not_built(feature: &str) -> Self {
        Self::Refused(format!("this carom was built without the Cargo feature `{feature}`"))
    }

    pub(crate) fn problem(&self) -> Problem {
        let status = self.status();
        Problem {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: self.to_string(),
        }
    }

    /// For work on many links. The outer error ends all of it, and the inner one concerns only one
    /// link.
    pub(crate) fn of_one<T>(result: Result<T, Self>) -> Result<Result<T, Self>, Self> {
        match result {
            Err(error @ Self::Unavailable(_)) => Err(error),
            other => Ok(other),
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let mut response = (self.status(), axum::Json(self.problem())).into_response();
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/problem+json"));
        match self {
            Self::Unauthorized | Self::BadCredentials(_) => {
                headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
            }
            Self::TooLarge(_) => {
                headers.insert(header::CONNECTION, HeaderValue::from_static("close"))
            }
            Self::RateLimited { retry_after_s, .. } => {
                headers.insert(header::RETRY_AFTER, retry_after_s.into())
            }
            Self::Unavailable(cause) => {
                tracing::error!("{cause}");
                headers.insert(header::RETRY_AFTER, 1.into())
            }
            _ => None,
        };
        response
    }
}
