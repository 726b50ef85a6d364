//! The engine's own answers: a link's preview, ACME's challenge, and the way over to HTTPS.

use crate::protocol::http1::{
    head::Method,
    response::{self as answer, Answer, Answered, HTML, Refusal},
};
use crate::{Certificates, Front};
use carom_table::{Lookups, Record, Status, Table, Target, Ticket};
use percent_encoding::{CONTROLS, NON_ALPHANUMERIC, percent_encode};

const CHALLENGES: &[u8] = b".well-known/acme-challenge/";

/// What a request without TLS gets ahead of any link.
pub enum Insecure<'a> {
    Challenge { token: &'a [u8], thumbprint: &'a str },
    Upgrade { target: Target<'a>, port: u16 },
}

impl<'a> Insecure<'a> {
    pub fn find(target: Target<'a>, certificates: &'a Certificates, front: &Front) -> Option<Self> {
        let is_token = |token: &&[u8]| {
            token.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
        };
        // The answer follows from the token and the account, so every engine can give it.
        if let Some(token) = target.path.strip_prefix(CHALLENGES).filter(is_token)
            && let Some(thumbprint) = &certificates.acme_thumbprint
        {
            return Some(Self::Challenge { token, thumbprint });
        }
        let port = front.https_only_port.filter(|_| certificates.covers(target.host))?;
        Some(Self::Upgrade { target, port })
    }

    #[cold]
    pub fn write(self, answer: Answer<'_>) -> Answered {
        match self {
            Self::Challenge { token, thumbprint } => {
                answer.page(None, "text/plain", &[token, b".", thumbprint.as_bytes()].concat())
            }
            Self::Upgrade { target: Target { host, path, query }, port } => {
                let status = if answer.method == Method::Other {
                    Status::PermanentRedirect
                } else {
                    Status::MovedPermanently
                };
                let (port, mark) = (
                    if port == 443 { String::new() } else { format!(":{port}") },
                    if query.is_empty() { "" } else { "?" },
                );
                let [host, path, query] =
                    [host, path, query].map(|text| percent_encode(text, CONTROLS));
                answer.redirect(&Record { status, ..Record::default() }, |out| {
                    out.extend(format!("https://{host}{port}/{path}{mark}{query}").bytes())
                })
            }
        }
    }
}

/// For `/code+`: where `/code` leads.
pub struct Preview {
    /// The link's host and path.
    link: String,
    destination: Result<String, Refusal>,
}

impl Preview {
    /// `None` if there is no such link either. The error is a hash that has to be read from disk.
    #[cold]
    pub fn find<B: AsRef<[u8]>>(
        table: &Table<B>,
        lookups: &mut Lookups,
        asked: Ticket,
        unix_ms: u64,
    ) -> Result<Option<Self>, u64> {
        let Target { host, path, query } = lookups.target(asked);
        let [host, path, query] = [host, &path[..path.len() - 1], query].map(<[u8]>::to_vec);
        let ticket = lookups.ask(table, Target { host: &host, path: &path, query: &query });
        let Some(found) = super::found(lookups.take(table, ticket))? else {
            return Ok(None);
        };
        let destination = answer::decide(found, &table.rules, Method::Get, unix_ms).map(|record| {
            let mut location = Vec::new();
            lookups.write_location(ticket, &record, &mut location);
            String::from_utf8_lossy(&location).into_owned()
        });
        Ok(Some(Self {
            link: String::from_utf8_lossy(&[host, path].join(&b'/')).into_owned(),
            destination,
        }))
    }

    #[cold]
    pub fn write(self, front: &Front, answer: Answer<'_>) -> Answered {
        let destination = match self.destination {
            Ok(destination) => destination,
            Err(refusal) => return answer.refuse(refusal),
        };
        let report = front.report_url.as_ref().map(|url| {
            format!(
                "<p><a href=\"{}?url={}\">Report this link</a>",
                escape(url),
                percent_encode(self.link.as_bytes(), NON_ALPHANUMERIC)
            )
        });
        let html = format!(
            include_str!("preview.html"),
            link = escape(&self.link),
            destination = escape(&destination),
            report = report.unwrap_or_default()
        );
        answer.page(None, HTML, html.as_bytes())
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
