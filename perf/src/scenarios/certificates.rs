//! What 10,000 customers' certificates cost a visit, and what adding one does to the visits under way.

use super::visit;
use crate::{
    api::{Api, now_ms},
    chain::{Chain, Intermediate, KeyKind},
    control,
    following::Following,
    lab::{HOST, Lab},
    pebble::Pebble,
    peers::{self, Server},
    process::{Process, free_address},
    results::{Results, Spread, Target},
    rounds::{self, Contestant, Schedule, sound},
    units::MIB,
};
use anyhow::{Result, ensure};
use carom_control::store::{Location, Store, Validity};
use carom_load::{Keys, Links, Plan, Report, TlsClient, VisitPlan, Visits};
use serde_json::json;
use std::{
    net::SocketAddr,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

const AGAINST_ONE_CERTIFICATE: Target = Target::AtMost(1.03);
const SECONDS_UNTIL_SERVED: Target = Target::AtMost(10.0);
const MONTH_MS: u64 = 30 * 86_400_000;

/// Domains that each have the link `/a`.
struct Customers(Vec<String>);

impl Links for Customers {
    fn count(&self) -> u64 {
        self.0.len() as u64
    }

    fn write_target(&self, _: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(b"/a");
    }

    fn host(&self, link: u64) -> Option<&str> {
        Some(&self.0[link as usize])
    }

    fn is_right(&self, link: u64, status: u16, location: &[u8]) -> bool {
        status == 302 && location == destination(&self.0[link as usize]).as_bytes()
    }
}

impl Customers {
    fn named(prefix: &str, count: usize) -> Arc<Self> {
        Arc::new(Self((0..count).map(|at| format!("{prefix}{at}.example")).collect()))
    }

    fn visits(self: &Arc<Self>, engine: SocketAddr, plan: VisitPlan) -> Result<Visits> {
        Ok(Visits::new(engine, HOST, self.clone(), TlsClient::Hybrid, plan)?)
    }
}

fn destination(domain: &str) -> String {
    format!("https://example.org/{domain}")
}

fn add(api: &Api, domain: &str, is_owned: bool) -> Result<()> {
    api.json(&format!("PATCH domains/{domain}"), json!({"owner": is_owned.then_some(domain)}))?;
    api.json(
        "POST links",
        json!({"long_url": destination(domain), "custom_alias": "a", "domain": domain}),
    )
    .map(drop)
}

pub fn of_many_customers(lab: &Lab, results: &mut Results) -> Result<()> {
    let (count, additions) = if lab.quick { (20, 1) } else { (10_000, 9) };
    let customers = Customers::named("customer", count);
    let newcomers = Customers::named("new", additions);
    let plain = free_address()?;
    let pebble = Pebble::start(lab, &newcomers.0, plain.port())?;
    let chain = Chain::issue(lab, KeyKind::EcdsaP256)?;
    let engine = |name: &str, control, flags: &[&str]| {
        let flags = [&chain.flags(), flags].concat();
        peers::carom_behind(
            lab,
            name,
            &lab.carom,
            Following::of(lab, control)?,
            lab.links / 100,
            &flags,
        )
    };

    // It has the same links on the same domains, which are shared and have no certificates.
    let one = engine("one certificate", filled(lab, "one", &customers, false)?, &[])?;
    drop(filled(lab, "many", &customers, true)?);
    store_certificates(&lab.path("many"), &customers, &pebble.directory)?;
    let api = free_address()?;
    let control = control::start(lab, &pebble.carom, "many", api, &pebble.flags())?;
    let many =
        engine(&format!("{count} certificates"), control, &["--listen", &plain.to_string()])?;

    let rate = visit::rate(lab, &one)?;
    compare(lab, [&one, &many], &customers, rate, results)?;
    let memory_mib = |server: &Server| server.process.own_memory_bytes().map(|bytes| bytes / MIB);
    results.figure(
        "The two engines' own memory, MiB",
        format!("{} and {}", memory_mib(&one)?, memory_mib(&many)?),
    );
    add_under_load(lab, &many, Api::admin(api), [&customers, &newcomers], rate / 2.0, results)
}

fn filled(lab: &Lab, name: &str, customers: &Customers, are_owned: bool) -> Result<Process> {
    let control = control::start(lab, &lab.carom, name, free_address()?, &[])?;
    control::import(lab, &lab.carom, control.address, lab.links / 100)?;
    let api = Api::admin(control.address);
    customers.0.iter().try_for_each(|domain| add(&api, domain, are_owned))?;
    Ok(control)
}

/// As control would have noted them. Pebble would take an hour to issue so many.
fn store_certificates(data: &Path, customers: &Customers, directory: &str) -> Result<()> {
    let intermediate = Intermediate::new()?;
    let issue =
        |domain: &String| Ok((domain.clone(), intermediate.issue(domain, KeyKind::EcdsaP256)?));
    let issued = customers.0.iter().map(issue).collect::<Result<Vec<_>>>()?;
    let validity = Validity {
        directory: directory.into(),
        renew_at_ms: now_ms() + MONTH_MS,
        expires_at_ms: now_ms() + 2 * MONTH_MS,
    };
    let store = Store::open(Location::File(data.join("control/links.sqlite")))?;
    let written = store.write(move |tx| {
        // Otherwise control would take it for a change of authority, and look at them all again.
        tx.choose_authority(&validity.directory)?;
        issued.into_iter().try_for_each(|(domain, (chain, key))| {
            tx.change_certificate(&domain, |certificate| {
                certificate.due_at_ms = Some(validity.renew_at_ms);
                certificate.state.issued = Some(validity.clone());
                certificate.chain = Some(chain);
                certificate.key = Some(key);
            })
        })
    });
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(written)?;
    Ok(())
}

fn compare(
    lab: &Lab,
    servers: [&Server; 2],
    customers: &Arc<Customers>,
    rate: f64,
    results: &mut Results,
) -> Result<()> {
    let plan = VisitPlan { rate: Some(rate), ..VisitPlan::default() };
    results.heading("Visits among many certificates");
    for server in servers {
        let mut visits = customers.visits(
            server.process.address,
            VisitPlan { keys: Keys::EachOnce, rate: Some(rate / 2.0), ..plan },
        )?;
        let (report, cpu) = server.charged("", || sound(visits.run(customers.count())?))?;
        let cpu_us = cpu.as_secs_f64() * 1e6 / report.right as f64;
        results.figure(
            &format!("{}: CPU µs for the first visit to each domain", server.name),
            format!("{cpu_us:.0}"),
        );
    }
    for (title, keys) in [
        ("the operator's own domain", None),
        ("the customers' domains, by Zipf", Some(plan.keys)),
        ("the customers' domains, evenly", Some(Keys::Uniform)),
    ] {
        let mut contestants = Vec::new();
        for server in servers {
            let mut visits = match keys {
                Some(keys) => {
                    customers.visits(server.process.address, VisitPlan { keys, ..plan })?
                }
                None => server.visits(TlsClient::Hybrid, plan)?,
            };
            let load = Box::new(move |turn: Duration| {
                visits.run((rate * turn.as_secs_f64()).ceil() as u64)
            });
            contestants.push(Contestant { name: server.name.clone(), server, threads: "", load });
        }
        let series = rounds::interleave(contestants, Schedule::long_turns(lab))?;
        let rows = results.compare(&format!("Visits at {rate:.0} a second to {title}"), &series);
        let ratio = rows[1].cpu_ratio;
        results.target(
            "A visit's CPU against that with one certificate",
            ratio,
            AGAINST_ONE_CERTIFICATE,
        );
    }
    Ok(())
}

/// An owned domain completes no handshake until it has its own certificate.
fn seconds_until_served(api: &Api, engine: SocketAddr, domain: &str) -> Result<f64> {
    let start = Instant::now();
    add(api, domain, true)?;
    let mut visits =
        Arc::new(Customers(vec![domain.into()])).visits(engine, VisitPlan::default())?;
    while api.json(&format!("GET domains/{domain}"), json!(null))?["certificate"]["state"]
        != "issued"
        || visits.run(1)?.right == 0
    {
        ensure!(start.elapsed() < Duration::from_secs(120), "{domain} has got no certificate");
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(start.elapsed().as_secs_f64())
}

fn add_under_load(
    lab: &Lab,
    server: &Server,
    api: Api,
    [customers, newcomers]: [&Arc<Customers>; 2],
    rate: f64,
    results: &mut Results,
) -> Result<()> {
    let engine = server.process.address;
    let mut visits =
        customers.visits(engine, VisitPlan { rate: Some(rate), ..VisitPlan::default() })?;
    let mut staying =
        server.generator(Plan { tls: true, rate: Some(1000.0), ..Plan::default() })?;
    let mut turn = |report: &mut Report| {
        report.add(&sound(visits.run((rate * lab.round.as_secs_f64()).ceil() as u64 * 10)?)?);
        sound(staying.run(lab.round / 10)?).map(drop)
    };
    let mut calm = Report::default();
    (0..lab.rounds.min(15)).try_for_each(|_| turn(&mut calm))?;
    let mut during = Report::default();
    let seconds = std::thread::scope(|scope| {
        let adding = scope.spawn(|| {
            newcomers
                .0
                .iter()
                .map(|domain| seconds_until_served(&api, engine, domain))
                .collect::<Result<Vec<_>>>()
        });
        while !adding.is_finished() {
            turn(&mut during)?;
        }
        adding.join().expect("adding does not panic")
    })?;
    results.heading("Adding domains during visits, of which none may fail");
    results.figure("Visits meanwhile", during.right);
    let latencies = |report: &Report| {
        format!("{:.1} and {:.1}", report.latency_us(99.0) / 1e3, report.latency_us(100.0) / 1e3)
    };
    results.figure(
        "Their p99 and their longest, ms",
        format!("{}; before, {}", latencies(&during), latencies(&calm)),
    );
    results.figure(
        "Seconds from the request until each domain serves its certificate",
        format!("{seconds:.1?}"),
    );
    results.target(
        "The longest of those",
        Spread::of(seconds.into_iter().reduce(f64::max)),
        SECONDS_UNTIL_SERVED,
    );
    Ok(())
}
