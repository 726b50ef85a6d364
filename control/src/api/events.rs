//! `/api/v1/events`

use super::{
    Shared,
    extract::{Paging, Query, given},
};
use crate::{
    Error,
    access::Caller,
    events::{self, EventView, Subscription},
    store::EventType,
};
use axum::{Json, extract::State};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// While no wanted event turns up, a request reads on in steps of this many events.
const SKIMMED_EVENTS: usize = 5000;
/// After this many steps it answers with an empty page.
const SKIMS_MAX: usize = 20;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wanted {
    /// Such as `link.clicked`, or several with commas between them. All, by default.
    r#type: Option<String>,
    /// For an admin, who otherwise gets every owner's events.
    owner: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct EventPage {
    /// In the order in which control has stored them.
    events: Vec<EventView>,
    /// Where to go on, now or later. It is never null.
    next_cursor: String,
    /// Further events are ready. This may be so though the page is empty.
    has_more: bool,
    /// Some events that followed the cursor that was given are no longer kept.
    missed: bool,
}

fn parse_types(list: &str) -> Result<Vec<EventType>, Error> {
    let parse = |name: &str| serde_json::from_value(name.trim().into());
    list.split(',')
        .map(parse)
        .collect::<Result<_, _>>()
        .map_err(|cause| Error::Refused(format!("type: {cause:.300}")))
}

/// Read events, oldest first
///
/// Without a cursor, they start with the oldest that is kept. The cursor `end` stands behind all that
/// there are now.
#[utoipa::path(get, path = "/events", operation_id = "list_events", tag = "events", security(("key" = ["reader"])), params(Paging, Wanted),
    responses((status = 200, description = "A page", body = EventPage)))]
pub async fn list(
    State(app): Shared,
    caller: Caller,
    Query(paging): Query<Paging>,
    Query(wanted): Query<Wanted>,
) -> Result<Json<EventPage>, Error> {
    let filter = caller.filter(given(wanted.owner))?;
    let types =
        given(wanted.r#type).map_or(Ok(EventType::ALL.into()), |list| parse_types(&list))?;
    let subscription = Subscription { owner: filter.owner, types, within: filter.within };
    let limit = paging.limit()?;
    let cursor = paging.cursor(|text| Some(text.to_owned()))?;
    let has_cursor = cursor.is_some();
    let mut after = app.store.read(move |db| events::parse_cursor(db, cursor.as_deref())).await?;
    let mut answer =
        EventPage { events: Vec::new(), next_cursor: String::new(), has_more: true, missed: false };
    for looked_at in [limit].into_iter().chain([SKIMMED_EVENTS; SKIMS_MAX]) {
        let subscription = subscription.clone();
        let gate = app.gate.clone();
        let page =
            app.store.read(move |db| subscription.read(db, &gate, after, looked_at, limit)).await?;
        after = page.cursor;
        answer.missed |= has_cursor && page.has_missed;
        answer.has_more = page.has_more;
        answer.events = page.events;
        if !answer.events.is_empty() || !answer.has_more {
            break;
        }
    }
    Ok(Json(EventPage { next_cursor: after.to_string(), ..answer }))
}
