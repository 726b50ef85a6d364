//! A browser's way to the OpenID Connect provider and back.

use super::{
    App, Shared, authentication,
    extract::Query,
    session::{self, Cookie, SetCookie},
};
use crate::{
    Error,
    access::sha256,
    people::{self, Attempt, Member, Provider},
    store::{Actor, Holder},
};
use axum::{
    Json,
    extract::State,
    http::{HeaderMap, header},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Duration;

pub const CALLBACK: &str = "/api/v1/session/callback";
/// It has to come along on the way back from the provider, which `Strict` would not let it.
const ATTEMPT: Cookie = Cookie {
    name: "carom_sign_in",
    attributes: "Path=/api/v1/session; HttpOnly; SameSite=Lax",
    lifetime: Duration::from_mins(15),
};

fn provider(app: &App) -> Result<&Provider, Error> {
    app.provider.as_ref().ok_or(Error::NotFound("provider; control has no --oidc-issuer"))
}

/// The provider sends nobody to a URL that is not registered with it, so `Host` needs no trust.
fn callback_url(app: &App, headers: &HeaderMap) -> String {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    app.config.dashboard_url.clone().unwrap_or(format!("http://{host}")) + CALLBACK
}

/// What the dashboard offers besides a key.
pub async fn methods(State(app): Shared) -> Json<Value> {
    Json(json!({"oidc": app.provider.is_some()}))
}

pub async fn start(State(app): Shared, headers: HeaderMap) -> Response {
    let begun = async {
        let (url, Attempt { state, nonce, verifier }) =
            provider(&app)?.begin(&callback_url(&app, &headers)).await?;
        let cookie = ATTEMPT.set(&[state, nonce, verifier].join("."), &app, &headers);
        Ok(([cookie], Redirect::to(&url)).into_response())
    };
    begun.await.unwrap_or_else(for_people)
}

#[derive(Deserialize)]
pub struct Answer {
    state: Option<String>,
    code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
}

pub async fn callback(
    State(app): Shared,
    Query(answer): Query<Answer>,
    headers: HeaderMap,
) -> Response {
    match finish(&app, answer, &headers).await {
        Ok(session) => {
            (AppendHeaders([session, ATTEMPT.set("", &app, &headers)]), Redirect::to("/"))
                .into_response()
        }
        Err(error) => for_people(error),
    }
}

fn attempt_with(state: &str, headers: &HeaderMap) -> Option<Attempt> {
    let [ours, nonce, verifier] =
        Vec::from_iter(ATTEMPT.read(headers)?.split('.')).try_into().ok()?;
    // Hashes are compared, so that the time this takes tells nothing.
    (sha256(ours) == sha256(state)).then(|| Attempt {
        state: ours.into(),
        nonce: nonce.into(),
        verifier: verifier.into(),
    })
}

async fn finish(app: &App, answer: Answer, headers: &HeaderMap) -> Result<SetCookie, Error> {
    let provider = provider(app)?;
    let attempt =
        answer.state.and_then(|state| attempt_with(&state, headers)).ok_or_else(|| {
            Error::BadCredentials(
                "its state is not that of a sign-in which this browser has begun lately".into(),
            )
        })?;
    let code = answer.code.ok_or_else(|| {
        Error::BadCredentials(format!(
            "the provider answers {:.100?}",
            answer.error.unwrap_or_default()
        ))
    })?;
    let member =
        provider.finish(&callback_url(app, headers), attempt, code, answer.iss.as_deref()).await?;
    let rights = authentication::rights_of(app, &member, None)?;
    authentication::check_not_deleted(app, &rights.owner).await?;
    let Member { person, groups } = member;
    let id = people::id_of(&person);
    let actor = Actor { key_id: id.clone(), person: Some(person.clone()), trace_id: None };
    let detail = format!("{} of {}", rights.role.name(), rights.owner);
    app.store.write(move |tx| tx.audit(&actor, "sign in", None, &detail)).await?;
    session::open(app, id, Holder::Person { person, groups }, headers).await
}

/// A person reads this in a browser, and no program does.
fn for_people(error: Error) -> Response {
    tracing::warn!("a sign-in has failed: {error}");
    (
        error.status(),
        format!("Signing in has failed: {error}.\n\nOpen the dashboard again to start anew.\n"),
    )
        .into_response()
}
