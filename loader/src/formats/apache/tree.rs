//! A folder, with every `.htaccess` in it and below it.

use super::{scope::Server, site, syntax};
use crate::{configuration::File, sink::Sink};
use std::{fs, io, path::Path};

const DEPTH_MAX: usize = 64;

pub fn read(root: &Path, sink: &mut Sink<'_>) -> io::Result<()> {
    let mut files = Vec::new();
    let mut waiting = vec![String::from("/")];
    while let Some(folder) = waiting.pop() {
        let on_disk = root.join(&folder[1..]);
        let in_folder =
            |cause: io::Error| io::Error::other(format!("{}: {cause}", on_disk.display()));
        let mut entries = fs::read_dir(&on_disk)
            .and_then(|it| it.collect::<io::Result<Vec<_>>>())
            .map_err(in_folder)?;
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.file_name()));
        for entry in entries {
            let name = entry.file_name();
            let path = entry.path();
            if name == ".htaccess" {
                let file = File::other(&path, &format!("{}.htaccess", &folder[1..]), sink)
                    .map_err(|cause| io::Error::other(format!("{}: {cause}", path.display())))?;
                files.push((folder.clone(), syntax::parse(&file, sink)));
            } else if name != ".git" && path.is_dir() && !leads_upwards(&entry, &on_disk)? {
                let name = name.to_str().filter(|_| folder.matches('/').count() < DEPTH_MAX);
                let name = name.ok_or_else(|| {
                    in_folder(io::Error::other(
                        "a folder in it is too deep, or its name is not UTF-8",
                    ))
                })?;
                waiting.push(format!("{folder}{name}/"));
            }
        }
    }
    if files.is_empty() {
        return Err(io::Error::other("it is a folder, and has no .htaccess in it or below it"));
    }
    sink.summary.notes.push(format!("folders with an .htaccess: {}", files.len()));
    let server = Server::of_directories(files, false, sink);
    site::compile(&server, sink).emit(sink);
    Ok(())
}

/// Apache follows symbolic links. One to a folder above it would never end.
fn leads_upwards(entry: &fs::DirEntry, folder: &Path) -> io::Result<bool> {
    if !entry.file_type()?.is_symlink() {
        return Ok(false);
    }
    let target = entry.path().canonicalize()?;
    Ok(folder.ancestors().flat_map(Path::canonicalize).any(|above| above.starts_with(&target)))
}
