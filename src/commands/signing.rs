//! `carom sign` and `carom signing-keys`

use super::links::{Found, expiry};
use crate::{
    args::{
        api::WhichLink,
        signing::{Sign, SigningKeys},
    },
    client::Client,
    output::{columns, print, text},
};
use anyhow::Result;
use serde_json::{Value, json};

const ENDPOINT: &str = "/signing-keys";

pub fn sign(client: &Client, Sign { url, expires, link, domain }: Sign, json: bool) -> Result<()> {
    let expires_at = expires.as_deref().map(expiry).transpose()?;
    let (link, domain) = match link {
        Some(code) => {
            let named = WhichLink { code, domain, pattern: false, regex: false };
            let Found { code, domain, .. } = Found::new(client, named)?;
            (Some(code), domain)
        }
        None => (None, domain),
    };
    let asked =
        json!({"long_url": url, "expires_at": expires_at, "short_code": link, "domain": domain});
    let signed = client.call("POST", "sign", &asked)?;
    print(json, &signed, text(&signed["short_url"]))
}

pub fn keys(client: &Client, command: SigningKeys, json: bool) -> Result<()> {
    match command {
        SigningKeys::Add { link, delay } => {
            let path = Found::new(client, link)?.path(ENDPOINT);
            let key = client.call("POST", &path, &json!({"delay_seconds": delay}))?;
            let number = text(&key["number"]);
            match (key["state"] == "pending", key["awaited_engine"].as_str()) {
                (false, _) => say!("added key {number}, which signs from now on"),
                (true, Some(engine)) => {
                    say!("added key {number}, which is pending until {engine} confirms it");
                }
                (true, None) => {
                    say!("added key {number}, which is pending until {}", text(&key["signs_from"]));
                }
            }
            if key["secret"].is_null() {
                say!(
                    "on a shared domain only admins see secrets, so sign with `carom sign --link`"
                );
            }
            print(json, &key, text(&key["secret"]))
        }
        SigningKeys::List(link) => {
            let all = client.get(&Found::new(client, link)?.path(ENDPOINT))?;
            let shown = ["number", "state", "created_at", "signs_from", "awaited_engine"];
            print(json, &all, columns(&all["signing_keys"], &shown))
        }
        SigningKeys::Remove { link, number } => {
            let path = Found::new(client, link)?.path(ENDPOINT);
            client.send("DELETE", &format!("{path}&number={number}"), ())?;
            if client.get(&path).is_ok_and(|left| has_only_pending_keys(&left)) {
                say!(
                    "warning: nothing can be signed while the other keys are pending; \
                     `carom signing-keys add --delay 0` adds one that need not wait"
                );
            }
            print(json, &json!({"removed": number}), format!("key {number} is removed"))
        }
    }
}

fn has_only_pending_keys(listed: &Value) -> bool {
    let keys = listed["signing_keys"].as_array();
    keys.is_some_and(|keys| !keys.is_empty() && keys.iter().all(|key| key["state"] == "pending"))
}
