//! Which column of a delimited file holds what: by its header, or else by what its rows look like.

use super::{Sample, cells::Cells};
use crate::{
    Format, Options,
    columns::{self, Columns, Field, Mapping, Tool},
    row::Row,
    source::{after_web_scheme, is_address, starts_with_host},
    spreadsheet, values,
};
use carom_link::{Refusal, quoted};
use std::io;

/// A header is looked for among so many lines.
const HEADER_LINES_MAX: usize = 30;
const ROWS_SAMPLED_MAX: usize = 50;

const PLAIN: &[Field] = &[Field::Source, Field::Destination, Field::Status];
const YOURLS: &[Field] = &[Field::Destination, Field::Source, Field::Title];
const CLOUDFLARE: &[Field] = &[
    Field::Source,
    Field::Destination,
    Field::Status,
    Field::ForwardQuery,
    Field::Subdomains,
    Field::Subpaths,
    Field::KeepSuffix,
];

pub struct Layout {
    pub columns: Columns,
    /// The header's cells.
    pub names: Vec<String>,
    /// A row with more cells has a stray delimiter.
    width: usize,
    /// The header's line, or 0.
    pub header_line: u64,
    /// Sources start with a host and may have no scheme.
    pub hosted: bool,
    /// Which tool's headerless file it is, if any's.
    pub dialect: Option<Format>,
}

pub fn header(cells: &Cells, mappings: &[Mapping]) -> Option<Columns> {
    let has = |name: &str| cells.iter().any(|cell| columns::simplify(cell) == name);
    let named = !cells.iter().any(is_address) && mappings.iter().filter_map(Mapping::name).all(has);
    named.then(|| Columns::by_name(cells.iter(), mappings)).filter(Columns::suffice)
}

/// A header counts only ahead of the first link. What stands above it is a title.
pub fn find_header(
    sample: &Sample<'_>,
    cells: &mut Cells,
    mappings: &[Mapping],
) -> Option<(u64, Columns)> {
    for &(number, line) in sample.0.iter().take(HEADER_LINES_MAX) {
        cells.split(line);
        if cells.get(1).is_some()
            && let Some(columns) = header(cells, mappings)
        {
            return Some((number, columns));
        }
        if cells.iter().skip(1).any(is_address) {
            break;
        }
    }
    None
}

impl Layout {
    pub fn find(
        sample: &Sample<'_>,
        cells: &mut Cells,
        asked: Option<Format>,
        options: &Options,
    ) -> io::Result<Self> {
        let header = find_header(sample, cells, &options.columns);
        let names: Vec<String> =
            cells.iter().filter(|_| header.is_some()).map(Into::into).collect();
        let header_line = header.as_ref().map_or(0, |(line, _)| *line);
        let rows = &sample.0[sample.0.partition_point(|(line, _)| *line <= header_line)..];
        let mut rows = FirstRows { lines: &rows[..rows.len().min(ROWS_SAMPLED_MAX)], cells };
        let (mut columns, width, dialect) = match header {
            Some((_, columns)) => (columns, names.len(), None),
            None if !options.columns.is_empty() => (mapped(options)?, usize::MAX, None),
            None => {
                let dialect = rows.dialect(asked);
                let fields = match dialect {
                    Some(Format::Yourls) => YOURLS,
                    Some(Format::Cloudflare) => CLOUDFLARE,
                    _ => PLAIN,
                };
                (Columns::in_order(fields), fields.len(), dialect)
            }
        };
        let has_subpaths = columns.of(Field::Subpaths).is_some();
        let may_name_hosts = header_line > 0 && columns.of(Field::Domain).is_none();
        let hosted = has_subpaths
            || (may_name_hosts
                && columns.of(Field::Source).is_some_and(|at| rows.start_with_hosts(at)));
        // A column of this name may as well say what kind of page it is.
        if columns.of(Field::Status).is_none()
            && let Some(at) = names.iter().position(|name| columns::simplify(name) == "type")
            && rows.share(|cells| is_status(cell(cells, at))) > 0.0
        {
            columns.adopt(Field::Status, at, &names[at]);
        }
        columns.tool = if has_subpaths || dialect == Some(Format::Cloudflare) {
            Some(Tool::Cloudflare)
        } else {
            Tool::of_header(&names)
        };
        Ok(Self { columns, names, width, header_line, hosted, dialect })
    }

    #[inline]
    pub fn row<'a>(&'a self, cells: &'a Cells) -> Result<Row<'a>, Refusal> {
        if cells.len() > self.width
            && let Some(extra) = cells.iter().skip(self.width).find(|cell| !cell.is_empty())
        {
            return Err(Refusal::new(format!("the cell {} is beyond the last column", quoted(extra)))
                .help("quote a cell that holds the delimiter, or name the columns with a header or --column"));
        }
        let mut row = Row::in_columns(&self.columns, |at| cells.get(at).map(spreadsheet::unguard))?;
        row.hosted = self.hosted;
        row.may_lack_code = self.dialect == Some(Format::Yourls);
        row.heeds_scheme = self.columns.tool == Some(Tool::Cloudflare);
        Ok(row)
    }
}

/// The rows from which a file's layout is guessed.
struct FirstRows<'a> {
    lines: &'a [(u64, &'a str)],
    cells: &'a mut Cells,
}

impl FirstRows<'_> {
    /// How many of them fit, from 0 to 1.
    fn share(&mut self, fits: impl Fn(&Cells) -> bool) -> f64 {
        let fitting =
            self.lines.iter().filter(|(_, line)| self.cells.split(line) && fits(self.cells));
        fitting.count() as f64 / self.lines.len().max(1) as f64
    }

    /// Which tool's headerless file it is, if any's. Without `asked` it is never Cloudflare's.
    fn dialect(&mut self, asked: Option<Format>) -> Option<Format> {
        match asked {
            Some(Format::Yourls | Format::Cloudflare) => asked,
            _ if self.look_like_yourls() => Some(Format::Yourls),
            Some(_) if self.look_like_cloudflare() => Some(Format::Cloudflare),
            _ => None,
        }
    }

    /// A URL, a code and a title.
    fn look_like_yourls(&mut self) -> bool {
        let has_url_first = |cells: &Cells| {
            after_web_scheme(cell(cells, 0)).is_some()
                && !is_address(cell(cells, 1))
                && values::status(cell(cells, 2)).is_err()
        };
        self.share(has_url_first) > 0.5 && self.share(|cells| is_address(cell(cells, 1))) == 0.0
    }

    /// Some have flags after the status, or nearly all sources start with a host.
    fn look_like_cloudflare(&mut self) -> bool {
        let has_flag = |cells: &Cells| {
            (PLAIN.len()..CLOUDFLARE.len()).any(|at| values::flag(cell(cells, at)).is_ok())
                && cell(cells, 0).contains('.')
        };
        let has_host_and_path = |cells: &Cells| starts_with_host(cell(cells, 0));
        let has_host = |cells: &Cells| starts_with_host(&format!("{}/", cell(cells, 0)));
        self.share(has_flag) > 0.0
            || (self.share(has_host_and_path) > 0.0 && self.share(has_host) > 0.9)
    }

    /// Beside paths, which start with a slash, even a few sources can start with a host.
    fn start_with_hosts(&mut self, column: usize) -> bool {
        let is_code = |text: &str| !text.is_empty() && !is_address(text);
        let hosts = self.share(|cells| starts_with_host(cell(cells, column)));
        let codes = self.share(|cells| is_code(cell(cells, column))) - hosts;
        hosts > 0.5 || hosts > codes + f64::EPSILON
    }
}

fn cell(cells: &Cells, at: usize) -> &str {
    cells.get(at).unwrap_or_default().trim()
}

fn is_status(text: &str) -> bool {
    matches!(values::status(text), Ok(Some(_)))
        || text.parse().is_ok_and(|code: f64| (300.0..400.0).contains(&code))
}

/// With no header, only numbers can say which column is which.
fn mapped(options: &Options) -> io::Result<Columns> {
    if let Some(name) = options.columns.iter().find_map(Mapping::name) {
        return Err(io::Error::other(format!(
            "no header has a source, a destination and the column {name:?} (--column)"
        )));
    }
    let columns = Some(Columns::by_name([].into_iter(), &options.columns)).filter(Columns::suffice);
    columns.ok_or_else(|| {
        io::Error::other("it has no header, so --column has to give both source and destination")
    })
}
