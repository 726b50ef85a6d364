//! Sign-ins, of which only the hash of the cookie is kept.

use super::{
    Db, tables,
    value::{Row, json, params},
};
use crate::Error;
use serde::{Deserialize, Serialize};

/// A further sign-in ends the oldest.
const HOLDERS_SESSIONS_MAX: usize = 100;
const ENDED_AT_ONCE: usize = 100;

/// Someone whom the OpenID Connect provider vouches for.
#[derive(Clone, Debug, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Person {
    /// The provider's URL.
    pub issuer: String,
    /// What the provider knows them by. It never changes, unlike the name.
    pub subject: String,
    /// Their e-mail address or their name, as the provider gave it then.
    pub name: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Holder {
    /// By its hash, so that revoking it ends the session too.
    Key([u8; 32]),
    Person {
        person: Person,
        groups: Vec<String>,
    },
}

pub struct Session {
    pub sha256: [u8; 32],
    pub holder_id: String,
    pub holder: Holder,
    pub expires_at_ms: u64,
}

impl Session {
    fn read(row: &mut Row<'_>) -> Result<Self, Error> {
        Ok(Self {
            sha256: row.take()?,
            holder_id: row.take()?,
            holder: row.take_json()?,
            expires_at_ms: row.take()?,
        })
    }
}

impl Db {
    /// Unless it has expired.
    pub fn session(&self, sha256: &[u8; 32]) -> Result<Option<Session>, Error> {
        let found = self.first(self.sql.session, params![sha256[..]], Session::read)?;
        Ok(found.filter(|session| crate::now_ms() < session.expires_at_ms))
    }

    pub fn sessions(&self) -> Result<Vec<Session>, Error> {
        let mut all = self.whole(&tables::SESSIONS, Session::read)?;
        all.retain(|session| crate::now_ms() < session.expires_at_ms);
        Ok(all)
    }

    pub fn begin_session(&self, session: &Session) -> Result<(), Error> {
        self.end_sessions_of(&session.holder_id, HOLDERS_SESSIONS_MAX - 1)?;
        self.insert_session(session)
    }

    fn insert_session(&self, session: &Session) -> Result<(), Error> {
        let Session { sha256, holder_id, holder, expires_at_ms } = session;
        self.insert(&tables::SESSIONS, params![sha256[..], holder_id, json(holder), expires_at_ms])
    }

    pub fn end_session(&self, sha256: &[u8; 32]) -> Result<(), Error> {
        self.run(self.sql.end_session, params![sha256[..]]).map(drop)
    }

    /// All but the `kept` latest. Says how many it has ended.
    pub fn end_sessions_of(&self, holder_id: &str, kept: usize) -> Result<usize, Error> {
        let all = self.all(self.sql.holders_sessions, params![holder_id], Session::read)?;
        self.end_each(all.get(kept..).unwrap_or_default())
    }

    /// Removes some that have expired, and says how many.
    pub fn end_expired_sessions(&self, now_ms: u64) -> Result<usize, Error> {
        let params = params![now_ms, ENDED_AT_ONCE];
        self.end_each(&self.all(self.sql.expired_sessions, params, Session::read)?)
    }

    fn end_each(&self, sessions: &[Session]) -> Result<usize, Error> {
        sessions.iter().try_for_each(|session| self.end_session(&session.sha256))?;
        Ok(sessions.len())
    }

    /// For a backup, which must bring back no session that has ended.
    pub(super) fn replace_sessions(&self, live: &[Session]) -> Result<(), Error> {
        self.run(self.sql.end_all_sessions, &[])?;
        live.iter().try_for_each(|session| self.insert_session(session))
    }
}
