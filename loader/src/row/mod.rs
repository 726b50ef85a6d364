//! From a row's cells to a link.

mod extras;
mod password;
mod texts;

pub use password::Hasher;

use crate::{
    Options,
    columns::{Columns, FIELDS, Field, Tool},
    dates,
    patterns::{self, Match},
    source::{self, Source},
    values::{count, flag, is_blank, says_yes, status, trim},
};
use carom_link::{Destination, Draft, Extras, Key, Link, Refusal, Routes, Status, quoted};
use serde_json::Value;
use std::collections::HashSet;
use texts::Texts;

const CLOUDFLARE_RANK_MAX: u32 = 1 << 20;
const BARE_FIELDS: [Field; 4] = [Field::Source, Field::Destination, Field::Status, Field::Domain];

/// One row of any format: the text of each field, empty where the row has none.
#[derive(Clone, Default)]
pub struct Row<'a> {
    texts: Texts<'a>,
    columns: Option<&'a Columns>,
    /// For a JSON object, the value in each column. A cell has lost its type and its outer spaces.
    members: &'a [&'a Value],
    /// A source that does not start with a slash starts with a host.
    pub hosted: bool,
    /// The format allows a row with no code.
    pub may_lack_code: bool,
    /// A source that names a scheme is for that scheme alone.
    pub heeds_scheme: bool,
}

/// The links that one row stands for.
pub struct Variants {
    pub links: Vec<Link>,
    /// Further keys for the row's own link. One cell can name thousands, so it is not copied yet.
    pub more_keys: Vec<Key>,
}

/// What a row's columns say of its link's status.
struct Statuses {
    /// What the link answers while it is live.
    given: Option<Status>,
    /// Blocked, deleted or disabled.
    suspended: Option<Status>,
}

impl<'a> Row<'a> {
    pub fn of(given: &[(Field, &'a str)]) -> Self {
        let mut cells = [""; FIELDS];
        for &(field, text) in given {
            cells[field as usize] = text;
        }
        let mut row = Self::default();
        for (number, text) in cells.into_iter().enumerate() {
            row.texts.push(number, text);
        }
        row
    }

    #[inline]
    pub fn in_columns(
        columns: &'a Columns,
        cell: impl Fn(usize) -> Option<&'a str>,
    ) -> Result<Self, Refusal> {
        columns.refuse_unread_restrictions(&cell)?;
        let mut row = Self { columns: Some(columns), ..Self::default() };
        for used in columns.used() {
            row.texts.push(used.field_number, cell(used.column).map_or("", trim));
        }
        Ok(row)
    }

    pub fn with_members(self, members: &'a [&'a Value]) -> Self {
        Self { members, ..self }
    }

    /// `None` for a null too, and outside JSON.
    fn member(&self, field: Field) -> Option<&'a Value> {
        let value = *self.members.get(self.columns?.of(field)?)?;
        Some(value).filter(|value| !value.is_null())
    }

    fn is_foreign(&self, field: Field) -> bool {
        self.columns.is_some_and(|columns| columns.is_foreign(field))
    }

    fn tool(&self) -> Option<Tool> {
        self.columns?.tool
    }

    fn text(&self, field: Field) -> &'a str {
        self.texts.get(field)
    }

    /// The link, or a rule that gives its answers to the one scheme that the row's source names.
    pub fn for_its_scheme(&self, link: Link, options: &Options) -> Result<Link, Refusal> {
        let is_heeded = self.heeds_scheme && !options.any_host;
        match source::scheme_of(self.text(Field::Source)).filter(|_| is_heeded) {
            Some(scheme) => patterns::only_for(scheme, &link),
            None => Ok(link),
        }
    }

    /// Gives one of the row's links its scheme and its precedence. At Cloudflare the longer path
    /// wins, whatever its host, and then the source that names a scheme.
    #[inline]
    pub fn finish(&self, link: Link, options: &Options) -> Result<Link, Refusal> {
        if self.tool() != Some(Tool::Cloudflare) {
            return Ok(link);
        }
        let path_bytes = link.key.path().strip_suffix(b"*").unwrap_or(link.key.path()).len() as u32;
        let mut link = self.for_its_scheme(link, options)?;
        if link.key.is_rule() && link.rank.is_none() {
            // The lowest rank wins. A source that names a scheme has become a regex rule.
            let precedence = 2 * path_bytes + u32::from(link.key.is_regex());
            link.set_rank(Some(CLOUDFLARE_RANK_MAX - precedence));
        }
        Ok(link)
    }

    #[inline(always)]
    fn optional<T>(
        &self,
        field: Field,
        parse: impl FnOnce(&'a str) -> Result<T, Refusal>,
    ) -> Result<Option<T>, Refusal> {
        match self.text(field) {
            text if is_blank(text) => Ok(None),
            "0" | "0000-00-00" | "0000-00-00 00:00:00"
                if matches!(field, Field::Expires | Field::Created | Field::Starts) =>
            {
                Ok(None)
            }
            text => parse(text).map(Some),
        }
    }

    /// The further links that one row can stand for. They may take the place of `link`.
    pub fn variants(&self, link: &Link, options: &Options) -> Result<Option<Variants>, Refusal> {
        if [Field::Subpaths, Field::Subdomains, Field::MoreShortUrls]
            .iter()
            .all(|&field| self.text(field).is_empty())
        {
            return Ok(None);
        }
        self.refuse_copies(link)?;
        let mut links = match self.optional(Field::Subpaths, flag)? {
            Some(true) => patterns::with_subpaths(
                link,
                self.optional(Field::KeepSuffix, flag)?.unwrap_or(false),
            )?,
            _ => vec![link.clone()],
        };
        if self.optional(Field::Subdomains, flag)? == Some(true) && !link.key.domain().is_empty() {
            let below = links
                .iter()
                .map(|link| patterns::as_rule(link, &format!("*.{}", link.key.domain())));
            links.extend(below.collect::<Result<Vec<_>, _>>()?);
        }
        let mut known: HashSet<_> = links.iter().map(|link| link.key.clone()).collect();
        let mut more_keys = Vec::new();
        for text in self
            .text(Field::MoreShortUrls)
            .split([',', ' ', '|', ';'])
            .filter(|text| text.contains('.'))
        {
            let key = self.with_domain(short_url(text)?, options)?.key()?;
            if known.insert(key.clone()) {
                more_keys.push(key);
            }
        }
        Ok(Some(Variants { links, more_keys }))
    }

    /// A copy under another key would have a limit of its own, and routes that drop the subpath.
    fn refuse_copies(&self, link: &Link) -> Result<(), Refusal> {
        let is_copied = says_yes(self.text(Field::Subpaths))
            || says_yes(self.text(Field::Subdomains))
            || self.text(Field::MoreShortUrls).contains('.');
        let extras = &link.extras;
        let is_single =
            link.key.is_regex() || extras.max_clicks.is_some() || !extras.routes.is_empty();
        if is_copied && is_single {
            return Err(Refusal::new(
                "a row with routes, max_clicks or a regular expression cannot stand for several links",
            )
            .help("give each source a row of its own"));
        }
        Ok(())
    }

    /// A caveat for a link that is taken, but does not do quite what it did.
    pub fn caveat(&self, link: &Link) -> Option<Refusal> {
        let differs = link.forward_query
            && !self.text(Field::Subpaths).is_empty()
            && link.destination.contains('?');
        differs.then(|| Refusal::warning("carom adds a request's query to the destination's own, where Cloudflare replaces it"))
    }

    /// Gives a source that names no host the row's domain, or else that of the options.
    fn with_domain<'s>(
        &self,
        mut source: Source<'s>,
        options: &Options,
    ) -> Result<Source<'s>, Refusal> {
        if source.domain.is_empty() {
            let named = self.optional(Field::Domain, |text| match text {
                // Shlink's word for a link on its default domain.
                "DEFAULT" => Ok(None),
                _ => source::domain_or_wildcard(text).map(Some),
            })?;
            source.domain = named.flatten().or_else(|| options.domain.clone()).unwrap_or_default();
        }
        if options.any_host {
            source.domain.clear();
        }
        Ok(source)
    }

    /// Whether the source is a regular expression.
    fn is_regex(&self) -> Result<bool, Refusal> {
        let said = self.text(Field::Match);
        if said.eq_ignore_ascii_case("regex") {
            return Ok(true);
        }
        if self.optional(Field::Regex, flag).map_err(|it| it.at("regex"))? != Some(true) {
            return Ok(false);
        }
        if self.is_foreign(Field::Regex) {
            return Err(Refusal::new(
                "the source is another tool's regular expression, which may not match as carom's do",
            )
            .help("pass --column regex=regex if it is meant for the path alone, without the query"));
        }
        if !is_blank(said) {
            return Err(Refusal::new(format!("the match is {}, too", quoted(said))).at("regex"));
        }
        Ok(true)
    }

    /// The expression is taken as it stands, so only the domain's own field can name a host.
    fn regex_key(&self, options: &Options) -> Result<Key, Refusal> {
        let exact = self.member(Field::Source).and_then(Value::as_str);
        let expression = exact.unwrap_or(self.text(Field::Source));
        if expression.is_empty() {
            return Err(Refusal::new("the regular expression is missing").help("give it as code"));
        }
        Key::regex(&self.with_domain(Source::default(), options)?.domain, expression)
    }

    /// The key, and whether the source is written as a site's own map has it.
    fn key(&self, routes: &Routes, options: &Options) -> Result<(Key, bool), Refusal> {
        if self.is_regex()? {
            return Ok((self.regex_key(options)?, true));
        }
        let invented;
        let source = match (self.text(Field::Source), self.text(Field::ShortUrl)) {
            ("", "") if self.may_lack_code && options.invent_codes => {
                invented = code_for(self.text(Field::Destination));
                Source::parse(&invented)?
            }
            ("", text) => short_url(text)?,
            (text, _) if self.hosted && !text.starts_with('/') => Source::with_host(text)?,
            (text, _) => Source::parse(text)?,
        };
        let mut source = self.with_domain(source, options)?;
        if self.tool() == Some(Tool::Dub) && source.path == "_root" {
            source.path = "";
        }
        let has_splat =
            source.path.contains('*') && uses_splat(self.text(Field::Destination), routes);
        let is_said_pattern = self.member(Field::Pattern).is_some_and(|said| *said == true);
        let matching = match self.optional(Field::Match, matching)? {
            Some(said) => said,
            None if has_splat || is_said_pattern => Match::Pattern,
            None if options.matching == Match::Pattern && !patterns::has_wildcard(source.path) => {
                Match::Exact
            }
            None => options.matching,
        };
        Ok((source.key_for(matching)?, source.rooted))
    }

    fn statuses(&self, has_routes: bool) -> Result<Statuses, Refusal> {
        let mut given = None;
        let mut suspended = None;
        for field in [Field::Status, Field::State] {
            match self.optional(field, status)?.flatten() {
                // It is for the visitors whom no route takes, and is no takedown.
                Some(Status::Blocked) if has_routes && self.text(field).starts_with("451") => {
                    given = Some(Status::Blocked)
                }
                Some(status @ (Status::Blocked | Status::Deleted | Status::Disabled)) => {
                    suspended = Some(status)
                }
                Some(status) => given = Some(status),
                None => {}
            }
        }
        if self.optional(Field::Enabled, flag)? == Some(false) {
            suspended = suspended.or(Some(Status::Disabled));
        }
        if let Some(is_permanent) = self.optional(Field::Permanent, flag)? {
            given.get_or_insert(if is_permanent {
                Status::MovedPermanently
            } else {
                Status::Found
            });
        }
        if self.optional(Field::Banned, flag)? == Some(true) {
            suspended = Some(Status::Blocked);
        }
        Ok(Statuses { given, suspended })
    }

    /// The link, and whether its status is a default because the row gives none.
    #[inline]
    pub fn link(&self, options: &Options, hasher: &mut Hasher) -> Result<(Link, bool), Refusal> {
        // Most rows of large files have only these fields, and are spared a look at all the others.
        let is_bare = self.members.is_empty() && self.texts.has_only(&BARE_FIELDS);
        let mut draft = Draft::default();
        let mut password = None;
        if !is_bare {
            draft.extras = self.extras(options)?;
            password = self.password()?;
        }
        let is_status_given = self.put_answer(&mut draft, options)?;
        if !is_bare {
            self.put_details(&mut draft, options)?;
        }
        if let Some(password) = password {
            draft.extras.password = Some(hasher.hash(password, &draft)?);
        }
        Ok((draft.check()?, !is_status_given))
    }

    /// Fills in what a link cannot do without, and says whether the row gives a status. `draft` has
    /// its extras already.
    fn put_answer(&self, draft: &mut Draft, options: &Options) -> Result<bool, Refusal> {
        let Extras { routes, script, .. } = &draft.extras;
        let has_routes = !routes.is_empty();
        let is_scripted = script.is_some();
        let (key, rooted) = self.key(routes, options)?;
        let Statuses { given, suspended } = self.statuses(has_routes)?;
        let by_source = if rooted { Status::MovedPermanently } else { Status::Found };
        let default_status =
            if is_scripted { Status::default() } else { options.status.unwrap_or(by_source) };
        let status = given.unwrap_or(default_status);
        draft.destination = match self.text(Field::Destination) {
            "" | "-" if !suspended.unwrap_or(status).redirects() => Destination::default(),
            "" | "-" if (has_routes && key.is_rule()) || is_scripted => Destination::default(),
            text => options.policy.clean(text)?,
        };
        draft.key = key;
        draft.status = status;
        draft.suspended = suspended;
        draft.ignore_case = options.ignore_case || self.tool().is_some_and(Tool::ignores_case);
        draft.forward_query = (options.forward_query && !is_scripted)
            || self.tool().is_some_and(Tool::forwards_query);
        Ok(given.is_some())
    }

    fn put_details(&self, draft: &mut Draft, options: &Options) -> Result<(), Refusal> {
        let date = |text| dates::parse_ms(text, options.date_order);
        let tags =
            self.text(Field::Tags).split(['|', ',']).map(str::trim).filter(|tag| !tag.is_empty());
        draft.clicks = self.optional(Field::Clicks, count)?.unwrap_or(0);
        draft.spent_clicks = self.spent_clicks(&draft.extras, draft.clicks)?;
        draft.rank = self.optional(Field::Rank, capped_count)?;
        draft.ignore_case = self.optional(Field::IgnoreCase, flag)?.unwrap_or(draft.ignore_case);
        draft.expires_at_ms = self.optional(Field::Expires, date)?;
        draft.cache_s = self.optional(Field::Cache, capped_count)?;
        draft.forward_query =
            self.optional(Field::ForwardQuery, flag)?.unwrap_or(draft.forward_query);
        draft.title = Some(self.text(Field::Title)).filter(|it| !it.is_empty()).map(Into::into);
        draft.tags = tags.map(Into::into).collect();
        draft.created_at_ms = self.optional(Field::Created, date)?;
        draft.owner = self.optional(Field::Owner, |owner| Ok(owner.into()))?;
        Ok(())
    }
}

/// Whether some destination has `:splat`, which makes a pattern of a source that has a `*`.
pub fn uses_splat(destination: &str, routes: &Routes) -> bool {
    destination.contains(":splat")
        || routes.destinations().iter().any(|(_, destination)| destination.contains(":splat"))
}

/// A shortener's link is temporary by default, though it is written as a whole URL.
fn short_url(text: &str) -> Result<Source<'_>, Refusal> {
    // Dub guards some cells with an apostrophe, and no host starts with one.
    let text = text.trim_start_matches('\'');
    let source = if text.contains(['/', '.']) && !text.starts_with('/') {
        Source::with_host(text)
    } else {
        Source::parse(text)
    };
    source.map(|source| Source { rooted: false, ..source })
}

/// The same for the same URL, so that an import can be repeated.
fn code_for(url: &str) -> String {
    let hash = xxhash_rust::xxh3::xxh3_64(url.as_bytes());
    (0..9).filter_map(|place| char::from_digit((hash / 36u64.pow(place) % 36) as u32, 36)).collect()
}

fn capped_count(text: &str) -> Result<u32, Refusal> {
    Ok(u32::try_from(count(text)?).unwrap_or(u32::MAX))
}

fn matching(text: &str) -> Result<Match, Refusal> {
    let known = Match::NAMES.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    known.map(|(_, matching)| matching).ok_or_else(|| {
        Refusal::new(format!("the match {} is not exact, prefix, pattern or regex", quoted(text)))
    })
}
