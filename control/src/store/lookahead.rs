//! Asking in one query which of many stems and domains are absent.

use super::{
    Db, Expected,
    driver::ROWS_OF_A_CUT_QUERY,
    known::Domain,
    value::{ToValue, Value},
};
use crate::Error;
use compact_str::CompactString;
use std::collections::HashSet;

const VALUES_PER_QUERY_MAX: usize = 1024;

impl Db {
    /// Changes no later answer, but spares most of their queries.
    pub fn expect(&self, expected: Expected) -> Result<(), Error> {
        let mut stems = expected.stems;
        stems.sort_unstable();
        stems.dedup();
        let stems = self.absent(self.sql.stems_in_use, stems, |stem| stem[..].to_value())?;
        let mut domains = expected.domains;
        domains.extend(expected.has_unnamed_domain.then(CompactString::default));
        domains.retain(|name| self.known.borrow().domains.get(name).is_none());
        domains.sort_unstable();
        domains.dedup();
        let domains = self.absent(self.sql.domains_in_use, domains, |name| name[..].to_value())?;
        let mut known = self.known.borrow_mut();
        known.absent_stems.extend(stems);
        for name in domains {
            known.domains.insert(name, Domain::NotOurs);
        }
        Ok(())
    }

    /// Whether any link has or had this stem.
    pub fn has_stem(&self, stem: &[u8]) -> Result<bool, Error> {
        if self.is_known_absent(stem) {
            return Ok(false);
        }
        Ok(self.absent(self.sql.stems_in_use, vec![stem], |stem| stem.to_value())?.is_empty())
    }

    pub fn is_known_absent(&self, stem: &[u8]) -> bool {
        self.known.borrow().absent_stems.contains(stem)
    }

    /// Those of `asked`, which is sorted, that the query is sure not to give.
    fn absent<T: AsRef<[u8]>>(
        &self,
        sql: &str,
        mut asked: Vec<T>,
        to_value: fn(&T) -> Value<'_>,
    ) -> Result<Vec<T>, Error> {
        let mut maybe_present = HashSet::<Vec<u8>>::new();
        for some in asked.chunks(VALUES_PER_QUERY_MAX) {
            self.flush()?;
            let values: Vec<_> = some.iter().map(to_value).collect();
            let mut rows = 0;
            self.driver().query_many(sql, &values, &mut |row| {
                rows += 1;
                maybe_present.insert(row.take()?);
                Ok(())
            })?;
            if rows >= ROWS_OF_A_CUT_QUERY {
                maybe_present.extend(some.iter().map(|value| value.as_ref().into()));
            }
        }
        asked.retain(|value| !maybe_present.contains(value.as_ref()));
        Ok(asked)
    }
}
