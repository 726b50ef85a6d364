//! The key of the tokens for stateless resets, of which each connection ID has one.

use hmac::{Hmac, KeyInit, Mac};
use quinn_proto::crypto::{CryptoError, HmacKey};
use sha2::Sha256;

/// With it, an engine can tell a client that a connection is gone, also one from before a crash.
/// No other machine may have it, or it could be made to end connections that are alive here.
pub type ResetKey = [u8; 32];

/// quinn's own is aws-lc's, which allocates and wipes a large context for every token.
pub struct Signer(Hmac<Sha256>);

impl Signer {
    pub fn new(key: &ResetKey) -> Self {
        Self(Hmac::new_from_slice(key).expect("HMAC takes a key of any length"))
    }
}

impl HmacKey for Signer {
    fn sign(&self, data: &[u8], signature: &mut [u8]) {
        signature.copy_from_slice(self.0.clone().chain_update(data).finalize().as_bytes());
    }

    fn signature_len(&self) -> usize {
        32
    }

    fn verify(&self, data: &[u8], signature: &[u8]) -> Result<(), CryptoError> {
        self.0.clone().chain_update(data).verify_slice(signature).map_err(|_| CryptoError)
    }
}
