//! What a small owner's requests cost control when everyone else has ten times the data.

use crate::{
    api::{self, Api},
    control,
    lab::{self, Lab},
    process::{Process, free_address},
    results::{Results, Spread, Target},
    units::ms,
};
use anyhow::{Context, Result, ensure};
use carom_table::clicks::DAY_MS;
use serde_json::Value;
use std::time::{Duration, Instant};

const GROWTH: u64 = 10;
const COST_RATIO_MAX: f64 = 2.0;
/// Every link has one click on each of these days. The small owner's have one more, just now.
const DAYS: u64 = 3;
const BATCH_CLICKS: u64 = 50_000;

#[derive(Clone, Copy)]
enum Request {
    LinkReport,
    TopLinks,
    Export,
    Erasure,
}

impl Request {
    const ALL: [Self; 4] = [Self::LinkReport, Self::TopLinks, Self::Export, Self::Erasure];

    fn name(self) -> &'static str {
        match self {
            Self::LinkReport => "the report of a link",
            Self::TopLinks => "the owner's top links",
            Self::Export => "the data export of a link",
            Self::Erasure => "the erasure of a link",
        }
    }
}

struct Cost {
    cpu_ms: f64,
    wall_ms: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sink {
    Embedded,
    /// With erasures that wait for a shared rewrite.
    ClickHouse,
}

struct Installation {
    control: Process,
    clickhouse: Option<Process>,
    admin: Api,
    owner: Api,
}

fn own_code(number: u64) -> String {
    format!("small-{number}")
}

fn start_clickhouse(lab: &Lab, name: &str) -> Result<Process> {
    let address = free_address()?;
    let mut command = lab.on_both("target/python/bin/python");
    command.args([".ci/clickhouse.py", "127.0.0.1", &address.port().to_string()]);
    command.arg(lab.path(&format!("{name}-chdb")));
    Process::start(&mut command, address, &lab.path(&format!("{name}-chdb.log")))
        .context("ClickHouse's engine is needed, which .ci/tools installs")
}

impl Installation {
    /// The small owner has a link for each round.
    fn start(lab: &Lab, sink: Sink, others: u64) -> Result<Self> {
        let name = format!("proportion-{}-{others}", sink as u8);
        let clickhouse =
            (sink == Sink::ClickHouse).then(|| start_clickhouse(lab, &name)).transpose()?;
        let url = clickhouse.as_ref().map(|server| format!("http://{}/default", server.address));
        let flags = match &url {
            Some(url) => vec!["--clickhouse", url, "--clickhouse-erasure-delay-s", "3600"],
            None => Vec::new(),
        };
        let control = control::start(lab, &lab.carom, &name, free_address()?, &flags)?;
        control::import(lab, &lab.carom, control.address, others)?;
        let admin = Api::admin(control.address);
        let owner = admin.user("small", "editor")?;
        let own = 0..lab.rounds as u64;
        admin.import("code,url,owner,created", own.clone(), |number| {
            format!("{},https://example.org/{number},small,2020-01-01", own_code(number))
        })?;

        // The small owner's clicks come first, so that they are in files among the others'.
        let days_ms = Vec::from_iter((0..DAYS).map(|day| api::now_ms() - day * DAY_MS));
        for &at_ms in &days_ms {
            admin.click(own.clone().map(own_code), at_ms)?;
        }
        for first in (0..others).step_by(BATCH_CLICKS as usize) {
            for &at_ms in &days_ms {
                admin.click((first..others.min(first + BATCH_CLICKS)).map(api::code), at_ms)?;
            }
        }
        admin.click(own.map(own_code), api::now_ms())?;
        Ok(Self { control, clickhouse, admin, owner })
    }

    fn cpu(&self) -> Result<Duration> {
        self.clickhouse.iter().chain([&self.control]).map(|process| process.cpu("")).sum()
    }

    /// Gives the clicks of the link that the answer shows, or for an erasure its links.
    fn ask(&self, request: Request, code: &str) -> Result<Option<u64>> {
        let json = |api: &Api, route: &str| {
            anyhow::Ok(serde_json::from_str::<Value>(&api.text(route, ())?)?)
        };
        Ok(match request {
            Request::LinkReport => {
                json(&self.owner, &format!("GET links/{code}/analytics"))?["total_clicks"].as_u64()
            }
            Request::TopLinks => json(&self.owner, "GET analytics")?["links"][0]["clicks"].as_u64(),
            Request::Export => {
                let lines = self.owner.text(&format!("GET data?code={code}"), ())?;
                Some(lines.matches("click_on").count() as u64)
            }
            Request::Erasure => {
                json(&self.admin, &format!("DELETE data?code={code}"))?["erased"].as_u64()
            }
        })
    }

    fn measure(&self, request: Request, round: u64) -> Result<Cost> {
        let before = self.cpu()?;
        let start = Instant::now();
        let count = self.ask(request, &own_code(round))?;
        let wall = start.elapsed();
        // The scheduler's count is up to date only once control has gone to sleep.
        std::thread::sleep(Duration::from_millis(5));
        let cpu = self.cpu()?.saturating_sub(before);
        let expected = if matches!(request, Request::Erasure) { 1 } else { DAYS + 1 };
        ensure!(count == Some(expected), "{} shows {count:?}, not {expected}", request.name());
        Ok(Cost { cpu_ms: ms(cpu), wall_ms: ms(wall) })
    }
}

pub fn as_others_grow(lab: &Lab, results: &mut Results) -> Result<()> {
    compare_sizes(lab, Sink::Embedded, results)
}

pub fn on_clickhouse(lab: &Lab, results: &mut Results) -> Result<()> {
    compare_sizes(lab, Sink::ClickHouse, results)
}

fn compare_sizes(lab: &Lab, sink: Sink, results: &mut Results) -> Result<()> {
    lab::pin(&[lab.server_cpu, lab.client_cpu])?;
    let small = Installation::start(lab, sink, lab.others)?;
    let large = Installation::start(lab, sink, lab.others * GROWTH)?;
    let title = format!(
        "A small owner's requests{}, among {} and {} clicked links",
        if sink == Sink::ClickHouse { " on ClickHouse" } else { "" },
        lab.others,
        lab.others * GROWTH
    );
    results.heading(&title);
    let mut rows = Vec::new();
    for request in Request::ALL {
        let mut among_few = Vec::new();
        let mut among_many = Vec::new();
        for round in 0..lab.rounds as u64 {
            among_few.push(small.measure(request, round)?);
            among_many.push(large.measure(request, round)?);
        }
        let mut row = vec![request.name().to_owned()];
        let mut compare = |what: &str, time_ms: fn(&Cost) -> f64| {
            let [few, many] =
                [&among_few, &among_many].map(|costs| Vec::from_iter(costs.iter().map(time_ms)));
            let name = format!("Growth of the {what} of {}", request.name());
            results.target(&name, Spread::ratio(&many, &few), Target::AtMost(COST_RATIO_MAX));
            row.extend([few, many].map(|times_ms| Spread::of(times_ms).to_string()));
        };
        compare("CPU time", |cost| cost.cpu_ms);
        compare("wall time", |cost| cost.wall_ms);
        rows.push(row);
    }
    let header = ["Request", "CPU ms, few", "CPU ms, many", "Wall ms, few", "Wall ms, many"];
    results.table(&title, &header, rows);
    lab::pin(&[lab.client_cpu])
}
