//! The orders that links can be sorted in, and where a link stands in each.

use crate::store::{Stored, folded};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use carom_link::{Expression, Link, pattern};
use serde::Deserialize;

/// Texts that agree this far are in the order of their links' creation.
const KEY_BYTES_MAX: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SortBy {
    CreatedAt,
    UpdatedAt,
    ExpiresAt,
    #[serde(alias = "clicks")]
    TotalClicks,
    /// People's and bots' together.
    Requests,
    ShortCode,
    LongUrl,
    Title,
    RuleOrder,
    #[serde(skip)]
    Chance,
}

impl SortBy {
    /// Whether people expect the highest first.
    pub fn descends(self) -> bool {
        matches!(self, Self::CreatedAt | Self::UpdatedAt | Self::TotalClicks | Self::Requests)
    }
}

/// Where a link stands in an order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub(super) key: Vec<u8>,
    pub(super) id: i64,
}

impl Rank {
    pub(super) fn of_number(number: u64, id: i64) -> Self {
        Self { key: number.to_be_bytes().into(), id }
    }

    pub fn to_cursor(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode([&self.id.to_be_bytes()[..], &self.key].concat())
    }

    pub fn from_cursor(cursor: &str) -> Option<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?;
        let (id, key) = bytes.split_first_chunk()?;
        Some(Self { key: key.into(), id: i64::from_be_bytes(*id) })
    }
}

impl SortBy {
    pub(super) fn rank(self, stored: &Stored, clicks: u64) -> Rank {
        let link = &stored.link;
        let number = |number: u64| Rank::of_number(number, stored.id);
        let text = |text: &str| Rank {
            key: folded(&text[..text.floor_char_boundary(KEY_BYTES_MAX)]).into(),
            id: stored.id,
        };
        match self {
            Self::CreatedAt => number(link.created_at_ms.unwrap_or_default()),
            Self::UpdatedAt => number(stored.updated_at_ms),
            Self::ExpiresAt => number(link.expires_at_ms.unwrap_or(u64::MAX)),
            Self::TotalClicks | Self::Requests => number(clicks),
            Self::ShortCode => text(&String::from_utf8_lossy(link.key.path())),
            Self::LongUrl => text(&link.destination),
            Self::Title => text(link.title.as_deref().unwrap_or_default()),
            Self::RuleOrder => Rank { key: rule_order(link), id: stored.id },
            Self::Chance => number(fastrand::u64(..)),
        }
    }
}

/// As engines order the rules that match a request. Those with scripts run after all others.
fn rule_order(link: &Link) -> Vec<u8> {
    let text = String::from_utf8_lossy(link.key.path());
    let length = match link.key.is_regex() {
        true => Expression::shortest_path_bytes_of(&text, link.ignore_case),
        false => pattern::parse(&text).map(|parts| pattern::literal_bytes(&parts)),
    };
    // A host comes before a wildcard, a longer wildcard before a shorter, and no domain last.
    let domain = link.key.domain();
    let distance = match domain.starts_with('*') || domain.is_empty() {
        true => u16::MAX - domain.len() as u16,
        false => 0,
    };
    let script = link.extras.script.as_ref();
    [
        &[u8::from(script.is_some())][..],
        &script.map_or(0, |script| script.stage).to_be_bytes(),
        &link.rank.unwrap_or(u32::MAX).to_be_bytes(),
        &distance.to_be_bytes(),
        &(u32::MAX - length.unwrap_or(0) as u32).to_be_bytes(),
        &text.as_bytes()[..text.len().min(KEY_BYTES_MAX)],
    ]
    .concat()
}
