//! Queries as PHP reads them, and Shlink's numbered pages.

use crate::{Error, analytics::Period};
use axum::{
    extract::FromRequestParts,
    http::{Uri, request::Parts},
};
use serde_json::{Value, json};
use std::{convert::Infallible, ops::Range};

pub struct Parameters(Vec<(String, String)>);

impl<S: Sync> FromRequestParts<S> for Parameters {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of(&parts.uri))
    }
}

impl Parameters {
    pub fn of(uri: &Uri) -> Self {
        Self(
            url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
                .into_owned()
                .collect(),
        )
    }

    /// An empty one is as good as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0
            .iter()
            .rfind(|(theirs, value)| theirs == name && !value.is_empty())
            .map(|(_, value)| &**value)
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| !["false", "0"].contains(&value))
    }

    /// The values of `name[]`, `name[0]` and so on.
    pub fn list(&self, name: &str) -> Vec<String> {
        let pairs = self.0.iter().filter(|(theirs, _)| theirs.split('[').next() == Some(name));
        pairs.map(|(_, value)| value.clone()).filter(|value| !value.is_empty()).collect()
    }

    pub fn dates_ms(&self) -> Result<Range<u64>, Error> {
        let [from, to] = ["startDate", "endDate"].map(|name| self.get(name).map(Into::into));
        let range = Period { from, to, tz: None }.range_ms()?;
        // Shlink counts in seconds, and includes the last.
        let is_instant = self.get("endDate").is_some_and(|text| text.contains('T'));
        Ok(range.start..range.end + if is_instant { 1000 } else { 0 })
    }

    /// Shlink takes a negative size for all items. Here that is `size_max`, and more pages follow.
    pub fn page(&self, size_default: usize, size_max: usize) -> Result<Page, Error> {
        let number = |name: &str| {
            let parsed = self.get(name).map(str::parse::<i32>).transpose();
            parsed.map_err(|_| Error::Malformed(format!("{name} is not a whole number")))
        };
        let size = match number("itemsPerPage")? {
            None => size_default,
            Some(size @ 1..) => size_max.min(size as usize),
            Some(_) => size_max,
        };
        Ok(Page { number: number("page")?.unwrap_or(1).max(1) as usize, size })
    }
}

#[derive(Clone, Copy)]
pub struct Page {
    number: usize,
    pub size: usize,
}

impl Page {
    pub fn skipped(self) -> usize {
        (self.number - 1) * self.size
    }

    pub fn of(self, data: Vec<Value>, total: usize) -> Value {
        let pagination = json!({
            "currentPage": self.number,
            "pagesCount": total.div_ceil(self.size),
            "itemsPerPage": self.size,
            "itemsInCurrentPage": data.len(),
            "totalItems": total,
        });
        json!({"data": data, "pagination": pagination})
    }
}
