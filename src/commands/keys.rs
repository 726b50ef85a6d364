//! `carom keys` and `carom people`

use super::links::expiry;
use crate::{
    args::{
        api::{KeyBounds, Keys},
        customers::People,
    },
    client::{Client, encode},
    output::{columns, print, text},
};
use anyhow::Result;
use serde_json::{Value, json};

const SHOWN: [&str; 8] =
    ["id", "name", "role", "owner", "rate_limit", "domains", "expires_at", "revoked_at"];

fn with_bounds(mut body: Value, KeyBounds { domains, expires }: KeyBounds) -> Result<Value> {
    if let Some(domains) = domains {
        body["domains"] = json!(Some(domains).filter(|domains| *domains != [""]));
    }
    if let Some(when) = expires {
        body["expires_at"] = expiry(&when)?;
    }
    Ok(body)
}

pub fn run(client: &Client, command: Keys, json: bool) -> Result<()> {
    match command {
        Keys::Create { name, role, owner, rate_limit, bounds } => {
            let body =
                json!({"name": name, "role": role, "owner": owner, "rate_limit": rate_limit});
            let key = client.call("POST", "keys", &with_bounds(body, bounds)?)?;
            let [id, owner] = ["id", "owner"].map(|name| text(&key[name]));
            say!("made the {role} key {id} for the owner {owner}; it is shown only this once");
            print(json, &key, text(&key["key"]))
        }
        Keys::Edit { id, bounds } => {
            let key = client.call(
                "PATCH",
                &format!("keys/{}", encode(&id)),
                &with_bounds(json!({}), bounds)?,
            )?;
            print(json, &key, columns(&json!([key]), &SHOWN))
        }
        Keys::List => {
            let all = client.get("keys")?;
            print(json, &all, columns(&all["keys"], &SHOWN))
        }
        Keys::Limit { id, rate_limit } => {
            let key = client.call(
                "PATCH",
                &format!("keys/{}", encode(&id)),
                &json!({"rate_limit": rate_limit}),
            )?;
            print(json, &key, columns(&json!([key]), &["id", "name", "rate_limit"]))
        }
        Keys::Revoke { id } => {
            client.send("DELETE", &format!("keys/{}", encode(&id)), ())?;
            print(json, &json!({"revoked": id}), format!("{id} is revoked"))
        }
    }
}

pub fn people(client: &Client, command: People, json: bool) -> Result<()> {
    match command {
        People::List => {
            let all = client.get("people")?;
            let mut rows = all["people"].clone();
            for row in rows.as_array_mut().into_iter().flatten() {
                row["name"] = row["person"]["name"].clone();
            }
            print(json, &all, columns(&rows, &["id", "name", "role", "owner", "sessions"]))
        }
        People::SignOut { id } => {
            client.send("DELETE", &format!("people/{}/sessions", encode(&id)), ())?;
            print(json, &json!({"signed_out": id}), format!("{id} is signed out"))
        }
    }
}
