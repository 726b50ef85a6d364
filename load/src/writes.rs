//! Creating links through a shortener's API, beside the reads or alone.

use crate::{Report, links::Verdict};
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
        let next_number = AtomicU64::new(1);
        let start = Instant::now();
        std::thread::scope(|scope| {
            let clients: Vec<_> = (0..self.clients)
                .map(|_| scope.spawn(|| self.client(&done, &next_number, start)))
                .collect();
            let result = work();
            done.store(true, Relaxed);
            let mut total = Report::default();
            for client in clients {
                total.add(&client.join().expect("no client panics"));
            }
            total.elapsed = start.elapsed();
            total.idle = total.elapsed;
            (result, total)
        })
    }

    fn client(&self, done: &AtomicBool, next_number: &AtomicU64, start: Instant) -> Report {
        let config =
            ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let agent = config.build().new_agent();
        let mut report = Report::default();
        let url = format!("{}/api/v1/links", self.api);
        let authorization = format!("Bearer {}", self.key);
        loop {
            let number = next_number.fetch_add(1, Relaxed);
            while let Some(wait) = self.wait_for(number, start).filter(|_| !done.load(Relaxed)) {
                std::thread::sleep(wait);
            }
            if done.load(Relaxed) {
                return report;
            }
            let sent = Instant::now();
            let body = format!(
                r#"{{"long_url":"https://example.org/written/under/load/{number}","tags":["bench"]}}"#
            );
            let answer = agent
                .post(&url)
                .header("Authorization", &authorization)
                .content_type("application/json")
                .send(body);
            let answer = answer
                .and_then(|mut answer| Ok((answer.status(), answer.body_mut().read_to_string()?)));
            match answer {
                Ok((status, _)) if status == 201 => {
                    report.count_answer(sent.elapsed(), Verdict::Right)
                }
                Ok((status, body)) => {
                    report.wrong += 1;
                    report.first_fault.get_or_insert(format!("a write answered {status} {body}"));
                }
                Err(cause) => report.count_failures(1, format!("a write failed: {cause}")),
            }
        }
    }

    /// How long to sleep before asking again, or `None` if the write with this number is due.
    fn wait_for(&self, number: u64, start: Instant) -> Option<Duration> {
        match self.pace {
            Pace::Flat => None,
            Pace::PerSecond(rate) => {
                Duration::from_secs_f64(number as f64 / rate).checked_sub(start.elapsed())
            }
            Pace::Share(share, reads) => {
                let is_ahead = (reads.load(Relaxed) as f64) * share < number as f64 * (1.0 - share);
                is_ahead.then_some(Duration::from_millis(2))
            }
        }
    }
}
