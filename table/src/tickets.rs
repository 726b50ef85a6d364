//! The rotating keys for TLS session tickets, as control hands them to engines and as an engine
//! hands them to its successor. They live in memory alone, and no type here can be printed.

/// How long one key seals new tickets.
pub const PERIOD_MS: u64 = 6 * 3_600_000;
/// A key opens tickets for this long after it has sealed its last.
pub const TICKET_LIFETIME_MS: u64 = 12 * 3_600_000;
pub const NAME_BYTES: usize = 8;
const SECRET_BYTES: usize = 32;
const KEY_BYTES: usize = 8 + NAME_BYTES + SECRET_BYTES;
/// Every start of a control brings two new keys, so one that restarts in a loop needs a bound.
const KEYS_MAX: usize = 64;

#[derive(Clone, PartialEq, Eq)]
pub struct TicketKey {
    /// The period in which it seals, counted from the Unix epoch.
    period: u64,
    /// Stands in the clear at the start of a ticket.
    pub name: [u8; NAME_BYTES],
    pub secret: [u8; SECRET_BYTES],
}

/// The key that was heard of last comes last.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Keyring(Vec<TicketKey>);

impl Keyring {
    pub fn keys(&self) -> &[TicketKey] {
        &self.0
    }

    /// The place in `keys` of the one that seals now.
    pub fn issuing(&self, unix_ms: u64) -> Option<usize> {
        self.0.iter().rposition(|key| key.period == unix_ms / PERIOD_MS)
    }

    /// Forgets expired keys, and makes those for this period and the next if they are missing.
    /// The next is made ahead, so that every engine can open its tickets before any seals one.
    pub fn rotate(&mut self, unix_ms: u64) {
        let now = unix_ms / PERIOD_MS;
        let oldest = now.saturating_sub(TICKET_LIFETIME_MS / PERIOD_MS);
        // A clock that is a little ahead of ours may be a period further on.
        self.0.retain(|key| (oldest..=now + 2).contains(&key.period));
        for period in [now, now + 1] {
            if self.0.iter().all(|key| key.period != period) {
                let mut key = TicketKey { period, name: [0; _], secret: [0; _] };
                for bytes in [&mut key.name[..], &mut key.secret] {
                    getrandom::fill(bytes).expect("the kernel gives random bytes");
                }
                self.0.push(key);
            }
        }
    }

    /// Takes in another's keys, which from now on seal in place of ours.
    pub fn learn(&mut self, other: &Self) {
        self.0.retain(|key| !other.0.contains(key));
        self.0.extend_from_slice(&other.0);
        self.0.drain(..self.0.len().saturating_sub(KEYS_MAX));
    }

    /// Each key is its period in 8 little-endian bytes, its name and its secret.
    pub fn encode(&self) -> Vec<u8> {
        let encode =
            |key: &TicketKey| [&key.period.to_le_bytes()[..], &key.name, &key.secret].concat();
        self.0.iter().flat_map(encode).collect()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (keys, []) = bytes.as_chunks::<KEY_BYTES>() else { return None };
        let decode = |key: &[u8; KEY_BYTES]| {
            let (period, rest) = key.split_first_chunk()?;
            let (name, secret) = rest.split_first_chunk()?;
            let period = u64::from_le_bytes(*period);
            Some(TicketKey { period, name: *name, secret: secret.try_into().ok()? })
        };
        keys.iter().map(decode).collect::<Option<_>>().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START_MS: u64 = 1000 * PERIOD_MS;

    fn rotated(mut keyring: Keyring, unix_ms: u64) -> Keyring {
        keyring.rotate(unix_ms);
        keyring
    }

    fn issuing(keyring: &Keyring, unix_ms: u64) -> TicketKey {
        keyring.keys()[keyring.issuing(unix_ms).unwrap()].clone()
    }

    #[test]
    fn a_key_is_known_ahead_and_kept_just_for_its_last_ticket() {
        let first = rotated(Keyring::default(), START_MS);
        let second = rotated(first.clone(), START_MS + PERIOD_MS);
        let key = issuing(&second, START_MS + PERIOD_MS);
        assert!(first.keys().contains(&key) && key != issuing(&first, START_MS));
        let end_ms = START_MS + 2 * PERIOD_MS + TICKET_LIFETIME_MS;
        assert!(rotated(second.clone(), end_ms - 1).keys().contains(&key));
        assert!(!rotated(second, end_ms).keys().contains(&key));
    }

    #[test]
    fn learned_keys_seal_and_earlier_ones_stay_within_a_bound() {
        let mut engine = rotated(Keyring::default(), START_MS);
        let own = issuing(&engine, START_MS);
        for restarts in 1..100 {
            let control = rotated(Keyring::default(), START_MS);
            engine.learn(&Keyring::decode(&control.encode()).unwrap());
            assert!(issuing(&engine, START_MS) == issuing(&control, START_MS));
            assert_eq!(engine.keys().contains(&own), restarts < KEYS_MAX / 2);
        }
        assert!(Keyring::decode(b"<html>").is_none());
    }
}
