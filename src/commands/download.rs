//! `carom export`, `carom backup` and its inverse, `carom restore`

use crate::{
    archive::Archive,
    args::api::{Backup, Export, Restore},
    client::{self, Client, with_query},
    output::{print, text},
    progress::counted,
    terminal,
};
use anyhow::{Context, Result};
use carom_loader::export::{Format, LEFT_OUT};
use serde_json::json;
use std::{
    fs::File,
    io::{self, BufRead, Write},
    path::{Path, PathBuf},
};

pub fn export(client: &Client, args: Export, json: bool) -> Result<()> {
    let format = args.format.unwrap_or(if json { Format::Jsonl } else { Format::Csv });
    let name = Format::NAMES.iter().find(|(_, known)| *known == format).map(|(name, _)| *name);
    let ending = args.output.as_ref().and_then(|path| path.extension()?.to_str());
    if let Some((named, other)) = Format::NAMES.iter().find(|(name, _)| Some(*name) == ending)
        && args.format.is_none()
        && *other != format
    {
        say!("warning: the file's name does not choose its format; pass --format {named} for that");
    }
    let parameters = [
        ("format", name),
        ("owner_id", args.owner.as_deref()),
        ("with_deleted", args.with_deleted.then_some("true")),
    ];
    let export = client.send("GET", &with_query("export", &parameters), ())?.into_reader();
    let mut body = Reporting::new(io::BufReader::new(export), format);
    write_export(&mut body, args.output, json && format == Format::Jsonl)?;
    if body.left_out > 0 {
        let help =
            if format == Format::Jsonl { "" } else { "; --format jsonl holds every kind of link" };
        say!("warning: {} left out{help}", counted(body.left_out, "link"));
    }
    Ok(())
}

fn write_export(mut body: impl io::Read, output: Option<PathBuf>, as_document: bool) -> Result<()> {
    match output {
        Some(path) => save(body, &path).map(drop),
        None if as_document => {
            let links = serde_json::Deserializer::from_reader(io::BufReader::new(body))
                .into_iter::<serde_json::Value>();
            let mut out = io::BufWriter::new(terminal::data_output());
            write!(out, "{{\"links\": [")?;
            for (at, link) in links.enumerate() {
                write!(out, "{}\n{}", if at == 0 { "" } else { "," }, link?)?;
            }
            Ok(writeln!(out, "\n]}}").and(out.flush())?)
        }
        None => Ok(io::copy(&mut body, &mut terminal::data_output()).map(drop)?),
    }
}

/// Passes an export on, and repeats on standard error what it says was left out.
struct Reporting<R> {
    lines: R,
    format: Format,
    ready: io::Cursor<Vec<u8>>,
    /// The next line goes on with a quoted cell, so it is no comment.
    is_in_cell: bool,
    left_out: u64,
}

impl<R> Reporting<R> {
    fn new(lines: R, format: Format) -> Self {
        Self { lines, format, ready: io::Cursor::default(), is_in_cell: false, left_out: 0 }
    }

    /// Only a map keeps its comments, which readers of CSV or JSON would take for a bad row.
    fn keeps(&mut self, line: &[u8]) -> bool {
        if !self.is_in_cell && line.starts_with(LEFT_OUT.as_bytes()) {
            say!("warning: {}", String::from_utf8_lossy(&line[2..]).trim_end());
            self.left_out += 1;
            return self.format.is_map();
        }
        if matches!(self.format, Format::Csv | Format::Tsv) {
            self.is_in_cell ^= line.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
        }
        true
    }
}

impl<R: BufRead> io::Read for Reporting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() && !self.lines.fill_buf()?.is_empty() {
            let mut lines = Vec::new();
            while lines.len() <= buffer.len()
                && let start = lines.len()
                && self.lines.read_until(b'\n', &mut lines)? > 0
            {
                if !self.keeps(&lines[start..]) {
                    lines.truncate(start);
                }
            }
            self.ready = io::Cursor::new(lines);
        }
        self.ready.read(buffer)
    }
}

pub fn backup(client: &Client, args: Backup, json: bool) -> Result<()> {
    let by_time =
        || jiff::Timestamp::now().strftime("carom-%Y%m%dT%H%M%SZ.backup").to_string().into();
    let path = args.file.or(args.output).unwrap_or_else(by_time);
    let bytes = save(client.send("GET", "backup", ())?.into_reader(), &path)?;
    print(json, &json!({"file": path, "bytes": bytes}), path.display())
}

pub fn restore(client: &Client, Restore { file }: Restore, json: bool) -> Result<()> {
    let backup = if file.starts_with("s3:") {
        let copy = tempfile::tempfile()?;
        let ca_file = std::env::var_os(crate::outbound::CA_FILE);
        Archive::download(&file, ca_file.as_deref().map(Path::new), &copy)?;
        copy
    } else {
        File::open(&file).with_context(|| format!("cannot read {}", file.display()))?
    };
    let restored = client::json(client.send("PUT", "backup", backup)?)?;
    let as_of = text(&restored["as_of"]);
    say!(
        "warning: every write, delete and takedown after {as_of} is gone; repeat the deletes and takedowns that matter"
    );
    print(json, &restored, format!("restored the links as of {as_of}"))
}

/// The file appears whole or not at all, and only its owner can read it.
fn save(mut body: impl io::Read, path: &Path) -> Result<u64> {
    let mut write = || {
        let mut file =
            tempfile::NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
        let bytes = io::copy(&mut body, &mut file)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        io::Result::Ok(bytes)
    };
    write().with_context(|| format!("cannot save {}", path.display()))
}
