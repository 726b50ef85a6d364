//! `carom keys`

use super::{columns, print, text};
use crate::{
    args::api::Keys,
    client::{Client, encode},
};
use anyhow::Result;
use serde_json::json;

pub fn run(client: &Client, command: Keys, json: bool) -> Result<()> {
    match command {
        Keys::Create { name, role, owner, rate_limit } => {
            let key = client.call(
                "POST",
                "keys",
                &json!({"name": name, "role": role, "owner": owner, "rate_limit": rate_limit}),
            )?;
            say!("made the {role} key {}; it is shown only this once", text(&key["id"]));
            print(json, &key, text(&key["key"]))
        }
        Keys::List => {
            let all = client.get("keys")?;
            print(
                json,
                &all,
                columns(&all["keys"], &["id", "name", "role", "owner", "rate_limit", "revoked_at"]),
            )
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
