//! `carom owners`

use crate::{
    args::customers::{Owners, Quota, Quotas},
    client::{Client, encode, with_query},
    output::{columns, members, print, print_page},
    progress::counted,
};
use anyhow::{Result, bail};
use serde_json::{Value, json};

const SHOWN: [&str; 6] = ["name", "links", "rules", "max_links", "max_rules", "max_webhooks"];

pub fn run(client: &Client, command: Owners, json: bool) -> Result<()> {
    let path = |name: &str| format!("owners/{}", encode(name));
    let owner = match command {
        Owners::Create { name, quotas } => {
            let mut body = given(quotas);
            body["name"] = name.into();
            client.call("POST", "owners", &body)?
        }
        Owners::Show { name, period } => {
            client.get(&with_query(&path(&name), &period.parameters()))?
        }
        Owners::Set { name, quotas } => client.call("PATCH", &path(&name), &given(quotas))?,
        Owners::List(paging) => {
            let page = client.get(&with_query("owners", &paging.parameters()))?;
            return print_page(json, &page, columns(&page["owners"], &SHOWN));
        }
        Owners::Delete { name, yes: false } => {
            let owner = client.get(&path(&name))?;
            let links = counted(owner["links"].as_u64().unwrap_or(0), "link");
            let domains = counted(owner["domains"].as_array().map_or(0, Vec::len) as u64, "domain");
            bail!(
                "this would erase {name} for good, with {links} and {domains}; pass --yes to do that"
            );
        }
        Owners::Delete { name, yes: true } => {
            client.send("DELETE", &path(&name), ())?;
            let text =
                format!("{name} is deleted; older backups and click logs still hold its links");
            return print(json, &json!({"deleted": name}), text);
        }
    };
    print(json, &owner, members(&owner))
}

fn given(Quotas { max_links, max_rules, max_webhooks }: Quotas) -> Value {
    let all = [("max_links", max_links), ("max_rules", max_rules), ("max_webhooks", max_webhooks)];
    all.into_iter().filter_map(|(name, quota)| quota.map(|Quota(most)| (name, most))).collect()
}
