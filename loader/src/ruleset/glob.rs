//! Firebase's globs, such as `/tools{,/**}`, as regular expressions.
//!
//! As in a shell, no wildcard matches a segment that starts with a dot.

use crate::perl::escape;
use carom_link::{Refusal, quoted};

const ALTERNATIVES_MAX: usize = 64;
const BYTES_MAX: usize = 1024;
const SEGMENT: &str = "[^/.][^/]*";

/// In Perl's syntax, with anchors. A path may have a trailing slash that the glob has not.
pub fn expression(glob: &str) -> Result<String, Refusal> {
    let refuse = |why: &str| Refusal::new(format!("the glob {} {why}", quoted(glob)));
    if glob.len() > BYTES_MAX {
        return Err(refuse("is too long"));
    }
    if glob.starts_with('!') || glob.contains("!(") {
        return Err(refuse("is negated, which carom does not support"));
    }
    let mut all = Vec::new();
    let mut waiting =
        vec![if glob.starts_with('/') { glob.to_owned() } else { format!("/{glob}") }];
    while let Some(text) = waiting.pop() {
        match expand_first_braces(&text) {
            Some(expanded) => waiting.extend(expanded.into_iter().rev()),
            None => all.push(path(&text)),
        }
        if all.len() + waiting.len() > ALTERNATIVES_MAX {
            return Err(refuse(&format!("has over {ALTERNATIVES_MAX} alternatives")));
        }
    }
    // With the common start outside, the rule can be found by it.
    let start = glob.find(|char| "*?[{(@+\\".contains(char)).map_or(glob, |end| &glob[..end]);
    let start = escape(start.trim_end_matches('/'));
    let rests: Option<Vec<_>> = all.iter().map(|it| it.strip_prefix(&start)).collect();
    Ok(match (&all[..], rests) {
        ([only], _) => format!("^{only}$"),
        (_, Some(rests)) => format!("^{start}(?:{})$", rests.join("|")),
        (_, None) => format!("^(?:{})$", all.join("|")),
    })
}

/// `None` if it has no braces with a comma in them.
fn expand_first_braces(text: &str) -> Option<Vec<String>> {
    for (open, _) in text.match_indices('{') {
        let mut depth = 0;
        let mut bounds = vec![open];
        for (at, char) in text.char_indices().skip_while(|(at, _)| *at < open) {
            match char {
                '{' => depth += 1,
                ',' if depth == 1 => bounds.push(at),
                '}' if depth == 1 && bounds.len() > 1 => {
                    bounds.push(at);
                    let with = |[start, end]: &[usize; 2]| {
                        [&text[..open], &text[start + 1..*end], &text[at + 1..]].concat()
                    };
                    return Some(bounds.array_windows().map(with).collect());
                }
                '}' if depth == 1 => break,
                '}' => depth -= 1,
                _ => {}
            }
        }
    }
    None
}

fn path(glob: &str) -> String {
    let segments: Vec<_> = glob.split('/').filter(|segment| !segment.is_empty()).collect();
    let mut text = String::new();
    for (at, &each) in segments.iter().enumerate() {
        let is_last = at + 1 == segments.len() && !glob.ends_with('/');
        match each {
            "**" if is_last => return text + &format!("/(?:{SEGMENT}/)*(?:{SEGMENT})?"),
            "**" => text += &format!("(?:/{SEGMENT})*"),
            _ => text += &format!("/{}", segment(each)),
        }
    }
    text + if glob.ends_with('/') { "/" } else { "/?" }
}

fn segment(glob: &str) -> String {
    let mut text = String::new();
    let mut chars = glob.chars().peekable();
    // What closes each of the groups that are open.
    let mut closers = Vec::new();
    while let Some(char) = chars.next() {
        match char {
            '@' | '?' | '+' | '*' if chars.next_if_eq(&'(').is_some() => {
                text += "(?:";
                closers.push(if char == '@' { ")".into() } else { format!("){char}") });
            }
            '|' if !closers.is_empty() => text.push('|'),
            ')' if !closers.is_empty() => text.extend(closers.pop()),
            '*' => {
                while chars.next_if_eq(&'*').is_some() {}
                text += match (text.is_empty(), chars.peek()) {
                    (true, None | Some('.')) => SEGMENT,
                    (true, Some(_)) => "(?:[^/.][^/]*)?",
                    (false, _) => "[^/]*",
                };
            }
            '?' => text += if text.is_empty() { "[^/.]" } else { "[^/]" },
            '[' if chars.clone().any(|it| it == ']') => {
                text.push('[');
                text.extend(chars.next_if(|it| "!^".contains(*it)).map(|_| "^/"));
                text.extend(chars.by_ref().take_while(|&it| it != ']').chain([']']));
            }
            '\\' => text += &escape(&String::from_iter(chars.next())),
            _ => text += &escape(char.encode_utf8(&mut [0; 4])),
        }
    }
    text
}
