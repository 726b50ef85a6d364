//! How an uploaded link file is read, for an import and for a sync.

use super::extract::{given, named};
use crate::{Error, links::values};
use carom_loader::{Match, Options, dates::Order, source};
use serde::Deserialize;
use std::path::PathBuf;
use utoipa::IntoParams;

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Reading {
    /// As `carom import --format` names it. By default it is detected.
    format: Option<String>,
    /// Where fields are, by a column's name or number: `source=2,destination=New page`.
    columns: Option<String>,
    /// The status of rows that give none. By default it is 301 for paths and 302 for short codes.
    #[param(maximum = 65535)]
    redirect_status: Option<u16>,
    /// The domain of rows that name none.
    domain: Option<String>,
    /// Drop the host from every source.
    any_host: Option<bool>,
    /// How sources that do not say are matched: `exact` (the default), `prefix` or `pattern`.
    #[serde(rename = "match")]
    matching: Option<String>,
    /// Match sources in any letter case.
    ignore_case: Option<bool>,
    /// Pass a request's query on to the destination.
    forward_query: Option<bool>,
    /// How to read a date such as 01/02/2031: `dmy` or `mdy`.
    date_order: Option<String>,
}

impl Reading {
    pub fn options(&self, scratch: PathBuf) -> Result<Options, Error> {
        let columns =
            self.columns.iter().flat_map(|list| list.split(',')).filter(|it| !it.is_empty());
        let orders = [("dmy", Order::DayFirst), ("mdy", Order::MonthFirst)];
        Ok(Options {
            format: named("format", &self.format, &carom_loader::Format::NAMES)?,
            columns: columns.map(str::parse).collect::<Result<_, _>>()?,
            status: self
                .redirect_status
                .map(|code| values::redirect_status(code.into()))
                .transpose()?,
            domain: given(self.domain.clone()).as_deref().map(source::domain).transpose()?,
            any_host: self.any_host == Some(true),
            matching: named("match", &self.matching, &Match::NAMES)?.unwrap_or_default(),
            ignore_case: self.ignore_case == Some(true),
            forward_query: self.forward_query == Some(true),
            date_order: named("date_order", &self.date_order, &orders)?,
            scratch: Some(scratch),
            ..Options::default()
        })
    }
}
