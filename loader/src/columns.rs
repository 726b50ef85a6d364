//! What a column or a JSON member means, by its name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A bare code, a path or a whole URL.
    Source,
    Domain,
    Destination,
    /// An HTTP status, or a word such as `disabled`.
    Status,
    State,
    Expires,
    Cache,
    ForwardQuery,
    IgnoreCase,
    Title,
    Tags,
    Created,
    Owner,
    Clicks,
}

pub const FIELDS: usize = Field::Clicks as usize + 1;

/// Names in lower case without punctuation. Of two columns for one field, the earlier name wins.
const NAMES: [(Field, &str); FIELDS] = [
    (
        Field::Destination,
        "destination destinationurl longurl target targeturl to tourl newurl new newpath dest redirectto \
         redirecturl redirect location originalurl url link href",
    ),
    (
        Field::Source,
        "code shortcode slug keyword alias customalias source sourceurl sourcepath from fromurl oldurl old \
         oldpath redirectfrom src key path short url",
    ),
    (Field::Domain, "domain host hostname"),
    (Field::Status, "redirectstatus statuscode httpstatus status"),
    (Field::State, "state status"),
    (Field::Expires, "expiresat expires expiry expiration expirationdate expirydate validuntil"),
    (Field::Cache, "cacheseconds cache maxage"),
    (Field::ForwardQuery, "forwardquery preservequery preservequerystring"),
    (Field::IgnoreCase, "ignorecase caseinsensitive"),
    (Field::Title, "title"),
    (Field::Tags, "tags tag"),
    (Field::Created, "createdat created datecreated timestamp date"),
    (Field::Owner, "owner"),
    (Field::Clicks, "totalclicks clicks visits hits"),
];

/// For each field, the column that holds it.
#[derive(Clone, Debug, Default)]
pub struct Columns([Option<usize>; FIELDS]);

impl Columns {
    pub fn in_order(fields: &[Field]) -> Self {
        let mut columns = Self::default();
        fields.iter().enumerate().for_each(|(at, &field)| columns.0[field as usize] = Some(at));
        columns
    }

    pub fn by_name<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut unused: Vec<_> = names.map(simplify).collect();
        let mut columns = Self::default();
        for (field, known) in NAMES {
            let found =
                known.split(' ').find_map(|known| unused.iter().position(|name| name == known));
            columns.0[field as usize] = found.inspect(|&at| unused[at].clear());
        }
        columns
    }

    pub fn of(&self, field: Field) -> Option<usize> {
        self.0[field as usize]
    }

    /// The trimmed cell of each field; empty where there is none.
    pub fn pick<'a>(&self, cell: impl Fn(usize) -> Option<&'a str>) -> [&'a str; FIELDS] {
        self.0.map(|column| column.and_then(&cell).map_or("", str::trim))
    }
}

fn simplify(name: &str) -> String {
    name.chars().filter(|char| char.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
