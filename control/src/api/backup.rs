//! `/api/v1/backup`

use super::{Shared, extract::Pieces, files};
use crate::{Error, access::Caller, store::Role};
use axum::{Json, body::Body, extract::State, response::Response};
use serde::Serialize;
use std::sync::Arc;
use tokio::io::AsyncWriteExt;

/// Download a backup of the running store
#[utoipa::path(get, path = "/backup", operation_id = "download_backup", tag = "store",
    responses((status = 200, description = "The backup", content_type = "application/octet-stream")))]
pub async fn download(State(app): Shared, caller: Caller) -> Result<Response, Error> {
    caller.needs(Role::Admin)?;
    let copy = tempfile::NamedTempFile::new_in(app.scratch())?;
    app.store.back_up(copy.path().into()).await?;
    files::send(Arc::new(copy.into_file()))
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
#[utoipa::path(put, path = "/backup", operation_id = "restore_backup", tag = "store",
    request_body(content_type = "application/octet-stream"), responses((status = 200, description = "Restored", body = Restored)))]
pub async fn restore(
    State(app): Shared,
    caller: Caller,
    body: Body,
) -> Result<Json<Restored>, Error> {
    caller.needs(Role::Admin)?;
    let (file, path) = tempfile::NamedTempFile::new_in(app.scratch())?.into_parts();
    let (mut file, mut pieces) = (tokio::fs::File::from_std(file), Pieces::of(body));
    while let Some(piece) = pieces.next().await? {
        file.write_all(&piece).await?;
    }
    file.flush().await?;
    super::to_its_end(async move {
        let restored = app.store.restore(path.to_path_buf()).await?;
        app.minter.forget().await;
        app.reload().await?;
        let as_of = carom_loader::dates::format_ms(restored.as_of_ms);
        tracing::warn!("restored a backup: writes, deletes and takedowns after {as_of} are gone");
        let detail = as_of.clone();
        app.change(move |_, tx| tx.audit(&caller.actor, "restore", None, &detail)).await?;
        Ok(Json(Restored { as_of, skipped_ids: restored.skipped_ids }))
    })
    .await
}
