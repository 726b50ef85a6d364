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

#[derive(Default)]
pub struct Exposition(pub String);

impl Exposition {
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
        let mut by_core = |name, help, read: fn(&CoreCounters) -> u64| {
            let samples = cores
                .iter()
                .enumerate()
                .map(|(at, core)| (format!("{{core=\"{at}\"}}"), read(core)));
            self.family(name, help, samples);
        };
        by_core("core_requests_total", "Answers by reactor.", CoreCounters::requests);
        by_core("connections", "Open connections.", |core| core.connections.get());
        by_core("connections_accepted_total", "Connections taken.", |core| core.accepted.get());
        by_core("connections_refused_total", "Connections over the limit.", |core| {
            core.refused.get()
        });
        by_core("connections_evicted_total", "Idle connections closed to make room.", |core| {
            core.evicted.get()
        });
        by_core("accept_errors_total", "Failures to accept, as for lack of descriptors.", |core| {
            core.accept_errors.get()
        });
        by_core(
            "longest_update_microseconds",
            "Most CPU time spent at a stretch on changes or a new table.",
            |core| core.longest_order_us.get(),
        );
        by_core("tls_handshakes_total", "TLS handshakes that were completed.", |core| {
            core.handshakes.get()
        });
        by_core("tls_resumptions_total", "Those that resumed a session.", |core| {
            core.resumptions.get()
        });
        by_core("tls_second_hellos_total", "Full handshakes that took two hellos.", |core| {
            core.second_hellos.get()
        });
        by_core("tls_errors_total", "Connections that ended with a TLS alert.", |core| {
            core.tls_errors.get()
        });
        by_core(
            "handshakes_shed_total",
            "Hellos dropped because they had waited too long.",
            |core| core.shed.get(),
        );
        by_core("quic_connections", "The open connections that are over QUIC.", |core| {
            core.quic_connections.get()
        });
        by_core("quic_handshakes_total", "The completed handshakes that were over QUIC.", |core| {
            core.quic_handshakes.get()
        });
        by_core("quic_retries_total", "Clients that were asked to prove their address.", |core| {
            core.quic_retries.get()
        });
        by_core(
            "quic_early_requests_total",
            "Requests that were read before their handshake had ended.",
            |core| core.early_requests.get(),
        );
        by_core(
            "quic_datagrams_passed_total",
            "Datagrams that were for another core or engine.",
            |core| core.datagrams_passed_on.get(),
        );
        by_core(
            "access_log_dropped_total",
            "Lines that the log's writer could not keep up with.",
            |core| core.log_lines_dropped.get(),
        );
        by_core("disk_reads_total", "Reads of a table that is not in memory.", |core| {
            core.disk_reads.get()
        });
        by_core("disk_read_errors_total", "Those that failed, or brought damaged bytes.", |core| {
            core.disk_errors.get()
        });
        by_core("timeouts_total", "Connections closed for being idle or slow.", |core| {
            core.timeouts.get()
        });
    }
}
