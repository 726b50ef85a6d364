//! Gathering the links that an overview covers.

use super::{Search, Selection};
use crate::{
    Error,
    analytics::{
        LinkId, LinkSet,
        overview::{Overview, Question},
    },
    store::Cursor,
};

impl Search {
    pub async fn overview(
        &self,
        selection: &Selection,
        question: Question,
    ) -> Result<Overview, Error> {
        let _share = self.take_share(selection).await?;
        let _room = match self.has_many(selection).await? {
            true => self.large_overviews.acquire().await.ok(),
            false => None,
        };
        self.analytics.overview(self.link_set(selection).await?, question).await
    }

    async fn link_set(&self, selection: &Selection) -> Result<LinkSet, Error> {
        let at_once = self.ask_index(selection, |columns, found| {
            Ok(found.is_exact.then(|| columns.link_set(found)).transpose()?)
        });
        if let Some(set) = at_once.await?.flatten() {
            return Ok(set);
        }
        let mut set = LinkSet::default();
        let mut scan = self.scan(selection, Cursor::OLDEST);
        scan.use_index().await?;
        while let Some(links) = scan.next().await? {
            for stored in &links {
                set.push(LinkId::from(stored));
            }
        }
        Ok(set)
    }
}
