//! `carom doctor`

mod machine;
mod servers;

use crate::{
    args::{api::Connection, servers::Doctor},
    output::{columns, print},
};
use anyhow::Result;
use serde_json::{Value, json};
use url::Url;

/// With `advice` if it is not `fine`.
fn finding(check: &str, found: impl ToString, fine: bool, advice: &str) -> Value {
    json!({
        "check": check,
        "verdict": if fine { "ok" } else { "warning" },
        "found": found.to_string(),
        "advice": (!fine).then_some(advice),
    })
}

/// With it, a browser's first visit uses HTTP/3 too (RFC 9460, section 9).
fn https_record(origin: &Url) -> String {
    let domain = origin.domain().unwrap_or_default().trim_end_matches('.');
    match origin.port() {
        None => format!(r#"{domain}. 3600 IN HTTPS 1 . alpn="h3,h2""#),
        Some(port) => format!(r#"_{port}._https.{domain}. 3600 IN HTTPS 1 {domain}. alpn="h3,h2""#),
    }
}

pub fn run(Doctor { domains, admin }: &Doctor, connection: &Connection, json: bool) -> Result<()> {
    let mut findings = machine::findings(!domains.is_empty())?;
    findings.extend(servers::findings(connection, *admin)?);
    let findings = Value::from(findings);
    let example = [Url::parse("https://go.example.org")?];
    let (origins, hint) = match &domains[..] {
        [] => (&example[..], " (`carom doctor DOMAIN` fills in yours)"),
        domains => (domains, ""),
    };
    let mut records: Vec<_> = origins.iter().map(https_record).collect();
    records.sort();
    records.dedup();
    let text = format!(
        "{}\n\nWith --http3, publish this in DNS, so that first visits use it too{hint}:\n  {}\n\
         Wait until HTTPS works, since browsers that see the record also turn http:// into https://.",
        columns(&findings, &["check", "verdict", "found", "advice"]).trim_end(),
        records.join("\n  ")
    );
    print(json, &json!({"findings": findings, "https_records": records}), text)
}
