//! `carom tags`

use super::links::many;
use crate::{
    args::listing::{Retagging, Tags},
    client::{self, Client, encode, with_query},
    output::{columns, print},
};
use anyhow::Result;
use serde_json::json;

pub fn run(client: &Client, command: Tags, json: bool) -> Result<()> {
    let result = match command {
        Tags::List { owner, domain, period } => {
            let criteria = [("owner", owner.as_deref()), ("domain", domain.as_deref())];
            let all =
                client.get(&with_query("tags", &[&criteria[..], &period.parameters()].concat()))?;
            return print(
                json,
                &all,
                columns(&all["tags"], &["name", "links", "clicks", "bot_clicks"]),
            );
        }
        Tags::Rename { old, new, options } => {
            client.call("PATCH", &path(&old, options), &json!({"name": new}))?
        }
        Tags::Delete { name, options } => {
            client::json(client.send("DELETE", &path(&name, options), ())?)?
        }
    };
    many::report(&result, json)
}

fn path(tag: &str, Retagging { owner, dry_run }: Retagging) -> String {
    with_query(
        &format!("tags/{}", encode(tag)),
        &[("owner", owner.as_deref()), ("dry_run", dry_run.then_some("true"))],
    )
}
