//! Per-core counters and their Prometheus text.

use crate::message::Status;
use std::{
    fmt::{Display, Write},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

/// Has one writer, so adding needs no locked instruction.
#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    #[inline(always)]
    pub fn add(&self, amount: u64) {
        self.set(self.get() + amount);
    }

    #[inline(always)]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline(always)]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

const BOUNDS_US: [u64; 9] = [50, 100, 250, 500, 1000, 2500, 5000, 10_000, 100_000];

#[derive(Default)]
pub struct Histogram {
    /// Not cumulative. The last has no bound.
    counts: [Counter; BOUNDS_US.len() + 1],
    sum_us: Counter,
}

impl Histogram {
    pub fn record(&self, took: Duration, count: u64) {
        let took_us = took.as_micros() as u64;
        self.counts[BOUNDS_US.partition_point(|&bound_us| bound_us < took_us)].add(count);
        self.sum_us.add(took_us * count);
    }
}

/// Aligned so that no two cores write to one cache line.
#[derive(Default)]
#[repr(align(128))]
pub struct CoreCounters {
    responses: [Counter; Status::ALL.len()],
    pub connections: Counter,
    pub accepted: Counter,
    pub refused: Counter,
    pub evicted: Counter,
    pub accept_errors: Counter,
    pub timeouts: Counter,
    pub longest_order_us: Counter,
    pub clicks_dropped: Counter,
    pub log_lines_dropped: Counter,
    pub handshakes: Counter,
    pub resumptions: Counter,
    pub second_hellos: Counter,
    pub tls_errors: Counter,
    pub shed: Counter,
    pub quic_connections: Counter,
    pub quic_handshakes: Counter,
    pub quic_retries: Counter,
    pub early_requests: Counter,
    pub datagrams_passed_on: Counter,
    pub disk_reads: Counter,
    pub disk_errors: Counter,
    pub latency: Histogram,
}

impl CoreCounters {
    #[inline(always)]
    pub fn count_response(&self, status: Status) {
        self.responses[status as usize].add(1);
    }

    pub fn requests(&self) -> u64 {
        self.responses.iter().map(Counter::get).sum()
    }
}

/// The text of `/metrics`, as it is put together.
#[derive(Default)]
pub struct Exposition(String);

impl Exposition {
    pub fn into_text(self) -> String {
        self.0
    }

    /// A metric with a sample for each set of labels. A name that ends in `_total` is a counter's.
    pub fn family<L: Display, V: Display>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (L, V)>,
    ) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(self.0, "# HELP carom_{name} {help}\n# TYPE carom_{name} {kind}");
        for (labels, value) in samples {
            let _ = writeln!(self.0, "carom_{name}{labels} {value}");
        }
    }

    pub fn single(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, help, [("", value)]);
    }

    fn latency(&mut self, cores: &[Arc<CoreCounters>]) {
        const NAME: &str = "carom_request_seconds";
        let _ = writeln!(
            self.0,
            "# HELP {NAME} From reading a request to sending its answer, in a sample of batches.\n# TYPE {NAME} histogram"
        );
        let bounds = BOUNDS_US
            .map(|bound_us| (bound_us as f64 / 1e6).to_string())
            .into_iter()
            .chain(["+Inf".into()]);
        let mut count = 0;
        for (at, bound) in bounds.enumerate() {
            count += cores.iter().map(|core| core.latency.counts[at].get()).sum::<u64>();
            let _ = writeln!(self.0, "{NAME}_bucket{{le=\"{bound}\"}} {count}");
        }
        let sum_us: u64 = cores.iter().map(|core| core.latency.sum_us.get()).sum();
        let _ = writeln!(self.0, "{NAME}_sum {}\n{NAME}_count {count}", sum_us as f64 / 1e6);
    }

    pub fn cores(&mut self, cores: &[Arc<CoreCounters>]) {
        self.latency(cores);
        let by_status = Status::ALL.map(|status| {
            let count: u64 = cores.iter().map(|core| core.responses[status as usize].get()).sum();
            (format!("{{status=\"{}\"}}", status.code()), count)
        });
        self.family("requests_total", "Answers to visitors.", by_status);
        for PerCore { name, help, read } in PER_CORE {
            let sample = |(at, core): (usize, &Arc<CoreCounters>)| {
                (format!("{{core=\"{at}\"}}"), read(core))
            };
            self.family(name, help, cores.iter().enumerate().map(sample));
        }
    }
}

/// A metric that has a sample for each reactor.
struct PerCore {
    name: &'static str,
    help: &'static str,
    read: fn(&CoreCounters) -> u64,
}

const PER_CORE: &[PerCore] = &[
    PerCore {
        name: "core_requests_total",
        help: "Answers by reactor.",
        read: CoreCounters::requests,
    },
    PerCore { name: "connections", help: "Open connections.", read: |core| core.connections.get() },
    PerCore {
        name: "connections_accepted_total",
        help: "Connections taken.",
        read: |core| core.accepted.get(),
    },
    PerCore {
        name: "connections_refused_total",
        help: "Connections over the limit.",
        read: |core| core.refused.get(),
    },
    PerCore {
        name: "connections_evicted_total",
        help: "Idle connections closed to make room.",
        read: |core| core.evicted.get(),
    },
    PerCore {
        name: "accept_errors_total",
        help: "Failures to accept, as for lack of descriptors.",
        read: |core| core.accept_errors.get(),
    },
    PerCore {
        name: "longest_update_microseconds",
        help: "Most CPU time spent at a stretch on changes or a new table.",
        read: |core| core.longest_order_us.get(),
    },
    PerCore {
        name: "tls_handshakes_total",
        help: "TLS handshakes that were completed.",
        read: |core| core.handshakes.get(),
    },
    PerCore {
        name: "tls_resumptions_total",
        help: "Those that resumed a session.",
        read: |core| core.resumptions.get(),
    },
    PerCore {
        name: "tls_second_hellos_total",
        help: "Full handshakes that took two hellos.",
        read: |core| core.second_hellos.get(),
    },
    PerCore {
        name: "tls_errors_total",
        help: "Connections that ended with a TLS alert.",
        read: |core| core.tls_errors.get(),
    },
    PerCore {
        name: "handshakes_shed_total",
        help: "Hellos dropped because they had waited too long.",
        read: |core| core.shed.get(),
    },
    PerCore {
        name: "quic_connections",
        help: "The open connections that are over QUIC.",
        read: |core| core.quic_connections.get(),
    },
    PerCore {
        name: "quic_handshakes_total",
        help: "The completed handshakes that were over QUIC.",
        read: |core| core.quic_handshakes.get(),
    },
    PerCore {
        name: "quic_retries_total",
        help: "Clients that were asked to prove their address.",
        read: |core| core.quic_retries.get(),
    },
    PerCore {
        name: "quic_early_requests_total",
        help: "Requests that were read before their handshake had ended.",
        read: |core| core.early_requests.get(),
    },
    PerCore {
        name: "quic_datagrams_passed_total",
        help: "Datagrams that were for another core or engine.",
        read: |core| core.datagrams_passed_on.get(),
    },
    PerCore {
        name: "access_log_dropped_total",
        help: "Lines that the log's writer could not keep up with.",
        read: |core| core.log_lines_dropped.get(),
    },
    PerCore {
        name: "disk_reads_total",
        help: "Reads of a table that is not in memory.",
        read: |core| core.disk_reads.get(),
    },
    PerCore {
        name: "disk_read_errors_total",
        help: "Those that failed, or brought damaged bytes.",
        read: |core| core.disk_errors.get(),
    },
    PerCore {
        name: "timeouts_total",
        help: "Connections closed for being idle or slow.",
        read: |core| core.timeouts.get(),
    },
];
