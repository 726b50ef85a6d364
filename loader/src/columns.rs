//! What a column or a JSON member means, by its name.

use crate::values;
use carom_link::{Refusal, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Destination,
    /// A bare code, a path or a whole URL.
    Source,
    /// A shortener's whole link, with or without a scheme. It counts where there is no source.
    ShortUrl,
    /// Further short URLs for the same destination.
    MoreShortUrls,
    Domain,
    /// An HTTP status, or a word such as `disabled`.
    Status,
    State,
    Banned,
    Enabled,
    Permanent,
    /// The source is a regular expression.
    Regex,
    /// The API's way to say `match`. It counts only as JSON's `true`.
    Pattern,
    Routes,
    Script,
    Starts,
    ExpiredUrl,
    MaxClicks,
    SpentClicks,
    Confirm,
    Password,
    PasswordHash,
    /// Says that there is a password, and not which.
    HasPassword,
    Preview,
    ReplaceQuery,
    /// Other tools' names for a start and a limit, which may not mean what carom's do.
    ValidSince,
    VisitsMax,
    Expires,
    Cache,
    ForwardQuery,
    IgnoreCase,
    /// `exact`, `prefix`, `pattern` or `regex`.
    Match,
    Rank,
    Subdomains,
    Subpaths,
    KeepSuffix,
    Title,
    Tags,
    Created,
    Owner,
    Clicks,
}

pub const FIELDS: usize = Field::Clicks as usize + 1;

const DESCRIBED_COLUMNS_MAX: usize = 100;

/// A link would be open to more people if one of these were passed over.
const RESTRICTIONS: [Field; 10] = [
    Field::Routes,
    Field::Starts,
    Field::MaxClicks,
    Field::SpentClicks,
    Field::Confirm,
    Field::Password,
    Field::PasswordHash,
    Field::HasPassword,
    Field::ValidSince,
    Field::VisitsMax,
];

/// No word that a table might use for something else is one slip away from these.
const DISTINCT_RESTRICTIONS: [&str; 4] = ["password", "password_hash", "max_clicks", "starts_at"];

/// Names in lower case without punctuation. Of two columns for one field, the earlier name wins,
/// and a column goes to the first field that wants it.
const NAMES: [(Field, &str); FIELDS] = [
    (
        Field::Destination,
        "destination destinationurl longurl target targeturl to tourl newurl new newpath newlink dest redirectto \
         redirecturl redirecttarget redirect location originalurl longlink url link href",
    ),
    (
        Field::Source,
        "source code shortcode slug keyword alias customalias sourceurl sourcepath from fromurl oldurl old oldpath \
         oldlink redirectfrom src address backhalf key path request short url",
    ),
    (Field::ShortUrl, "shorturl shortlink bitlink link"),
    (Field::MoreShortUrls, "customlink customlinks custombitlinks"),
    (Field::Domain, "domain host hostname"),
    (
        Field::Status,
        "redirectstatus statuscode httpstatus httpcode redirectcode redirecttype code status",
    ),
    (Field::State, "state status"),
    (Field::Banned, "banned"),
    (Field::Enabled, "enabled active isactive"),
    (Field::Permanent, "permanent"),
    (Field::Regex, "regex"),
    (Field::Pattern, "pattern"),
    (Field::Routes, "routes"),
    (Field::Script, "script"),
    (Field::Starts, "startsat starts"),
    (Field::ExpiredUrl, "expiredurl"),
    (Field::MaxClicks, "maxclicks"),
    (Field::SpentClicks, "spentclicks"),
    (Field::Confirm, "confirm"),
    (Field::Password, "password"),
    (Field::PasswordHash, "passwordhash"),
    (Field::HasPassword, "haspassword passwordprotected protected"),
    (Field::Preview, "preview"),
    (Field::ReplaceQuery, "replacequery"),
    (Field::ValidSince, "validsince validfrom"),
    (Field::VisitsMax, "maxvisits"),
    (
        Field::Expires,
        "expires expiresat expiry expiration expirationdate expirydate expirein expireat validuntil",
    ),
    (Field::Cache, "cache cacheseconds maxage"),
    (Field::ForwardQuery, "forwardquery preservequery preservequerystring redirectwithquery"),
    (Field::IgnoreCase, "ignorecase caseinsensitive"),
    (Field::Match, "match"),
    (Field::Rank, "rulerank"),
    (Field::Subdomains, "includesubdomains"),
    (Field::Subpaths, "subpathmatching"),
    (Field::KeepSuffix, "preservepathsuffix"),
    (Field::Title, "title description comment"),
    (Field::Tags, "tags tag"),
    (Field::Created, "created createdat datecreated creationdate timestamp date"),
    (Field::Owner, "owner"),
    (Field::Clicks, "clicks totalclicks visits visitcount visitscount hits engagements"),
];

/// A service whose links do something by default that its files do not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Cloudflare,
    Dub,
    Shlink,
    Sink,
}

impl Tool {
    pub fn of_header(written: &[String]) -> Option<Self> {
        let names: Vec<_> = written.iter().map(|name| simplify(name)).collect();
        let has = |wanted: &[&str]| names.iter().any(|name| wanted.contains(&&**name));
        if has(&["shortcode"]) && has(&["shorturl"]) && has(&["longurl"]) && has(&["visits"]) {
            Some(Self::Shlink)
        } else {
            (has(&["link", "shortlink"])
                && has(&["url", "destinationurl"])
                && has(&["archived", "linkid", "updatedat"]))
            .then_some(Self::Dub)
        }
    }

    pub fn ignores_case(self) -> bool {
        matches!(self, Self::Dub | Self::Sink)
    }

    pub fn forwards_query(self) -> bool {
        matches!(self, Self::Dub | Self::Shlink)
    }

    /// How to get what its CSV lacks.
    pub fn way_to_restrictions(self) -> Option<&'static str> {
        match self {
            Self::Dub => Some("import the JSON of Dub's GET /links instead"),
            Self::Shlink => {
                Some("import the JSON of Shlink's GET /rest/v3/short-urls?itemsPerPage=-1 instead")
            }
            Self::Cloudflare | Self::Sink => None,
        }
    }
}

/// Whether a column of this name is read.
pub fn is_known(name: &str) -> bool {
    let name = simplify(name);
    NAMES.iter().any(|(_, known)| known.split(' ').any(|known| known == name))
}

/// The user's word on where a field is: `source=Old page`, or `destination=3` for the third column.
#[derive(Clone, Debug)]
pub struct Mapping {
    field: Field,
    column: String,
}

impl std::str::FromStr for Mapping {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let (name, column) = text.split_once('=').ok_or_else(|| {
            Refusal::new("expected FIELD=COLUMN, such as source=1 or \"destination=New page\"")
        })?;
        let known =
            NAMES.iter().find(|(_, known)| known.split(' ').any(|known| known == simplify(name)));
        let fields =
            || NAMES.map(|(_, known)| known.split(' ').next().unwrap_or_default()).join(", ");
        let (field, _) = known
            .ok_or_else(|| Refusal::new(format!("{} is not one of {}", quoted(name), fields())))?;
        Ok(Self { field: *field, column: simplify(column) })
    }
}

impl Mapping {
    /// Counted from 0.
    fn position(&self) -> Option<usize> {
        self.column.parse::<usize>().ok()?.checked_sub(1)
    }

    /// The column's name, unless it is given by number.
    pub(crate) fn name(&self) -> Option<&str> {
        self.position().is_none().then_some(&self.column)
    }
}

/// A column that holds a field.
#[derive(Clone, Debug)]
pub struct Used {
    pub field_number: usize,
    pub column: usize,
}

#[derive(Clone, Debug)]
pub struct Columns {
    /// For each field, the column that holds it.
    places: [Option<usize>; FIELDS],
    used: Vec<Used>,
    /// The names of the columns that are not read, as they were written.
    unread: Vec<String>,
    /// Those of them that look like a restriction, with why a row must leave them empty.
    unread_restrictions: Vec<(usize, Refusal)>,
    /// The fields that have carom's name for them, and another tool's meaning.
    foreign: Vec<Field>,
    pub tool: Option<Tool>,
}

impl Default for Columns {
    fn default() -> Self {
        Self {
            places: [None; FIELDS],
            used: Vec::new(),
            unread: Vec::new(),
            unread_restrictions: Vec::new(),
            foreign: Vec::new(),
            tool: None,
        }
    }
}

impl Columns {
    pub fn in_order(fields: &[Field]) -> Self {
        let mut columns = Self::default();
        for (at, &field) in fields.iter().enumerate() {
            columns.place(field, Some(at));
        }
        columns
    }

    pub fn by_name<'a>(names: impl Iterator<Item = &'a str>, mappings: &[Mapping]) -> Self {
        let written: Vec<_> = names.collect();
        let names: Vec<_> = written.iter().copied().map(simplify).collect();
        // A column's name is emptied here once a field has taken it.
        let mut unused = names.clone();
        let mut columns = Self::default();
        for mapping in mappings {
            let found = mapping
                .position()
                .or_else(|| unused.iter().position(|name| *name == mapping.column));
            columns.place(mapping.field, found);
            if let Some(name) = found.and_then(|at| unused.get_mut(at)) {
                name.clear();
            }
        }
        // Beside a source of another name, `code` is the status.
        let is_status = |name: &str, unused: &[String]| {
            name == "code"
                && unused
                    .iter()
                    .any(|other| ["from", "old", "oldurl", "sourceurl"].contains(&&**other))
        };
        let is_mapped = |field| mappings.iter().any(|mapping| mapping.field == field);
        for (field, known) in NAMES {
            if is_mapped(field) {
                continue;
            }
            let found = known
                .split(' ')
                .filter(|name| field != Field::Source || !is_status(name, &unused))
                .find_map(|known| unused.iter().position(|name| name == known));
            if let Some(at) = found {
                columns.place(field, Some(at));
                unused[at].clear();
            }
        }
        for (at, name) in unused.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            columns.unread.push(written[at].into());
            columns.unread_restrictions.extend(unread_restriction(name).map(|why| (at, why)));
        }
        if columns.are_another_tools(&names) {
            columns.foreign = vec![Field::Password, Field::Regex, Field::Preview];
            columns.foreign.retain(|&field| !is_mapped(field));
        }
        columns
    }

    /// Sink says `slug` and Dub `key`; Kutt and WordPress's Redirection say `target`.
    fn are_another_tools(&self, names: &[String]) -> bool {
        let is_named = |field, name: &str| {
            self.of(field).and_then(|at| names.get(at)).is_some_and(|it| it == name)
        };
        is_named(Field::Source, "slug")
            || is_named(Field::Source, "key")
            || is_named(Field::Destination, "target")
    }

    /// Reads a column that its name alone did not give away.
    pub fn adopt(&mut self, field: Field, at: usize, name: &str) {
        self.place(field, Some(at));
        self.unread.retain(|unread| unread != name);
    }

    pub fn is_foreign(&self, field: Field) -> bool {
        self.foreign.contains(&field)
    }

    /// Refuses a row that has a restriction in a column which is not read.
    pub fn refuse_unread_restrictions<'a>(
        &self,
        cell: impl Fn(usize) -> Option<&'a str>,
    ) -> Result<(), Refusal> {
        let is_set = |at| cell(at).is_some_and(|text| values::says_yes(values::trim(text)));
        match self.unread_restrictions.iter().find(|(at, _)| is_set(*at)) {
            Some((_, refusal)) => Err(refusal.clone()),
            None => Ok(()),
        }
    }

    /// Each column with the name of its field. `names` are the header's, if there is one.
    pub fn describe(&self, names: &[String]) -> Vec<(String, Option<&'static str>)> {
        let count =
            self.places.iter().flatten().map(|at| at + 1).max().unwrap_or(0).max(names.len());
        let column = |at: usize| {
            let field = NAMES.iter().find(|(field, _)| self.of(*field) == Some(at));
            let name = names.get(at).cloned().unwrap_or_else(|| (at + 1).to_string());
            (name, field.and_then(|(_, known)| known.split(' ').next()))
        };
        (0..count.min(DESCRIBED_COLUMNS_MAX)).map(column).collect()
    }

    pub fn unread(&self) -> &[String] {
        &self.unread
    }

    pub fn of(&self, field: Field) -> Option<usize> {
        self.places[field as usize]
    }

    /// Whether there are columns enough to make a link.
    pub fn suffice(&self) -> bool {
        let has = |field| self.of(field).is_some();
        (has(Field::Source) || has(Field::ShortUrl))
            && (has(Field::Destination) || has(Field::Routes))
    }

    /// In the order of the fields.
    pub fn used(&self) -> &[Used] {
        &self.used
    }

    fn place(&mut self, field: Field, column: Option<usize>) {
        self.places[field as usize] = column;
        let places = self.places.iter().enumerate();
        self.used = places
            .filter_map(|(field_number, &column)| Some(Used { field_number, column: column? }))
            .collect();
    }
}

fn unread_restriction(name: &str) -> Option<Refusal> {
    let mut restrictions = NAMES.iter().filter(|(field, _)| RESTRICTIONS.contains(field));
    if restrictions.any(|(_, known)| known.split(' ').any(|known| known == name)) {
        let cause = "restricts the link, and another column is read in its place";
        return Some(Refusal::new(format!("{} {cause}", quoted(name))).help("keep one of the two"));
    }
    let is_near = |known: String| {
        known.len().abs_diff(name.len()) <= 1 && strsim::osa_distance(&known, name) == 1
    };
    let meant = DISTINCT_RESTRICTIONS.into_iter().find(|known| is_near(simplify(known)))?;
    let cause = format!("{} is not read, so the link would have no {meant}", quoted(name));
    Some(Refusal::new(cause).help(format!("call it {meant}, or remove it")))
}

/// A remark in brackets, as in `Created (UTC)`, is no part of a name.
pub(crate) fn simplify(name: &str) -> String {
    name.chars()
        .take_while(|&char| char != '(')
        .filter(|char| char.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
