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
use xxhash_rust::xxh3::xxh3_64_with_seed;

const UNREAD_NAMED_MAX: usize = 20;
const DIRECTIVE_CHARS_MAX: usize = 40;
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
    /// The hash of each place and cause that [`Sink::refuse`] has passed on.
    reported: HashSet<u64>,
    /// Why the whole input fails, where its reader cannot say so itself.
    failure: Option<io::Error>,
    unread_directives: UnreadNames,
    /// How many exact sources end in a `*`, which may have been meant as a wildcard.
    starred: u64,
    unread_columns: UnreadNames,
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
            unread_directives: UnreadNames::default(),
            options,
            summary,
            receiver,
            stopped: false,
            line_offset: 0,
            starred: 0,
            unread_columns: UnreadNames::default(),
            hasher,
        }
    }

    /// Keeps the first few names for the summary, so that a misspelt one shows.
    pub fn note_unread(&mut self, columns: &Columns) {
        for name in columns.unread() {
            if self.unread_columns.is_full() {
                return;
            }
            self.unread_columns.add(quoted(name));
        }
    }

    /// The same for a part of a configuration that has no bearing on redirects, as far as is known.
    pub fn note_unread_directive(&mut self, name: &str) {
        let printable = name.chars().filter(|char| !char.is_control());
        self.unread_directives.add(printable.take(DIRECTIVE_CHARS_MAX).collect());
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
        let hash = xxh3_64_with_seed(refusal.cause.as_bytes(), place.number);
        if self.reported.insert(hash) {
            self.link(place.number, Err(refusal));
        }
    }

    /// Stops the reading, and fails the whole input.
    pub fn fail(&mut self, cause: io::Error) {
        self.failure = Some(cause);
        self.stopped = true;
    }

    pub fn script_rule(&mut self, place: &Place, link: Link) {
        let most = if self.options.is_local { SCRIPT_RULES_MAX } else { UPLOADED_SCRIPT_RULES_MAX };
        self.script_rules += 1;
        self.summary.has_ruleset = true;
        if self.script_rules > most {
            return self.fail(io::Error::other(format!(
                "a configuration may have {most} rules, counted once for each of a site's names"
            )));
        }
        self.link(place.number, Ok(link));
    }

    #[inline]
    pub fn make(&mut self, row: &Row<'_>) -> Result<Link, Refusal> {
        let (link, defaulted) = row.link(self.options, &mut self.hasher)?;
        if defaulted {
            *self.summary.default_statuses.entry(link.status.code()).or_default() += 1;
        }
        Ok(link)
    }

    /// Passes on all the links that a row stands for, or its refusal.
    pub fn row(&mut self, line: u64, row: &Row<'_>) {
        if let Err(refusal) = self.try_row(line, row) {
            self.link(line, Err(refusal));
        }
    }

    fn try_row(&mut self, line: u64, row: &Row<'_>) -> Result<(), Refusal> {
        let link = self.make(row)?;
        let Some(variants) = row.variants(&link, self.options)? else {
            self.link(line, row.finish(link, self.options));
            return Ok(());
        };
        for variant in variants.links {
            self.link(line, row.finish(variant, self.options));
        }
        for key in variants.more_keys {
            self.link(line, Draft { key, clicks: 0, ..Draft::clone(&link) }.check());
        }
        if let Some(warning) = row.caveat(&link) {
            self.link(line, Err(warning));
        }
        Ok(())
    }

    #[inline]
    pub fn link(&mut self, line: u64, link: Result<Link, Refusal>) {
        if let Ok(link) = &link {
            self.summary.links += 1;
            if link.key.as_bytes().ends_with(b"*") && !link.key.is_rule() {
                self.starred += 1;
            }
        }
        self.stopped = self.stopped || !(self.receiver)(line + self.line_offset, link);
    }

    /// Completes the summary, unless the input has failed.
    pub fn finish(mut self) -> io::Result<Summary> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let notes = &mut self.summary.notes;
        if let Some(names) = self.unread_directives.into_list() {
            notes.push(format!("not read: {names}"));
        }
        if self.script_rules > 0 && (self.options.ignore_case || self.options.forward_query) {
            notes.push(
                "--ignore-case and --forward-query do not change a server's own rules".into(),
            );
        }
        if self.summary.links == 0 {
            notes.push("check that this is the file that you meant".into());
        }
        if let Some(names) = self.unread_columns.into_list() {
            notes.push(format!("columns not read: {names}"));
        }
        if self.starred > 0 {
            notes.push(format!(
                "the * that ends {} of the sources is taken literally \
                 (--match pattern makes it a wildcard)",
                self.starred
            ));
        }
        Ok(self.summary)
    }
}

/// The first few distinct names of what was not read, and one more to show that there are others.
#[derive(Default)]
struct UnreadNames(Vec<String>);

impl UnreadNames {
    fn is_full(&self) -> bool {
        self.0.len() > UNREAD_NAMED_MAX
    }

    fn add(&mut self, name: String) {
        if !self.is_full() && !self.0.contains(&name) {
            self.0.push(name);
        }
    }

    fn into_list(mut self) -> Option<String> {
        if self.is_full() {
            self.0[UNREAD_NAMED_MAX] = "and more".into();
        }
        (!self.0.is_empty()).then(|| self.0.join(", "))
    }
}
