//! How long others wait, and how much memory it takes, while one caller repeats a heavy request.

mod bystander;
mod cap;
mod cases;
mod stage;
mod uploads;

pub use cases::CASES;

use crate::{
    deployment::Deployment,
    lab::{self, Lab},
    results::{Results, Spread, Target},
    units::{mib, ms},
};
use anyhow::{Context, Result, ensure};
use bystander::Waits;
use cap::MemoryCap;
use cases::Case;
use stage::Stage;
use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

const CREATE_MS_MAX: f64 = 250.0;
const TAKEDOWN_MS_MAX: f64 = 1000.0;
const CONTROL_MIB_MAX: f64 = 512.0;
/// Beyond twice its table.
const ENGINE_SPARE_MIB_MAX: f64 = 256.0;

/// The heavy requests of one case.
#[derive(Default)]
struct Repeats {
    count: u64,
    slowest: Duration,
    statuses: BTreeSet<u16>,
}

struct Outcome {
    case: &'static str,
    repeats: Repeats,
    waits: Waits,
    control_mib: f64,
    engine_mib: f64,
    table_mib: f64,
}

pub fn under_heavy_requests(lab: &Lab, results: &mut Results) -> Result<()> {
    lab::pin(&[lab.server_cpu, lab.client_cpu])?;
    // Declared first, since a cgroup can be removed only once its server has ended.
    let mut caps = None;
    let stage = Stage::start(lab)?;
    if lab.cap_memory {
        let Deployment { control, engine, .. } = &stage.deployment;
        let for_engine = MemoryCap::on(&engine.process, engine_mib_max(stage.table_bytes()?))?;
        caps = Some((MemoryCap::on(control, CONTROL_MIB_MAX)?, for_engine));
    }
    let engine_cap = caps.as_ref().map(|(_, for_engine)| for_engine);
    let mut outcomes = Vec::new();
    for case in &CASES {
        if lab.cases.is_empty() || lab.cases.iter().any(|chosen| chosen == case.name) {
            let outcome = measure(&stage, case, engine_cap)
                .with_context(|| format!("in the case {}", case.name))?;
            // A run is long, so each case shows as it ends.
            eprintln!("{}", outcome.row().join(" | "));
            outcomes.push(outcome);
        }
    }
    report(
        &format!("Beside one caller's heavy requests, on {} links", stage.links),
        &outcomes,
        results,
    );
    lab::pin(&[lab.client_cpu])
}

fn measure(stage: &Stage<'_>, case: &Case, engine_cap: Option<&MemoryCap>) -> Result<Outcome> {
    let mut request = (case.prepare)(stage)?;
    stage.await_engine()?;
    let control = &stage.deployment.control;
    let engine = &stage.deployment.engine.process;
    let table_bytes = stage.table_bytes()?;
    if let Some(cap) = engine_cap {
        cap.change_to(engine_mib_max(table_bytes))?;
    }
    control.reset_peak_memory()?;
    engine.reset_peak_memory()?;

    let (repeats, waits) = stage.bystander.during(|| {
        let end = Instant::now() + stage.lab.stretch;
        let mut repeats = Repeats::default();
        while repeats.count == 0 || Instant::now() < end {
            let start = Instant::now();
            let status = request(repeats.count)?;
            ensure!(case.statuses.contains(&status), "the request answered {status}");
            repeats.count += 1;
            repeats.slowest = repeats.slowest.max(start.elapsed());
            repeats.statuses.insert(status);
        }
        // What the engine still has to take in belongs to this case.
        stage.await_engine().map(|()| repeats)
    })?;
    Ok(Outcome {
        case: case.name,
        repeats,
        waits,
        control_mib: mib(control.peak_memory_bytes()?),
        engine_mib: mib(engine.peak_memory_bytes()?),
        table_mib: mib(table_bytes.max(stage.table_bytes()?)),
    })
}

fn engine_mib_max(table_bytes: u64) -> f64 {
    2.0 * mib(table_bytes) + ENGINE_SPARE_MIB_MAX
}

impl Outcome {
    const HEADER: [&str; 10] = [
        "Case",
        "Requests",
        "Statuses",
        "Slowest request, ms",
        "Slowest create, ms",
        "Slowest takedown, ms",
        "Refused to others",
        "Control, MiB",
        "Engine, MiB",
        "Table, MiB",
    ];

    fn row(&self) -> Vec<String> {
        let statuses = Vec::from_iter(self.repeats.statuses.iter().map(u16::to_string));
        vec![
            self.case.into(),
            self.repeats.count.to_string(),
            statuses.join(", "),
            format!("{:.0}", ms(self.repeats.slowest)),
            format!("{:.0}", ms(self.waits.create)),
            format!("{:.0}", ms(self.waits.takedown)),
            self.waits.refusals.to_string(),
            format!("{:.0}", self.control_mib),
            format!("{:.0}", self.engine_mib),
            format!("{:.0}", self.table_mib),
        ]
    }
}

fn report(title: &str, outcomes: &[Outcome], results: &mut Results) {
    results.heading(title);
    results.table(title, &Outcome::HEADER, outcomes.iter().map(Outcome::row).collect());
    let mut worst = |name: &str, bound: f64, value: fn(&Outcome) -> f64| {
        if let Some(outcome) = outcomes.iter().max_by(|a, b| value(a).total_cmp(&value(b))) {
            let name = format!("{name} (worst in {})", outcome.case);
            results.target(&name, Spread::of([value(outcome)]), Target::AtMost(bound));
        }
    };
    worst("Another owner's create, ms", CREATE_MS_MAX, |outcome| ms(outcome.waits.create));
    worst("A takedown to the engine, ms", TAKEDOWN_MS_MAX, |outcome| ms(outcome.waits.takedown));
    worst("Creates and takedowns refused", 0.0, |outcome| outcome.waits.refusals as f64);
    worst("Control's memory, MiB", CONTROL_MIB_MAX, |outcome| outcome.control_mib);
    worst("The engine's memory beyond twice its table, MiB", ENGINE_SPARE_MIB_MAX, |outcome| {
        outcome.engine_mib - 2.0 * outcome.table_mib
    });
}
