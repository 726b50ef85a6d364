//! What `action` can name.

use super::{Form, Reply};
use crate::{
    Error,
    access::Caller,
    analytics::Period,
    api::{App, extract, links::make},
    links::{self, create::Created, short_code},
    search::{Selection, Sort, SortBy, Window},
    store::{Role, Stored},
};
use axum::http::StatusCode;
use carom_link::Key;
use carom_loader::source;
use serde_json::{Map, Value, json};

/// The release of YOURLS whose API this follows.
const VERSION: &str = "1.9.2";
const ACTIONS: [&str; 6] = ["shorturl", "expand", "url-stats", "stats", "db-stats", "version"];
const LINKS_MAX: usize = 1000;
const NEEDS_STRUCTURE: &str = "Need either XML or JSON format for stats";

pub async fn run(app: &App, caller: &Caller, form: &Form) -> Result<Reply, Error> {
    caller.needs(Role::Reader)?;
    match form.get("action").unwrap_or_default() {
        "shorturl" => shorten(app, caller, form).await,
        "expand" => {
            let Stored { link, .. } = find(app, caller, form).await?;
            let members = json!({
                "keyword": short_code(&link.key),
                "shorturl": app.gate.public_url.short_url(&link.key),
                "longurl": *link.destination,
                "title": link.title.as_deref().unwrap_or_default(),
            });
            Ok(Reply::success(members, &*link.destination))
        }
        "url-stats" => {
            let link = views(app, vec![find(app, caller, form).await?]).await?.remove(0);
            Ok(Reply::success(json!({"link": link}), NEEDS_STRUCTURE))
        }
        "stats" => stats(app, caller, form).await,
        "db-stats" => {
            Ok(Reply::success(json!({"db-stats": totals(app, caller).await?}), NEEDS_STRUCTURE))
        }
        "version" => Ok(Reply::success(json!({"version": VERSION}), VERSION)),
        _ => Err(Error::Malformed(format!("action is one of {}", ACTIONS.join(", ")))),
    }
}

fn view(app: &App, Stored { link, .. }: &Stored) -> Value {
    let created = jiff::Timestamp::from_millisecond(link.created_at_ms.unwrap_or_default() as i64);
    let created = created.unwrap_or(jiff::Timestamp::MAX).strftime("%Y-%m-%d %H:%M:%S").to_string();
    json!({
        "keyword": short_code(&link.key),
        "shorturl": app.gate.public_url.short_url(&link.key),
        "url": *link.destination,
        "title": link.title.as_deref().unwrap_or_default(),
        "date": created,
        "timestamp": created,
        "ip": "",
        "clicks": link.clicks,
    })
}

async fn views(app: &App, mut links: Vec<Stored>) -> Result<Vec<Value>, Error> {
    app.analytics.add_totals(&mut links).await?;
    Ok(links.iter().map(|stored| view(app, stored)).collect())
}

async fn shorten(app: &App, caller: &Caller, form: &Form) -> Result<Reply, Error> {
    caller.needs(Role::Editor)?;
    let Some(url) = form.get("url") else {
        return Ok(Reply::failure(StatusCode::BAD_REQUEST, "nourl", "url is missing"));
    };
    let keyword = form.get("keyword");
    let asked = json!({
        "long_url": url,
        "custom_alias": keyword,
        "title": form.get("title"),
        "domain": form.get("domain"),
        "reuse": true,
    });
    let (mut stored, is_new) = match make(app, caller, extract::from_value(asked)?).await {
        Ok(Created::New(stored)) => (stored, true),
        Ok(Created::Reused(stored)) => (stored, false),
        // Clients know this error, and the one for a known URL, only within an answer of 200.
        Err(Error::Conflict(cause)) => {
            return Ok(Reply::failure(StatusCode::OK, "keyword", &cause));
        }
        Err(other) => return Err(other),
    };
    app.analytics.add_total_if_at_hand(&mut stored);
    let link = view(app, &stored);
    let short_url = app.gate.public_url.short_url(&stored.link.key);
    let members = json!({
        "status": "success",
        "code": "",
        "message": format!("{url} added to database"),
        "title": link["title"],
        "shorturl": short_url,
        "url": link,
    });
    let reply = Reply::success(members, short_url);
    if is_new {
        return Ok(reply);
    }
    let message = format!("{url} already exists in database");
    Ok(reply
        .with("status", "fail".into())
        .with("code", "error:url".into())
        .with("message", message.into()))
}

/// `shorturl` is a keyword, or a whole short URL.
async fn find(app: &App, caller: &Caller, form: &Form) -> Result<Stored, Error> {
    let given =
        form.get("shorturl").ok_or_else(|| Error::Malformed("shorturl is missing".into()))?;
    let (key, without_domain) = match crate::abuse::web_url(given) {
        Some(url) => {
            let path: Vec<u8> = percent_encoding::percent_decode_str(&url.path()[1..]).collect();
            let key = Key::new(url.host_str().unwrap_or_default(), &path, "")?;
            let without_domain = Key::new("", &path, "")?;
            // On the public host, the URL may also be that of a link with no domain.
            (key, app.gate.public_url.has_host_of(&url).then_some(without_domain))
        }
        None => {
            let domain = form.get("domain").map(source::domain).transpose()?.unwrap_or_default();
            (Key::new(&domain, given.as_bytes(), "")?, None)
        }
    };
    let caller = caller.clone();
    let found = app.store.read(move |db| match (links::find(db, &caller, &key), without_domain) {
        (Err(Error::NotFound(_)), Some(key)) => links::find(db, &caller, &key),
        (found, _) => found,
    });
    found.await
}

fn selection(caller: &Caller) -> Result<Selection, Error> {
    let mut selection = Selection::from(caller.filter(None)?);
    selection.require(|stored| !stored.link.key.is_rule());
    Ok(selection)
}

async fn totals(app: &App, caller: &Caller) -> Result<Value, Error> {
    let sum = app.search.sum(&selection(caller)?, &Period::ALL_TIME, |_| ()).await?;
    Ok(json!({"total_links": sum.links, "total_clicks": sum.clicks.people}))
}

async fn stats(app: &App, caller: &Caller, form: &Form) -> Result<Reply, Error> {
    let sort = match form.get("filter").unwrap_or("top") {
        "top" => Sort { by: SortBy::TotalClicks, is_descending: true },
        "bottom" => Sort { by: SortBy::TotalClicks, is_descending: false },
        "last" => Sort { by: SortBy::CreatedAt, is_descending: true },
        "rand" | "random" => Sort { by: SortBy::Chance, is_descending: false },
        _ => return Err(Error::Malformed("filter is top, bottom, last or rand".into())),
    };
    let mut members = json!({"stats": totals(app, caller).await?});
    let limit = form.number("limit")?.unwrap_or(0).min(LINKS_MAX);
    if limit > 0 {
        let window = Window { after: None, skipped: form.number("start")?.unwrap_or(0), limit };
        let links =
            views(app, app.search.sorted(&selection(caller)?, sort, window).await?.links).await?;
        let numbered: Map<_, _> = (1..).map(|number| format!("link_{number}")).zip(links).collect();
        if !numbered.is_empty() {
            members["links"] = numbered.into();
        }
    }
    Ok(Reply::success(members, NEEDS_STRUCTURE))
}
