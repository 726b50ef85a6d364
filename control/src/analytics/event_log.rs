//! Writing clicks to the store's log of events and to Kafka.
//!
//! That comes before the sender hears that they are counted. A crash may thus log a click twice,
//! under one id, and loses none.

use super::{
    Events, LinkId,
    embedded::Links,
    events::Event as Classified,
    labels::Labels,
    link_finder::{Found, LinkFinder},
    stream::ClickStream,
};
use crate::{
    Error,
    store::{
        Click, ClickSource, Event, EventRetention, EventRow, Expected, Living, Priority,
        ROW_EVENTS_MAX, Store, Tx, What,
    },
};
use carom_table::clicks::Batch;
use std::collections::BTreeMap;
use tokio::runtime::Handle;

/// A transaction appends about this much to the log, and then trims it.
const SLICE_BYTES: u64 = 1 << 20;

/// For one group of batches. Its methods block.
pub struct ClickLog<'a> {
    store: &'a Store,
    retention: EventRetention,
    stream: Option<&'a ClickStream>,
    /// How many erasures the store had seen when the links were looked up.
    erasures: u64,
    finder: LinkFinder<'a>,
    resolved: Vec<Resolved<'a>>,
}

/// A batch whose links have been looked up.
struct Resolved<'a> {
    batch: &'a Batch,
    /// In the order of its keys.
    links: Vec<Found>,
}

impl<'a> Links<'a> for ClickLog<'a> {
    fn resolve(&mut self, batch: &'a Batch) -> Result<Vec<Option<LinkId>>, Error> {
        let links = self.finder.links_of(batch)?;
        let ids = links.iter().map(|link| link.as_deref().map(id_of)).collect();
        self.resolved.push(Resolved { batch, links });
        Ok(ids)
    }

    fn announce(&mut self, clicks: &Events) -> Result<(), Error> {
        self.send_to_stream(clicks)?;
        self.write(clicks)
    }
}

impl<'a> ClickLog<'a> {
    pub fn begin(
        store: &'a Store,
        retention: EventRetention,
        stream: Option<&'a ClickStream>,
    ) -> Result<Self, Error> {
        let erasures = store.read_here(|db| db.event_erasures())?;
        let finder = LinkFinder::new(store);
        Ok(Self { store, retention, stream, erasures, finder, resolved: Vec::new() })
    }

    pub fn is_wanted(&self) -> bool {
        self.retention.bytes > 0 || self.stream.is_some()
    }

    pub fn send_to_stream(&self, clicks: &Events) -> Result<(), Error> {
        let Some(stream) = self.stream else { return Ok(()) };
        let batches = self.by_batch(clicks);
        stream.send(batches.flat_map(|(resolved, own)| resolved.events(own, &clicks.texts, None)))
    }

    /// If an erasure comes in between, it starts again without the links that are gone by then.
    pub fn write(&mut self, clicks: &Events) -> Result<(), Error> {
        if self.retention.bytes == 0 {
            return Ok(());
        }
        let mut links_now = Vec::new();
        while let Some(erasures) = self.append(self.rows(clicks, &links_now))? {
            self.erasures = erasures;
            // What the finder has read is from before the erasure.
            self.finder = LinkFinder::new(self.store);
            links_now.clear();
            for resolved in &self.resolved {
                links_now.push(self.finder.links_of(resolved.batch)?);
            }
        }
        Ok(())
    }

    /// Each batch, with its part of `all`.
    fn by_batch<'e>(
        &'e self,
        all: &'e Events,
    ) -> impl Iterator<Item = (&'e Resolved<'e>, &'e [Classified])> {
        let mut rest = &all.events[..];
        self.resolved.iter().map(move |resolved| {
            let (own, later) = rest.split_at(resolved.counted().count());
            rest = later;
            (resolved, own)
        })
    }

    /// `links_now` has each batch's links as they are after an erasure, or is empty.
    fn rows(&self, all: &Events, links_now: &[Vec<Found>]) -> Vec<EventRow> {
        let mut rows = Vec::new();
        for (number, (resolved, own)) in self.by_batch(all).enumerate() {
            let links_now = links_now.get(number).map(Vec::as_slice);
            let mut by_owner = BTreeMap::<&str, Vec<Event<'_>>>::new();
            for (owner, event) in resolved.events(own, &all.texts, links_now) {
                let events = by_owner.entry(owner).or_default();
                events.push(event);
                // A row is encoded while its events are still in the CPU's cache.
                if events.len() == ROW_EVENTS_MAX {
                    rows.push(EventRow::of(owner, events.iter()));
                    events.clear();
                }
            }
            by_owner.retain(|_, events| !events.is_empty());
            rows.extend(by_owner.iter().map(|(owner, events)| EventRow::of(owner, events.iter())));
        }
        rows
    }

    /// Stops if the number of erasures has changed, and gives the new number.
    fn append(&self, rows: Vec<EventRow>) -> Result<Option<u64>, Error> {
        let expected = self.erasures;
        let retention = self.retention;
        let mut rows = rows.into_iter();
        while rows.len() > 0 {
            let slice = self.store.write_as(Priority::Slice, Expected::default(), move |tx| {
                let erasures = tx.event_erasures()?;
                if erasures == expected {
                    append_some(tx, &mut rows, retention)?;
                }
                Ok((rows, erasures))
            });
            let ((unwritten, erasures), _) = Handle::current().block_on(slice)?;
            if erasures != expected {
                return Ok(Some(erasures));
            }
            rows = unwritten;
        }
        Ok(None)
    }
}

/// A click on a link that exists. Only such clicks are classified.
struct Counted<'a> {
    /// Among all of its batch's clicks.
    place: u64,
    /// Its place among the batch's keys.
    key: usize,
    link: &'a Living,
}

impl Resolved<'_> {
    fn counted(&self) -> impl Iterator<Item = Counted<'_>> {
        (0..).zip(&self.batch.clicks).filter_map(|(place, click)| {
            let key = click.key as usize;
            Some(Counted { place, key, link: self.links[key].as_deref()? })
        })
    }

    /// An event for each of the batch's `classified` clicks, with its owner. It leaves out those
    /// whose links are gone from `links_now`.
    fn events<'e>(
        &'e self,
        classified: &'e [Classified],
        texts: &'e [String],
        links_now: Option<&'e [Found]>,
    ) -> impl Iterator<Item = (&'e str, Event<'e>)> {
        let is_living = move |counted: &Counted<'_>| {
            // An erased link's key is free, and may have gone to another link.
            let now = links_now.map(|links| links[counted.key].as_deref().map(id_of));
            now.is_none_or(|id| id == Some(id_of(counted.link)))
        };
        let living = self.counted().zip(classified).filter(move |(counted, _)| is_living(counted));
        living.map(move |(Counted { place, link, .. }, classified)| {
            let labels = classified.labels(texts);
            let click = Click {
                source: ClickSource {
                    shipper: self.batch.shipper,
                    batch: self.batch.number,
                    place,
                },
                weight: classified.weight,
                visitor: classified.visitor,
                bot: classified.bot,
                values: classified.values.map(|place| texts[place as usize].as_str().into()),
                route: labels.map(Labels::route).map(Into::into),
                variant: labels.and_then(Labels::variant).map(Into::into),
            };
            let event = Event {
                at_ms: classified.at_ms,
                link_id: link.id,
                link_created_at_ms: link.created_at_ms,
                key: link.key.as_slice().into(),
                what: What::Clicked(click),
            };
            (link.owner.as_str(), event)
        })
    }
}

fn id_of(link: &Living) -> LinkId {
    LinkId { id: link.id, created_at_ms: link.created_at_ms }
}

fn append_some(
    tx: &mut Tx<'_>,
    rows: &mut impl Iterator<Item = EventRow>,
    retention: EventRetention,
) -> Result<(), Error> {
    let slice = tx.end_of_log() / SLICE_BYTES;
    for row in rows {
        tx.append_events(&row)?;
        if tx.end_of_log() / SLICE_BYTES > slice {
            // Upkeep alone would let a flood of clicks take many times the limit.
            return tx.trim_events(retention, 0).map(drop);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        analytics::{agents::Agents, classify::Classifier},
        store::{Location, Stored},
    };
    use carom_link::{Destination, Draft, Key};
    use carom_table::clicks;
    use std::{iter::repeat_n, time::Duration};
    use tokio::task::block_in_place;

    fn open(directory: &tempfile::TempDir) -> Store {
        Store::open(Location::File(directory.path().join("store"))).unwrap()
    }

    async fn add(store: &Store, owner: &str, code: &str) -> Stored {
        let draft = Draft {
            key: Key::new("", code.as_bytes(), "").unwrap(),
            destination: Destination::stored("/x".into()),
            owner: Some(owner.into()),
            ..Draft::default()
        };
        store.write(move |tx| tx.add(draft.check()?)).await.unwrap().0
    }

    /// `clicked` are places in `codes`.
    fn batch(codes: &[&str], clicked: impl IntoIterator<Item = u32>) -> Batch {
        let click = |key| clicks::Click { at_ms: 1, key, visitor: 1, texts: [0; 4] };
        Batch {
            weight: 1,
            keys: codes.iter().map(|&code| code.into()).collect(),
            texts: vec![String::new()],
            clicks: clicked.into_iter().map(click).collect(),
            ..Batch::default()
        }
    }

    fn resolve<'a>(store: &'a Store, batches: &'a [Batch]) -> (ClickLog<'a>, Events) {
        let retention = EventRetention { age: Duration::from_secs(3600), bytes: 1 << 30 };
        let mut log = ClickLog::begin(store, retention, None).unwrap();
        let mut classifier = Classifier::default();
        for batch in batches {
            classifier.add(batch, &log.resolve(batch).unwrap(), &mut Agents::default(), 1);
        }
        (log, classifier.finish())
    }

    /// For each of the owner's clicks in the log, its link's id and its place in its batch.
    fn logged(store: &Store, owner: &str) -> Vec<(i64, u64)> {
        let page = store.read_here(|db| db.events(Some(owner), 0, 10_000, 10_000, |_| true));
        let events = page.unwrap().events.into_iter().map(|numbered| numbered.event);
        let clicks = events.filter_map(|event| match event.what {
            What::Clicked(click) => Some((event.link_id, click.source.place)),
            What::Changed(..) => None,
        });
        clicks.collect()
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn batches_that_share_keys_log_each_click_under_its_own_link() {
        let directory = tempfile::tempdir().unwrap();
        let store = open(&directory);
        let a = add(&store, "first", "a").await.id;
        let b = add(&store, "second", "b").await.id;
        let c = add(&store, "second", "C").await.id;
        let batches = [batch(&["b", "a"], 0..2), batch(&["C", "a", "gone", "b"], 0..4)];
        let (mut log, clicks) = resolve(&store, &batches);
        block_in_place(|| log.write(&clicks)).unwrap();
        assert_eq!(logged(&store, "first"), [(a, 1), (a, 1)]);
        assert_eq!(logged(&store, "second"), [(b, 0), (c, 0), (b, 3)]);
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn owners_who_fill_rows_get_each_click_once_and_in_order() {
        let directory = tempfile::tempdir().unwrap();
        let store = open(&directory);
        let a = add(&store, "first", "a").await.id;
        let b = add(&store, "second", "b").await.id;
        // The first owner's clicks end with a full row, and the second's do not.
        let clicked = repeat_n([0, 1], 2 * ROW_EVENTS_MAX).flatten().chain([1]);
        let batches = [batch(&["a", "b"], clicked)];
        let (mut log, clicks) = resolve(&store, &batches);
        assert_eq!(log.rows(&clicks, &[]).len(), 5);
        block_in_place(|| log.write(&clicks)).unwrap();

        let last = 4 * ROW_EVENTS_MAX as u64;
        let of_first = (0..last).step_by(2).map(|place| (a, place));
        let of_second = (1..last).step_by(2).chain([last]).map(|place| (b, place));
        assert_eq!(logged(&store, "first"), Vec::from_iter(of_first));
        assert_eq!(logged(&store, "second"), Vec::from_iter(of_second));
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn clicks_on_a_link_that_is_erased_meanwhile_are_left_out_even_if_its_code_is_reused() {
        let directory = tempfile::tempdir().unwrap();
        let store = open(&directory);
        let kept = add(&store, "first", "kept").await.id;
        let erased = [add(&store, "first", "freed").await, add(&store, "first", "reused").await];
        let batches = [batch(&["freed", "reused", "kept"], 0..3)];
        let (mut log, clicks) = resolve(&store, &batches);

        for link in erased {
            let id = link.id;
            store.write(move |tx| tx.forget(&link)).await.unwrap();
            store.erase_events("first", Some(&[id])).await.unwrap();
        }
        add(&store, "second", "reused").await;
        block_in_place(|| log.write(&clicks)).unwrap();
        assert_eq!(logged(&store, "first"), [(kept, 2)]);
        assert!(logged(&store, "second").is_empty());
    }
}
