//! Creating links through a shortener's API, beside the reads or alone.

use crate::Report;
use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

pub enum Pace<'a> {
    /// Each client sends as soon as it has its answer.
    Flat,
    PerSecond(f64),
    /// This share of all requests, given the count of reads so far.
    Share(f64, &'a AtomicU64),
}

pub struct Writes<'a> {
    /// Control's URL.
    pub api: &'a str,
    pub key: &'a str,
    pub clients: usize,
    pub pace: Pace<'a>,
}

impl Writes<'_> {
    /// Writes for as long as `work` runs.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> (T, Report) {
        let done = AtomicBool::new(false);
        let tickets = AtomicU64::new(1);
        let start = Instant::now();
        std::thread::scope(|scope| {
            let clients: Vec<_> = (0..self.clients)
                .map(|_| scope.spawn(|| self.client(&done, &tickets, start)))
                .collect();
            let result = work();
            done.store(true, Relaxed);
            let mut total = Report::default();
            clients
                .into_iter()
                .for_each(|client| total.add(&client.join().expect("no client panics")));
            (total.elapsed, total.idle) = (start.elapsed(), start.elapsed());
            (result, total)
        })
    }

    fn client(&self, done: &AtomicBool, tickets: &AtomicU64, start: Instant) -> Report {
        let config =
            ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let agent = config.build().new_agent();
        let mut report = Report::default();
        let url = format!("{}/api/v1/links", self.api);
        let authorization = format!("Bearer {}", self.key);
        loop {
            let ticket = tickets.fetch_add(1, Relaxed);
            while let Some(wait) = self.wait_for(ticket, start).filter(|_| !done.load(Relaxed)) {
                std::thread::sleep(wait);
            }
            if done.load(Relaxed) {
                return report;
            }
            let sent = Instant::now();
            let body = format!(
                r#"{{"long_url":"https://example.org/written/under/load/{ticket}","tags":["bench"]}}"#
            );
            let answer = agent
                .post(&url)
                .header("Authorization", &authorization)
                .content_type("application/json")
                .send(body);
            let fault = match answer
                .and_then(|mut answer| Ok((answer.status(), answer.body_mut().read_to_string()?)))
            {
                Ok((status, _)) if status == 201 => {
                    report.right += 1;
                    report.latency_ns.saturating_record(sent.elapsed().as_nanos() as u64);
                    continue;
                }
                Ok((status, body)) => {
                    (&mut report.wrong, format!("a write answered {status} {body}"))
                }
                Err(cause) => (&mut report.failed, format!("a write failed: {cause}")),
            };
            *fault.0 += 1;
            report.first_fault.get_or_insert(fault.1);
        }
    }

    fn wait_for(&self, ticket: u64, start: Instant) -> Option<Duration> {
        match self.pace {
            Pace::Flat => None,
            Pace::PerSecond(rate) => {
                Duration::from_secs_f64(ticket as f64 / rate).checked_sub(start.elapsed())
            }
            Pace::Share(share, reads) => (reads.load(Relaxed) as f64 * share
                < ticket as f64 * (1.0 - share))
                .then_some(Duration::from_millis(2)),
        }
    }
}
