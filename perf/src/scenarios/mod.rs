//! What is measured.

mod certificates;
mod clicks;
mod compare;
mod connections;
mod cost;
mod dashboard;
mod disk;
mod endings;
mod fairness;
mod fleet;
mod flood;
mod http3;
mod latency;
mod overload;
mod passwords;
mod proportion;
mod regexes;
mod routes;
mod rules;
mod scaling;
mod signed;
mod sizes;
mod snapshot;
mod soak;
mod staying;
mod tls;
mod tree;
mod visit;
mod webhook;
mod writes;

use crate::{lab::Lab, results::Results};

type Scenario = fn(&Lab, &mut Results) -> anyhow::Result<()>;

pub const ALL: [(&str, Scenario); 30] = [
    ("visit", visit::beside_peers),
    ("staying", staying::visitors_who_never_close),
    ("endings", endings::of_browsers_that_stay),
    ("flood", flood::of_hellos),
    ("http3", http3::beside_tcp_and_caddy),
    ("cost", cost::beside_peers),
    ("latency", latency::under_offered_load),
    ("tls", tls::beside_nginx),
    ("certificates", certificates::of_many_customers),
    ("overload", overload::slow_clients_and_twice_the_rate),
    ("sizes", sizes::by_table_size),
    ("snapshot", snapshot::build_time),
    ("disk", disk::beyond_memory),
    ("rules", rules::with_and_without),
    ("routes", routes::beside_plain_links),
    ("regexes", regexes::beside_nginx),
    ("tree", tree::beside_apache),
    ("passwords", passwords::beside_other_links),
    ("signed", signed::beside_stored_links),
    ("connections", connections::idle_and_greedy),
    ("scaling", scaling::threads_and_processes),
    ("writes", writes::through_control),
    ("fleet", fleet::on_each_store),
    ("clicks", clicks::recorded_and_counted),
    ("webhook", webhook::across_a_kill_and_an_outage),
    ("dashboard", dashboard::on_a_large_store),
    ("proportion", proportion::as_others_grow),
    ("proportion-clickhouse", proportion::on_clickhouse),
    ("fairness", fairness::under_heavy_requests),
    ("soak", soak::until_memory_levels_off),
];

/// These run only when they are named, or in a quick run.
pub const LONG: [&str; 4] = ["dashboard", "proportion-clickhouse", "fairness", "soak"];

pub use compare::with_baseline;
pub use fairness::CASES;
pub use visit::CLIENTS;
