//! Visits as Shlink lists them.

use super::{
    Answer, Parameters, date, domains,
    short_urls::{find, selection},
    summary,
};
use crate::{
    Error,
    access::Caller,
    analytics::{Counts, LinkId, Newest, Period, Visit},
    api::{App, Shared, extract::Segment},
    search::Selection,
};
use axum::{Json, extract::State};
use serde_json::{Value, json};
use std::ops::Range;

const PAGE_MAX: usize = 5000;
/// All visits up to the page's last are held in memory.
const DEPTH_MAX: usize = 200_000;

fn view(visit: Visit) -> Value {
    let known = |text: String| Some(text).filter(|text| !text.starts_with('('));
    let location = known(visit.country).map(|country| {
        json!({
            "countryCode": country, "countryName": country, "regionName": null, "cityName": known(visit.city),
            "latitude": null, "longitude": null, "timezone": null, "isEmpty": false,
        })
    });
    json!({
        "date": date(visit.at_ms),
        "referer": known(visit.referrer).map_or(String::new(), |host| format!("https://{host}/")),
        "userAgent": format!("{} ({}; {})", visit.browser, visit.os, visit.device),
        "visitLocation": location,
        "potentialBot": visit.bot,
    })
}

/// As far as single visits are kept. It never starts at 0, which would count imported clicks.
fn range_ms(app: &App, query: &Parameters) -> Result<Range<u64>, Error> {
    let range = query.dates_ms()?;
    Ok(range.start.max(app.analytics.first_visit_ms()).max(1)..range.end)
}

async fn page(
    app: &App,
    caller: &Caller,
    query: &Parameters,
    links: Vec<LinkId>,
    counts: Counts,
) -> Answer {
    let page = query.page(PAGE_MAX, PAGE_MAX)?;
    let depth = page.skipped() + page.size;
    if depth > DEPTH_MAX {
        return Err(Error::Refused(format!(
            "pages reach {DEPTH_MAX} visits deep; narrow the dates"
        ))
        .into());
    }
    let with_bots = !query.is_set("excludeBots");
    let newest = Newest::new(range_ms(app, query)?, with_bots, depth + 1);
    let visits = app.search.visits(caller.owner(), links, newest).await?;
    // Counts are by the minute and scaled, so they serve only where the list goes on.
    let counted = (counts.people + if with_bots { counts.bots } else { 0 }) as usize;
    let total = if visits.len() > depth { counted.max(depth + 1) } else { visits.len() };
    let data = visits.into_iter().take(depth).skip(page.skipped()).map(view);
    Ok(Json(json!({"visits": page.of(data.collect(), total)})))
}

/// `missing` is what a selection with no link is an error about.
async fn of_selection(
    app: &App,
    caller: &Caller,
    query: &Parameters,
    selection: Selection,
    missing: Option<&'static str>,
) -> Answer {
    let mut links = Vec::new();
    let sum = app.search.sum(&selection, &range_ms(app, query)?, |link| links.push(link)).await?;
    match missing {
        Some(what) if sum.links == 0 => Err(Error::NotFound(what).into()),
        _ => page(app, caller, query, links, sum.clicks).await,
    }
}

pub async fn of_short_url(
    State(app): Shared,
    caller: Caller,
    Segment(code): Segment,
    query: Parameters,
) -> Answer {
    let link = [find(&app, &caller, &code, &query).await?];
    let counts = app.analytics.counts(&link, &range_ms(&app, &query)?).await?;
    page(&app, &caller, &query, vec![(&link[0]).into()], counts[0]).await
}

pub async fn of_tag(
    State(app): Shared,
    caller: Caller,
    Segment(tag): Segment,
    query: Parameters,
) -> Answer {
    let mut selection = selection(&caller, domains::stored_name(&app, query.get("domain")).await?)?;
    selection.filter.tags = vec![tag];
    of_selection(&app, &caller, &query, selection, Some("tag")).await
}

pub async fn of_domain(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
    query: Parameters,
) -> Answer {
    let name = domains::stored_name(&app, Some(&name)).await?.unwrap_or_default();
    if !name.is_empty() {
        let (caller, name) = (caller.clone(), name.clone());
        app.store.read(move |db| crate::api::domains::find(db, &caller, &name)).await?;
    }
    of_selection(&app, &caller, &query, selection(&caller, Some(name))?, None).await
}

pub async fn all(State(app): Shared, caller: Caller, query: Parameters) -> Answer {
    let selection = selection(&caller, domains::stored_name(&app, query.get("domain")).await?)?;
    of_selection(&app, &caller, &query, selection, None).await
}

pub async fn overview(State(app): Shared, caller: Caller) -> Answer {
    let sum = app.search.sum(&selection(&caller, None)?, &Period::ALL_TIME, |_| ()).await?;
    Ok(Json(
        json!({"visits": {"nonOrphanVisits": summary(sum.clicks), "orphanVisits": summary(Counts::default())}}),
    ))
}
