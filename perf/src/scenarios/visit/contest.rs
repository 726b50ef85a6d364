//! One kind of client visits several servers and the floor, in interleaved rounds at one rate.

use crate::{
    floor,
    lab::Lab,
    peers::Server,
    rounds::{self, Contestant, Schedule, Series, sound},
};
use anyhow::{Context, Result, ensure};
use carom_load::{Handshake, TlsClient, Trace, VisitPlan, Visits};

#[derive(Clone, Copy)]
pub struct Client {
    /// For `--clients`.
    pub name: &'static str,
    pub title: &'static str,
    pub tls: TlsClient,
}

pub const CLIENTS: [Client; 4] = [
    Client { name: "hybrid", title: "Post-quantum hybrid", tls: TlsClient::Hybrid },
    Client { name: "classic", title: "X25519", tls: TlsClient::Classic },
    Client { name: "resumed", title: "Resumed", tls: TlsClient::Resumed },
    Client { name: "tls12", title: "TLS 1.2", tls: TlsClient::Tls12 },
];

pub fn chosen_clients(lab: &Lab) -> impl Iterator<Item = Client> {
    CLIENTS.into_iter().filter(|client| {
        lab.clients.is_empty() || lab.clients.iter().any(|name| name == client.name)
    })
}

/// The visits a second, from hybrid clients, that keep `carom` busy for half of the time.
pub fn rate(lab: &Lab, carom: &Server) -> Result<f64> {
    if let Some(rate) = lab.visit_rate {
        return Ok(rate.into());
    }
    // A visit costs less at a higher rate, so the first estimate is refined.
    let mut rate = 500.0;
    for _ in 0..2 {
        let mut visits = carom.visits(TlsClient::Hybrid, plan(rate))?;
        let schedule = Schedule { rounds: 1, ..Schedule::long_turns(lab) };
        let series = rounds::interleave(vec![contestant(carom, &mut visits, rate)], schedule)?;
        rate = (0.5e6 / series[0].cpu_us[0] / 50.0).ceil() * 50.0;
    }
    Ok(rate)
}

pub struct Contest {
    pub title: String,
    /// The floor's comes first.
    pub series: Vec<Series>,
    /// In the same order.
    pub traces: Vec<Vec<Trace>>,
}

impl Contest {
    /// The floor imitates the visits to `model`.
    pub fn run(
        lab: &Lab,
        client: Client,
        rate: f64,
        model: &Server,
        servers: &[&Server],
    ) -> Result<Self> {
        let schedule = Schedule::long_turns(lab);
        let mut rehearsal = warmed_up(model, client, rate)?;
        let series = vec![contestant(model, &mut rehearsal, rate)];
        rounds::interleave(series, Schedule { rounds: 0, ..schedule })?;
        let (floor, script) = floor::for_visits(lab, client.tls, &rehearsal.take_traces())?;

        let mut generators = vec![Visits::replaying(floor.process.address, &script, plan(rate))?];
        for server in servers {
            generators.push(warmed_up(server, client, rate)?);
        }
        let contestants = [&floor]
            .into_iter()
            .chain(servers.iter().copied())
            .zip(&mut generators)
            .map(|(server, visits)| contestant(server, visits, rate))
            .collect();
        let contest = Self {
            title: format!("Visits at {rate:.0} a second: {}", client.title),
            series: rounds::interleave(contestants, schedule)?,
            traces: generators.iter_mut().map(Visits::take_traces).collect(),
        };
        for server in servers {
            let resumes = contest.handshakes(server).any(|handshake| handshake.resumed);
            ensure!(resumes || client.tls != TlsClient::Resumed, "{} never resumed", server.name);
        }
        Ok(contest)
    }

    pub fn cpu_us(&self, server: &Server) -> &[f64] {
        &self.series[self.place(server)].cpu_us
    }

    pub fn handshakes(&self, server: &Server) -> impl Iterator<Item = Handshake> {
        self.traces[self.place(server)].iter().filter_map(|trace| trace.handshake)
    }

    fn place(&self, server: &Server) -> usize {
        self.series.iter().position(|series| series.name == server.name).expect("it took part")
    }
}

fn plan(rate: f64) -> VisitPlan {
    VisitPlan { rate: Some(rate), ..VisitPlan::default() }
}

/// Its first visits are over, so a client that resumes has a ticket.
fn warmed_up(server: &Server, client: Client, rate: f64) -> Result<Visits> {
    let mut visits = server.visits(client.tls, plan(rate))?;
    sound(visits.run(client.tls.warm_up_visits())?).with_context(|| server.name.clone())?;
    visits.take_traces();
    Ok(visits)
}

pub fn contestant<'a>(server: &'a Server, visits: &'a mut Visits, rate: f64) -> Contestant<'a> {
    Contestant {
        name: server.name.clone(),
        server,
        threads: "",
        load: Box::new(move |turn| visits.run((rate * turn.as_secs_f64()).ceil() as u64)),
    }
}
