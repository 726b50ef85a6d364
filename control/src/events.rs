//! Events as the API and webhooks give them.

use crate::{
    Error,
    links::{Gate, PublicUrl, State, short_code},
    mint::code::base62,
    store::{Click, Db, Event, EventType, NumberedEvent, What},
};
use carom_link::Key;
use carom_loader::dates::format_ms;
use serde::Serialize;
use siphasher::sip128::SipHasher13;
use utoipa::ToSchema;

/// A page ends early once its destinations, titles and tags have this many bytes.
const PAGE_BYTES_ENOUGH: usize = 1 << 20;

#[derive(Serialize, ToSchema)]
#[schema(as = Event)]
pub struct EventView {
    /// An event that comes twice has the same one.
    id: String,
    /// What has happened.
    r#type: EventType,
    /// When it happened.
    #[schema(format = DateTime)]
    timestamp: String,
    /// The link's owner.
    owner: String,
    /// The link and, for a click, the visit.
    data: EventData,
}

/// A member that does not apply to the event's type is left out.
#[derive(Default, Serialize, ToSchema)]
pub struct EventData {
    /// The link's code.
    short_code: String,
    /// Its whole short URL.
    short_url: String,
    /// It is null for a link with no domain.
    domain: Option<String>,
    /// For a change: the version that it has made or, for a deletion, ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u64>,
    /// For a change: the link's destination when the event is read, unless it is deleted by then.
    #[serde(skip_serializing_if = "Option::is_none")]
    long_url: Option<String>,
    /// Its title then.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    /// Its tags then.
    #[serde(skip_serializing_if = "Option::is_none")]
    tags: Option<Vec<String>>,
    /// Its status then.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<State>,
    /// For a click: a known bot has made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    bot: Option<bool>,
    /// The name or the position of the route that it took, or `default`. It is null for a link
    /// without routes.
    #[serde(skip_serializing_if = "Option::is_none")]
    route: Option<Option<String>>,
    /// Within a split: the name or the position of the variant.
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<Option<String>>,
    /// How many clicks it stands for. It is above 1 where an engine has had to sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<u64>,
    /// The same number for one visitor throughout a UTC day, and another on the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    visitor: Option<u64>,
    /// Two letters of ISO 3166, or `(unknown)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    country: Option<String>,
    /// Its name in English, or `(unknown)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    city: Option<String>,
    /// The referrer's host, or `(direct)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    referrer: Option<String>,
    /// Such as `Firefox`.
    #[serde(skip_serializing_if = "Option::is_none")]
    browser: Option<String>,
    /// Such as `iOS`.
    #[serde(skip_serializing_if = "Option::is_none")]
    os: Option<String>,
    /// Such as `Desktop`.
    #[serde(skip_serializing_if = "Option::is_none")]
    device: Option<String>,
}

impl EventData {
    fn of_click(click: Click<'_>) -> Self {
        let [country, city, referrer, browser, os, device] = click.values.map(|it| Some(it.into()));
        Self {
            bot: Some(click.bot),
            route: Some(click.route.map(Into::into)),
            variant: Some(click.variant.map(Into::into)),
            weight: Some(click.weight.into()),
            visitor: Some(click.visitor.into()),
            country,
            city,
            referrer,
            browser,
            os,
            device,
            ..Self::default()
        }
    }

    fn text_bytes(&self) -> usize {
        let texts = self.tags.iter().flatten().chain(&self.long_url).chain(&self.title);
        texts.map(String::len).sum()
    }
}

/// Letters and digits that follow from these numbers.
pub fn id_of(prefix: &str, numbers: &[u64]) -> String {
    let bytes: Vec<_> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
    format!("{prefix}_{}", base62(SipHasher13::new().hash(&bytes).as_u128(), 22))
}

impl EventView {
    /// Without the members that are read from the link's row, such as its destination.
    pub fn bare(public_url: &PublicUrl, owner: String, event: Event<'_>) -> Self {
        let kind = event.kind();
        let (id, mut data) = match event.what {
            What::Clicked(click) => {
                let source = click.source;
                let id = id_of("evt", &[source.shipper, source.batch, source.place]);
                (id, EventData::of_click(click))
            }
            What::Changed(_, version) => (
                id_of("evt", &[event.link_id as u64, version, event.at_ms, kind as u64]),
                EventData { version: Some(version), ..EventData::default() },
            ),
        };
        let key = Key::from_bytes(event.key);
        data.short_code = short_code(&key);
        data.short_url = public_url.short_url(&key);
        data.domain = Some(key.domain()).filter(|domain| !domain.is_empty()).map(Into::into);
        Self { id, r#type: kind, timestamp: format_ms(event.at_ms), owner, data }
    }

    fn new(db: &Db, gate: &Gate, owner: String, event: Event<'_>) -> Result<Self, Error> {
        let now = match event.what {
            What::Changed(..) => db.link_by_id(event.link_id)?.filter(|now| {
                !now.is_deleted()
                    && now.owner() == owner
                    && now.link.created_at_ms == Some(event.link_created_at_ms)
            }),
            What::Clicked(_) => None,
        };
        let mut view = Self::bare(&gate.public_url, owner, event);
        if let Some(now) = now {
            view.data.status = Some(State::of(gate, &now.link));
            let link = now.link.into_draft();
            view.data.long_url = Some(link.destination.into());
            view.data.title = link.title;
            view.data.tags = Some(link.tags);
        }
        Ok(view)
    }

    /// The key and the value of a record on Kafka.
    pub fn into_record(self) -> (Vec<u8>, Vec<u8>) {
        let value = serde_json::to_vec(&self).expect("plain fields, written to memory");
        (self.data.short_url.into(), value)
    }
}

/// Which events someone gets.
#[derive(Clone)]
pub struct Subscription {
    /// `None` is every owner.
    pub owner: Option<String>,
    pub types: Vec<EventType>,
    /// Only those of links on these domains.
    pub within: Option<Vec<String>>,
}

pub struct Page {
    pub events: Vec<EventView>,
    /// The number of the first event, or 0 if there is none.
    pub first_number: u64,
    /// The number of the last event, or 0 if there is none.
    pub last_number: u64,
    pub cursor: u64,
    pub has_more: bool,
    /// Some events that followed the cursor that was given are no longer kept.
    pub has_missed: bool,
}

impl Subscription {
    fn wants(&self, event: &Event<'_>) -> bool {
        let is_within = |all: &Vec<String>| {
            let key = Key::from_bytes(&*event.key);
            all.iter().any(|domain| domain == key.domain())
        };
        self.types.contains(&event.kind()) && self.within.as_ref().is_none_or(is_within)
    }

    /// Looks at about `looked_at` events, so the page may be empty though more follow.
    pub fn read(
        &self,
        db: &Db,
        gate: &Gate,
        after: u64,
        looked_at: usize,
        limit: usize,
    ) -> Result<Page, Error> {
        let found =
            db.events(self.owner.as_deref(), after, looked_at, limit, |it| self.wants(it))?;
        let first = found.events.first().map_or(0, |first| first.number);
        let mut page = Page {
            events: Vec::with_capacity(found.events.len()),
            first_number: first,
            last_number: first,
            cursor: found.cursor,
            has_more: found.has_more,
            has_missed: found.has_missed,
        };
        let mut bytes = 0;
        for NumberedEvent { number, owner, event } in found.events {
            if bytes >= PAGE_BYTES_ENOUGH {
                return Ok(Page { cursor: page.last_number, has_more: true, ..page });
            }
            let view = EventView::new(db, gate, owner, event)?;
            bytes += view.data.text_bytes();
            page.events.push(view);
            page.last_number = number;
        }
        Ok(page)
    }
}

/// The cursor `end` is after the last event, and an empty or missing one is before the first.
pub fn parse_cursor(db: &Db, cursor: Option<&str>) -> Result<u64, Error> {
    let end = db.last_event_offset()?;
    match cursor.unwrap_or_default() {
        "" => Ok(0),
        "end" => Ok(end),
        text => text.parse().ok().filter(|&number| number <= end).ok_or_else(|| {
            Error::Malformed("cursor is neither `end` nor one that this store has given".into())
        }),
    }
}
