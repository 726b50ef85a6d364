//! `Idempotency-Key`: the first answer commits with its change, and a repeat gets it again.

use crate::{
    Error,
    access::{Caller, sha256},
    store::{Remembered, Tx},
};
use axum::{
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use carom_link::PasswordHash;
use serde_json::Value;
use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

const NAME_BYTES_MAX: usize = 255;

/// An API key's id and its Idempotency-Key.
type Scoped = (String, Vec<u8>);

#[derive(Clone, Default)]
pub struct Running(Arc<Mutex<HashSet<Scoped>>>);

/// A request's Idempotency-Key, which no other request can have while this is held.
pub struct Held {
    running: Running,
    scoped: Scoped,
}

impl Running {
    /// `None` if the request has none.
    pub fn hold(&self, caller: &Caller, headers: &HeaderMap) -> Result<Option<Held>, Error> {
        let Some(name) = headers.get("idempotency-key") else { return Ok(None) };
        if !(1..=NAME_BYTES_MAX).contains(&name.len()) {
            return Err(Error::Malformed(format!(
                "Idempotency-Key has 1 to {NAME_BYTES_MAX} bytes"
            )));
        }
        let scoped = (caller.answers_id(), name.as_bytes().to_vec());
        if !self.0.lock().expect("no holder panics").insert(scoped.clone()) {
            return Err(Error::Conflict(
                "a request with this Idempotency-Key is still running".into(),
            ));
        }
        Ok(Some(Held { running: self.clone(), scoped }))
    }
}

impl Held {
    /// For the password of the link at `position`. A repeat gets the same salt, and so the same hash
    /// if it has the same password.
    pub fn salt(&self, request_sha256: [u8; 32], position: usize) -> [u8; 16] {
        let (key_id, name) = &self.scoped;
        let position = (position as u64).to_be_bytes();
        let parts = [&sha256(key_id)[..], &sha256(name), &request_sha256, &position];
        sha256(parts.concat()).as_chunks().0[0]
    }

    /// A long request commits in parts, and each part's answer is kept under the number of links
    /// before it. No header can hold the NUL that starts such a name.
    pub fn part(&self, request_sha256: [u8; 32], links_before: usize) -> Once {
        let (key_id, name) = self.scoped.clone();
        let name = match links_before as u64 {
            0 => name,
            count => [&[0][..], &sha256(name), &count.to_be_bytes()].concat(),
        };
        Once { key_id, name, request_sha256, is_first_part: links_before == 0 }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.running.0.lock().expect("no holder panics").remove(&self.scoped);
    }
}

/// Where one answer is kept.
pub struct Once {
    key_id: String,
    name: Vec<u8>,
    request_sha256: [u8; 32],
    is_first_part: bool,
}

impl Once {
    pub fn recall(&self, tx: &Tx<'_>) -> Result<Option<Answer>, Error> {
        match tx.recall(&self.key_id, &self.name)? {
            Some(first) if first.request_sha256 == self.request_sha256 => Ok(Some(Answer {
                status: StatusCode::from_u16(first.status).unwrap_or_default(),
                json: first.answer,
                is_replayed: true,
            })),
            Some(_) if self.is_first_part => {
                Err(Error::Refused("this Idempotency-Key was used with another body".into()))
            }
            _ => Ok(None),
        }
    }

    pub fn remember(&self, tx: &Tx<'_>, answer: &Answer) -> Result<(), Error> {
        let first = Remembered {
            request_sha256: self.request_sha256,
            status: answer.status.as_u16(),
            answer: answer.json.clone(),
        };
        tx.remember(&self.key_id, &self.name, &first)
    }
}

/// Gives the kept answer if there is one, and otherwise keeps that of `work`.
pub fn at_most_once(
    once: Option<Once>,
    tx: &mut Tx<'_>,
    work: impl FnOnce(&mut Tx<'_>) -> Result<Answer, Error>,
) -> Result<Answer, Error> {
    let Some(once) = once else { return work(tx) };
    if let Some(first) = once.recall(tx)? {
        return Ok(first);
    }
    let answer = work(tx)?;
    once.remember(tx, &answer).map(|()| answer)
}

/// The text of a link that goes into a request's digest. Spacing and the order of members do not
/// make another request. The password is left out, since a fast digest of it would be easy to guess.
pub fn canonical(link: &[u8]) -> Result<String, Error> {
    let mut link = super::extract::parse::<Value>(link)?;
    if let Some(password) = link.get_mut("password").filter(|password| password.is_string()) {
        *password = true.into();
    }
    Ok(link.to_string())
}

/// Makes a request's digest depend on a password, by way of its slow hash.
pub fn add_password(request_sha256: [u8; 32], hash: &PasswordHash) -> [u8; 32] {
    sha256([&request_sha256, hash.as_str().as_bytes()].concat())
}

pub struct Answer {
    pub status: StatusCode,
    pub json: Vec<u8>,
    pub is_replayed: bool,
}

impl Answer {
    pub fn new(status: StatusCode, body: &impl serde::Serialize) -> Self {
        let json = serde_json::to_vec(body).expect("plain fields, written to memory");
        Self { status, json, is_replayed: false }
    }
}

impl IntoResponse for Answer {
    fn into_response(self) -> Response {
        let replay = self.is_replayed.then_some([("idempotency-replayed", "true")]);
        (self.status, [(header::CONTENT_TYPE, "application/json")], replay, self.json)
            .into_response()
    }
}
