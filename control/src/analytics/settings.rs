//! The sink's settings, and the other systems that they name.

use super::{
    Retention,
    clickhouse::ClickHouse,
    kafka::Kafka,
    regions::Region,
    stream::{ClickStream, Render},
};
use crate::{Error, store::EventRetention};
use std::{path::Path, time::Duration};

pub struct Settings<'a> {
    /// Control's, for the embedded backend.
    pub directory: &'a Path,
    pub clickhouse: Option<&'a str>,
    pub clickhouse_erasure_delay: Duration,
    pub kafka: Option<&'a str>,
    /// The topic that gets an event for each click, and how one is written.
    pub stream: Option<(&'a str, Render)>,
    pub retention: Retention,
    pub events: EventRetention,
    pub region: Option<String>,
    pub regions: &'a [Region],
}

/// None of them has been called yet.
pub(super) struct Systems {
    pub warehouse: Option<ClickHouse>,
    pub kafka: Option<Kafka>,
    pub stream: Option<ClickStream>,
}

impl Settings<'_> {
    pub fn check(mut self, agent: &ureq::Agent) -> Result<(), Error> {
        self.systems(agent).map(drop)
    }

    pub(super) fn systems(&mut self, agent: &ureq::Agent) -> Result<Systems, Error> {
        let refuse = |cause: &str| Err(Error::Refused(cause.into()));
        if self.kafka.is_some() && self.clickhouse.is_none() {
            return refuse("--kafka needs --clickhouse, where the clicks go on to");
        }
        let warehouse = |url| ClickHouse::new(url, agent.clone(), self.clickhouse_erasure_delay);
        let warehouse = self.clickhouse.map(warehouse).transpose()?;
        let roots = agent.config().tls_config().root_certs();
        let kafka = self.kafka.map(|url| Kafka::new(url, "--kafka", roots)).transpose()?;
        let stream = self.stream.take().map(|(url, render)| ClickStream::new(url, roots, render));
        let stream = stream.transpose()?;
        if let Some((stream, kafka)) = stream.as_ref().zip(kafka.as_ref())
            && stream.kafka.has_topic_of(kafka)
        {
            return refuse("--kafka-events needs another topic than --kafka");
        }
        Ok(Systems { warehouse, kafka, stream })
    }
}
