//! `/rest/v3/short-urls`

use super::{Answer, Parameters, Problem, date, domains, summary};
use crate::{
    Error,
    access::Caller,
    analytics::Period,
    api::{
        App, Shared,
        extract::{self, Segment},
        links::{change, make},
    },
    links::{self, create::Created, edit, short_code},
    mint::code::base62,
    search::{Selection, Sort, SortBy, Window},
    store::{Priority, Stored},
};
use axum::{
    Json,
    body::Body,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use carom_link::Key;
use serde_json::{Map, Value, json};

const PAGE_DEFAULT: usize = 10;
const PAGE_MAX: usize = 1000;
/// Shlink's names of the members that a create and an edit share, and ours.
const MEMBERS: [(&str, &str); 7] = [
    ("longUrl", "long_url"),
    ("validSince", "starts_at"),
    ("validUntil", "expires_at"),
    ("maxVisits", "max_clicks"),
    ("tags", "tags"),
    ("title", "title"),
    ("forwardQuery", "forward_query"),
];
const CODE_LENGTH_DEFAULT: u32 = 7;
const CODE_LENGTHS: std::ops::RangeInclusive<u64> = 4..=21;
const CODE_TRIES_MAX: usize = 5;

type Object = Map<String, Value>;

fn reworded(given: &Object) -> Object {
    let member = |(theirs, ours): (&str, &str)| {
        let value = match given.get(theirs)? {
            Value::String(text) if text.is_empty() => Value::Null,
            // A form's number comes as text.
            Value::String(text) if theirs == "maxVisits" => {
                text.parse::<i64>().map_or(json!(text), Into::into)
            }
            other => other.clone(),
        };
        Some((ours.into(), value))
    };
    MEMBERS.into_iter().filter_map(member).collect()
}

async fn views(app: &App, links: Vec<Stored>) -> Vec<Value> {
    // Links are managed while clicks cannot be counted.
    let mut counts =
        app.analytics.counts(&links, &Period::ALL_TIME).await.unwrap_or_default().into_iter();
    let view = |Stored { link, .. }: Stored| {
        json!({
            "shortCode": short_code(&link.key),
            "shortUrl": app.gate.public_url.short_url(&link.key),
            "longUrl": *link.destination,
            "dateCreated": date(link.created_at_ms.unwrap_or_default()),
            "visitsSummary": summary(counts.next().unwrap_or_default()),
            "tags": link.tags,
            "meta": {
                "validSince": link.extras.starts_at_ms.map(date),
                "validUntil": link.expires_at_ms.map(date),
                "maxVisits": link.extras.max_clicks,
            },
            "domain": Some(link.key.domain()).filter(|domain| !domain.is_empty()),
            "title": link.title,
            "crawlable": false,
            "forwardQuery": link.forward_query,
            "hasRedirectRules": !link.extras.routes.is_empty(),
        })
    };
    links.into_iter().map(view).collect()
}

async fn view(app: &App, link: Stored) -> Json<Value> {
    Json(views(app, vec![link]).await.remove(0))
}

pub async fn find(
    app: &App,
    caller: &Caller,
    code: &str,
    query: &Parameters,
) -> Result<Stored, Problem> {
    let domain = domains::stored_name(app, query.get("domain")).await?.unwrap_or_default();
    let key = Key::new(&domain, code.as_bytes(), "")?;
    let caller = caller.clone();
    let found = app.store.read(move |db| links::find(db, &caller, &key)).await;
    found.map_err(|error| {
        Problem::from(error).with("shortCode", code).with("domain", query.get("domain"))
    })
}

/// The links that Shlink has a way to name: no rule, and none whose source has a query.
pub fn selection(caller: &Caller, domain: Option<String>) -> Result<Selection, Error> {
    let mut selection = Selection::from(caller.filter(None)?);
    selection.filter.domain = domain;
    selection.require(|stored| !stored.link.key.is_rule() && stored.link.key.query().is_empty());
    Ok(selection)
}

fn sort(order: Option<&str>) -> Result<Sort, Error> {
    let order = order.unwrap_or("dateCreated-DESC");
    let (field, direction) = order.split_once('-').unwrap_or((order, "ASC"));
    let by = match field {
        "dateCreated" => SortBy::CreatedAt,
        "shortCode" => SortBy::ShortCode,
        "longUrl" => SortBy::LongUrl,
        "title" => SortBy::Title,
        "visits" => SortBy::Requests,
        "nonBotVisits" => SortBy::TotalClicks,
        _ => return Err(Error::Refused(format!("orderBy has no field {field:.100?}"))),
    };
    Ok(Sort { by, is_descending: direction.eq_ignore_ascii_case("DESC") })
}

pub async fn list(State(app): Shared, caller: Caller, query: Parameters) -> Answer {
    if query.get("apiKeyName").is_some() {
        return Err(Problem::unsupported("carom does not note in a link which key has made it"));
    }
    let mut selection = selection(&caller, domains::stored_name(&app, query.get("domain")).await?)?;
    let term = query.get("searchTerm").unwrap_or_default();
    selection.filter.words = crate::store::Words::new(term, app.gate.public_url.host());
    selection.require_created_in(query.dates_ms()?);
    for (name, is_wanted) in [("tags", true), ("excludeTags", false)] {
        let tags = query.list(name);
        let needs_all = query.get(&format!("{name}Mode")) == Some("all");
        if !tags.is_empty() {
            selection.require(move |stored| {
                let has = |tag| stored.link.tags.contains(tag);
                let matches = if needs_all { tags.iter().all(has) } else { tags.iter().any(has) };
                matches == is_wanted
            });
        }
    }
    if query.is_set("excludeMaxVisitsReached") {
        selection.require(|stored| !stored.link.is_used_up());
    }
    if query.is_set("excludePastValidUntil") {
        selection.require(|stored| {
            stored.link.expires_at_ms.is_none_or(|at_ms| at_ms > crate::now_ms())
        });
    }
    let page = query.page(PAGE_DEFAULT, PAGE_MAX)?;
    let window = Window { after: None, skipped: page.skipped(), limit: page.size };
    let order = sort(query.get("orderBy"))?;
    let (sorted, total) = app.search.sorted_and_counted(&selection, order, window).await?;
    Ok(Json(json!({"shortUrls": page.of(views(&app, sorted.links).await, total)})))
}

/// The length of the random part of the code, where carom's own minting will not do.
fn random_length(given: &Object) -> Result<Option<u32>, Error> {
    let has = |name| given.get(name).and_then(Value::as_str).is_some_and(|text| !text.is_empty());
    let length = given
        .get("shortCodeLength")
        .and_then(|it| it.as_u64().or_else(|| it.as_str()?.parse().ok()));
    let finds_existing = given.get("findIfExists") == Some(&json!(true));
    match length.filter(|_| !finds_existing) {
        _ if has("customSlug") => Ok(None),
        Some(length) if !CODE_LENGTHS.contains(&length) => Err(Error::Refused(format!(
            "shortCodeLength is from {} to {}",
            CODE_LENGTHS.start(),
            CODE_LENGTHS.end()
        ))),
        Some(length) => Ok(Some(length as u32)),
        None if has("pathPrefix") => Ok(Some(CODE_LENGTH_DEFAULT)),
        None => Ok(None),
    }
}

async fn add(app: &App, caller: &Caller, given: &Object) -> Result<Stored, Problem> {
    let text = |name: &str| {
        given.get(name).and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty())
    };
    let mut members = Value::Object(reworded(given));
    if members["long_url"].is_null() {
        return Err(Problem::from(Error::Refused("longUrl is missing".into()))
            .with("invalidElements", ["longUrl"]));
    }
    if members["forward_query"].is_null() {
        members["forward_query"] = true.into();
    }
    members["reuse"] = given.get("findIfExists").cloned().into();
    members["domain"] = extract::given(domains::stored_name(app, text("domain")).await?).into();
    let length = random_length(given)?;
    let mut tries = 0;
    loop {
        let random = length.map(|length| base62(u128::from_le_bytes(crate::random()), length));
        let slug = random.or(text("customSlug").map(Into::into));
        let alias = slug
            .map(|slug| [text("pathPrefix").unwrap_or_default(), &slug].concat().replace(' ', "-"));
        members["custom_alias"] = alias.clone().into();
        tries += 1;
        match make(app, caller, extract::from_value(members.clone())?).await {
            Ok(Created::New(stored) | Created::Reused(stored)) => return Ok(stored),
            Err(Error::Conflict(_)) if length.is_some() && tries < CODE_TRIES_MAX => {}
            Err(Error::Conflict(cause)) => {
                return Err(Problem::slug_in_use(&cause)
                    .with("customSlug", alias)
                    .with("domain", text("domain")));
            }
            Err(other) => return Err(other.into()),
        }
    }
}

pub async fn create(State(app): Shared, caller: Caller, body: Body) -> Answer {
    let stored = add(&app, &caller, &extract::json(body).await?).await?;
    Ok(view(&app, stored).await)
}

pub async fn shorten(
    State(app): Shared,
    caller: Caller,
    query: Parameters,
) -> Result<Response, Problem> {
    let given = ["longUrl", "domain"].map(|name| (name.into(), query.get(name).into()));
    let stored = add(&app, &caller, &Object::from_iter(given)).await?;
    Ok(match query.get("format") {
        Some("txt") => app.gate.public_url.short_url(&stored.link.key).into_response(),
        _ => view(&app, stored).await.into_response(),
    })
}

pub async fn read(
    State(app): Shared,
    caller: Caller,
    Segment(code): Segment,
    query: Parameters,
) -> Answer {
    Ok(view(&app, find(&app, &caller, &code, &query).await?).await)
}

pub async fn edit(
    State(app): Shared,
    caller: Caller,
    Segment(code): Segment,
    query: Parameters,
    body: Body,
) -> Answer {
    let mut members = reworded(&extract::json(body).await?);
    let old = find(&app, &caller, &code, &query).await?;
    // A client sends its whole form back, with an expiry that may have passed.
    let is_old_expiry = |value: &Value| {
        let given = value.as_str().and_then(|text| text.parse::<jiff::Timestamp>().ok());
        given.is_some_and(|given| {
            Some(given.as_second() as u64) == old.link.expires_at_ms.map(|at_ms| at_ms / 1000)
        })
    };
    members.retain(|name, value| match &**name {
        "long_url" | "forward_query" => !value.is_null(),
        "expires_at" => !is_old_expiry(value),
        _ => true,
    });
    let edited =
        change(&app, caller, old.link.key.clone().into(), extract::from_value(members.into())?)
            .await?;
    Ok(view(&app, edited).await)
}

pub async fn delete(
    State(app): Shared,
    caller: Caller,
    Segment(code): Segment,
    query: Parameters,
) -> Result<StatusCode, Problem> {
    let target = find(&app, &caller, &code, &query).await?.link.key.clone().into();
    app.publisher.change(Priority::Ordinary, move |tx| edit::delete(tx, &caller, &target)).await?;
    Ok(StatusCode::NO_CONTENT)
}
