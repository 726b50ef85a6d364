//! Counting a selection's links and their clicks, as a whole or by tag.

use super::{LINKS_PER_PAGE, Search, Selection, index::Candidates};
use crate::{
    Error,
    analytics::{Counts, LinkId},
    store::Cursor,
};
use std::{collections::BTreeMap, ops::Range};

/// Bounds the answer, and its memory.
const TAGS_MAX: usize = 100_000;

#[derive(Default)]
pub struct Sum {
    pub links: u64,
    /// The links that were made in the range.
    pub new_links: u64,
    pub clicks: Counts,
}

impl Search {
    /// `each` hears of the links that have clicks in the range.
    pub async fn sum(
        &self,
        selection: &Selection,
        range_ms: &Range<u64>,
        mut each: impl FnMut(LinkId),
    ) -> Result<Sum, Error> {
        let _share = self.take_share(selection).await?;
        let mut sum = Sum::default();
        let mut scan = self.scan(selection, Cursor::OLDEST);
        while let Some(links) = scan.next().await? {
            for (stored, clicks) in links.iter().zip(self.analytics.counts(&links, range_ms).await?)
            {
                let id = LinkId::from(stored);
                sum.links += 1;
                sum.new_links += u64::from(range_ms.contains(&id.created_at_ms));
                sum.clicks += clicks;
                if clicks.people + clicks.bots > 0 {
                    each(id);
                }
            }
        }
        Ok(sum)
    }

    /// With no range, clicks are not counted.
    pub async fn sums_by_tag(
        &self,
        selection: &Selection,
        range_ms: Option<&Range<u64>>,
    ) -> Result<BTreeMap<String, Sum>, Error> {
        let _share = self.take_share(selection).await?;
        let mut sums = BTreeMap::<String, Sum>::new();
        let mut scan = self.scan(selection, Cursor::OLDEST);
        if range_ms.is_none() {
            scan.candidates = self.count_tags_in_index(selection, &mut sums).await?;
        }
        while let Some(mut links) = scan.next().await? {
            links.retain(|stored| !stored.link.tags.is_empty());
            let clicks = match range_ms {
                Some(range_ms) => self.analytics.counts(&links, range_ms).await?,
                None => vec![Counts::default(); links.len()],
            };
            for (stored, clicks) in links.into_iter().zip(clicks) {
                let mut tags = stored.link.into_draft().tags;
                tags.sort_unstable();
                tags.dedup();
                for tag in tags {
                    let sum = sums.entry(tag).or_default();
                    sum.links += 1;
                    sum.clicks += clicks;
                }
            }
            check_tag_count(sums.len())?;
        }
        Ok(sums)
    }

    /// Gives the links that are still to be counted, or `None` if those are all.
    async fn count_tags_in_index(
        &self,
        selection: &Selection,
        sums: &mut BTreeMap<String, Sum>,
    ) -> Result<Option<Candidates>, Error> {
        let counted = self.ask_index(selection, |columns, found| {
            Ok(found.is_exact.then(|| columns.count_tags(found, TAGS_MAX)).transpose()?)
        });
        let Some(counts) = counted.await?.flatten() else { return Ok(None) };
        check_tag_count(counts.len())?;
        let examples = counts.examples();
        let mut unread = &examples[..];
        while !unread.is_empty() {
            let some = unread[..unread.len().min(LINKS_PER_PAGE)].to_vec();
            let (links, covered) = self.read_some(selection, some).await?;
            for tag in links.into_iter().flat_map(|stored| stored.link.into_draft().tags) {
                if let Some(links) = counts.links_with(&tag) {
                    sums.insert(tag, Sum { links, ..Sum::default() });
                }
            }
            unread = &unread[covered..];
        }
        Ok(Some(counts.rest))
    }
}

fn check_tag_count(count: usize) -> Result<(), Error> {
    if count > TAGS_MAX {
        let cause = format!("these links have over {TAGS_MAX} tags; name one, or a domain");
        return Err(Error::Refused(cause));
    }
    Ok(())
}
