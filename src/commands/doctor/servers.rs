//! How the control and the engine that are running are doing.

use super::finding;
use crate::{args::api::Connection, client::Client, outbound};
use anyhow::Result;
use serde_json::Value;
use std::{net::SocketAddr, time::Duration};

const TIMEOUT: Duration = Duration::from_secs(5);
/// As in `deploy/alerts.yml`.
const BACKUP_AGE_S_MAX: f64 = 2.0 * 86_400.0;
const FEED_STALE_S_MAX: f64 = 30.0;
const LAG_MAX: u64 = 1000;

struct Trouble {
    /// It is 0 while all is well.
    metric: &'static str,
    /// The name under which the finding is listed.
    check: &'static str,
    advice: &'static str,
}

const CONTROLS_TROUBLES: [Trouble; 4] = [
    Trouble {
        metric: "carom_lease_failing",
        check: "new codes",
        advice: "control cannot lease any; bring the store or etcd back",
    },
    Trouble {
        metric: "carom_click_file_damaged",
        check: "click files",
        advice: "one is damaged; the manual's page on clicks says how to mend it",
    },
    Trouble {
        metric: "carom_webhooks_failing",
        check: "webhooks",
        advice: "some fail; `carom webhooks list` says which",
    },
    Trouble {
        metric: "carom_edges_failing",
        check: "edges",
        advice: "a CDN's edge gets no changes; control's log says why",
    },
];
const ENGINES_TROUBLES: [Trouble; 3] = [
    Trouble {
        metric: "carom_feed_foreign_store",
        check: "engine's store",
        advice: "control has another one; the runbook says what to do",
    },
    Trouble {
        metric: "carom_changes_unsaved",
        check: "engine's disk",
        advice: "it cannot save changes; free some space",
    },
    Trouble {
        metric: "carom_clicks_dropped_total",
        check: "engine's clicks",
        advice: "some were lost since its start; check control and the spool's disk",
    },
];

struct Server {
    is_ready: bool,
    /// What `/readyz` says.
    readiness: String,
    metrics: String,
}

impl Server {
    /// `None` if no server of carom's listens there.
    fn at(url: &str) -> Result<Option<Self>> {
        let agent = outbound::agent()?.timeout_global(Some(TIMEOUT)).build().new_agent();
        let get = |route| {
            let mut answer = agent.get(format!("{url}/{route}")).call()?;
            Ok((answer.status().is_success(), answer.body_mut().read_to_string()?))
        };
        Ok(match get("metrics") {
            Ok((_, metrics)) if metrics.contains("\ncarom_") => {
                let (is_ready, readiness) = get("readyz").unwrap_or_default();
                Some(Self { is_ready, readiness, metrics })
            }
            Err(ureq::Error::Timeout(_)) => {
                let readiness = format!("it has not answered in {TIMEOUT:?}");
                Some(Self { is_ready: false, readiness, metrics: String::new() })
            }
            _ => None,
        })
    }

    /// The sum of a metric's samples. `None` if it has none that is a number.
    fn metric(&self, name: &str) -> Option<f64> {
        let samples = self.metrics.lines().filter_map(|line| line.strip_prefix(name));
        let values = samples.filter(|rest| rest.starts_with([' ', '{']));
        let values = values.filter_map(|rest| rest.rsplit(' ').next()?.parse::<f64>().ok());
        values.reduce(|sum, value| sum + value).filter(|sum| !sum.is_nan())
    }

    /// Its readiness, and those of these troubles that it has.
    fn findings(&self, name: &str, troubles: &[Trouble]) -> Vec<Value> {
        let state = if self.is_ready { "ready" } else { "not ready" };
        let advice = format!("{}; see its log", self.readiness.trim());
        let mut findings = vec![finding(name, state, self.is_ready, &advice)];
        for trouble in troubles {
            if self.metric(trouble.metric).is_some_and(|value| value > 0.0) {
                findings.push(finding(trouble.check, "failing", false, trouble.advice));
            }
        }
        findings
    }
}

pub fn findings(connection: &Connection, admin: SocketAddr) -> Result<Vec<Value>> {
    let mut findings = Vec::new();
    match Server::at(&connection.api)? {
        None => say!("no control answers at {} (--api), so none is checked", connection.api),
        Some(control) => {
            findings.extend(control.findings("control", &CONTROLS_TROUBLES));
            findings.extend(control.metric("carom_backup_timestamp_seconds").map(backup));
            findings.push(engines(&Client::new(connection)?));
        }
    }
    match Server::at(&format!("http://{admin}"))? {
        None => say!("no engine answers at {admin} (--admin), so none is checked"),
        Some(engine) => {
            findings.extend(engine.findings("engine", &ENGINES_TROUBLES));
            // Until an engine has caught up, the metric counts from its start.
            let stale_s = engine.metric("carom_feed_stale_seconds").filter(|_| engine.is_ready);
            findings.extend(stale_s.map(feed));
        }
    }
    Ok(findings)
}

fn backup(at_s: f64) -> Value {
    let age_s = jiff::Timestamp::now().as_second() as f64 - at_s;
    let found =
        if at_s == 0.0 { "never".into() } else { format!("{:.0} h ago", age_s.abs() / 3600.0) };
    let advice = "run `carom backup` daily, or give control --archive";
    finding("last backup", found, age_s <= BACKUP_AGE_S_MAX, advice)
}

fn feed(stale_s: f64) -> Value {
    let is_current = stale_s <= FEED_STALE_S_MAX;
    let found = if is_current { "current".into() } else { format!("{stale_s:.0} s old") };
    finding("engine's feed", found, is_current, "it gets no changes or takedowns; its log says why")
}

fn engines(client: &Client) -> Value {
    let list = match client.get("engines") {
        Ok(list) => list,
        Err(error) => {
            let cause = error.to_string().replace("\n  help:", ";");
            return finding("engines", "unknown", false, &cause);
        }
    };
    let all = list["engines"].as_array().map_or(&[][..], Vec::as_slice);
    let is_in_step =
        |engine: &&Value| engine["connected"] == true && engine["lag"].as_u64() <= Some(LAG_MAX);
    let in_step = all.iter().filter(is_in_step).count();
    let advice = match all {
        [] => "no engine follows this control; links reach visitors only through an engine",
        _ => "`carom engines` says which are silent or behind",
    };
    let found = format!("{in_step} of {} in step", all.len());
    finding("engines", found, in_step > 0 && in_step == all.len(), advice)
}
