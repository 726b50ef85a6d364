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
    let mut found = None;
    for &(number, line) in sample.0.iter().take(30) {
        cells.split(line);
        found = header(cells, mappings)
            .filter(|_| cells.get(1).is_some())
            .map(|columns| (number, columns));
        if found.is_some() || cells.iter().skip(1).any(is_address) {
            break;
        }
    }
    found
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
        let mut share = |fits: &dyn Fn(&Cells) -> bool| {
            rows.iter().take(50).filter(|(_, line)| cells.split(line) && fits(cells)).count() as f64
                / rows.len().clamp(1, 50) as f64
        };
        let cell = |cells: &Cells, at| cells.get(at).unwrap_or_default().trim().to_owned();
        let (mut columns, width, dialect) = match header {
            Some((_, columns)) => (columns, names.len(), None),
            None if !options.columns.is_empty() => (mapped(options)?, usize::MAX, None),
            None => {
                let url_first = share(&|cells| {
                    after_web_scheme(&cell(cells, 0)).is_some()
                        && !is_address(&cell(cells, 1))
                        && values::status(&cell(cells, 2)).is_err()
                });
                let fields = match asked {
                    Some(Format::Yourls) => YOURLS,
                    Some(Format::Cloudflare) => CLOUDFLARE,
                    _ if url_first > 0.5 && share(&|cells| is_address(&cell(cells, 1))) == 0.0 => {
                        YOURLS
                    }
                    Some(_)
                        if share(&|cells| {
                            (3..7).any(|at| values::flag(&cell(cells, at)).is_ok())
                                && cell(cells, 0).contains('.')
                        }) > 0.0 =>
                    {
                        CLOUDFLARE
                    }
                    Some(_)
                        if share(&|cells| starts_with_host(&cell(cells, 0))) > 0.0
                            && share(&|cells| starts_with_host(&(cell(cells, 0) + "/"))) > 0.9 =>
                    {
                        CLOUDFLARE
                    }
                    _ => PLAIN,
                };
                let dialect = [(YOURLS, Format::Yourls), (CLOUDFLARE, Format::Cloudflare)]
                    .into_iter()
                    .find(|(known, _)| *known == fields);
                (Columns::in_order(fields), fields.len(), dialect.map(|(_, format)| format))
            }
        };
        // Beside paths, which start with a slash, even a few sources can start with a host.
        let source = columns
            .of(Field::Source)
            .filter(|_| header_line > 0 && columns.of(Field::Domain).is_none());
        let hosts = source.map_or(0.0, |at| share(&|cells| starts_with_host(&cell(cells, at))));
        let is_code = |text: String| !text.is_empty() && !is_address(&text);
        let codes = source.map_or(0.0, |at| share(&|cells| is_code(cell(cells, at)))) - hosts;
        let hosted =
            hosts > 0.5 || hosts > codes + f64::EPSILON || columns.of(Field::Subpaths).is_some();
        // A column of this name may as well say what kind of page it is.
        let kind = names.iter().position(|name| columns::simplify(name) == "type");
        let is_status = |text: String| {
            matches!(values::status(&text), Ok(Some(_)))
                || text.parse().is_ok_and(|code: f64| (300.0..400.0).contains(&code))
        };
        if let Some(at) = kind.filter(|_| columns.of(Field::Status).is_none())
            && share(&|cells| is_status(cell(cells, at))) > 0.0
        {
            columns.adopt(Field::Status, at, &names[at]);
        }
        columns.tool =
            if columns.of(Field::Subpaths).is_some() || dialect == Some(Format::Cloudflare) {
                Some(Tool::Cloudflare)
            } else {
                Tool::of_header(&names)
            };
        Ok(Self { columns, names, width, header_line, hosted, dialect })
    }

    pub fn row<'a>(&'a self, cells: &'a Cells) -> Result<Row<'a>, Refusal> {
        if let Some(extra) = cells.iter().skip(self.width).find(|cell| !cell.is_empty()) {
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
