//! Links with signing keys, as far as an engine needs them to answer the signed URLs under them.
//!
//! Such a link has a second record, under a fallback's key, which older engines ignore. It repeats
//! the link's status and settings, so a signed URL needs no lookup and no read from disk.

use crate::{
    Found, Key, Record, Status, Takedowns,
    key::{Fields, Kind},
};
use carom_link::{
    Link,
    signed::{SignedPath, Verifier},
};

const MARK: &str = "signed/";
/// The first word of the record's destination, if the link's own key ignores letter case.
const ANY_CASE: &str = "any-case";

pub struct Signer {
    /// The link's, under which clicks are counted.
    key: Key,
    status: Status,
    expires_at_ms: Option<u64>,
    cache_s: Option<u32>,
    forward_query: bool,
    verifiers: Vec<(u32, Verifier)>,
}

impl Signer {
    /// The key of the second record of the link with this key.
    pub fn key_for(link: &Key) -> Key {
        let path = format!("{MARK}{}", String::from_utf8_lossy(link.path()));
        Key::marked(link.domain(), &path, Kind::Fallback)
    }

    /// The key of the link whose second record this is. `None` for any other record.
    pub fn link_of(record: &Record<'_>) -> Option<Key> {
        let is_marked = Key::from_bytes(record.key).is_fallback();
        Self::read(record).filter(|_| is_marked).map(|(_, signer)| signer.key)
    }

    /// Lends the second record of `link`. For a link with no keys, that removes its key.
    pub fn with_record<T>(link: &Link, use_it: impl FnOnce(&Record<'_>) -> T) -> T {
        let key = Self::key_for(&link.key);
        let keys = &link.extras.signing_keys;
        if keys.is_empty() {
            let status = Status::Removed;
            return use_it(&Record { key: key.as_bytes(), status, ..Record::default() });
        }
        let mut words = Vec::new();
        if link.ignore_case {
            words.push(ANY_CASE.to_owned());
        }
        words.extend(keys.iter().map(|key| format!("{}:{}", key.number, key.secret)));
        use_it(&Record {
            key: key.as_bytes(),
            destination: words.join(",").as_bytes(),
            status: link.signed_answer(),
            expires_at_ms: link.expires_at_ms,
            cache_s: link.cache_s,
            forward_query: link.forward_query,
            rank: None,
        })
    }

    /// With its link's code. `None` for any other record.
    pub(super) fn read<'a>(record: &Record<'a>) -> Option<(&'a [u8], Self)> {
        let Fields { path, domain, .. } = Fields::of(record.key);
        let code = path.strip_prefix(MARK.as_bytes())?;
        let key = Key::new(str::from_utf8(domain).ok()?, code, "").ok()?;
        let mut words = str::from_utf8(record.destination).ok()?.split(',').peekable();
        let key = if words.next_if_eq(&ANY_CASE).is_some() { key.folded() } else { key };
        let verifier = |word: &str| {
            let (number, secret) = word.split_once(':')?;
            Some((number.parse().ok()?, Verifier::new(secret.as_bytes())))
        };
        let Record { status, expires_at_ms, cache_s, forward_query, .. } = *record;
        let verifiers = words.filter_map(verifier).collect();
        Some((code, Self { key, status, expires_at_ms, cache_s, forward_query, verifiers }))
    }

    /// Leaves the destination in `location`. A path that is not as it was signed gets a bare 404: a
    /// rule or a fallback would redirect it.
    pub(crate) fn answer(
        &self,
        path: &SignedPath<'_>,
        takedowns: &Takedowns,
        location: &mut Vec<u8>,
    ) -> Found<'_> {
        let key = self.key.as_bytes();
        let key_numbered = |wanted| {
            let numbered = self.verifiers.iter().find(|(number, _)| *number == wanted);
            numbered.map(|(_, verifier)| verifier)
        };
        let Some(verified) = path.verify(key_numbered, location) else {
            let record = Record { key, status: Status::Gone, ..Record::default() };
            return Found { refusal: Some(404), is_signed: true, ..Found::plain(record) };
        };
        let record = Record {
            key,
            status: if takedowns.covers(location) { Status::Blocked } else { self.status },
            expires_at_ms: self.expires_at_ms.into_iter().chain(verified.expires_at_ms).min(),
            cache_s: self.cache_s,
            forward_query: self.forward_query,
            ..Record::default()
        };
        Found { is_signed: true, ..Found::plain(record) }
    }
}
