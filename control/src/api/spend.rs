//! `/api/v1/spend`: the one counter of each link that has `max_clicks`.

use super::{Shared, extract, feed};
use crate::{
    Error,
    store::{Expected, Priority},
};
use axum::{Json, body::Body, extract::State, http::HeaderMap};
use carom_link::{Key, key::KEY_BYTES_MAX};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use utoipa::ToSchema;

const LINKS_MAX: usize = 1000;
/// Room for the longest keys with every byte percent-encoded.
const BODY_BYTES_MAX: usize = LINKS_MAX * (3 * KEY_BYTES_MAX + 100);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WantedClicks {
    /// Each with the clicks that are wanted of it.
    #[schema(inline, max_items = 1000)]
    links: Vec<Wanted>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Wanted {
    /// The bytes of the key that engines hold the link under, percent-encoded.
    key: String,
    /// How many visitors are waiting.
    #[schema(format = Int64, maximum = 4294967295u32)]
    clicks: u32,
}

#[derive(Serialize, ToSchema)]
pub struct GrantedClicks {
    /// In the order of the request.
    #[schema(value_type = Vec<u64>)]
    granted: Vec<u32>,
}

/// Spend clicks of links that have a limit
///
/// Each link grants what is wanted, up to what it has left, and that is durable before the answer.
/// One that is missing, suspended or expired grants none, and one with no limit grants all.
#[utoipa::path(post, path = "/spend", operation_id = "spend_clicks", tag = "engines", security(("key" = ["engine"])), request_body = WantedClicks,
    responses((status = 200, description = "How many visitors each link may redirect", body = GrantedClicks)))]
pub async fn grant(
    State(app): Shared,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<GrantedClicks>, Error> {
    let WantedClicks { links } = extract::parse(&extract::bytes(body, BODY_BYTES_MAX).await?)?;
    if links.len() > LINKS_MAX {
        return Err(Error::Refused(format!("one request takes at most {LINKS_MAX} links")));
    }
    feed::check_store(&app, &headers).await?;
    let mut left = VecDeque::from(links);
    let mut granted = Vec::new();
    // The engine that asks has visitors waiting, so this does not wait for the feed to reach others.
    while !left.is_empty() {
        let slice = app.store.write_as(Priority::Spend, Expected::default(), move |tx| {
            while let Some(wanted) = left.pop_front() {
                let key = Key::from_bytes(Vec::from_iter(percent_decode_str(&wanted.key)));
                granted.push(tx.spend_clicks(&key, wanted.clicks)?);
                if tx.is_full() {
                    break;
                }
            }
            Ok((left, granted))
        });
        ((left, granted), _) = slice.await?;
    }
    Ok(Json(GrantedClicks { granted }))
}
