//! Where the reader of a format puts its links and refusals, and the summary that they add up to.

use crate::{
    Format, Input, Options,
    columns::Columns,
    place::Place,
    row::{Hasher, Row},
};
use carom_link::{Draft, Link, Refusal, quoted};
use std::{
    collections::{BTreeMap, HashSet},
    io,
};

const UNREAD_NAMED_MAX: usize = 20;
/// Of one input, counted once for each of a site's names. Control takes fewer in an upload.
const SCRIPT_RULES_MAX: u64 = 200_000;
const UPLOADED_SCRIPT_RULES_MAX: u64 = 10_000;

/// How an input was read.
#[derive(Clone, Debug)]
pub struct Summary {
    pub file: String,
    pub format: Format,
    pub links: u64,
    /// How many rows gave no status, by the status that they got.
    pub default_statuses: BTreeMap<u16, u64>,
    /// For a table, each column's name or number, and the field that it was read as.
    pub columns: Vec<(String, Option<&'static str>)>,
    /// What was assumed or passed over.
    pub notes: Vec<String>,
    /// Some of its rules work together, and so have to be deployed as a whole.
    pub has_ruleset: bool,
}

/// Gets each link or refusal with its line, and says whether to go on.
pub type Receiver<'a> = &'a mut dyn FnMut(u64, Result<Link, Refusal>) -> bool;

/// Where a format puts what it finds.
pub(crate) struct Sink<'a> {
    pub input: &'a Input,
    pub options: &'a Options,
    pub summary: Summary,
    receiver: Receiver<'a>,
    pub stopped: bool,
    /// Added to every line number.
    pub line_offset: u64,
    /// Of the files that have been read whole.
    pub configuration_bytes: u64,
    script_rules: u64,
    reported: HashSet<u64>,
    /// Why the whole input fails, where its reader cannot say so itself.
    pub failure: Option<io::Error>,
    unread_directives: Vec<String>,
    starred: u64,
    unread_columns: Vec<String>,
    hasher: Hasher,
}

impl<'a> Sink<'a> {
    pub fn new(
        input: &'a Input,
        options: &'a Options,
        format: Format,
        receiver: Receiver<'a>,
    ) -> Self {
        let summary = Summary {
            file: input.name.clone(),
            format,
            links: 0,
            default_statuses: BTreeMap::new(),
            columns: Vec::new(),
            notes: Vec::new(),
            has_ruleset: false,
        };
        let hasher = Hasher::new(options);
        Self {
            input,
            configuration_bytes: 0,
            script_rules: 0,
            reported: HashSet::new(),
            failure: None,
            unread_directives: Vec::new(),
            options,
            summary,
            receiver,
            stopped: false,
            line_offset: 0,
            starred: 0,
            unread_columns: Vec::new(),
            hasher,
        }
    }

    /// Keeps the first few names for the summary, so that a misspelt one shows.
    pub fn note_unread(&mut self, columns: &Columns) {
        for name in columns.unread() {
            if self.unread_columns.len() > UNREAD_NAMED_MAX {
                return;
            }
            let name = quoted(name);
            if !self.unread_columns.contains(&name) {
                self.unread_columns.push(name);
            }
        }
    }

    /// The same for a part of a configuration that has no bearing on redirects, as far as is known.
    pub fn note_unread_directive(&mut self, name: &str) {
        let name: String = name.chars().filter(|char| !char.is_control()).take(40).collect();
        if self.unread_directives.len() <= UNREAD_NAMED_MAX
            && !self.unread_directives.contains(&name)
        {
            self.unread_directives.push(name);
        }
    }

    /// For a file whose first site has names. Its rules would otherwise answer on every other
    /// domain that carom serves.
    pub fn note_no_default_site(&mut self, remedy: &str) {
        let note = format!(
            "a host that no site names does not go to the first site, as it would on the old server ({remedy})"
        );
        if !self.options.any_host && !self.summary.notes.contains(&note) {
            self.summary.notes.push(note);
        }
    }

    /// Reports a refusal or a warning. A place that several sites share reports each only once.
    pub fn refuse(&mut self, place: &Place, refusal: Refusal) {
        if self
            .reported
            .insert(xxhash_rust::xxh3::xxh3_64_with_seed(refusal.cause.as_bytes(), place.number))
        {
            self.link(place.number, Err(refusal));
        }
    }

    pub fn script_rule(&mut self, place: &Place, link: Link) {
        let most = if self.options.is_local { SCRIPT_RULES_MAX } else { UPLOADED_SCRIPT_RULES_MAX };
        self.script_rules += 1;
        self.summary.has_ruleset = true;
        if self.script_rules > most {
            self.failure = Some(io::Error::other(format!(
                "a configuration may have {most} rules, counted once for each of a site's names"
            )));
            self.stopped = true;
            return;
        }
        self.link(place.number, Ok(link));
    }

    pub fn make(&mut self, row: &Row<'_>) -> Result<Link, Refusal> {
        let (link, defaulted) = row.link(self.options, &mut self.hasher)?;
        if defaulted {
            *self.summary.default_statuses.entry(link.status.code()).or_default() += 1;
        }
        Ok(link)
    }

    pub fn row(&mut self, line: u64, row: &Row<'_>) {
        match self.make(row).and_then(|link| Ok((row.variants(&link, self.options)?, link))) {
            Ok((None, link)) => self.link(line, row.finish(link, self.options)),
            Ok((Some(variants), link)) => {
                let alias = |key| Draft { key, clicks: 0, ..Draft::clone(&link) }.check();
                let aliases = variants.more_keys.into_iter().map(alias);
                let options = self.options;
                let links =
                    variants.links.into_iter().map(|link| row.finish(link, options)).chain(aliases);
                for each in links.chain(row.caveat(&link).map(Err)) {
                    self.link(line, each);
                }
            }
            Err(refusal) => self.link(line, Err(refusal)),
        }
    }

    pub fn link(&mut self, line: u64, link: Result<Link, Refusal>) {
        self.summary.links += u64::from(link.is_ok());
        self.starred += u64::from(
            link.as_ref()
                .is_ok_and(|link| link.key.as_bytes().ends_with(b"*") && !link.key.is_rule()),
        );
        self.stopped = self.stopped || !(self.receiver)(line + self.line_offset, link);
    }

    /// Completes the summary, unless the input has failed.
    pub fn finish(mut self) -> io::Result<Summary> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        if let Some(one_more) = self.unread_directives.get_mut(UNREAD_NAMED_MAX) {
            *one_more = "and more".into();
        }
        if !self.unread_directives.is_empty() {
            self.summary.notes.push(format!("not read: {}", self.unread_directives.join(", ")));
        }
        if self.script_rules > 0 && (self.options.ignore_case || self.options.forward_query) {
            self.summary.notes.push(
                "--ignore-case and --forward-query do not change a server's own rules".into(),
            );
        }
        self.summary.notes.extend(
            (self.summary.links == 0).then(|| "check that this is the file that you meant".into()),
        );
        if let Some(one_more) = self.unread_columns.get_mut(UNREAD_NAMED_MAX) {
            *one_more = "and more".into();
        }
        if !self.unread_columns.is_empty() {
            self.summary
                .notes
                .push(format!("columns not read: {}", self.unread_columns.join(", ")));
        }
        if self.starred > 0 {
            self.summary.notes.push(format!("the * that ends {} of the sources is taken literally (--match pattern makes it a wildcard)", self.starred));
        }
        Ok(self.summary)
    }
}
