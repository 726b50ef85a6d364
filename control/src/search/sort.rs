//! One page of a sorted list. Only as many ranks are held as that page needs.

use super::{Search, Selection};
use crate::{
    Error,
    analytics::Period,
    store::{Cursor, Stored},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::Deserialize;
use std::cmp::Ordering;

/// Texts that agree this far are in the order of their links' creation.
const KEY_BYTES_MAX: usize = 200;
const SKIPPED_MAX: usize = 200_000;
const LINKS_PER_READ: usize = 100;
/// Of routes and previews.
const PAGE_BYTES_ENOUGH: usize = 8 << 20;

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
    #[serde(skip)]
    Chance,
}

impl SortBy {
    /// Whether people expect the highest first.
    pub fn descends(self) -> bool {
        matches!(self, Self::CreatedAt | Self::UpdatedAt | Self::TotalClicks | Self::Requests)
    }
}

#[derive(Clone, Copy)]
pub struct Sort {
    pub by: SortBy,
    pub is_descending: bool,
}

/// Where a link stands in an order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    key: Vec<u8>,
    id: i64,
}

impl Rank {
    pub fn to_cursor(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode([&self.id.to_be_bytes()[..], &self.key].concat())
    }

    pub fn from_cursor(cursor: &str) -> Option<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?;
        let (id, key) = bytes.split_first_chunk()?;
        Some(Self { key: key.into(), id: i64::from_be_bytes(*id) })
    }
}

/// The part of the list that is wanted.
#[derive(Default)]
pub struct Window {
    pub after: Option<Rank>,
    pub skipped: usize,
    pub limit: usize,
}

pub struct Sorted {
    pub links: Vec<Stored>,
    /// That of the page's last link, if more follow.
    pub last: Option<Rank>,
    /// Of the whole selection.
    pub total: usize,
}

impl Sort {
    fn compare(self, a: &Rank, b: &Rank) -> Ordering {
        if self.is_descending { b.cmp(a) } else { a.cmp(b) }
    }

    fn rank(self, stored: &Stored, clicks: u64) -> Rank {
        let link = &stored.link;
        let number = |number: u64| number.to_be_bytes().to_vec();
        let text =
            |text: &str| text[..text.floor_char_boundary(KEY_BYTES_MAX)].to_lowercase().into();
        let key = match self.by {
            SortBy::CreatedAt => number(link.created_at_ms.unwrap_or_default()),
            SortBy::UpdatedAt => number(stored.updated_at_ms),
            SortBy::ExpiresAt => number(link.expires_at_ms.unwrap_or(u64::MAX)),
            SortBy::TotalClicks | SortBy::Requests => number(clicks),
            SortBy::ShortCode => text(&String::from_utf8_lossy(link.key.path())),
            SortBy::LongUrl => text(&link.destination),
            SortBy::Title => text(link.title.as_deref().unwrap_or_default()),
            SortBy::Chance => number(fastrand::u64(..)),
        };
        Rank { key, id: stored.id }
    }
}

impl Search {
    pub async fn sorted(
        &self,
        selection: &Selection,
        sort: Sort,
        window: Window,
    ) -> Result<Sorted, Error> {
        if window.skipped > SKIPPED_MAX {
            let cause = format!("pages reach {SKIPPED_MAX} links deep; narrow the search");
            return Err(Error::Refused(cause));
        }
        let _share = self.take_share(selection).await?;
        // One more than the page has shows whether another follows.
        let kept = window.skipped + window.limit + 1;
        let is_ahead = |rank: &Rank| {
            window.after.as_ref().is_none_or(|after| sort.compare(after, rank).is_lt())
        };
        let mut ranks = Vec::new();
        let mut total = 0;
        let mut scan = self.scan(selection, Cursor::OLDEST);
        while let Some(links) = scan.next().await? {
            total += links.len();
            let clicks = self.clicks(sort.by, &links).await?;
            ranks.extend(
                links.iter().zip(clicks).map(|(it, clicks)| sort.rank(it, clicks)).filter(is_ahead),
            );
            if ranks.len() > 2 * kept {
                ranks.select_nth_unstable_by(kept, |a, b| sort.compare(a, b));
                ranks.truncate(kept);
            }
        }
        ranks.sort_unstable_by(|a, b| sort.compare(a, b));
        let ranks = ranks.get(window.skipped..).unwrap_or_default();
        let (links, taken) = self.read(selection, &ranks[..ranks.len().min(window.limit)]).await?;
        let last = ranks[..taken].last().filter(|_| taken < ranks.len()).cloned();
        Ok(Sorted { links, last, total })
    }

    async fn clicks(&self, by: SortBy, links: &[Stored]) -> Result<Vec<u64>, Error> {
        if !matches!(by, SortBy::TotalClicks | SortBy::Requests) {
            return Ok(vec![0; links.len()]);
        }
        let counts = self.analytics.counts(links, &Period::ALL_TIME).await?.into_iter();
        Ok(counts
            .map(|it| if by == SortBy::Requests { it.people + it.bots } else { it.people })
            .collect())
    }

    /// Also says for how many of the ranks the page had room.
    async fn read(
        &self,
        selection: &Selection,
        ranks: &[Rank],
    ) -> Result<(Vec<Stored>, usize), Error> {
        let mut links = Vec::<Stored>::new();
        let mut taken = 0;
        for some in ranks.chunks(LINKS_PER_READ) {
            let ids: Vec<_> = some.iter().map(|rank| rank.id).collect();
            let found = self.store.read(move |db| {
                ids.into_iter()
                    .filter_map(|id| db.link_by_id(id).transpose())
                    .collect::<Result<Vec<_>, _>>()
            });
            // It may have been deleted since it was ranked.
            links.extend(found.await?.into_iter().filter(|it| selection.filter.holds_for(it)));
            taken += some.len();
            if links.iter().map(|it| it.link.extras.text_bytes()).sum::<usize>()
                >= PAGE_BYTES_ENOUGH
            {
                break;
            }
        }
        Ok((links, taken))
    }
}
