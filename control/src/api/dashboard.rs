//! The dashboard's files, which are part of the binary.

use crate::access::sha256;
use axum::{
    Router,
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
    routing::get,
};
use base64::{Engine, prelude::BASE64_STANDARD};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../web/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files!(
    "clicks/range.js",
    "clicks/ranking.js",
    "clicks/timeline.js",
    "clicks/variants.js",
    "clicks/view.js",
    "core/actions.js",
    "core/address.js",
    "core/api.js",
    "core/choices.js",
    "core/dialog.js",
    "core/dom.js",
    "core/fields.js",
    "core/filters.js",
    "core/form.js",
    "core/format.js",
    "core/messages.js",
    "core/paged.js",
    "core/panel.js",
    "core/session.js",
    "files/outcome.js",
    "files/reading.js",
    "icon.svg",
    "index.html",
    "links/actions.js",
    "links/bulk.js",
    "links/conditions.js",
    "links/editor.js",
    "links/labels.js",
    "links/list.js",
    "links/model.js",
    "links/qr.js",
    "links/routes.js",
    "links/trial.js",
    "links/utm.js",
    "main.js",
    "pages/abuse.js",
    "pages/audit.js",
    "pages/domains.js",
    "pages/engines.js",
    "pages/export.js",
    "pages/import.js",
    "pages/keys.js",
    "pages/link.js",
    "pages/links.js",
    "pages/new.js",
    "pages/overview.js",
    "pages/owners.js",
    "pages/reference.js",
    "pages/rules.js",
    "pages/syncs.js",
    "pages/tags.js",
    "pages/webhooks.js",
    "report.html",
    "report.js",
    "style.css"
);

pub fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let mut router = Router::new();
    for &(name, content) in FILES {
        let (path, kind) = match name.rsplit('.').next() {
            Some("html") => (
                format!("/{}", name.trim_end_matches(".html").trim_end_matches("index")),
                "text/html; charset=utf-8",
            ),
            Some("css") => (format!("/web/{name}"), "text/css; charset=utf-8"),
            Some("svg") => (format!("/web/{name}"), "image/svg+xml"),
            _ => (format!("/web/{name}"), "text/javascript; charset=utf-8"),
        };
        let tag = format!("\"{}\"", BASE64_STANDARD.encode(&sha256(content)[..12]));
        let headers = [
            (header::CONTENT_TYPE, kind),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::REFERRER_POLICY, "same-origin"),
            (header::CACHE_CONTROL, "no-cache"),
        ];
        let answer = async move |request: HeaderMap| {
            let is_known = request.get(header::IF_NONE_MATCH).is_some_and(|known| *known == tag);
            let tag = [(header::ETAG, tag)];
            if is_known {
                (StatusCode::NOT_MODIFIED, headers, tag).into_response()
            } else {
                (headers, tag, content).into_response()
            }
        };
        router = router.route(&path, get(answer));
    }
    router
}
