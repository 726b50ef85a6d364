//! `Redirect` and `RedirectMatch`, as rules with scripts.

use super::{context::within, expand, syntax::Directive};
use crate::{
    perl::{self, Regex, Unit},
    ruleset::{Rule, unfit},
    template::literal,
};
use carom_link::{
    Refusal,
    destination::split_scheme,
    script::{Groups, Step, Test},
};

/// One line's arguments.
pub struct Redirect {
    pub code: u16,
    pub is_regex: bool,
    pub source: String,
    /// It is empty for a status that is no redirect.
    pub destination: String,
}

impl Redirect {
    /// `name` is the directive's, in lower case.
    pub fn new(name: &str, words: &[String]) -> Result<Self, Refusal> {
        let code_of = |word: &str| match &*word.to_ascii_lowercase() {
            "permanent" => Some(301),
            "temp" => Some(302),
            "seeother" => Some(303),
            "gone" => Some(410),
            other => other.parse().ok(),
        };
        let (code, words) =
            match words.split_first().and_then(|(first, rest)| Some((code_of(first)?, rest))) {
                Some(given) => given,
                None => (if name == "redirectpermanent" { 301 } else { 302 }, words),
            };
        let (source, destination) = match (words, code) {
            ([source, destination], 300..400) => (source.clone(), destination.clone()),
            ([source], 400..) => (source.clone(), String::new()),
            _ => return Err(Refusal::new("a Redirect line is a status, a path and a URL")),
        };
        Ok(Self { code, is_regex: name == "redirectmatch", source, destination })
    }

    /// Roughly what it matches.
    pub fn expression(&self) -> String {
        if self.is_regex { self.source.clone() } else { format!("^{}", perl::escape(&self.source)) }
    }

    /// A line that only changes the scheme is meant for plain HTTP, whatever file it stands in.
    fn test_for_loop(&self) -> Option<Test> {
        let host = self.destination.strip_prefix("https://")?.strip_suffix(&self.source)?;
        let origin = literal(&format!("https://{}", host.to_ascii_lowercase()));
        (!self.is_regex).then(|| Test::equals("${scheme}://${host}", origin))
    }

    /// A folder's line applies only to the paths in that `folder`.
    pub fn rule(&self, directive: &Directive, stage: u32, folder: &str) -> Result<Rule, Refusal> {
        let mut groups = Groups::new();
        let (regex, mut steps) = if self.is_regex {
            let location = expand::with_groups(&self.destination, &mut groups)?;
            let steps = [
                Step::set("location", location),
                Step::set("location", "${location|apache_match}"),
            ];
            (Regex::new(&self.source, false, Unit::Byte)?, steps.to_vec())
        } else {
            if self.destination.contains("${") {
                return Err(unfit("no Define gives its ${...} a value"));
            }
            groups.insert("rest".into(), 1);
            let segments: Vec<_> = self.source.split('/').filter(|it| !it.is_empty()).collect();
            let start = if self.source.starts_with('/') { "/" } else { "" };
            let rest = match self.source.ends_with('/') {
                true if segments.is_empty() => "(.*)",
                true => "/(.*)",
                false => "(/.*)?",
            };
            let expression = format!("^{start}{}{rest}$", perl::escape(&segments.join("/")));
            let location = literal(&self.destination) + "${rest|apache}";
            (Regex::new(&expression, false, Unit::Byte)?, vec![Step::set("location", location)])
        };
        if self.code >= 400 {
            steps = vec![Step::Answer(self.code)];
        } else if !self.destination.starts_with(['/', '$'])
            && split_scheme(&self.destination).is_none()
        {
            return Err(Refusal::new(
                "the destination is neither a URL nor a path, so Apache answers 500",
            ));
        } else {
            steps.push(Step::Claim);
            steps.push(Step::either(
                Test::matches("${location}", r"\?"),
                vec![Step::Redirect(self.code, "${location}".into())],
                vec![Step::Redirect(self.code, "${location}${query|after_question_mark}".into())],
            ));
        }
        let rule = Rule::new(&directive.place, &directive.text, stage, steps)
            .only_if(Vec::from_iter(self.test_for_loop().map(Test::negated)));
        if folder == "/" || perl::literal_start(&regex.expression()).starts_with(folder) {
            return Ok(rule.on(&regex, groups));
        }
        Ok(rule.only_if(vec![regex.test("${path}", groups)]).on_expression(within(folder)))
    }
}
