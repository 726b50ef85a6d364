//! A link's QR code.

use super::{
    Shared,
    extract::{Named, Query, Which},
};
use crate::{Error, access::Caller, links};
use axum::{
    extract::State,
    http::{HeaderMap, header},
    response::IntoResponse,
};
use qrcode::{Color, QrCode, render::svg};
use serde::Deserialize;

const QUIET_MODULES: usize = 4;
const MODULE_PIXELS: usize = 16;
/// Generators of clients know no type for images, and leave out an answer that has only those.
const ANY_FILE: &str = "application/octet-stream";

#[derive(Clone, Copy, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Image {
    Svg,
    Png,
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wanted {
    /// SVG by default.
    #[param(inline)]
    format: Option<Image>,
}

/// Draw a link's QR code
///
/// It comes as `application/octet-stream` to a client that accepts just that.
#[utoipa::path(get, path = "/{code}/qr", operation_id = "draw_qr_code", tag = "links", security(("key" = ["reader"])), params(("code" = String, Path, description = "The link's code, percent-encoded"), Which, Wanted),
    responses((status = 200, description = "The image", content(("image/svg+xml"), ("image/png"), ("application/octet-stream")))))]
pub async fn draw(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
    Query(wanted): Query<Wanted>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Error> {
    let stored = app.store.read(move |db| links::find(db, &caller, &key)).await?;
    if stored.link.key.is_regex() {
        return Err(Error::Refused("a regex rule has no short URL to draw".into()));
    }
    let code = QrCode::new(app.gate.public_url.short_url(&stored.link.key))
        .map_err(|_| Error::Refused("the short URL is too long for a QR code".into()))?;
    let (kind, bytes) = match wanted.format {
        Some(Image::Png) => ("image/png", as_png(&code).expect("a valid image, written to memory")),
        _ => ("image/svg+xml", code.render::<svg::Color<'_>>().build().into_bytes()),
    };
    let wants_file = headers.get(header::ACCEPT).is_some_and(|accepted| accepted == ANY_FILE);
    Ok(([(header::CONTENT_TYPE, if wants_file { ANY_FILE } else { kind })], bytes))
}

fn as_png(code: &QrCode) -> Result<Vec<u8>, png::EncodingError> {
    let side = (code.width() + 2 * QUIET_MODULES) * MODULE_PIXELS;
    let module = |pixel: usize| {
        (pixel / MODULE_PIXELS).checked_sub(QUIET_MODULES).filter(|&at| at < code.width())
    };
    let shade = |at: usize| {
        if module(at % side).zip(module(at / side)).is_some_and(|place| code[place] == Color::Dark)
        {
            0
        } else {
            255
        }
    };
    let mut bytes = Vec::new();
    png::Encoder::new(&mut bytes, side as u32, side as u32)
        .write_header()?
        .write_image_data(&(0..side * side).map(shade).collect::<Vec<_>>())?;
    Ok(bytes)
}
