//! Signed URLs, which carry their own destination. Each lies under a stored link that has signing keys:
//!
//! ```text
//! /CODE/KEY.EXPIRY.DESTINATION.SIGNATURE
//! ```
//!
//! `docs/signed.md` gives the format to those who write it themselves, so it can never change.

use crate::{Key, Refusal};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

pub const KEYS_MAX: usize = 16;
/// The whole of HMAC-SHA-256, in Base64.
const SIGNATURE_CHARS: usize = 43;

/// As a store holds it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SigningKey {
    pub number: u32,
    /// Letters and digits, whose ASCII is the key of the HMAC.
    pub secret: String,
    pub created_at_ms: u64,
    /// Nothing is signed with it before then.
    pub signs_from_ms: u64,
    /// That time has come, and the engines have confirmed that they accept it.
    pub is_active: bool,
}

impl std::fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "signing key {}", self.number)
    }
}

impl SigningKey {
    /// What follows the link's own URL and a slash. The expiry is rounded up to a second.
    pub fn sign(&self, code: &str, destination: &str, expires_at_ms: Option<u64>) -> String {
        let expiry_s = expires_at_ms.map_or(0, |at_ms| at_ms.div_ceil(1000));
        let fields = format!("{}.{expiry_s}.{}", self.number, BASE64.encode(destination));
        let Verifier(mac) = Verifier::new(self.secret.as_bytes());
        let signature = mac.chain_update(format!("{code}/{fields}")).finalize();
        format!("{fields}.{}", BASE64.encode(signature.as_bytes()))
    }
}

/// A secret, ready for use.
pub struct Verifier(Hmac<Sha256>);

impl Verifier {
    pub fn new(secret: &[u8]) -> Self {
        Self(Hmac::new_from_slice(secret).expect("HMAC takes a key of any length"))
    }
}

/// A path that has the shape of a signed one.
pub struct SignedPath<'a> {
    pub code: &'a [u8],
    /// All that the signature covers, from the code to the end of the destination.
    signed: &'a [u8],
    signature: &'a [u8],
}

/// What a signature has vouched for, besides the destination.
pub struct Verified {
    pub expires_at_ms: Option<u64>,
}

impl<'a> SignedPath<'a> {
    /// `path` is as it was sent, without its first slash. Other links can lie under the same code,
    /// so the shape is one that their paths do not have by chance.
    #[inline(always)]
    pub fn parse(path: &'a [u8]) -> Option<Self> {
        let (signed, signature) = path.split_at(path.len().checked_sub(SIGNATURE_CHARS)?);
        let signed = signed.strip_suffix(b".")?;
        let code = &signed[..signed.iter().position(|&byte| byte == b'/')?];
        let mut fields = signed[code.len() + 1..].splitn(3, |&byte| byte == b'.');
        let is_number = |field: &[u8]| !field.is_empty() && field.iter().all(u8::is_ascii_digit);
        let has_shape = is_number(fields.next()?) && is_number(fields.next()?);
        (has_shape && fields.next().is_some()).then_some(Self { code, signed, signature })
    }

    /// `None` unless the key that it names has signed just this. Replaces what `destination` holds.
    pub fn verify<'k>(
        &self,
        key_numbered: impl FnOnce(u32) -> Option<&'k Verifier>,
        destination: &mut Vec<u8>,
    ) -> Option<Verified> {
        let mut fields = self.signed[self.code.len() + 1..].splitn(3, |&byte| byte == b'.');
        let Verifier(mac) = key_numbered(number(fields.next()?)?)?;
        // The decoder refuses stray bits in the last character, so a signature has one spelling.
        let mut signature = [0; 32];
        BASE64.decode_slice(self.signature, &mut signature).ok()?;
        mac.clone().chain_update(self.signed).verify_slice(&signature).ok()?;

        let expiry_s: u64 = number(fields.next()?)?;
        destination.clear();
        BASE64.decode_vec(fields.next()?, destination).ok()?;
        let expires_at_ms = (expiry_s > 0).then(|| expiry_s.saturating_mul(1000));
        is_signable(destination).then_some(Verified { expires_at_ms })
    }
}

fn number<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Whoever has a secret can sign any bytes. These cannot end a header, and name their host so plainly
/// that a takedown reads it as a browser does.
pub fn is_signable(destination: &[u8]) -> bool {
    let Some(rest) = destination.strip_prefix(b"https://").or(destination.strip_prefix(b"http://"))
    else {
        return false;
    };
    let authority =
        rest.split(|byte| matches!(byte, b'/' | b'?' | b'#')).next().unwrap_or_default();
    let is_in_host = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._:[]".contains(byte);
    !authority.is_empty()
        && authority.iter().all(is_in_host)
        && rest.iter().fold(true, |fine, byte| fine & byte.is_ascii_graphic())
}

/// The code of a link that can have signing keys. A signature covers it as it is sent, so it must
/// have only one spelling.
pub fn code_of(key: &Key) -> Result<&str, Refusal> {
    let is_simple = |code: &&str| {
        !code.is_empty()
            && code.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let code = str::from_utf8(key.path()).ok().filter(is_simple);
    code.filter(|_| !key.is_rule() && key.query().is_empty()).ok_or_else(|| {
        Refusal::new("only a link whose code is letters, digits, '-' and '_' can have signing keys")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "correcthorsebatterystaple";

    fn signed(destination: &str, expires_at_ms: Option<u64>) -> String {
        let secret = SECRET.into();
        let key =
            SigningKey { number: 7, secret, created_at_ms: 0, signs_from_ms: 0, is_active: true };
        format!("mail/{}", key.sign("mail", destination, expires_at_ms))
    }

    fn opened(path: &[u8]) -> Option<(String, Option<u64>)> {
        let verifier = Verifier::new(SECRET.as_bytes());
        let mut destination = Vec::new();
        let key_numbered = |number| (number == 7).then_some(&verifier);
        let verified = SignedPath::parse(path)?.verify(key_numbered, &mut destination)?;
        Some((String::from_utf8(destination).unwrap(), verified.expires_at_ms))
    }

    #[test]
    fn the_example_of_the_manual_is_what_openssl_computes() {
        let path = signed("https://example.org/a?b=c", Some(1_924_991_999_001));
        assert_eq!(
            path,
            "mail/7.1924992000.aHR0cHM6Ly9leGFtcGxlLm9yZy9hP2I9Yw.oOrAiIBitOYUtoaGlUkgLCWzYyZtWwIbvzhdh5ut7Ww"
        );
        let expected = ("https://example.org/a?b=c".into(), Some(1_924_992_000_000));
        assert_eq!(opened(path.as_bytes()), Some(expected));
    }

    #[test]
    fn no_changed_added_or_dropped_byte_passes() {
        let path = signed("https://example.org/", Some(5000)).into_bytes();
        assert!(opened(&path).is_some());
        for at in 0..=path.len() {
            let (before, after) = path.split_at(at);
            for byte in 0..=u8::MAX {
                assert_eq!(
                    opened(&[before, &[byte], after].concat()),
                    None,
                    "{byte} added at {at}"
                );
                if let [old, rest @ ..] = after
                    && *old != byte
                {
                    assert_eq!(opened(&[before, &[byte], rest].concat()), None, "{byte} at {at}");
                }
            }
            if let [_, rest @ ..] = after {
                assert_eq!(opened(&[before, rest].concat()), None, "without {at}");
                assert_eq!(opened(before), None, "cut at {at}");
            }
        }
    }

    #[test]
    fn a_signature_does_not_make_every_destination_safe() {
        for (destination, is_taken) in [
            ("http://example.org", true),
            ("https://[2001:db8::1]:8443/a@b%20#c", true),
            ("https://example.org/\r\nSet-Cookie: a=b", false),
            ("https://example.org/é", false),
            ("https://good.example@bad.example/", false),
            ("https://bad.example\\.good.example/", false),
            ("https:///bad.example/", false),
            ("https://b%61d.example/", false),
            ("//bad.example/", false),
            ("javascript:alert(1)", false),
            ("", false),
        ] {
            let path = signed(destination, None);
            assert_eq!(opened(path.as_bytes()).is_some(), is_taken, "{destination}");
        }
    }
}
