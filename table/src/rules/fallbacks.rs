//! What a domain serves where no link does: its pages, its fallback URLs and its well-known files.

use crate::{Key, Record, key::Kind};

/// The name of the record that keeps all links, rules and fallbacks but a domain's own away from it.
pub(crate) const OWNED: &str = "owned";

/// The requests that a domain can send somewhere, or show a page to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FallbackKind {
    Root,
    Unknown,
    /// Also deleted and disabled.
    Expired,
    Blocked,
    RobotsTxt,
    AppleAppSiteAssociation,
    AssetLinks,
}

impl FallbackKind {
    pub const ALL: [Self; 7] = [
        Self::Root,
        Self::Unknown,
        Self::Expired,
        Self::Blocked,
        Self::RobotsTxt,
        Self::AppleAppSiteAssociation,
        Self::AssetLinks,
    ];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Root => "root",
            Self::Unknown => "unknown",
            Self::Expired => "expired",
            Self::Blocked => "blocked",
            Self::RobotsTxt => "robots",
            Self::AppleAppSiteAssociation => "apple",
            Self::AssetLinks => "assetlinks",
        }
    }

    /// Its record redirects, or else holds a percent-encoded page as its destination.
    pub fn key(self, domain: &str) -> Key {
        Key::marked(domain, self.name(), Kind::Fallback)
    }

    /// The well-known file that a path asks for.
    #[inline(always)]
    pub fn file_at(path: &[u8]) -> Option<Self> {
        match path {
            b"robots.txt" => Some(Self::RobotsTxt),
            b".well-known/apple-app-site-association" | b"apple-app-site-association" => {
                Some(Self::AppleAppSiteAssociation)
            }
            b".well-known/assetlinks.json" => Some(Self::AssetLinks),
            _ => None,
        }
    }

    pub(super) fn is_file(self) -> bool {
        matches!(self, Self::RobotsTxt | Self::AppleAppSiteAssociation | Self::AssetLinks)
    }
}

pub enum Fallback {
    Redirect(Box<[u8]>),
    Page(Box<[u8]>),
}

impl Fallback {
    pub(super) fn of(record: &Record<'_>) -> Self {
        if record.status.redirects() {
            Self::Redirect(record.destination.into())
        } else {
            Self::Page(percent_encoding::percent_decode(record.destination).collect())
        }
    }
}
