//! Holding each route to what its OpenAPI description says.
//!
//! `security(("key" = ["editor"]))` on a handler names the role that it needs. A `()` ahead of that
//! lets callers with no key in where `--anonymous` does, and `security(())` alone is public. A
//! handler that says nothing keeps control from starting.

use super::App;
use crate::{Error, store::Role};
use axum::{
    extract::Request,
    http::HeaderValue,
    middleware::{self, Next},
    response::Response,
    routing::MethodRouter,
};
use serde_json::{Value, json};
use std::sync::Arc;
use utoipa_axum::router::UtoipaMethodRouter;

const IGNORED_PARAMETERS: &str = "carom-ignored-parameters";
const DRY_RUN: &str = "dry_run";
const IGNORED_NAMED_MAX: usize = 20;
const IGNORED_NAME_BYTES_MAX: usize = 100;

#[derive(Clone, Copy)]
pub enum Needs {
    Nothing,
    Role(Role),
    RoleOrAnonymous(Role),
}

struct Rules {
    needs: Needs,
    /// The names that its query may have.
    parameters: Vec<String>,
}

impl Rules {
    fn of(operation: &Value) -> Self {
        let role = |requirement: &Value| requirement["key"][0].as_str().and_then(Role::named);
        let is_empty = |requirement: &Value| *requirement == json!({});
        let needs = match operation["security"].as_array().map(Vec::as_slice) {
            Some([none]) if is_empty(none) => Some(Needs::Nothing),
            Some([none, key]) if is_empty(none) => role(key).map(Needs::RoleOrAnonymous),
            Some([key]) => role(key).map(Needs::Role),
            _ => None,
        };
        let needs = needs.unwrap_or_else(|| panic!("{} names no role", operation["operationId"]));
        let all = operation["parameters"].as_array().into_iter().flatten();
        let in_query = all.filter(|parameter| parameter["in"] == "query");
        let parameters =
            in_query.filter_map(|parameter| parameter["name"].as_str()).map(Into::into);
        Self { needs, parameters: parameters.collect() }
    }

    /// Whether the query asks for a dry run that the route does not have. Ignoring that parameter
    /// would make the very change that the caller only wants to see.
    fn lacks_dry_run(&self, query: &str) -> bool {
        let mut pairs = url::form_urlencoded::parse(query.as_bytes());
        pairs.any(|(name, value)| name == DRY_RUN && value != "false")
            && !self.parameters.iter().any(|known| known == DRY_RUN)
    }

    /// The unknown parameters, for a header of the answer. A misspelt filter would otherwise pass
    /// for one that everything matches.
    fn ignored(&self, query: &str) -> Option<HeaderValue> {
        let names = url::form_urlencoded::parse(query.as_bytes()).map(|(name, _)| name);
        let unknown = names.filter(|name| !self.parameters.iter().any(|known| known == name));
        let encode = |name: &str| {
            let start = &name[..name.floor_char_boundary(IGNORED_NAME_BYTES_MAX)];
            url::form_urlencoded::byte_serialize(start.as_bytes()).collect()
        };
        let named: Vec<String> =
            unknown.take(IGNORED_NAMED_MAX).map(|name| encode(&name)).collect();
        HeaderValue::from_str(&named.join(", ")).ok().filter(|_| !named.is_empty())
    }
}

/// For the result of `routes!` with one handler.
pub fn described(
    app: &Arc<App>,
    route: UtoipaMethodRouter<Arc<App>>,
) -> UtoipaMethodRouter<Arc<App>> {
    let (schemas, paths, handler) = route;
    let item = json!(paths.paths.values().next());
    let operations: Vec<_> = item.as_object().into_iter().flat_map(|item| item.values()).collect();
    let [operation] = operations[..] else { panic!("{item} is not one operation") };
    (schemas, paths, guard(app, Rules::of(operation), handler))
}

/// For a route that the OpenAPI document leaves out.
pub fn undescribed(
    app: &Arc<App>,
    needs: Needs,
    handler: MethodRouter<Arc<App>>,
) -> MethodRouter<Arc<App>> {
    guard(app, Rules { needs, parameters: Vec::new() }, handler)
}

fn guard(app: &Arc<App>, rules: Rules, handler: MethodRouter<Arc<App>>) -> MethodRouter<Arc<App>> {
    let shared = Arc::new((app.clone(), rules));
    handler.route_layer(middleware::from_fn(move |request, next| {
        let shared = shared.clone();
        async move { admit(&shared.0, &shared.1, request, next).await }
    }))
}

async fn admit(app: &App, rules: &Rules, request: Request, next: Next) -> Result<Response, Error> {
    let (mut parts, body) = request.into_parts();
    if let Needs::Role(role) | Needs::RoleOrAnonymous(role) = rules.needs {
        let caller = super::authentication::caller(app, &parts).await?;
        if !caller.is_anonymous() || matches!(rules.needs, Needs::Role(_)) {
            caller.needs(role)?;
        }
        parts.extensions.insert(caller);
    }
    let query = parts.uri.query().unwrap_or_default();
    if !parts.method.is_safe() && rules.lacks_dry_run(query) {
        let cause = "this route takes no dry_run in its query, so nothing was done";
        return Err(Error::Malformed(cause.into()));
    }
    let ignored = rules.ignored(query);
    let mut response = next.run(Request::from_parts(parts, body)).await;
    if let Some(ignored) = ignored {
        response.headers_mut().insert(IGNORED_PARAMETERS, ignored);
    }
    Ok(response)
}
