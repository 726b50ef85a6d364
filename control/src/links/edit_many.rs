//! Making one change to many links. Each is judged ahead of its transaction, and succeeds or fails
//! by itself.

use super::{
    Gate, destinations,
    difference::{self, FieldChange},
    edit::{Edit, Edited, check_unsealed, has_changed},
    saver::Saver,
    short_code, values,
};
use crate::{
    Error,
    access::Caller,
    publisher::Publisher,
    store::{Stored, Tx},
    threads::blocking,
};
use carom_link::{Draft, Key};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use utoipa::ToSchema;

/// An answer lists so many links of each kind. Its counts are of all.
const LISTED_MAX: usize = 1000;

/// A change to the text of destinations.
#[derive(Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Replacement {
    /// Plain text, in the same letter case. It is replaced wherever it stands in `long_url`, in the
    /// routes' destinations and in `expired_url`.
    #[schema(min_length = 1)]
    pub find: String,
    /// What takes its place.
    with: String,
}

/// Its parts are applied in this order.
#[derive(Default)]
pub struct Change {
    pub edit: Option<Edit>,
    pub replacement: Option<Replacement>,
    pub remove_tags: Vec<String>,
    pub add_tags: Vec<String>,
}

impl Replacement {
    fn apply(&self, gate: &Gate, draft: &mut Draft) -> Result<(), Error> {
        let policy = gate.widest_policy();
        // Beyond the limit one more copy changes nothing, and all of them could take a gigabyte.
        let copies_max = policy.bytes_max / self.with.len().max(1) + 1;
        let replace = |url: &str| url.replacen(&self.find, &self.with, copies_max);
        destinations::rewrite(draft, &policy, replace)?;
        if let Some(url) = draft.extras.expired_url.as_mut().filter(|url| url.contains(&self.find))
        {
            *url = values::expired_url(&replace(url), &policy)?;
        }
        Ok(())
    }
}

impl Change {
    /// `None` if the link is as the change would make it.
    fn judge(&self, gate: &Gate, caller: &Caller, old: Stored) -> Result<Option<Edited>, Error> {
        let mut draft = match self.edit.clone() {
            Some(edit) => edit.draft(gate, caller, &old)?,
            None => old.link.clone().into_draft(),
        };
        if let Some(replacement) = &self.replacement {
            replacement.apply(gate, &mut draft)?;
        }
        draft.tags.retain(|tag| !self.remove_tags.contains(tag) || self.add_tags.contains(tag));
        for tag in &self.add_tags {
            if !draft.tags.contains(tag) {
                draft.tags.push(tag.clone());
            }
        }
        if draft == *old.link {
            return Ok(None);
        }
        check_unsealed(caller, &old)?;
        Edited::new(gate, caller, old, draft).map(Some)
    }
}

#[derive(Serialize, ToSchema)]
pub struct ChangedLink {
    /// The link's code.
    short_code: String,
    /// Its whole short URL.
    short_url: String,
    /// The members that change.
    fields: Vec<FieldChange>,
}

#[derive(Serialize, ToSchema)]
pub struct RefusedLink {
    /// The link's code.
    short_code: String,
    /// Its whole short URL.
    short_url: String,
    /// Why it stays as it is.
    pub reason: String,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Changed {
    /// Nothing was changed.
    dry_run: bool,
    /// How many links were changed or, in a dry run, would be.
    pub changed: u64,
    /// How many were as the change would make them.
    pub unchanged: u64,
    /// How many could not be changed.
    pub failed: u64,
    /// The first 1,000 that change.
    changes: Vec<ChangedLink>,
    /// The first 1,000 that could not be.
    pub refused: Vec<RefusedLink>,
}

pub struct Editor {
    gate: Arc<Gate>,
    caller: Caller,
    change: Change,
    /// Judged, and yet to be saved. They are in reverse order, and taken from the end.
    waiting: Vec<Edited>,
    pub result: Changed,
}

impl Editor {
    pub fn new(gate: Arc<Gate>, caller: Caller, change: Change, is_dry_run: bool) -> Self {
        let result = Changed { dry_run: is_dry_run, ..Changed::default() };
        Self { gate, caller, change, waiting: Vec::new(), result }
    }

    pub async fn edit(mut self, publisher: &Publisher, links: Vec<Stored>) -> Result<Self, Error> {
        self = blocking(move || self.judge(links).map(|()| self)).await?;
        if self.waiting.is_empty() {
            return Ok(self);
        }
        if !self.result.dry_run {
            return publisher.in_slices(self, |tx, editor| editor.save_next(tx)).await;
        }
        let rehearsed = publisher.store.read(move |db| {
            while let Some(edited) = self.waiting.pop() {
                let outcome = edited.check(&self.gate, db).map(|()| self.fields(&edited));
                self.count(&edited.old.link.key, outcome)?;
            }
            Ok(self)
        });
        rehearsed.await
    }

    /// Blocks while it compiles expressions and asks Safe Browsing.
    fn judge(&mut self, links: Vec<Stored>) -> Result<(), Error> {
        let mut judged = Vec::new();
        for old in links {
            let key = old.link.key.clone();
            match Error::of_one(self.change.judge(&self.gate, &self.caller, old))? {
                Ok(Some(edited)) => judged.push(edited),
                Ok(None) => self.result.unchanged += 1,
                Err(error) => self.refuse(&key, &error),
            }
        }
        let has_new_destination =
            |it: &&Edited| destinations::added(&it.link, Some(&it.old.link)).next().is_some();
        let threats = self
            .gate
            .screen
            .threats(judged.iter().filter(has_new_destination).map(|it| -> &Draft { &it.link }))?;
        for edited in judged.into_iter().rev() {
            match threats.check(&edited.link) {
                Ok(()) => self.waiting.push(edited),
                Err(error) => self.refuse(&edited.link.key, &error),
            }
        }
        Ok(())
    }

    /// Returns false if no link was waiting.
    fn save_next(&mut self, tx: &mut Tx<'_>) -> Result<bool, Error> {
        let Some(edited) = self.waiting.pop() else { return Ok(false) };
        let key = edited.link.key.clone();
        let outcome = self.save(tx, edited);
        self.count(&key, outcome).map(|()| true)
    }

    fn save(&self, tx: &mut Tx<'_>, mut edited: Edited) -> Result<Vec<FieldChange>, Error> {
        let now = tx.link_by_id(edited.old.id)?.ok_or(Error::NotFound("link"))?;
        if now.version != edited.old.version {
            return Err(Error::Conflict(has_changed(&now)));
        }
        let fields = self.fields(&edited);
        // Spending a click makes no new version.
        if now.link.spent_clicks != edited.old.link.spent_clicks {
            let draft = Draft {
                spent_clicks: now.link.spent_clicks,
                ..edited.link.into_link().into_draft()
            };
            edited = Edited::new(&self.gate, &self.caller, now, draft)?;
        }
        edited.save(&self.gate, tx, Saver::new(&self.caller, "edit")).map(|_| fields)
    }

    fn fields(&self, edited: &Edited) -> Vec<FieldChange> {
        let is_listed = self.result.changes.len() < LISTED_MAX;
        if is_listed { difference::fields(&edited.old.link, &edited.link) } else { Vec::new() }
    }

    fn count(&mut self, key: &Key, outcome: Result<Vec<FieldChange>, Error>) -> Result<(), Error> {
        match Error::of_one(outcome)? {
            Ok(fields) => {
                self.result.changed += 1;
                if self.result.changes.len() < LISTED_MAX {
                    let short_url = self.gate.public_url.short_url(key);
                    self.result.changes.push(ChangedLink {
                        short_code: short_code(key),
                        short_url,
                        fields,
                    });
                }
            }
            Err(error) => self.refuse(key, &error),
        }
        Ok(())
    }

    pub fn refuse(&mut self, key: &Key, error: &Error) {
        self.result.failed += 1;
        if self.result.refused.len() < LISTED_MAX {
            self.result.refused.push(RefusedLink {
                short_code: short_code(key),
                short_url: self.gate.public_url.short_url(key),
                reason: error.to_string(),
            });
        }
    }
}
