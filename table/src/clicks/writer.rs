//! Encodes a batch click by click, into buffers that serve for one batch after another.
//!
//! It writes the bytes that postcard gives for a [`Batch`](super::Batch), without making one: that
//! would take an allocation for every distinct key.

use super::{
    frame,
    lists::{Distinct, List},
};
use crate::varint;

/// A [`Click`](super::Click) whose key has no place in the batch yet.
#[derive(Clone, Copy)]
pub struct NewClick<'a> {
    pub at_ms: u64,
    pub key: HashedKey<'a>,
    pub visitor: u32,
    /// As [`Writer::text`] gives them.
    pub texts: [u32; 4],
}

#[derive(Clone, Copy)]
pub struct HashedKey<'a> {
    bytes: &'a [u8],
    hash: u32,
}

pub struct Writer {
    shipper: u64,
    number: u64,
    weight: u32,
    keys: Distinct,
    texts: Distinct,
    /// The place of the empty text, which most clicks have several times.
    empty_text: Option<u32>,
    clicks: List,
    misses: List,
}

impl Writer {
    /// Its first batch has the number 1.
    pub fn new(shipper: u64, weight: u32) -> Self {
        Self {
            shipper,
            number: 1,
            weight,
            keys: Distinct::default(),
            texts: Distinct::default(),
            empty_text: None,
            clicks: List::default(),
            misses: List::default(),
        }
    }

    /// Also starts to fetch the key's slot, so that other work can be done meanwhile.
    #[inline(always)]
    pub fn hash_key<'a>(&self, bytes: &'a [u8]) -> HashedKey<'a> {
        let hash = self.keys.hash(bytes);
        self.keys.prefetch_slot(hash);
        HashedKey { bytes, hash }
    }

    /// The text's place in this batch. What is not UTF-8 in it is replaced.
    #[inline(always)]
    pub fn text(&mut self, text: &[u8]) -> u32 {
        if text.is_empty() {
            return self.empty_text.unwrap_or_else(|| self.place_empty_text());
        }
        self.place_text(text)
    }

    #[cold]
    fn place_empty_text(&mut self) -> u32 {
        *self.empty_text.insert(self.texts.place(b""))
    }

    fn place_text(&mut self, text: &[u8]) -> u32 {
        let hash = self.texts.hash(text);
        self.texts.find(text, hash).unwrap_or_else(|| match str::from_utf8(text) {
            Ok(_) => self.texts.add(text, hash),
            Err(_) => self.texts.place(String::from_utf8_lossy(text).as_bytes()),
        })
    }

    pub fn add_clicks(&mut self, clicks: &[NewClick<'_>]) {
        for NewClick { key, .. } in clicks {
            self.keys.prefetch_value(key.bytes, key.hash);
        }
        for &NewClick { at_ms, key, visitor, texts } in clicks {
            let key = self.keys.place_hashed(key.bytes, key.hash);
            let [agent, referrer, country, city] = texts.map(u64::from);
            let fields = [at_ms, key.into(), visitor.into(), agent, referrer, country, city];
            varint::put_all(&mut self.clicks.items, fields);
            self.clicks.count += 1;
        }
    }

    pub fn misses(&mut self, target: &str, count: u32) {
        self.misses.put_bytes(target.as_bytes());
        varint::put(&mut self.misses.items, count.into());
        self.misses.count += 1;
    }

    pub fn click_count(&self) -> usize {
        self.clicks.count as usize
    }

    /// The size of its keys and texts.
    pub fn distinct_bytes(&self) -> usize {
        self.keys.list.items.len() + self.texts.list.items.len()
    }

    /// Puts the batch's frame in place of what `out` holds, and begins the next batch.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        frame(out, |out| {
            varint::put(out, self.shipper);
            varint::put(out, self.number);
            varint::put(out, self.weight.into());
            self.keys.drain_into(out);
            self.texts.drain_into(out);
            self.clicks.drain_into(out);
            self.misses.drain_into(out);
        });
        self.number += 1;
        self.empty_text = None;
    }
}

#[test]
fn writes_the_bytes_of_the_same_batch() {
    use super::{Batch, Click};
    fn place<T: PartialEq>(values: &mut Vec<T>, value: T) -> u32 {
        let known = values.iter().position(|known| *known == value);
        known.unwrap_or_else(|| {
            values.push(value);
            values.len() - 1
        }) as u32
    }
    let random = &mut fastrand::Rng::with_seed(1);
    let mut writer = Writer::new(u64::MAX, 300);
    let mut written = Vec::new();
    for number in 1..20 {
        let mut batch = Batch { shipper: u64::MAX, number, weight: 300, ..Batch::default() };
        let mut clicks = Vec::new();
        // The batches grow and then become small again, as the tables of distinct values do.
        for _ in 0..if number < 14 { (number - 1) * 40 } else { 2 } {
            // Some are empty, some are long, and some are not UTF-8.
            let [key, texts @ ..] =
                [(); 5].map(|()| vec![random.u8(120..132); random.usize(..20).pow(2)]);
            let click = Click {
                at_ms: random.u64(..),
                key: place(&mut batch.keys, key.clone()),
                visitor: random.u32(..),
                texts: texts
                    .each_ref()
                    .map(|text| place(&mut batch.texts, String::from_utf8_lossy(text).into())),
            };
            batch.clicks.push(click);
            clicks.push((click, key, texts));
        }
        // A group repeats keys, and the table of keys grows in the middle of one.
        for group in clicks.chunks(50) {
            let group = group.iter().map(|(click, key, texts)| NewClick {
                at_ms: click.at_ms,
                key: writer.hash_key(key),
                visitor: click.visitor,
                texts: texts.each_ref().map(|text| writer.text(text)),
            });
            let group: Vec<_> = group.collect();
            writer.add_clicks(&group);
        }
        batch.misses.push(("x/é".into(), 1000));
        writer.misses("x/é", 1000);
        writer.finish(&mut written);
        assert_eq!(written, batch.encode(), "batch {number}");
    }
}
