//! Which directives hold for which site and folder.

use super::syntax::{Directive, is_redirecting};
use crate::{
    ruleset::{self, unfit},
    sink::Sink,
    source,
};
use carom_link::{Refusal, script::Scheme};
use std::collections::{BTreeMap, HashMap, HashSet};

const NAMES_MAX: usize = 10_000;

/// A `RewriteRule`, and the `RewriteCond` lines above it.
#[derive(Clone)]
pub struct Rewrite {
    pub conditions: Vec<Directive>,
    pub rule: Directive,
}

/// `RewriteOptions`, in lower case.
#[derive(Clone, Default)]
pub struct RewriteOptions(Vec<String>);

impl RewriteOptions {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|option| option == name)
    }
}

/// What a server, a virtual host or a folder says.
#[derive(Clone, Default)]
pub struct Scope {
    /// Its first directive.
    pub first: Option<Directive>,
    /// Any of mod_rewrite's directives in a folder keeps the rules of those above from applying.
    pub mentions_rewriting: bool,
    pub is_engine_on: Option<bool>,
    pub base: Option<String>,
    pub options: Option<RewriteOptions>,
    pub rewrites: Vec<Rewrite>,
    pub redirects: Vec<Directive>,
    pub environment: Vec<Directive>,
    pub adds_slash: Option<bool>,
}

#[derive(Clone, Default)]
pub struct Server {
    pub names: Vec<String>,
    pub scheme: Option<Scheme>,
    pub own: Scope,
    /// By their paths in URLs, which start and end with a slash.
    pub directories: BTreeMap<String, Scope>,
    /// For each `RewriteMap`, its source.
    pub maps: HashMap<String, String>,
    pub allows_encoded_slashes: bool,
    document_root: Option<String>,
    /// The `<Directory>` sections, which may stand above the `DocumentRoot`.
    sections: Vec<Directive>,
}

impl Server {
    /// With `is_fragment`, rules apply without `RewriteEngine On`.
    pub fn of_directories(
        files: Vec<(String, Vec<Directive>)>,
        is_fragment: bool,
        sink: &mut Sink<'_>,
    ) -> Self {
        let mut server = Self::default();
        for (path, directives) in files {
            let mut scope = Scope { is_engine_on: is_fragment.then_some(true), ..Scope::default() };
            scope.read(directives, sink);
            server.directories.insert(path, scope);
        }
        server
    }

    /// The virtual hosts, and then the main server.
    pub fn all_of(directives: Vec<Directive>, is_fragment: bool, sink: &mut Sink<'_>) -> Vec<Self> {
        let (hosts, rest): (Vec<_>, Vec<_>) =
            directives.into_iter().partition(|it| it.name == "<virtualhost");
        let mut main = Self::default();
        main.own.is_engine_on = is_fragment.then_some(true);
        main.read(rest, sink);
        // The main server answers for every name.
        let main_names = std::mem::take(&mut main.names);
        let mut servers = Vec::new();
        let mut taken_addresses = HashSet::new();
        for host in hosts {
            let mut server = Self { own: Scope::default(), scheme: None, ..main.clone() };
            let addresses = host.words();
            let all_end_in = |port| addresses.iter().all(|address| address.ends_with(port));
            let is_named =
                host.children.iter().any(|it| it.name == "servername" || it.name == "serveralias");
            let is_first = addresses.iter().any(|address| !taken_addresses.contains(address));
            taken_addresses.extend(addresses.iter().cloned());
            // One with no name of its own has the main server's.
            if !is_named && !is_first {
                server.names.clone_from(&main_names);
                if main_names.is_empty() && has_redirects(&host) {
                    sink.refuse(&host.place, ruleset::unreached_site());
                }
            }
            server.read(host.children, sink);
            if is_first && is_named && !server.names.contains(&String::new()) {
                sink.note_no_default_site(super::DEFAULT_HOST);
            }
            if all_end_in(":443") {
                server.scheme = Some(Scheme::Https);
            } else if !addresses.iter().any(|address| address.ends_with(":443")) {
                server.scheme = server.scheme.or(Some(Scheme::Http));
            }
            server.own.redirects.extend(main.own.redirects.iter().cloned());
            server.own.environment.splice(..0, main.own.environment.iter().cloned());
            server.own.inherit_rewrites(&main.own);
            if (!is_named && is_first) || !server.names.is_empty() {
                servers.push(server);
            }
        }
        main.scheme = None;
        if servers.iter().all(|server| !server.names.is_empty()) {
            servers.push(main);
        }
        servers.iter_mut().for_each(|server| server.place_sections(sink));
        servers
    }

    fn read(&mut self, directives: Vec<Directive>, sink: &mut Sink<'_>) {
        let mut own = Vec::new();
        for directive in directives {
            let words = directive.words();
            let is =
                |word: &str| words.first().is_some_and(|first| first.eq_ignore_ascii_case(word));
            match (&*directive.name, &words[..]) {
                ("servername" | "serveralias", names) => self.add_names(names, &directive, sink),
                ("documentroot", [root]) => {
                    self.document_root = Some(root.trim_end_matches('/').into())
                }
                ("rewritemap", [name, source, ..]) => {
                    _ = self.maps.insert(name.clone(), source.clone())
                }
                ("allowencodedslashes", _) => self.allows_encoded_slashes = !is("off"),
                ("sslengine", _) if is("on") => self.scheme = Some(Scheme::Https),
                ("<directory", _) => self.sections.push(directive),
                _ => own.push(directive),
            }
        }
        self.own.read(own, sink);
    }

    fn add_names(&mut self, names: &[String], directive: &Directive, sink: &mut Sink<'_>) {
        for name in names {
            let domain =
                if name == "*" { Ok(String::new()) } else { source::domain_or_wildcard(name) };
            match domain {
                Ok(_) if self.names.len() >= NAMES_MAX => {
                    return sink.refuse(
                        &directive.place,
                        Refusal::new(format!("a virtual host has over {NAMES_MAX} names")),
                    );
                }
                Ok(domain) if self.names.contains(&domain) => {}
                Ok(domain) => self.names.push(domain),
                Err(refusal) => sink.refuse(&directive.place, refusal),
            }
        }
    }

    fn place_sections(&mut self, sink: &mut Sink<'_>) {
        for section in std::mem::take(&mut self.sections) {
            let path = format!("{}/", section.words().concat().trim_end_matches('/'));
            let below = self.document_root.as_ref().and_then(|root| path.strip_prefix(root));
            match below.filter(|below| below.starts_with('/') && !below.contains(['*', '?', '['])) {
                Some(below) if has_redirects(&section) => {
                    self.directories.entry(below.into()).or_default().read(section.children, sink);
                }
                _ => refuse_redirects(
                    &section,
                    "its <Directory> is not under the DocumentRoot",
                    sink,
                ),
            }
        }
    }
}

impl Scope {
    fn read(&mut self, directives: Vec<Directive>, sink: &mut Sink<'_>) {
        let mut conditions = Vec::new();
        for directive in directives {
            self.first
                .get_or_insert_with(|| Directive { children: Vec::new(), ..directive.clone() });
            let words = directive.words();
            let first = words.first().map(|word| word.to_ascii_lowercase()).unwrap_or_default();
            self.mentions_rewriting |= directive.name.starts_with("rewrite");
            match &*directive.name {
                "rewriteengine" => self.is_engine_on = Some(first == "on"),
                "rewritebase" => {
                    self.base = words.first().map(|base| format!("{}/", base.trim_end_matches('/')))
                }
                "rewriteoptions" => {
                    let options = words.iter().map(|word| word.to_ascii_lowercase());
                    self.options.get_or_insert_default().0.extend(options);
                }
                "rewritecond" => conditions.push(directive),
                "rewriterule" => {
                    self.rewrites.push(Rewrite {
                        conditions: std::mem::take(&mut conditions),
                        rule: directive,
                    });
                }
                "redirect" | "redirectmatch" | "redirectpermanent" | "redirecttemp" => {
                    self.redirects.push(directive)
                }
                "setenvif" | "setenvifnocase" | "browsermatch" | "browsermatchnocase"
                | "setenvifexpr" => {
                    self.environment.push(directive);
                }
                "directoryslash" => self.adds_slash = Some(first == "on"),
                name if name.starts_with('<') => {
                    refuse_redirects(
                        &directive,
                        &format!("it stands in a conditional section, {name}>"),
                        sink,
                    );
                }
                _ => pass_over(&directive, &words, sink),
            }
        }
    }

    /// Takes over what mod_rewrite's own merge does from the scope above.
    pub fn inherit_rewrites(&mut self, above: &Self) {
        self.is_engine_on = self.is_engine_on.or(above.is_engine_on);
        let handed_down = above.options.clone().unwrap_or_default();
        let options = self.options.get_or_insert_with(|| handed_down.clone());
        let is_handed_down = |name| handed_down.has(name) && !options.has("ignoreinherit");
        if options.has("inherit") || is_handed_down("inheritdown") {
            self.rewrites.extend(above.rewrites.iter().cloned());
        } else if options.has("inheritbefore") || is_handed_down("inheritdownbefore") {
            self.rewrites.splice(..0, above.rewrites.iter().cloned());
        }
        if options.has("mergebase") && self.base.is_none() {
            self.base.clone_from(&above.base);
        }
    }
}

fn has_redirects(section: &Directive) -> bool {
    section.children.iter().any(|it| is_redirecting(it) || has_redirects(it))
}

/// For a section that carom cannot test for.
fn refuse_redirects(section: &Directive, why: &str, sink: &mut Sink<'_>) {
    for directive in &section.children {
        if directive.name.starts_with('<') {
            refuse_redirects(directive, why, sink);
        } else if is_redirecting(directive) || directive.name.starts_with("setenvif") {
            let refusal = Refusal { is_warning: !is_redirecting(directive), ..unfit(why) };
            sink.refuse(&directive.place, refusal);
        } else if ["errordocument", "header"].contains(&&*directive.name) {
            pass_over(directive, &directive.words(), sink);
        } else {
            sink.note_unread_directive(
                directive.text.split_ascii_whitespace().next().unwrap_or_default(),
            );
        }
    }
}

/// Reports a directive that is not followed, by how much it can change an answer.
fn pass_over(directive: &Directive, words: &[String], sink: &mut Sink<'_>) {
    let written = directive.text.split_ascii_whitespace().next().unwrap_or_default();
    let has = |wanted: &str| words.iter().any(|word| word.eq_ignore_ascii_case(wanted));
    let refusal = match &*directive.name {
        "errordocument" if words.get(1).is_some_and(|to| source::after_web_scheme(to).is_some()) => {
            unfit("an ErrorDocument with a URL redirects by what files there are")
                .help("for unknown paths, pass --unknown-url to `carom domains set` or `carom snapshot build`")
        }
        "header" if has("location") => unfit("it changes the Location header"),
        "requestheader" | "mergeslashes" | "checkspelling" | "directoryindexredirect" => {
            Refusal::warning(format!("{written} is not followed, and may have changed some answers"))
        }
        "require" | "deny" | "authtype" if !has("granted") && !has("none") => {
            Refusal::warning(format!("{written} is not followed: carom redirects those whom Apache would keep out"))
        }
        "proxypass" | "proxypassmatch" | "alias" | "aliasmatch" | "scriptalias" | "scriptaliasmatch" => {
            Refusal::warning(format!("{written} is not followed: the other rules apply to its paths too"))
        }
        _ => return sink.note_unread_directive(written),
    };
    sink.refuse(&directive.place, refusal);
}
