//! IIS's `web.config`: the rules and maps of URL Rewrite, and `httpRedirect`.

mod http_redirect;
mod rewrite;
mod xml;

use crate::{
    configuration::{self, File},
    ruleset::{Ruleset, unfit},
    sink::Sink,
    stream::Stream,
};
use carom_link::{Refusal, script::PathForm};
use std::io;
use xml::Element;

mod stage {
    /// Each use of a map has a stage of its own, from here on.
    pub const MAPS: u32 = 1;
    pub const RULES: u32 = 1_000_000;
    pub const HTTP_REDIRECTS: u32 = 2_000_000;
}

pub fn is_configuration(line: &str) -> bool {
    ["<system.webServer", "<rewrite>", "<rules>", "<rule ", "<rewriteMap", "<httpRedirect"]
        .iter()
        .any(|tag| line.contains(tag))
        && line.starts_with('<')
}

#[derive(Default)]
struct Found<'a> {
    rules: Vec<&'a Element>,
    maps: Vec<&'a Element>,
    /// Each with the path of its `<location>`.
    http_redirects: Vec<(&'a str, &'a Element)>,
}

pub fn read(stream: Stream<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    let file = File::main(stream, sink)?;
    let mut root = xml::parse(&file)?;
    read_sources(&mut root, sink);
    let mut found = Found::default();
    found.search(&root, "", sink);
    let mut ruleset = Ruleset::new(PathForm::Clean);
    rewrite::add(&found.rules, &found.maps, &mut ruleset, sink);
    // The deepest location decides.
    found.http_redirects.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
    let last_on = found.http_redirects.iter().rposition(|(_, it)| it.says("enabled", "true"));
    for (path, element) in found.http_redirects.into_iter().take(last_on.map_or(0, |last| last + 1))
    {
        http_redirect::add(path, element, &mut ruleset, sink);
    }
    ruleset.emit(sink);
    Ok(())
}

/// Puts in the place of each section with a `configSource` what that file has.
fn read_sources(element: &mut Element, sink: &mut Sink<'_>) {
    let is_ours = ["rewrite", "rules", "rewriteMaps", "httpRedirect"].contains(&&*element.name);
    let Some(source) = element.get("configSource").filter(|_| is_ours) else {
        return element.children.iter_mut().for_each(|child| read_sources(child, sink));
    };
    let source = source.replace('\\', "/");
    for file in configuration::read_included(&source, &element.place, 0, sink) {
        let section = xml::parse(&file).and_then(|mut root| {
            let section =
                root.children.pop().filter(|it| it.name == element.name && !has_source(it));
            section.ok_or_else(|| io::Error::other(format!("it has no whole <{}>", element.name)))
        });
        match section {
            Ok(section) => *element = section,
            Err(cause) => {
                sink.refuse(&element.place, Refusal::new(format!("cannot read {source}: {cause}")))
            }
        }
    }
}

fn has_source(element: &Element) -> bool {
    element.get("configSource").is_some() || element.children.iter().any(has_source)
}

impl<'a> Found<'a> {
    fn search(&mut self, parent: &'a Element, location: &'a str, sink: &mut Sink<'_>) {
        for element in &parent.children {
            match &*element.name {
                "location" => self.search(
                    element,
                    element.get("path").filter(|it| *it != ".").unwrap_or_default(),
                    sink,
                ),
                "configuration" | "system.webServer" | "rewrite" | "rules" | "rewriteMaps" => {
                    self.search(element, location, sink)
                }
                "rule" if element.says("enabled", "false") => {}
                "rule" if location.is_empty() => self.rules.push(element),
                "rule" => sink.refuse(&element.place, unfit("it stands in a <location>")),
                "globalRules" => sink
                    .refuse(&element.place, unfit("it reads a site's rules, and not the server's")),
                "outboundRules" => sink.refuse(
                    &element.place,
                    Refusal::warning(
                        "outboundRules are not followed, and may have changed some locations",
                    ),
                ),
                "rewriteMap" => self.maps.push(element),
                "httpRedirect" => self.http_redirects.push((location, element)),
                "httpErrors"
                    if element.all("error").any(|it| it.says("responseMode", "Redirect")) =>
                {
                    sink.refuse(
                        &element.place,
                        unfit("httpErrors makes a redirect of another answer"),
                    );
                }
                "remove" | "clear" if !location.is_empty() => {}
                "remove" | "clear" => self.remove(parent, element),
                name => sink.note_unread_directive(name),
            }
        }
    }

    /// `<remove>` takes back one earlier entry of its collection, and `<clear>` all of them.
    fn remove(&mut self, collection: &Element, removal: &Element) {
        let entries = match &*collection.name {
            "rules" => &mut self.rules,
            "rewriteMaps" => &mut self.maps,
            _ => return,
        };
        entries
            .retain(|entry| removal.name == "remove" && entry.get("name") != removal.get("name"));
    }
}
