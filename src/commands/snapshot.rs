//! `carom snapshot build|inspect|verify|get|load`

use crate::{
    args::{self, files::LinkFiles, visitor::Visitor},
    credentials,
    output::print,
    progress::{self, Progress, counted},
};
use anyhow::{Context, Result, bail};
use carom_engine::Now;
use carom_link::{DomainDraft, destination::Policy};
use carom_loader::{
    Answer, dates,
    source::{Source, starts_with_host},
};
use carom_table::{Lookups, Mapping, Snapshot, Table, Target, Visit};
use indicatif::HumanBytes;
use serde_json::json;
use std::{fs::File, net::SocketAddr, path::Path, sync::Arc};

pub fn run(command: args::Snapshot, json: bool) -> Result<()> {
    match command {
        args::Snapshot::Build { files, output, skip_bad, fallbacks } => {
            build(&files, &output, fallbacks.settings()?, skip_bad, json)
        }
        args::Snapshot::Inspect { snapshot } => inspect(&open(&snapshot)?, json),
        args::Snapshot::Verify { snapshot: path } => {
            let snapshot = open(&path)?;
            snapshot.verify().with_context(|| path.display().to_string())?;
            let text =
                format!("{} is sound: {}", path.display(), counted(snapshot.links(), "link"));
            print(
                json,
                &json!({"ok": true, "links": snapshot.links(), "bytes": snapshot.file_bytes()}),
                text,
            )
        }
        args::Snapshot::Get { snapshot, key, visitor } => {
            get(open(&snapshot)?, &key, visitor, json)
        }
        args::Snapshot::Load { snapshot, admin } => load(&snapshot, admin, json),
    }
}

fn open(path: &Path) -> Result<Snapshot<Mapping>> {
    Snapshot::map(path).with_context(|| path.display().to_string())
}

fn build(
    files: &LinkFiles,
    output: &Path,
    settings: DomainDraft,
    skip_bad: bool,
    json: bool,
) -> Result<()> {
    let inputs = files.inputs();
    let options = files.options();
    let settings = settings.check(&Policy { relative: false, ..options.policy.clone() })?;
    if let Some(input) = inputs.iter().find(|input| input.is_at(output)) {
        bail!("{} is both an input and the output; choose another name for -o", input.name);
    }
    let built = Progress::during(&inputs, skip_bad, |progress| {
        carom_loader::build(&inputs, output, &options, &settings, skip_bad, progress)
    })?;
    progress::describe(&built.inputs);
    let mut text = format!(
        "{}: {}, {}",
        output.display(),
        counted(built.links, "link"),
        HumanBytes(built.bytes)
    );
    for (count, noun, fate) in
        [(built.skipped, "bad row", "skipped"), (built.repeated, "repeated row", "merged")]
    {
        if count > 0 {
            text += &format!("; {} {fate}", counted(count, noun));
        }
    }
    print(
        json,
        &json!({
            "links": built.links,
            "bytes": built.bytes,
            "skipped": built.skipped,
            "repeated": built.repeated,
        }),
        text,
    )
}

fn inspect(snapshot: &Snapshot<Mapping>, json: bool) -> Result<()> {
    let overhead = snapshot.file_bytes().saturating_sub(snapshot.payload_bytes()) as f64
        / snapshot.links().max(1) as f64;
    let facts = [
        ("links", json!(snapshot.links())),
        ("bytes", json!(snapshot.file_bytes())),
        ("key_and_url_bytes", json!(snapshot.payload_bytes())),
        ("other_bytes_per_link", json!((overhead * 10.0).round() / 10.0)),
        ("shards", json!(snapshot.shard_count())),
        ("version", json!(snapshot.version())),
        ("position", json!(Some(snapshot.position()).filter(|position| !position.is_empty()))),
    ];
    let lines = facts
        .iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| format!("{:22}{value}", name.replace('_', " ")));
    print(json, &facts.iter().cloned().collect(), lines.collect::<Vec<_>>().join("\n"))
}

/// Looks `key` up as an engine would, fallback spellings included.
fn get(snapshot: Snapshot<Mapping>, key: &str, visitor: Visitor, json: bool) -> Result<()> {
    let table = Table::new(Arc::new(snapshot));
    let mut lookups = Lookups::default();
    let visit =
        visitor.visit(Now::read().unix_ms, key.to_ascii_lowercase().starts_with("https://"));
    let with_host = starts_with_host(key).then(|| Source::with_host(key).ok()).flatten();
    let mut why_not = "is not in the snapshot".to_owned();
    for Source { domain, path, query, .. } in [Source::parse(key)?].into_iter().chain(with_host) {
        let target =
            Target { host: domain.as_bytes(), path: path.as_bytes(), query: query.as_bytes() };
        let mut ask = |visit: &Visit| {
            carom_loader::answer(&table, &mut lookups, target, visit)
                .map_err(carom_table::Error::from)
        };
        let outcome = ask(&visit)?;
        if outcome.depends_on_visitor {
            say!(
                "note: the answer depends on the visitor, whom --header, --country and --client describe"
            );
            why_not = "has no answer for this visitor".into();
        }
        if let Some(answer) = outcome.answer {
            return show_answer(key, &answer, outcome.depends_on_visitor, json);
        }
        if ask(&Visit { unix_ms: u64::MAX, ..visit.clone() })?.answer.is_some() {
            why_not = "has not started, and is answered as an unknown path".into();
        }
    }
    bail!("{key} {why_not}")
}

fn show_answer(key: &str, answer: &Answer<'_>, depends_on_visitor: bool, json: bool) -> Result<()> {
    if !answer.status.redirects() {
        bail!("{key} has no destination: it answers {}", answer.given_at(0).0);
    }
    if answer.extension.is_some_and(|extension| extension.password_hash.is_some()) {
        bail!("{key} has a password, so its destination is not shown");
    }
    if answer.is_guarded() {
        say!("note: {key} has max_clicks or confirm, so a visitor may get a page in its place");
    }
    if answer.expires_at_ms.is_some_and(|at_ms| at_ms <= Now::read().unix_ms) {
        say!("warning: {key} has expired, and answers 410");
    }
    let document = json!({
        "destination": answer.location,
        "status": answer.status.code(),
        "expires_at": answer.expires_at_ms.map(dates::format_ms),
        "depends_on_visitor": depends_on_visitor,
    });
    print(json, &document, &answer.location)
}

fn load(path: &Path, admin: SocketAddr, json: bool) -> Result<()> {
    // Saves sending gigabytes that the header alone condemns.
    open(path)?;
    let agent = crate::outbound::agent()?.build().new_agent();
    for secret in credentials::api_key().into_iter().chain(credentials::find(admin)) {
        let request = agent
            .put(format!("http://{admin}/snapshot"))
            .header("Authorization", format!("Bearer {secret}"));
        let mut answer = request
            .header("Expect", "100-continue")
            .send(File::open(path)?)
            .with_context(|| format!("cannot reach an engine's admin port at {admin} (--admin)"))?;
        let body = answer.body_mut().read_to_string()?;
        match (answer.status().as_u16(), body.trim().parse()) {
            (200, Ok(links)) => {
                return print(
                    json,
                    &json!({"links": links}),
                    format!("every core serves {}", counted(links, "link")),
                );
            }
            (401, _) => {}
            _ => bail!(
                "the engine refused {}, and goes on with its table: {}",
                path.display(),
                body.trim()
            ),
        }
    }
    std::net::TcpStream::connect(admin)
        .with_context(|| format!("cannot reach an engine's admin port at {admin} (--admin)"))?;
    bail!(
        "the engine at {admin} does not know you\n  help: run this as the engine's user, or set the CAROM_API_KEY that the engine has"
    )
}
