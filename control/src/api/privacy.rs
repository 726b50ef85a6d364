//! `/api/v1/data`: exporting and erasing all that is held on one link, or on one owner's links.

use super::{
    App, Shared,
    extract::{Query, Which},
    files, transfer,
};
use crate::{
    Error,
    access::Caller,
    analytics::{Events, LinkId},
    links::{self, erase},
    store::{Actor, Cursor, Db, Store, Stored},
    threads::{blocking, to_its_end},
};
use axum::{Json, extract::State, response::Response};
use carom_loader::{dates::format_ms, export::Format};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::{
    collections::{HashMap, hash_map::Entry},
    fs::File,
    io::{BufWriter, Write},
    sync::Arc,
};

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Subject {
    /// One link. Give this or `owner_id`.
    code: Option<String>,
    /// All of an owner's links.
    owner_id: Option<String>,
}

impl Subject {
    fn find(self, db: &Db, caller: &Caller, which: &Which) -> Result<erase::Subject, Error> {
        match (self.code, self.owner_id) {
            (Some(code), None) => links::lookup(db, &which.key(&code)?)?
                .filter(|stored| caller.sees(stored))
                .map(|stored| erase::Subject::Link(Box::new(stored)))
                .ok_or(Error::NotFound("link")),
            (None, Some(owner)) => {
                caller.needs_all_domains()?;
                caller.scope(Some(owner.clone())).map(|_| erase::Subject::Owner(owner))
            }
            _ => Err(Error::Refused("give either code or owner_id".into())),
        }
    }
}

/// Export links with their raw clicks
///
/// JSON Lines: first each link as `carom export` writes it, then each click. With regions, those are
/// only this region's, and a line ahead of them says so.
#[utoipa::path(get, path = "/data", operation_id = "export_data", tag = "privacy", security(("key" = ["reader"])), params(Subject, Which),
    responses((status = 200, description = "The file", content_type = "application/octet-stream")))]
pub async fn export(
    State(app): Shared,
    caller: Caller,
    Query(subject): Query<Subject>,
    Query(which): Query<Which>,
) -> Result<Response, Error> {
    let mut export = Export::new(&app, &caller)?;
    let subject = app.store.read(move |db| subject.find(db, &caller, &which)).await?;
    match subject {
        erase::Subject::Link(stored) => export = export.add_links(&app, vec![*stored]).await?,
        erase::Subject::Owner(owner) => {
            let filter = erase::Subject::filter(&owner);
            let mut next = Some(Cursor::OLDEST);
            while let Some(cursor) = next {
                let page = app.store.links(&filter, cursor).await?;
                next = page.next;
                export = export.add_links(&app, page.links).await?;
            }
        }
    }
    let regions = &app.analytics.regions;
    if regions.has_others() {
        let notice = json!({"clicks_of_region": regions.own(), "regions": regions.names()});
        writeln!(export.file, "{notice}")?;
    }
    let ids = std::mem::take(&mut export.ids);
    let export = app.analytics.export(ids, export, Export::add_clicks).await?;
    files::send(Arc::new(export.file.into_inner().map_err(std::io::Error::from)?))
}

/// An export's file in the making.
struct Export {
    file: BufWriter<File>,
    ids: Vec<LinkId>,
    store: Arc<Store>,
    caller: Caller,
}

impl Export {
    fn new(app: &App, caller: &Caller) -> Result<Self, Error> {
        let file = BufWriter::new(tempfile::tempfile_in(app.scratch())?);
        Ok(Self { file, ids: Vec::new(), store: app.store.clone(), caller: caller.clone() })
    }

    async fn add_links(mut self, app: &App, mut links: Vec<Stored>) -> Result<Self, Error> {
        app.analytics.add_totals(&mut links).await?;
        blocking(move || {
            let mut lines = Vec::new();
            for stored in &links {
                self.ids.push(stored.into());
                transfer::write_for(&self.caller, Format::Jsonl, &stored.link, &mut lines);
            }
            self.file.write_all(&lines)?;
            Ok(self)
        })
        .await
    }

    /// Blocks.
    fn add_clicks(&mut self, events: &Events) -> Result<(), Error> {
        let mut keys = HashMap::new();
        for click in events.clicks() {
            let key = match keys.entry(click.link_id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let stored = self.store.read_here(|db| db.link_by_id(click.link_id))?;
                    new.insert(stored.map(|stored| stored.link.key.to_string()).unwrap_or_default())
                }
            };
            let mut line = json!({
                "click_on": key,
                "at": format_ms(click.at_ms),
                "weight": click.weight,
                "visitor": click.visitor,
                "bot": click.bot,
                "country": click.country,
                "city": click.city,
                "referrer": click.referrer,
                "browser": click.browser,
                "os": click.os,
                "device": click.device,
            });
            if let Some(route) = click.route {
                line["route"] = route.into();
            }
            if let Some(variant) = click.variant {
                line["variant"] = variant.into();
            }
            writeln!(self.file, "{line}")?;
        }
        Ok(())
    }
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct Erased {
    /// How many links, deleted ones included.
    erased: usize,
    /// Those that have confirmed it, which are all. It is empty without regions.
    regions: Vec<String>,
}

/// Erase links for good
///
/// Their destinations and clicks leave the store, the feed, the audit trail, the raw events, the
/// rollups and the engines' disks, and their codes answer 410. An erasure that breaks off is finished by repeating it.
#[utoipa::path(delete, path = "/data", operation_id = "erase_data", tag = "privacy", security(("key" = ["admin"])), params(Subject, Which),
    responses((status = 200, description = "How many links", body = Erased)))]
pub async fn erase(
    State(app): Shared,
    caller: Caller,
    Query(subject): Query<Subject>,
    Query(which): Query<Which>,
) -> Result<Json<Erased>, Error> {
    let actor = caller.actor.clone();
    let subject = app.store.read(move |db| subject.find(db, &caller, &which)).await?;
    to_its_end(async move {
        let erased = erase_all(&app, actor, subject).await?;
        Ok(Json(Erased { erased, regions: app.analytics.regions.names() }))
    })
    .await
}

/// Gives the number of links.
pub async fn erase_all(app: &App, actor: Actor, subject: erase::Subject) -> Result<usize, Error> {
    let erased = erase::erase(&app.publisher, actor, subject).await?;
    if !erased.ids.is_empty() {
        app.analytics.erase(&erased.ids).await?;
    }
    Ok(erased.ids.len())
}
