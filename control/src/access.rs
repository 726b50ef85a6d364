//! Who is calling, and what they may do.

use crate::{
    Error,
    mint::code::{base62, unguessable},
    store::{Actor, ApiKey, Filter, Role, Store, Stored},
};
use sha2::{Digest, Sha256};
use std::{
    collections::HashMap,
    sync::{Arc, RwLock},
};

pub const ANONYMOUS: &str = "anonymous";
/// The owner of the first key, and of those that are never stored.
pub const FIRST_OWNER: &str = "admin";
/// The id of the admin key for this machine's commands, which is never stored.
pub const LOCAL: &str = "local";

/// A key has too many random bits to guess, so a fast hash is enough.
pub fn sha256(bytes: impl AsRef<[u8]>) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

/// Letters and digits that stand for `text`, and fit where the id of a key does.
pub fn short_digest(text: &str) -> String {
    base62(u128::from_le_bytes(sha256(text).as_chunks().0[0]), 20)
}

/// The id under which idempotent answers are kept for the callers who act for `owner` without one
/// of its API keys: people, and admins who send `Carom-Owner`.
pub fn deputies_id(owner: &str) -> String {
    format!("owner_{}", short_digest(owner))
}

pub fn new_secret() -> String {
    format!("carom_{}", unguessable())
}

pub fn new_key(
    secret: &str,
    name: &str,
    owner: &str,
    role: Role,
    rate_limit: Option<u32>,
) -> ApiKey {
    let id = base62(u128::from_le_bytes(crate::random()), 8);
    ApiKey {
        id,
        sha256: sha256(secret),
        name: name.into(),
        owner: owner.into(),
        role,
        rate_limit,
        created_at_ms: crate::now_ms(),
        revoked_at_ms: None,
        domains: None,
        expires_at_ms: None,
    }
}

/// The keys in force, held in memory.
pub struct Keyring {
    /// The keys that last as long as the process, and are never stored.
    own: Vec<ApiKey>,
    by_hash: RwLock<HashMap<[u8; 32], Arc<ApiKey>>>,
    /// Keeps an older reading from overwriting a newer one.
    reloading: tokio::sync::Mutex<()>,
}

impl Keyring {
    pub fn new(own: Vec<ApiKey>) -> Self {
        Self { own, by_hash: RwLock::default(), reloading: Default::default() }
    }

    pub async fn reload(&self, store: &Store) -> Result<(), Error> {
        let _reloading = self.reloading.lock().await;
        let keys = store.read(|db| db.keys()).await?.into_iter().chain(self.own.iter().cloned());
        let in_force = keys
            .filter(|key| key.revoked_at_ms.is_none())
            .map(|key| (key.sha256, Arc::new(key)))
            .collect();
        *self.by_hash.write().expect("no holder panics") = in_force;
        Ok(())
    }

    pub fn find(&self, hash: &[u8; 32]) -> Option<Arc<ApiKey>> {
        self.by_hash.read().expect("no holder panics").get(hash).cloned()
    }
}

/// What a key or a person may do, and for whom.
#[derive(Clone)]
pub struct Rights {
    pub name: String,
    pub owner: String,
    pub role: Role,
    /// The only domains that may be used. The empty name is that of links with no domain.
    pub domains: Option<Vec<String>>,
    /// `None` for a person, and for an admin who acts for an owner.
    pub key_sha256: Option<[u8; 32]>,
}

impl Rights {
    pub fn of(key: &ApiKey) -> Self {
        Self {
            name: key.name.clone(),
            owner: key.owner.clone(),
            role: key.role,
            domains: key.domains.clone(),
            key_sha256: Some(key.sha256),
        }
    }
}

#[derive(Clone)]
pub struct Caller {
    /// `None` for an anonymous caller.
    pub rights: Option<Arc<Rights>>,
    pub actor: Actor,
}

impl Caller {
    pub fn owner(&self) -> &str {
        self.rights.as_ref().map_or(ANONYMOUS, |rights| &rights.owner)
    }

    pub fn is_anonymous(&self) -> bool {
        self.rights.is_none()
    }

    pub fn is_admin(&self) -> bool {
        self.rights.as_ref().is_some_and(|rights| rights.role == Role::Admin)
    }

    /// An admin has every role, and an editor can read.
    pub fn needs(&self, needed: Role) -> Result<(), Error> {
        let role = self.rights.as_ref().ok_or(Error::Unauthorized)?.role;
        if role == needed || role == Role::Admin || (role, needed) == (Role::Editor, Role::Reader) {
            return Ok(());
        }
        Err(Error::Forbidden(format!(
            "this needs a key with the {} role, and this one has the {} role",
            needed.name(),
            role.name()
        )))
    }

    fn domains(&self) -> Option<&[String]> {
        self.rights.as_ref()?.domains.as_deref()
    }

    /// A key that is limited to one domain need not name it.
    pub fn sole_domain(&self) -> Option<&str> {
        let [domain] = self.domains()? else { return None };
        Some(domain.as_str()).filter(|domain| !domain.is_empty())
    }

    pub fn may_use(&self, domain: &str) -> bool {
        self.domains().is_none_or(|all| all.iter().any(|it| it == domain))
    }

    /// For what spans all of an owner's domains.
    pub fn needs_all_domains(&self) -> Result<(), Error> {
        match self.domains() {
            Some(_) => {
                Err(Error::Forbidden("this needs a key that is not limited to domains".into()))
            }
            None => Ok(()),
        }
    }

    /// Whether it may see and change what `owner` has.
    pub fn speaks_for(&self, owner: &str) -> bool {
        self.is_admin() || owner == self.owner()
    }

    pub fn sees(&self, stored: &Stored) -> bool {
        self.speaks_for(stored.owner()) && self.may_use(stored.link.key.domain())
    }

    /// The owner whose things a listing holds; `None` is every owner.
    pub fn scope(&self, asked: Option<String>) -> Result<Option<String>, Error> {
        match asked {
            _ if self.is_admin() => Ok(asked),
            Some(other) if other != self.owner() => {
                Err(Error::Forbidden("only an admin can name another owner".into()))
            }
            _ => Ok(Some(self.owner().into())),
        }
    }

    /// All the links that it sees, or those of the owner that it has `asked` for.
    pub fn filter(&self, asked: Option<String>) -> Result<Filter, Error> {
        let within = self.domains().map(<[_]>::to_vec);
        Ok(Filter { owner: self.scope(asked)?, within, ..Filter::default() })
    }

    /// The id under which the answers to its requests with an `Idempotency-Key` are kept.
    pub fn answers_id(&self) -> String {
        match &self.rights {
            Some(rights) if rights.key_sha256.is_none() => deputies_id(&rights.owner),
            _ => self.actor.key_id.clone(),
        }
    }
}
