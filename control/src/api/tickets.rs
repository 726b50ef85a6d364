//! `/api/v1/ticket-keys`

use super::Shared;
use crate::Error;
use axum::{extract::State, http::header::CACHE_CONTROL, response::IntoResponse};

/// Get the keys that seal and open TLS session tickets
#[utoipa::path(get, path = "/ticket-keys", operation_id = "read_ticket_keys", tag = "engines", security(("key" = ["engine"])),
    responses((status = 200, description = "For each key, its period in 8 bytes, its name in 8 and its secret in 32", content_type = "application/octet-stream")))]
pub async fn read(State(app): Shared) -> Result<impl IntoResponse, Error> {
    let mut keyring = app.api.ticket_keys.lock().expect("no holder panics");
    keyring.rotate(crate::now_ms());
    Ok(([(CACHE_CONTROL, "no-store")], keyring.encode()))
}
