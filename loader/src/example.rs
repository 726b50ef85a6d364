//! A request that a link is meant to answer.

use carom_link::{
    Expression, Key, Link,
    expression::{Purpose, Scratch},
    pattern,
};
use regex_syntax::hir::{Class, Hir, HirKind};

/// Of the bytes in a class, the first of these is taken. They need no escape in a path.
const PREFERRED: &[u8] = b"x1abcdefghijklmnopqrstuvwyz023456789XABCDEFGHIJKLMNOPQRSTUVWYZ-_~/.";

/// `None` for a regex rule for which no path was found.
pub fn target_for(link: &Link) -> Option<String> {
    if link.key.is_regex() {
        return matching_target(&link.key.target(), link.ignore_case);
    }
    let target = link.key.target();
    Some(if link.key.is_pattern() { pattern::example(&target, "~any/~thing") } else { target })
}

fn matching_target(text: &str, ignore_case: bool) -> Option<String> {
    Some(Key::new("", &matching_path(text, ignore_case)?[1..], "").ok()?.target())
}

/// It is decoded, and has its leading slash.
pub fn matching_path(text: &str, ignore_case: bool) -> Option<Vec<u8>> {
    let (expression, syntax) = Expression::with_syntax(text, Purpose::Rule { ignore_case }).ok()?;
    let mut spelled = Vec::new();
    spell(&syntax, &mut spelled)?;
    let path = spelled.strip_prefix(b"/").unwrap_or(&spelled);
    // Anchors and word boundaries are not spelled, so the path may still fail them.
    let mut steps_left = usize::MAX;
    let matches =
        expression.matches(&[b"/", path].concat(), &mut Scratch::default(), &mut steps_left);
    let is_sendable =
        !path.split(|&byte| byte == b'/').any(|segment| matches!(segment, b"." | b".."));
    (matches == Ok(true) && is_sendable).then(|| [b"/", path].concat())
}

/// For an expression that is about anything but a path.
pub fn matching_text(text: &str) -> Option<String> {
    let mut spelled = Vec::new();
    spell(
        &Expression::with_syntax(text, Purpose::Rule { ignore_case: false }).ok()?.1,
        &mut spelled,
    )?;
    String::from_utf8(spelled).ok()
}

/// Takes the first alternative, and repeats at least once. The limit on an expression's size bounds
/// the result.
fn spell(syntax: &Hir, out: &mut Vec<u8>) -> Option<()> {
    match syntax.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => out.extend_from_slice(&literal.0),
        HirKind::Class(Class::Bytes(class)) => {
            let holds = |byte: &&u8| class.iter().any(|it| (it.start()..=it.end()).contains(*byte));
            let lowest = class.iter().next()?.start();
            out.push(PREFERRED.iter().find(holds).copied().unwrap_or(lowest));
        }
        HirKind::Class(Class::Unicode(class)) => {
            out.extend_from_slice(class.iter().next()?.start().to_string().as_bytes());
        }
        HirKind::Repetition(repeated) => {
            for _ in 0..repeated.min.max(1) {
                spell(&repeated.sub, out)?;
            }
        }
        HirKind::Capture(group) => spell(&group.sub, out)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| spell(part, out))?,
        HirKind::Alternation(choices) => spell(choices.first()?, out)?,
    }
    Some(())
}

#[test]
fn a_regex_rule_gets_a_path_that_it_matches() {
    for (expression, expected) in [
        (r"^/blog/(\d{4})/([^/]+)/?$", Some("/blog/1111/x/")),
        (r"\.(php|asp)$", Some("/.php")),
        (r"^/é (.*)", Some("/%C3%A9%20x")),
        (r"^/(é|è)$", Some("/%C3%A8")),
        (r"^no/slash", None),
        (r"^/a\bb", None),
        (r"^/\.\./a", None),
    ] {
        assert_eq!(matching_target(expression, false).as_deref(), expected, "{expression}");
    }
}
