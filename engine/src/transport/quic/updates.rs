//! The keys for after a key update. quinn asks for them along with the first ones, and hardly any
//! visit lasts long enough to use them, so they are derived at their first use.

use bytes::BytesMut;
use quinn_proto::crypto::{CryptoError, KeyPair, PacketKey};
use rustls::{
    Side,
    quic::{PacketKeySet, Secrets},
};
use std::sync::{Arc, OnceLock};

/// The keys of one update.
pub struct Generation {
    secrets: Secrets,
    /// With the secrets of the next.
    derived: OnceLock<(PacketKeySet, Secrets)>,
}

impl Generation {
    pub fn new(secrets: Secrets) -> Arc<Self> {
        Arc::new(Self { secrets, derived: OnceLock::new() })
    }

    fn derived(&self) -> &(PacketKeySet, Secrets) {
        self.derived.get_or_init(|| {
            let mut secrets = self.secrets.clone();
            (secrets.next_packet_keys(), secrets)
        })
    }

    pub fn next(&self) -> Arc<Self> {
        Self::new(self.derived().1.clone())
    }

    pub fn for_quinn(self: &Arc<Self>) -> KeyPair<Box<dyn PacketKey>> {
        let of = |sender| Box::new(Key { generation: self.clone(), sender });
        KeyPair { local: of(Side::Server), remote: of(Side::Client) }
    }
}

/// That with which `sender` sends.
struct Key {
    generation: Arc<Generation>,
    sender: Side,
}

impl Key {
    fn get(&self) -> &dyn PacketKey {
        let (keys, _) = self.generation.derived();
        match self.sender {
            Side::Server => &keys.local,
            Side::Client => &keys.remote,
        }
    }
}

impl PacketKey for Key {
    fn encrypt(&self, number: u64, packet: &mut [u8], header_bytes: usize) {
        self.get().encrypt(number, packet, header_bytes);
    }

    fn decrypt(&self, number: u64, head: &[u8], payload: &mut BytesMut) -> Result<(), CryptoError> {
        self.get().decrypt(number, head, payload)
    }

    fn tag_len(&self) -> usize {
        self.get().tag_len()
    }

    fn confidentiality_limit(&self) -> u64 {
        self.get().confidentiality_limit()
    }

    fn integrity_limit(&self) -> u64 {
        self.get().integrity_limit()
    }
}
