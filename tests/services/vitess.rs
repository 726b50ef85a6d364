//! The store behind a proxy that enforces Vitess's documented limits, in front of MariaDB.

use crate::harness::{Database, Kind, Site, eventually};
use serde_json::json;
use std::{
    io::{self, BufReader, Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

/// `--queryserver-config-max-result-size`. A result also has a packet for each column.
const ROWS_MAX: usize = 10_000 + 32;
/// `--grpc_max_message_size`
const MESSAGE_BYTES_MAX: usize = 16 << 20;
/// `--queryserver-config-transaction-timeout`
const TRANSACTION_MAX: Duration = Duration::from_secs(30);
const LINKS: usize = 30_000;
const TAKEDOWNS: usize = 10_500;
/// A transaction that grows with the links would pass 30 s only in a store too large for a test, so
/// it is told by what it reads or sends.
const TRANSACTION_ROWS_MAX: usize = LINKS * 2 / 3;
const TRANSACTION_SENT_BYTES_MAX: usize = LINKS * 150;
const COM_QUERY: u8 = 3;

#[derive(Default)]
struct Usage {
    rows: usize,
    bytes: usize,
    transaction: Option<Transaction>,
}

struct Transaction {
    began: Instant,
    rows: usize,
    sent_bytes: usize,
}

impl Usage {
    fn request(&mut self, packet: &mut Vec<u8>) {
        (self.rows, self.bytes) = (0, packet.len());
        match packet[4..].strip_prefix(&[COM_QUERY]).unwrap_or_default() {
            b"BEGIN" => {
                self.transaction =
                    Some(Transaction { began: Instant::now(), rows: 0, sent_bytes: 0 })
            }
            b"COMMIT" | b"ROLLBACK" => self.transaction = None,
            // Vitess takes it and does nothing.
            sql if sql.starts_with(b"SET SESSION wait_timeout") => {
                *packet = [&[5, 0, 0, 0, COM_QUERY][..], b"DO 0"].concat()
            }
            _ => {}
        }
        if let Some(transaction) = &mut self.transaction {
            transaction.sent_bytes += packet.len();
        }
    }

    #[expect(clippy::ptr_arg, reason = "it has to have the type of `request`")]
    fn response(&mut self, packet: &mut Vec<u8>) {
        self.rows += 1;
        self.bytes += packet.len();
        if let Some(transaction) = &mut self.transaction {
            transaction.rows += 1;
        }
    }

    fn breach(&self) -> Option<&'static str> {
        match &self.transaction {
            _ if self.rows > ROWS_MAX => Some("rows of a result"),
            _ if self.bytes > MESSAGE_BYTES_MAX => Some("bytes of a message"),
            Some(open) if open.began.elapsed() > TRANSACTION_MAX => Some("time of a transaction"),
            Some(open) if open.rows > TRANSACTION_ROWS_MAX => Some("rows of a transaction"),
            Some(open) if open.sent_bytes > TRANSACTION_SENT_BYTES_MAX => {
                Some("bytes of a transaction")
            }
            _ => None,
        }
    }
}

type Breaches = Arc<Mutex<Vec<&'static str>>>;

/// Ends with the connection, or at a breach.
fn carry(
    from: &TcpStream,
    to: &TcpStream,
    usage: &Mutex<Usage>,
    count: fn(&mut Usage, &mut Vec<u8>),
    breaches: &Breaches,
) -> io::Result<()> {
    let mut from = BufReader::new(from);
    let mut to = io::BufWriter::new(to);
    loop {
        let mut packet = vec![0; 4];
        from.read_exact(&mut packet)?;
        packet.resize(4 + u32::from_le_bytes([packet[0], packet[1], packet[2], 0]) as usize, 0);
        from.read_exact(&mut packet[4..])?;
        let mut usage = usage.lock().unwrap();
        count(&mut usage, &mut packet);
        if let Some(breach) = usage.breach() {
            breaches.lock().unwrap().push(breach);
            return Ok(());
        }
        drop(usage);
        to.write_all(&packet)?;
        if from.buffer().is_empty() {
            to.flush()?;
        }
    }
}

fn enforce_limits(server: SocketAddr, breaches: Breaches) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(server).unwrap();
            let usage = Arc::<Mutex<Usage>>::default();
            let ways = [
                (&client, &server, Usage::request as fn(&mut _, &mut _)),
                (&server, &client, Usage::response),
            ];
            for (from, to, count) in ways {
                let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                let (usage, breaches) = (usage.clone(), breaches.clone());
                to.set_nodelay(true).unwrap();
                std::thread::spawn(move || {
                    let _ = carry(&from, &to, &usage, count, &breaches);
                    let _ = to.shutdown(Shutdown::Both);
                    from.shutdown(Shutdown::Both)
                });
            }
        }
    });
    address
}

#[test]
fn all_that_reads_or_writes_the_whole_store_stays_within_the_limits() {
    let site = Site::new();
    let (mariadb, _server) = site.database(Kind::Mysql, "mysql", "");
    let breaches = Breaches::default();
    let limited =
        Database { address: enforce_limits(mariadb.address, breaches.clone()), ..mariadb };
    let name = mariadb.create();
    let store = format!("--store {}", limited.url(&name));
    let control = site.control(&store);
    let rows = (0..LINKS).map(|at| format!("c{at},https://example.org/{at},big\n"));
    site.write("links.csv", format!("code,url,owner\n{}", String::from_iter(rows)));
    site.cli("import links.csv").ok();
    let takedowns = format!(
        "INSERT INTO takedowns SELECT concat(seq, '.example'), '', 0 FROM seq_1_to_{TAKEDOWNS}"
    );
    mariadb.sql(&name, &takedowns).ok();

    let _engine = site.follower("");
    let api = site.api();
    let count = || site.cli("export --format jsonl").ok().lines().count();
    assert_eq!((site.visit("/c29999"), count()), ("302 https://example.org/29999".into(), LINKS));
    assert_eq!(api.get("takedowns")["takedowns"].as_array().unwrap().len(), TAKEDOWNS);
    assert_eq!(api.get("links?q=example.org/0")["links"][0]["short_code"], "c0");
    api.expect(201, "POST links", json!({"url": "https://example.org/new", "reuse": true}));
    site.cli("backup backup").ok();
    api.alias(201, "after");
    site.cli("restore backup").ok();
    eventually("the restored links", || site.visit("/after") == "404");
    site.cli("data erase c7").ok();
    control.stop();
    site.cli(&format!("migrate --from {} --store sqlite", limited.url(&name))).ok();
    assert!(site.cli(&format!("migrate {store}")).ok().starts_with("moved 30001 links"));
    let _control = site.control(&store);
    assert_eq!((count(), site.visit("/c7")), (LINKS, "410".into()));
    assert_eq!(*breaches.lock().unwrap(), [""; 0]);

    assert_ne!(limited.sql(&name, "SELECT id FROM links").code, Some(0));
    assert_eq!(*breaches.lock().unwrap(), ["rows of a result"]);
}
