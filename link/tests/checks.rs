//! What cannot become a link, and what becomes of it where a store holds it all the same.

use carom_link::{
    Destination, DomainSettings, Draft, Key, Link, Status,
    destination::{Policy, ordinary_host},
};

fn draft(key: &[u8], destination: &str) -> Draft {
    Draft {
        key: Key::from_bytes(key),
        destination: Destination::stored(destination.into()),
        ..Draft::default()
    }
}

#[test]
fn a_draft_is_checked_in_every_part() {
    for (draft, expected) in [
        (draft(b"a", "javascript:alert(1)"), "is never allowed"),
        (draft(b"a", "//bad.example/"), "is never allowed"),
        (draft(b"a", "/line\r\nbreak"), "is never allowed"),
        (draft(b"a", ""), "has no destination"),
        (draft(b"a", "${path}"), "is not a URL"),
        (Draft { suspended: Some(Status::Disabled), ..draft(b"a", "${path}") }, "is not a URL"),
        (draft(b"\x06takedown\x01example.org", "/x"), "the source is not"),
        (draft(b"a\x04", "/x"), "the source is not"),
        (draft(b"a\x02z\x02b", "/x"), "the source is not"),
        (draft(b"\x05*/*", "/x"), "the source is not"),
        (Draft { status: Status::Removed, ..draft(b"a", "/x") }, "the status is none"),
        (Draft { suspended: Some(Status::Found), ..draft(b"a", "/x") }, "the status is none"),
        (Draft { tags: vec!["a|b".into()], ..draft(b"a", "/x") }, "a tag cannot"),
    ] {
        let refusal = draft.clone().check().unwrap_err().to_string();
        assert!(refusal.contains(expected), "{draft:?}: {refusal}");
    }
}

#[test]
fn every_key_that_can_be_made_is_well_formed() {
    for key in [
        Key::new("", b"", ""),
        Key::new("Example.org", b"caf\xe9 %/", "b=%26%3D&a&=&c=1=2"),
        Key::pattern("*.example.org", "blog/:year/%2A/*"),
    ] {
        assert!(Draft { key: key.unwrap(), ..draft(b"", "/x") }.check().is_ok());
    }
}

#[test]
fn a_stored_link_that_is_unsafe_opens_blocked_until_it_has_another_destination() {
    let link = Link::stored(draft(b"a", "javascript:alert(1)"));
    assert_eq!((link.answer(), &*link.destination), (Status::Blocked, "javascript:alert(1)"));
    assert!(link.clone().edit(|draft| draft.suspended = None).is_err());
    let mended = link.edit(|draft| {
        draft.suspended = None;
        draft.destination = Policy::default().clean("/safe").unwrap();
    });
    assert_eq!(mended.unwrap().answer(), Status::Found);
    assert_eq!(Link::stored(draft(b"a", "tel:+1-555-0100")).answer(), Status::Found);
}

#[test]
fn a_domains_stored_settings_pass_their_checks_again() {
    let read = |json| serde_json::from_str::<DomainSettings>(json);
    assert!(read(r#"{"root_url": "mailto:a@example.org"}"#).is_ok());
    assert!(read(r#"{"root_url": "javascript:alert(1)"}"#).is_err());
}

#[test]
fn an_ordinary_host_is_the_one_that_a_browser_finds() {
    const PIECES: [&str; 21] = [
        "a", "Z", "0", "0x", "1", ".", ".", "-", "_", "xn--", "XN--", "com", ":", "@", "/", "\\",
        "?", "#", "%41", "é", "\t",
    ];
    let mut ordinary_count = 0;
    for number in 0..PIECES.len().pow(4) {
        let pieces = (0..4).map(|place| PIECES[number / PIECES.len().pow(place) % PIECES.len()]);
        let text = format!("https://{}", String::from_iter(pieces));
        let Some(host) = ordinary_host(&text) else { continue };
        let url = url::Url::parse(&text).expect(&text);
        assert_eq!((url.domain(), url.authority()), (Some(host), host), "{text}");
        let strict_authority = text["https://".len()..].split(['/', '?', '#']).next();
        assert_eq!(strict_authority, Some(host), "{text}");
        ordinary_count += 1;
    }
    assert!(ordinary_count > 1000);
    assert_eq!(ordinary_host("http://www.example.org/A?b"), Some("www.example.org"));
}
