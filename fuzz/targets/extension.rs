//! The evaluator, on any extension and on sound rules of any expression. Whatever a request says,
//! a location is fit for a header, and a rule's stays on its author's domain.
#![no_main]

use carom_fuzz::table_with;
use carom_link::{Draft, Expression, Key, destination::Policy, expression::Purpose};
use carom_table::{Lookups, Record, Status, Target, Visit};

const DESTINATIONS: [&str; 4] =
    ["https://safe.example$1", "https://$1.safe.example/${path}?${query}", "$1", "/$0"];

/// `None` if nothing redirects.
fn location(record: &Record<'_>, path: &[u8], header: &str) -> Option<Vec<u8>> {
    let table = table_with(record);
    let names = ["user-agent", "accept-language", "referer", "cookie", "x"];
    let visit = Visit {
        unix_ms: 1000,
        address: header.parse().ok(),
        country: Some(*b"GB"),
        headers: names.map(|name| (name.into(), header.into())).into(),
        ..Visit::default()
    };
    let mut lookups = Lookups::default();
    let lookup_id = lookups.ask(&table, Target { host: b"x", path, query: header.as_bytes() });
    let found = lookups.take(&table, lookup_id, &visit).ok()??;
    found.choice.iter().for_each(|choice| drop(choice.extension.preview()));
    let mut location = Vec::new();
    lookups.write_location(lookup_id, &found, &mut location);
    assert!(location.iter().all(u8::is_ascii_graphic));
    found.record.status.redirects().then_some(location)
}

fn any_extension(choice: u8, text: &str, header: &str) {
    let keys = [Key::new("", b"a", ""), Key::pattern("", "*"), Key::regex("", "(.)")];
    let key = keys[usize::from(choice) % keys.len()].clone().unwrap();
    let printable: Vec<_> =
        b"!1".iter().copied().chain(text.bytes().filter(u8::is_ascii_graphic)).collect();
    let record = Record {
        key: key.as_bytes(),
        destination: &printable,
        status: Status::Gone,
        forward_query: true,
        ..Record::default()
    };
    location(&record, b"a", header);
}

fn any_expression(choice: u8, text: &str, path: &str) -> Option<()> {
    let destination = DESTINATIONS[usize::from(choice) % DESTINATIONS.len()];
    let ignore_case = choice & 4 != 0;
    let draft = Draft {
        key: Key::regex("", text).ok()?,
        destination: Policy::already_checked().clean(destination).unwrap(),
        ignore_case,
        ..Draft::default()
    };
    let found =
        Record::with_link(&draft.check().ok()?, |record| location(record, path.as_bytes(), ""));
    if let Some(location) = &found {
        let base = url::Url::parse("https://safe.example/").unwrap();
        let url = base.join(str::from_utf8(location).unwrap()).ok()?;
        assert!(format!(".{}", url.host_str().unwrap()).ends_with(".safe.example"), "{url}");
    }
    // The index may spare an expression only the paths that it cannot match.
    let expression = Expression::new(&format!("(?:{text})"), Purpose::Rule { ignore_case }).ok()?;
    let mut scratch = Default::default();
    let matches =
        expression.matches(format!("/{path}").as_bytes(), &mut scratch, &mut 500_000).ok()?;
    let is_comparable = destination == "/$0" && !path.contains('%');
    if is_comparable && matches && scratch.group(0)?.start > 0 && !path.contains(['/', '\\']) {
        assert!(found.is_some(), "{text} has been passed over for {path}");
    }
    Some(())
}

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    let (choice, input) = input;
    let (text, request) = input.split_once('\n').unwrap_or((input, ""));
    if choice < 128 {
        any_extension(choice, text, request);
    } else {
        any_expression(choice, text, request);
    }
});
