//! `carom domains`

use crate::{
    args::api::Domains,
    client::{Client, encode},
    output::{columns, members, print, text},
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
            print(
                json,
                &json!({"removed": name}),
                format!(
                    "{name} is removed; while its DNS leads here, links with no domain answer on it"
                ),
            )
        }
        Domains::List => {
            let all = client.get("domains")?;
            print(json, &all, table(all["domains"].as_array().cloned().unwrap_or_default()))
        }
        Domains::Set { name, owner, shared, ignore_case, fallbacks } => {
            let mut changes = json!(fallbacks.settings()?);
            changes["ignore_case"] = json!(ignore_case);
            if let Some(changes) = changes.as_object_mut() {
                changes.retain(|_, value| !value.is_null());
            }
            if shared || owner.is_some() {
                changes["owner"] = json!(owner);
            }
            let old = client.get(&path(&name)).ok();
            let is_new_owner = owner
                .as_ref()
                .is_some_and(|owner| client.get(&format!("owners/{}", encode(owner))).is_err());
            let domain = client.call("PATCH", &path(&name), &changes)?;
            say_side_effects(old.as_ref(), &domain, is_new_owner);
            print(json, &domain, table(vec![domain.clone()]))
        }
    }
}

/// Each of these may come from a typing error.
fn say_side_effects(old: Option<&Value>, new: &Value, is_new_owner: bool) {
    let [name, owner] = ["name", "owner"].map(|member| text(&new[member]));
    match old.map(|old| &old["owner"]) {
        None if name != "*" && owner.is_empty() => say!("added {name}, for all owners to use"),
        Some(former) if !former.is_null() && *former != new["owner"] => {
            say!(
                "{name} has left {}, whose URLs, pages and files are cleared from it",
                text(former)
            )
        }
        _ => {}
    }
    if is_new_owner {
        say!("there was no owner {owner} so far; now there is");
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
