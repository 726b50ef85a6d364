//! The answer to `POST /api/v1/bulk`, written link by link.

use super::idempotency::Answer;
use crate::{
    Error,
    error::Problem,
    links::{Gate, create::Created, short_code},
};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

#[derive(Deserialize, ToSchema)]
pub struct BulkResults {
    /// How many of the results are errors.
    failed: usize,
    /// In the order of the request.
    #[schema(value_type = Vec<BulkResult>)]
    results: Vec<Box<RawValue>>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum BulkResult {
    Link {
        /// The link's code.
        short_code: String,
        /// Its whole short URL.
        short_url: String,
    },
    Refused {
        /// Why it was not made.
        error: Problem,
    },
}

/// [`BulkResults`] in the making. They are one text, since the store's writer adds to them, and an
/// allocation for each would hold it up.
#[derive(Default)]
pub struct Results {
    count: usize,
    failed: usize,
    /// Each result's JSON, with a comma ahead of it.
    items: Vec<u8>,
}

impl Results {
    /// Reads what [`Results::answer`] gave.
    pub fn from_answer(answer: &Answer) -> Result<Self, Error> {
        let BulkResults { failed, results } =
            serde_json::from_slice(&answer.json).map_err(|cause| {
                Error::Unavailable(format!("the answer that was kept is damaged: {cause}"))
            })?;
        let items: String = results.iter().flat_map(|result| [",", result.get()]).collect();
        Ok(Self { count: results.len(), failed, items: items.into() })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn push(&mut self, gate: &Gate, outcome: Result<Created, Error>) {
        let result = match outcome {
            Ok(Created::New(stored) | Created::Reused(stored)) => BulkResult::Link {
                short_code: short_code(&stored.link.key),
                short_url: gate.public_url.short_url(&stored.link.key),
            },
            Err(error) => {
                self.failed += 1;
                BulkResult::Refused { error: error.problem() }
            }
        };
        self.count += 1;
        self.items.push(b',');
        serde_json::to_writer(&mut self.items, &result).expect("plain fields, written to memory");
    }

    pub fn append(&mut self, later: &Self) {
        self.count += later.count;
        self.failed += later.failed;
        self.items.extend_from_slice(&later.items);
    }

    pub fn answer(&self) -> Answer {
        let start = format!(r#"{{"failed":{},"results":["#, self.failed);
        let items = self.items.strip_prefix(b",").unwrap_or_default();
        let json = [start.as_bytes(), items, b"]}"].concat();
        Answer { status: StatusCode::OK, json, is_replayed: false }
    }
}
