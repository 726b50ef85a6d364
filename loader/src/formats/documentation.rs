//! The lists of documentation tools, which name source files and not URLs: Microsoft's
//! `.openpublishing.redirection.json`, and the text file of Sphinx's rediraffe.

use super::{
    document::{self, Node},
    each_line,
    words::{self, Token},
};
use crate::{columns::Field, lines::Lines, row::Row, sink::Sink};
use carom_link::Refusal;
use std::io;

const SOURCE_ENDINGS: [&str; 5] = [".rst", ".md", ".ipynb", ".yml", ".txt"];

fn without_ending(file: &str) -> Option<&str> {
    SOURCE_ENDINGS.iter().find_map(|ending| file.strip_suffix(ending))
}

/// A page's path is its file's without the ending, in any letter case.
pub fn read_microsoft(root: Node<'_>, sink: &mut Sink<'_>) {
    sink.summary.notes.push(
        "each source is its file's path from the repository's root, without the ending".into(),
    );
    for item in root.get("redirections").map(|list| list.items(sink)).unwrap_or_default() {
        let value = item.value();
        let members =
            ["source_path", "source_path_from_root", "redirect_url", "redirect_document_id"];
        let row = document::allow_only(&value, &members).and_then(|()| {
            let file = document::text(&value, "source_path_from_root")
                .or(document::text(&value, "source_path"))?;
            let page = without_ending(file).unwrap_or(file).trim_start_matches('/');
            let page = page
                .strip_suffix("index")
                .filter(|it| it.is_empty() || it.ends_with('/'))
                .unwrap_or(page);
            let destination = document::text(&value, "redirect_url")?;
            let is_beside = !destination.starts_with(['/', '.']) && !destination.contains("://");
            Ok((
                format!("/{}", page.replace('%', "%25")),
                format!("{}{destination}", if is_beside { "./" } else { "" }),
            ))
        });
        let line = item.place().number;
        match row {
            Ok((source, destination)) => {
                let cells = [
                    (Field::Source, &*source),
                    (Field::Destination, &destination),
                    (Field::IgnoreCase, "true"),
                    (Field::ForwardQuery, "true"),
                ];
                sink.row(line, &Row::of(&cells));
            }
            Err(refusal) => sink.link(line, Err(refusal)),
        }
    }
}

fn two_files(line: &str) -> Option<[String; 2]> {
    let [Token::Word(from), Token::Word(to)] =
        <[Token; 2]>::try_from(words::split(line, "").ok()?).ok()?
    else {
        return None;
    };
    let is_file = |name: &String| {
        without_ending(name).is_some() && !name.starts_with('/') && !name.contains("://")
    };
    (is_file(&from) && is_file(&to)).then_some([from, to])
}

pub fn is_rediraffe(line: &str) -> bool {
    two_files(line).is_some()
}

/// Sphinx makes `a/b.html` of `a/b.rst`.
pub fn read_rediraffe(lines: &mut Lines<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    sink.summary
        .notes
        .push("each file is taken for a page that ends in .html, at the site's root".into());
    each_line(lines, sink, |number, line, sink| {
        let files = two_files(line)
            .ok_or_else(|| Refusal::new("a line of rediraffe's list is two source files"))?;
        let [source, destination] = files.map(|file| {
            format!("/{}.html", without_ending(&file).unwrap_or_default().replace('%', "%25"))
        });
        sink.row(number, &Row::of(&[(Field::Source, &source), (Field::Destination, &destination)]));
        Ok(())
    })
}
