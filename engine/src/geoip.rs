//! Where an address is, by a database in MaxMind's format.

use crate::error::Error;
use maxminddb::{LookupResult, PathElement::Key, Reader};
use std::{cell::Cell, fmt, net::IpAddr, path::Path};

/// A prime, since an entry's offset chooses its slot, and entries tend to have the same size.
const DECODED_SLOTS: usize = 4093;

pub struct Geoip(Reader<Vec<u8>>);

/// Each part is empty where it is unknown.
#[derive(Default)]
pub struct Place<'a> {
    pub country: &'a str,
    pub city: &'a str,
}

type Found<'a> = LookupResult<'a, Vec<u8>>;

fn text<'a>(found: &Found<'a>, path: &[maxminddb::PathElement<'_>]) -> Option<&'a str> {
    found.decode_path(path).ok().flatten()
}

/// In MaxMind's layout or in a flat one.
fn country<'a>(found: &Found<'a>) -> Option<&'a str> {
    text(found, &[Key("country"), Key("iso_code")]).or_else(|| text(found, &[Key("country_code")]))
}

fn city<'a>(found: &Found<'a>) -> Option<&'a str> {
    text(found, &[Key("city"), Key("names"), Key("en")]).or_else(|| text(found, &[Key("city")]))
}

/// Two letters, in upper case.
pub fn country_code(text: &[u8]) -> Option<[u8; 2]> {
    let letters = <[u8; 2]>::try_from(text).ok()?.map(|letter| letter.to_ascii_uppercase());
    // Proxies write XX for a place that they do not know.
    (letters.iter().all(u8::is_ascii_uppercase) && letters != *b"XX").then_some(letters)
}

impl Geoip {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Reader::open_readfile(path).map(Self).map_err(|cause| {
            Error::Setup(format!("cannot read {} (--geoip): {cause}", path.display()))
        })
    }

    pub(crate) fn locate(&self, address: IpAddr) -> Place<'_> {
        let Ok(found) = self.0.lookup(address) else { return Place::default() };
        Place {
            country: country(&found).unwrap_or_default(),
            city: city(&found).unwrap_or_default(),
        }
    }

    pub(crate) fn country(&self, address: IpAddr, decoded: &DecodedCountries) -> Option<[u8; 2]> {
        let found = self.0.lookup(address).ok()?;
        let offset = u32::try_from(found.offset()?).ok()?;
        let slot = &decoded.0[offset as usize % decoded.0.len()];
        if let Some(known) = slot.get()
            && known.offset == offset
        {
            return known.country;
        }
        let code = country(&found).and_then(|text| country_code(text.as_bytes()));
        slot.set(Some(Decoded { offset, country: code }));
        code
    }
}

impl fmt::Debug for Geoip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Geoip")
    }
}

/// An entry of the database.
#[derive(Clone, Copy)]
struct Decoded {
    offset: u32,
    country: Option<[u8; 2]>,
}

/// One reactor's memory of the entries that it has read. Many networks share each, and decoding
/// one takes longer than finding it.
pub struct DecodedCountries(Box<[Cell<Option<Decoded>>]>);

impl Default for DecodedCountries {
    fn default() -> Self {
        Self(vec![Cell::new(None); DECODED_SLOTS].into())
    }
}
