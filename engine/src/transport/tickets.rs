//! Sealing and opening session tickets with keys that other engines may have too.
//!
//! A ticket is the key's name, a random nonce, and the session under AES-256-GCM-SIV. A large
//! fleet issues more tickets under one key than plain GCM allows with random nonces.

use super::nonces::Nonces;
use aws_lc_rs::aead::{AES_256_GCM_SIV, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use carom_table::tickets::{Keyring, NAME_BYTES, TICKET_LIFETIME_MS};
use rustls::{crypto::SecureRandom, server::ProducesTickets};
use std::fmt;

/// It has no clock: a new one replaces it when a key's time begins or ends.
pub struct Ticketer {
    keys: Vec<Key>,
    /// The place in `keys` of the one that seals.
    issuing: Option<usize>,
}

struct Key {
    name: [u8; NAME_BYTES],
    cipher: LessSafeKey,
}

impl Ticketer {
    pub fn new(keyring: &Keyring, unix_ms: u64) -> Self {
        let keys = keyring.keys().iter().map(|key| {
            let secret = UnboundKey::new(&AES_256_GCM_SIV, &key.secret);
            Key { name: key.name, cipher: LessSafeKey::new(secret.expect("it has 32 bytes")) }
        });
        Self { keys: keys.collect(), issuing: keyring.issuing(unix_ms) }
    }
}

impl ProducesTickets for Ticketer {
    fn enabled(&self) -> bool {
        true
    }

    fn lifetime(&self) -> u32 {
        (TICKET_LIFETIME_MS / 1000) as u32
    }

    fn encrypt(&self, session: &[u8]) -> Option<Vec<u8>> {
        let key = &self.keys[self.issuing?];
        let mut nonce = [0; NONCE_LEN];
        Nonces.fill(&mut nonce).ok()?;
        let head_bytes = NAME_BYTES + NONCE_LEN;
        let mut ticket = Vec::with_capacity(head_bytes + session.len() + AES_256_GCM_SIV.tag_len());
        for part in [&key.name, &nonce[..], session] {
            ticket.extend_from_slice(part);
        }
        let nonce = Nonce::assume_unique_for_key(nonce);
        let body = &mut ticket[head_bytes..];
        let tag = key.cipher.seal_in_place_separate_tag(nonce, Aad::empty(), body).ok()?;
        ticket.extend_from_slice(tag.as_ref());
        Some(ticket)
    }

    fn decrypt(&self, ticket: &[u8]) -> Option<Vec<u8>> {
        let (name, rest) = ticket.split_first_chunk::<NAME_BYTES>()?;
        let (nonce, sealed) = rest.split_first_chunk::<NONCE_LEN>()?;
        let key = self.keys.iter().find(|key| key.name == *name)?;
        let mut session = sealed.to_vec();
        let nonce = Nonce::assume_unique_for_key(*nonce);
        let bytes = key.cipher.open_in_place(nonce, Aad::empty(), &mut session).ok()?.len();
        session.truncate(bytes);
        Some(session)
    }
}

impl fmt::Debug for Ticketer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Ticketer").finish_non_exhaustive()
    }
}

#[test]
fn only_a_whole_ticket_under_a_known_key_opens() {
    let [mut ours, mut others] = [Keyring::default(), Keyring::default()];
    ours.rotate(0);
    others.rotate(0);
    let ticketer = Ticketer::new(&ours, 0);
    let ticket = Ticketer::new(&ours, 0).encrypt(b"session").unwrap();
    assert_eq!(ticketer.decrypt(&ticket).unwrap(), b"session");
    assert_eq!(Ticketer::new(&others, 0).decrypt(&ticket), None);
    for at in 0..ticket.len() {
        let mut changed = ticket.clone();
        changed[at] ^= 1;
        assert_eq!(ticketer.decrypt(&changed), None);
        assert_eq!(ticketer.decrypt(&ticket[..at]), None);
    }
}
