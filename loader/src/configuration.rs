//! Reading a server's configuration, whose files are held whole and may include others.

use crate::{input::Input, lines::Lines, place::Place, sink::Sink, stream::Stream};
use carom_link::Refusal;
use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

/// Of one file. Control, which reads uploads of many owners at once, takes less.
const FILE_BYTES_MAX: u64 = 8 << 20;
const UPLOAD_BYTES_MAX: u64 = 1 << 20;
/// Of all the files of one input.
const TOTAL_BYTES_MAX: u64 = 64 << 20;
/// Even an empty file counts towards the total, or includes could multiply without end.
const COUNTED_BYTES_MIN: usize = 512;
pub const INCLUDE_DEPTH_MAX: usize = 16;
pub const NESTING_MAX: usize = 32;

/// A file's text, in UTF-8 and with LF for its line endings.
pub struct File {
    pub text: String,
    /// The place before its first line, from which [`Place::at`] gives the others.
    pub place: Place,
}

impl File {
    /// The input's own file.
    pub fn main(stream: Stream<'_>, sink: &mut Sink<'_>) -> io::Result<Self> {
        let place = Place { file: sink.input.label.as_str().into(), line: 0, number: 0 };
        Ok(Self { text: read_text(stream, sink)?, place })
    }

    /// A further one. Rules say that they are from `name`.
    pub fn other(path: &Path, name: &str, sink: &mut Sink<'_>) -> io::Result<Self> {
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let text = read_text(Input::new(path).open()?, sink)?;
        let number = sink.input.add_part(path.display().to_string())?;
        Ok(Self { text, place: Place { file: name.into(), line: 0, number } })
    }

    /// The line on which `part` of its text starts.
    pub fn place_of(&self, part: &str, counted: &mut LineCount) -> Place {
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        if offset < counted.offset {
            *counted = LineCount::default();
        }
        let uncounted = &self.text.as_bytes()[counted.offset..offset];
        counted.line_ends += memchr::memchr_iter(b'\n', uncounted).count() as u64;
        counted.offset = offset;
        self.place.at(counted.line_ends + 1)
    }
}

/// How far a file's lines have been counted, so that the next count need not start at the top.
#[derive(Clone, Copy, Default)]
pub struct LineCount {
    offset: usize,
    line_ends: u64,
}

fn read_text(stream: Stream<'_>, sink: &mut Sink<'_>) -> io::Result<String> {
    let bytes_max = if sink.options.is_local { FILE_BYTES_MAX } else { UPLOAD_BYTES_MAX };
    let mut bytes = Vec::new();
    stream.take(bytes_max + 1).read_to_end(&mut bytes)?;
    sink.configuration_bytes += bytes.len().max(COUNTED_BYTES_MIN) as u64;
    if bytes.len() as u64 > bytes_max {
        let help = if sink.options.is_local { "" } else { "; `carom import` takes larger ones" };
        return Err(io::Error::other(format!(
            "a file of rules may have {} MiB{help}",
            bytes_max >> 20
        )));
    }
    if sink.configuration_bytes > TOTAL_BYTES_MAX {
        let too_large = || {
            io::Error::other(format!(
                "the files of one configuration may have {} MiB",
                TOTAL_BYTES_MAX >> 20
            ))
        };
        sink.fail(too_large());
        return Err(too_large());
    }
    let mut lines = Lines::with_capacity(Box::new(&bytes[..]), &bytes, bytes.len().min(8 << 10));
    lines.bytes_max = bytes.len();
    let mut text = String::with_capacity(bytes.len());
    while let Some((number, line)) = lines.next()? {
        let line = line.map_err(|refusal| io::Error::other(format!("line {number}: {refusal}")))?;
        text.extend([line, "\n"]);
    }
    Ok(text)
}

/// The files that an include names, in their order. `written` may end in a name with wildcards, or
/// be a folder. A configuration that has been copied from its server is looked for beside the input.
pub fn included(written: &str, sink: &Sink<'_>) -> Result<Vec<PathBuf>, Refusal> {
    let unread =
        |why: &str| Refusal::new(format!("the included file {written} is not read: {why}"));
    let folder = sink.input.mappable().and_then(Path::parent).filter(|_| sink.options.is_local);
    let folder = folder.ok_or_else(|| {
        unread("only a file on this machine can include others")
            .help("name the file by its path, or paste the other into it")
    })?;
    let parts: Vec<_> = Path::new(written.trim_start_matches('/')).iter().collect();
    let mut candidates = vec![folder.join(written), folder.join("..").join(written)];
    if written.starts_with('/') {
        // What lies beside the input is its own, and what this machine has there may not be.
        let beside = (0..parts.len()).map(|from| folder.join(PathBuf::from_iter(&parts[from..])));
        let has_wildcard = written.contains(['*', '?']);
        candidates =
            beside.take(parts.len() - usize::from(has_wildcard)).chain([written.into()]).collect();
    }
    let found = candidates.iter().find_map(|path| expand(path));
    found.ok_or_else(|| {
        unread("there is no such file").help("put it beside this one, or remove the line")
    })
}

/// `None` if there is no such file or folder.
fn expand(path: &Path) -> Option<Vec<PathBuf>> {
    let name = path.file_name()?.to_str()?;
    let (folder, wanted) = match path.parent() {
        Some(folder) if name.contains(['*', '?']) => (folder, name),
        _ if path.is_dir() => (path, "*"),
        _ => return path.is_file().then(|| vec![path.into()]),
    };
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let is_wanted = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !name.starts_with('.') && matches_wildcards(wanted, &name) && path.is_file()
    };
    let entries = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    let mut files: Vec<_> = entries.filter(is_wanted).collect();
    files.sort();
    Some(files)
}

fn matches_wildcards(pattern: &str, name: &str) -> bool {
    let expression = crate::perl::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
    carom_link::script::Pattern::new(&format!("^{expression}$"), false).is_ok_and(|pattern| {
        let mut steps_left = usize::MAX;
        pattern.matches(name.as_bytes(), &mut Default::default(), &mut steps_left) == Ok(true)
    })
}

/// Reads the files that an include names. What cannot be read is reported at `place`.
pub fn read_included(written: &str, place: &Place, depth: usize, sink: &mut Sink<'_>) -> Vec<File> {
    if depth >= INCLUDE_DEPTH_MAX {
        sink.fail(place.error(&format!(
            "includes are nested over {INCLUDE_DEPTH_MAX} deep; does a file include itself?"
        )));
        return Vec::new();
    }
    let paths = included(written, sink).unwrap_or_else(|refusal| {
        sink.refuse(place, refusal);
        Vec::new()
    });
    let mut files = Vec::new();
    for path in paths {
        let folder = sink.input.mappable().and_then(Path::parent);
        let name = folder.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(&path);
        let name = name.to_string_lossy();
        match File::other(&path, &name, sink) {
            _ if sink.stopped => break,
            Ok(file) => files.push(file),
            Err(cause) => {
                sink.refuse(place, Refusal::new(format!("cannot read {}: {cause}", path.display())))
            }
        }
    }
    files
}
