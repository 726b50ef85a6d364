//! Erasing one link, or all of an owner's, from the store.

use crate::{
    Error,
    access::{ANONYMOUS, FIRST_OWNER, LOCAL, deputies_id},
    publisher::Publisher,
    store::{Actor, Cursor, Erased, Filter, Priority, Role, Store, Stored, Tx},
};
use carom_loader::dates::format_ms;
use std::sync::Arc;

pub enum Subject {
    Link(Box<Stored>),
    Owner(String),
}

impl Subject {
    /// Its links, deleted ones too.
    pub fn filter(owner: &str) -> Filter {
        Filter { owner: Some(owner.into()), ..Filter::everything() }
    }

    fn owner(&self) -> &str {
        match self {
            Self::Link(stored) => stored.owner(),
            Self::Owner(owner) => owner,
        }
    }

    /// The text by which to find the subject in the answers kept for an `Idempotency-Key`: a member
    /// of a link's JSON that never changes.
    fn mark_in_answers(&self) -> String {
        let (member, value) = match self {
            Self::Link(stored) => {
                ("created_at", format_ms(stored.link.created_at_ms.unwrap_or_default()))
            }
            Self::Owner(owner) => ("owner", owner.clone()),
        };
        format!("\"{member}\":{}", serde_json::Value::from(value))
    }
}

struct Erasure {
    actor: Actor,
    subject: Subject,
    /// `None` once the last link is done.
    next: Option<Cursor>,
    erased: Erased,
}

fn erase_link(tx: &mut Tx<'_>, erasure: &mut Erasure, stored: &Stored) -> Result<(), Error> {
    tx.forget_history(stored.id)?;
    erasure.erased.add(stored);
    super::delete(tx, &erasure.actor, "erase", stored)
}

fn step(tx: &mut Tx<'_>, erasure: &mut Erasure) -> Result<bool, Error> {
    let Some(cursor) = erasure.next.take() else { return Ok(false) };
    let links = match &erasure.subject {
        Subject::Link(stored) => Vec::from_iter(tx.link_by_id(stored.id)?),
        Subject::Owner(owner) => {
            let page = tx.links(&Subject::filter(owner), cursor)?;
            erasure.next = page.next;
            page.links
        }
    };
    for (at, stored) in links.iter().enumerate() {
        erase_link(tx, erasure, stored)?;
        if tx.is_full() && at + 1 < links.len() {
            erasure.next = Some(Cursor::After(stored.id));
            break;
        }
    }
    Ok(erasure.next.is_some())
}

/// Each step can be repeated, so one that broke off is finished by running it again.
pub async fn erase(
    publisher: &Publisher,
    actor: Actor,
    subject: Subject,
) -> Result<Arc<Erased>, Error> {
    let erasure = Erasure { actor, subject, next: Some(Cursor::OLDEST), erased: Erased::default() };
    let Erasure { subject, erased, .. } = publisher.in_slices(erasure, step).await?;
    let erased = Arc::new(erased);
    let key = match &subject {
        Subject::Link(stored) => Some(&stored.link.key),
        Subject::Owner(_) => None,
    };
    super::sets::erase(publisher, subject.owner(), key).await?;
    if erased.ids.is_empty() {
        return Ok(erased);
    }
    let store = &publisher.store;
    erase_kept_answers(store, &subject).await?;
    store.erase_events(subject.owner(), Some(&erased.ids)).await?;
    store.erase_from_feed(erased.clone()).await?;
    let end = publisher.change(Priority::Ordinary, |tx| {
        tx.end_erasure();
        Ok(())
    });
    end.await?;
    store.empty_log().await.map(|()| erased)
}

/// Removes the subject from the answers kept for every caller who could have made its links.
async fn erase_kept_answers(store: &Store, subject: &Subject) -> Result<(), Error> {
    let keys = store.read(|db| db.keys()).await?;
    // An admin can make links for any owner.
    let keys =
        keys.into_iter().filter(|key| key.owner == subject.owner() || key.role == Role::Admin);
    let mut ids: Vec<String> = keys.map(|key| key.id).collect();
    ids.extend([LOCAL.into(), deputies_id(subject.owner()), deputies_id(FIRST_OWNER)]);
    if subject.owner() == ANONYMOUS {
        ids.push(ANONYMOUS.into());
    }
    for id in ids {
        store.erase_answers(&id, &subject.mark_in_answers()).await?;
    }
    Ok(())
}
