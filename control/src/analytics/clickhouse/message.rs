//! Clicks on their way to ClickHouse: the rows of one of a batch's keys, as tab-separated text.

use crate::analytics::{
    LinkId, agents::Agents, classify::Classifier, events::Event, labels::Labels,
};
use carom_table::clicks::{Batch, ClickedKey};
use std::{collections::BTreeMap, fmt::Write};

const VERSION_1: &str = "carom_clicks_v1";
/// Only for a link with routes. A control that does not know it leaves the record to one that does.
const VERSION_2: &str = "carom_clicks_v2";
/// Well below the megabyte that Kafka takes by default.
const ROWS_BYTES_ENOUGH: usize = 256 << 10;

#[derive(Clone, Default)]
pub struct Message {
    /// The link's key, which picks the partition.
    pub key: Vec<u8>,
    /// `None` for rows of unknown paths.
    pub link: Option<LinkId>,
    /// For a link with routes, the joined [`Labels`] of all these clicks.
    pub labels: Option<String>,
    /// The epoch in which the link was looked up; see `erasures`.
    pub epoch: u32,
    pub rows: String,
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r")
}

/// The `at_ms` of a click's row, which is its third column.
pub fn time_ms_of_row(row: &str) -> Option<u64> {
    row.split('\t').nth(2)?.parse().ok()
}

impl Message {
    /// `links` are those of the batch's keys.
    pub fn all_of(
        batch: &Batch,
        links: &[Option<LinkId>],
        epoch: u32,
        agents: &mut Agents,
        now_ms: u64,
    ) -> Vec<Self> {
        let mut classifier = Classifier::default();
        classifier.add(batch, links, agents, now_ms);
        let all = classifier.finish();
        let Batch { shipper, number, .. } = batch;
        let texts: Vec<_> = all.texts.iter().map(|text| escape(text)).collect();
        // By their places among the batch's keys. Misses have none.
        let mut open = BTreeMap::<Option<u32>, Self>::new();
        let mut full = Vec::new();
        let mut add = |key: Option<u32>, row: std::fmt::Arguments<'_>| {
            let new = || {
                let clicked = key.map_or(&[][..], |at| &batch.keys[at as usize]);
                Self {
                    key: ClickedKey::decode(clicked).key.into(),
                    link: key.and_then(|at| links[at as usize]),
                    labels: Labels::in_key(clicked),
                    epoch,
                    rows: String::new(),
                }
            };
            let message = open.entry(key).or_insert_with(new);
            let _ = writeln!(message.rows, "{row}");
            if message.rows.len() >= ROWS_BYTES_ENOUGH {
                full.extend(open.remove(&key));
            }
        };
        let counted = batch
            .clicks
            .iter()
            .enumerate()
            .filter(|(_, click)| links[click.key as usize].is_some());
        for ((place, click), event) in counted.zip(&all.events) {
            let Event { link: LinkId { id, created_at_ms }, at_ms, weight, visitor, .. } = event;
            let bot = u8::from(event.bot);
            let values = event.values.map(|at| &*texts[at as usize]).join("\t");
            add(
                Some(click.key),
                format_args!(
                    "{id}\t{created_at_ms}\t{at_ms}\t{shipper}\t{number}\t{place}\t{weight}\t{visitor}\t{bot}\t{values}"
                ),
            );
        }
        for (target, count) in &batch.misses {
            let requests = u64::from(*count) * u64::from(batch.weight);
            add(None, format_args!("{}\t{shipper}\t{number}\t{requests}", escape(target)));
        }
        full.into_iter().chain(open.into_values()).collect()
    }

    /// A Kafka record's value: a line with the version, the epoch, the link and its labels, and
    /// then the rows.
    pub fn encode(&self) -> Vec<u8> {
        let Self { epoch, rows, .. } = self;
        let head = match (self.link, &self.labels) {
            (None, _) => format!("{VERSION_1}\t{epoch}"),
            (Some(LinkId { id, created_at_ms }), None) => {
                format!("{VERSION_1}\t{epoch}\t{id}\t{created_at_ms}")
            }
            (Some(LinkId { id, created_at_ms }), Some(labels)) => {
                format!("{VERSION_2}\t{epoch}\t{id}\t{created_at_ms}\t{labels}")
            }
        };
        format!("{head}\n{rows}").into()
    }

    /// Its key and its value.
    pub fn into_record(self) -> (Vec<u8>, Vec<u8>) {
        let value = self.encode();
        (self.key, value)
    }

    pub fn decode(value: &[u8]) -> Option<Self> {
        let (head, rows) = str::from_utf8(value).ok()?.split_once('\n')?;
        let link = |id: &str, created: &str| {
            Some(LinkId { id: id.parse().ok()?, created_at_ms: created.parse().ok()? })
        };
        let (epoch, link, labels) = match head.split('\t').collect::<Vec<_>>()[..] {
            [VERSION_1, epoch] => (epoch, None, None),
            [VERSION_1, epoch, id, created] => (epoch, Some(link(id, created)?), None),
            [VERSION_2, epoch, id, created, labels] => {
                (epoch, Some(link(id, created)?), Some(labels.into()))
            }
            _ => return None,
        };
        Some(Self { key: Vec::new(), link, labels, epoch: epoch.parse().ok()?, rows: rows.into() })
    }
}

#[test]
fn version_1_of_a_record_stays_readable() {
    let value = b"carom_clicks_v1\t7\t1\t2\n1\t2\t3\t4\t5\t0\t1\t9\t0\tDE\t(unknown)\t(direct)\tFirefox\tLinux\tDesktop\n";
    let message = Message::decode(value).unwrap();
    assert_eq!((message.epoch, message.link), (7, Some(LinkId { id: 1, created_at_ms: 2 })));
    assert_eq!(message.encode(), value);
}

#[test]
fn version_2_of_a_record_stays_readable() {
    let value = b"carom_clicks_v2\t7\t1\t2\tde/b\n1\t2\t3\t4\t5\t0\t1\t9\t0\tDE\t(unknown)\t(direct)\tFirefox\tLinux\tDesktop\n";
    let message = Message::decode(value).unwrap();
    assert_eq!(message.link, Some(LinkId { id: 1, created_at_ms: 2 }));
    assert_eq!(message.labels.as_deref(), Some("de/b"));
    assert_eq!(message.encode(), value);
}
