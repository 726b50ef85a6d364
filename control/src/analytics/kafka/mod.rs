//! Kafka between control and ClickHouse. The consumer's offsets are kept in ClickHouse, and are
//! written after its rows, so a crash repeats some and loses none.

mod address;

use super::clickhouse::{ClickHouse, Message};
use crate::{Error, outbound::Backoff, store::Store, threads::blocking};
use address::Address;
use futures_util::future::try_join_all;
use rskafka::{
    BackoffConfig,
    chrono::DateTime,
    client::{
        Client, ClientBuilder,
        error::{Error as Failure, ProtocolError},
        partition::{Compression, OffsetAt, PartitionClient, UnknownTopicHandling},
    },
    record::Record,
};
use rustls::{ClientConfig, RootCertStore, pki_types::CertificateDer};
use siphasher::sip::SipHasher13;
use std::{collections::HashMap, sync::Arc, time::Duration};
use ureq::tls::RootCerts;

const TIMEOUT: Duration = Duration::from_secs(30);
const PARTITIONS_OF_NEW_TOPIC: i32 = 6;
/// Leaves the factor of replication to the broker.
const DEFAULT_REPLICATION: i16 = -1;
const CREATE_TOPIC_TIMEOUT_MS: i32 = 5000;
const PRODUCE_BYTES_MAX: usize = 512 << 10;
const FETCH_BYTES_MAX: i32 = 4 << 20;
const FETCH_WAIT_MS_MAX: i32 = 50;
/// ClickHouse prefers few, large inserts.
const CONSUME_EVERY: Duration = Duration::from_millis(500);

pub struct Kafka {
    address: Address,
    tls: Option<Arc<ClientConfig>>,
    partitions: tokio::sync::Mutex<Option<Arc<[PartitionClient]>>>,
}

impl From<Failure> for Error {
    fn from(cause: Failure) -> Self {
        Self::Unavailable(format!("Kafka has failed: {cause}"))
    }
}

impl Kafka {
    /// The brokers are first called when they are needed. An error names the `flag`.
    pub fn new(url: &str, flag: &str, roots: &RootCerts) -> Result<Self, Error> {
        let address =
            Address::parse(url).map_err(|cause| Error::Refused(format!("{flag} {cause}")))?;
        let tls = address.uses_tls.then(|| Arc::new(tls_config(roots)));
        Ok(Self { address, tls, partitions: Default::default() })
    }

    /// Whether the two are one topic, as far as their URLs show.
    pub fn has_topic_of(&self, other: &Self) -> bool {
        self.address.topic == other.address.topic
            && self.address.brokers.iter().any(|broker| other.address.brokers.contains(broker))
    }

    /// Runs `work` within the timeout. After a failure, the next call connects anew.
    async fn call<T, Work: Future<Output = Result<T, Error>>>(
        &self,
        work: impl FnOnce(Arc<[PartitionClient]>) -> Work,
    ) -> Result<T, Error> {
        let outcome =
            tokio::time::timeout(TIMEOUT, async { work(self.connect().await?).await }).await;
        let outcome =
            outcome.unwrap_or_else(|_| Err(Error::Unavailable("Kafka does not answer".into())));
        if outcome.is_err() {
            *self.partitions.lock().await = None;
        }
        outcome
    }

    async fn connect(&self) -> Result<Arc<[PartitionClient]>, Error> {
        let mut slot = self.partitions.lock().await;
        if let Some(partitions) = &*slot {
            return Ok(partitions.clone());
        }
        let client = self.client().await?;
        let name = &self.address.topic;
        let topics = client.list_topics().await?;
        let found =
            topics.into_iter().find(|topic| topic.name == *name && !topic.partitions.is_empty());
        let Some(topic) = found else {
            client
                .controller_client()?
                .create_topic(
                    name,
                    PARTITIONS_OF_NEW_TOPIC,
                    DEFAULT_REPLICATION,
                    CREATE_TOPIC_TIMEOUT_MS,
                )
                .await?;
            return Err(Error::Unavailable(format!("the topic {name} has only just been created")));
        };
        let partitions = topic
            .partitions
            .iter()
            .map(|&number| client.partition_client(name, number, UnknownTopicHandling::Retry));
        Ok(slot.insert(try_join_all(partitions).await?.into()).clone())
    }

    async fn client(&self) -> Result<Client, Error> {
        let backoff = BackoffConfig {
            deadline: Some(TIMEOUT / 10),
            max_backoff: Duration::from_secs(1),
            ..BackoffConfig::default()
        };
        let mut builder = ClientBuilder::new(self.address.brokers.clone()).backoff_config(backoff);
        if let Some(tls) = &self.tls {
            builder = builder.tls_config(tls.clone());
        }
        if let Some(sasl) = &self.address.sasl {
            builder = builder.sasl_config(sasl.clone());
        }
        Ok(builder.build().await?)
    }

    /// Takes keys with their values, and returns once the brokers have them.
    pub async fn produce(
        &self,
        records: impl IntoIterator<Item = (Vec<u8>, Vec<u8>)>,
    ) -> Result<(), Error> {
        self.call(|partitions| async move {
            let requests = requests_by_partition(records, partitions.len());
            let sends = partitions.iter().zip(requests).flat_map(|(partition, own)| {
                own.into_iter()
                    .map(|request| partition.produce(request.records, Compression::NoCompression))
            });
            Ok(try_join_all(sends).await.map(drop)?)
        })
        .await
    }

    /// The controls that name the same `job` take turns.
    pub async fn consume(
        self: Arc<Self>,
        store: Arc<Store>,
        warehouse: Arc<ClickHouse>,
        job: String,
    ) {
        let mut backoff = Backoff::new(CONSUME_EVERY, Duration::from_secs(10));
        loop {
            let outcome = self.catch_up(&store, &warehouse, &job).await;
            let wait = backoff.after("moving clicks from Kafka to ClickHouse", &outcome);
            tokio::time::sleep(CONSUME_EVERY + wait).await;
        }
    }

    /// Two controls that do this at once waste some work, and count nothing twice.
    async fn catch_up(
        &self,
        store: &Arc<Store>,
        warehouse: &Arc<ClickHouse>,
        job: &str,
    ) -> Result<(), Error> {
        let mut is_behind = store.our_turn(job, CONSUME_EVERY).await?;
        while is_behind {
            let fetched = self.fetch_all(self.offsets(warehouse).await?).await?;
            is_behind = fetched.iter().any(|fetched| fetched.is_behind);
            if !fetched.is_empty() {
                self.save(fetched, store.clone(), warehouse.clone()).await?;
            }
        }
        Ok(())
    }

    /// The offset of the next record to read, by partition.
    async fn offsets(&self, warehouse: &Arc<ClickHouse>) -> Result<HashMap<i32, i64>, Error> {
        let topic = &self.address.topic;
        let sql = format!("SELECT part, next FROM offsets_v1 FINAL WHERE topic = '{topic}'");
        let warehouse = warehouse.clone();
        Ok(blocking(move || warehouse.rows(&sql)).await?.into_iter().collect())
    }

    /// From each partition that has something new.
    async fn fetch_all(&self, offsets: HashMap<i32, i64>) -> Result<Vec<Fetched>, Error> {
        let fetch_each = |partitions: Arc<[PartitionClient]>| async move {
            try_join_all(partitions.iter().map(|partition| {
                fetch(partition, offsets.get(&partition.partition()).copied().unwrap_or(0))
            }))
            .await
        };
        Ok(self.call(fetch_each).await?.into_iter().flatten().collect())
    }

    /// Writes the clicks to ClickHouse, and then the offsets behind them.
    async fn save(
        &self,
        fetched: Vec<Fetched>,
        store: Arc<Store>,
        warehouse: Arc<ClickHouse>,
    ) -> Result<(), Error> {
        let topic = &self.address.topic;
        let mut offsets = Vec::new();
        let mut all = Vec::new();
        for Fetched { partition, messages, next, .. } in fetched {
            offsets.push(format!("('{topic}', {partition}, {next})"));
            all.extend(messages);
        }
        blocking(move || {
            warehouse.insert(&all, &store)?;
            warehouse.run(&format!("INSERT INTO offsets_v1 VALUES {}", offsets.join(",")))
        })
        .await
    }
}

/// The records of one request to a partition.
#[derive(Clone, Default)]
struct Request {
    records: Vec<Record>,
    bytes: usize,
}

/// Takes keys with their values. A key always goes to the same partition.
fn requests_by_partition(
    records: impl IntoIterator<Item = (Vec<u8>, Vec<u8>)>,
    partitions: usize,
) -> Vec<Vec<Request>> {
    let timestamp = DateTime::from_timestamp_millis(crate::now_ms() as i64).unwrap_or_default();
    let mut requests = vec![vec![Request::default()]; partitions];
    for (key, value) in records {
        let own = &mut requests[SipHasher13::new().hash(&key) as usize % partitions];
        let record =
            Record { value: Some(value), key: Some(key), headers: Default::default(), timestamp };
        let bytes = record.approximate_size();
        match own.last_mut() {
            Some(last) if last.bytes + bytes <= PRODUCE_BYTES_MAX => {
                last.records.push(record);
                last.bytes += bytes;
            }
            _ => own.push(Request { records: vec![record], bytes }),
        }
    }
    requests
}

/// Trusts whom control's calls over HTTPS do.
fn tls_config(roots: &RootCerts) -> ClientConfig {
    let mut store = RootCertStore::empty();
    if let RootCerts::Specific(given) = roots {
        store.add_parsable_certificates(given.iter().map(|root| CertificateDer::from(root.der())));
    } else {
        store.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .expect("the provider has both versions")
        .with_root_certificates(store)
        .with_no_client_auth()
}

struct Fetched {
    partition: i32,
    messages: Vec<Message>,
    next: i64,
    is_behind: bool,
}

/// `None` if nothing is new.
async fn fetch(client: &PartitionClient, offset: i64) -> Result<Option<Fetched>, Error> {
    let partition = client.partition();
    let (records, end) = match client
        .fetch_records(offset, 1..FETCH_BYTES_MAX, FETCH_WAIT_MS_MAX)
        .await
    {
        Err(Failure::ServerError { protocol_error: ProtocolError::OffsetOutOfRange, .. }) => {
            let next = client.get_offset(OffsetAt::Earliest).await?;
            tracing::warn!(
                "partition {partition} has no offset {offset} any more; going on from {next}"
            );
            return Ok(Some(Fetched {
                partition,
                messages: Vec::new(),
                next,
                is_behind: next != offset,
            }));
        }
        // A broker refuses version 4 of Fetch, which is all that the client has, if the topic's
        // own setting is zstd. It serves the same records once that setting is changed.
        Err(Failure::ServerError {
            protocol_error: ProtocolError::UnsupportedCompressionType,
            ..
        }) => {
            return Err(Error::Unavailable(
                "the broker will not serve a topic whose compression.type is zstd; set that to \
                 producer or lz4, and the waiting clicks are read"
                    .into(),
            ));
        }
        other => other?,
    };
    let Some(next) = records.last().map(|last| last.offset + 1) else { return Ok(None) };
    // Skipping it would lose the clicks of a newer control.
    let unknown = |at| {
        Error::Unavailable(format!(
            "the record at {at} in partition {partition} is not of this version of carom"
        ))
    };
    let messages = records.iter().map(|found| {
        found.record.value.as_deref().and_then(Message::decode).ok_or_else(|| unknown(found.offset))
    });
    Ok(Some(Fetched {
        partition,
        messages: messages.collect::<Result<_, _>>()?,
        next,
        is_behind: next < end,
    }))
}
