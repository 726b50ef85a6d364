//! The cipher suite that nearly every visitor gets, with the fastest SHA-256 for this processor.
//!
//! A handshake derives some twenty keys. aws-lc's hashing is fast, but its interface allocates,
//! and sets up and wipes a large context for each of them. RustCrypto's has no such cost, but needs
//! the processor's SHA instructions: without them, ring's assembly takes 40% less time. rustls still
//! runs the key schedule, and aws-lc the cipher.

use hmac::{KeyInit, Mac};
use rustls::{
    CipherSuiteCommon, SupportedCipherSuite, Tls13CipherSuite,
    crypto::{
        aws_lc_rs::cipher_suite,
        hash::{self, HashAlgorithm, Output},
        hmac::Tag,
        ring,
        tls13::{Hkdf, HkdfExpander, OkmBlock, OutputLengthError},
    },
};
use sha2::{Digest, digest::zeroize::Zeroizing};
use std::sync::LazyLock;

const DIGEST_BYTES: usize = 32;

pub fn tls13_aes_128_gcm_sha256() -> SupportedCipherSuite {
    static SUITE: LazyLock<Tls13CipherSuite> = LazyLock::new(|| {
        let original = cipher_suite::TLS13_AES_128_GCM_SHA256.tls13().expect("it is of TLS 1.3");
        let hashing = if has_sha_instructions() { Hashing::RUST_CRYPTO } else { Hashing::ring() };
        Tls13CipherSuite {
            common: CipherSuiteCommon { hash_provider: hashing.hash, ..original.common },
            hkdf_provider: hashing.hkdf,
            ..*original
        }
    });
    SupportedCipherSuite::Tls13(&SUITE)
}

fn has_sha_instructions() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("sha"),
        target_arch = "aarch64" => std::arch::is_aarch64_feature_detected!("sha2"),
        _ => false,
    }
}

struct Hashing {
    hash: &'static dyn hash::Hash,
    hkdf: &'static dyn Hkdf,
}

impl Hashing {
    const RUST_CRYPTO: Self = Self { hash: &Sha256, hkdf: &Sha256 };

    fn ring() -> Self {
        Self::of(ring::cipher_suite::TLS13_AES_128_GCM_SHA256)
    }

    fn of(suite: SupportedCipherSuite) -> Self {
        let suite = suite.tls13().expect("it is of TLS 1.3");
        Self { hash: suite.common.hash_provider, hkdf: suite.hkdf_provider }
    }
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

impl Hkdf for Sha256 {
    fn extract_from_zero_ikm(&self, salt: Option<&[u8]>) -> Box<dyn HkdfExpander> {
        const ZEROS: [u8; DIGEST_BYTES] = [0; DIGEST_BYTES];
        // Every full handshake starts from this same public value.
        static UNSALTED: LazyLock<Expander> = LazyLock::new(|| Expander::extract(None, &ZEROS));
        match salt {
            None => Box::new(UNSALTED.clone()),
            Some(_) => self.extract_from_secret(salt, &ZEROS),
        }
    }

    fn extract_from_secret(&self, salt: Option<&[u8]>, secret: &[u8]) -> Box<dyn HkdfExpander> {
        Box::new(Expander::extract(salt, secret))
    }

    fn expander_for_okm(&self, okm: &OkmBlock) -> Box<dyn HkdfExpander> {
        Box::new(Expander(hkdf::Hkdf::from_prk(okm.as_ref()).expect("it is one digest long")))
    }

    fn hmac_sign(&self, key: &OkmBlock, message: &[u8]) -> Tag {
        let mut mac = hmac::Hmac::<sha2::Sha256>::new_from_slice(key.as_ref())
            .expect("HMAC takes a key of any length");
        mac.update(message);
        Tag::new(mac.finalize().as_bytes())
    }
}

#[derive(Clone)]
struct Expander(hkdf::Hkdf<sha2::Sha256>);

impl Expander {
    fn extract(salt: Option<&[u8]>, secret: &[u8]) -> Self {
        Self(hkdf::Hkdf::new(salt, secret))
    }
}

impl HkdfExpander for Expander {
    fn expand_slice(&self, info: &[&[u8]], output: &mut [u8]) -> Result<(), OutputLengthError> {
        self.0.expand_multi_info(info, output).map_err(|_| OutputLengthError)
    }

    fn expand_block(&self, info: &[&[u8]]) -> OkmBlock {
        let mut block = Zeroizing::new([0; DIGEST_BYTES]);
        self.expand_slice(info, &mut *block).expect("one block is never too long");
        OkmBlock::new(&*block)
    }

    fn hash_len(&self) -> usize {
        DIGEST_BYTES
    }
}

/// Handshakes test only the one that this machine chooses.
#[test]
fn either_choice_derives_the_keys_that_aws_lc_does() {
    let derive = |Hashing { hash, hkdf }| {
        let mut transcript = hash.start();
        transcript.update(&[1; 1500]);
        let mut fork = transcript.fork();
        fork.update(hash.hash(b"hello").as_ref());
        let salt = hkdf.extract_from_zero_ikm(None).expand_block(&[fork.finish().as_ref()]);
        let secret = hkdf.extract_from_secret(Some(salt.as_ref()), &[2; 64]);
        let key = secret.expand_block(&[b"label", transcript.fork_finish().as_ref()]);
        let mut long_key = [0; 3 * DIGEST_BYTES - 1];
        hkdf.expander_for_okm(&key).expand_slice(&[b"key"], &mut long_key).unwrap();
        let master = hkdf.extract_from_zero_ikm(Some(key.as_ref())).expand_block(&[&long_key]);
        hkdf.hmac_sign(&master, b"finished").as_ref().to_vec()
    };
    let expected = derive(Hashing::of(cipher_suite::TLS13_AES_128_GCM_SHA256));
    assert_eq!(derive(Hashing::RUST_CRYPTO), expected);
    assert_eq!(derive(Hashing::ring()), expected);
}
