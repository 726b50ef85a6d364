//! Reading one input, in whatever format, as a stream of links.

use crate::{
    Error, Format, Input, Mapping, Match,
    columns::Columns,
    dates, formats,
    input::peek,
    row::{Hasher, Row},
    ruleset::Place,
};
use carom_link::{Draft, Link, Refusal, Status, destination::Policy, quoted};
use std::{
    collections::{BTreeMap, HashSet},
    io,
    path::PathBuf,
};

/// Enough to tell the format, and to find a header under a few rows of title.
const SAMPLE_BYTES: u64 = 128 << 10;
const UNREAD_NAMED_MAX: usize = 20;
/// Of one input, counted once for each of a site's names. Control takes fewer in an upload.
const SCRIPT_RULES_MAX: u64 = 200_000;
const UPLOADED_SCRIPT_RULES_MAX: u64 = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Detected from the content, if `None`.
    pub format: Option<Format>,
    pub policy: Policy,
    pub date_order: Option<dates::Order>,
    pub columns: Vec<Mapping>,
    /// Drop every source's host.
    pub any_host: bool,
    /// Make up a code for a row of a format that may leave it out.
    pub invent_codes: bool,
    /// Hash any number of clear passwords. A server leaves it off, since each takes tens of
    /// milliseconds.
    pub hash_all_passwords: bool,
    /// The inputs are the user's own, so they may include other files and be larger.
    pub is_local: bool,
    /// Where temporary files go. It is the system's directory for them, if `None`.
    pub scratch: Option<PathBuf>,
    /// The rest apply to the rows that do not say.
    pub status: Option<Status>,
    pub domain: Option<String>,
    pub ignore_case: bool,
    pub forward_query: bool,
    pub matching: Match,
}

impl Options {
    pub(crate) fn scratch(&self) -> PathBuf {
        self.scratch.clone().unwrap_or_else(std::env::temp_dir)
    }
}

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

impl Sink<'_> {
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
}

pub fn read(input: &Input, options: &Options, receiver: Receiver<'_>) -> Result<Summary, Error> {
    read_stream(input, options, receiver)
        .map_err(|cause| Error::Read { file: input.name.clone(), cause })
}

fn read_stream(input: &Input, options: &Options, receiver: Receiver<'_>) -> io::Result<Summary> {
    input.forget_parts();
    let folder = input.folder().filter(|_| options.is_local);
    let stream = if folder.is_some() { Box::new(io::empty()) } else { input.open()? };
    let (start, stream) = peek(stream, SAMPLE_BYTES)?;
    let text = String::from_utf8_lossy(&start);
    let sample = formats::Sample::new(&text);
    let format = match (Format::by_magic(&start)?, options.format) {
        _ if folder.is_some() => Format::Htaccess,
        (Some(format), _) => format,
        (None, Some(Format::Json)) if sample.json_format() == Some(Format::Jsonl) => Format::Jsonl,
        (None, Some(asked)) => asked,
        // Columns that the user has named are a table's.
        (None, None) => sample.detect(&input.name).or_else(|error| {
            if options.columns.is_empty() { Err(error) } else { Ok(Format::Csv) }
        })?,
    };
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
    let mut sink = Sink {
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
    };
    match folder {
        Some(folder) => formats::read_tree(folder, &mut sink)?,
        None => formats::read(input, stream, &start, &sample, &mut sink)?,
    }
    if let Some(failure) = sink.failure {
        return Err(failure);
    }
    if let Some(one_more) = sink.unread_directives.get_mut(UNREAD_NAMED_MAX) {
        *one_more = "and more".into();
    }
    if !sink.unread_directives.is_empty() {
        sink.summary.notes.push(format!("not read: {}", sink.unread_directives.join(", ")));
    }
    if sink.script_rules > 0 && (options.ignore_case || options.forward_query) {
        sink.summary
            .notes
            .push("--ignore-case and --forward-query do not change a server's own rules".into());
    }
    sink.summary.notes.extend(
        (sink.summary.links == 0).then(|| "check that this is the file that you meant".into()),
    );
    if let Some(one_more) = sink.unread_columns.get_mut(UNREAD_NAMED_MAX) {
        *one_more = "and more".into();
    }
    if !sink.unread_columns.is_empty() {
        sink.summary.notes.push(format!("columns not read: {}", sink.unread_columns.join(", ")));
    }
    if sink.starred > 0 {
        sink.summary.notes.push(format!("the * that ends {} of the sources is taken literally (--match pattern makes it a wildcard)", sink.starred));
    }
    Ok(sink.summary)
}
