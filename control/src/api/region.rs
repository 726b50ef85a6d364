//! What the controls of other regions call. It is no part of the public API.

use super::{
    Shared, authentication,
    extract::{self, BULK_BYTES_MAX},
};
use crate::{
    Error,
    access::sha256,
    analytics::regions::{self, Call, Query},
    threads::to_its_end,
};
use axum::{Json, body::Body, extract::State, http::HeaderMap};
use serde_json::Value;

pub async fn answer(
    State(app): Shared,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Value>, Error> {
    let regions = &app.analytics.regions;
    let own = regions.own().ok_or(Error::NotFound("region: this control has no --region"))?;
    let token = regions::token(&app.store).await?;
    // Comparing digests shows nothing of the token, however long it takes.
    if authentication::secret(&headers).map(sha256) != Some(sha256(token)) {
        return Err(Error::BadCredentials(
            "the controls of all regions need the same --store".into(),
        ));
    }
    let call: Call<Query> = extract::parse(&extract::bytes(body, BULK_BYTES_MAX).await?)?;
    if call.region != own || call.regions != regions.names() {
        return Err(Error::Conflict(format!(
            "this is {own} of {:?}, and the caller takes it for {} of {:?}; give all the same --regions",
            regions.names(),
            call.region,
            call.regions
        )));
    }
    to_its_end(async move { app.analytics.answer(call.query).await.map(Json) }).await
}
