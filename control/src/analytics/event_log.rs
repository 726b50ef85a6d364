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
        let id = |link: &Living| LinkId { id: link.id, created_at_ms: link.created_at_ms };
        let ids = links.iter().map(|link| link.as_deref().map(id)).collect();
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
        let living = self
            .counted()
            .zip(classified)
            .filter(move |(counted, _)| links_now.is_none_or(|links| links[counted.key].is_some()));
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
