//! `carom events`

use crate::{
    args::customers::Events,
    client::{Client, with_query},
    output::{columns, print, text},
    terminal,
};
use anyhow::{Context, Result};
use serde_json::Value;
use std::{io::Write, time::Duration};

/// Slow enough to keep within the default rate limit of a key.
const POLL_EVERY: Duration = Duration::from_secs(1);

pub fn run(client: &Client, args: Events, json: bool) -> Result<()> {
    let types = args.types.join(",");
    let wanted = [("type", Some(&*types)), ("owner", args.owner.as_deref())];
    if args.follow {
        return follow(client, &wanted, args.paging.cursor.unwrap_or("end".into()));
    }
    let page = client.get(&with_query("events", &[wanted, args.paging.parameters()].concat()))?;
    warn_if_missed(&page);
    let row = |event: &Value| {
        let mut row = event["data"].clone();
        for name in ["timestamp", "type", "owner"] {
            row[name] = event[name].clone();
        }
        row
    };
    let rows = page["events"].as_array().into_iter().flatten().map(row).collect();
    print(
        json,
        &page,
        columns(&rows, &["timestamp", "type", "owner", "short_url", "route", "bot"]),
    )?;
    if !json {
        let next = if page["has_more"] == true { "there are more" } else { "for later ones" };
        say!("{next}: pass --cursor {}", text(&page["next_cursor"]));
    }
    Ok(())
}

fn warn_if_missed(page: &Value) {
    if page["missed"] == true {
        say!("warning: some events after that cursor are no longer kept");
    }
}

fn follow(client: &Client, wanted: &[(&str, Option<&str>)], mut cursor: String) -> Result<()> {
    let mut out = terminal::data_output();
    loop {
        let path = with_query(
            "events",
            &[wanted, &[("limit", Some("1000")), ("cursor", Some(&cursor))]].concat(),
        );
        let page = client.patiently("GET", &path, &[])?;
        warn_if_missed(&page);
        for event in page["events"].as_array().into_iter().flatten() {
            writeln!(out, "{event}")?;
        }
        out.flush()?;
        cursor = page["next_cursor"].as_str().context("control's answer has no cursor")?.into();
        if page["has_more"] != true {
            std::thread::sleep(POLL_EVERY);
        }
    }
}
