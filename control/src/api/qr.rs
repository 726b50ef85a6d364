//! A link's QR code.

use super::{
    Shared,
    extract::{Named, Query, Which},
};
use crate::{Error, access::Caller, links, threads::blocking};
use axum::{
    extract::State,
    http::{HeaderMap, header},
    response::IntoResponse,
};
use qrcode::{Color, QrCode, render::svg};
use serde::Deserialize;

const QUIET_MODULES: usize = 4;
const PNG_MODULE_PIXELS: usize = 16;
const SIZE_MAX: u16 = 4096;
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
    /// The least width in pixels, up to 4,096. The image is as much wider as whole squares need.
    #[param(minimum = 1, maximum = 4096)]
    size: Option<u16>,
    /// That of the squares, as six hexadecimal digits. Black, by default.
    color: Option<String>,
    /// That of the rest. White, by default.
    background: Option<String>,
}

/// Red, green and blue.
type Rgb = [u8; 3];

fn rgb(name: &str, given: Option<&str>, default: Rgb) -> Result<Rgb, Error> {
    let Some(digits) = given.map(|text| text.trim_start_matches('#')) else { return Ok(default) };
    let is_hex = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let number = u32::from_str_radix(digits, 16).ok().filter(|_| is_hex);
    let refusal = || Error::Refused(format!("{name} is six hexadecimal digits, such as 0b7a62"));
    let [_, red, green, blue] = number.ok_or_else(refusal)?.to_be_bytes();
    Ok([red, green, blue])
}

struct Style {
    /// `None` leaves it to the format.
    module_pixels: Option<usize>,
    color: Rgb,
    background: Rgb,
}

impl Wanted {
    fn style(&self, code: &QrCode) -> Result<Style, Error> {
        if self.size.is_some_and(|size| !(1..=SIZE_MAX).contains(&size)) {
            return Err(Error::Refused(format!("size is from 1 to {SIZE_MAX} pixels")));
        }
        let modules = code.width() + 2 * QUIET_MODULES;
        Ok(Style {
            module_pixels: self.size.map(|size| usize::from(size).div_ceil(modules)),
            color: rgb("color", self.color.as_deref(), [0; 3])?,
            background: rgb("background", self.background.as_deref(), [255; 3])?,
        })
    }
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
    let style = wanted.style(&code)?;
    let drawn = blocking(move || {
        Ok(match wanted.format {
            Some(Image::Png) => {
                ("image/png", as_png(&code, &style).expect("a valid image, written to memory"))
            }
            _ => ("image/svg+xml", as_svg(&code, &style)),
        })
    });
    let (kind, bytes) = drawn.await?;
    let wants_file = headers.get(header::ACCEPT).is_some_and(|accepted| accepted == ANY_FILE);
    Ok(([(header::CONTENT_TYPE, if wants_file { ANY_FILE } else { kind })], bytes))
}

fn as_svg(code: &QrCode, style: &Style) -> Vec<u8> {
    let [color, background] = [style.color, style.background]
        .map(|[red, green, blue]| format!("#{red:02x}{green:02x}{blue:02x}"));
    let mut renderer = code.render();
    if let Some(pixels) = style.module_pixels {
        renderer.module_dimensions(pixels as u32, pixels as u32);
    }
    renderer
        .dark_color(svg::Color(&color))
        .light_color(svg::Color(&background))
        .build()
        .into_bytes()
}

/// It has one bit for each pixel, and a palette of two colours.
fn as_png(code: &QrCode, style: &Style) -> Result<Vec<u8>, png::EncodingError> {
    let module_pixels = style.module_pixels.unwrap_or(PNG_MODULE_PIXELS);
    let modules = code.width() + 2 * QUIET_MODULES;
    let side = modules * module_pixels;
    let inner = |module: usize| module.checked_sub(QUIET_MODULES).filter(|&at| at < code.width());
    let mut pixels = Vec::new();
    for y in 0..modules {
        let mut line = vec![0u8; side.div_ceil(8)];
        for x in 0..side {
            let place = inner(x / module_pixels).zip(inner(y));
            line[x / 8] |= u8::from(place.is_some_and(|it| code[it] == Color::Dark)) << (7 - x % 8);
        }
        pixels.extend(line.repeat(module_pixels));
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, side as u32, side as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::One);
    encoder.set_palette([style.background, style.color].concat());
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(bytes)
}
