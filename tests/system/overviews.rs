//! The clicks of many links together, against a plain count of what was sent.

use crate::harness::{FIREFOX, Site, now_ms};
use carom_table::clicks::{Batch, Click, ClickedKey, DAY_MS};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// More than are summed link by link, and than are read with no index.
const LINKS: u32 = 5200;
const DAYS: u64 = 20;
const COUNTRIES: [&str; 3] = ["DE", "JP", "BR"];
const REFERRERS: [&str; 2] = ["news.example", "mail.example"];
const VARIANTS: [&str; 2] = ["a", "b"];

struct Sent {
    link: u32,
    at_ms: u64,
    is_bot: bool,
    country: usize,
    referrer: usize,
    /// Only link 0 has a split.
    variant: usize,
}

fn made_up(count: usize, now_ms: u64, random: &mut fastrand::Rng) -> Vec<Sent> {
    let click = |_| Sent {
        link: (random.f64().powi(4) * f64::from(LINKS)) as u32,
        at_ms: now_ms - random.u64(..DAYS * DAY_MS),
        is_bot: random.u32(..10) == 0,
        country: random.usize(..COUNTRIES.len()),
        referrer: random.usize(..REFERRERS.len()),
        variant: random.usize(..VARIANTS.len()),
    };
    (0..count).map(click).collect()
}

fn batch(number: u64, sent: &[Sent]) -> Batch {
    let mut keys: Vec<Vec<u8>> = (0..LINKS).map(|link| format!("c{link}").into()).collect();
    for variant in VARIANTS {
        let mut key = Vec::new();
        ClickedKey { key: b"c0", route: b"1", variant: variant.as_bytes() }.encode(&mut key);
        keys.push(key);
    }
    let texts = [FIREFOX, "curl/8", ""].into_iter().chain(COUNTRIES).chain(REFERRERS);
    let click = |it: &Sent| Click {
        at_ms: it.at_ms,
        key: if it.link == 0 { LINKS + it.variant as u32 } else { it.link },
        visitor: 1,
        texts: [it.is_bot.into(), 6 + it.referrer as u32, 3 + it.country as u32, 2],
    };
    let clicks = sent.iter().map(click).collect();
    Batch {
        shipper: 1,
        number,
        weight: 1,
        keys,
        texts: texts.map(Into::into).collect(),
        clicks,
        misses: Vec::new(),
    }
}

fn counted<'a>(values: impl Iterator<Item = &'a str>) -> Value {
    let mut counts = BTreeMap::<_, u64>::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    json!(counts)
}

fn check(site: &Site, sent: &[Sent], now_ms: u64) {
    type Wanted = fn(&Sent) -> bool;
    let cases: [(&str, Wanted); 8] = [
        ("overview?", |_| true),
        ("overview?tag=even", |it| it.link % 2 == 0),
        ("overview?tag=even&country=JP&referrer=mail.example", |it| {
            it.link % 2 == 0 && (it.country, it.referrer) == (1, 1)
        }),
        ("overview?owner=ann", |it| it.link % 100 == 1),
        ("overview?owner=ann&country=DE", |it| it.link % 100 == 1 && it.country == 0),
        ("overview?country=XX", |_| false),
        ("links/c0/overview?variant=1/b", |it| (it.link, it.variant) == (0, 1)),
        ("links/c5000/overview?referrer=news.example", |it| (it.link, it.referrer) == (5000, 0)),
    ];
    // Both ends are within a UTC day, on a quarter of an hour.
    let today_ms = now_ms / DAY_MS * DAY_MS;
    let range = today_ms - 18 * DAY_MS + DAY_MS / 32..today_ms - DAY_MS / 4;
    let [from, to] = [range.start, range.end]
        .map(|at_ms| jiff::Timestamp::from_millisecond(at_ms as i64).unwrap());
    for (path, holds) in cases {
        let overview = site.api().get(&format!("{path}&from={from}&to={to}"));
        let wanted = sent.iter().filter(|it| holds(it) && range.contains(&it.at_ms));
        let (bots, people): (Vec<_>, Vec<_>) = wanted.partition(|it| it.is_bot);
        assert_eq!(
            [&overview["clicks"], &overview["bot_clicks"]],
            [people.len(), bots.len()],
            "{path}"
        );
        let shown = &overview["distributions"];
        assert_eq!(
            shown["country"],
            counted(people.iter().map(|it| COUNTRIES[it.country])),
            "{path}"
        );
        assert_eq!(
            shown["referrer"],
            counted(people.iter().map(|it| REFERRERS[it.referrer])),
            "{path}"
        );
        let variants = people.iter().filter(|it| it.link == 0).map(|it| ["1/a", "1/b"][it.variant]);
        assert_eq!(shown["variant"], counted(variants), "{path}");
        let on_second_day =
            people.iter().filter(|it| it.at_ms / DAY_MS == range.start / DAY_MS + 1);
        assert_eq!(overview["series"][1]["clicks"], on_second_day.count(), "{path}");
        let mut by_link = vec![0u64; LINKS as usize];
        for click in &people {
            by_link[click.link as usize] += 1;
        }
        by_link.sort_unstable();
        let most: Vec<_> =
            by_link.into_iter().rev().take(10).filter(|clicks| *clicks > 0).collect();
        let top = overview["top_links"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["clicks"].as_u64().unwrap());
        assert_eq!(Vec::from_iter(top), most, "{path}");
    }
}

#[test]
fn overviews_count_just_the_clicks_that_are_asked_for() {
    let site = Site::new();
    let control = site.control("--event-bytes-max 0");
    let row = |link| {
        let tag = if link % 2 == 0 { "even" } else { "" };
        let owner = if link % 100 == 1 { "ann" } else { "" };
        format!("c{link},https://example.org/,{tag},{owner},2020-01-01\n")
    };
    site.api().expect(
        200,
        "POST import",
        format!("code,url,tags,owner,created\n{}", String::from_iter((0..LINKS).map(row))),
    );
    let now_ms = now_ms();
    let mut random = fastrand::Rng::with_seed(5);
    // So many are written to files, and the next stay staged.
    let mut sent = made_up(250_000, now_ms, &mut random);
    site.ship(&batch(1, &sent));
    assert!(site.path("carom-data/control/events").read_dir().unwrap().count() > DAYS as usize);
    check(&site, &sent, now_ms);
    sent.extend(made_up(5000, now_ms, &mut random));
    site.ship(&batch(2, &sent[250_000..]));
    site.api().expect(200, "DELETE data?code=c2", "");
    site.api().expect(204, "DELETE links/c4", "");
    site.api().expect(204, "DELETE links/c6", "");
    site.api().expect(
        201,
        "POST links",
        json!({"custom_alias": "c6", "long_url": "https://example.org/", "tags": ["even"]}),
    );
    sent.retain(|it| ![2, 4, 6].contains(&it.link));
    check(&site, &sent, now_ms);

    drop(control);
    let _control = site.control("--raw-click-days 5");
    let all = site.api().get("overview?from=2020-01-01");
    let people = sent.iter().filter(|it| !it.is_bot);
    assert_eq!(
        (&all["clicks"], &all["known_from"]),
        (&json!(people.clone().count()), &Value::Null)
    );
    let filtered = site.api().get("overview?from=2020-01-01&country=DE");
    let known_ms = filtered["known_from"]
        .as_str()
        .unwrap()
        .parse::<jiff::Timestamp>()
        .unwrap()
        .as_millisecond();
    assert_eq!(
        filtered["clicks"],
        people.filter(|it| it.country == 0 && it.at_ms >= known_ms as u64).count()
    );
}

fn one_click(number: u64, code: &str, at_ms: u64) -> Batch {
    let click = Click { at_ms, key: 0, visitor: 1, texts: [0, 1, 2, 1] };
    let texts = vec![FIREFOX.into(), String::new(), "DE".into()];
    Batch {
        shipper: 1,
        number,
        weight: 1,
        keys: vec![code.into()],
        texts,
        clicks: vec![click],
        misses: Vec::new(),
    }
}

#[test]
fn a_link_that_is_made_after_a_restore_gets_no_clicks_of_one_that_was_lost() {
    let site = Site::new();
    let _control = site.control("");
    let bob = site.user("bob", "editor");
    site.cli("backup backup.file").ok();
    site.user("ann", "editor").alias(201, "anns");
    site.ship(&one_click(1, "anns", now_ms()));
    assert_eq!(site.api().get("overview?country=DE")["clicks"], 1);
    site.cli("restore backup.file").ok();
    bob.expect(200, "POST import", "code,url,created\nbobs,https://example.org/,2020-01-01\n");
    assert_eq!(bob.get("overview?country=DE")["clicks"], 0);
    assert_eq!(bob.get("links/bobs/visits")["visits"], json!([]));
    assert_eq!(site.api().column("links", "short_code"), json!(["bobs"]));
}

#[test]
fn a_filter_says_that_it_knows_nothing_of_the_days_on_which_no_raw_clicks_were_kept() {
    let site = Site::new();
    let control = site.control("--raw-click-days 0");
    site.api().expect(200, "POST import", "code,url,created\na,https://example.org/,2020-01-01\n");
    let now_ms = now_ms();
    site.ship(&one_click(1, "a", now_ms - 3 * DAY_MS));
    drop(control);
    let _control = site.control("");
    site.ship(&one_click(2, "a", now_ms));
    let filtered = site.api().get("overview?country=DE");
    let known_from =
        jiff::Timestamp::from_millisecond(((now_ms / DAY_MS - 2) * DAY_MS) as i64).unwrap();
    assert_eq!(
        (&filtered["clicks"], &filtered["known_from"]),
        (&json!(1), &json!(known_from.to_string()))
    );
    assert_eq!(site.api().get("overview")["clicks"], 2);
}
