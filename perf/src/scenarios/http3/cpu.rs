//! Server CPU for a visit over QUIC, against the same engine's over TCP, and Caddy's over QUIC.

use crate::{
    lab::Lab,
    peers::Server,
    results::{Results, Spread, Target},
    rounds::{self, Contestant, Schedule, sound},
    scenarios::visit::{chosen_clients, contestant},
};
use anyhow::Result;
use carom_load::{TlsClient, VisitPlan};

const AGAINST_TCP: Target = Target::AtMost(1.3);
const CADDY_AGAINST_CAROM: Target = Target::AtLeast(2.5);
/// QUIC costs the generator more than TCP does, and its one core has to keep up.
const VISITS_PER_SECOND: u32 = 1000;

pub fn per_visit(lab: &Lab, carom: &Server, caddy: &Server, results: &mut Results) -> Result<()> {
    let rate = f64::from(lab.visit_rate.unwrap_or(VISITS_PER_SECOND));
    let plan = VisitPlan { rate: Some(rate), ..VisitPlan::default() };
    for client in chosen_clients(lab).filter(|client| client.tls != TlsClient::Tls12) {
        let mut entrants = [
            ("carom, HTTP/2", carom, carom.visits(client.tls, plan)?),
            ("carom, HTTP/3", carom, carom.visits_over_quic(client.tls, plan)?),
            ("Caddy, HTTP/3", caddy, caddy.visits_over_quic(client.tls, plan)?),
        ];
        let mut contestants = Vec::new();
        for (name, server, visits) in &mut entrants {
            sound(visits.run(client.tls.warm_up_visits())?)?;
            contestants
                .push(Contestant { name: name.to_string(), ..contestant(server, visits, rate) });
        }
        let all = rounds::interleave(contestants, Schedule::long_turns(lab))?;
        results.compare(&format!("Visits at {rate:.0} a second: {}", client.title), &all);
        let against_tcp = Spread::ratio(&all[1].cpu_us, &all[0].cpu_us);
        results.target("carom's CPU over QUIC against TCP", against_tcp, AGAINST_TCP);
        let lead = Spread::ratio(&all[2].cpu_us, &all[1].cpu_us);
        results.target("Caddy's CPU over QUIC against carom's", lead, CADDY_AGAINST_CAROM);
    }
    results.figure("Clicks dropped in all these visits", carom.clicks_dropped()?);
    Ok(())
}
