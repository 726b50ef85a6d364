//! The cipher suite that nearly every visitor gets, with RustCrypto's SHA-256 and HMAC.
//!
//! A handshake derives some twenty keys. aws-lc's hashing is as fast, but its interface allocates,
//! and sets up and wipes a large context for each of them. rustls still runs the key schedule, and
//! aws-lc the cipher.

use hmac::{KeyInit, Mac};
use rustls::{
    CipherSuiteCommon, SupportedCipherSuite, Tls13CipherSuite,
    crypto::{
        aws_lc_rs::cipher_suite,
        hash::{self, HashAlgorithm, Output},
        hmac::{self as rustls_hmac, Tag},
        tls13::HkdfUsingHmac,
    },
};
use sha2::Digest;
use std::sync::LazyLock;

const DIGEST_BYTES: usize = 32;

pub fn tls13_aes_128_gcm_sha256() -> SupportedCipherSuite {
    static SUITE: LazyLock<Tls13CipherSuite> = LazyLock::new(|| {
        let original = cipher_suite::TLS13_AES_128_GCM_SHA256.tls13().expect("it is of TLS 1.3");
        Tls13CipherSuite {
            common: CipherSuiteCommon { hash_provider: &Sha256, ..original.common },
            hkdf_provider: &HkdfUsingHmac(&Sha256),
            ..*original
        }
    });
    SupportedCipherSuite::Tls13(&SUITE)
}

struct Sha256;

impl hash::Hash for Sha256 {
    fn start(&self) -> Box<dyn hash::Context> {
        Box::new(Transcript(sha2::Sha256::new()))
    }

    fn hash(&self, data: &[u8]) -> Output {
        Output::new(&sha2::Sha256::digest(data))
    }

    fn output_len(&self) -> usize {
        DIGEST_BYTES
    }

    fn algorithm(&self) -> HashAlgorithm {
        HashAlgorithm::SHA256
    }
}

struct Transcript(sha2::Sha256);

impl hash::Context for Transcript {
    fn fork_finish(&self) -> Output {
        Output::new(&self.0.clone().finalize())
    }

    fn fork(&self) -> Box<dyn hash::Context> {
        Box::new(Self(self.0.clone()))
    }

    fn finish(self: Box<Self>) -> Output {
        Output::new(&self.0.finalize())
    }

    fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }
}

impl rustls_hmac::Hmac for Sha256 {
    fn with_key(&self, key: &[u8]) -> Box<dyn rustls_hmac::Key> {
        Box::new(Key(hmac::Hmac::new_from_slice(key).expect("HMAC takes a key of any length")))
    }

    fn hash_output_len(&self) -> usize {
        DIGEST_BYTES
    }
}

struct Key(hmac::Hmac<sha2::Sha256>);

impl rustls_hmac::Key for Key {
    fn sign_concat(&self, first: &[u8], middle: &[&[u8]], last: &[u8]) -> Tag {
        let mut mac = self.0.clone();
        mac.update(first);
        for part in middle {
            mac.update(part);
        }
        mac.update(last);
        Tag::new(mac.finalize().as_bytes())
    }

    fn tag_len(&self) -> usize {
        DIGEST_BYTES
    }
}
