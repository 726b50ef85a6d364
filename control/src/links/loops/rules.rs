//! Refusing a rule that sends a request to its own path. Whether any other way round is a loop
//! depends on all other rules, and is left to `carom check`.

use super::{repeatable, stays_on_host, would_loop};
use crate::{
    Error,
    links::{PublicUrl, public_url::host},
};
use carom_link::{
    Expression, Link,
    expression::{Purpose, Scratch},
    pattern,
    substitution::{Substitution, Values},
};
use url::Url;

pub fn check_rule(public: &PublicUrl, rule: &Link) -> Result<(), Error> {
    let splat = format!(":{}", pattern::SPLAT);
    let start = public.short_url(&rule.key).replace("//*.", "//any.").replace('*', &splat);
    let Ok(start) = Url::parse(&start) else { return Ok(()) };
    let purpose = Purpose::Rule { ignore_case: rule.ignore_case };
    let expression = rule.key.is_regex().then(|| Expression::new(&rule.key.target(), purpose));
    let expression = expression.transpose()?;
    for (member, destination) in repeatable(rule) {
        let hop = match &expression {
            Some(expression) => regex_hop(expression, &start, destination),
            None => start.join(destination).ok().map(|to| Hop { from: start.clone(), to }),
        };
        if let Some(Hop { from, to }) = hop
            && stays_on_host(public, &from, &to)
            && from.path() == to.path()
        {
            return Err(member.refuse(would_loop(rule)));
        }
    }
    Ok(())
}

struct Hop {
    from: Url,
    to: Url,
}

/// What the rule does with a request for a path that it can itself give. `None` if it does not
/// match that, or if the path is fixed: an exact link or another rule may well answer there.
fn regex_hop(expression: &Expression, root: &Url, destination: &str) -> Option<Hop> {
    let substitution = Substitution::new(destination, Some(expression)).ok()?;
    let example = substitution.example();
    if example == destination {
        return None;
    }
    let mut from = root.clone();
    from.set_path(root.join(&example).ok()?.path());
    let path = from.path().as_bytes();
    let mut scratch = Scratch::default();
    let mut steps_left = usize::MAX;
    if !expression.matches(path, &mut scratch, &mut steps_left).ok()? {
        return None;
    }
    let values = Values {
        is_https: root.scheme() == "https",
        host: host(root).as_bytes(),
        path: path.strip_prefix(b"/")?,
        query: b"",
        put_group: |number, _: &[u8], out: &mut Vec<u8>| {
            out.extend_from_slice(&path[scratch.group(number).unwrap_or_default()]);
        },
    };
    let mut location = Vec::new();
    if !substitution.expand(&values, &mut location) {
        return None;
    }
    let to = from.join(str::from_utf8(&location).ok()?).ok()?;
    Some(Hop { from, to })
}
