//! A CDN's log as clicks. Only answers from its cache count: an engine has counted the others.
//!
//! A log is read twice and never held. The first pass checks every line and names the log by its
//! content, so a bad log counts nothing and a repeated one nothing more.

mod formats;
mod lines;

use crate::Error;
use carom_loader::Input;
use carom_table::clicks::{self, Batch, Click, DAY_MS};
use formats::{Parser, Request};
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};
use std::{collections::HashMap, net::IpAddr};

/// A click is known by its batch and its place there. If these change, a log that is sent again
/// is counted again.
const BATCH_CLICKS_MAX: usize = 200_000;
const BATCH_TEXT_BYTES_MAX: usize = 16 << 20;

/// The first key of each batch. No link's key holds this byte.
const NO_LINK: &[u8] = &[0];

const SALT_BYTES: usize = 16;
/// Each of the encoded salts is a UTC day's number, and then the salt.
const SALT_ENTRY_BYTES: usize = size_of::<u64>() + SALT_BYTES;

/// What a request asks for.
pub struct Target<'a> {
    pub host: &'a str,
    /// Decoded, and without its leading slash.
    pub path: &'a [u8],
    pub query: &'a str,
}

/// Gives the number of clicks on links. `find` gives the table key of the link that a request
/// reaches, and `ingest` counts a batch.
pub fn count(
    log: &Input,
    salts: &[u8],
    find: impl Fn(Target<'_>) -> Result<Option<Vec<u8>>, Error>,
    mut ingest: impl FnMut(Batch) -> Result<(), Error>,
) -> Result<usize, Error> {
    let mut hasher = Sha256::new();
    each_click(log, |line| hasher.update(line), |_| Ok(()))?;
    let digest: [u8; 32] = hasher.finalize().into();
    let mut builder = Builder::new(digest, 1);
    let mut clicks = 0;
    let mut finish = |Builder { batch, .. }| {
        clicks += batch.clicks.iter().filter(|click| click.key != 0).count();
        ingest(batch)
    };
    let add = |request| {
        if builder.is_full() {
            let next = Builder::new(digest, builder.batch.number + 1);
            finish(std::mem::replace(&mut builder, next))?;
        }
        builder.add(request, salts, &find)
    };
    each_click(log, |_| {}, add)?;
    finish(builder)?;
    Ok(clicks)
}

fn each_click(
    log: &Input,
    mut see_line: impl FnMut(&str),
    mut take_click: impl FnMut(Request) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut parser = Parser::default();
    lines::each_line(log, |number, line| {
        see_line(line);
        match parser.parse(line) {
            Ok(Some(request)) if request.is_redirect_from_cache() => take_click(request),
            Ok(_) => Ok(()),
            Err(why) => Err(Error::Refused(format!("line {number}: {why}"))),
        }
    })
}

struct Builder {
    batch: Batch,
    /// Of the whole log.
    digest: [u8; 32],
    /// The place in the batch's keys of each host and target.
    keys: HashMap<(String, String), u32>,
    texts: HashMap<String, u32>,
    /// The text in `keys` and `texts`. It depends on the log alone, so a log is always cut at the
    /// same lines.
    text_bytes: usize,
}

impl Builder {
    fn new(digest: [u8; 32], number: u64) -> Self {
        let batch = Batch {
            shipper: u64::from_le_bytes(digest.as_chunks().0[0]),
            number,
            weight: 1,
            keys: vec![NO_LINK.into()],
            ..Batch::default()
        };
        Self { batch, digest, keys: HashMap::new(), texts: HashMap::new(), text_bytes: 0 }
    }

    fn is_full(&self) -> bool {
        self.batch.clicks.len() >= BATCH_CLICKS_MAX || self.text_bytes >= BATCH_TEXT_BYTES_MAX
    }

    /// A click on no link keeps its place, by which ClickHouse knows each click.
    fn add(
        &mut self,
        request: Request,
        salts: &[u8],
        find: impl Fn(Target<'_>) -> Result<Option<Vec<u8>>, Error>,
    ) -> Result<(), Error> {
        let visitor = self.visitor(&request, salts);
        let key = self.key(request.host.to_lowercase(), request.target, find)?;
        let referrer = url::Url::parse(&request.referrer).ok();
        let referrer = referrer.as_ref().and_then(url::Url::domain).unwrap_or_default();
        let city = "";
        let texts = [&*request.agent, referrer, &request.country.to_uppercase(), city];
        let texts = texts.map(|text| self.text(text));
        self.batch.clicks.push(Click { at_ms: request.at_ms, key, visitor, texts });
        Ok(())
    }

    fn visitor(&self, request: &Request, salts: &[u8]) -> u32 {
        let day = (request.at_ms / DAY_MS).to_le_bytes();
        let of_day = salts
            .as_chunks::<SALT_ENTRY_BYTES>()
            .0
            .iter()
            .find_map(|entry| entry.strip_prefix(&day));
        // A past day's salt is destroyed, so its visitors are told apart only within one log.
        let salt = of_day.unwrap_or(&self.digest[SALT_BYTES..]);
        let address = request.address.parse().unwrap_or(IpAddr::from([0; 4]));
        clicks::visitor(&salt.as_chunks().0[0], address, request.agent.as_bytes())
    }

    fn key(
        &mut self,
        host: String,
        target: String,
        find: impl Fn(Target<'_>) -> Result<Option<Vec<u8>>, Error>,
    ) -> Result<u32, Error> {
        let asked = (host, target);
        if let Some(&known) = self.keys.get(&asked) {
            return Ok(known);
        }
        let (host, target) = &asked;
        let target = target.trim_start_matches('/');
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let path: Vec<_> = percent_decode_str(path).collect();
        let mut place = 0;
        if let Some(key) = find(Target { host, path: &path, query })? {
            place = self.batch.keys.len() as u32;
            self.batch.keys.push(key);
        }
        self.text_bytes += asked.0.len() + asked.1.len();
        self.keys.insert(asked, place);
        Ok(place)
    }

    fn text(&mut self, text: &str) -> u32 {
        if let Some(&known) = self.texts.get(text) {
            return known;
        }
        let place = self.batch.texts.len() as u32;
        self.batch.texts.push(text.into());
        self.texts.insert(text.into(), place);
        self.text_bytes += text.len();
        place
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIELDS: &str =
        "#Fields: timestamp cs-method sc-status x-edge-result-type x-host-header cs-uri-stem";

    fn batches(log: &[u8]) -> (Vec<Batch>, Result<usize, Error>) {
        let mut batches = Vec::new();
        let keep = |batch| {
            batches.push(batch);
            Ok(())
        };
        let log = Input::in_memory("log", log.into());
        let counted = count(&log, &[], |target| Ok(Some(target.path.into())), keep);
        (batches, counted)
    }

    #[test]
    fn a_log_is_named_by_the_digest_of_its_text() {
        let log = [FIELDS.as_bytes(), b"\r\n\r1\tGET\t301\tHit\th\t/\xff\n#"].concat();
        let digest = Sha256::digest(&*String::from_utf8_lossy(&log));
        let (batches, counted) = batches(&log);
        assert_eq!((counted.unwrap(), batches[0].number), (1, 1));
        assert_eq!(batches[0].shipper.to_le_bytes(), digest[..8]);
    }

    #[test]
    fn a_large_log_comes_in_bounded_batches_or_not_at_all() {
        let line = |at| format!("\n1\tGET\t301\tHit\th\t/{at}{}", "x".repeat(1 << 19));
        let log = FIELDS.to_owned() + &(0..34).map(line).collect::<String>();
        let (all, counted) = batches(log.as_bytes());
        let sizes: Vec<_> = all.iter().map(|batch| (batch.number, batch.clicks.len())).collect();
        assert_eq!((counted.unwrap(), sizes), (34, vec![(1, 32), (2, 2)]));

        let (all, counted) = batches(format!("{log}\n{}", "x".repeat(2 << 20)).as_bytes());
        assert!(all.is_empty());
        assert_eq!(counted.unwrap_err().to_string(), "line 36: it has over 1 MiB");
    }
}
