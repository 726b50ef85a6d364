//! `/api/v1/reports`

use super::{
    App, Shared, abuse,
    authentication::client_address,
    explain::request_for,
    extract::{self, Segment},
    view::{LinkView, host_of},
};
use crate::{
    Error,
    access::{ANONYMOUS, Caller},
    links,
    rate::Counted,
    resolver::Request,
    store::{ReportNote, Stored, Tx},
};
use axum::{
    Extension, Json,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode},
};
use carom_link::Link;
use carom_loader::dates::format_ms;
use carom_table::Visit;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeSet, HashSet},
    net::SocketAddr,
};
use utoipa::ToSchema;

const REPORTS_PER_MINUTE: u32 = 10;
const QUEUE_SHOWN_MAX: u32 = 200;
/// The list ends early once its routes, previews and reasons have this many bytes.
const QUEUE_BYTES_ENOUGH: usize = 2 << 20;
const DESTINATIONS_NOTED_MAX: usize = 20;
const URL_BYTES_NOTED_MAX: usize = 500;
/// Every link has started by then.
const FAR_FUTURE_MS: u64 = i64::MAX as u64;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReport {
    /// The short URL, or its code.
    url: String,
    /// What is wrong with it, in up to 1,000 characters.
    reason: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Receipt {
    /// It is false if no link of this server answers the URL.
    is_filed: bool,
}

/// The link that a visitor reaches with this request, or whose `+` page it is.
async fn reached_exactly(app: &App, request: &Request) -> Result<Option<Stored>, Error> {
    let mut found = app.resolver.resolve_without_rules(request).await?.link;
    if let (None, Some(path)) = (&found, request.path.strip_suffix('+')) {
        let without_plus = Request { path: path.into(), ..request.clone() };
        found = app.resolver.resolve_without_rules(&without_plus).await?.link;
    }
    if_ours(app, request, found).await
}

/// The same, or else the rule.
async fn reached(app: &App, request: &Request) -> Result<Option<Stored>, Error> {
    if let Some(link) = reached_exactly(app, request).await? {
        return Ok(Some(link));
    }
    let found = app.resolver.resolve(&app.search, ANONYMOUS, request).await?.link;
    if_ours(app, request, found).await
}

/// A link with no domain answers on any host that leads here, but not on somebody else's.
async fn if_ours(
    app: &App,
    request: &Request,
    found: Option<Stored>,
) -> Result<Option<Stored>, Error> {
    let Some(stored) = found.filter(|stored| !stored.is_deleted()) else { return Ok(None) };
    let host = request.host.clone();
    let is_ours = !stored.link.key.domain().is_empty()
        || host == app.gate.public_url.host()
        || app.store.read(move |db| db.has_domain(&host)).await?;
    Ok(is_ours.then_some(stored))
}

fn cut(url: &str) -> String {
    url[..url.floor_char_boundary(URL_BYTES_NOTED_MAX)].into()
}

/// One for each host comes first, so that many decoys hide no host.
fn destinations(link: &Link) -> Vec<String> {
    let mut hosts = HashSet::new();
    let (firsts, others): (Vec<_>, Vec<_>) =
        link.urls().partition(|url| hosts.insert(host_of(url)));
    firsts.iter().chain(&others).take(DESTINATIONS_NOTED_MAX).map(|url| cut(url)).collect()
}

/// Report a link as abusive
///
/// Anyone may, 10 times a minute. The report is filed against whatever an engine answers the URL with.
#[utoipa::path(post, path = "/reports", operation_id = "report_link", tag = "abuse", request_body = NewReport, security(()),
    responses((status = 202, description = "Taken", body = Receipt)))]
pub async fn file(
    State(app): Shared,
    Extension(peer): Extension<SocketAddr>,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<Receipt>), Error> {
    let client = client_address(&app, peer, &headers);
    app.rates.count(Counted::reporter(client), REPORTS_PER_MINUTE).await?;
    let NewReport { url, reason } = extract::json(body).await?;
    let reason = abuse::reason(reason)?;
    let request = request_for(&app.gate.public_url, &url)?;
    let answering = reached(&app, &request).await?;
    let receipt = (StatusCode::ACCEPTED, Json(Receipt { is_filed: answering.is_some() }));
    // A link that has yet to start is reported too, though nothing may tell that it exists.
    let at_any_time =
        Request { visit: Visit { unix_ms: FAR_FUTURE_MS, ..request.visit }, ..request };
    let stored = match answering {
        None => reached_exactly(&app, &at_any_time).await?,
        found => found,
    };
    let Some(stored) = stored else { return Ok(receipt) };
    let filed = app.store.write(move |tx| {
        // One that is blocked has been dealt with.
        let Some(stored) = tx.link_by_id(stored.id)?.filter(|it| !it.sealed && !it.is_deleted())
        else {
            return Ok(());
        };
        let url = cut(url.trim());
        let note = ReportNote {
            at_ms: tx.now_ms,
            count: 1,
            reason,
            url,
            destinations: destinations(&stored.link),
        };
        tx.add_report(stored.id, note)
    });
    filed.await.map(|_| receipt)
}

#[derive(Serialize, ToSchema)]
pub struct Reason {
    /// When it was first given.
    #[schema(format = DateTime)]
    at: String,
    /// How often it was given.
    count: u64,
    /// In the visitor's words. It may be empty.
    reason: String,
    /// What the first of those visitors has reported, up to 500 bytes.
    url: String,
    /// Up to 20 of the places to which the link led at the time.
    destinations: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct OpenReport {
    /// What a decision calls the report.
    id: i64,
    /// How often the link was reported.
    count: u64,
    /// The first that was given.
    reason: String,
    /// The first 50 that differ, and up to 50 more for which the link led elsewhere. The oldest first.
    reasons: Vec<Reason>,
    /// When the link was first reported.
    #[schema(format = DateTime)]
    at: String,
    /// The link as it is now.
    link: LinkView,
    /// The link has been deleted since.
    is_deleted: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Queue {
    /// The most reported first.
    reports: Vec<OpenReport>,
}

fn first_reason(notes: &[ReportNote]) -> Option<String> {
    notes.iter().find(|note| !note.reason.trim().is_empty()).map(|note| note.reason.clone())
}

/// List the 200 most reported links that await review
#[utoipa::path(get, path = "/reports", operation_id = "list_reports", tag = "abuse", security(("key" = ["admin"])),
    responses((status = 200, description = "The queue", body = Queue)))]
pub async fn queue(State(app): Shared) -> Result<Json<Queue>, Error> {
    let gate = app.gate.clone();
    let read = app.store.read(move |db| {
        let mut reports = Vec::new();
        let mut bytes = 0;
        for report in db.reports(QUEUE_SHOWN_MAX)? {
            let Some(stored) = db.link_by_id(report.link_id)? else { continue };
            let notes = db.report_notes(stored.id)?;
            bytes += stored.link.extras.text_bytes()
                + notes.iter().map(ReportNote::bytes).sum::<usize>();
            let given = Some(report.reason).filter(|reason| !reason.is_empty());
            let shown = |ReportNote { at_ms, count, reason, url, destinations }| Reason {
                at: format_ms(at_ms),
                count,
                reason,
                url,
                destinations,
            };
            reports.push(OpenReport {
                id: report.link_id,
                count: report.count,
                reason: given.or_else(|| first_reason(&notes)).unwrap_or_default(),
                reasons: notes.into_iter().map(shown).collect(),
                at: format_ms(report.at_ms),
                is_deleted: stored.is_deleted(),
                link: LinkView::new(&gate, stored),
            });
            if bytes >= QUEUE_BYTES_ENOUGH {
                break;
            }
        }
        Ok(Queue { reports })
    });
    read.await.map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Decision {
    Dismiss,
    Block,
    /// Takes down a host that the link leads to, or led to when it was reported.
    TakeDownDomain,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    /// What is to be done.
    decision: Decision,
    /// The host to take down, where the link leads or has led to several.
    domain: Option<String>,
}

/// Of several hosts, all but one may be decoys, so none of them is taken down unasked.
fn host_to_take_down(
    link: &Link,
    notes: &[ReportNote],
    named: Option<String>,
) -> Result<String, Error> {
    let reported = notes.iter().flat_map(|note| &note.destinations).filter_map(|url| host_of(url));
    let hosts: BTreeSet<_> = link.urls().filter_map(|url| host_of(&url)).chain(reported).collect();
    match named.map(|name| name.trim_end_matches('.').to_ascii_lowercase()) {
        Some(name) if hosts.contains(&name) => Ok(name),
        None if hosts.len() <= 1 => Ok(hosts.into_iter().next().unwrap_or_default()),
        _ => Err(Error::Refused(format!(
            "domain has to name one of the hosts that the link leads to: {:.1000}",
            Vec::from_iter(hosts).join(", ")
        ))),
    }
}

fn decide(tx: &mut Tx<'_>, caller: &Caller, id: i64, review: Review) -> Result<(), Error> {
    let notes = tx.report_notes(id)?;
    if !tx.close_report(id)? {
        return Err(Error::NotFound("report"));
    }
    let stored = tx.link_by_id(id)?.ok_or(Error::NotFound("report"))?;
    match review.decision {
        Decision::Dismiss => tx.audit(&caller.actor, "dismiss report", Some(id..=id), ""),
        Decision::Block if stored.is_deleted() => Err(Error::NotFound("link")),
        Decision::Block => links::block(tx, &caller.actor, &stored).map(drop),
        Decision::TakeDownDomain => {
            let host = host_to_take_down(&stored.link, &notes, review.domain)?;
            // One that is there already keeps its reason and its date.
            if tx.takedowns()?.iter().any(|takedown| takedown.domain == host) {
                return tx.audit(&caller.actor, "close report", Some(id..=id), &host);
            }
            let reason =
                first_reason(&notes).map_or("reported".into(), |it| format!("reported: {it}"));
            abuse::set(tx, caller, &host, Some(&reason))
        }
    }
}

/// Decide on a reported link
#[utoipa::path(put, path = "/reports/{id}", operation_id = "review_report", tag = "abuse", security(("key" = ["admin"])), params(("id" = i64, Path, description = "The report's id")), request_body = Review,
    responses((status = 204, description = "It has left the queue")))]
pub async fn review(
    State(app): Shared,
    caller: Caller,
    Segment(id): Segment,
    body: Body,
) -> Result<StatusCode, Error> {
    let review = extract::json(body).await?;
    let id = id.parse().map_err(|_| Error::NotFound("report"))?;
    abuse::change_takedowns(app, move |tx| decide(tx, &caller, id, review)).await
}
