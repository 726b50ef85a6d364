//! mod_rewrite's texts, with `$1`, `%1`, `%{NAME}` and `${map:key}`, as templates.

use super::variables;
use crate::{
    formats::words::until_closing_brace,
    ruleset::unfit,
    template::{literal, variable},
};
use carom_link::{Refusal, script::Groups};
use std::collections::HashMap;

/// What carom cannot know. Any other unknown name is empty, as it is in Apache.
const UNKNOWN_VARIABLES: [&str; 15] = [
    "API_",
    "AUTH_",
    "CONN_",
    "CONTEXT_",
    "DOCUMENT_ROOT",
    "HTTP2",
    "IPV6",
    "LA-",
    "PATH_INFO",
    "REMOTE_",
    "REQUEST_FILENAME",
    "SCRIPT_",
    "SERVER_",
    "SSL:",
    "TIME",
];

#[derive(Clone, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    /// A variable's name, with its filters.
    Variable(String),
}

pub struct Expander<'a> {
    pub maps: &'a HashMap<String, String>,
    /// The variable that has the request's path while `path` is being rewritten.
    pub uri: &'static str,
    pub is_in_directory: bool,
    /// The groups of the rule's pattern, and those of its conditions, that have been used.
    pub rule_groups: Groups,
    pub condition_groups: Groups,
}

pub fn template(pieces: &[Piece]) -> String {
    let spell = |piece: &Piece| match piece {
        Piece::Text(text) => literal(text),
        Piece::Variable(name) => variable(name),
    };
    pieces.iter().map(spell).collect()
}

fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Text(last)) => *last += text,
        _ if text.is_empty() => {}
        _ => pieces.push(Piece::Text(text.into())),
    }
}

impl Expander<'_> {
    /// `group_filter` is added to each group, as in `|lower`.
    pub fn expand(&mut self, text: &str, group_filter: &str) -> Result<Vec<Piece>, Refusal> {
        let mut pieces = Vec::new();
        let mut rest = text;
        while let Some(at) = rest.find(['\\', '$', '%']) {
            push_text(&mut pieces, &rest[..at]);
            let (sign, after) = rest[at..].split_at(1);
            let next = after.chars().next();
            let inner = after.strip_prefix('{').and_then(until_closing_brace);
            rest = match (sign, next, inner) {
                ("\\", Some(next), _) => {
                    push_text(&mut pieces, &after[..next.len_utf8()]);
                    &after[next.len_utf8()..]
                }
                ("$" | "%", Some(digit @ '0'..='9'), _) => {
                    let (prefix, groups) = if sign == "$" {
                        ("", &mut self.rule_groups)
                    } else {
                        ("%", &mut self.condition_groups)
                    };
                    groups.insert(format!("{prefix}{digit}"), usize::from(digit as u8 - b'0'));
                    pieces.push(Piece::Variable(format!("{prefix}{digit}{group_filter}")));
                    &after[1..]
                }
                ("%", _, Some(name)) => {
                    self.put_variable(name, &mut pieces)?;
                    &after[name.len() + 2..]
                }
                ("$", _, Some(lookup)) => {
                    pieces.extend(self.look_up(lookup, group_filter)?);
                    &after[lookup.len() + 2..]
                }
                _ => {
                    push_text(&mut pieces, sign);
                    after
                }
            };
        }
        push_text(&mut pieces, rest);
        Ok(pieces)
    }

    fn put_variable(&self, written: &str, pieces: &mut Vec<Piece>) -> Result<(), Refusal> {
        let upper = written.to_ascii_uppercase();
        let name = match &*upper {
            "HTTP_HOST" | "SERVER_NAME" | "HTTP:HOST" => "host".into(),
            "HTTP_ACCEPT"
            | "HTTP_COOKIE"
            | "HTTP_FORWARDED"
            | "HTTP_PROXY_CONNECTION"
            | "HTTP_REFERER"
            | "HTTP_USER_AGENT" => {
                format!("header.{}", upper[5..].replace('_', "-").to_ascii_lowercase())
            }
            "QUERY_STRING" => "query".into(),
            "REQUEST_URI" => self.uri.into(),
            "REQUEST_FILENAME" | "SCRIPT_FILENAME" if !self.is_in_directory => "path".into(),
            "HTTPS" => "https".into(),
            "REQUEST_SCHEME" => "scheme".into(),
            "SERVER_PORT" => "port".into(),
            "REQUEST_METHOD" => "method".into(),
            "REMOTE_ADDR" => "address".into(),
            "THE_REQUEST" => {
                let [method, path, query] =
                    ["method", "sent_path", "sent_query|after_question_mark"]
                        .map(|it| Piece::Variable(it.into()));
                pieces.extend([
                    method,
                    Piece::Text(" ".into()),
                    path,
                    query,
                    Piece::Text(" HTTP/1.1".into()),
                ]);
                return Ok(());
            }
            "IS_SUBREQ" | "SERVER_PROTOCOL" => {
                push_text(pieces, if upper == "IS_SUBREQ" { "false" } else { "HTTP/1.1" });
                return Ok(());
            }
            _ if upper.starts_with("HTTP:") => {
                format!("header.{}", written[5..].to_ascii_lowercase())
            }
            _ if upper.starts_with("ENV:") => variables::readable(&written[4..])?,
            _ if UNKNOWN_VARIABLES.iter().any(|start| upper.starts_with(start)) => {
                return Err(unfit(format!("it does not know %{{{written}}}")));
            }
            _ => return Ok(()),
        };
        if name.contains(['|', '}']) {
            return Err(unfit(format!("%{{{written}}} is no name")));
        }
        pieces.push(Piece::Variable(name));
        Ok(())
    }

    fn look_up(&mut self, lookup: &str, group_filter: &str) -> Result<Vec<Piece>, Refusal> {
        let Some((map, key)) = lookup.split_once(':') else {
            return Err(unfit(format!("no Define gives ${{{lookup}}} a value")));
        };
        let (filter, on_text): (_, fn(&str) -> String) =
            match self.maps.get(map).map(String::as_str) {
                Some("int:tolower") => ("lower", str::to_ascii_lowercase),
                Some("int:toupper") => ("upper", str::to_ascii_uppercase),
                Some("int:escape") if key.len() == 2 => ("apache", str::to_owned),
                Some("int:unescape") if key.len() == 2 => ("decode", str::to_owned),
                Some(source) => {
                    return Err(unfit(format!("it looks into the RewriteMap {source}")).help(
                    "a map of paths and URLs can be imported by itself, with --format rewritemap",
                ));
                }
                None => {
                    return Err(unfit(format!("no RewriteMap line defines the map {map}")).help(
                        format!(
                            "add the server's own line, such as `RewriteMap {map} int:tolower`"
                        ),
                    ));
                }
            };
        if key.contains("${") || key.contains('|') {
            return Err(unfit("a map's key has a default or another map in it"));
        }
        let apply = |piece| match piece {
            Piece::Text(text) => Piece::Text(on_text(&text)),
            Piece::Variable(name) => Piece::Variable(format!("{name}|{filter}")),
        };
        Ok(self.expand(key, group_filter)?.into_iter().map(apply).collect())
    }
}

/// mod_alias's and mod_setenvif's texts, which have only `$1`. The groups are added to `groups`.
pub fn with_groups(text: &str, groups: &mut Groups) -> Result<String, Refusal> {
    if text.contains("${") {
        return Err(unfit("no Define gives its ${...} a value"));
    }
    let mut template = String::new();
    let mut chars = text.chars().peekable();
    while let Some(char) = chars.next() {
        if let Some(digit) = chars.next_if(|next| char == '$' && next.is_ascii_digit()) {
            groups.insert(digit.into(), usize::from(digit as u8 - b'0'));
            template += &variable(digit);
        } else {
            let char = chars.next_if(|_| char == '\\').unwrap_or(char);
            template += &literal(char.encode_utf8(&mut [0; 4]));
        }
    }
    Ok(template)
}
