//! `carom stats`, `carom cdn-logs` and `carom data`

use super::links::Found;
use crate::{
    args::api::{Data, Stats, Subject, WhichLink},
    client::{self, Client, with_query},
    output::{columns, print, text},
    progress::counted,
    terminal,
};
use anyhow::{Context, Result};
use serde_json::{Value, json};

const BAR_CHARS: u64 = 30;
const NAME_CHARS: usize = 26;
const ROWS_MAX: usize = 5;
/// An owner compares these with each other, so they are shown whole, and all of them.
const LABEL_DIMENSIONS: [&str; 2] = ["route", "variant"];
const VISITOR_DIMENSIONS: [&str; 5] = ["referrer", "country", "browser", "os", "device"];

pub fn run(client: &Client, args: Stats, json: bool) -> Result<()> {
    let Some(code) = args.code else { return tops(client, json) };
    let own_zone = jiff::tz::TimeZone::system();
    let asked = [
        ("from", args.from),
        ("to", args.to),
        ("granularity", Some(args.by)),
        ("tz", args.tz.or(own_zone.iana_name().map(Into::into))),
    ];
    let query = with_query("", &asked.each_ref().map(|(name, value)| (*name, value.as_deref())));
    let link = Found::new(
        client,
        WhichLink { code, domain: args.domain, pattern: args.pattern, regex: args.regex },
    )?;
    let report = client.get(&format!("{}&{}", link.path("/analytics"), &query[1..]))?;
    let count = |name: &str, noun| counted(report[name].as_u64().unwrap_or(0), noun);
    let scaled = if report["scaled"] == true { " (scaled from a sample)" } else { "" };
    let mut parts = vec![format!(
        "{}{scaled}, {}, {}",
        count("total_clicks", "click"),
        count("unique_visitors", "daily unique"),
        count("bot_clicks", "bot click")
    )];
    parts.push(timeline(report["series"].as_array().map_or(&[], Vec::as_slice)));
    parts.extend(
        LABEL_DIMENSIONS
            .iter()
            .chain(&VISITOR_DIMENSIONS)
            .filter_map(|name| ranking(name, &report[format!("{name}_distribution")])),
    );
    print(json, &report, parts.join("\n\n"))
}

fn timeline(series: &[Value]) -> String {
    let clicks = || series.iter().map(|bucket| bucket["clicks"].as_u64().unwrap_or(0));
    let most = clicks().max().unwrap_or(0);
    let bars: String = clicks()
        .filter_map(|clicks| "·▁▂▃▄▅▆▇█".chars().nth((clicks * 8).div_ceil(most.max(1)) as usize))
        .collect();
    let [first, last] = [series.first(), series.last()]
        .map(|bucket| bucket.map(|bucket| text(&bucket["time"])).unwrap_or_default());
    format!("{bars}  peak {most}\n{first} to {last}")
}

fn ranking(name: &str, distribution: &Value) -> Option<String> {
    let mut counts: Vec<_> = distribution
        .as_object()?
        .iter()
        .map(|(value, clicks)| (clicks.as_u64().unwrap_or(0), text(&json!(value))))
        .collect();
    counts.sort_by_key(|(clicks, _)| std::cmp::Reverse(*clicks));
    let most = counts.first()?.0.max(1);
    let mut width = NAME_CHARS;
    if LABEL_DIMENSIONS.contains(&name) {
        width = counts.iter().map(|(_, label)| label.len()).fold(width, usize::max);
    } else {
        counts.truncate(ROWS_MAX);
    }
    let line = |(clicks, value): &(u64, String)| {
        format!(
            "\n{value:width$.width$} {clicks:>9} {}",
            "█".repeat((clicks * BAR_CHARS).div_ceil(most) as usize)
        )
    };
    Some(name.to_uppercase() + &counts.iter().map(line).collect::<String>())
}

fn tops(client: &Client, json: bool) -> Result<()> {
    let tops = client.get("analytics?limit=20")?;
    let row = |top: &Value| {
        let name = if top["link"]["regex"] == true { "short_code" } else { "short_url" };
        json!({"clicks_in_7_days": top["clicks"], "link": top["link"][name]})
    };
    let links = tops["links"].as_array().into_iter().flatten().map(row).collect();
    print(
        json,
        &tops,
        format!(
            "{}\n\n{}",
            columns(&links, &["clicks_in_7_days", "link"]),
            columns(&tops["unknown_paths"], &["requests", "target"])
        ),
    )
}

pub fn cdn_logs(client: &Client, files: &[std::path::PathBuf], json: bool) -> Result<()> {
    let mut clicks = 0;
    for file in files {
        let sent = std::fs::read(file)
            .map_err(Into::into)
            .and_then(|log| client.patiently("POST", "cdn-logs", &log));
        clicks += sent.with_context(|| file.display().to_string())?["clicks"].as_u64().unwrap_or(0);
    }
    print(json, &json!({"clicks": clicks}), format!("{} from the cache", counted(clicks, "click")))
}

pub fn data(client: &Client, command: Data, json: bool) -> Result<()> {
    let path = |Subject { code, domain, owner }| match code {
        Some(code) => Found::new(client, WhichLink { code, domain, pattern: false, regex: false })
            .map(|link| link.by_parameter("data")),
        None => Ok(with_query("data", &[("owner_id", Option::as_deref(&owner))])),
    };
    match command {
        Data::Export(subject) => {
            let mut lines = client.send("GET", &path(subject)?, ())?.into_reader();
            std::io::copy(&mut lines, &mut terminal::data_output())?;
            Ok(())
        }
        Data::Erase(subject) => {
            let done = client::json(client.send("DELETE", &path(subject)?, ())?)?;
            for region in done["regions"].as_array().into_iter().flatten() {
                say!("the region {} has confirmed it", text(region));
            }
            print(
                json,
                &done,
                format!(
                    "erased {}; older backups and click logs still hold them",
                    counted(done["erased"].as_u64().unwrap_or(0), "link")
                ),
            )
        }
    }
}
