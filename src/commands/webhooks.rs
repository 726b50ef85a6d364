//! `carom webhooks`

use crate::{
    args::customers::{WebhookSettings, Webhooks},
    client::{Client, encode},
    output::{columns, members, print, text},
};
use anyhow::Result;
use serde_json::json;

pub fn run(client: &Client, command: Webhooks, json: bool) -> Result<()> {
    let path = |id: &str, below: &str| format!("webhooks/{}{below}", encode(id));
    let webhook = match command {
        Webhooks::Create { url, settings: WebhookSettings { events, batch_size } } => {
            let webhook = client.call(
                "POST",
                "webhooks",
                &json!({"url": url, "events": events, "batch_size": batch_size}),
            )?;
            say!("made the webhook {}; its secret is shown only this once", text(&webhook["id"]));
            return print(json, &webhook, text(&webhook["secret"]));
        }
        Webhooks::List => {
            let all = client.get("webhooks")?;
            return print(
                json,
                &all,
                columns(&all["webhooks"], &["id", "owner", "is_enabled", "url", "error"]),
            );
        }
        Webhooks::Deliveries { id } => {
            let log = client.get(&path(&id, "/deliveries"))?;
            let shown = ["at", "events", "cursor", "status", "duration_ms", "error"];
            return print(json, &log, columns(&log["deliveries"], &shown));
        }
        Webhooks::Delete { id } => {
            client.send("DELETE", &path(&id, ""), ())?;
            return print(json, &json!({"deleted": id}), format!("{id} is deleted"));
        }
        Webhooks::Show { id } => client.get(&path(&id, ""))?,
        Webhooks::Edit {
            id,
            url,
            enabled,
            new_secret,
            settings: WebhookSettings { events, batch_size },
        } => {
            let changes = json!({
                "url": url,
                "is_enabled": enabled,
                "new_secret": new_secret,
                "events": events,
                "batch_size": batch_size,
            });
            client.call("PATCH", &path(&id, ""), &changes)?
        }
        Webhooks::Replay { id, cursor } => {
            let webhook = client.call("POST", &path(&id, "/replay"), &json!({"cursor": cursor}))?;
            if webhook["is_enabled"] == false {
                say!(
                    "it is disabled, so nothing is sent until: carom webhooks edit {id} --enabled"
                );
            }
            webhook
        }
    };
    print(json, &webhook, members(&webhook))
}
