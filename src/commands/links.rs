//! `carom shorten` and `carom links`

use super::{columns, print, text};
use crate::{
    args::api::{LinkSettings, Links, Shorten, WhichLink},
    client::{Client, encode, with_query},
};
use anyhow::{Context, Result};
use carom_loader::{Match, dates, source::Source};
use serde_json::{Map, Value, json};

pub fn shorten(client: &Client, args: Shorten, json: bool) -> Result<()> {
    let mut body = members(args.settings)?;
    body.extend(given([
        ("long_url", json!(args.url)),
        ("custom_alias", json!(args.alias)),
        ("domain", json!(args.domain)),
        ("reuse", json!(args.reuse)),
        ("unguessable", json!(args.unguessable.then_some(true))),
    ]));
    let link = client.call("POST", "links", &body.into())?;
    print(json, &link, text(&link["short_url"]))
}

pub fn run(client: &Client, command: Links, json: bool) -> Result<()> {
    let set_status = |link, status| {
        show(
            &client.call(
                "PUT",
                &Found::new(client, link)?.path("/status"),
                &json!({"status": status}),
            )?,
            json,
        )
    };
    match command {
        Links::List { text, tag, owner, limit, cursor } => {
            let filters = [
                ("q", text),
                ("tag", tag),
                ("owner_id", owner),
                ("limit", Some(limit)),
                ("cursor", cursor),
            ];
            let page = client.get(&with_query(
                "links",
                &filters.each_ref().map(|(name, value)| (*name, value.as_deref())),
            ))?;
            print(
                json,
                &page,
                columns(&page["links"], &["short_url", "status", "total_clicks", "long_url"]),
            )?;
            page["next_cursor"]
                .as_str()
                .filter(|_| !json)
                .inspect(|cursor| say!("there are more: pass --cursor {cursor}"));
            Ok(())
        }
        Links::Get(link) => show(&client.get(&Found::new(client, link)?.path(""))?, json),
        Links::Edit { link, url, settings } => {
            let mut body = members(settings)?;
            body.extend(given([("long_url", json!(url))]));
            show(&client.call("PATCH", &Found::new(client, link)?.path(""), &body.into())?, json)
        }
        Links::Disable(link) => set_status(link, "disabled"),
        Links::Enable(link) => set_status(link, "active"),
        Links::Block(link) => set_status(link, "blocked"),
        Links::Delete(link) => {
            let found = Found::new(client, link)?;
            client.send("DELETE", &found.path(""), ())?;
            print(
                json,
                &json!({"deleted": found.code}),
                format!("{} is deleted, and answers 410", found.code),
            )
        }
        Links::History(link) => {
            let page =
                client.get(&(Found::new(client, link)?.by_parameter("audit") + "&limit=1000"))?;
            print(json, &page, columns(&page["entries"], &["at", "key_id", "action", "detail"]))
        }
    }
}

/// A link as the API's routes name it.
pub struct Found {
    pub code: String,
    domain: Option<String>,
    query: Option<String>,
    pattern: bool,
}

impl Found {
    pub fn new(client: &Client, WhichLink { code, domain, pattern }: WhichLink) -> Result<Self> {
        let key =
            Source::parse(&code)?.key_for(if pattern { Match::Pattern } else { Match::Exact })?;
        let code = format!("/{}", String::from_utf8_lossy(key.path()));
        let mut found = Self {
            code,
            domain,
            pattern,
            query: Some(key.query()).filter(|query| !query.is_empty()),
        };
        // A short URL's host is the link's domain only if there is such a link.
        if found.domain.is_none() && !key.domain().is_empty() {
            found.domain = Some(key.domain().into());
            found.domain = found.domain.clone().filter(|_| client.get(&found.path("")).is_ok());
        }
        Ok(found)
    }

    pub fn path(&self, below: &str) -> String {
        self.query(&format!("links/{}{below}", encode(&self.code)))
    }

    /// For the routes that take the code as a parameter.
    pub fn by_parameter(&self, path: &str) -> String {
        format!("{}&code={}", self.query(path), encode(&self.code))
    }

    fn query(&self, path: &str) -> String {
        with_query(
            path,
            &[
                ("domain", self.domain.as_deref()),
                ("query", self.query.as_deref()),
                ("pattern", self.pattern.then_some("true")),
            ],
        )
    }
}

fn show(link: &Value, json: bool) -> Result<()> {
    let fields = link
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !text(value).is_empty() && **value != false);
    print(
        json,
        link,
        fields
            .map(|(name, value)| format!("{:17}{}", name.replace('_', " "), text(value)))
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

fn given<const N: usize>(members: [(&str, Value); N]) -> impl Iterator<Item = (String, Value)> {
    members
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.into(), value))
}

fn members(settings: LinkSettings) -> Result<Map<String, Value>> {
    let mut members: Map<_, _> = given([
        ("redirect_status", json!(settings.status)),
        ("cache_seconds", json!(settings.cache)),
        ("forward_query", json!(settings.forward_query)),
        ("title", json!(settings.title)),
        (
            "tags",
            json!(settings.tags.map(|tags| {
                tags.into_iter().filter(|tag| !tag.is_empty()).collect::<Vec<_>>()
            })),
        ),
    ])
    .collect();
    if let Some(when) = settings.expires {
        members.insert("expires_at".into(), json!(expiry(&when).context("--expires")?));
    }
    Ok(members)
}

fn expiry(when: &str) -> Result<Option<String>> {
    Ok(match when.parse::<jiff::Span>() {
        _ if when == "never" => None,
        Ok(span) => Some(
            jiff::Timestamp::now()
                .to_zoned_datetime(jiff::tz::TimeZone::UTC)
                .checked_add(span)?
                .timestamp()
                .to_string(),
        ),
        Err(_) => Some(dates::format_ms(dates::parse_ms(when, None)?)),
    })
}
