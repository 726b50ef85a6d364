//! Webhooks, and the log of their deliveries.

use super::{
    Db, EventType, Tx, tables,
    value::{Row, json, params},
};
use crate::Error;
use serde::{Deserialize, Serialize};

const DELIVERIES_KEPT: u64 = 100;
/// The setting that changes with any webhook's settings.
const REVISION: &str = "webhooks' revision";

#[derive(Clone)]
pub struct Webhook {
    pub id: String,
    pub owner: String,
    pub settings: WebhookSettings,
    pub progress: Progress,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WebhookSettings {
    pub url: String,
    pub secret: String,
    pub types: Vec<EventType>,
    /// An admin has made it, so it gets every owner's events and its URL may be private.
    pub is_for_all_owners: bool,
    pub batch_size: u32,
    pub is_enabled: bool,
    pub created_at_ms: u64,
    /// It rises with each edit and replay, so that a delivery under way overwrites neither.
    pub revision: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    /// The events up to this one are delivered.
    pub cursor: u64,
    pub attempts: u64,
    pub replays: u64,
    pub failing: Option<Failing>,
    /// When it was last found that events had been dropped before their delivery.
    pub missed_at_ms: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Failing {
    pub since_ms: u64,
    pub retry_at_ms: u64,
    /// How many events the message had. A retry sends the same ones.
    pub events: u32,
    pub error: String,
}

/// One attempt to deliver one message.
#[derive(Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Delivery {
    /// Its `webhook-id`, which a retry repeats.
    pub message_id: String,
    /// When the attempt began.
    #[schema(format = DateTime)]
    pub at: String,
    /// How long it took.
    pub duration_ms: u64,
    /// How many events the message had.
    pub events: u32,
    /// A replay from here sends these events again.
    pub cursor: String,
    /// The status of the answer, if there was one.
    pub status: Option<u16>,
    /// Why the attempt has failed. It is null after a success.
    pub error: Option<String>,
}

impl Webhook {
    fn read(row: &mut Row<'_>) -> Result<Self, Error> {
        Ok(Self {
            id: row.take()?,
            owner: row.take()?,
            settings: row.take_json()?,
            progress: row.take_json()?,
        })
    }

    /// Whose events it gets. `None` is everyone's.
    pub fn scope(&self) -> Option<&str> {
        Some(&*self.owner).filter(|_| !self.settings.is_for_all_owners)
    }
}

impl Db {
    pub fn webhook(&self, id: &str) -> Result<Option<Webhook>, Error> {
        self.first(self.sql.webhook, params![id], Webhook::read)
    }

    /// All, or one owner's. The oldest comes first.
    pub fn webhooks(&self, owner: Option<&str>) -> Result<Vec<Webhook>, Error> {
        let mut all = match owner {
            Some(owner) => self.all(self.sql.owners_webhooks, params![owner], Webhook::read)?,
            None => self.whole(&tables::WEBHOOKS, Webhook::read)?,
        };
        all.sort_by_key(|webhook| webhook.settings.created_at_ms);
        Ok(all)
    }

    pub fn webhooks_revision(&self) -> Result<u64, Error> {
        Ok(self.setting(REVISION)?.unwrap_or(0))
    }

    /// The latest first.
    pub fn deliveries(&self, webhook_id: &str) -> Result<Vec<Delivery>, Error> {
        self.all(self.sql.deliveries, params![webhook_id], |row| row.take_json())
    }

    fn write_webhook(&self, webhook: &Webhook) -> Result<(), Error> {
        let Webhook { id, owner, settings, progress } = webhook;
        self.run(self.sql.save_webhook, params![id, owner, json(settings), json(progress)])
            .map(drop)
    }

    /// It is random, so that no restore can repeat one.
    fn note_changed_webhooks(&self) -> Result<(), Error> {
        self.save_setting(REVISION, &u64::from_le_bytes(crate::random()))
    }

    /// For a backup, whose webhooks must not come back once they are deleted, nor send again.
    pub(super) fn replace_webhooks(&self, live: &[Webhook]) -> Result<(), Error> {
        self.webhooks(None)?.iter().try_for_each(|old| self.remove_webhook(&old.id))?;
        live.iter().try_for_each(|webhook| self.write_webhook(webhook))
    }

    pub fn remove_webhook(&self, id: &str) -> Result<(), Error> {
        self.run(self.sql.drop_deliveries, params![id, u64::MAX])?;
        self.run(self.sql.remove_webhook, params![id])?;
        self.note_changed_webhooks()
    }
}

impl Tx<'_> {
    /// For a new webhook, an edit or a replay.
    pub fn save_webhook(&self, webhook: &mut Webhook) -> Result<(), Error> {
        webhook.settings.revision += 1;
        self.add_owner(&webhook.owner)?;
        self.write_webhook(webhook)?;
        self.note_changed_webhooks()
    }

    /// Logs the attempt, and saves `webhook` unless it has been changed since it was read.
    pub fn save_progress(
        &self,
        webhook: Webhook,
        delivery: Option<&Delivery>,
    ) -> Result<(), Error> {
        let Some(stored) = self.webhook(&webhook.id)? else { return Ok(()) };
        let attempts = stored.progress.attempts + u64::from(delivery.is_some());
        let is_unchanged = stored.settings.revision == webhook.settings.revision;
        let mut webhook = if is_unchanged { webhook } else { stored };
        webhook.progress.attempts = attempts;
        self.write_webhook(&webhook)?;
        let Some(delivery) = delivery else { return Ok(()) };
        let too_old = attempts.saturating_sub(DELIVERIES_KEPT);
        self.run(self.sql.drop_deliveries, params![webhook.id, too_old])?;
        self.insert(&tables::DELIVERIES, params![webhook.id, attempts, json(delivery)])
    }
}
