//! The floor for a visit: flights of the right sizes, and the public-key operations between them.

use crate::{
    ring::{Reply, Responder},
    script::{Operation, ServerScript},
};
use anyhow::{Context, Result};
use aws_lc_rs::{
    agreement::{self, EphemeralPrivateKey, UnparsedPublicKey, X25519},
    error::Unspecified,
    kem::{DecapsulationKey, EncapsulationKey, ML_KEM_768},
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair},
};
use std::{hint::black_box, ops::Range};

/// What TLS 1.3 signs: padding, a label and the transcript's hash.
const SIGNED_BYTES: usize = 130;

pub struct Visits {
    script: ServerScript,
    zeros: &'static [u8],
    keys: Keys,
}

struct Keys {
    random: SystemRandom,
    certificate_key: EcdsaKeyPair,
    /// The client's shares. They are the same for all visits, which saves a server nothing.
    x25519_share: Vec<u8>,
    ml_kem_share: Vec<u8>,
    /// Made and not yet used. In TLS 1.2 that is a round trip later.
    ephemeral_keys: Vec<EphemeralPrivateKey>,
}

impl Visits {
    pub fn new(script: ServerScript) -> Result<Self> {
        let reply_bytes: usize = script.steps.iter().map(|step| step.reply_bytes).sum();
        let zeros = vec![0; reply_bytes + script.farewell_bytes].leak();
        Ok(Self { script, zeros, keys: Keys::new()? })
    }
}

impl Keys {
    fn new() -> Result<Self> {
        let random = SystemRandom::new();
        let x25519 = EphemeralPrivateKey::generate(&X25519, &random)?.compute_public_key()?;
        let ml_kem = DecapsulationKey::generate(&ML_KEM_768)?.encapsulation_key()?.key_bytes()?;
        Ok(Self {
            random,
            certificate_key: EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING)?,
            x25519_share: x25519.as_ref().into(),
            ml_kem_share: ml_kem.as_ref().into(),
            ephemeral_keys: Vec::new(),
        })
    }

    fn perform(&mut self, operation: Operation) -> Result<()> {
        match operation {
            Operation::X25519Key => {
                let key = EphemeralPrivateKey::generate(&X25519, &self.random)?;
                black_box(key.compute_public_key()?);
                self.ephemeral_keys.push(key);
            }
            Operation::X25519Agreement => {
                let key = self.ephemeral_keys.pop().context("the script makes no key")?;
                let share = UnparsedPublicKey::new(&X25519, &self.x25519_share);
                black_box(agreement::agree_ephemeral(key, share, Unspecified, |secret| {
                    Ok(secret[0])
                })?);
            }
            Operation::MlKemEncapsulation => {
                black_box(EncapsulationKey::new(&ML_KEM_768, &self.ml_kem_share)?.encapsulate()?);
            }
            Operation::EcdsaSignature => {
                black_box(self.certificate_key.sign(&self.random, &[0; SIGNED_BYTES])?);
            }
        }
        Ok(())
    }
}

impl Responder for Visits {
    fn reply(&mut self, arrived: Range<usize>) -> Result<Reply> {
        let mut flight_end = 0;
        let mut reply_bytes = 0;
        for step in &self.script.steps {
            flight_end += step.awaited_bytes;
            if arrived.contains(&(flight_end - 1)) {
                for &operation in &step.operations {
                    self.keys.perform(operation)?;
                }
                reply_bytes += step.reply_bytes;
            }
        }
        let closes = self.script.closes && arrived.end >= flight_end;
        Ok(Reply { bytes: &self.zeros[..reply_bytes], closes })
    }

    fn farewell(&self) -> &'static [u8] {
        &self.zeros[..self.script.farewell_bytes]
    }
}
