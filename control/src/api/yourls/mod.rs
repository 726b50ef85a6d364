//! YOURLS's API, as a layer over ours: it rewords requests and answers, and decides nothing itself.

mod actions;
mod form;
mod reply;

use super::{App, Shared, authentication};
use crate::{Error, access::Caller};
use axum::{
    extract::{Request, State},
    http::request::Parts,
    response::Response,
};
use form::Form;
use reply::Reply;

pub async fn answer(State(app): Shared, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let mut form = Form::in_query(&parts.uri);
    let reply = async {
        form.add_body(&parts.headers, body).await?;
        actions::run(&app, &caller(&app, &parts, &form).await?, &form).await
    };
    reply.await.unwrap_or_else(Reply::from).into_format(&form)
}

async fn caller(app: &App, parts: &Parts, form: &Form) -> Result<Caller, Error> {
    let given = form.get("signature").or(form.get("password")).map(str::as_bytes);
    let secret = given.or(authentication::secret(&parts.headers)).unwrap_or_default();
    authentication::by_secret(app, parts, secret).await.map_err(|error| match error {
        Error::Unauthorized if form.get("timestamp").is_some() => {
            Error::BadCredentials("carom keeps only a key's hash, so it cannot check a signature with a timestamp; send the key itself".into())
        }
        Error::Unauthorized => Error::BadCredentials("send a carom API key as signature".into()),
        other => other,
    })
}
