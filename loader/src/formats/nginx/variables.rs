//! nginx's texts with variables, as templates.

use super::syntax::Directive;
use crate::{
    perl,
    ruleset::unfit,
    template::{literal, variable},
};
use carom_link::{
    Refusal,
    script::{Step, Test},
};
use std::collections::HashSet;

pub enum Piece<'a> {
    Text(&'a str),
    /// `$1` to `$9`.
    Group(&'a str),
    Variable(&'a str),
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut all = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('$') {
        all.push(Piece::Text(before));
        let (name, length) = match after.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
            Some((name, _)) => (name, name.len() + 2),
            None if after.starts_with(|it: char| it.is_ascii_digit()) => (&after[..1], 1),
            None => {
                let length = carom_link::pattern::name_length(after.as_bytes());
                (&after[..length], length)
            }
        };
        all.push(match name.as_bytes() {
            [b'1'..=b'9'] => Piece::Group(name),
            _ => Piece::Variable(name),
        });
        rest = &after[length..];
    }
    all.push(Piece::Text(rest));
    all
}

/// The names of the variables in a directive and its block, in lower case. A group's is its digit.
pub fn used_in(directive: &Directive, used: &mut HashSet<String>) {
    directive.walk(&mut |directive| {
        let skipped = if directive.name() == "set" { 2 } else { 0 };
        for piece in directive.words.iter().skip(skipped).flat_map(|word| pieces(word)) {
            if let Piece::Group(name) | Piece::Variable(name) = piece {
                used.insert(name.to_ascii_lowercase());
            }
        }
    });
}

/// The script's name for a variable that the configuration sets.
pub fn own(name: &str) -> String {
    format!("var.{}", name.trim_start_matches('$').to_ascii_lowercase())
}

pub struct Variables {
    /// Those that a `set`, a `map` or a named group gives a value.
    pub defined: HashSet<String>,
    pub server_name: String,
}

impl Variables {
    /// `before` gets the steps that have to run ahead of the template.
    pub fn template(&self, text: &str, before: &mut Vec<Step>) -> Result<String, Refusal> {
        self.template_with(text, "", before)
    }

    /// `group_prefix` is put ahead of each group's digit.
    pub fn template_with(
        &self,
        text: &str,
        group_prefix: &str,
        before: &mut Vec<Step>,
    ) -> Result<String, Refusal> {
        let mut template = String::new();
        for piece in pieces(text) {
            template += &match piece {
                Piece::Text(text) => literal(text),
                Piece::Group(digit) => variable(format!("{group_prefix}{digit}")),
                Piece::Variable(name) => self.value(&name.to_ascii_lowercase(), before)?,
            };
        }
        Ok(template)
    }

    fn value(&self, name: &str, before: &mut Vec<Step>) -> Result<String, Refusal> {
        let mut found_by = |text: &str, regex: String| {
            let found = own(name);
            let test = Test::captures(text, regex, &[&found]);
            before.push(Step::either(test, Vec::new(), vec![Step::set(&found, "")]));
            variable(found)
        };
        Ok(match name {
            "uri" | "document_uri" => "${path}".into(),
            "args" | "query_string" => "${query}".into(),
            "is_args" => "${query|question_mark}".into(),
            "request_uri" => "${sent_path}${sent_query|after_question_mark}".into(),
            "host" | "http_host" => "${host}".into(),
            "server_name" if self.server_name.is_empty() => "${host}".into(),
            "server_name" => literal(&self.server_name),
            "scheme" => "${scheme}".into(),
            "https" => found_by("${https}", "^(on)$".into()),
            "server_port" => "${port}".into(),
            "request_method" => "${method}".into(),
            "remote_addr" => "${address}".into(),
            "geoip_country_code" | "geoip2_data_country_code" | "geoip2_data_country_iso_code" => {
                "${country}".into()
            }
            _ if self.defined.contains(name) => variable(own(name)),
            _ if name.contains(['|', '}']) => return Err(unfit(format!("${name} is no name"))),
            _ if name.starts_with("http_") => {
                variable(format!("header.{}", name[5..].replace('_', "-")))
            }
            _ if name.starts_with("arg_") => {
                found_by("${query}", format!("(?i)(?:^|&){}=([^&]*)", perl::escape(&name[4..])))
            }
            _ if name.starts_with("cookie_") => found_by(
                "${header.cookie}",
                format!("(?i)(?:^|;) *{} *= *([^;]*)", perl::escape(&name[7..])),
            ),
            _ => return Err(unfit(format!("it does not know the nginx variable ${name}"))),
        })
    }
}
