//! `/api/v1/data`: exporting and erasing all that is held on one link, or on one owner's links.

use super::{
    Shared,
    extract::{Query, Which},
    files,
};
use crate::{
    Error,
    access::Caller,
    analytics::LinkId,
    links,
    store::{Db, Filter, Role, Stored, blocking},
};
use axum::{Json, extract::State, response::Response};
use carom_loader::{dates::format_ms, export::Format};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::{io::Write, sync::Arc};

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Subject {
    /// One link. Give this or `owner_id`.
    code: Option<String>,
    /// All of an owner's links.
    owner_id: Option<String>,
}

impl Subject {
    /// By rising id, deleted ones too.
    fn links(self, db: &Db, caller: &Caller, which: &Which) -> Result<Vec<Stored>, Error> {
        match (self.code, self.owner_id) {
            (Some(code), None) => Ok(vec![
                links::lookup(db, &which.key(&code)?)?
                    .filter(|stored| caller.sees(stored))
                    .ok_or(Error::NotFound("link"))?,
            ]),
            (None, owner @ Some(_)) => db.links_after(
                0,
                &Filter { owner: caller.scope(owner)?, with_deleted: true, ..Filter::default() },
                u32::MAX,
            ),
            _ => Err(Error::Refused("give either code or owner_id".into())),
        }
    }
}

/// Export links with their raw clicks
///
/// JSON Lines: first each link as `carom export` writes it, then each click.
#[utoipa::path(get, path = "/data", operation_id = "export_data", tag = "privacy", params(Subject, Which),
    responses((status = 200, description = "The file", content_type = "application/octet-stream")))]
pub async fn export(
    State(app): Shared,
    caller: Caller,
    Query(subject): Query<Subject>,
    Query(which): Query<Which>,
) -> Result<Response, Error> {
    caller.needs(Role::Reader)?;
    let mut links = app.store.read(move |db| subject.links(db, &caller, &which)).await?;
    blocking(move || {
        app.analytics.add_totals(&mut links)?;
        let (mut lines, ids) = (Vec::new(), links.iter().map(LinkId::from).collect::<Vec<_>>());
        links.iter().for_each(|stored| Format::Jsonl.write(&stored.link, &mut lines));
        let mut file = std::io::BufWriter::new(tempfile::tempfile_in(app.scratch())?);
        file.write_all(&lines)?;
        app.analytics.each_event(&ids, |row| {
            let ([id, at_ms, weight, visitor], texts) = (row.numbers, row.values.each_ref().map(|value| value.as_utf8().unwrap_or_default()));
            let link = links[ids.partition_point(|other| other.id < id)].link.key.to_string();
            let click = json!({"click_on": link, "at": format_ms(at_ms as u64), "weight": weight, "visitor": visitor, "bot": row.bot,
                "country": texts[0], "city": texts[1], "referrer": texts[2], "browser": texts[3], "os": texts[4], "device": texts[5]});
            Ok(writeln!(file, "{click}")?)
        })?;
        files::send(Arc::new(file.into_inner().map_err(std::io::Error::from)?))
    })
    .await
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct Erased {
    erased: usize,
}

/// Erase links for good
///
/// Their destinations and clicks leave the store, the feed, the audit trail, the raw events, the
/// rollups and the engines' disks, and their codes answer 410. Every engine takes a new snapshot.
#[utoipa::path(delete, path = "/data", operation_id = "erase_data", tag = "privacy", params(Subject, Which),
    responses((status = 200, description = "How many links", body = Erased)))]
pub async fn erase(
    State(app): Shared,
    caller: Caller,
    Query(subject): Query<Subject>,
    Query(which): Query<Which>,
) -> Result<Json<Erased>, Error> {
    caller.needs(Role::Admin)?;
    super::to_its_end(async move {
        let buried = app.change(move |_, tx| {
            let links = subject.links(tx, &caller, &which)?;
            let ids: Vec<_> = links.iter().map(|stored| stored.id).collect();
            tx.forget_all_about(&links)?;
            links
                .into_iter()
                .try_for_each(|stored| links::bury(tx, &caller.actor, "erase", stored))
                .map(|()| ids)
        });
        let ids = buried.await?;
        let erased = ids.len();
        if erased > 0 {
            app.store.scrub().await?;
            blocking(move || app.analytics.erase(&ids)).await?;
        }
        Ok(Json(Erased { erased }))
    })
    .await
}
