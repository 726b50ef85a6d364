//! What routes and guards may ask about a request. Its bytes are gone by then, so its headers are
//! kept, though only for a table that has such links.

use super::{Client, Peer};
use crate::{
    front::Front,
    geoip::{DecodedCountries, country_code},
    message::{Header, Method, Request, is_prefetch},
};
use carom_table::Visitor;
use std::{cell::OnceCell, net::IpAddr, ops::Range, sync::Once};

#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline(always)]
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Where one request lies in [`KeptRequests`].
#[derive(Clone, Copy, Default)]
pub struct Kept {
    headers: Span,
    form: Span,
}

struct KeptHeader {
    name: Span,
    value: Span,
}

/// The headers and the forms of one batch.
#[derive(Default)]
pub struct KeptRequests {
    text: Vec<u8>,
    headers: Vec<KeptHeader>,
}

impl KeptRequests {
    /// Takes one copy for all the headers that lie in the request's own text.
    #[inline]
    pub fn keep(&mut self, request: &Request<'_>) -> Kept {
        let first = self.headers.len() as u32;
        let copy = self.append(request.text);
        let Self { text, headers } = self;
        let mut place = |bytes: &[u8]| {
            let offset = bytes.as_ptr().addr().wrapping_sub(request.text.as_ptr().addr());
            if offset >= request.text.len() {
                return append(text, bytes);
            }
            let start = copy.start + offset as u32;
            Span { start, end: start + bytes.len() as u32 }
        };
        let spans = |header: &Header<'_>| KeptHeader {
            name: place(header.name.as_bytes()),
            value: place(header.value),
        };
        headers.extend(request.headers.iter().map(spans));
        let headers = Span { start: first, end: self.headers.len() as u32 };
        let form =
            if request.form.is_empty() { Span::default() } else { self.append(request.form) };
        Kept { headers, form }
    }

    /// For a request that goes from one batch to another.
    pub fn copy_from(&mut self, other: &Self, kept: Kept) -> Kept {
        let first = self.headers.len() as u32;
        for (name, value) in other.headers(kept) {
            let header = KeptHeader { name: self.append(name), value: self.append(value) };
            self.headers.push(header);
        }
        let headers = Span { start: first, end: self.headers.len() as u32 };
        Kept { headers, form: self.append(&other.text[kept.form.range()]) }
    }

    #[inline]
    fn append(&mut self, bytes: &[u8]) -> Span {
        append(&mut self.text, bytes)
    }

    #[inline]
    fn headers(&self, kept: Kept) -> impl Iterator<Item = (&[u8], &[u8])> {
        let spans = self.headers[kept.headers.range()].iter();
        spans
            .map(|KeptHeader { name, value }| (&self.text[name.range()], &self.text[value.range()]))
    }

    #[inline]
    pub fn clear(&mut self) {
        self.text.clear();
        self.headers.clear();
    }
}

#[inline]
fn append(text: &mut Vec<u8>, bytes: &[u8]) -> Span {
    let start = text.len() as u32;
    text.extend_from_slice(bytes);
    Span { start, end: text.len() as u32 }
}

/// What a reactor knows of all its visitors.
#[derive(Default)]
pub struct Surroundings {
    pub front: Front,
    pub requests: KeptRequests,
    pub countries: DecodedCountries,
}

/// Whoever has sent one request.
pub struct Requester<'a> {
    surroundings: &'a Surroundings,
    kept: Kept,
    peer: &'a Peer,
    unix_ms: u64,
    method: Method,
    /// The scheme that the request is answered for, if that is not its own.
    pub assumes_https: Option<bool>,
    pub has_been_refused_a_click: bool,
    address: OnceCell<Option<IpAddr>>,
}

impl<'a> Requester<'a> {
    #[inline(always)]
    pub fn new(
        surroundings: &'a Surroundings,
        kept: Kept,
        method: Method,
        peer: &'a Peer,
        unix_ms: u64,
    ) -> Self {
        Self {
            surroundings,
            kept,
            peer,
            unix_ms,
            method,
            assumes_https: None,
            has_been_refused_a_click: false,
            address: OnceCell::new(),
        }
    }

    pub fn form(&self) -> &'a [u8] {
        &self.surroundings.requests.text[self.kept.form.range()]
    }

    pub fn is_prefetching(&self) -> bool {
        let mut headers = self.surroundings.requests.headers(self.kept);
        headers.any(|(name, value)| is_prefetch(name, value))
    }

    #[inline]
    fn values(&self, name: &[u8]) -> impl Iterator<Item = &'a [u8]> {
        let KeptRequests { text, headers } = &self.surroundings.requests;
        // Lengths tell most names apart, without a look at their bytes.
        headers[self.kept.headers.range()]
            .iter()
            .filter(move |header| header.name.range().len() == name.len())
            .filter(move |header| text[header.name.range()].eq_ignore_ascii_case(name))
            .map(|header| &text[header.value.range()])
    }

    /// A header that only a trusted proxy is believed in.
    fn vouched(&self, name: &[u8]) -> Option<&'a [u8]> {
        self.values(name).next().filter(|_| self.peer.client == Client::PROXY)
    }

    fn find_address(&self) -> Option<IpAddr> {
        let peer = Some(self.peer.address).filter(|address| !address.is_unspecified())?;
        if self.peer.client != Client::PROXY {
            return Some(peer.to_canonical());
        }
        let front = &self.surroundings.front;
        let mut lines = self.values(b"x-forwarded-for");
        Some(match (lines.next(), lines.next()) {
            (first, None) => front.client_address(peer.into(), first.unwrap_or_default()),
            _ => {
                let lines: Vec<_> = self.values(b"x-forwarded-for").collect();
                front.client_address(peer.into(), &lines.join(&b','))
            }
        })
    }
}

impl Visitor for Requester<'_> {
    fn unix_ms(&self) -> u64 {
        self.unix_ms
    }

    fn is_https(&self) -> bool {
        let forwarded = || self.values(b"x-forwarded-proto").next();
        self.assumes_https.unwrap_or_else(|| self.peer.is_https(forwarded))
    }

    fn method(&self) -> &'static str {
        self.method.name()
    }

    fn address(&self) -> Option<IpAddr> {
        *self.address.get_or_init(|| self.find_address())
    }

    fn country(&self) -> Option<[u8; 2]> {
        let Surroundings { front, countries, .. } = self.surroundings;
        if front.country_header.is_none() && front.geoip.is_none() {
            warn_of_unknown_countries();
        }
        match front.country_header.as_ref().and_then(|name| self.vouched(name.as_bytes())) {
            Some(code) => country_code(code),
            None => front.geoip.as_ref()?.country(self.address()?, countries),
        }
    }

    fn find_header(&self, name: &[u8], accept: &mut dyn FnMut(&[u8]) -> bool) -> Option<&[u8]> {
        self.values(name).find(|value| accept(value))
    }

    fn header(&self, name: &[u8]) -> Option<&[u8]> {
        self.values(name).next()
    }

    fn has_been_refused_a_click(&self) -> bool {
        self.has_been_refused_a_click
    }
}

#[cold]
fn warn_of_unknown_countries() {
    static WARNING: Once = Once::new();
    WARNING.call_once(|| {
        tracing::warn!("a route's country never holds here: pass --geoip or --country-header");
    });
}
