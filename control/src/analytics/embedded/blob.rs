//! The encoding of the database's blobs, which is postcard's.
//!
//! Labels of routes and variants follow the rest of a blob, and only where there are any. So a blob
//! without them has the same bytes in every version of the database.

use super::Fault;
use crate::analytics::{
    Events,
    events::Event,
    tally::{DIMENSIONS, Tally, VISITOR_DIMENSIONS},
};
use serde::{Deserialize, Serialize};

/// Most blobs fit into this, and so are written without growing.
const USUAL_BYTES: usize = 256;

fn append(bytes: Vec<u8>, value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, bytes).expect("plain fields, written to memory")
}

/// Reads a value and advances `rest` past it.
pub fn take<'a, T: Deserialize<'a>>(rest: &mut &'a [u8]) -> Result<T, Fault> {
    let (value, after) = postcard::take_from_bytes(rest)
        .map_err(|cause| Fault::DamagedDatabase(format!("a row cannot be decoded: {cause}")))?;
    *rest = after;
    Ok(value)
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    append(Vec::with_capacity(USUAL_BYTES), value)
}

pub fn decode<'a, T: Deserialize<'a>>(mut bytes: &'a [u8]) -> Result<T, Fault> {
    take(&mut bytes)
}

/// One map for each dimension, in their order.
pub fn encode_tally(Tally(counts): &Tally<&str>) -> Vec<u8> {
    let has_labels = counts[VISITOR_DIMENSIONS..].iter().any(|counts| !counts.is_empty());
    let stored = if has_labels { DIMENSIONS } else { VISITOR_DIMENSIONS };
    counts[..stored].iter().fold(Vec::with_capacity(USUAL_BYTES), append)
}

/// `Counts` is a map from values to clicks, or a list of those pairs.
pub fn decode_tally<'a, Counts: Deserialize<'a> + Default>(
    mut bytes: &'a [u8],
) -> Result<[Counts; DIMENSIONS], Fault> {
    let mut tally = <[Counts; DIMENSIONS]>::default();
    for (dimension, counts) in tally.iter_mut().enumerate() {
        if dimension == VISITOR_DIMENSIONS && bytes.is_empty() {
            break;
        }
        *counts = take(&mut bytes)?;
    }
    Ok(tally)
}

/// The texts and the events, and then each event's `labels`.
pub fn encode_events(events: &Events) -> Vec<u8> {
    let mut bytes = encode(events);
    if events.has_labels() {
        for event in &events.events {
            bytes = append(bytes, &event.labels);
        }
    }
    bytes
}

/// Every place in what it gives is valid.
pub fn decode_events(mut bytes: &[u8]) -> Result<Events, Fault> {
    let mut events: Events = take(&mut bytes)?;
    if !bytes.is_empty() {
        for event in &mut events.events {
            event.labels = take(&mut bytes)?;
        }
    }
    let is_missing = |&place: &u32| place as usize >= events.texts.len();
    let lacks_text =
        |event: &Event| event.values.iter().any(is_missing) || event.labels.iter().any(is_missing);
    if events.events.iter().any(lacks_text) {
        return Err(Fault::DamagedDatabase("a staged event lacks its text".into()));
    }
    Ok(events)
}
