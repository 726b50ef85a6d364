//! The sink's answers for all regions together. Without regions, they are just its own.

use super::{
    Counts, LinkId, LinkSet, MINUTE_MS, Sink,
    overview::{Gathering, Overview, Question},
    regions::Query,
    report::{Asked, Report},
};
use crate::{Error, store::Stored};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::{cmp::Reverse, collections::BTreeMap, ops::Range};

/// So many links keep a call to another region within the limit of a body.
const LINKS_PER_CALL: usize = 200_000;
/// The same for bare ids, which are shorter.
const IDS_PER_CALL: usize = 10 * LINKS_PER_CALL;

/// One region's share of an overview.
#[derive(Serialize, Deserialize)]
struct Share {
    report: Report,
    clicks_by_link: Vec<(LinkId, u32)>,
    known_from_ms: Option<u64>,
}

fn ids_of(links: &[Stored]) -> Vec<LinkId> {
    links.iter().map(LinkId::from).collect()
}

impl Sink {
    /// This region's answer to another.
    pub async fn answer(&self, query: Query) -> Result<Value, Error> {
        Ok(match query {
            Query::Totals { links, first_day } => json!(self.totals_here(links, first_day).await?),
            Query::LastDays { links } => json!(self.last_days_here(links).await?),
            Query::Counts { links, minutes } => json!(self.counts_here(links, minutes).await?),
            Query::Report { link, asked, now_ms } => {
                json!(self.report_here(link, 0, asked, now_ms).await?)
            }
            Query::Overview { mut links, question, now_ms } => {
                links.sort_unstable();
                let mut set = LinkSet::default();
                for link in links {
                    set.push(link);
                }
                let gathering = Gathering::new(set, *question, now_ms)?;
                let (gathering, first_raw_ms) = self.gather_here(gathering, now_ms).await?;
                let counts = gathering.links.links().zip(gathering.clicks_by_link.iter().copied());
                let clicks_by_link = counts.filter(|(_, clicks)| *clicks > 0).collect();
                let Overview { report, known_from_ms, .. } = gathering.finish(first_raw_ms);
                json!(Share { report, clicks_by_link, known_from_ms })
            }
            Query::MostClicked { first_day, ranks } => {
                json!(self.most_clicked_here(first_day, ranks).await?)
            }
            Query::TopMisses { limit } => json!(self.top_misses_here(limit).await?),
            Query::Erase { links } => json!(self.erase_here(links).await?),
            Query::KeepClickedIds => json!(self.keep_clicked_ids_from_reuse().await?),
        })
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        query: impl FnOnce() -> Query,
    ) -> Result<Vec<T>, Error> {
        self.regions.ask(&self.store, query).await
    }

    /// Folds the other regions' value for each link into this one's.
    async fn add_others<T: DeserializeOwned>(
        &self,
        mut own: Vec<T>,
        query: impl FnOnce() -> Query,
        add: impl Fn(&mut T, T),
    ) -> Result<Vec<T>, Error> {
        for theirs in self.ask::<Vec<T>>(query).await? {
            for (own, theirs) in own.iter_mut().zip(theirs) {
                add(own, theirs);
            }
        }
        Ok(own)
    }

    pub(super) async fn totals(
        &self,
        links: Vec<LinkId>,
        first_day: u64,
    ) -> Result<Vec<u64>, Error> {
        if links.is_empty() {
            return Ok(Vec::new());
        }
        let own = self.totals_here(links.clone(), first_day).await?;
        self.add_others(own, || Query::Totals { links, first_day }, |sum, more| *sum += more).await
    }

    /// Adds each link's counted clicks to those that it was imported with.
    pub async fn add_totals(&self, links: &mut [Stored]) -> Result<(), Error> {
        let totals = self.totals(ids_of(links), 0).await?;
        for (stored, clicks) in links.iter_mut().zip(totals) {
            stored.link.add_clicks(clicks);
        }
        Ok(())
    }

    /// The same, for answers that can do without: links are managed while the sink is out of order.
    pub async fn add_totals_if_possible(&self, links: &mut [Stored]) {
        if let Err(error) = self.add_totals(links).await {
            tracing::warn!("links are shown without their clicks: {error}");
        }
    }

    /// For each link, the last UTC day with a click of a person or of a bot.
    pub async fn last_days(&self, links: &[Stored]) -> Result<Vec<Option<u64>>, Error> {
        if links.is_empty() {
            return Ok(Vec::new());
        }
        let own = self.last_days_here(ids_of(links)).await?;
        let query = || Query::LastDays { links: ids_of(links) };
        self.add_others(own, query, |last, other| *last = other.max(*last)).await
    }

    /// Each link's clicks in the minutes that the range touches. A range from the start of time
    /// includes those that it was imported with.
    pub async fn counts(
        &self,
        links: &[Stored],
        range_ms: &Range<u64>,
    ) -> Result<Vec<Counts>, Error> {
        if links.is_empty() {
            return Ok(Vec::new());
        }
        let minutes = range_ms.start / MINUTE_MS..range_ms.end.div_ceil(MINUTE_MS);
        let own = self.counts_here(ids_of(links), minutes.clone()).await?;
        let query = || Query::Counts { links: ids_of(links), minutes };
        let mut all = self.add_others(own, query, |sum, more| *sum += more).await?;
        if range_ms.start == 0 {
            for (counts, stored) in all.iter_mut().zip(links) {
                counts.people += stored.link.clicks;
            }
        }
        Ok(all)
    }

    pub async fn report(&self, stored: &Stored, asked: Asked) -> Result<Report, Error> {
        // All regions take the same moment, so that their buckets are the same.
        let now_ms = self.now_ms();
        let link = stored.into();
        let mut report = self.report_here(link, stored.link.clicks, asked.clone(), now_ms).await?;
        for theirs in self.ask(|| Query::Report { link, asked, now_ms }).await? {
            report.add(theirs);
        }
        Ok(report)
    }

    pub async fn overview(&self, links: LinkSet, question: Question) -> Result<Overview, Error> {
        let now_ms = self.now_ms();
        let gathering = Gathering::new(links, question.clone(), now_ms)?;
        let (mut gathering, first_raw_ms) = self.gather_here(gathering, now_ms).await?;
        let mut shares: Vec<Share> = Vec::new();
        if self.regions.has_others() {
            for some in Vec::from_iter(gathering.links.links()).chunks(LINKS_PER_CALL) {
                let question = Box::new(question.clone());
                shares.extend(
                    self.ask(|| Query::Overview { links: some.into(), question, now_ms }).await?,
                );
            }
        }
        for &(link, clicks) in shares.iter().flat_map(|share| &share.clicks_by_link) {
            gathering.add_to_link(link, clicks.into());
        }
        let mut overview =
            crate::threads::blocking(move || Ok(gathering.finish(first_raw_ms))).await?;
        for share in shares {
            overview.report.add(share.report);
            overview.known_from_ms = overview.known_from_ms.max(share.known_from_ms);
        }
        Ok(overview)
    }

    /// With regions, these are the links that have such a rank in any of them, by their whole counts.
    pub(super) async fn most_clicked(
        &self,
        first_day: u64,
        ranks: Range<usize>,
    ) -> Result<Vec<(LinkId, u64)>, Error> {
        let own = self.most_clicked_here(first_day, ranks.clone()).await?;
        let others: Vec<Vec<_>> = self.ask(|| Query::MostClicked { first_day, ranks }).await?;
        if others.is_empty() {
            return Ok(own);
        }
        let candidates: BTreeMap<LinkId, u64> = others.into_iter().flatten().chain(own).collect();
        let mut ranked = Vec::new();
        for links in
            Vec::from_iter(candidates.into_keys()).chunks(super::read_limit::LINKS_PER_READ)
        {
            ranked.extend(links.iter().copied().zip(self.totals(links.into(), first_day).await?));
        }
        ranked.sort_by_key(|(_, clicks)| Reverse(*clicks));
        Ok(ranked)
    }

    /// The most requested unknown paths, with their counts.
    pub async fn top_misses(&self, limit: u32) -> Result<Vec<(String, u64)>, Error> {
        let mut top = self.top_misses_here(limit).await?;
        let others: Vec<Vec<(String, u64)>> = self.ask(|| Query::TopMisses { limit }).await?;
        for (target, requests) in others.into_iter().flatten() {
            match top.iter_mut().find(|(known, _)| *known == target) {
                Some((_, sum)) => *sum += requests,
                None => top.push((target, requests)),
            }
        }
        top.sort_by_key(|(_, requests)| Reverse(*requests));
        top.truncate(limit as usize);
        Ok(top)
    }

    /// Leaves nothing of the clicks of the links with these ids, which the store has deleted.
    /// Links share files, so one call for many costs less than many calls.
    pub async fn erase(&self, links: &[i64]) -> Result<(), Error> {
        self.erase_here(links.into()).await?;
        for some in links.chunks(IDS_PER_CALL) {
            self.ask::<()>(|| Query::Erase { links: some.into() }).await.map_err(|error| {
                Error::Unavailable(format!(
                    "the links are erased, but their clicks not yet everywhere, so repeat this: {error}"
                ))
            })?;
        }
        Ok(())
    }

    /// Has the other regions do after a restore what each does at its start.
    pub async fn keep_others_clicked_ids_from_reuse(&self) -> Result<(), Error> {
        self.ask::<()>(|| Query::KeepClickedIds).await.map(drop).map_err(|error| {
            Error::Unavailable(format!("the store is restored, but one region's control has to be restarted before links are made: {error}"))
        })
    }
}
