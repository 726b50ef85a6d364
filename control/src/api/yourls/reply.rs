//! An answer in YOURLS's four formats.

use super::Form;
use crate::Error;
use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

const CALLBACK_BYTES_MAX: usize = 100;

pub struct Reply {
    status: StatusCode,
    members: Value,
    /// All that the format `simple` shows.
    simple: String,
    retry_after_s: Option<u64>,
}

impl Reply {
    pub fn success(mut members: Value, simple: impl Into<String>) -> Self {
        members["statusCode"] = 200.into();
        if members["message"].is_null() {
            members["message"] = "success".into();
        }
        Self { status: StatusCode::OK, members, simple: simple.into(), retry_after_s: None }
    }

    pub fn failure(status: StatusCode, code: &str, cause: &str) -> Self {
        let message = format!("Error: {cause}");
        let number = status.as_u16();
        let members = json!({
            "status": "fail",
            "code": format!("error:{code}"),
            "message": message,
            "errorCode": number,
            "statusCode": number,
        });
        Self { status, members, simple: message, retry_after_s: None }
    }

    pub fn with(mut self, name: &str, value: Value) -> Self {
        self.members[name] = value;
        self
    }

    pub fn into_format(self, form: &Form) -> Response {
        let is_name = |name: &&str| {
            name.len() <= CALLBACK_BYTES_MAX
                && name.chars().all(|char| char.is_ascii_alphanumeric() || "_$.".contains(char))
        };
        let callback = form.get("callback").or(form.get("jsonp")).filter(is_name);
        let (media_type, body) = match form.get("format").unwrap_or("xml") {
            "json" => ("application/json", self.members.to_string()),
            "jsonp" => (
                "application/javascript",
                format!("{}({})", callback.unwrap_or("yourls_callback"), self.members),
            ),
            "xml" => (
                "application/xml",
                format!(
                    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n",
                    element("result", &self.members)
                ),
            ),
            _ => ("text/plain", self.simple),
        };
        let headers = [
            (header::CONTENT_TYPE, format!("{media_type}; charset=utf-8")),
            (header::CACHE_CONTROL, "no-store".into()),
        ];
        let retry_after =
            self.retry_after_s.map(|seconds| [(header::RETRY_AFTER, seconds.to_string())]);
        (self.status, headers, retry_after, body).into_response()
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        let (status, code) = match &error {
            Error::Unauthorized | Error::BadCredentials(_) | Error::Forbidden(_) => {
                (StatusCode::FORBIDDEN, "auth")
            }
            Error::Malformed(_) | Error::Refused(_) => (StatusCode::BAD_REQUEST, "invalid"),
            Error::NotFound(_) => (StatusCode::NOT_FOUND, "notfound"),
            Error::RateLimited { .. } => (error.status(), "flood"),
            _ => (error.status(), "unknown"),
        };
        let retry_after_s = match &error {
            Error::RateLimited { retry_after_s, .. } => Some(*retry_after_s),
            Error::Unavailable(cause) => {
                tracing::error!("{cause}");
                Some(1)
            }
            _ => None,
        };
        Self { retry_after_s, ..Self::failure(status, code, &error.to_string()) }
    }
}

fn element(name: &str, value: &Value) -> String {
    // XML has no way to write these at all.
    let is_illegal = |char: char| {
        (char < ' ' && !"\t\n\r".contains(char)) || matches!(char, '\u{fffe}' | '\u{ffff}')
    };
    let content = match value {
        Value::Object(members) => {
            members.iter().map(|(name, value)| element(name, value)).collect()
        }
        Value::String(text) => {
            quick_xml::escape::escape(text.replace(is_illegal, "\u{fffd}")).into_owned()
        }
        Value::Null => String::new(),
        other => other.to_string(),
    };
    format!("<{name}>{content}</{name}>")
}
