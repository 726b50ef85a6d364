//! `/api/v1/import` and `/api/v1/export`

use super::{
    Shared,
    extract::{self, Query},
};
use crate::{
    Error,
    access::Caller,
    links::import::{Batch, Imported, OnConflict},
    store::{Filter, Role, blocking},
};
use axum::{Json, body::Body, extract::State, http::header, response::IntoResponse};
use carom_loader::export::Format;
use serde::Deserialize;
use utoipa::IntoParams;

const EXPORT_PAGE_LINKS: u32 = 5000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// Report what would happen, and change nothing.
    dry_run: Option<bool>,
    #[param(inline)]
    on_conflict: Option<OnConflict>,
}

/// Import a link file
///
/// The body is the file, in any format that `carom import` detects, of up to 32 MiB and 200,000
/// rows. Bad rows are listed, and the rest is taken.
#[utoipa::path(post, path = "/import", operation_id = "import_links", tag = "links", params(ImportOptions),
    request_body(content = String, content_type = "text/plain"), responses((status = 200, description = "What was done", body = Imported)))]
pub async fn import(
    State(app): Shared,
    caller: Caller,
    Query(options): Query<ImportOptions>,
    body: Body,
) -> Result<Json<Imported>, Error> {
    caller.needs(Role::Editor)?;
    let upload = extract::file(body).await?;
    let (their_app, their_caller) = (app.clone(), caller.clone());
    let batch = blocking(move || Batch::read(&their_app, &their_caller, upload)).await?;
    let (on_conflict, dry_run) =
        (options.on_conflict.unwrap_or_default(), options.dry_run.unwrap_or(false));
    app.change(move |_, tx| batch.apply(tx, &caller, on_conflict, dry_run)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExportOptions {
    /// `csv` (the default), `tsv`, `jsonl`, `nginx` or `haproxy`.
    format: Option<String>,
    owner_id: Option<String>,
    /// Also the deleted codes, which answer 410.
    with_deleted: Option<bool>,
}

/// Export links, oldest first
#[utoipa::path(get, path = "/export", operation_id = "export_links", tag = "links", params(ExportOptions),
    responses((status = 200, description = "The file", body = String, content_type = "text/plain")))]
pub async fn export(
    State(app): Shared,
    caller: Caller,
    Query(options): Query<ExportOptions>,
) -> Result<impl IntoResponse, Error> {
    caller.needs(Role::Reader)?;
    let named = Format::NAMES
        .into_iter()
        .find(|(name, _)| *name == options.format.as_deref().unwrap_or("csv"));
    let (_, format) = named.ok_or_else(|| {
        Error::Refused(format!(
            "format is one of {}",
            Format::NAMES.map(|(name, _)| name).join(", ")
        ))
    })?;
    let filter = Filter {
        owner: caller.scope(options.owner_id)?,
        with_deleted: options.with_deleted.unwrap_or(false),
        ..Filter::default()
    };
    // Page by page, so that a slow reader holds no transaction open.
    let pages = futures_util::stream::try_unfold(Some(0), move |after| {
        let (app, filter) = (app.clone(), filter.clone());
        async move {
            let Some(after) = after else { return Ok::<_, Error>(None) };
            let page = blocking(move || {
                let mut page =
                    app.store.read_here(|db| db.links_after(after, &filter, EXPORT_PAGE_LINKS))?;
                app.analytics.add_totals(&mut page).map(|()| page)
            })
            .await?;
            let mut bytes = Vec::new();
            if after == 0 {
                format.start(&mut bytes);
            }
            page.iter().for_each(|stored| format.write(&stored.link, &mut bytes));
            Ok(Some((bytes, page.last().map(|last| last.id))))
        }
    });
    Ok(([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], Body::from_stream(pages)))
}
