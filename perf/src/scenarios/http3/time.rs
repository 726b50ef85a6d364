//! The time from a visitor's first packet to its `Location`, across a relay that delays and loses.

use crate::{
    lab::{HOST, Lab, pin},
    peers::Server,
    plot,
    results::{Results, Spread, Target},
    rounds::sound,
};
use anyhow::Result;
use carom_load::{Ending, Network, Relay, Report, TlsClient, VisitPlan, Visits};
use std::{sync::Arc, time::Duration};

const ROUND_TRIP: Duration = Duration::from_millis(50);
const LOSS: f64 = 0.02;

struct Kind {
    name: &'static str,
    is_quic: bool,
    client: TlsClient,
    round_trips: f64,
}

const KINDS: [Kind; 3] = [
    Kind { name: "HTTP/2", is_quic: false, client: TlsClient::Hybrid, round_trips: 3.0 },
    Kind { name: "HTTP/3", is_quic: true, client: TlsClient::Hybrid, round_trips: 2.0 },
    Kind { name: "HTTP/3, resumed", is_quic: true, client: TlsClient::Resumed, round_trips: 1.0 },
];
/// Its one datagram lets a server send only 3,750 bytes, and it takes no compressed chain.
const SMALL_HELLO: Kind =
    Kind { name: "HTTP/3, X25519", is_quic: true, client: TlsClient::Classic, round_trips: 2.0 };

pub fn to_location(lab: &Lab, carom: &Server, caddy: &Server, results: &mut Results) -> Result<()> {
    results.heading("From the first packet to Location, with a round trip of 50 ms");
    let count = if lab.quick { 5 } else { 200 };
    let mut panels = Vec::new();
    for (title, server) in [("carom", carom), ("Caddy", caddy)] {
        let mut bars = Vec::new();
        for kind in KINDS.iter().chain([&SMALL_HELLO]) {
            let report = measure(lab, server, kind, 0.0, count)?;
            let ms =
                Spread::of([25.0, 25.0, 50.0, 75.0, 75.0].map(|it| report.latency_us(it) / 1000.0));
            results.figure(&format!("{title}, {}: ms", kind.name), ms);
            bars.push((kind.name.to_owned(), ms.median));
            if server.following.is_some() {
                let round_trips = Spread::of([(ms.median / ROUND_TRIP.as_millis() as f64).round()]);
                let name = format!("{title}, {}: round trips", kind.name);
                results.target(&name, round_trips, Target::AtMost(kind.round_trips));
            }
        }
        panels.push((title, bars));
    }
    for kind in KINDS.iter().filter(|kind| kind.is_quic) {
        let report = measure(lab, carom, kind, LOSS, 10 * count)?;
        let [median, p99, worst] = [50.0, 99.0, 100.0].map(|it| report.latency_us(it) / 1000.0);
        results.figure(
            &format!("carom, {}, with 2% loss each way", kind.name),
            format!(
                "all {} right; median {median:.0} ms, p99 {p99:.0}, worst {worst:.0}",
                report.right
            ),
        );
    }
    let title = "From the first packet to Location at 50 ms a round trip, in ms";
    plot::bars(&results.directory.join("http3.svg"), title, &panels)
}

fn measure(lab: &Lab, server: &Server, kind: &Kind, loss: f64, count: u64) -> Result<Report> {
    // The relay's threads stay where they are started, and the generator fills its own CPU.
    pin(&[lab.server_cpu])?;
    let network = Network { delay: ROUND_TRIP / 2, loss, flows_max: 4000, ..Network::DIRECT };
    let relay = Relay::start(server.process.address, network);
    pin(&[lab.client_cpu])?;
    let relay = relay?;
    // A visitor stays until its next ticket has come.
    let ending = Ending::CloseAfter(2 * ROUND_TRIP);
    let plan = VisitPlan { rate: Some(200.0), under_way_max: 256, ending, ..VisitPlan::default() };
    let open = if kind.is_quic { Visits::over_quic } else { Visits::new };
    let mut visits = open(relay.address, HOST, Arc::new(server.links.clone()), kind.client, plan)?;
    let load = || {
        sound(visits.run(kind.client.warm_up_visits())?)?;
        sound(visits.run(count)?)
    };
    Ok(server.charged("", load)?.0)
}
