//! All that a link can do beyond one redirect for everyone. A plain link has none of it.

use crate::{Destination, PasswordHash, Preview, Refusal, Routes, Script, signed::SigningKey};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::num::NonZeroU32;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    pub routes: Routes,
    /// Until then it is answered as an unknown path.
    pub starts_at_ms: Option<u64>,
    /// Where it leads after its expiry or its last click.
    pub expired_url: Option<Destination>,
    pub max_clicks: Option<u32>,
    /// Everyone gets a page with a button first.
    pub confirm: bool,
    pub password: Option<PasswordHash>,
    pub preview: Option<Box<Preview>>,
    /// A forwarded parameter takes the place of the destination's own of that name.
    pub replace_query: bool,
    /// What a regex rule does in place of all the above, and of a destination.
    pub script: Option<Script>,
    /// For the signed URLs under it. Engines get them in a record of their own, and no export has them.
    pub signing_keys: Vec<SigningKey>,
    /// The number of the newest signing key that it has ever had, so that no number is given twice.
    pub last_key_number: u32,
    /// It is there only for its signed URLs, so its own 410 does not hold for them.
    pub only_signs: bool,
    /// It ignores case whatever its domain does. Only control knows of this.
    pub ignores_case_itself: bool,
    /// The set that a sync has made it for. If it is deleted, that sync has removed it. Only
    /// control knows of this.
    pub set: Option<String>,
}

/// The JSON that stores hold. A member that is not set is left out.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Stored {
    #[serde(skip_serializing_if = "Value::is_null")]
    routes: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    starts_at_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expired_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_clicks: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    confirm: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    password_hash: Option<String>,
    #[serde(skip_serializing_if = "Value::is_null")]
    preview: Value,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    replace_query: bool,
    #[serde(skip_serializing_if = "Value::is_null")]
    script: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    signing_keys: Vec<SigningKey>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_key_number: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    only_signs: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ignores_case_itself: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    set: Option<String>,
}

impl Extras {
    /// Whether it has nothing that bears on the link's own answer.
    pub fn is_empty(&self) -> bool {
        let Self {
            routes,
            starts_at_ms,
            expired_url,
            max_clicks,
            confirm,
            password,
            preview,
            replace_query,
            script,
            signing_keys: _,
            last_key_number: _,
            only_signs: _,
            ignores_case_itself: _,
            set: _,
        } = self;
        routes.is_empty()
            && starts_at_ms.is_none()
            && expired_url.is_none()
            && max_clicks.is_none()
            && !confirm
            && password.is_none()
            && preview.is_none()
            && !replace_query
            && script.is_none()
    }

    /// Whether a visitor has to do or spend something to learn the destination.
    pub fn is_guarded(&self) -> bool {
        self.max_clicks.is_some() || self.confirm || self.password.is_some()
    }

    /// The bytes of its routes, its `expired_url`, its preview and its script, by which pages are cut.
    pub fn text_bytes(&self) -> usize {
        let preview = self.preview.iter().flat_map(|preview| preview.parts());
        self.routes.json_bytes()
            + self.script.as_ref().map_or(0, |script| script.as_json().len())
            + self.expired_url.as_ref().map_or(0, |url| url.len())
            + preview.map(|(_, text)| text.len()).sum::<usize>()
    }

    /// `None` for a plain link.
    pub fn to_stored(&self) -> Option<String> {
        if *self == Self::default() {
            return None;
        }
        let stored = Stored {
            routes: if self.routes.is_empty() { Value::Null } else { self.routes.to_json() },
            starts_at_ms: self.starts_at_ms,
            expired_url: self.expired_url.clone().map(String::from),
            max_clicks: self.max_clicks,
            confirm: self.confirm,
            password_hash: self.password.as_ref().map(|hash| hash.as_str().into()),
            preview: self.preview.as_deref().map_or(Value::Null, Preview::to_json),
            replace_query: self.replace_query,
            script: self.script.as_ref().map_or(Value::Null, Script::to_json),
            signing_keys: self.signing_keys.clone(),
            last_key_number: NonZeroU32::new(self.last_key_number),
            only_signs: self.only_signs,
            ignores_case_itself: self.ignores_case_itself,
            set: self.set.clone(),
        };
        Some(serde_json::to_string(&stored).expect("plain fields, written to memory"))
    }

    /// Takes only what [`Extras::to_stored`] can have written, so damaged text never turns a guarded
    /// link into a plain one.
    pub fn from_stored(json: &str) -> Result<Self, Refusal> {
        let stored: Stored = serde_json::from_str(json).map_err(Refusal::new)?;
        let script = Some(stored.script).filter(|json| !json.is_null());
        let extras = Self {
            routes: Routes::stored(&stored.routes)?,
            starts_at_ms: stored.starts_at_ms,
            expired_url: stored.expired_url.map(Destination::stored),
            max_clicks: stored.max_clicks,
            confirm: stored.confirm,
            password: stored.password_hash.as_deref().map(PasswordHash::parse).transpose()?,
            preview: Preview::read(&stored.preview)?,
            replace_query: stored.replace_query,
            script: script.as_ref().map(Script::stored).transpose()?,
            signing_keys: stored.signing_keys,
            last_key_number: stored.last_key_number.map_or(0, NonZeroU32::get),
            only_signs: stored.only_signs,
            ignores_case_itself: stored.ignores_case_itself,
            set: stored.set,
        };
        if extras == Self::default() {
            return Err(Refusal::new("the stored routes and limits set nothing"));
        }
        Ok(extras)
    }
}
