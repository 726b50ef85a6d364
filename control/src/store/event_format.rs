//! Events as they are stored: a row's body is postcard's encoding of a list, compressed with Snappy.
//! The order of fields and of variants is therefore a stored format.

use crate::{Error, store::Stored};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

pub const ROW_EVENTS_MAX: usize = 250;
/// Most events encode to less.
const USUAL_EVENT_BYTES: usize = 128;
/// What a row takes besides its owner and its body.
const ROW_BYTES: usize = 64;

/// What has happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub enum EventType {
    #[serde(rename = "link.created")]
    Created,
    #[serde(rename = "link.updated")]
    Updated,
    #[serde(rename = "link.deleted")]
    Deleted,
    #[serde(rename = "link.clicked")]
    Clicked,
}

impl EventType {
    pub const ALL: [Self; 4] = [Self::Created, Self::Updated, Self::Deleted, Self::Clicked];
}

/// It holds no destination, so erasing a link has only its clicks to remove.
#[derive(Clone, Serialize, Deserialize)]
pub struct Event<'a> {
    pub at_ms: u64,
    pub link_id: i64,
    pub link_created_at_ms: u64,
    /// As it was written.
    pub key: Cow<'a, [u8]>,
    pub what: What<'a>,
}

#[derive(Clone, Serialize, Deserialize)]
#[allow(
    clippy::large_enum_variant,
    reason = "most events are clicks, and a box would cost each an allocation"
)]
pub enum What<'a> {
    /// With the link's version.
    Changed(Change, u64),
    Clicked(Click<'a>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Change {
    Created,
    Updated,
    Deleted,
}

/// What tells a click from all others. A batch that is sent again repeats it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ClickSource {
    pub shipper: u64,
    pub batch: u64,
    pub place: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Click<'a> {
    pub source: ClickSource,
    pub weight: u32,
    pub visitor: u32,
    pub bot: bool,
    /// Country, city, referrer, browser, system and device.
    pub values: [Cow<'a, str>; 6],
    pub route: Option<Cow<'a, str>>,
    pub variant: Option<Cow<'a, str>>,
}

impl Event<'_> {
    pub fn kind(&self) -> EventType {
        match self.what {
            What::Changed(Change::Created, _) => EventType::Created,
            What::Changed(Change::Updated, _) => EventType::Updated,
            What::Changed(Change::Deleted, _) => EventType::Deleted,
            What::Clicked(_) => EventType::Clicked,
        }
    }
}

/// A change that its transaction has yet to write. It takes a third of the room of an [`Event`].
pub struct LinkEvent {
    pub owner: String,
    change: Change,
    link_id: i64,
    link_created_at_ms: u64,
    key: Vec<u8>,
    version: u64,
}

impl LinkEvent {
    pub fn new(change: Change, stored: &Stored) -> Self {
        Self {
            owner: stored.owner().into(),
            change,
            link_id: stored.id,
            link_created_at_ms: stored.link.created_at_ms.unwrap_or_default(),
            key: stored.link.key.as_bytes().into(),
            version: stored.version,
        }
    }

    pub fn at(&self, at_ms: u64) -> Event<'_> {
        Event {
            at_ms,
            link_id: self.link_id,
            link_created_at_ms: self.link_created_at_ms,
            key: Cow::Borrowed(&self.key),
            what: What::Changed(self.change, self.version),
        }
    }
}

/// How many events followed this one when its row was written, and the event. Its own number is the
/// row's offset less that count, whichever of the others have been erased since.
pub(super) type Placed<E> = (u16, E);

/// Up to [`ROW_EVENTS_MAX`] events of one owner, ready to be written.
pub struct EventRow {
    pub(super) owner: String,
    pub(super) count: usize,
    pub(super) body: Vec<u8>,
}

impl EventRow {
    pub fn of<'e>(owner: &str, events: impl ExactSizeIterator<Item = &'e Event<'e>>) -> Self {
        assert!(events.len() <= ROW_EVENTS_MAX, "callers cut their events into rows");
        let placed: Vec<_> = (0..events.len() as u16).rev().zip(events).collect();
        Self::new(owner, &placed)
    }

    pub(super) fn new(owner: &str, events: &[Placed<&Event<'_>>]) -> Self {
        let encoded = Vec::with_capacity(events.len() * USUAL_EVENT_BYTES);
        let encoded =
            postcard::to_extend(events, encoded).expect("plain fields, written to memory");
        let body = snap::raw::Encoder::new().compress_vec(&encoded).expect("it is far below 4 GiB");
        Self { owner: owner.into(), count: events.len(), body }
    }

    /// How far it moves the offset on: by its room, and far enough to number its events.
    pub fn bytes(&self) -> usize {
        (ROW_BYTES + self.owner.len() + self.body.len()).max(self.count)
    }
}

pub(super) fn decode(offset: u64, body: &[u8]) -> Result<Vec<Placed<Event<'static>>>, Error> {
    let encoded = snap::raw::Decoder::new().decompress_vec(body).ok();
    encoded.and_then(|encoded| postcard::from_bytes(&encoded).ok()).ok_or_else(|| {
        Error::Unavailable(format!("the store is damaged: the events at {offset} cannot be read"))
    })
}
