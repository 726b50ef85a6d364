//! The clicks of many links together, and of only some visitors.

use super::{
    App, Shared,
    analytics::TopLink,
    criteria::Criteria,
    extract::{Named, Query, Which},
    view::views,
};
use crate::{
    Error,
    access::Caller,
    analytics::{
        LinkId, LinkSet, Period,
        overview::{Overview, Question, Segment},
        report::{Asked, Bucket, Granularity, Report},
    },
    links,
};
use axum::{Json, extract::State};
use carom_loader::dates::format_ms;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc};
use utoipa::{IntoParams, ToSchema};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Series {
    /// The length of each bucket of the series; a day by default. Without `from`, the series is of
    /// the last hour, 48 hours or 30 days.
    #[param(inline)]
    granularity: Option<Granularity>,
}

/// People's clicks by each value. Beyond the 100 most frequent, values count as `(other)`.
#[derive(Serialize, ToSchema)]
pub struct Distributions {
    /// By the two letters of ISO 3166.
    country: BTreeMap<String, u64>,
    /// By the name in English.
    city: BTreeMap<String, u64>,
    /// By the referrer's host.
    referrer: BTreeMap<String, u64>,
    /// By browser.
    browser: BTreeMap<String, u64>,
    /// By operating system.
    os: BTreeMap<String, u64>,
    /// By the kind of device.
    device: BTreeMap<String, u64>,
    /// By a route's name, its position from 1, or `default`.
    route: BTreeMap<String, u64>,
    /// By `ROUTE/VARIANT`.
    variant: BTreeMap<String, u64>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Overview)]
pub struct OverviewView {
    /// How many links it covers. Deleted ones are not among them.
    links: usize,
    /// People's clicks. Those that links were imported with have no time, and do not count.
    clicks: u64,
    /// The clicks of known bots, which count in nothing else.
    bot_clicks: u64,
    /// Some counts are a sample's, scaled up.
    scaled: bool,
    /// If it is set, earlier clicks are left out: only raw clicks can be filtered, and those are gone.
    #[schema(format = DateTime)]
    known_from: Option<String>,
    /// The buckets of the range, in order of time.
    series: Vec<Bucket>,
    /// The clicks by each dimension.
    distributions: Distributions,
    /// The ten most clicked.
    top_links: Vec<TopLink>,
}

fn question(Period { from, to, tz }: Period, series: Series, segment: Segment) -> Question {
    Question {
        asked: Asked { from, to, tz, granularity: series.granularity, group_by: None },
        segment,
    }
}

async fn view(
    app: &Arc<App>,
    caller: Caller,
    overview: Overview,
) -> Result<Json<OverviewView>, Error> {
    let Overview { report, link_count, top_links, known_from_ms } = overview;
    let read = app.store.read(move |db| {
        let mut found = Vec::new();
        for (link, clicks) in top_links {
            // It may have been deleted since, and its code be another link's.
            let stored = db.link_by_id(link.id)?.filter(|it| caller.sees(it) && !it.is_deleted());
            found.extend(stored.filter(|it| LinkId::from(it) == link).map(|it| (it, clicks)));
        }
        Ok(found)
    });
    let (links, counts): (Vec<_>, Vec<_>) = read.await?.into_iter().unzip();
    let top_links = views(app, links).await?.into_iter().zip(counts);
    let Report { total_clicks, bot_clicks, scaled, series, .. } = report;
    Ok(Json(OverviewView {
        links: link_count,
        clicks: total_clicks,
        bot_clicks,
        scaled,
        known_from: known_from_ms.map(format_ms),
        series,
        distributions: Distributions {
            country: report.country_distribution,
            city: report.city_distribution,
            referrer: report.referrer_distribution,
            browser: report.browser_distribution,
            os: report.os_distribution,
            device: report.device_distribution,
            route: report.route_distribution,
            variant: report.variant_distribution,
        },
        top_links: top_links.map(|(link, clicks)| TopLink { clicks, link }).collect(),
    }))
}

/// Sum the clicks of an owner, a domain, a tag or any other choice of links
#[utoipa::path(get, path = "/overview", operation_id = "read_overview", tag = "analytics", security(("key" = ["reader"])),
    params(Criteria, Period, Series, Segment), responses((status = 200, description = "The sums", body = OverviewView)))]
pub async fn of_many(
    State(app): Shared,
    caller: Caller,
    Query(criteria): Query<Criteria>,
    Query(period): Query<Period>,
    Query(series): Query<Series>,
    Query(segment): Query<Segment>,
) -> Result<Json<OverviewView>, Error> {
    let selection = criteria.selection(&app, &caller)?;
    let overview = app.search.overview(&selection, question(period, series, segment)).await?;
    view(&app, caller, overview).await
}

/// Sum a link's clicks from some of its visitors
#[utoipa::path(get, path = "/{code}/overview", operation_id = "read_link_overview", tag = "analytics", security(("key" = ["reader"])),
    params(("code" = String, Path, description = "The link's code, percent-encoded"), Which, Period, Series, Segment),
    responses((status = 200, description = "The sums", body = OverviewView)))]
pub async fn of_one(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
    Query(period): Query<Period>,
    Query(series): Query<Series>,
    Query(segment): Query<Segment>,
) -> Result<Json<OverviewView>, Error> {
    let theirs = caller.clone();
    let stored = app.store.read(move |db| links::find(db, &theirs, &key)).await?;
    let _share = app.search.take_share(&caller.filter(None)?.into()).await?;
    let mut set = LinkSet::default();
    set.push((&stored).into());
    let overview = app.analytics.overview(set, question(period, series, segment)).await?;
    view(&app, caller, overview).await
}
