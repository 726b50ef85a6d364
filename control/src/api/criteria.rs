//! What picks links, for a list and for a change to many.

use super::{App, domain_view::ANY_HOST, extract::given};
use crate::{
    Error,
    access::Caller,
    analytics::Period,
    links::State,
    search::{Kind, Selection},
    store::Words,
};
use carom_loader::{dates, source};
use carom_table::clicks::DAY_MS;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

/// A link has to meet all that are given.
#[derive(Default, Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
pub struct Criteria {
    /// Words, in any order and letter case. Each is part of the code, a destination, the title or a
    /// tag, or is a whole short URL.
    q: Option<String>,
    /// A tag that it has, or several with commas between them.
    tag: Option<String>,
    /// For an admin, who otherwise gets every owner's links.
    owner_id: Option<String>,
    /// The same as `owner_id`.
    owner: Option<String>,
    /// Only the links on this domain. `*` stands for those with no domain.
    domain: Option<String>,
    /// Only the links that have this status.
    #[param(inline)]
    status: Option<State>,
    /// With `true`, only rules. With `false`, none.
    rule: Option<bool>,
    /// Only those made from this time or UTC date on.
    created_from: Option<String>,
    /// Only those made before this time, or up to the end of this UTC date.
    created_to: Option<String>,
    /// Only the links that can redirect and that nobody has asked for, not even a bot.
    unused: Option<bool>,
    /// The same, counted from the UTC day of this date or time on.
    unused_since: Option<String>,
}

impl Criteria {
    pub fn selection(self, app: &App, caller: &Caller) -> Result<Selection, Error> {
        let mut filter = caller.filter(given(self.owner_id).or(given(self.owner)))?;
        filter.domain = match given(self.domain).as_deref() {
            Some(ANY_HOST) => Some(String::new()),
            named => named.map(source::domain_or_wildcard).transpose()?,
        };
        filter.words = Words::new(&self.q.unwrap_or_default(), app.gate.public_url.host());
        let tags = given(self.tag);
        filter.tags =
            tags.iter().flat_map(|tags| tags.split(',')).map(|tag| tag.trim().into()).collect();
        let mut selection = Selection::from(filter);
        selection.unused_since_day = match given(self.unused_since) {
            Some(text) => Some(dates::parse_ms(&text, None)? / DAY_MS),
            None if self.unused == Some(true) => Some(0),
            None => None,
        };
        selection.require_created_in(
            Period { from: self.created_from, to: self.created_to, tz: None }.range_ms()?,
        );
        if let Some(status) = self.status {
            let gate = app.gate.clone();
            let kind = match status {
                State::Active => Kind::Enabled,
                State::Disabled => Kind::Disabled,
                State::Blocked => Kind::Blocked,
                State::Expired | State::Scheduled => Kind::Timed,
            };
            selection.require_of_kind(kind, move |stored| State::of(&gate, &stored.link) == status);
        }
        if let Some(is_rule) = self.rule {
            selection.require_rules(is_rule);
        }
        Ok(selection)
    }
}
