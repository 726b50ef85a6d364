//! `/rest/v3/tags`

use super::{Answer, Parameters, Problem, short_urls::selection, summary};
use crate::{
    Error,
    access::Caller,
    analytics::Period,
    api::{App, Shared, extract, tags::replace},
    search::{Selection, Sum},
    store::Cursor,
};
use axum::{Json, body::Body, extract::State, http::StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Arc;

const PAGE_MAX: usize = 100_000;
const DELETED_AT_ONCE_MAX: usize = 50;

async fn page(app: &App, caller: &Caller, query: &Parameters, has_stats: bool) -> Answer {
    let range_ms = has_stats.then_some(Period::ALL_TIME);
    let mut tags =
        Vec::from_iter(app.search.sums_by_tag(&selection(caller, None)?, range_ms.as_ref()).await?);
    let term = query.get("searchTerm").unwrap_or_default().to_lowercase();
    tags.retain(|(name, _)| name.to_lowercase().contains(&term));
    let order = query.get("orderBy").unwrap_or("tag");
    let (field, direction) = order.split_once('-').unwrap_or((order, "ASC"));
    match field {
        "tag" => {}
        "shortUrlsCount" => tags.sort_by_key(|(_, sum)| sum.links),
        "visits" => tags.sort_by_key(|(_, sum)| sum.clicks.people + sum.clicks.bots),
        "nonBotVisits" => tags.sort_by_key(|(_, sum)| sum.clicks.people),
        _ => return Err(Error::Refused(format!("orderBy has no field {field:.100?}")).into()),
    }
    if direction.eq_ignore_ascii_case("DESC") {
        tags.reverse();
    }
    let view = |(name, sum): (String, Sum)| match has_stats {
        true => {
            json!({"tag": name, "shortUrlsCount": sum.links, "visitsSummary": summary(sum.clicks)})
        }
        false => Value::from(name),
    };
    let page = query.page(PAGE_MAX, PAGE_MAX)?;
    let total = tags.len();
    let data = tags.into_iter().skip(page.skipped()).take(page.size).map(view);
    Ok(Json(json!({"tags": page.of(data.collect(), total)})))
}

pub async fn list(State(app): Shared, caller: Caller, query: Parameters) -> Answer {
    page(&app, &caller, &query, false).await
}

pub async fn stats(State(app): Shared, caller: Caller, query: Parameters) -> Answer {
    page(&app, &caller, &query, true).await
}

/// Shlink's answer has no room for the links that have kept the tag, so they are an error.
async fn replace_on_all(
    app: &Arc<App>,
    caller: &Caller,
    old: String,
    new: Option<String>,
) -> Result<(), Error> {
    let result =
        replace(app.clone(), caller.clone(), caller.filter(None)?, old, new, false).await?;
    match result.refused.first() {
        Some(first) => Err(Error::Conflict(format!(
            "{} of its links have kept the tag: {}",
            result.failed, first.reason
        ))),
        None => Ok(()),
    }
}

async fn is_in_use(app: &App, caller: &Caller, tag: &str) -> Result<bool, Error> {
    let mut selection = Selection::from(caller.filter(None)?);
    selection.filter.tags = vec![tag.into()];
    let _share = app.search.take_share(&selection).await?;
    let mut scan = app.search.scan(&selection, Cursor::OLDEST);
    while let Some(links) = scan.next().await? {
        if !links.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Renaming {
    old_name: String,
    new_name: String,
}

pub async fn rename(State(app): Shared, caller: Caller, body: Body) -> Result<StatusCode, Problem> {
    let Renaming { old_name, new_name } = extract::json(body).await?;
    if old_name != new_name && is_in_use(&app, &caller, &new_name).await? {
        return Err(Problem::tag_in_use().with("oldName", old_name).with("newName", new_name));
    }
    replace_on_all(&app, &caller, old_name, Some(new_name)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn delete(
    State(app): Shared,
    caller: Caller,
    query: Parameters,
) -> Result<StatusCode, Problem> {
    let tags = query.list("tags");
    if tags.len() > DELETED_AT_ONCE_MAX {
        return Err(Error::Refused(format!(
            "one request deletes at most {DELETED_AT_ONCE_MAX} tags"
        ))
        .into());
    }
    for tag in tags {
        match replace_on_all(&app, &caller, tag, None).await {
            Err(Error::NotFound(_)) => {}
            other => other?,
        }
    }
    Ok(StatusCode::NO_CONTENT)
}
