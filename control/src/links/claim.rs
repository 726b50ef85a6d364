//! Whether a key is free for an owner.

use crate::{
    Error,
    access::Caller,
    store::{Db, Expected, Reach, Stored},
};
use carom_link::{Key, Link, key::Stem, unicode};

/// Gives the row that is under `link`'s key already, if the caller may see it.
///
/// A key is refused where a request for it could as well reach another owner's link or its preview,
/// or a blocked link: through a domain, a query, a trailing slash, punctuation, letter case or another
/// spelling of its characters.
pub fn claim(db: &Db, caller: &Caller, link: &Link) -> Result<Option<Stored>, Error> {
    if stems(&link.key).all(|stem| db.is_known_absent(&stem)) {
        return Ok(None);
    }
    if let Some(same) = same_code(db, link)? {
        return if caller.sees(&same) { Ok(Some(same)) } else { Err(taken(link)) };
    }
    let owner = link.owner.as_deref().unwrap_or_default();
    let twins = preview_twins(&link.key);
    let look_alikes = look_alikes(&link.key);
    for key in [&link.key].into_iter().chain(&twins).chain(&look_alikes) {
        let reach = Reach { key, ignore_case: link.ignore_case };
        if db.has_rival(reach, owner)? || (!caller.is_admin() && db.has_sealed_rival(reach)?) {
            return Err(Error::Conflict(format!(
                "the code {:?} would shadow a link that is another owner's or blocked",
                link.key.to_string()
            )));
        }
    }
    Ok(None)
}

/// Notes what claiming this key is going to ask the store.
pub fn expect(expected: &mut Expected, key: &Key) {
    expected.stems.extend(stems(key));
}

/// The stems of the key, of its [`preview_twins`] and of its [`look_alikes`].
fn stems(key: &Key) -> impl Iterator<Item = Stem> {
    let stem = key.stem();
    let previewed = stem.strip_suffix(b"+").map(|path| Key::from_bytes(path).stem());
    let others = look_alikes(key).into_iter().map(|key| key.stem());
    let mut own_preview = Stem::from_slice(&stem);
    own_preview.push(b'+');
    [Some(own_preview), previewed, Some(stem)].into_iter().flatten().chain(others)
}

fn look_alikes(key: &Key) -> Vec<Key> {
    let paths = if key.is_rule() { Vec::new() } else { unicode::look_alikes(key.bare_path()) };
    paths.iter().flat_map(|path| Key::new(key.domain(), path.as_bytes(), "")).collect()
}

pub fn taken(link: &Link) -> Error {
    Error::Conflict(format!("the code {:?} is taken", link.key.to_string()))
}

/// The link with this spelling, whether or not either of the two ignores case.
fn same_code(db: &Db, link: &Link) -> Result<Option<Stored>, Error> {
    if !db.has_stem(&link.key.stem())? {
        return Ok(None);
    }
    let folded = link.key.folded();
    let [first, second] =
        if link.ignore_case { [&folded, &link.key] } else { [&link.key, &folded] };
    match db.link(first)? {
        None => db.link(second),
        found => Ok(found),
    }
}

/// `abc+` is where the preview of `abc` is. These are the key's own preview, and the key whose
/// preview it would replace.
fn preview_twins(key: &Key) -> Vec<Key> {
    if key.is_rule() {
        return Vec::new();
    }
    let own_preview = [key.bare_path(), b"+"].concat();
    let paths = [Some(&own_preview[..]), key.bare_path().strip_suffix(b"+")];
    paths.into_iter().flatten().flat_map(|path| Key::new(key.domain(), path, "")).collect()
}
