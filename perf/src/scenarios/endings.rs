//! What it costs to end a browser's connection with its answer, soon after it, or only for room.

use crate::{
    chain::{Chain, KeyKind},
    lab::Lab,
    peers,
    results::Results,
    rounds::{self, Contestant, Schedule, sound},
};
use anyhow::Result;
use carom_load::{Ending, TlsClient, VisitPlan};

const RATE: f64 = 1200.0;
/// Fewer than the visits of one turn, so that a visit to a full engine ends another.
const SLOTS: u64 = 200;

pub fn of_browsers_that_stay(lab: &Lab, results: &mut Results) -> Result<()> {
    let chain = Chain::issue(lab, KeyKind::EcdsaP256)?;
    let slots = SLOTS.to_string();
    // The default of 5 s costs the same as 200 ms, which is over within the turn that is charged.
    let endings = [
        ("soon after", &["--browser-idle-timeout-ms", "200"][..]),
        ("with the answer", &["--browser-idle-timeout-ms", "0"]),
        ("to make room", &["--browser-idle-timeout-ms", "60000", "--connections-max", &slots]),
    ];
    let mut servers = Vec::new();
    for (name, flags) in endings {
        let flags = [&chain.flags()[..], flags].concat();
        servers.push(peers::carom_following(lab, name, &lab.carom, lab.common_links(), &flags)?);
    }
    let mut contestants = Vec::new();
    for server in &servers {
        let plan = VisitPlan { rate: Some(RATE), ending: Ending::Stay, ..VisitPlan::default() };
        let mut visits = server.visits(TlsClient::Hybrid, plan)?;
        sound(visits.run(SLOTS)?)?;
        contestants.push(Contestant {
            name: server.name.clone(),
            server,
            threads: "",
            load: Box::new(move |turn| visits.run((RATE * turn.as_secs_f64()).ceil() as u64)),
        });
    }
    let all = rounds::interleave(contestants, Schedule::long_turns(lab))?;
    results.compare("Visits by browsers that never close, by when the engine does", &all);
    Ok(())
}
