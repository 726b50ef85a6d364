//! `carom domains`

use super::{columns, members, print};
use crate::{
    args::api::Domains,
    client::{Client, encode},
};
use anyhow::Result;
use serde_json::{Value, json};

const SHOWN: [&str; 8] = [
    "name",
    "owner",
    "certificate",
    "ignore_case",
    "root_url",
    "unknown_url",
    "expired_url",
    "files",
];
/// Too long for a table, which only says which of them are set.
const FILES: [&str; 7] = [
    "root_page",
    "unknown_page",
    "expired_page",
    "blocked_page",
    "robots_txt",
    "apple_app_site_association",
    "assetlinks",
];

pub fn run(client: &Client, command: Domains, json: bool) -> Result<()> {
    let path = |name: &str| format!("domains/{}", encode(name));
    match command {
        Domains::Show { name } => show(&client.get(&path(&name))?, json),
        Domains::Retry { name } => {
            show(&client.call("POST", &(path(&name) + "/certificate"), &json!({}))?, json)
        }
        Domains::Remove { name } => {
            client.send("DELETE", &path(&name), ())?;
            print(json, &json!({"removed": name}), format!("{name} is removed"))
        }
        Domains::List => {
            let all = client.get("domains")?;
            print(json, &all, table(all["domains"].as_array().cloned().unwrap_or_default()))
        }
        Domains::Set { name, owner, shared, ignore_case, fallbacks } => {
            let mut changes = json!(fallbacks.settings()?);
            changes["ignore_case"] = json!(ignore_case);
            changes
                .as_object_mut()
                .into_iter()
                .for_each(|changes| changes.retain(|_, value| *value != Value::Null));
            if shared || owner.is_some() {
                changes["owner"] = owner.into();
            }
            let domain = client.call("PATCH", &path(&name), &changes)?;
            print(json, &domain, table(vec![domain.clone()]))
        }
    }
}

/// With the state of its certificate, and the names of its files in their place.
fn brief(mut domain: Value) -> Value {
    let set = FILES.into_iter().filter(|name| !domain[name].take().is_null());
    domain["files"] = set.map(|name| name.replace('_', "-")).collect();
    domain["certificate"] = domain["certificate"]["state"].clone();
    domain
}

fn table(domains: Vec<Value>) -> String {
    columns(&domains.into_iter().map(brief).collect(), &SHOWN)
}

fn show(domain: &Value, json: bool) -> Result<()> {
    let mut certificate = domain["certificate"].clone();
    if certificate.is_object() {
        certificate["state"].take();
    }
    print(
        json,
        domain,
        [members(&brief(domain.clone())), members(&certificate)].join("\n").trim_end(),
    )
}
