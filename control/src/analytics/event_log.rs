//! Finding the links of clicks, and writing those clicks to the store's log of events and to Kafka.
//!
//! That comes before the sender hears that they are counted. A crash may thus log a click twice,
//! under one id, and loses none.

use super::{
    Events, LinkId, embedded::Links, labels::Labels, sink::LINKS_PER_READ, stream::ClickStream,
};
use crate::{
    Error,
    store::{Click, Event, EventRetention, EventRow, Expected, Living, Priority, Store, Tx, What},
};
use carom_link::Key;
use carom_table::clicks::{Batch, ClickedKey};
use std::collections::{BTreeMap, HashMap};
use tokio::runtime::Handle;

/// Of one transaction, and between two trims of the log.
const SLICE_BYTES: u64 = 1 << 20;

/// For one group of batches. Its methods block.
pub struct ClickLog<'a> {
    store: &'a Store,
    retention: EventRetention,
    stream: Option<&'a ClickStream>,
    /// Their number when the links were looked up.
    erasures: u64,
    resolved: Vec<(&'a Batch, Vec<Option<Living>>)>,
    /// Where each batch's clicks start among the classified ones, and where the next one's will.
    starts: Vec<usize>,
}

impl<'a> Links<'a> for ClickLog<'a> {
    fn resolve(&mut self, batch: &'a Batch) -> Result<Vec<Option<LinkId>>, Error> {
        let links = look_up(self.store, &batch.keys)?;
        let id = |link: &Living| LinkId { id: link.id, created_at_ms: link.created_at_ms };
        let ids = links.iter().map(|link| link.as_ref().map(id)).collect();
        let counted = batch.clicks.iter().filter(|click| links[click.key as usize].is_some());
        self.starts.push(self.starts[self.resolved.len()] + counted.count());
        self.resolved.push((batch, links));
        Ok(ids)
    }

    fn announce(&mut self, clicks: &Events) -> Result<(), Error> {
        self.send_to_stream(clicks)?;
        self.write(clicks)
    }
}

impl<'a> ClickLog<'a> {
    pub fn send_to_stream(&self, clicks: &Events) -> Result<(), Error> {
        let Some(stream) = self.stream else { return Ok(()) };
        stream.send((0..self.resolved.len()).flat_map(|batch| self.events(clicks, batch, None)))
    }

    pub fn write(&mut self, clicks: &Events) -> Result<(), Error> {
        if self.retention.bytes == 0 {
            return Ok(());
        }
        let mut now: Vec<_> = Vec::new();
        while let Some(erasures) = self.append(self.rows(clicks, &now))? {
            self.erasures = erasures;
            let again = self.resolved.iter().map(|(batch, _)| look_up(self.store, &batch.keys));
            now = again.collect::<Result<_, _>>()?;
        }
        Ok(())
    }

    pub fn begin(
        store: &'a Store,
        retention: EventRetention,
        stream: Option<&'a ClickStream>,
    ) -> Result<Self, Error> {
        let erasures = store.read_here(|db| db.event_erasures())?;
        Ok(Self { store, retention, stream, erasures, resolved: Vec::new(), starts: vec![0] })
    }

    pub fn is_wanted(&self) -> bool {
        self.retention.bytes > 0 || self.stream.is_some()
    }

    /// Those of the batch with this `number`, each with its owner. After an erasure, `now` has its
    /// links as they are since.
    fn events<'e>(
        &'e self,
        all: &'e Events,
        number: usize,
        now: Option<&'e [Option<Living>]>,
    ) -> impl Iterator<Item = (&'e str, Event<'e>)> {
        let (batch, links) = &self.resolved[number];
        let counted = (0..).zip(&batch.clicks).filter_map(|(place, click)| {
            Some((place, click.key as usize, links[click.key as usize].as_ref()?))
        });
        let classified = counted.zip(&all.events[self.starts[number]..]);
        let living =
            classified.filter(move |((_, key, _), _)| now.is_none_or(|it| it[*key].is_some()));
        living.map(|((place, _, link), event)| {
            let labels = event.labels(&all.texts);
            let click = Click {
                source: [batch.shipper, batch.number, place],
                weight: event.weight,
                visitor: event.visitor,
                bot: event.bot,
                values: event.values.map(|place| all.texts[place as usize].as_str().into()),
                route: labels.map(Labels::route).map(Into::into),
                variant: labels.and_then(Labels::variant).map(Into::into),
            };
            let event = Event {
                at_ms: event.at_ms,
                link_id: link.id,
                link_created_at_ms: link.created_at_ms,
                key: link.key.as_slice().into(),
                what: What::Clicked(click),
            };
            (link.owner.as_str(), event)
        })
    }

    fn rows(&self, all: &Events, now: &[Vec<Option<Living>>]) -> Vec<EventRow> {
        let mut rows = Vec::new();
        for number in 0..self.resolved.len() {
            let mut by_owner = BTreeMap::<&str, Vec<Event<'_>>>::new();
            for (owner, event) in self.events(all, number, now.get(number).map(Vec::as_slice)) {
                by_owner.entry(owner).or_default().push(event);
            }
            for (owner, events) in &by_owner {
                rows.extend(EventRow::all_of(owner, &Vec::from_iter(events)));
            }
        }
        rows
    }

    /// Stops if the number of erasures has changed, and gives that.
    fn append(&self, rows: Vec<EventRow>) -> Result<Option<u64>, Error> {
        let mut rows = rows.into_iter();
        while rows.len() > 0 {
            let (expected, retention) = (self.erasures, self.retention);
            let slice = self.store.write_as(Priority::Slice, Expected::default(), move |tx| {
                let erasures = tx.event_erasures()?;
                if erasures == expected {
                    append_some(tx, &mut rows, retention)?;
                }
                Ok((rows, erasures))
            });
            let erasures;
            ((rows, erasures), _) = Handle::current().block_on(slice)?;
            if erasures != expected {
                return Ok(Some(erasures));
            }
        }
        Ok(None)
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

/// The link under each of a batch's keys, or `None` where it is gone.
fn look_up(store: &Store, keys: &[Vec<u8>]) -> Result<Vec<Option<Living>>, Error> {
    let mut links = Vec::with_capacity(keys.len());
    // A link has a key in the batch for each route and variant, and is looked up once.
    let mut with_routes = HashMap::<_, Option<Living>>::new();
    for keys in keys.chunks(LINKS_PER_READ) {
        store.read_here(|db| {
            for key in keys {
                let ClickedKey { key, route, .. } = ClickedKey::decode(key);
                if let Some(link) = with_routes.get(key) {
                    links.push(link.clone());
                    continue;
                }
                let link = db.living(&Key::from_bytes(key))?;
                if !route.is_empty() {
                    with_routes.insert(key, link.clone());
                }
                links.push(link);
            }
            Ok(())
        })?;
    }
    Ok(links)
}
