//! A request's fields, from its query and from a body in either of the forms that PHP reads.

use crate::{
    Error,
    api::extract::{self, BODY_BYTES_MAX},
};
use axum::{
    body::Body,
    http::{HeaderMap, Uri, header},
};
use std::{collections::HashMap, convert::Infallible};

pub struct Form(HashMap<String, String>);

impl Form {
    pub fn in_query(uri: &Uri) -> Self {
        Self(
            url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
                .into_owned()
                .collect(),
        )
    }

    pub async fn add_body(&mut self, headers: &HeaderMap, body: Body) -> Result<(), Error> {
        let bytes = extract::bytes(body, BODY_BYTES_MAX).await?;
        let media_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let Ok(boundary) = multer::parse_boundary(media_type.unwrap_or_default()) else {
            self.0.extend(url::form_urlencoded::parse(&bytes).into_owned());
            return Ok(());
        };
        let malformed = |cause| Error::Malformed(format!("the body is no multipart form: {cause}"));
        let mut fields = multer::Multipart::new(
            futures_util::stream::iter([Ok::<_, Infallible>(bytes)]),
            boundary,
        );
        while let Some(field) = fields.next_field().await.map_err(malformed)? {
            let name = field.name().unwrap_or_default().to_owned();
            self.0.insert(name, field.text().await.map_err(malformed)?);
        }
        Ok(())
    }

    /// An empty one is as good as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn number(&self, name: &str) -> Result<Option<usize>, Error> {
        let parsed = self.get(name).map(str::parse).transpose();
        parsed.map_err(|_| Error::Malformed(format!("{name} is not a whole number")))
    }
}
