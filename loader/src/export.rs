//! Writing links out, as tables that read back to the same links, or as other servers' maps.

use crate::{dates, row::uses_splat, spreadsheet};
use carom_link::{Link, PasswordHash, Preview, Script, Status};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;
use serde_json::Value;
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    Jsonl,
    Nginx,
    Haproxy,
}

/// Starts the comment that stands for a link that the format cannot hold.
pub const LEFT_OUT: &str = "# left out:";
const MAP_HEADER: &str = "# Keys are request targets as sent, behind the host where a link has a domain.\n\
                          # A map holds no status, cache time, preview or query forwarding.\n";
/// In a spreadsheet these would start a cell, which could then be a formula.
const NOT_IN_COMMENT: &AsciiSet = &CONTROLS.add(b',').add(b';').add(b'"');

const COLUMNS: [&str; 20] = [
    "code",
    "long_url",
    "domain",
    "redirect_status",
    "state",
    "expires_at",
    "cache_seconds",
    "forward_query",
    "ignore_case",
    "title",
    "tags",
    "created_at",
    "total_clicks",
    "owner",
    "match",
    "rule_rank",
    "starts_at",
    "expired_url",
    "replace_query",
    "preview",
];

/// A link's fields, in the order of `COLUMNS`, and then those that only JSON holds.
#[derive(Serialize)]
struct Fields<'a> {
    code: String,
    long_url: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    domain: &'a str,
    redirect_status: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_seconds: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    forward_query: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ignore_case: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tags: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    created_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_clicks: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    owner: Option<&'a str>,
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    matching: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule_rank: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    starts_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expired_url: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replace_query: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preview: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    regex: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    routes: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_clicks: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spent_clicks: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confirm: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    password_hash: Option<&'a str>,
}

impl<'a> Fields<'a> {
    fn of(link: &'a Link) -> Self {
        let extras = &link.extras;
        let is_regex = link.key.is_regex();
        Self {
            code: if is_regex { link.key.target() } else { crate::source::spell(&link.key) },
            long_url: &link.destination,
            domain: link.key.domain(),
            redirect_status: link.status.code(),
            state: link.suspended.map(|status| match status {
                Status::Blocked => "blocked",
                Status::Disabled => "disabled",
                _ => "deleted",
            }),
            expires_at: link.expires_at_ms.map(dates::format_ms),
            cache_seconds: link.cache_s,
            forward_query: link.forward_query.then_some(true),
            ignore_case: link.ignore_case.then_some(true),
            title: link.title.as_deref(),
            tags: &link.tags,
            created_at: link.created_at_ms.map(dates::format_ms),
            total_clicks: Some(link.clicks).filter(|&clicks| clicks > 0),
            owner: link.owner.as_deref(),
            matching: if link.key.is_pattern() {
                Some("pattern")
            } else {
                (!is_regex && uses_splat(&link.destination, &extras.routes)).then_some("exact")
            },
            rule_rank: link.rank,
            starts_at: extras.starts_at_ms.map(dates::format_ms),
            expired_url: extras.expired_url.as_deref(),
            replace_query: extras.replace_query.then_some(true),
            preview: extras.preview.as_deref().map(Preview::to_json),
            regex: is_regex.then_some(true),
            routes: (!extras.routes.is_empty()).then(|| extras.routes.to_json()),
            script: extras.script.as_ref().map(Script::to_json),
            max_clicks: extras.max_clicks,
            spent_clicks: extras.max_clicks.map(|_| link.spent_clicks),
            confirm: extras.confirm.then_some(true),
            password_hash: extras.password.as_ref().map(PasswordHash::as_str),
        }
    }

    fn cells(&self) -> [Cow<'_, str>; COLUMNS.len()] {
        fn plain(value: Option<impl ToString>) -> Cow<'static, str> {
            value.map_or("".into(), |value| value.to_string().into())
        }
        let text = spreadsheet::guard;
        [
            text(&self.code),
            text(self.long_url),
            text(self.domain),
            plain(Some(self.redirect_status)),
            plain(self.state),
            plain(self.expires_at.as_ref()),
            plain(self.cache_seconds),
            plain(self.forward_query),
            plain(self.ignore_case),
            text(self.title.unwrap_or_default()),
            text(&self.tags.join("|")).into_owned().into(),
            plain(self.created_at.as_ref()),
            plain(self.total_clicks),
            text(self.owner.unwrap_or_default()),
            plain(self.matching),
            plain(self.rule_rank),
            plain(self.starts_at.as_ref()),
            text(self.expired_url.unwrap_or_default()),
            plain(self.replace_query),
            plain(self.preview.as_ref()),
        ]
    }
}

impl Format {
    pub const NAMES: [(&str, Self); 5] = [
        ("csv", Self::Csv),
        ("tsv", Self::Tsv),
        ("jsonl", Self::Jsonl),
        ("nginx", Self::Nginx),
        ("haproxy", Self::Haproxy),
    ];

    pub fn start(self, out: &mut Vec<u8>) {
        match self {
            Self::Csv | Self::Tsv => self.write_cells(&COLUMNS.map(Cow::from), out),
            Self::Nginx | Self::Haproxy => out.extend_from_slice(MAP_HEADER.as_bytes()),
            Self::Jsonl => {}
        }
    }

    pub fn is_map(self) -> bool {
        matches!(self, Self::Nginx | Self::Haproxy)
    }

    /// Writes the link or, if the format cannot hold it, a comment that says why.
    pub fn write(self, link: &Link, out: &mut Vec<u8>) {
        if let Some(why) = self.obstacle(link) {
            return leave_out(link, why, out);
        }
        match self {
            Self::Jsonl => {
                serde_json::to_writer(&mut *out, &Fields::of(link))
                    .expect("plain fields, written to memory");
                out.push(b'\n');
            }
            Self::Csv | Self::Tsv => self.write_cells(&Fields::of(link).cells(), out),
            Self::Nginx => {
                let destination = link.destination.replace('\\', "\\\\").replace('"', "\\\"");
                out.extend(format!("\"{}\" \"{destination}\";\n", map_key(link)).bytes());
            }
            Self::Haproxy => {
                out.extend(format!("{} {}\n", map_key(link), link.destination).bytes())
            }
        }
    }

    /// Whatever reads a table or a map may take only the source and the destination, and would
    /// then send everyone there.
    fn obstacle(self, link: &Link) -> Option<&'static str> {
        let extras = &link.extras;
        match self {
            Self::Jsonl => None,
            _ if extras.password.is_some() => Some("it has a password"),
            _ if extras.max_clicks.is_some() => Some("it has a limit on clicks"),
            _ if extras.confirm => Some("it asks visitors to confirm"),
            _ if extras.starts_at_ms.is_some_and(dates::is_future) => Some("it has not started"),
            _ if !extras.routes.is_empty() => Some("it has routes"),
            _ if extras.script.is_some() => Some("it has a script"),
            _ if link.key.is_regex() => Some("it is a regular expression"),
            Self::Csv | Self::Tsv => None,
            _ if !link.answer().redirects() => Some("it does not redirect"),
            _ if link.key.is_pattern() => Some("it is a pattern"),
            _ if link.expires_at_ms.is_some() => Some("it expires"),
            Self::Nginx if link.destination.contains('$') => {
                Some("nginx would read its $ as a variable")
            }
            Self::Nginx | Self::Haproxy => None,
        }
    }

    fn write_cells(self, cells: &[Cow<'_, str>], out: &mut Vec<u8>) {
        for (at, cell) in cells.iter().enumerate() {
            if at > 0 {
                out.push(if self == Self::Tsv { b'\t' } else { b',' });
            }
            if cell.contains([',', ';', '\t', '"', '\n', '\r']) {
                out.extend_from_slice(format!("\"{}\"", cell.replace('"', "\"\"")).as_bytes());
            } else {
                out.extend_from_slice(cell.as_bytes());
            }
        }
        out.push(b'\n');
    }
}

/// Writes the comment that stands for a link. It names no destination.
fn leave_out(link: &Link, why: &str, out: &mut Vec<u8>) {
    let source = if link.key.is_regex() { link.key.to_string() } else { map_key(link) };
    let source = utf8_percent_encode(&source, NOT_IN_COMMENT);
    out.extend(format!("{LEFT_OUT} {source}: {why}\n").bytes());
}

fn map_key(link: &Link) -> String {
    format!("{}{}", link.key.domain(), link.key.target())
}
