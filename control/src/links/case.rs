//! Making a domain's links ignore letter case, or heed it again.

use crate::{Error, store::Tx};

/// They change in one transaction, which is held in memory.
const LINKS_MAX: usize = 1_000_000;

pub fn set(tx: &mut Tx<'_>, domain: &str, ignore_case: bool) -> Result<(), Error> {
    let mut links = Vec::new();
    tx.each_link(|stored| {
        if stored.link.key.domain() == domain
            && stored.link.ignore_case != ignore_case
            && links.len() <= LINKS_MAX
        {
            links.push(stored);
        }
    })?;
    if links.len() > LINKS_MAX {
        return Err(Error::Refused(format!(
            "the domain has over {LINKS_MAX} links; export them, and import them with --ignore-case"
        )));
    }
    links.sort_by_key(|stored| stored.is_deleted());
    for mut stored in links {
        stored.link.ignore_case = ignore_case;
        match tx.link(&stored.link.table_key())? {
            None => tx.save(&mut stored)?,
            // It goes on answering 410 to its own spelling.
            Some(_) if stored.is_deleted() => {}
            Some(other) => {
                let (one, other) = (stored.link.key.to_string(), other.link.key.to_string());
                return Err(Error::Conflict(format!(
                    "the codes {other:?} and {one:?} differ only in letter case; delete one first"
                )));
            }
        }
    }
    Ok(())
}
