//! `carom tags`

use super::{columns, links::many, print};
use crate::{
    args::listing::Tags,
    client::{self, Client, encode, with_query},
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
        Tags::Rename { old, new } => {
            client.call("PATCH", &format!("tags/{}", encode(&old)), &json!({"name": new}))?
        }
        Tags::Delete { name } => {
            client::json(client.send("DELETE", &format!("tags/{}", encode(&name)), ())?)?
        }
    };
    many::report(&result, false, json)
}
