//! The formats that can be read, and their names.

use std::io;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Tsv,
    Csv,
    Jsonl,
    Json,
    Xlsx,
    Snapshot,
    Cloudflare,
    Yourls,
    Netlify,
    Nginx,
    Map,
    /// Either of the next two, by its content.
    Apache,
    Htaccess,
    Httpd,
    Caddy,
    Iis,
    NetlifyToml,
    Vercel,
    Next,
    Firebase,
    Wordpress,
    Microsoft,
    Rediraffe,
    YourlsSql,
}

impl Format {
    /// The exports of other shorteners are CSV or JSON, known by their columns' names.
    pub const NAMES: [(&str, Self); 31] = [
        ("tsv", Self::Tsv),
        ("csv", Self::Csv),
        ("jsonl", Self::Jsonl),
        ("json", Self::Json),
        ("xlsx", Self::Xlsx),
        ("snapshot", Self::Snapshot),
        ("cloudflare", Self::Cloudflare),
        ("yourls", Self::Yourls),
        ("netlify", Self::Netlify),
        ("nginx", Self::Nginx),
        ("map", Self::Map),
        ("apache", Self::Apache),
        ("htaccess", Self::Htaccess),
        ("httpd", Self::Httpd),
        ("caddy", Self::Caddy),
        ("iis", Self::Iis),
        ("netlify-toml", Self::NetlifyToml),
        ("vercel", Self::Vercel),
        ("next", Self::Next),
        ("firebase", Self::Firebase),
        ("wordpress", Self::Wordpress),
        ("microsoft", Self::Microsoft),
        ("rediraffe", Self::Rediraffe),
        ("yourls-sql", Self::YourlsSql),
        ("haproxy", Self::Map),
        ("rewritemap", Self::Map),
        ("bitly", Self::Csv),
        ("shlink", Self::Csv),
        ("dub", Self::Csv),
        ("kutt", Self::Json),
        ("sink", Self::Json),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, format)| *format == self).map_or("", |(name, _)| name)
    }

    /// The formats that their first bytes give away, whatever `--format` says.
    pub(crate) fn by_magic(start: &[u8]) -> io::Result<Option<Self>> {
        match start {
            [b'P', b'K', 3, 4, ..] => Ok(Some(Self::Xlsx)),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Err(io::Error::other(
                "it is an old or encrypted Excel file; save it as XLSX or CSV",
            )),
            _ => Ok(start.starts_with(&carom_table::snapshot::MAGIC).then_some(Self::Snapshot)),
        }
    }
}
