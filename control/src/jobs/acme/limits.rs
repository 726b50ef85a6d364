//! Let's Encrypt's published rate limits, counted in the store so that they bind every control and
//! outlast a restart. It counts in token buckets, and so does this.

use crate::{
    Error,
    store::{Bucket, Tx},
};
use std::time::Duration;

const HOUR: Duration = Duration::from_hours(1);
const WEEK: Duration = Duration::from_hours(7 * 24);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Counts {
    Orders,
    Certificates,
    Failures,
}

#[derive(Clone)]
struct Limit {
    bucket: Bucket,
    counts: Counts,
    description: String,
}

/// Those that one order falls under.
#[derive(Clone, Default)]
pub struct Limits(Vec<Limit>);

pub struct Reached {
    pub description: String,
    pub until_ms: u64,
}

impl Limits {
    pub fn of(directory: &str, domain: &str, is_renewal: bool) -> Self {
        let limit = |size, period, counts, what: String, per: &str| Limit {
            bucket: Bucket { name: format!("acme {directory:.200} {what}"), size, period },
            counts,
            description: format!("{size} {what} {per}"),
        };
        let mut all = vec![
            limit(5, WEEK, Counts::Certificates, format!("certificates for {domain}"), "a week"),
            limit(5, HOUR, Counts::Failures, format!("failures for {domain}"), "an hour"),
        ];
        if !is_renewal {
            let registered = psl::domain_str(domain).unwrap_or(domain);
            let what = format!("new certificates under {registered}");
            all.push(limit(50, WEEK, Counts::Certificates, what, "a week"));
            all.push(limit(300, 3 * HOUR, Counts::Orders, "new orders".into(), "in 3 hours"));
        }
        Self(all)
    }

    /// Takes a token for either outcome of the order, or none at all.
    pub fn reserve(&self, tx: &Tx<'_>) -> Result<Option<Reached>, Error> {
        for Limit { bucket, description, .. } in &self.0 {
            if let Some(until_ms) = tx.empty_until_ms(bucket)? {
                return Ok(Some(Reached { description: description.clone(), until_ms }));
            }
        }
        for limit in &self.0 {
            tx.add_tokens(&limit.bucket, -1)?;
        }
        Ok(None)
    }

    /// Returns the tokens for the outcome that has not come.
    pub fn settle(&self, tx: &Tx<'_>, is_issued: bool) -> Result<(), Error> {
        let unused = if is_issued { Counts::Failures } else { Counts::Certificates };
        let mut limits = self.0.iter().filter(|limit| limit.counts == unused);
        limits.try_for_each(|limit| tx.add_tokens(&limit.bucket, 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{Location, Store};

    /// How many of these orders are let through, and the limit that stops the next.
    fn orders(
        tx: &Tx<'_>,
        name: fn(usize) -> String,
        is_renewal: bool,
        is_issued: bool,
    ) -> (usize, String) {
        for number in 0.. {
            let limits = Limits::of("directory", &name(number), is_renewal);
            match limits.reserve(tx).unwrap() {
                Some(reached) => return (number, reached.description),
                None => limits.settle(tx, is_issued).unwrap(),
            }
        }
        unreachable!()
    }

    #[tokio::test]
    async fn each_limit_stops_the_order_beyond_it() {
        let directory = tempfile::tempdir().unwrap();
        let store = Store::open(Location::File(directory.path().join("store"))).unwrap();
        let counted = store.write(|tx| {
            Ok([
                orders(tx, |_| "a.example.org".into(), false, false),
                orders(tx, |_| "b.example.org".into(), true, true),
                orders(tx, |number| format!("n{number}.example.co.uk"), false, true),
                orders(tx, |number| format!("n{number}.co.uk"), false, true),
            ])
        });
        let expected = [
            (5, "5 failures for a.example.org an hour"),
            (5, "5 certificates for b.example.org a week"),
            (50, "50 new certificates under example.co.uk a week"),
            (300 - 5 - 50, "300 new orders in 3 hours"),
        ];
        assert_eq!(
            counted.await.unwrap().0,
            expected.map(|(count, limit)| (count, limit.to_owned()))
        );
    }
}
