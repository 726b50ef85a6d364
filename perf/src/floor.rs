//! Starts the floor, the server that does only what no server can avoid.

#[path = "bin/floor/script.rs"]
mod script;

use crate::{
    lab::{HOST, Lab},
    peers::Server,
    process::free_address,
};
use anyhow::{Context, Result};
use carom_load::{Closing, Exchange, Generator, Mode, Plan, Script, TlsClient, Trace};
use script::{Operation, ServerScript, Step};
use std::{net::SocketAddr, sync::Arc};

/// It can answer only the requests of this plan.
pub fn for_requests(lab: &Lab, plan: Plan) -> Result<Server> {
    let address = free_address()?;
    let location = lab.mean_location();
    let mut request = Vec::new();
    Generator::new(address, HOST, Arc::new(lab.links(lab.links)), plan)?.next_request(&mut request);
    let ending = if plan.mode == Mode::ConnectionPerRequest { "close" } else { "keep" };
    start(lab, address, &["requests", &request.len().to_string(), &location, ending])
}

/// It can answer only a replay of the script that comes with it, which is that of the median visit
/// among `traces`.
pub fn for_visits(lab: &Lab, client: TlsClient, traces: &[Trace]) -> Result<(Server, Script)> {
    let typical = median_visit(traces);
    let handshake = typical.handshake.context("the floor needs the trace of a real visit")?;
    let step = |exchange: &Exchange| Step {
        awaited_bytes: exchange.sent_bytes,
        operations: Vec::new(),
        reply_bytes: exchange.received_bytes,
    };
    let mut steps: Vec<_> = typical.script.exchanges.iter().map(step).collect();

    // A server that chose a dearer group than X25519 is not excused the difference.
    let last_hello = handshake.hellos - 1;
    let client_share = if client == TlsClient::Tls12 { last_hello + 1 } else { last_hello };
    steps[last_hello].operations.push(Operation::X25519Key);
    steps[client_share].operations.push(Operation::X25519Agreement);
    if handshake.is_post_quantum() {
        steps[last_hello].operations.push(Operation::MlKemEncapsulation);
    }
    if !handshake.resumed {
        steps[last_hello].operations.push(Operation::EcdsaSignature);
    }

    let script = serde_json::to_string(&ServerScript {
        steps,
        closes: matches!(typical.script.closing, Closing::ByServer),
        farewell_bytes: typical.script.farewell_bytes(),
    })?;
    Ok((start(lab, free_address()?, &["visits", &script])?, typical.script.clone()))
}

/// Of the visits with the usual number of flights, the one whose client took the median time.
fn median_visit(traces: &[Trace]) -> &Trace {
    let flights = |trace: &Trace| trace.script.exchanges.len();
    let mut traces: Vec<_> = traces.iter().collect();
    traces.sort_by_key(|trace| flights(trace));
    let usual = flights(traces[traces.len() / 2]);
    traces.retain(|trace| flights(trace) == usual);
    traces.sort_by_key(|trace| trace.script.computing());
    traces[traces.len() / 2]
}

fn start(lab: &Lab, address: SocketAddr, arguments: &[&str]) -> Result<Server> {
    let mut command = lab.on(&[lab.server_cpu], lab.beside_us("floor")?);
    command.arg(address.to_string()).args(arguments);
    let links = lab.links(lab.links).answered_with(&lab.mean_location());
    Server::start(lab, "floor", &mut command, address, links)
}
