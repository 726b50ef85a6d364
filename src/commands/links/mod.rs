//! `carom shorten` and `carom links`

mod display;
pub mod many;
mod members;

pub use members::expiry;

use crate::{
    args::api::{Links, Shorten, WhichLink},
    client::{Client, encode, with_query},
    output::{columns, print, print_page, text},
};
use anyhow::Result;
use carom_loader::{Match, source::Source};
use members::given;
use serde_json::{Value, json};

pub fn shorten(client: &Client, args: Shorten, json: bool) -> Result<()> {
    let mut body = members::of(args.settings, || Ok(Value::Null))?;
    body.extend(given([
        ("long_url", json!(args.url)),
        ("custom_alias", json!(args.alias)),
        ("domain", json!(args.domain)),
        ("owner", json!(args.owner)),
        ("reuse", json!(args.reuse)),
        ("unguessable", json!(args.unguessable.then_some(true))),
        ("regex", json!(args.regex.then_some(true))),
        ("pattern", json!(args.pattern.then_some(true))),
        ("ignore_case", json!(args.ignore_case.then_some(true))),
    ]));
    let link = client.call("POST", "links", &body.into())?;
    // A regex rule has no one short URL.
    print(json, &link, text(&link[if args.regex { "short_code" } else { "short_url" }]))
}

pub fn run(client: &Client, command: Links, json: bool) -> Result<()> {
    let set_status = |link, status| {
        let path = Found::new(client, link)?.path("/status");
        show(&client.call("PUT", &path, &json!({"status": status}))?, json)
    };
    match command {
        Links::List {
            text,
            tag,
            owner,
            domain,
            status,
            created_from,
            created_to,
            unused,
            unused_since,
            order,
            paging,
        } => {
            let criteria = [
                ("q", text),
                ("tag", tag),
                ("owner_id", owner),
                ("domain", domain),
                ("status", status),
                ("created_from", created_from),
                ("created_to", created_to),
                ("unused", unused.then(|| "true".into())),
                ("unused_since", unused_since),
                ("sort", order.sort),
                ("order", order.order),
            ];
            let criteria = criteria.each_ref().map(|(name, value)| (*name, value.as_deref()));
            let page = client
                .get(&with_query("links", &[&criteria[..], &paging.parameters()].concat()))?;
            print_page(json, &page, display::list(&page["links"]))
        }
        Links::EditMany { codes, all, selection, url, add_tag, remove_tag, disabled, settings } => {
            many::check_choice(&codes, all, &selection)?;
            let mut set = members::of(settings, || {
                anyhow::bail!(
                    "edit-many replaces each link's whole preview\n  help: give --preview-title, \
                     --preview-description and --preview-image together, with '' for none"
                )
            })?;
            set.extend(given([("long_url", json!(url)), ("is_disabled", json!(disabled))]));
            anyhow::ensure!(
                !(set.is_empty() && add_tag.is_empty() && remove_tag.is_empty()),
                "say what to change, such as --url, --expires or --add-tag"
            );
            let change = json!({
                "codes": Some(codes).filter(|codes| !codes.is_empty()),
                "set": Some(set).filter(|set| !set.is_empty()),
                "add_tags": add_tag,
                "remove_tags": remove_tag,
            });
            many::edit(client, selection, change, json)
        }
        Links::Replace { find, with, selection } => {
            many::edit(client, selection, json!({"replace": {"find": find, "with": with}}), json)
        }
        Links::Visits { link, no_bots, period, paging } => {
            let wanted = [
                &[("bots", no_bots.then_some("false"))][..],
                &period.parameters(),
                &paging.parameters(),
            ];
            let query = with_query("", &wanted.concat());
            let page = client.get(&format!(
                "{}&{}",
                Found::new(client, link)?.path("/visits"),
                &query[1..]
            ))?;
            let shown = ["at", "bot", "country", "referrer", "browser", "os", "device", "route"];
            print_page(json, &page, columns(&page["visits"], &shown))
        }
        Links::Get(link) => show(&client.get(&Found::new(client, link)?.path(""))?, json),
        Links::Edit { link, url, if_version, settings } => {
            let path = Found::new(client, link)?.path("");
            let mut body = members::of(settings, || Ok(client.get(&path)?["preview"].take()))?;
            if let Some(url) = url {
                body.insert("long_url".into(), json!(Some(url).filter(|url| !url.is_empty())));
            }
            body.extend(given([("version", json!(if_version))]));
            show(&client.call("PATCH", &path, &body.into())?, json)
        }
        Links::Disable(link) => set_status(link, "disabled"),
        Links::Enable(link) => set_status(link, "active"),
        Links::Block(link) => set_status(link, "blocked"),
        Links::Delete(link) => delete(client, link, json),
        Links::Forget(link) => forget(client, link, json),
        Links::History(link) => history(client, link, json),
    }
}

fn delete(client: &Client, link: WhichLink, json: bool) -> Result<()> {
    let found = Found::new(client, link)?;
    client.send("DELETE", &found.path(""), ())?;
    let fate = if found.pattern || found.regex {
        "its paths go to other rules or answer 404"
    } else {
        "answers 410"
    };
    print(json, &json!({"deleted": found.code}), format!("{} is deleted, and {fate}", found.code))
}

fn forget(client: &Client, link: WhichLink, json: bool) -> Result<()> {
    let host = Source::parse(&link.code).map(|source| source.domain).unwrap_or_default();
    let mut found = Found::new(client, link)?;
    // A deleted link is not found on its domain, and one with no domain is another link.
    let domains = client.get("domains")?;
    let mut domains = domains["domains"].as_array().into_iter().flatten();
    if found.domain.is_none() && !found.regex && domains.any(|it| it["name"] == host) {
        found.domain = Some(host);
    }
    client.send("POST", &found.path("/forget"), "")?;
    print(json, &json!({"forgotten": found.code}), format!("{} is forgotten", found.code))
}

fn history(client: &Client, link: WhichLink, json: bool) -> Result<()> {
    let page = client.get(&(Found::new(client, link)?.by_parameter("audit") + "&limit=1000"))?;
    let mut rows = page["entries"].clone();
    for row in rows.as_array_mut().into_iter().flatten() {
        row["by"] = row["person"].get("name").unwrap_or(&row["key_id"]).clone();
    }
    print(json, &page, columns(&rows, &["at", "by", "action", "detail"]))
}

/// A link as the API's endpoints name it.
pub struct Found {
    pub code: String,
    pub domain: Option<String>,
    query: Option<String>,
    pattern: bool,
    regex: bool,
}

impl Found {
    pub fn new(client: &Client, link: WhichLink) -> Result<Self> {
        let WhichLink { code, domain, pattern, regex } = link;
        if regex {
            return Ok(Self { code, domain, query: None, pattern, regex });
        }
        let key =
            Source::parse(&code)?.key_for(if pattern { Match::Pattern } else { Match::Exact })?;
        let code = match str::from_utf8(key.path()) {
            Ok(path) => format!("/{path}"),
            Err(_) => key.target().split('?').next().unwrap_or_default().into(),
        };
        let mut found = Self {
            code,
            domain,
            pattern,
            regex,
            query: Some(key.query()).filter(|query| !query.is_empty()),
        };
        // A short URL's host is the link's domain only if there is such a link.
        if found.domain.is_none() && !key.domain().is_empty() {
            found.domain = Some(key.domain().into());
            if client.get(&found.path("")).is_err() {
                found.domain = None;
            }
        }
        Ok(found)
    }

    pub fn path(&self, below: &str) -> String {
        self.query(&format!("links/{}{below}", encode(&self.code)))
    }

    /// For the endpoints that take the code as a parameter.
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
                ("regex", self.regex.then_some("true")),
            ],
        )
    }
}

fn show(link: &Value, json: bool) -> Result<()> {
    print(json, link, display::one(link))
}
