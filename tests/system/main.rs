//! The binary as users run it.

#[path = "../harness/mod.rs"]
mod harness;

mod abuse;
mod access;
mod api;
mod aws_roles;
mod cases;
mod cdn;
mod choices_in_files;
mod choosing_api;
mod clicks;
mod commands;
mod confine;
mod connections;
mod daily_work;
mod damage;
mod description;
mod disk;
mod events;
mod fallbacks;
mod fixtures;
mod following;
mod front;
mod h2;
mod handshakes;
mod http3;
mod isolation;
mod keeping;
mod kills;
mod layers;
mod limited;
mod loading;
mod long_work;
mod managing;
mod manual;
mod moving;
mod operators;
mod other_apis;
mod overviews;
mod owners;
mod passwords;
mod relay;
mod reporting;
mod roles;
mod route_clicks;
mod routes;
mod searching;
mod sessions;
mod settings;
mod signed;
mod sink;
mod snapshots;
mod syncing;
mod terminal;
mod tls;
mod up;
mod upgrades;
mod ways_in;
mod webhooks;

fn variables() -> Vec<(&'static str, String)> {
    Vec::new()
}
