//! Routes, limits and passwords: what is refused, and what a store gets back.

use carom_link::{
    Destination, Draft, Extras, HashingMemory, Key, PasswordHash, Preview, Routes,
    destination::Policy, signed::SigningKey,
};
use serde_json::{Value, json};

const URL: &str = "https://example.org/";

fn routes(json: Value) -> Result<Routes, String> {
    Routes::read(&json, &Policy::default()).map_err(|refusal| refusal.to_string())
}

fn when(conditions: Value) -> Value {
    json!([{"when": conditions, "long_url": URL}])
}

#[test]
fn a_refusal_names_the_place_in_the_routes() {
    let named = json!({"long_url": URL, "name": "a"});
    let instant = "2031-01-01T00:00:00Z";
    for (json, expected) in [
        (json!([1]), "routes[0]: it must be an object"),
        (json!([{}]), "routes[0]: it needs a long_url or a split"),
        (json!([{"long_url": URL, "split": []}]), "routes[0].split: a route has"),
        (json!([{"long_url": URL, "redirect_status": 410}]), "routes[0].long_url: a route that"),
        (json!([{"long_url": URL, "redirect_status": 404}]), "routes[0].redirect_status: "),
        (json!([{"split": [{"long_url": URL}]}]), "routes[0].split[0]: it needs a weight"),
        (json!([{"split": [{"long_url": URL, "weight": 0}]}]), "routes[0].split: it needs"),
        (json!([named, named]), "routes[1]: the name"),
        (json!(vec![json!({"long_url": URL}); 101]), "routes: it has 101 entries"),
        (when(json!({"country": ["GB", "UK"]})), "routes[0].when.country[1]: "),
        (when(json!({"language": "de_AT"})), "routes[0].when.language: "),
        (when(json!({"network": "10.0.0.0/33"})), "routes[0].when.network: "),
        (when(json!({"referrer": "https://a.example/"})), "routes[0].when.referrer: "),
        (when(json!({"device": []})), "routes[0].when.device: the list is empty"),
        (when(json!({"header": {"a b": true}})), "routes[0].when.header.\"a b\": "),
        (when(json!({"cookie": {"a": 1}})), "routes[0].when.cookie.a: "),
        (when(json!({"query": {"a": {"regex": "("}}})), "routes[0].when.query.a.regex: "),
        (when(json!({"from": instant, "until": instant})), "routes[0].when.until: "),
        (when(json!({"query": {"a": "x".repeat(33_000)}})), "routes: they take"),
    ] {
        let refusal = routes(json.clone()).unwrap_err();
        assert!(refusal.starts_with(expected), "{json:.200}: {refusal}");
    }
}

#[test]
fn expressions_are_counted_before_any_is_compiled() {
    let refusal = routes(when(json!({"query": {"a": vec![json!({"regex": "("}); 21]}})));
    assert!(refusal.unwrap_err().contains("20 regular expressions"));
}

#[test]
fn a_store_gets_back_what_it_was_given() {
    let extras = Extras {
        routes: routes(json!([
            {"when": {"query": {"q": [{"regex": "^a"}, false]}}, "long_url": " https://bücher.example/é "},
            {"when": {"country": "gb"}, "redirect_status": 451},
            {"split": [{"long_url": "/a", "weight": 1, "name": "a"}]},
        ]))
        .unwrap(),
        starts_at_ms: Some(0),
        expired_url: Some(Destination::stored("/over".into())),
        max_clicks: Some(u32::MAX),
        confirm: true,
        password: Some(PasswordHash::of("pass word").unwrap()),
        preview: Preview::read(&json!({"title": " T\n ", "image": URL})).unwrap(),
        replace_query: true,
        script: None,
        signing_keys: vec![SigningKey {
            number: 2,
            secret: "secret".into(),
            created_at_ms: 1,
            signs_from_ms: 3,
            is_active: true,
        }],
        last_key_number: 3,
        only_signs: true,
        ignores_case_itself: true,
        set: Some("site".into()),
    };
    assert_eq!(Extras::from_stored(&extras.to_stored().unwrap()), Ok(extras));
    assert_eq!(Extras::default().to_stored(), None);
}

#[test]
fn nothing_that_a_store_holds_is_read_as_a_plain_link() {
    for stored in ["", "{}", "[]", "null", r#"{"later": 1}"#, r#"{"password_hash": "x"}"#] {
        assert!(Extras::from_stored(stored).is_err(), "{stored}");
    }
}

#[test]
fn a_hash_depends_on_password_and_salt_and_is_never_printed() {
    let hash = PasswordHash::with_salt("right", &[1; 16]).unwrap();
    let memory = &mut HashingMemory::default();
    let found = ["wrong", "right", "wrong"].map(|guess| hash.is_of(guess.as_bytes(), memory));
    assert_eq!(found, [false, true, false]);
    assert_eq!(PasswordHash::with_salt("right", &[1; 16]).unwrap(), hash);
    assert_ne!(PasswordHash::with_salt("right", &[2; 16]).unwrap(), hash);
    assert_eq!(format!("{hash:?}"), "PasswordHash");
    let costly = hash.as_str().replace("m=19456", "m=4000000");
    assert!(PasswordHash::parse(&costly).unwrap_err().cause.contains("too costly"));
}

#[test]
fn clicks_are_counted_only_against_a_limit() {
    let draft = |max_clicks| Draft {
        key: Key::from_bytes("a"),
        destination: Destination::stored(URL.into()),
        extras: Extras { max_clicks, ..Extras::default() },
        spent_clicks: 1,
        ..Draft::default()
    };
    let mut limited = draft(Some(4)).check().unwrap();
    assert_eq!([2, u32::MAX, 1].map(|wanted| limited.spend_clicks(wanted)), [2, 1, 0]);
    assert!(limited.is_over(0));
    let mut free = draft(None).check().unwrap();
    assert_eq!((free.spend_clicks(7), free.spent_clicks), (7, 0));
}

#[test]
fn a_regex_rule_in_another_tools_spelling_is_refused() {
    let rule = |expression, destination: &str| {
        let key = Key::regex("", expression).unwrap();
        let destination = Destination::stored(destination.into());
        Draft { key, destination, ..Draft::default() }.check().map_err(|it| it.to_string())
    };
    for expression in ["^old/(.*)", "^(a|b)/", "(?i)^old$", "^([a-z]+)/x$", r"^\w+/a", "^[^/]+$"] {
        assert!(rule(expression, URL).unwrap_err().contains("write ^/"), "{expression}");
    }
    for expression in ["^/old", "^/?old", "old/(.*)", "^(a|/b)", "^a|b", "^.*a", "^(a)?/", "^"] {
        assert!(rule(expression, URL).is_ok(), "{expression}");
    }
    assert!(rule("^/(.*)", r"https://example.org/\1").unwrap_err().contains("write $1"));
}

#[test]
fn hashes_of_every_kind_and_size_are_checked_in_the_same_memory() {
    use argon2::{Algorithm::*, Argon2, Params, PasswordHasher, Version::*};
    let memory = &mut HashingMemory::default();
    for (algorithm, version, kib, lanes, bytes) in
        [(Argon2i, V0x10, 64, 1, 16), (Argon2id, V0x13, 256, 4, 32), (Argon2d, V0x13, 8, 1, 64)]
    {
        let params = Params::new(kib, 2, lanes, Some(bytes)).unwrap();
        let made = Argon2::new(algorithm, version, params).hash_password(b"right").unwrap();
        let hash = PasswordHash::parse(&made.to_string()).unwrap();
        assert!(!hash.is_of(b"wrong", memory) && hash.is_of(b"right", memory), "{made}");
    }
}
