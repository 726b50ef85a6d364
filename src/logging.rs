//! A server's log, on standard error.

use crate::{
    args::servers::{LogFormat, Process},
    terminal::Escaping,
};
use tracing::{Dispatch, level_filters::LevelFilter};
use tracing_subscriber::{filter::Targets, layer::SubscriberExt};

/// Makes it the log of the whole process, for good.
pub fn start(process: &Process) {
    tracing::dispatcher::set_global_default(log(process)).expect("a server starts its log once");
}

pub fn log(process: &Process) -> Dispatch {
    let log = tracing_subscriber::fmt()
        .with_writer(|| Escaping::new(std::io::stderr()))
        .with_max_level(process.log_level)
        .with_target(false);
    // A closed standard error must not stop a server.
    let log = log.log_internal_errors(false);
    // quinn warns of what clients send, so anyone could fill the log.
    let quiet =
        Targets::new().with_default(process.log_level).with_target("quinn_proto", LevelFilter::OFF);
    match process.log_format {
        LogFormat::Text => log.finish().with(quiet).into(),
        LogFormat::Json => {
            log.json().flatten_event(true).with_span_list(false).finish().with(quiet).into()
        }
    }
}
