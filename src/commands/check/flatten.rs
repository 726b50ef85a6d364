//! `carom check --flatten`

use crate::{output::print, progress::counted, terminal};
use anyhow::{Context, Result, bail, ensure};
use carom_loader::{
    Checker, Problem, Staged,
    export::{Format, LEFT_OUT},
};
use serde_json::{Value, json};
use std::{io::Write, path::Path};

pub fn run(
    checker: &mut Checker,
    staged: &mut Staged,
    problems: &[Problem],
    output: Option<&Path>,
    json: bool,
) -> Result<()> {
    let errors: Vec<_> = problems.iter().filter(|problem| !problem.refusal.is_warning).collect();
    for problem in &errors {
        say!("error: {problem}");
    }
    ensure!(errors.is_empty(), "nothing was written, since the result would lack the rows above");
    let format = match output.and_then(Path::extension).and_then(|ending| ending.to_str()) {
        Some("csv") => Format::Csv,
        Some("tsv") => Format::Tsv,
        _ => Format::Jsonl,
    };
    let mut text = Vec::new();
    format.start(&mut text);
    let mut flattened = Vec::new();
    while let Some(links) = checker.next_flattened(staged)? {
        for (link, is_changed) in links {
            let start = text.len();
            format.write(&link, &mut text);
            if text[start..].starts_with(LEFT_OUT.as_bytes()) {
                bail!(
                    "a table cannot hold {}\n  help: let the output's name end in .jsonl",
                    link.key
                );
            }
            if is_changed {
                flattened.push(
                    json!({"source": link.key.to_string(), "destination": *link.destination}),
                );
            }
        }
    }
    let summary =
        format!("{}, of which {} flattened", counted(staged.built.links, "link"), flattened.len());
    let mut document = json!({"links": staged.built.links, "flattened": flattened});
    match output {
        Some(path) => std::fs::write(path, text)
            .with_context(|| format!("cannot write {}", path.display()))?,
        None if json => {
            document["result"] = serde_json::Deserializer::from_slice(&text)
                .into_iter::<Value>()
                .collect::<Result<_, _>>()?;
        }
        None => {
            say!("{summary}");
            return Ok(terminal::data_output().write_all(&text)?);
        }
    }
    print(json, &document, summary)
}
