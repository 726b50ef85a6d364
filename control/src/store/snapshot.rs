//! The store as engines hold it.

use super::{Filter, Position, Store};
use crate::Error;
use carom_table::{Record, Takedowns, snapshot::Builder};
use std::{fs::File, path::Path};

impl Store {
    /// Blocks. The file is made beside `path`, and has no name.
    ///
    /// Links are read page by page while they change, so each is at least as new as the position.
    /// A record holds a link's whole state, so the feed from there brings all to the same one.
    pub fn snapshot(&self, path: &Path) -> Result<(Position, File), Error> {
        let (position, lineage) = self.read_here(|db| Ok((db.head()?, db.lineage()?)))?;
        let mut builder = Builder::new(path)?;
        self.each_page(&Filter::everything(), |links| {
            for stored in links {
                Record::each_of_link(&stored.link, |record| builder.add(record, stored.id as u64));
            }
            Ok(())
        })?;
        let (head, domains, takedowns) =
            self.read_here(|db| Ok((db.head()?, db.domains()?, db.takedowns()?)))?;
        if head.epoch != position.epoch {
            return Err(Error::Unavailable("the store was restored meanwhile; try again".into()));
        }
        for (name, settings) in domains {
            Record::each_of_domain(&name, &settings, |record| builder.add(record, 0));
        }
        for takedown in takedowns {
            Takedowns::with_record(&takedown.domain, true, |record| builder.add(record, 0));
        }
        Ok((position, builder.finish(&position.in_lineage(&lineage), |_| {}, drop)?.into_file()))
    }
}
