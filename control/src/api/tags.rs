//! `/api/v1/tags`. A tag is kept only in its links.

use super::{
    App, Shared, bulk_edit,
    criteria::Criteria,
    extract::{self, Query, Segment, given},
};
use crate::{
    Error,
    access::Caller,
    analytics::Period,
    links::{
        edit_many::{Change, Changed},
        values,
    },
    store::Filter,
};
use axum::{Json, body::Body, extract::State};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use utoipa::{IntoParams, ToSchema};

#[derive(Serialize, ToSchema)]
pub struct Tag {
    /// As its links have it.
    name: String,
    /// How many links have it.
    links: u64,
    /// Theirs in the period, without bots. It is null with `with_clicks=false`.
    clicks: Option<u64>,
    /// Those of known bots.
    bot_clicks: Option<u64>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wanted {
    /// With `false`, only links are counted, which is much quicker.
    with_clicks: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct Tags {
    /// By name.
    tags: Vec<Tag>,
}

/// List tags, with their links' clicks
#[utoipa::path(get, path = "/tags", operation_id = "list_tags", tag = "tags", security(("key" = ["reader"])), params(Criteria, Period, Wanted),
    responses((status = 200, description = "All tags of the links that meet the criteria", body = Tags)))]
pub async fn list(
    State(app): Shared,
    caller: Caller,
    Query(criteria): Query<Criteria>,
    Query(period): Query<Period>,
    Query(wanted): Query<Wanted>,
) -> Result<Json<Tags>, Error> {
    let selection = criteria.selection(&app, &caller)?;
    let range_ms = Some(period.range_ms()?).filter(|_| wanted.with_clicks != Some(false));
    let sums = app.search.sums_by_tag(&selection, range_ms.as_ref()).await?;
    let tags = sums.into_iter().map(|(name, sum)| Tag {
        name,
        links: sum.links,
        clicks: range_ms.is_some().then_some(sum.clicks.people),
        bot_clicks: range_ms.is_some().then_some(sum.clicks.bots),
    });
    Ok(Json(Tags { tags: tags.collect() }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Options {
    /// For an admin, who otherwise changes every owner's links.
    owner: Option<String>,
    /// Report what would happen, and change nothing.
    dry_run: Option<bool>,
}

/// Takes `old` off the links that pass the filter, and gives them `new` in its place.
pub async fn replace(
    app: Arc<App>,
    caller: Caller,
    mut filter: Filter,
    old: String,
    new: Option<String>,
    is_dry_run: bool,
) -> Result<Changed, Error> {
    let add_tags = Vec::from_iter(new);
    values::details(None, &add_tags)?;
    filter.tags = vec![old.clone()];
    let change = Change { remove_tags: vec![old], add_tags, ..Change::default() };
    let result = bulk_edit::edit_selected(app, caller, filter.into(), change, is_dry_run).await?;
    if result.changed + result.unchanged + result.failed == 0 {
        Err(Error::NotFound("tag"))
    } else {
        Ok(result)
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Renaming {
    /// If some links have this tag already, the two become one.
    name: String,
}

/// Rename a tag on all its links
#[utoipa::path(patch, path = "/tags/{name}", operation_id = "rename_tag", tag = "tags", security(("key" = ["editor"])),
    params(("name" = String, Path, description = "The tag"), Options), request_body = Renaming,
    responses((status = 200, description = "What was done", body = Changed)))]
pub async fn rename(
    State(app): Shared,
    caller: Caller,
    Segment(old): Segment,
    Query(options): Query<Options>,
    body: Body,
) -> Result<Json<Changed>, Error> {
    let Renaming { name } = extract::json(body).await?;
    let filter = caller.filter(given(options.owner))?;
    replace(app, caller, filter, old, Some(name), options.dry_run == Some(true)).await.map(Json)
}

/// Take a tag off all its links
#[utoipa::path(delete, path = "/tags/{name}", operation_id = "delete_tag", tag = "tags", security(("key" = ["editor"])),
    params(("name" = String, Path, description = "The tag"), Options), responses((status = 200, description = "What was done", body = Changed)))]
pub async fn delete(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
    Query(options): Query<Options>,
) -> Result<Json<Changed>, Error> {
    let filter = caller.filter(given(options.owner))?;
    replace(app, caller, filter, name, None, options.dry_run == Some(true)).await.map(Json)
}
