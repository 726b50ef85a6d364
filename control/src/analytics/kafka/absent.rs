//! In a build without Kafka, a type that can have no value.

use super::clickhouse::ClickHouse;
use crate::{Error, store::Store};
use std::sync::Arc;
use ureq::tls::RootCerts;

pub enum Kafka {}

impl Kafka {
    pub fn new(_url: &str, _flag: &str, _roots: &RootCerts) -> Result<Self, Error> {
        Err(Error::not_built("kafka"))
    }

    pub fn has_topic_of(&self, _other: &Self) -> bool {
        match *self {}
    }

    pub async fn produce(
        &self,
        _: impl IntoIterator<Item = (Vec<u8>, Vec<u8>)>,
    ) -> Result<(), Error> {
        match *self {}
    }

    pub async fn consume(self: Arc<Self>, _: Arc<Store>, _: Arc<ClickHouse>, _job: String) {
        match *self {}
    }
}
