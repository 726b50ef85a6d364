//! `Idempotency-Key`: the first answer commits with its change, and a repeat gets it again.

use crate::{
    Error,
    access::{Caller, sha256},
    app::App,
    store::{Remembered, Tx},
};
use axum::{
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

const NAME_BYTES_MAX: usize = 255;

/// An API key's id and its Idempotency-Key.
type Scoped = (String, Vec<u8>);

#[derive(Default)]
pub struct Running(Mutex<HashSet<Scoped>>);

/// A request that runs at most once for its Idempotency-Key, if it has one.
pub struct Once<'a> {
    app: &'a Arc<App>,
    named: Option<(Scoped, [u8; 32])>,
}

impl<'a> Once<'a> {
    pub fn begin(
        app: &'a Arc<App>,
        caller: &Caller,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Self, Error> {
        let Some(name) = headers.get("idempotency-key") else {
            return Ok(Self { app, named: None });
        };
        if !(1..=NAME_BYTES_MAX).contains(&name.len()) {
            return Err(Error::Malformed(format!(
                "Idempotency-Key has 1 to {NAME_BYTES_MAX} bytes"
            )));
        }
        // Spacing and the order of members do not make another request.
        let request = sha256(super::extract::parse::<serde_json::Value>(body)?.to_string());
        let scoped = (caller.actor.key_id.clone(), name.as_bytes().to_vec());
        if !app.api.running.0.lock().expect("no holder panics").insert(scoped.clone()) {
            return Err(Error::Conflict(
                "a request with this Idempotency-Key is still running".into(),
            ));
        }
        Ok(Self { app, named: Some((scoped, request)) })
    }

    /// `work` gives the status and the JSON of the answer.
    pub async fn run(
        self,
        work: impl FnOnce(&App, &mut Tx<'_>) -> Result<(StatusCode, Vec<u8>), Error> + Send + 'static,
    ) -> Result<Response, Error> {
        let named = self.named.clone();
        let changed = self.app.change(move |app, tx| {
            let Some(((key_id, name), request_sha256)) = named else {
                return Ok((work(app, tx)?, false));
            };
            let earlier = tx.recall(&key_id, &name)?;
            let replayed = earlier.is_some();
            let first = match earlier {
                Some(first) if first.request_sha256 == request_sha256 => first,
                Some(_) => {
                    return Err(Error::Refused(
                        "this Idempotency-Key was used with another body".into(),
                    ));
                }
                None => {
                    let (status, answer) = work(app, tx)?;
                    let first = Remembered { request_sha256, status: status.as_u16(), answer };
                    tx.remember(&key_id, &name, &first).map(|()| first)?
                }
            };
            Ok(((StatusCode::from_u16(first.status).unwrap_or_default(), first.answer), replayed))
        });
        let ((status, answer), replayed) = changed.await?;
        let replay = replayed.then_some([("idempotency-replayed", "true")]);
        Ok((status, [(header::CONTENT_TYPE, "application/json")], replay, answer).into_response())
    }
}

impl Drop for Once<'_> {
    fn drop(&mut self) {
        if let Some((scoped, _)) = &self.named {
            self.app.api.running.0.lock().expect("no holder panics").remove(scoped);
        }
    }
}
