//! A link's visits, one by one.

use super::{
    Shared,
    extract::{Named, Paging, Query, Which},
};
use crate::{
    Error,
    access::Caller,
    analytics::{Newest, Period, Visit},
    links,
};
use axum::{Json, extract::State};
use carom_loader::dates::format_ms;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The most visits of one link in one millisecond that a cursor can pass over.
const TIES_MAX: usize = 100_000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Visitors {
    /// With `false`, known bots are left out.
    bots: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct DatedVisit {
    /// When it was made.
    #[schema(format = DateTime)]
    at: String,
    #[serde(flatten)]
    visit: Visit,
}

#[derive(Serialize, ToSchema)]
pub struct VisitPage {
    /// The newest first.
    visits: Vec<DatedVisit>,
    /// It is null on the last page.
    next_cursor: Option<String>,
}

/// The time of a page's last visit, and how many visits of that time have been given.
fn parse_cursor(cursor: &str) -> Option<(u64, usize)> {
    let (at_ms, ties) = cursor.split_once('-')?;
    Some((at_ms.parse().ok()?, ties.parse().ok().filter(|&ties| ties <= TIES_MAX)?))
}

/// List a link's visits, newest first
///
/// They reach back as far as raw clicks are kept.
#[utoipa::path(get, path = "/{code}/visits", operation_id = "list_visits", tag = "analytics", security(("key" = ["reader"])),
    params(("code" = String, Path, description = "The link's code, percent-encoded"), Which, Paging, Period, Visitors), responses((status = 200, description = "A page", body = VisitPage)))]
pub async fn list(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
    Query(paging): Query<Paging>,
    Query(period): Query<Period>,
    Query(visitors): Query<Visitors>,
) -> Result<Json<VisitPage>, Error> {
    let mut range_ms = period.range_ms()?;
    let (last_ms, ties) = paging.cursor(parse_cursor)?.unwrap_or((u64::MAX, 0));
    range_ms.end = range_ms.end.min(last_ms.saturating_add(1));
    let end = ties + paging.limit()?;
    let stored = app.store.read(move |db| links::find(db, &caller, &key)).await?;
    let newest = Newest::new(range_ms, visitors.bots != Some(false), end + 1);
    let mut visits = app.search.visits(stored.owner(), vec![(&stored).into()], newest).await?;
    let has_more = visits.len() > end;
    visits.truncate(end);
    let next_cursor = visits.last().filter(|_| has_more).map(|last| {
        let ties = visits.iter().filter(|visit| visit.at_ms == last.at_ms).count();
        format!("{}-{ties}", last.at_ms)
    });
    let dated = |visit: Visit| DatedVisit { at: format_ms(visit.at_ms), visit };
    Ok(Json(VisitPage { visits: visits.into_iter().skip(ties).map(dated).collect(), next_cursor }))
}
