//! The keys that protect packets, in the form that quinn takes. Two things are added on the way: a
//! client's padding is condensed, and a set of keys can be given out twice.

use super::padding;
use bytes::BytesMut;
use quinn_proto::{
    ConnectionId,
    crypto::{CryptoError, HeaderKey, KeyPair, Keys, PacketKey},
};
use rustls::{
    Side,
    quic::{self, DirectionalKeys, Suite, Version},
};
use std::sync::{Arc, Mutex};

/// Whether a packet may come out shorter than it was sent.
#[derive(Clone, Copy)]
pub enum Length {
    /// quinn takes what it may send to a new client from the decrypted length of its first packet.
    Kept,
    Trimmed,
}

/// Those with which `sender` sends.
struct Shared {
    keys: Arc<quic::Keys>,
    sender: Side,
    length: Length,
}

impl Shared {
    fn get(&self) -> &DirectionalKeys {
        match self.sender {
            Side::Server => &self.keys.local,
            Side::Client => &self.keys.remote,
        }
    }
}

impl PacketKey for Shared {
    fn encrypt(&self, number: u64, packet: &mut [u8], header_bytes: usize) {
        self.get().packet.encrypt(number, packet, header_bytes);
    }

    fn decrypt(
        &self,
        number: u64,
        header: &[u8],
        payload: &mut BytesMut,
    ) -> Result<(), CryptoError> {
        self.get().packet.decrypt(number, header, payload)?;
        match self.length {
            Length::Kept => _ = padding::condense(payload),
            Length::Trimmed => padding::condense_and_trim(payload),
        }
        Ok(())
    }

    fn tag_len(&self) -> usize {
        self.get().packet.tag_len()
    }

    fn confidentiality_limit(&self) -> u64 {
        self.get().packet.confidentiality_limit()
    }

    fn integrity_limit(&self) -> u64 {
        self.get().packet.integrity_limit()
    }
}

impl HeaderKey for Shared {
    fn decrypt(&self, number_at: usize, packet: &mut [u8]) {
        self.get().header.decrypt(number_at, packet);
    }

    fn encrypt(&self, number_at: usize, packet: &mut [u8]) {
        self.get().header.encrypt(number_at, packet);
    }

    fn sample_size(&self) -> usize {
        self.get().header.sample_size()
    }
}

pub fn for_quinn(keys: &Arc<quic::Keys>, length: Length) -> Keys {
    let of = |sender| Box::new(Shared { keys: keys.clone(), sender, length });
    Keys {
        header: KeyPair { local: of(Side::Server), remote: of(Side::Client) },
        packet: KeyPair { local: of(Side::Server), remote: of(Side::Client) },
    }
}

/// The keys that follow from a client's first ID. quinn asks for them twice, so the last are kept.
pub struct InitialKeys {
    suite: Suite,
    last: Mutex<Option<(ConnectionId, Arc<quic::Keys>)>>,
}

impl InitialKeys {
    pub fn new(suite: Suite) -> Self {
        Self { suite, last: Mutex::default() }
    }

    pub fn for_id(&self, id: &ConnectionId, length: Length) -> Keys {
        let mut last = self.last.lock().expect("no holder panics");
        last.take_if(|(last_id, _)| last_id != id);
        let derive = || (*id, Arc::new(self.suite.keys(id, Side::Server, Version::V1)));
        for_quinn(&last.get_or_insert_with(derive).1, length)
    }
}
