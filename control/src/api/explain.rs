//! `POST /api/v1/explain`

use super::{
    Shared, extract,
    view::{LinkView, views},
};
use crate::{
    Error,
    access::Caller,
    links::PublicUrl,
    resolver::{Request, Resolution},
};
use axum::{Json, body::Body, extract::State};
use carom_table::Visit;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use utoipa::ToSchema;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Trial {
    /// A short URL, or only its path for the host of `--public-url`.
    #[schema(example = "https://go.example.org/spring")]
    url: String,
    /// What the visitor sends, such as `User-Agent` or `Accept-Language`.
    headers: Option<BTreeMap<String, String>>,
    /// The two letters of ISO 3166.
    country: Option<String>,
    /// The visitor's IP address.
    client: Option<String>,
    /// When the visitor comes. Now, by default.
    #[schema(format = DateTime)]
    at: Option<String>,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Explained {
    /// What an engine answers. It is null where a link answers that the caller cannot see.
    status: Option<u16>,
    /// Where the visitor is sent. It is null for a link that shows a form first.
    location: Option<String>,
    /// The link or the rule that answers. It is null if there is none, or it is deleted.
    link: Option<LinkView>,
    /// The name or the position of the route that is taken, or `default`.
    route: Option<String>,
    /// The same for the variant of a split.
    variant: Option<String>,
    /// What else there is to know of the answer.
    note: Option<String>,
    /// Another visitor may get another answer.
    depends_on_visitor: bool,
}

/// A URL as people write it. One with no host is on that of `public`.
pub fn request_for(public: &PublicUrl, text: &str) -> Result<Request, Error> {
    let url = public.complete(text.trim()).ok_or_else(|| {
        Error::Refused("url is not a short URL, such as https://go.example.org/abc".into())
    })?;
    Ok(Request {
        host: url.host_str().unwrap_or_default().trim_end_matches('.').into(),
        path: url.path().strip_prefix('/').unwrap_or_default().into(),
        query: url.query().unwrap_or_default().into(),
        visit: Visit {
            unix_ms: crate::now_ms(),
            is_https: url.scheme() == "https",
            ..Visit::default()
        },
    })
}

impl Trial {
    fn request(self, public: &PublicUrl) -> Result<Request, Error> {
        let refuse = |cause: &str| Error::Refused(cause.into());
        let mut request = request_for(public, &self.url)?;
        let visit = &mut request.visit;
        visit.headers = self.headers.into_iter().flatten().collect();
        if let Some(country) = &self.country {
            let code = carom_link::countries::code(country);
            visit.country = Some(
                code.ok_or_else(|| refuse("country is not two letters of ISO 3166, such as GB"))?,
            );
        }
        if let Some(client) = &self.client {
            visit.address =
                Some(client.parse().map_err(|_| refuse("client is not an IP address"))?);
        }
        if let Some(at) = &self.at {
            let at: jiff::Timestamp =
                at.parse().map_err(|_| refuse("at is not an RFC 3339 time with an offset"))?;
            visit.unix_ms = at.as_millisecond().max(0) as u64;
        }
        Ok(request)
    }
}

/// Try a URL as a given visitor
///
/// The engine's own code finds the answer. No click is counted or spent.
#[utoipa::path(post, path = "/explain", operation_id = "explain_url", tag = "links", security(("key" = ["reader"])), request_body = Trial,
    responses((status = 200, description = "What an engine answers, and why", body = Explained)))]
pub async fn explain(
    State(app): Shared,
    caller: Caller,
    body: Body,
) -> Result<Json<Explained>, Error> {
    let request = extract::json::<Trial>(body).await?.request(&app.gate.public_url)?;
    let host = request.host.clone();
    let owner = app.store.read(move |db| db.owner_of_domain(&host)).await?;
    if owner.is_some_and(|owner| !caller.speaks_for(&owner)) {
        return Ok(Json(Explained::default()));
    }
    let Resolution { explanation, link } =
        app.resolver.resolve(&app.search, caller.owner(), &request).await?;
    if link.as_ref().is_some_and(|stored| !caller.sees(stored)) {
        return Ok(Json(Explained::default()));
    }
    let living = link.into_iter().filter(|stored| !stored.is_deleted()).collect();
    let (route, variant) = explanation.matched.map_or((None, None), |it| (it.route, it.variant));
    Ok(Json(Explained {
        status: Some(explanation.status),
        location: explanation.location,
        link: views(&app, living).await?.pop(),
        route,
        variant,
        note: explanation.note.map(Into::into),
        depends_on_visitor: explanation.depends_on_visitor,
    }))
}
