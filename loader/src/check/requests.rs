//! Requests that test a rule with a script against the server that it was written for.
//!
//! A misread rule still agrees with the example that is made from that misreading. So the examples
//! are varied, to the edges of what the rule is thought to match and just beyond them.

use crate::example;
use carom_link::{
    Link,
    script::{Step, Test},
};

const VARIANTS_MAX: usize = 24;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Question {
    /// Empty for any host.
    pub host: String,
    pub target: String,
    pub headers: Vec<(String, String)>,
}

pub fn for_rule(link: &Link) -> Vec<Question> {
    let Some(script) = &link.extras.script else { return Vec::new() };
    let Some(target) = example::target_for(link) else { return Vec::new() };
    let plain =
        Question { host: link.key.domain().replace('*', "any"), target, headers: Vec::new() };
    let mut meeting_all = plain.clone();
    let mut all = vec![plain.clone()];
    let mut tests = Vec::new();
    Step::walk(&script.steps, &mut |step| {
        if let Step::If { test, .. } = step {
            flatten(test, true, &mut tests);
        }
    });
    for (test, is_wanted) in tests {
        let mut meeting = if is_wanted { plain.clone() } else { meeting_all.clone() };
        meeting.meet(test);
        all.push(meeting);
        if is_wanted {
            meeting_all.meet(test);
        }
    }
    let (path, query) = meeting_all
        .target
        .split_at(meeting_all.target.find('?').unwrap_or(meeting_all.target.len()));
    let toggled = path
        .strip_suffix('/')
        .filter(|it| !it.is_empty())
        .map_or_else(|| format!("{path}/"), String::from);
    let paths = [
        path.into(),
        toggled,
        format!("{path}x"),
        format!("{}/a%20b/c.d", path.trim_end_matches('/')),
        path.to_ascii_uppercase(),
    ];
    let with_query =
        format!("{path}{query}{}a=1&b=c%20d", if query.is_empty() { '?' } else { '&' });
    let targets = paths.into_iter().map(|path| path + query).chain([with_query]);
    let mut varied: Vec<_> =
        targets.map(|target| Question { target, ..meeting_all.clone() }).collect();
    for question in all {
        if !varied.contains(&question) && varied.len() < VARIANTS_MAX {
            varied.push(question);
        }
    }
    varied
}

/// Each simple test, with whether it has to hold.
fn flatten<'a>(test: &'a Test, is_wanted: bool, out: &mut Vec<(&'a Test, bool)>) {
    match test {
        Test::Not(inner) => flatten(inner, !is_wanted, out),
        Test::All(tests) | Test::Any(tests) => {
            tests.iter().for_each(|test| flatten(test, is_wanted, out))
        }
        _ => out.push((test, is_wanted)),
    }
}

impl Question {
    /// Changes it so that the test holds, if that is about one part of a request.
    fn meet(&mut self, test: &Test) {
        let (subject, value) = match test {
            Test::Matches { text, regex, .. } => (&**text, example::matching_text(regex)),
            Test::Equals(text, value) => {
                (&**text, Some(value.clone()).filter(|value| !value.contains('$')))
            }
            _ => return,
        };
        let Some(value) = value.filter(|it| it.bytes().all(|byte| (b' '..=b'~').contains(&byte)))
        else {
            return;
        };
        let is_in_url = !value.contains([' ', '#', '"', '<', '>', '\\', '`', '{', '}', '|', '^']);
        match subject {
            "${host}" if crate::source::domain(&value).is_ok() && self.host.is_empty() => {
                self.host = value
            }
            "${query}" if is_in_url && !value.is_empty() => {
                self.target += if self.target.contains('?') { "&" } else { "?" };
                self.target += &value;
            }
            "${path}" | "${uri}" if is_in_url && value.starts_with('/') => self.target = value,
            "${subject}" if is_in_url => {
                self.target = format!("{}{value}", self.target.trim_end_matches('x'))
            }
            _ if subject.starts_with("${sent_path}") && is_in_url && value.starts_with('/') => {
                self.target = value
            }
            _ => {
                let name =
                    subject.strip_prefix("${header.").and_then(|rest| rest.strip_suffix('}'));
                if let Some(name) = name
                    .filter(|name| name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-'))
                {
                    self.headers.retain(|(known, _)| known != name);
                    self.headers.push((name.into(), value.trim().into()));
                }
            }
        }
    }
}

/// The request that a line of an access log or of a list names, or those in a line of a sitemap.
pub fn in_line(line: &str) -> Vec<Question> {
    let of_url = |url: &str| {
        let url = url.split('#').next()?;
        let (host, target) = match crate::source::after_web_scheme(url) {
            Some(rest) => rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len())),
            None => ("", Some(url).filter(|url| url.starts_with('/'))?),
        };
        let host =
            if host.is_empty() { String::new() } else { crate::source::domain(host).ok()? };
        let mut encoded = Vec::from_iter((!target.starts_with('/')).then_some(b'/'));
        carom_link::destination::put_escaped(&mut encoded, target.as_bytes(), b"\"<>\\`{}|^");
        Some(Question { host, target: String::from_utf8(encoded).ok()?, headers: Vec::new() })
    };
    if line.contains("<loc>") {
        let located = line.split("<loc>").skip(1).filter_map(|rest| rest.split("</loc>").next());
        let bare =
            located.map(|it| it.trim().trim_start_matches("<![CDATA[").trim_end_matches("]]>"));
        return bare
            .filter_map(|it| of_url(&quick_xml::escape::unescape(it).unwrap_or(it.into())))
            .collect();
    }
    let logged = ["\"GET ", "\"HEAD "]
        .iter()
        .find_map(|method| line.split_once(method)?.1.split([' ', '"']).next());
    Vec::from_iter(of_url(logged.unwrap_or(line.trim())))
}
