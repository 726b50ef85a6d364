//! Reading the raw events of some links, in the order of the table's key.

use super::{ClickHouse, KEY, LINKS_PER_QUERY, deletion::unless_erased, exactly};
use crate::{
    Error,
    analytics::{
        Events, LinkId, Newest,
        events::{Event, Texts},
        labels::Labels,
        tally::VISITOR_DIMENSIONS,
    },
};
use serde::Deserialize;
use std::{collections::HashMap, fmt};

const PAGE_ROWS: usize = 20_000;
const COLUMNS: &str = "weight, visitor, bot, [country, city, referrer, browser, os, device]";

/// What a click is known by, in the order of [`KEY`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
struct RowKey {
    link: i64,
    created: u64,
    at_ms: u64,
    shipper: u64,
    batch: u64,
    place: u32,
}

impl RowKey {
    /// The condition for the rows that follow. ClickHouse can use its index only for the first half.
    fn beyond(self) -> String {
        let Self { link, at_ms, .. } = self;
        format!("(link > {link} OR link = {link} AND at_ms >= {at_ms}) AND ({KEY}) > {self}")
    }

    /// The same, for this row and those before it.
    fn up_to(self) -> String {
        let Self { link, at_ms, .. } = self;
        format!("(link < {link} OR link = {link} AND at_ms <= {at_ms}) AND ({KEY}) <= {self}")
    }
}

impl fmt::Display for RowKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { link, created, at_ms, shipper, batch, place } = self;
        write!(f, "({link}, {created}, {at_ms}, {shipper}, {batch}, {place})")
    }
}

/// In the order of the query's columns.
#[derive(Deserialize)]
struct Row {
    key: RowKey,
    weight: u32,
    visitor: u32,
    bot: u8,
    values: [String; VISITOR_DIMENSIONS],
}

pub struct Export {
    /// Sorted, and each id once.
    links: Vec<LinkId>,
    links_done: usize,
    /// The last row of a full page.
    last: Option<RowKey>,
}

impl Export {
    pub fn of(mut links: Vec<LinkId>) -> Self {
        links.sort_unstable();
        Self { links, links_done: 0, last: None }
    }

    pub fn next_page(&mut self, warehouse: &ClickHouse) -> Result<Option<Events>, Error> {
        let Some(links) = self.links[self.links_done..].chunks(LINKS_PER_QUERY).next() else {
            return Ok(None);
        };
        let unread = self.last.map_or("1".into(), RowKey::beyond);
        let wanted = format!("{} AND {unread}", unless_erased(&exactly(links)));
        let rows = warehouse.rows::<Row>(&format!(
            "SELECT ({KEY}), {COLUMNS} FROM clicks_v1 FINAL
             WHERE {wanted} ORDER BY {KEY} LIMIT {PAGE_ROWS}"
        ))?;
        let labels = match rows.last() {
            Some(last) => read_labels(warehouse, &format!("{wanted} AND {}", last.key.up_to()))?,
            None => HashMap::new(),
        };
        self.last = rows.get(PAGE_ROWS - 1).map(|row| row.key);
        if self.last.is_none() {
            self.links_done += links.len();
        }
        Ok(Some(events_of(&rows, &labels)))
    }

    /// Reads the newest visits of some of the links, and says whether it has found any such links.
    pub fn add_newest(
        &mut self,
        warehouse: &ClickHouse,
        newest: &mut Newest,
    ) -> Result<bool, Error> {
        let Some(links) = self.links[self.links_done..].chunks(LINKS_PER_QUERY).next() else {
            return Ok(false);
        };
        self.links_done += links.len();
        let wanted = format!(
            "{} AND at_ms >= {} AND at_ms < {} AND bot <= {}",
            unless_erased(&exactly(links)),
            newest.range_ms.start,
            newest.range_ms.end,
            u8::from(newest.with_bots)
        );
        let rows = warehouse.rows::<Row>(&format!(
            "SELECT ({KEY}), {COLUMNS} FROM clicks_v1 FINAL
             WHERE {wanted} ORDER BY at_ms DESC LIMIT {} WITH TIES",
            newest.count
        ))?;
        if let Some(last) = rows.last() {
            let labels =
                read_labels(warehouse, &format!("{wanted} AND at_ms >= {}", last.key.at_ms))?;
            newest.add(&events_of(&rows, &labels));
        }
        Ok(true)
    }
}

fn events_of(rows: &[Row], labels: &HashMap<RowKey, String>) -> Events {
    let mut texts = Texts::default();
    let event = |row: &Row| Event {
        link: LinkId { id: row.key.link, created_at_ms: row.key.created },
        at_ms: row.key.at_ms,
        bot: row.bot != 0,
        weight: row.weight,
        visitor: row.visitor,
        values: row.values.each_ref().map(|text| texts.place(text)),
        labels: labels.get(&row.key).map(|labels| texts.place(labels)),
    };
    let events = rows.iter().map(event).collect();
    Events { texts: texts.into_list(), events }
}

/// The joined labels of those of the `wanted` clicks that have any.
fn read_labels(warehouse: &ClickHouse, wanted: &str) -> Result<HashMap<RowKey, String>, Error> {
    let rows = warehouse.rows::<(RowKey, String, String)>(&format!(
        "SELECT ({KEY}), route, variant FROM route_clicks_v1 WHERE {wanted}"
    ))?;
    Ok(rows
        .into_iter()
        .map(|(key, route, variant)| (key, Labels::join(&route, &variant)))
        .collect())
}
