//! The links that a server is expected to hold.

use std::{
    io::{self, Write},
    sync::Arc,
};

use xxhash_rust::xxh3::xxh3_64;

/// Links are numbered from 0. A number from [`Links::count`] on stands for an unknown key.
pub trait Links: Send + Sync {
    fn count(&self) -> u64;
    fn write_target(&self, link: u64, out: &mut Vec<u8>);
    /// `None` for the server's own address.
    fn host(&self, _link: u64) -> Option<&str> {
        None
    }
    fn is_right(&self, link: u64, status: u16, location: &[u8]) -> bool;
}

pub enum Verdict {
    Right,
    /// Says what was asked and what came.
    Wrong(String),
}

pub fn check(links: &dyn Links, link: u64, status: u16, location: &[u8]) -> Verdict {
    if links.is_right(link, status, location) {
        return Verdict::Right;
    }
    let mut target = Vec::new();
    links.write_target(link, &mut target);
    Verdict::Wrong(format!(
        "{} answered {status} {}",
        target.escape_ascii(),
        location.escape_ascii()
    ))
}

/// Any number of links made from a list of URLs, in no memory of their own. Each has a
/// 7-character code, in lower case because nginx's `map` ignores case, and a URL that ends in it.
#[derive(Clone)]
pub struct Synthetic {
    urls: Arc<[String]>,
    /// Comparing with these keeps the check in the cache, where the URLs would not fit.
    hashes: Arc<[u32]>,
    count: u64,
    /// The one `Location` of a server that has no table.
    fixed: Option<String>,
}

const CODE_BYTES: usize = 7;

impl Synthetic {
    pub fn new(urls: Arc<[String]>, count: u64) -> Self {
        Self {
            hashes: urls.iter().map(|url| xxh3_64(url.as_bytes()) as u32).collect(),
            urls,
            count,
            fixed: None,
        }
    }

    /// The same requests, all answered with `location`.
    pub fn answered_with(&self, location: &str) -> Self {
        Self { fixed: Some(location.into()), ..self.clone() }
    }

    pub fn code(link: u64) -> [u8; CODE_BYTES] {
        // The factor shares no divisor with 36, so no two links share a code.
        let mut rest = (u128::from(link) * 48_431_716_939 % 36u128.pow(CODE_BYTES as u32)) as u64;
        std::array::from_fn(|_| {
            let digit = rest % 36;
            rest /= 36;
            b"0123456789abcdefghijklmnopqrstuvwxyz"[digit as usize]
        })
    }

    fn url_of(&self, link: u64) -> usize {
        ((u128::from(link.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * self.urls.len() as u128) >> 64)
            as usize
    }

    pub fn url(&self, link: u64) -> String {
        format!("{}{}", self.urls[self.url_of(link)], Self::code(link).escape_ascii())
    }

    /// Writes every link as `{before}code{between}url{after}`.
    pub fn write_all(
        &self,
        out: impl Write,
        [before, between, after]: [&str; 3],
    ) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(1 << 20, out);
        for link in 0..self.count {
            let code = Self::code(link);
            for piece in [
                before.as_bytes(),
                &code,
                between.as_bytes(),
                self.urls[self.url_of(link)].as_bytes(),
                &code,
                after.as_bytes(),
            ] {
                out.write_all(piece)?;
            }
        }
        out.flush()
    }
}

impl Links for Synthetic {
    fn count(&self) -> u64 {
        self.count
    }

    fn write_target(&self, link: u64, out: &mut Vec<u8>) {
        out.push(b'/');
        out.extend_from_slice(&Self::code(link));
    }

    fn is_right(&self, link: u64, status: u16, location: &[u8]) -> bool {
        match &self.fixed {
            Some(fixed) => status == 302 && location == fixed.as_bytes(),
            None if link >= self.count => status == 404,
            None => {
                status == 302
                    && location.strip_suffix(&Self::code(link)).map(|url| xxh3_64(url) as u32)
                        == Some(self.hashes[self.url_of(link)])
            }
        }
    }
}
