//! A link as the API shows it.

use super::App;
use crate::{
    Error,
    links::{Gate, State, schemas, short_code, utm::Utm},
    store::Stored,
};
use axum::{
    Json,
    http::header,
    response::{IntoResponse, Response},
};
use carom_loader::dates::format_ms;
use carom_table::clicks::DAY_MS;
use serde::Serialize;
use serde_json::Value;
use std::sync::Arc;

#[derive(Serialize, utoipa::ToSchema)]
#[schema(as = Link)]
pub struct LinkView {
    /// Its path, without the first slash.
    short_code: String,
    /// What to give to visitors.
    short_url: String,
    /// As it stands in `Location`. Empty for an imported 410, and for a rule with only routes.
    long_url: String,
    /// It is null for a link that answers on every shared host.
    domain: Option<String>,
    /// The query that an imported source has.
    query: Option<String>,
    /// What it does for a visitor at present.
    status: State,
    /// What `status` is once no takedown covers it.
    own_status: State,
    /// A host that it leads to, and that is taken down.
    taken_down_host: Option<String>,
    /// Its status is `disabled`.
    is_disabled: bool,
    /// What it answers while it is active.
    redirect_status: u16,
    /// How long the answer may be cached.
    cache_seconds: Option<u32>,
    /// A request's query is passed on to the destination.
    forward_query: bool,
    /// It matches in any letter case.
    ignore_case: bool,
    /// It is a rule, and `short_code` its pattern.
    pattern: bool,
    /// It is a rule, and `short_code` its regular expression.
    regex: bool,
    /// For a rule from an ordered file, its place there. Of the rules that match, the lowest wins.
    #[schema(format = Int64)]
    rule_rank: Option<u32>,
    /// Other answers for some visitors. The first that holds wins.
    #[schema(value_type = Vec<schemas::Route>)]
    routes: Value,
    /// Until then, it answers as an unknown path does.
    #[schema(format = DateTime)]
    starts_at: Option<String>,
    /// Where it leads after its expiry or its last click.
    expired_url: Option<String>,
    /// How many visitors it redirects in all.
    #[schema(format = Int64)]
    max_clicks: Option<u32>,
    /// How many of `max_clicks` are gone. It is exact, unlike `total_clicks`.
    #[schema(format = Int64)]
    spent_clicks: u32,
    /// Every visitor gets a page with a button first.
    confirm: bool,
    /// Visitors have to give a password.
    has_password: bool,
    /// Signed URLs can lie under it.
    has_signing_keys: bool,
    /// What a chat app shows for it.
    #[schema(value_type = Option<schemas::Preview>)]
    preview: Option<Value>,
    /// A forwarded parameter takes the place of the destination's own of that name.
    replace_query: bool,
    /// What a rule from a server's configuration does. Only a file can set it.
    #[schema(value_type = Option<Object>)]
    script: Option<Value>,
    /// The set that `carom sync` keeps it in.
    set: Option<String>,
    /// What lists call it.
    title: Option<String>,
    /// To find and count links by.
    tags: Vec<String>,
    /// Those that `long_url` has.
    utm: Option<Utm>,
    /// Whose it is.
    owner: String,
    /// Without bots, HEAD requests and prefetches.
    total_clicks: u64,
    /// The last UTC day on which a person or a bot was redirected by it.
    #[schema(format = Date)]
    last_hit_on: Option<String>,
    /// When it starts to answer 410.
    #[schema(format = DateTime)]
    expires_at: Option<String>,
    /// When it was made.
    #[schema(format = DateTime)]
    created_at: String,
    /// When it was last changed.
    #[schema(format = DateTime)]
    updated_at: String,
    /// It rises with every change. Send it with an edit, and a stale one is refused.
    version: u64,
}

impl LinkView {
    pub fn new(gate: &Gate, Stored { link, updated_at_ms, version, .. }: Stored) -> Self {
        let own_status = State::of_itself(&link);
        let taken_down = link.urls().find(|url| gate.screen.is_taken_down(url));
        let status = if taken_down.is_some() { State::Blocked } else { own_status };
        let taken_down_host = taken_down.and_then(|url| host_of(&url));
        let link = link.into_draft();
        Self {
            short_code: short_code(&link.key),
            short_url: gate.public_url.short_url(&link.key),
            domain: Some(link.key.domain()).filter(|domain| !domain.is_empty()).map(Into::into),
            query: Some(link.key.query()).filter(|query| !query.is_empty()),
            utm: Utm::of(&link.destination),
            long_url: link.destination.into(),
            is_disabled: matches!(status, State::Disabled),
            status,
            own_status,
            taken_down_host,
            rule_rank: link.rank,
            redirect_status: link.status.code(),
            cache_seconds: link.cache_s,
            forward_query: link.forward_query,
            ignore_case: link.ignore_case,
            pattern: link.key.is_pattern(),
            regex: link.key.is_regex(),
            routes: link.extras.routes.to_json(),
            starts_at: link.extras.starts_at_ms.map(format_ms),
            expired_url: link.extras.expired_url.map(Into::into),
            max_clicks: link.extras.max_clicks,
            spent_clicks: link.spent_clicks,
            confirm: link.extras.confirm,
            has_password: link.extras.password.is_some(),
            has_signing_keys: !link.extras.signing_keys.is_empty(),
            preview: link.extras.preview.map(|preview| preview.to_json()),
            replace_query: link.extras.replace_query,
            script: link.extras.script.map(|script| script.to_json()),
            set: link.extras.set,
            title: link.title,
            tags: link.tags,
            owner: link.owner.unwrap_or_default(),
            total_clicks: link.clicks,
            last_hit_on: None,
            expires_at: link.expires_at_ms.map(format_ms),
            created_at: format_ms(link.created_at_ms.unwrap_or_default()),
            updated_at: format_ms(updated_at_ms),
            version,
        }
    }
}

pub fn host_of(url: &str) -> Option<String> {
    Some(url::Url::parse(url).ok()?.host_str()?.trim_end_matches('.').into())
}

/// With their clicks.
pub async fn views(app: &Arc<App>, mut links: Vec<Stored>) -> Result<Vec<LinkView>, Error> {
    app.analytics.add_totals_if_possible(&mut links).await;
    let mut last_days = app.analytics.last_days(&links).await.unwrap_or_default().into_iter();
    let view = |stored| {
        let last_hit_on =
            last_days.next().flatten().map(|day| format_ms(day * DAY_MS)[..10].into());
        LinkView { last_hit_on, ..LinkView::new(&app.gate, stored) }
    };
    Ok(links.into_iter().map(view).collect())
}

/// With its version as the `ETag`.
pub async fn view(app: &Arc<App>, link: Stored) -> Result<Response, Error> {
    let tag = [(header::ETAG, format!("\"{}\"", link.version))];
    Ok((tag, Json(views(app, vec![link]).await?.remove(0))).into_response())
}
