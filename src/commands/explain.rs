//! `carom explain`

use crate::{
    args::api::Explain,
    client::Client,
    output::{print, text},
    progress::{self, Progress},
    terminal,
};
use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use carom_engine::Now;
use carom_link::Key;
use carom_loader::{
    Input, Staged,
    explain::{Explanation, Match, explain, explain_second},
    source::{Source, starts_with_host},
};
use carom_table::{Mapping, Snapshot, Table, Target};
use serde_json::{Value, json};
use std::sync::Arc;

/// Where the table has come from, and so who knows the file and the line of a link.
enum Origins {
    Snapshot(Arc<Snapshot<Mapping>>),
    Files(Vec<Input>, Box<Staged>),
    Control(Client),
}

impl Origins {
    fn place_of(&mut self, key: &Key) -> Result<(Value, Value)> {
        let place = match self {
            Self::Snapshot(snapshot) => snapshot.place_of(key.as_bytes())?,
            Self::Files(inputs, staged) => {
                staged.origin_of(key)?.map(|origin| origin.place(inputs))
            }
            Self::Control(client) => {
                let key = BASE64_URL_SAFE_NO_PAD.encode(key.as_bytes());
                // The answer stands without its place, which an older control does not know.
                let mut found = client.get(&format!("place?key={key}")).unwrap_or_default();
                let mut take = |name| found["place"].get_mut(name).map(Value::take);
                return Ok((take("file").into(), take("line").into()));
            }
        };
        let (file, line) = place.unzip();
        Ok((file.into(), line.into()))
    }
}

pub fn run(connect: impl FnOnce() -> Result<Client>, args: Explain, json: bool) -> Result<()> {
    let (table, mut origins) = load(connect, &args)?;
    let url = args.url.split('#').next().unwrap_or_default();
    let (domain, path, query) =
        if url.contains("://") || (starts_with_host(url) && !url.starts_with('/')) {
            let Source { domain, path, query, .. } = Source::with_host(url)?;
            (domain, path, query)
        } else {
            let (path, query) = url.split_once('?').unwrap_or((url, ""));
            (String::new(), path.strip_prefix('/').unwrap_or(path), query)
        };
    let visit =
        args.visitor.visit(Now::read().unix_ms, url.to_ascii_lowercase().starts_with("https://"));
    let named_host = visit.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("host"));
    let host = named_host.map_or(Ok(domain), |(_, host)| carom_loader::source::domain(host))?;
    let target = Target { host: host.as_bytes(), path: path.as_bytes(), query: query.as_bytes() };
    let first = explain(&table, target, &visit).map_err(carom_table::Error::from)?;
    let second = explain_second(&table, target, &visit, &first);

    let mut document = as_json(&first, &mut origins)?;
    document["depends_on_visitor"] = first.depends_on_visitor.into();
    document["trace"] =
        first.trace.iter().map(|step| describe(step, &mut origins)).collect::<Result<_>>()?;
    document["second"] = second.map(|second| as_json(&second, &mut origins)).transpose()?.into();
    print(json, &document, as_text(&document))
}

fn load(
    connect: impl FnOnce() -> Result<Client>,
    args: &Explain,
) -> Result<(Table<Mapping>, Origins)> {
    if let Some(path) = &args.snapshot {
        let snapshot = Arc::new(Snapshot::map(path).with_context(|| path.display().to_string())?);
        return Ok((Table::new(snapshot.clone()), Origins::Snapshot(snapshot)));
    }
    let inputs = args.files.inputs();
    if inputs.is_empty() {
        let client = connect()?;
        let mut copy = tempfile::NamedTempFile::new()?;
        let snapshot = client.send("GET", "snapshot", ()).context("cannot get control's links")?;
        std::io::copy(&mut snapshot.into_reader(), &mut copy)?;
        return Ok((Table::new(Arc::new(Snapshot::map(copy.path())?)), Origins::Control(client)));
    }
    let staged = Progress::during(&inputs, true, |progress| {
        carom_loader::stage(&inputs, &std::env::temp_dir(), &args.files.options(), true, progress)
    })?;
    progress::describe(&staged.built.inputs);
    Ok((staged.table().clone(), Origins::Files(inputs, Box::new(staged))))
}

fn as_json(explanation: &Explanation, origins: &mut Origins) -> Result<Value> {
    let matched =
        explanation.matched.as_ref().map(|matched| describe(matched, origins)).transpose()?;
    Ok(json!({
        "status": explanation.status,
        "location": explanation.location,
        "matched": matched,
        "note": explanation.note,
    }))
}

fn describe(matched: &Match, origins: &mut Origins) -> Result<Value> {
    let (file, line) = match &matched.place {
        Some((file, line)) => (json!(file), json!(line)),
        None => origins.place_of(&matched.key)?,
    };
    let key = matched.key.clone().unfolded().0;
    Ok(json!({
        "source": key.to_string(),
        "kind": matched.kind(),
        "domain": Some(key.domain()).filter(|domain| !domain.is_empty()),
        "ignore_case": matched.ignores_case(),
        "route": matched.route,
        "variant": matched.variant,
        "file": file,
        "line": line,
    }))
}

fn as_text(document: &Value) -> String {
    let answer =
        |it: &Value| format!("{} {}", it["status"], text(&it["location"])).trim_end().to_owned();
    let link = |it: &Value| {
        let noun = match it["kind"].as_str() {
            Some("link") => "the link",
            _ => "the rule",
        };
        let mut words = format!("{noun} {}", text(&it["source"]));
        for name in ["route", "variant"] {
            if let Some(label) = it[name].as_str() {
                words += &format!(", {name} {}", terminal::value(label));
            }
        }
        match (it["file"].as_str(), it["line"].as_u64()) {
            (Some(file), Some(line)) => {
                words += &format!(" ({}, line {line})", terminal::value(file))
            }
            (None, Some(line)) => words += &format!(" (line {line} of its set)"),
            _ => {}
        }
        words
    };
    let mut lines = vec![answer(document)];
    lines.push(match &document["matched"] {
        Value::Null => "no link or rule answers it".into(),
        matched => format!("by {}", link(matched)),
    });
    lines.extend(document["note"].as_str().map(String::from));
    let trace = document["trace"].as_array().map(Vec::as_slice).unwrap_or_default();
    if trace.len() > usize::from(!document["matched"].is_null()) {
        lines.push("these rules have acted, in this order:".into());
        lines.extend(trace.iter().map(|step| format!("  {}", link(step))));
    }
    if let second @ Value::Object(_) = &document["second"] {
        lines.push(format!("second comes {}, with {}", link(&second["matched"]), answer(second)));
    }
    if document["depends_on_visitor"] == true {
        lines.push(
            "the answer depends on the visitor, whom --header, --country and --client describe"
                .into(),
        );
    }
    lines.join("\n")
}
