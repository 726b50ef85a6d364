//! The manual's links lead somewhere, and the flags that it names exist.

use crate::harness::Site;
use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

struct Page {
    path: PathBuf,
    prose: String,
    /// What stands in its fenced blocks, with continued lines joined.
    examples: String,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap();
        let parts = || text.split("```");
        let prose = parts().step_by(2).collect();
        let examples = parts().skip(1).step_by(2).collect::<String>().replace("\\\n", "");
        Self { path, prose, examples }
    }

    /// The file and the anchor of each link that stays in the project.
    fn links(&self) -> impl Iterator<Item = (PathBuf, &str)> {
        let targets = self.prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        targets.filter(|target| !target.contains("://")).map(|target| {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path =
                if file.is_empty() { self.path.clone() } else { self.path.with_file_name(file) };
            let missing = |_| panic!("{} links to {target}", self.path.display());
            (path.canonicalize().unwrap_or_else(missing), anchor)
        })
    }

    /// As GitHub makes them from the headings.
    fn anchors(&self) -> impl Iterator<Item = String> {
        self.prose.lines().filter(|line| line.starts_with('#')).map(|heading| {
            let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
            words.replace(|char: char| !char.is_alphanumeric() && !"-_".contains(char), "")
        })
    }

    /// Those that it gives to carom, or names by themselves.
    fn flags(&self) -> impl Iterator<Item = &str> {
        let spans = self.prose.split('`').skip(1).step_by(2);
        let named = spans.filter(|code| code.starts_with("--") || code.starts_with("carom "));
        let commands = self.examples.lines().filter_map(|line| {
            let (before, arguments) = line.split_once("carom ")?;
            // Ahead of a command stands nothing, or a variable.
            (before.is_empty() || before.starts_with("CAROM_")).then_some(arguments)
        });
        named.chain(commands).flat_map(flags_in)
    }
}

fn flags_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|char: char| !char.is_ascii_alphanumeric() && char != '-');
    words.filter(|word| word.starts_with("--") && word.len() > 2)
}

fn pages() -> Vec<Page> {
    let root = Path::new(ROOT).canonicalize().unwrap();
    let files = ["docs", "docs/guides"].map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let paths = files.into_iter().flatten().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    [root.join("README.md")].into_iter().chain(paths).map(Page::read).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = pages();
    for page in &pages {
        for (path, anchor) in page.links().filter(|(_, anchor)| !anchor.is_empty()) {
            let targets = pages.iter().filter(|target| target.path == path);
            let exists = targets.flat_map(Page::anchors).any(|found| found == anchor);
            assert!(exists, "{} links to {}#{anchor}", page.path.display(), path.display());
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let pages = pages();
    let (readme, others) = pages.split_first().unwrap();
    let listed: HashSet<_> = readme.links().map(|(path, _)| path).collect();
    for page in others {
        assert!(listed.contains(&page.path), "it lacks {}", page.path.display());
    }
}

#[test]
fn every_flag_is_one_that_carom_has() {
    let man_page = Site::new().run("man").ok().replace("\\-", "-").replace("\\fB", "");
    let known: HashSet<_> = flags_in(&man_page).collect();
    let pages = pages();
    let mut named = 0;
    for page in &pages {
        for flag in page.flags() {
            assert!(known.contains(flag), "{} names {flag}", page.path.display());
            named += 1;
        }
    }
    assert!(named > 100, "only {named} flags were found in the manual");
}
