//! `carom domains`

use super::{columns, print};
use crate::{
    args::api::Domains,
    client::{Client, encode},
};
use anyhow::Result;
use serde_json::{Value, json};

const SHOWN: [&str; 5] = ["name", "ignore_case", "root_url", "unknown_url", "expired_url"];

pub fn run(client: &Client, command: Domains, json: bool) -> Result<()> {
    match command {
        Domains::List => {
            let all = client.get("domains")?;
            print(json, &all, columns(&all["domains"], &SHOWN))
        }
        Domains::Set { name, ignore_case, fallbacks } => {
            let mut changes = json!(fallbacks.settings()?);
            changes["ignore_case"] = json!(ignore_case);
            changes
                .as_object_mut()
                .into_iter()
                .for_each(|changes| changes.retain(|_, value| *value != Value::Null));
            let domain = client.call("PATCH", &format!("domains/{}", encode(&name)), &changes)?;
            print(json, &domain, columns(&json!([domain]), &SHOWN))
        }
    }
}
