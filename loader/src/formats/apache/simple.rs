//! A file of plain `Redirect` lines, as patterns. Each takes a path and all below it, and the first
//! match wins. Such a file may be of any size, and engines of every release can serve it.

use super::{
    alias::Redirect,
    syntax::{self, Joiner},
};
use crate::{
    columns::Field,
    formats::{order::FirstMatch, regex},
    lines::Lines,
    patterns,
    row::Row,
    sink::Sink,
    source::after_web_scheme,
};
use carom_link::{Draft, Link, Refusal, Status, destination::Policy};
use std::{collections::HashSet, io};

/// Of all virtual hosts. Each of their rules is repeated for each name.
const HOSTS_MAX: usize = 100_000;
const HOST_BYTES_MAX: usize = 300;
/// With any of these, only a ruleset gives Apache's answers or says why it cannot.
const RULESET_DIRECTIVES: [&str; 12] = [
    "rewriterule",
    "include",
    "includeoptional",
    "define",
    "<ifdefine",
    "<ifversion",
    "errordocument",
    "require",
    "deny",
    "proxypass",
    "proxypassmatch",
    "authtype",
];

/// The names of each virtual host, in their order.
pub struct Hosts(Vec<Vec<String>>);

/// Lends each directive's line, its name in lower case and its arguments, until `take` gives false.
fn each_directive(
    lines: &mut Lines<'_>,
    mut take: impl FnMut(u64, Result<(&str, &[String]), Refusal>) -> bool,
) -> io::Result<bool> {
    let mut joiner = Joiner::default();
    loop {
        let next = lines.next()?;
        let is_over = next.is_none();
        let (number, line) = next.unwrap_or((0, Ok("")));
        let goes_on = match line.map(|line| joiner.take(number, line)) {
            Ok(None) => true,
            Ok(Some((number, text))) => {
                let words = syntax::words(&text);
                let name =
                    words.first().map(|name| name.trim_end_matches('>').to_ascii_lowercase());
                take(number, Ok((&name.unwrap_or_default(), words.get(1..).unwrap_or_default())))
            }
            Err(refusal) => take(number, Err(refusal)),
        };
        if is_over || !goes_on {
            return Ok(goes_on);
        }
    }
}

#[derive(Default)]
struct Survey {
    hosts: Vec<Vec<String>>,
    names: HashSet<String>,
    is_in_host: bool,
    sections: usize,
    /// The hosts to which the open virtual host, or the main server, sends a path without changing that.
    same_path_hosts: HashSet<String>,
    has_global_rules: bool,
    main_name: String,
}

/// `None` if the file needs a ruleset.
pub fn survey(lines: &mut Lines<'_>) -> io::Result<Option<Hosts>> {
    let mut survey = Survey::default();
    let is_simple = each_directive(lines, |_, line| {
        line.map_or(true, |(name, words)| survey.take(name, words))
    })?;
    // A virtual host's own lines come before the main server's, wherever those stand.
    let is_mixed = survey.has_global_rules && !survey.hosts.is_empty();
    let would_loop = survey.same_path_hosts.contains(&survey.main_name);
    Ok((is_simple && !is_mixed && !would_loop && !survey.is_in_host).then_some(Hosts(survey.hosts)))
}

impl Survey {
    fn take(&mut self, name: &str, words: &[String]) -> bool {
        match name {
            "<virtualhost" => {
                self.is_in_host = true;
                self.hosts.push(Vec::new());
            }
            "</virtualhost" => {
                self.is_in_host = false;
                let own = self.hosts.last().map(Vec::as_slice).unwrap_or_default();
                let would_loop = own.iter().any(|name| self.same_path_hosts.contains(name));
                self.same_path_hosts.clear();
                // Which of several gets the requests for other names depends on their addresses.
                let is_default_unclear =
                    self.hosts.len() > 1 && (own.is_empty() || self.hosts[0].is_empty());
                return !would_loop && !is_default_unclear && self.hosts.len() < HOSTS_MAX;
            }
            "servername" | "serveralias" if self.is_in_host => return self.add_names(words),
            "servername" => self.main_name = words.concat().to_ascii_lowercase(),
            "<ifmodule" => return !words.concat().starts_with('!'),
            "</ifmodule" => {}
            "include" if words.iter().all(|it| syntax::is_about_tls(it)) => {}
            "errordocument" if !words.iter().any(|it| after_web_scheme(it).is_some()) => {}
            "require" | "deny" | "authtype" if self.sections > 0 => {}
            _ if RULESET_DIRECTIVES.contains(&name) => return false,
            _ if name.starts_with("</") => self.sections = self.sections.saturating_sub(1),
            _ if name.starts_with('<') => self.sections += 1,
            "redirect" | "redirectmatch" | "redirectpermanent" | "redirecttemp" => {
                self.has_global_rules |= !self.is_in_host;
                return self.sections == 0
                    && Redirect::new(name, words).map_or(true, |it| self.is_plain(&it));
            }
            _ => {}
        }
        true
    }

    /// False for a name that an earlier virtual host has, since that one is for another scheme.
    fn add_names(&mut self, words: &[String]) -> bool {
        let Some(own) = self.hosts.last_mut() else { return true };
        for word in words {
            // A name that is cut is still too long for a host, so its rules are refused.
            let name = word[..word.floor_char_boundary(HOST_BYTES_MAX)].to_ascii_lowercase();
            if self.names.insert(name.clone()) {
                own.push(name);
            } else if !own.contains(&name) {
                return false;
            }
        }
        self.names.len() <= HOSTS_MAX && !self.names.contains("*")
    }

    fn is_plain(&mut self, line: &Redirect) -> bool {
        let url = after_web_scheme(&line.destination).unwrap_or_default();
        let (host, path) = url.split_at(url.find(['/', '$']).unwrap_or(url.len()));
        let may_keep_path =
            line.is_regex || path.trim_end_matches('/') == line.source.trim_end_matches('/');
        if may_keep_path && !host.is_empty() && self.same_path_hosts.len() < HOSTS_MAX {
            self.same_path_hosts.insert(host.to_ascii_lowercase());
        }
        Status::from_code(line.code).is_some()
            && !line.destination.contains("${")
            && (!line.is_regex || regex::translate(&line.source, &line.destination).is_ok())
    }
}

pub fn read(lines: &mut Lines<'_>, hosts: Hosts, sink: &mut Sink<'_>) -> io::Result<()> {
    let mut order = FirstMatch::new(sink.options);
    if hosts.0.iter().any(|names| !names.is_empty()) {
        sink.note_no_default_site(super::DEFAULT_HOST);
    }
    let mut hosts = hosts.0.into_iter();
    let mut names = Vec::new();
    each_directive(lines, |number, line| {
        match line {
            Ok(("<virtualhost", _)) => names = hosts.next().unwrap_or_default(),
            Ok(("</virtualhost", _)) => names.clear(),
            Ok((
                name @ ("redirect" | "redirectmatch" | "redirectpermanent" | "redirecttemp"),
                words,
            )) => {
                if let Err(refusal) = Redirect::new(name, words)
                    .and_then(|line| emit(number, &line, &names, &mut order, sink))
                {
                    sink.link(number, Err(refusal));
                    if let Some(source) = words.iter().find(|word| word.starts_with('/')) {
                        order.note_left_out(number, source);
                    }
                }
            }
            Ok((name, _)) if name.starts_with(['<']) || name.starts_with("server") => {}
            Ok((name, _)) => sink.note_unread_directive(name),
            Err(refusal) => sink.link(number, Err(refusal)),
        }
        !sink.stopped
    })?;
    order.finish(sink);
    Ok(())
}

fn emit(
    number: u64,
    line: &Redirect,
    hosts: &[String],
    order: &mut FirstMatch,
    sink: &mut Sink<'_>,
) -> Result<(), Refusal> {
    let any_host = [String::new()];
    for host in if hosts.is_empty() { &any_host[..] } else { hosts } {
        let links = links(line, host, sink)?;
        order.emit_as_one(number, links, sink);
        if sink.stopped {
            break;
        }
    }
    Ok(())
}

fn links(line: &Redirect, host: &str, sink: &mut Sink<'_>) -> Result<Vec<Link>, Refusal> {
    // Apache compares decoded paths, so a `%` or a `?` in one is that character.
    let (source, destination) = match line.is_regex {
        true => regex::translate(&line.source, &line.destination)?,
        false => (carom_link::pattern::literal(line.source.as_bytes()), line.destination.clone()),
    };
    let link = sink.make(&Row::of(&[
        (Field::Source, &source),
        (Field::Destination, &destination),
        (Field::Status, &line.code.to_string()),
        (Field::Domain, host),
        (Field::Match, if line.is_regex { "pattern" } else { "exact" }),
        // It passes a query on unless the destination has its own.
        (Field::ForwardQuery, if destination.contains('?') { "false" } else { "true" }),
    ]))?;
    if line.is_regex {
        return Ok(vec![link]);
    }
    let mut links = patterns::with_subpaths(&link, true)?;
    // Apache appends the rest of the path as it is. That is followed unless it would make a host.
    let slash = if line.source.ends_with('/') { "" } else { "/" };
    let would_make_host = match after_web_scheme(&link.destination) {
        Some(rest) => slash.is_empty() && !rest.contains(['/', '?', '#']),
        None => *link.destination == *"/",
    };
    if link.status.redirects()
        && !would_make_host
        && let Some(below) = links.pop()
    {
        let destination =
            Policy::already_checked().clean(&format!("{}{slash}:splat", link.destination))?;
        links.push(Draft { destination, ..below.into_draft() }.check()?);
    }
    Ok(links)
}
