//! One record on Kafka for each click, for other programs to read.

use super::kafka::Kafka;
use crate::{Error, store::Event};
use tokio::runtime::Handle;
use ureq::tls::RootCerts;

/// Bounds the memory of their JSON.
const RECORDS_PER_CALL: usize = 10_000;

/// Gives the key and the value of the record for an owner's event.
pub type Render = Box<dyn Fn(&str, Event<'_>) -> (Vec<u8>, Vec<u8>) + Send + Sync>;

pub struct ClickStream {
    pub(super) kafka: Kafka,
    render: Render,
}

impl ClickStream {
    pub fn new(url: &str, roots: &RootCerts, render: Render) -> Result<Self, Error> {
        Ok(Self { kafka: Kafka::new(url, "--kafka-events", roots)?, render })
    }

    /// Blocks until the brokers have them all.
    pub fn send<'a>(
        &self,
        events: impl Iterator<Item = (&'a str, Event<'a>)>,
    ) -> Result<(), Error> {
        let mut records = events.map(|(owner, event)| (self.render)(owner, event)).peekable();
        while records.peek().is_some() {
            let some: Vec<_> = records.by_ref().take(RECORDS_PER_CALL).collect();
            Handle::current().block_on(self.kafka.produce(some))?;
        }
        Ok(())
    }
}
