//! The parts of the OpenAPI document that all routes share.

use crate::error::Problem;
use serde_json::{Value, json};
use utoipa::OpenApi;

/// `POST /api/v1/shorten` is the same as `POST /api/v1/links`, and `/api/v1/urls` the same as
/// `/api/v1/links`. With the header `Carom-Owner: NAME`, an admin acts as an editor of that owner.
#[derive(OpenApi)]
#[openapi(info(title = "carom"), components(schemas(Problem, crate::links::import::OnConflict)))]
struct Outline;

const PROBLEMS: [(&str, &str); 10] = [
    ("400", "The request is malformed"),
    ("401", "The key or the token is missing, unknown, revoked or expired"),
    ("403", "The caller's role, domains or quota do not allow it"),
    ("404", "There is no such thing, or it is another owner's"),
    ("409", "It conflicts with what exists"),
    ("412", "The link does not have the version in If-Match"),
    ("413", "The body is too large"),
    ("422", "A value is refused"),
    ("429", "The rate limit is used up; see Retry-After"),
    (
        "503",
        "The store or the lease is out of order, and nothing was changed unless the answer says so; see Retry-After",
    ),
];

pub fn outline() -> utoipa::openapi::OpenApi {
    Outline::openapi()
}

/// Adds the key and the errors to every operation.
pub fn finish(described: utoipa::openapi::OpenApi) -> Value {
    let mut document = json!(described);
    document["components"]["securitySchemes"] = json!({"key": {"type": "http", "scheme": "bearer", "description": "An API key, or a JWT of the OpenID Connect provider"}});
    document["security"] = json!([{"key": []}]);
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for (method, operation) in paths.filter_map(Value::as_object_mut).flatten() {
        give_files_a_schema(operation);
        let mut parameters = operation["parameters"].as_array().into_iter().flatten();
        let is_conditional = parameters.any(|parameter| parameter["name"] == "If-Match");
        let can_come = |status: &str| match status {
            "409" | "413" => method != "get",
            "412" => is_conditional,
            _ => true,
        };
        for (status, description) in PROBLEMS.into_iter().filter(|(status, _)| can_come(status)) {
            let content = json!({"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}});
            operation["responses"][status] =
                json!({"description": description, "content": content});
        }
    }
    document
}

/// Generators of clients leave out an operation whose body has none.
fn give_files_a_schema(operation: &mut Value) {
    for pointer in ["/requestBody/content", "/responses/200/content"] {
        let media = operation.pointer_mut(pointer).and_then(Value::as_object_mut);
        for medium in media.into_iter().flat_map(|media| media.values_mut()) {
            if medium["schema"].is_null() {
                medium["schema"] = json!({"type": "string", "format": "binary"});
            }
        }
    }
}
