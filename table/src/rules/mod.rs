//! What is not found by one hash: pattern and regex rules, each domain's fallbacks, signing keys and
//! takedowns. All travel as records under marked keys, and are compiled here, away from the reactors.

mod fallbacks;
mod find;
mod literals;
mod regex;
mod regex_index;
mod rule;
mod rulesets;
mod signers;
mod starts;
mod takedowns;
mod template;
mod trie;

pub(crate) use fallbacks::OWNED;
pub use fallbacks::{Fallback, FallbackKind};
pub use find::Matcher;
pub use signers::Signer;
pub use takedowns::Takedowns;

use crate::{
    Record, Status,
    extension::Extension,
    key::{Fields, Kind},
    pattern,
};
use carom_link::script::{Compiler, Scheme};
use hashbrown::HashMap;
use regex::RegexRule;
use regex_index::RegexIndex;
use rule::Rule;
use rulesets::{Ruleset, ScriptRule};
use std::{collections::BTreeMap, sync::Arc};
use template::Template;
use trie::Trie;

const HOST_BYTES_MAX: usize = 255;

#[derive(Default)]
struct Domain {
    /// The trie's root for the patterns that heed letter case.
    exact_root: Option<u32>,
    /// The same for those that ignore it.
    folded_root: Option<u32>,
    regexes: Option<Box<RegexIndex>>,
    /// By name, and by the one scheme that each may be for.
    rulesets: BTreeMap<(Box<str>, Option<Scheme>), Ruleset>,
    fallbacks: Vec<(FallbackKind, Fallback)>,
    /// By their links' codes.
    signers: HashMap<Box<[u8]>, Signer>,
    is_owned: bool,
}

impl Domain {
    fn root_mut(&mut self, folded: bool) -> &mut Option<u32> {
        if folded { &mut self.folded_root } else { &mut self.exact_root }
    }

    fn has_ruleset(&self, name: &str, scheme: Option<Scheme>) -> bool {
        self.rulesets
            .keys()
            .any(|(own_name, own_scheme)| **own_name == *name && *own_scheme == scheme)
    }
}

#[derive(Default)]
pub struct Rules {
    starts: starts::Starts,
    trie: Trie,
    patterns: Vec<Rule<Template>>,
    /// Shared with the rules before and after these, since compiling is slow.
    regexes: Vec<Arc<RegexRule>>,
    any_host: Domain,
    /// `.example.org` stands for `*.example.org`.
    named: HashMap<Box<[u8]>, Domain>,
    has_files: bool,
    has_rulesets: bool,
    has_owned_domains: bool,
    has_signers: bool,
}

fn has_script(record: &Record<'_>) -> bool {
    record.is_extended() && Extension::read(record.destination).is_ok_and(|it| it.has_script())
}

impl Rules {
    /// The regex rules that `earlier` has too are not compiled again.
    pub(crate) fn compile<'a>(records: impl Iterator<Item = Record<'a>>, earlier: &Self) -> Self {
        let compiled: HashMap<_, _> =
            earlier.regexes.iter().map(|regex| (regex.rule.record(), regex)).collect();
        let scripts: HashMap<_, _> = earlier.scripts().map(|rule| (rule.record(), rule)).collect();
        let mut compiler = Compiler::default();
        let mut rules = Self::default();
        for record in records {
            if has_script(&record) {
                let known = scripts.get(&record).map(|&rule| rule.clone());
                let rule =
                    known.or_else(|| ScriptRule::compile(&record, &mut compiler).map(Arc::new));
                if let Some(rule) = rule {
                    rules.insert_script(record.key, rule);
                }
                continue;
            }
            match compiled.get(&record) {
                Some(&regex) => rules.insert_regex(record.key, regex.clone()),
                None => rules.insert(&record),
            }
        }
        let named = rules.named.iter_mut().map(|(name, domain)| (domain, earlier.named.get(name)));
        for (domain, earlier) in named.chain([(&mut rules.any_host, Some(&earlier.any_host))]) {
            if let Some(index) = &mut domain.regexes {
                index.file(&rules.regexes, earlier.and_then(|earlier| earlier.regexes.as_deref()));
            }
            domain.rulesets.values_mut().for_each(Ruleset::arrange);
        }
        rules
    }

    fn scripts(&self) -> impl Iterator<Item = &Arc<ScriptRule>> {
        let domains = self.named.values().chain([&self.any_host]);
        domains.flat_map(|domain| domain.rulesets.values()).flat_map(Ruleset::rules)
    }

    fn insert_script(&mut self, key: &[u8], rule: Arc<ScriptRule>) {
        self.has_rulesets = true;
        let name = (rule.ruleset.clone(), rule.scheme);
        self.domain_mut(key).rulesets.entry(name).or_default().add(rule);
    }

    /// Ignores a record that is no sound rule or fallback, and one with a script.
    pub fn insert(&mut self, record: &Record<'_>) {
        match Kind::of(record.key) {
            _ if record.status == Status::Removed || has_script(record) => {}
            Kind::Exact => {}
            Kind::Pattern => self.insert_pattern(record),
            Kind::Regex => {
                if let Some(regex) = RegexRule::compile(record) {
                    self.insert_regex(record.key, Arc::new(regex));
                }
            }
            Kind::Fallback => self.insert_fallback(record),
        }
    }

    fn domain_mut(&mut self, key: &[u8]) -> &mut Domain {
        let name = Fields::of(key).domain;
        match name.strip_prefix(b"*").unwrap_or(name) {
            [] => &mut self.any_host,
            name => self.named.entry(name.into()).or_default(),
        }
    }

    fn insert_fallback(&mut self, record: &Record<'_>) {
        let name = Fields::of(record.key).path;
        if let Some(fallback_kind) =
            FallbackKind::ALL.into_iter().find(|it| it.name().as_bytes() == name)
        {
            self.has_files |= fallback_kind.is_file();
            self.domain_mut(record.key).fallbacks.push((fallback_kind, Fallback::of(record)));
        } else if name == OWNED.as_bytes() {
            self.has_owned_domains = true;
            self.domain_mut(record.key).is_owned = true;
        } else if let Some((code, signer)) = Signer::read(record) {
            self.has_signers = true;
            self.domain_mut(record.key).signers.insert(code.into(), signer);
        }
    }

    fn insert_regex(&mut self, key: &[u8], regex: Arc<RegexRule>) {
        let number = self.regexes.len() as u32;
        self.domain_mut(key).regexes.get_or_insert_default().add(number);
        self.regexes.push(regex);
    }

    fn insert_pattern(&mut self, record: &Record<'_>) {
        let Fields { path, folded, .. } = Fields::of(record.key);
        let Some(parts) = str::from_utf8(path).ok().and_then(|text| pattern::parse(text).ok())
        else {
            return;
        };
        let known_root = *self.domain_mut(record.key).root_mut(folded);
        let root = known_root.unwrap_or_else(|| self.trie.new_node());
        *self.domain_mut(record.key).root_mut(folded) = Some(root);
        self.starts.add(&parts);
        let literal_bytes = pattern::literal_bytes(&parts);
        let rule = Rule::new(record, literal_bytes, |url| Some(Template::new(url, &parts)));
        // Two patterns can differ in nothing but their placeholders' names.
        let same_shape = self.trie.insert(root, &parts, folded);
        let at = same_shape.partition_point(|&other| {
            let other = &self.patterns[other as usize];
            (other.rank, other.record().key) < (rule.rank, record.key)
        });
        same_shape.insert(at, self.patterns.len() as u32);
        self.patterns.push(rule);
    }

    #[inline]
    pub(crate) fn may_match(&self, path: &[u8]) -> bool {
        !self.regexes.is_empty() || self.has_rulesets || self.starts.may_match(path)
    }

    /// Whether some domain has a well-known file.
    #[inline(always)]
    pub(crate) fn has_files(&self) -> bool {
        self.has_files
    }

    #[inline(always)]
    pub(crate) fn has_signers(&self) -> bool {
        self.has_signers
    }

    /// The signer of the link that answers for `code` on `host`.
    pub(crate) fn signer(
        &self,
        host: &[u8],
        code: &[u8],
        matcher: &mut Matcher,
    ) -> Option<&Signer> {
        let mut found = None;
        self.domains(host, &mut matcher.host, |domain| found = found.or(domain.signers.get(code)));
        found
    }

    /// Whether only keys that name this host answer on it.
    #[inline(always)]
    pub(crate) fn is_owned(&self, host: &[u8]) -> bool {
        self.has_owned_domains && self.names_as_owned(host)
    }

    #[inline(never)]
    fn names_as_owned(&self, host: &[u8]) -> bool {
        let mut buffer = [0; HOST_BYTES_MAX];
        let Some(lower) = buffer.get_mut(..host.len()) else { return false };
        lower.copy_from_slice(host);
        lower.make_ascii_lowercase();
        self.named.get(&*lower).is_some_and(|domain| domain.is_owned)
    }

    /// The host's own entry and, unless that is owned, those of the wildcards above it and the one
    /// for every host.
    fn domains<'r>(&'r self, host: &[u8], lower: &mut Vec<u8>, mut visit: impl FnMut(&'r Domain)) {
        if !self.named.is_empty() {
            lower.clear();
            lower.extend(host.iter().map(u8::to_ascii_lowercase));
            let starts = [0].into_iter().chain(memchr::memchr_iter(b'.', lower));
            for domain in starts.filter_map(|start| self.named.get(&lower[start..])) {
                visit(domain);
                if domain.is_owned {
                    return;
                }
            }
        }
        visit(&self.any_host);
    }

    #[inline]
    pub(crate) fn fallback(
        &self,
        host: &[u8],
        fallback_kind: FallbackKind,
        matcher: &mut Matcher,
    ) -> Option<&Fallback> {
        let mut found = None;
        self.domains(host, &mut matcher.host, |domain| {
            found = found.or(domain.fallbacks.iter().find(|(its, _)| *its == fallback_kind));
        });
        found.map(|(_, fallback)| fallback)
    }
}
