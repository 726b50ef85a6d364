//! Which reactor has each handshake that is under way.
//!
//! Until a client hears a reply, it sends to an ID that it has made up, which names no reactor. So an
//! engine tells its successor these IDs. Both would otherwise answer a hello that is sent again, and
//! some clients fail on the second answer.

use super::{Home, home};
use std::collections::HashMap;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FirstIds(HashMap<Box<[u8]>, Home>);

impl FirstIds {
    pub fn insert(&mut self, id: &[u8], home: Home) {
        self.0.insert(id.into(), home);
    }

    pub fn remove(&mut self, id: &[u8]) {
        self.0.remove(id);
    }

    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn retain_homes(&mut self, is_kept: impl Fn(Home) -> bool) {
        self.0.retain(|_, home| is_kept(*home));
    }

    pub fn home_of(&self, datagram: &[u8]) -> Option<Home> {
        let id = home::destination_id(datagram).filter(|_| home::has_long_header(datagram))?;
        self.0.get(id).copied()
    }

    /// Each entry is a home as it stands in an ID, a byte with the first ID's length, and that ID.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (id, home) in &self.0 {
            let mut head = [0; Home::BYTES];
            home.write_to_start_of(&mut head);
            bytes.extend_from_slice(&head);
            bytes.push(id.len().try_into().expect("a packet gives this length in one byte"));
            bytes.extend_from_slice(id);
        }
        bytes
    }

    /// An entry that is cut off is left out.
    pub fn decode(mut bytes: &[u8]) -> Self {
        let mut ids = Self::default();
        while let Some((home, id)) = take_entry(&mut bytes) {
            ids.insert(id, home);
        }
        ids
    }
}

fn take_entry<'a>(bytes: &mut &'a [u8]) -> Option<(Home, &'a [u8])> {
    let home = Home::at_start_of(bytes.split_off(..Home::BYTES)?)?;
    let id_bytes = usize::from(*bytes.split_off_first()?);
    Some((home, bytes.split_off(..id_bytes)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOME: Home = Home { engine: 0x0102_0304, reactor: 5 };

    #[test]
    fn only_whole_entries_are_read() {
        let bytes = [1, 2, 3, 4, 0, 5, 2, b'i', b'd'];
        let mut ids = FirstIds::default();
        ids.insert(b"id", HOME);
        assert_eq!(ids.encode(), bytes);
        for cut in 0..bytes.len() {
            assert_eq!(FirstIds::decode(&[&bytes, &bytes[..cut]].concat()), ids);
            assert_eq!(FirstIds::decode(&bytes[..cut]), FirstIds::default());
        }
    }

    #[test]
    fn only_a_long_header_has_a_first_id() {
        let id = [7; 14];
        let mut ids = FirstIds::default();
        ids.insert(&id, HOME);
        assert_eq!(ids.home_of(&[&[0xc0, 0, 0, 0, 1, 14][..], &id].concat()), Some(HOME));
        assert_eq!(ids.home_of(&[&[0x40][..], &id].concat()), None);
    }
}
