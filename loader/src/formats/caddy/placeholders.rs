//! Caddy's texts with placeholders, such as `https://{host}{uri}`, as templates.

use crate::{
    ruleset::{self, unfit},
    template::{literal, variable},
};
use carom_link::{
    Refusal,
    script::{Step, Test},
};

/// How a block sees the request's path, which `handle_path` cuts short.
#[derive(Clone)]
pub struct View {
    /// Decoded and clean, as matchers see it.
    pub matched: String,
    pub sent: String,
}

impl Default for View {
    fn default() -> Self {
        Self { matched: "${path}".into(), sent: "${sent_path}".into() }
    }
}

impl View {
    pub fn is_whole(&self) -> bool {
        self.matched == "${path}"
    }

    /// `before` gets the steps that have to run ahead of the template.
    pub fn template(&self, text: &str, before: &mut Vec<Step>) -> Result<String, Refusal> {
        let mut template = String::new();
        let mut rest = text;
        while let Some((start, after)) = rest.split_once('{')
            && let Some((name, after)) = after.split_once('}')
        {
            template += &literal(start);
            template += &self.value(name, before)?;
            rest = after;
        }
        Ok(template + &literal(rest))
    }

    fn value(&self, written: &str, before: &mut Vec<Step>) -> Result<String, Refusal> {
        let name = written.strip_prefix("http.request.").unwrap_or(written);
        let name = name.strip_prefix("uri.").or(name.strip_prefix("host.")).unwrap_or(name);
        let mut found_by = |test: Test, filter: &str| {
            before.push(Step::either(test, Vec::new(), vec![Step::set(name, "")]));
            variable(format!("{name}{filter}"))
        };
        let part = |regex: &str, text: &str| Test::captures(text, regex, &[name]);
        let decoded = self.sent.replace('}', "|decode}");
        Ok(match name.split_once('.') {
            _ if name.contains('|') => {
                return Err(unfit(format!("{{{written}}} is no placeholder")));
            }
            None if name == "uri" => format!("{}${{query|after_question_mark}}", self.sent),
            None if name == "orig_uri" => "${sent_path}${sent_query|after_question_mark}".into(),
            None if name == "path" => decoded,
            None if name == "?query" || name == "prefixed_query" => {
                "${query|after_question_mark}".into()
            }
            None if name == "hostport" => "${host}".into(),
            None if ["host", "query", "scheme", "method"].contains(&name) => variable(name),
            None if name == "file" => found_by(part("([^/]*)$", &decoded), ""),
            None if name == "dir" => found_by(part("^(.*/)", &decoded), ""),
            Some(("re", group)) => variable(format!("re.{group}")),
            Some(("http", rest)) if rest.starts_with("regexp.") => {
                variable(format!("re.{}", &rest[7..]))
            }
            Some(("header", header)) => variable(format!("header.{}", header.to_ascii_lowercase())),
            Some(("query", parameter)) => {
                found_by(ruleset::parameter(parameter, name), "|decode_form")
            }
            Some(("cookie", cookie)) => found_by(ruleset::cookie(cookie, name), ""),
            Some(("labels", at)) if at.parse::<u8>().is_ok() => {
                found_by(part(&format!(r"([^.]*)(?:\.[^.]*){{{at}}}$"), "${host}"), "")
            }
            Some(("path", at)) if at.parse::<u8>().is_ok() => {
                found_by(part(&format!("^(?:/[^/]*){{{at}}}/([^/]*)"), &decoded), "")
            }
            _ => return Err(unfit(format!("it does not know the placeholder {{{written}}}"))),
        })
    }
}
