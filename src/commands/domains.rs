//! `carom domains`

use super::{columns, print};
use crate::{
    args::api::Domains,
    client::{Client, encode},
};
use anyhow::Result;
use serde_json::json;

const SHOWN: [&str; 1] = ["name"];

pub fn run(client: &Client, command: Domains, json: bool) -> Result<()> {
    match command {
        Domains::List => {
            let all = client.get("domains")?;
            print(json, &all, columns(&all["domains"], &SHOWN))
        }
        Domains::Set { name } => {
            let domain = client.call("PUT", &format!("domains/{}", encode(&name)), &json!({}))?;
            print(json, &domain, columns(&json!([domain]), &SHOWN))
        }
    }
}
