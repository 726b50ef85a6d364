//! The records that carry a link, or a domain's settings, to engines.

use crate::{FallbackKind, Key, Record, Signer, extension, key::Kind, rules::OWNED};
use carom_link::{DomainSettings, Link, Status, pattern};

impl Record<'_> {
    /// Lends the record of `link`.
    pub fn with_link<T>(link: &Link, use_it: impl FnOnce(&Record<'_>) -> T) -> T {
        // Such a rule's expression may match every path, and only its script says which it takes.
        let has_script = link.extras.script.is_some();
        let status = match link.suspended {
            Some(Status::Disabled) if has_script => Status::Removed,
            // A deleted rule must let go of its paths, and not answer 410 for them all.
            Some(Status::Deleted) if link.key.is_rule() || link.is_withdrawn() => Status::Removed,
            _ => link.answer(),
        };
        let key = link.table_key();
        let plain = Record {
            key: key.as_bytes(),
            destination: if status.redirects() { link.destination.as_bytes() } else { b"" },
            status,
            expires_at_ms: link.expires_at_ms,
            cache_s: link.cache_s,
            forward_query: link.forward_query,
            rank: link.rank,
        };
        let is_answered_plainly =
            link.suspended.is_some() && !(has_script && status == Status::Blocked);
        if is_answered_plainly || (link.extras.is_empty() && !link.key.is_regex()) {
            return use_it(&plain);
        }
        use_it(&Record {
            destination: &extension::write(link),
            status: Status::Gone,
            expires_at_ms: if link.is_used_up() { Some(0) } else { link.expires_at_ms },
            ..plain
        })
    }

    /// Lends that record, and that of its signing keys if it has any.
    pub fn each_of_link(link: &Link, mut use_it: impl FnMut(&Record<'_>)) {
        Self::with_link(link, &mut use_it);
        if !link.extras.signing_keys.is_empty() {
            Signer::with_record(link, use_it);
        }
    }

    /// Lends one record for each of a domain's fallbacks, and one for whether it is owned. That of
    /// an unset one removes its key.
    pub fn each_of_domain(
        domain: &str,
        settings: &DomainSettings,
        mut use_it: impl FnMut(&Record<'_>),
    ) {
        use_it(&Record {
            key: Key::marked(domain, OWNED, Kind::Fallback).as_bytes(),
            status: if settings.owner.is_some() { Status::Gone } else { Status::Removed },
            ..Record::default()
        });
        for fallback_kind in FallbackKind::ALL {
            let choice = match fallback_kind {
                FallbackKind::Root => (&settings.root_url, &settings.root_page),
                FallbackKind::Unknown => (&settings.unknown_url, &settings.unknown_page),
                FallbackKind::Expired => (&settings.expired_url, &settings.expired_page),
                FallbackKind::Blocked => (&None, &settings.blocked_page),
                FallbackKind::RobotsTxt => (&None, &settings.robots_txt),
                FallbackKind::AppleAppSiteAssociation => {
                    (&None, &settings.apple_app_site_association)
                }
                FallbackKind::AssetLinks => (&None, &settings.assetlinks),
            };
            let (status, destination) = match choice {
                (Some(url), _) => (Status::Found, url.clone()),
                (_, Some(page)) => (Status::Gone, pattern::literal(page.as_bytes())),
                _ => (Status::Removed, String::new()),
            };
            use_it(&Record {
                key: fallback_kind.key(domain).as_bytes(),
                destination: destination.as_bytes(),
                status,
                ..Record::default()
            });
        }
    }
}
