//! `/api/v1/import` and `/api/v1/export`

use super::{
    Shared,
    criteria::Criteria,
    extract::{Query, given, named},
    reading::Reading,
};
use crate::{
    Error,
    access::Caller,
    links::{
        import::{Import, Imported, OnConflict},
        upload,
    },
    store::{Cursor, Role},
    threads::{blocking, stopping, while_wanted},
};
use axum::{Json, body::Body, extract::State, http::header, response::IntoResponse};
use carom_link::Link;
use carom_loader::export::Format;
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::sync::Arc;
use utoipa::IntoParams;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// Report what would happen, and change nothing.
    dry_run: Option<bool>,
    /// Where a code has a different link already, that one is kept by default.
    #[param(inline)]
    on_conflict: Option<OnConflict>,
    /// The file's own name, by which the rules of a server's configuration are known.
    file_name: Option<String>,
}

/// Import a link file
///
/// The body is the file, in any format that `carom import` detects, of up to 32 MiB and 200,000
/// rows. Bad rows are listed, and the rest is taken. It is stored in parts, and can be repeated.
#[utoipa::path(post, path = "/import", operation_id = "import_links", tag = "links", security(("key" = ["editor"])), params(ImportOptions, Reading),
    request_body(content_type = "application/octet-stream"), responses((status = 200, description = "What was done", body = Imported)))]
pub async fn import(
    State(app): Shared,
    caller: Caller,
    Query(options): Query<ImportOptions>,
    Query(reading): Query<Reading>,
    body: Body,
) -> Result<Json<Imported>, Error> {
    let reading = reading.options(app.scratch())?;
    let name = given(options.file_name).unwrap_or_else(|| "the upload".into());
    let upload = Arc::new(app.api.uploads.receive(&caller, body, &app.scratch()).await?);
    let mut import =
        Import::new(app.gate.clone(), caller.clone(), options.on_conflict.unwrap_or_default());
    let owner = caller.owner().to_owned();
    // One chunk is read while another is stored.
    let (chunks, mut to_store) = tokio::sync::mpsc::channel(1);
    let gate = app.gate.clone();
    let their_upload = upload.clone();
    let runtime = tokio::runtime::Handle::current();
    let read = while_wanted(move |interest| {
        let input = their_upload.as_input(&name)?;
        let send = |chunk| {
            chunks.blocking_send(chunk).map_err(|_| stopping())?;
            // No third chunk is read while the second waits.
            runtime.block_on(chunks.reserve()).map(drop).map_err(|_| stopping())
        };
        upload::read(&gate, &caller, &input, reading, interest, send)
    });
    let store = async {
        while let Some(chunk) = to_store.recv().await {
            import.take(chunk);
            import = match options.dry_run {
                Some(true) => import.rehearse(&app.publisher).await?,
                _ => {
                    let _storing = app.api.uploads.wait_to_store(&owner).await?;
                    import.apply(&app.publisher).await?
                }
            };
        }
        Ok(import.finish())
    };
    let (summary, imported) = tokio::try_join!(read, store).map_err(|error| match error {
        Error::Unavailable(cause) => Error::Unavailable(format!(
            "{cause}; some rows may have been stored, and the import can be repeated"
        )),
        other => other,
    })?;
    Ok(Json(imported.read_as(summary)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExportOptions {
    /// `csv` (the default), `tsv`, `jsonl`, `nginx` or `haproxy`.
    format: Option<String>,
    /// Also the deleted codes, which answer 410.
    with_deleted: Option<bool>,
}

/// Writes a link as far as `caller` may have it. A password's hash can be guessed against, so it
/// goes only to those who could set the password.
pub fn write_for(caller: &Caller, format: Format, link: &Link, out: &mut Vec<u8>) {
    let holds_hash = format == Format::Jsonl && link.extras.password.is_some();
    if !holds_hash || caller.needs(Role::Editor).is_ok() {
        return format.write(link, out);
    }
    let mut line = Vec::new();
    format.write(link, &mut line);
    let mut members: Map<String, Value> =
        serde_json::from_slice(&line).expect("it has just been written as an object");
    members.remove("password_hash");
    members.insert("has_password".into(), true.into());
    out.extend_from_slice(format!("{}\n", Value::Object(members)).as_bytes());
}

/// Export links, oldest first
///
/// Only `jsonl` holds links with routes, limits or passwords. A reader's has no password's hash.
#[utoipa::path(get, path = "/export", operation_id = "export_links", tag = "links", security(("key" = ["reader"])), params(ExportOptions, Criteria),
    responses((status = 200, description = "The file", body = String, content_type = "text/plain")))]
pub async fn export(
    State(app): Shared,
    caller: Caller,
    Query(options): Query<ExportOptions>,
    Query(criteria): Query<Criteria>,
) -> Result<impl IntoResponse, Error> {
    let format = named("format", &options.format, &Format::NAMES)?.unwrap_or(Format::Csv);
    let mut selection = criteria.selection(&app, &caller)?;
    selection.filter.with_deleted = options.with_deleted.unwrap_or(false);
    // Page by page, so that a slow reader holds no transaction open.
    let pages = futures_util::stream::try_unfold(Some(Cursor::OLDEST), move |next| {
        let app = app.clone();
        let selection = selection.clone();
        let caller = caller.clone();
        async move {
            let Some(cursor) = next else { return Ok::<_, Error>(None) };
            let mut page = app.store.links(&selection.filter, cursor).await?;
            app.search.narrow(&selection, &mut page.links).await?;
            // A distant region fails often enough that some pages would lack their clicks unnoticed.
            if app.analytics.regions.has_others() {
                app.analytics.add_totals(&mut page.links).await?;
            } else {
                app.analytics.add_totals_if_possible(&mut page.links).await;
            }
            blocking(move || {
                let mut bytes = Vec::new();
                if cursor == Cursor::OLDEST {
                    format.start(&mut bytes);
                }
                // Read back, a link that a sync has removed would answer 410.
                for stored in page.links.iter().filter(|stored| !stored.link.is_withdrawn()) {
                    write_for(&caller, format, &stored.link, &mut bytes);
                }
                Ok(Some((bytes, page.next)))
            })
            .await
        }
    });
    // A failure can name its cause only while the answer has not begun.
    let mut pages = Box::pin(pages);
    let first = pages.next().await.transpose()?;
    let pages = futures_util::stream::iter(first.map(Ok)).chain(pages);
    Ok(([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], Body::from_stream(pages)))
}
