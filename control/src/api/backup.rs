//! `/api/v1/backup`

use super::{Shared, files, uploads};
use crate::{
    Error,
    access::Caller,
    store::{Priority, Tx},
    threads::to_its_end,
};
use axum::{Json, body::Body, extract::State, response::Response};
use carom_table::Discarded;
use serde::Serialize;
use std::sync::Arc;

/// Download a backup of the running store
#[utoipa::path(get, path = "/backup", operation_id = "download_backup", tag = "store", security(("key" = ["admin"])),
    responses((status = 200, description = "The backup", content_type = "application/octet-stream")))]
pub async fn download(State(app): Shared) -> Result<Response, Error> {
    let copy = tempfile::NamedTempFile::new_in(app.scratch())?;
    app.store.back_up(copy.path().into()).await?;
    app.store.note_backup().await;
    files::send(Arc::new(Discarded::new(copy.into_file())))
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct Restored {
    /// Every write, delete and takedown after this time is gone.
    #[schema(format = DateTime)]
    as_of: String,
    /// IDs passed over, so that no code is issued twice.
    skipped_ids: u64,
}

/// Replace the store with a backup
///
/// API keys keep their present state. Every engine takes a new snapshot.
#[utoipa::path(put, path = "/backup", operation_id = "restore_backup", tag = "store", security(("key" = ["admin"])),
    request_body(content_type = "application/octet-stream"), responses((status = 200, description = "Restored", body = Restored)))]
pub async fn restore(
    State(app): Shared,
    caller: Caller,
    body: Body,
) -> Result<Json<Restored>, Error> {
    let path = uploads::to_file(body, &app.scratch(), uploads::Kind::Backup).await?;
    to_its_end(async move {
        let restored = app.store.restore(path.to_path_buf()).await?;
        app.analytics.keep_clicked_ids_from_reuse().await?;
        app.minter.forget().await;
        app.keyring.reload(&app.store).await?;
        app.screen.reload_takedowns(&app.store).await?;
        let as_of = carom_loader::dates::format_ms(restored.as_of_ms);
        tracing::warn!("restored a backup: writes, deletes and takedowns after {as_of} are gone");
        let detail = as_of.clone();
        let audit = move |tx: &mut Tx<'_>| tx.audit(&caller.actor, "restore", None, &detail);
        app.publisher.change(Priority::Ordinary, audit).await?;
        app.analytics.keep_others_clicked_ids_from_reuse().await?;
        Ok(Json(Restored { as_of, skipped_ids: restored.skipped_ids }))
    })
    .await
}
