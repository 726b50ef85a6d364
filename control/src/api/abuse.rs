//! `/api/v1/reports` and `/api/v1/takedowns`

use super::{
    App, Shared,
    extract::{self, Segment},
    view::LinkView,
};
use crate::{
    Error,
    access::Caller,
    links,
    rate::Counted,
    store::{Priority, Takedown, Tx},
    threads::to_its_end,
};
use axum::{Extension, Json, body::Body, extract::State, http::StatusCode};
use carom_link::Link;
use carom_loader::dates::format_ms;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, net::SocketAddr, sync::Arc};
use url::{Host, Url};
use utoipa::ToSchema;

const REPORTS_PER_MINUTE: u32 = 10;
const REASON_CHARS_MAX: usize = 1000;
const QUEUE_SHOWN_MAX: u32 = 200;
/// Of routes and previews.
const QUEUE_BYTES_ENOUGH: usize = 1 << 20;

fn reason(given: Option<String>) -> Result<String, Error> {
    Some(given.unwrap_or_default())
        .filter(|reason| reason.chars().count() <= REASON_CHARS_MAX && !reason.contains('\0'))
        .ok_or_else(|| {
            Error::Refused(format!(
                "a reason has at most {REASON_CHARS_MAX} characters, and no NUL"
            ))
        })
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReport {
    /// The short URL.
    url: String,
    /// What is wrong with it, in up to 1,000 characters.
    reason: Option<String>,
}

/// Report a link as abusive
///
/// Anyone may, 10 times a minute. The answer does not say whether the link exists.
#[utoipa::path(post, path = "/reports", operation_id = "report_link", tag = "abuse", request_body = NewReport, security(()),
    responses((status = 202, description = "An admin will see it")))]
pub async fn report(
    State(app): Shared,
    Extension(peer): Extension<SocketAddr>,
    body: Body,
) -> Result<StatusCode, Error> {
    app.rates.count(Counted::address(peer.ip()), REPORTS_PER_MINUTE).await?;
    let NewReport { url, reason: given } = extract::json(body).await?;
    let (url, reason) = (url.trim().trim_end_matches('+'), reason(given)?);
    let url = Url::parse(&if url.contains("://") { url.into() } else { format!("http://{url}") });
    let url = url.map_err(|_| {
        Error::Refused("url is not a short URL, such as https://go.example.org/abc".into())
    })?;
    let path: Vec<u8> =
        percent_encoding::percent_decode_str(url.path().trim_start_matches('/')).collect();
    let reported = app.store.write(move |tx| {
        let found = links::reached_by(
            tx,
            url.host_str().unwrap_or_default(),
            &path,
            url.query().unwrap_or_default(),
        )?;
        found
            .filter(|stored| !stored.sealed)
            .map_or(Ok(()), |stored| tx.add_report(stored.id, &reason))
    });
    reported.await.map(|_| StatusCode::ACCEPTED)
}

#[derive(Serialize, ToSchema)]
pub struct OpenReport {
    /// What a decision calls the report.
    id: i64,
    /// How often the link was reported.
    count: u64,
    /// That of the first report.
    reason: String,
    /// When the link was first reported.
    #[schema(format = DateTime)]
    at: String,
    /// The link.
    link: LinkView,
}

#[derive(Serialize, ToSchema)]
pub struct Queue {
    /// The most reported first.
    reports: Vec<OpenReport>,
}

/// List the 200 most reported links that await review
#[utoipa::path(get, path = "/reports", operation_id = "list_reports", tag = "abuse", security(("key" = ["admin"])),
    responses((status = 200, description = "The queue", body = Queue)))]
pub async fn queue(State(app): Shared) -> Result<Json<Queue>, Error> {
    let read = app.store.read(|db| {
        let mut found = Vec::new();
        let mut bytes = 0;
        for report in db.reports(QUEUE_SHOWN_MAX)? {
            let Some(stored) = db.link_by_id(report.link_id)? else { continue };
            bytes += stored.link.extras.text_bytes();
            found.push((stored, report));
            if bytes >= QUEUE_BYTES_ENOUGH {
                break;
            }
        }
        Ok(found)
    });
    let reports = read.await?.into_iter().map(|(link, report)| OpenReport {
        id: report.link_id,
        count: report.count,
        reason: report.reason,
        at: format_ms(report.at_ms),
        link: LinkView::new(&app.gate, link),
    });
    Ok(Json(Queue { reports: reports.collect() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Decision {
    Dismiss,
    Block,
    /// Takes down a host that the link leads to.
    TakeDownDomain,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    /// What is to be done.
    decision: Decision,
    /// The host to take down, where the link leads to several.
    domain: Option<String>,
}

/// Of several hosts, all but one may be decoys, so none of them is taken down unasked.
fn host_to_take_down(link: &Link, named: Option<String>) -> Result<String, Error> {
    let urls = link.urls().filter_map(|url| Url::parse(&url).ok());
    let hosts: BTreeSet<_> = urls.filter_map(|url| url.host_str().map(str::to_owned)).collect();
    match named.map(|name| name.to_ascii_lowercase()) {
        Some(name) if hosts.contains(&name) => Ok(name),
        None if hosts.len() <= 1 => Ok(hosts.into_iter().next().unwrap_or_default()),
        _ => Err(Error::Refused(format!(
            "domain has to name one of the hosts that the link leads to: {:.1000}",
            Vec::from_iter(hosts).join(", ")
        ))),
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
    let Review { decision, domain } = extract::json(body).await?;
    let id = id.parse().map_err(|_| Error::NotFound("report"))?;
    change_takedowns(app, move |tx| {
        let stored = tx
            .close_report(id)?
            .then(|| tx.link_by_id(id))
            .transpose()?
            .flatten()
            .ok_or(Error::NotFound("report"))?;
        match decision {
            Decision::Dismiss => tx.audit(&caller.actor, "dismiss report", Some(id..=id), ""),
            Decision::Block if stored.is_deleted() => Err(Error::NotFound("link")),
            Decision::Block => links::block(tx, &caller.actor, &stored).map(drop),
            Decision::TakeDownDomain => {
                set(tx, &caller, &host_to_take_down(&stored.link, domain)?, Some("reported"))
            }
        }
    })
    .await
}

async fn change_takedowns(
    app: Arc<App>,
    work: impl FnOnce(&mut Tx<'_>) -> Result<(), Error> + Send + 'static,
) -> Result<StatusCode, Error> {
    to_its_end(async move {
        app.publisher.change(Priority::Urgent, work).await?;
        app.screen.reload_takedowns(&app.store).await.map(|()| StatusCode::NO_CONTENT)
    })
    .await
}

fn set(tx: &mut Tx<'_>, caller: &Caller, domain: &str, reason: Option<&str>) -> Result<(), Error> {
    let host = Host::parse(domain.trim_start_matches("*.").trim_end_matches('.'))
        .ok()
        .map(|host| host.to_string())
        .filter(|host| host.len() <= 253);
    let host = host.ok_or_else(|| {
        Error::Refused(format!("{domain:.100?} is not a domain, such as bad.example"))
    })?;
    if !tx.set_takedown(&host, reason)? {
        return Err(Error::NotFound("takedown"));
    }
    tx.audit(
        &caller.actor,
        if reason.is_some() { "take down" } else { "lift takedown" },
        None,
        &host,
    )
}

#[derive(Serialize, ToSchema)]
pub struct Takedowns {
    /// By domain.
    takedowns: Vec<Takedown>,
}

/// List the destination domains that are taken down
#[utoipa::path(get, path = "/takedowns", operation_id = "list_takedowns", tag = "abuse", security(("key" = ["admin"])),
    responses((status = 200, description = "All of them", body = Takedowns)))]
pub async fn takedowns(State(app): Shared) -> Result<Json<Takedowns>, Error> {
    Ok(Json(Takedowns { takedowns: app.store.read(|db| db.takedowns()).await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTakedown {
    /// Why, for other admins.
    reason: Option<String>,
}

/// Take a destination domain down
///
/// Every link that leads to it or to a subdomain answers 451, and no new one can be made.
#[utoipa::path(put, path = "/takedowns/{domain}", operation_id = "take_down", tag = "abuse", security(("key" = ["admin"])), params(("domain" = String, Path, description = "A host that links lead to")), request_body = NewTakedown,
    responses((status = 204, description = "Taken down")))]
pub async fn take_down(
    State(app): Shared,
    caller: Caller,
    Segment(domain): Segment,
    body: Body,
) -> Result<StatusCode, Error> {
    let reason = reason(extract::json::<NewTakedown>(body).await?.reason)?;
    change_takedowns(app, move |tx| set(tx, &caller, &domain, Some(&reason))).await
}

/// Lift a domain's takedown
#[utoipa::path(delete, path = "/takedowns/{domain}", operation_id = "lift_takedown", tag = "abuse", security(("key" = ["admin"])), params(("domain" = String, Path, description = "A host that links lead to")),
    responses((status = 204, description = "Its links redirect again")))]
pub async fn lift(
    State(app): Shared,
    caller: Caller,
    Segment(domain): Segment,
) -> Result<StatusCode, Error> {
    change_takedowns(app, move |tx| set(tx, &caller, &domain, None)).await
}
