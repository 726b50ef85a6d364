//! How long the dashboard's pages take on a large store, and what its index costs an import.

use crate::{
    api::{self, Api},
    chromium::Chromium,
    control::{self, KEY},
    lab::{self, Lab},
    process::{Process, free_address},
    results::{Results, Spread, Target},
    units::MIB,
};
use anyhow::Result;
use carom_table::clicks::{Batch, Click, DAY_MS};
use std::{collections::HashMap, ops::Range, time::Instant};

const PAGE_MS_MAX: f64 = 300.0;
const CLICKS_PER_LINK: u64 = 10;
/// The default period and the one that it is compared with then have all the clicks.
const DAYS: u64 = 60;
const BATCH_CLICKS: u64 = 50_000;
const TURNS: usize = 7;
const IMPORTS: u64 = 3;
const RARE_TITLE: &str = "ferny Österreich";
const AGENTS: [&str; 5] = [
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Mobile Safari/537.36",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:144.0) Gecko/20100101 Firefox/144.0",
    "curl/8",
];
const COUNTRIES: [&str; 10] = ["US", "DE", "IN", "BR", "GB", "FR", "JP", "CA", "NG", "AU"];
const REFERRERS: u64 = 500;
const CITIES: u64 = 2000;

/// From 0, by about Zipf's law with the exponent 0.95.
fn popular(count: u64, random: &mut fastrand::Rng) -> u64 {
    let rank = (random.f64() * ((count as f64 + 1.0).powf(0.05) - 1.0) + 1.0).powi(20);
    (rank as u64 - 1).min(count - 1)
}

/// One in ten links is a customer's, on its own domain. Those of a thousand others are among the rest.
fn import(lab: &Lab, admin: &Api, numbers: Range<u64>) -> Result<()> {
    admin.import("code,url,title,tags,owner,domain,created", numbers, |number| {
        let url = lab.urls[number as usize % lab.urls.len()].replace('"', "\"\"");
        let word = if number == lab.links / 3 { RARE_TITLE } else { "page" };
        let (owner, domain) = match number % 10 {
            1 => ("acme".into(), "acme.example"),
            2 => (format!("small-{}", number / 10 % 1000), ""),
            _ => ("admin".into(), ""),
        };
        let tag = fastrand::Rng::with_seed(number).u32(..20);
        format!(
            "{},\"{url}\",The {word} {number},tag-{tag},{owner},{domain},2020-01-01",
            api::code(number)
        )
    })
}

fn click(lab: &Lab, admin: &Api) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(17);
    let mut texts: Vec<String> = AGENTS.into_iter().chain(COUNTRIES).map(Into::into).collect();
    let first_referrer = texts.len() as u64;
    texts.extend((0..REFERRERS).map(|number| format!("site-{number}.example")));
    texts.extend((0..CITIES).map(|number| format!("City {number}")));
    let batches = (lab.links * CLICKS_PER_LINK).div_ceil(BATCH_CLICKS);
    let first_ms = api::now_ms() - DAYS * DAY_MS;
    let batch_ms = DAYS * DAY_MS / batches;
    for number in 0..batches {
        let mut places = HashMap::<u64, u32>::new();
        let mut keys = Vec::new();
        let click = |_| {
            // The popular ones are spread over the store.
            let link = popular(lab.links, &mut random) * 7919 % lab.links;
            let key = *places.entry(link).or_insert_with(|| {
                let domain = if link % 10 == 1 { "acme.example" } else { "" };
                let key = carom_table::Key::new(domain, api::code(link).as_bytes(), "");
                keys.push(key.expect("a plain code").as_bytes().to_vec());
                keys.len() as u32 - 1
            });
            let city = popular(CITIES, &mut random);
            let texts = [
                popular(AGENTS.len() as u64, &mut random),
                first_referrer + popular(REFERRERS, &mut random),
                AGENTS.len() as u64 + city % COUNTRIES.len() as u64,
                first_referrer + REFERRERS + city,
            ];
            let at_ms = first_ms + number * batch_ms + random.u64(..batch_ms);
            Click { at_ms, key, visitor: random.u32(..), texts: texts.map(|at| at as u32) }
        };
        let clicks = (0..BATCH_CLICKS).map(click).collect();
        let misses = vec![("go.example/none".into(), 1)];
        let batch = Batch {
            shipper: 1,
            number: number + 1,
            weight: 1,
            keys,
            texts: texts.clone(),
            clicks,
            misses,
        };
        admin.text("POST clicks", batch.encode())?;
    }
    Ok(())
}

/// Each with what it is, and a text that it has to show.
fn pages(lab: &Lab) -> Vec<(&'static str, String, &'static str)> {
    let top = api::code(0);
    let rare = api::code(lab.links / 3);
    let fixed = [
        ("The list", "", "The first 50"),
        ("A search for a rare word", "?q=%C3%B6sterreich", RARE_TITLE),
        ("A search for a word that no link has", "?q=quokka+parade", "No link matches"),
        ("A search for a rare word of five letters", "?q=ferny", RARE_TITLE),
        ("A search for a common word", "?q=page", "The first 50"),
        ("The list of a tag", "?tag=tag-3", "The first 50"),
        ("The list of a domain", "?domain=acme.example", "The first 50"),
        ("The disabled links", "?status=disabled", "No link matches"),
        ("The list by clicks", "?sort=total_clicks", "The first 50"),
        ("The list by title", "?sort=title", "The first 50"),
        ("The list by code", "?sort=short_code", "The first 50"),
        ("The list by destination", "?sort=long_url", "The first 50"),
        ("The overview of all", "overview", "United States"),
        ("The same for one country", "overview?country=DE", "Germany"),
        ("The same over a year", "overview?range=365d", "United States"),
        ("The overview of a tag", "overview?tag=tag-3", "United States"),
        ("The overview of a domain", "overview?domain=acme.example", "United States"),
        ("The overview of a small owner", "overview?owner=small-7", "Top links"),
        ("Rules", "rules", "There are no rules"),
        ("Tags", "tags", "tag-3"),
        ("A new link", "new", "Make the link"),
        ("Domains", "domains", "acme.example"),
        ("A domain", "domain?name=acme.example", "Settings"),
        ("Import", "import", "Preview"),
        ("Syncs", "syncs", "Nothing has been synced"),
        ("Export", "export", "Download"),
        ("Webhooks", "webhooks", "There are no webhooks"),
        ("API", "api", "Create a link"),
        ("Abuse", "abuse", "No report awaits"),
        ("Owners", "owners", "acme"),
        ("Keys", "keys", "yours, in use"),
        ("The audit trail", "audit", "import"),
        ("Engines", "engines", "No engine"),
    ];
    let mut all = Vec::from(fixed.map(|(name, page, text)| (name, page.to_owned(), text)));
    all.extend([
        ("A search for a pasted short URL", format!("?q=https://go.example/{rare}"), RARE_TITLE),
        ("The most clicked link", format!("link?code={top}"), "United States"),
        (
            "The same for one referrer",
            format!("link?code={top}&referrer=site-1.example"),
            "United States",
        ),
        ("Its visits", format!("link?code={top}&tab=visits"), "Show more"),
        ("Its settings", format!("link?code={top}&tab=settings"), "Discard changes"),
    ]);
    all
}

/// The seconds and the seconds of CPU that each of some imports takes. With `is_indexed`, that
/// includes the search which then waits for the index.
fn time_imports(lab: &Lab, control: &Process, first: u64, is_indexed: bool) -> Result<[Spread; 2]> {
    let admin = Api::admin(control.address);
    let rows = lab.links / 20;
    let mut walls = Vec::new();
    let mut cpus = Vec::new();
    for start in (0..IMPORTS).map(|turn| first + turn * rows) {
        let began = Instant::now();
        let cpu = control.cpu("")?;
        import(lab, &admin, start..start + rows)?;
        if is_indexed {
            admin.text("GET links?q=zyzzyva", ())?;
        }
        walls.push(began.elapsed().as_secs_f64());
        cpus.push(control.cpu("")?.saturating_sub(cpu).as_secs_f64());
    }
    Ok([walls, cpus].map(Spread::of))
}

pub fn on_a_large_store(lab: &Lab, results: &mut Results) -> Result<()> {
    lab::pin(&[lab.server_cpu, lab.client_cpu])?;
    let control = control::start(
        lab,
        &lab.carom,
        "dashboard",
        free_address()?,
        &["--public-url", "https://go.example"],
    )?;
    let admin = Api::admin(control.address);
    let earlier = lab.links - IMPORTS * (lab.links / 20);
    import(lab, &admin, 0..earlier)?;
    let without_index = time_imports(lab, &control, earlier, false)?;
    click(lab, &admin)?;

    let title =
        format!("The dashboard on {} links with {} clicks", lab.links, lab.links * CLICKS_PER_LINK);
    results.heading(&title);
    let browser = Chromium::signed_in(lab, control.address, KEY)?;
    let began = Instant::now();
    browser.open("?q=zyzzyva", "No link matches")?;
    results.figure(
        "Seconds from the first sign-in until a search answers",
        format!("{:.1}", began.elapsed().as_secs_f64()),
    );
    browser.open("overview?range=365d", "Top links")?;
    browser.open("?sort=total_clicks", "The first 50")?;
    results.figure("Until all pages are quick", format!("{:.1}", began.elapsed().as_secs_f64()));

    let mut rows = Vec::new();
    let mut slowest = ("", Spread::of([0.0]));
    for (name, page, text) in pages(lab) {
        let time =
            |_| browser.open("nonsense", "no such page").and_then(|_| browser.open(&page, text));
        let spread = Spread::of(
            (0..if lab.quick { 1 } else { TURNS }).map(time).collect::<Result<Vec<_>>>()?,
        );
        rows.push(vec![name.to_owned(), spread.to_string()]);
        if spread.median > slowest.1.median {
            slowest = (name, spread);
        }
    }
    results.table(&title, &["Page", "ms until it is drawn"], rows);
    results.target(
        &format!("The slowest page, ms ({})", slowest.0),
        slowest.1,
        Target::AtMost(PAGE_MS_MAX),
    );
    results.figure("Control's highest resident memory, MiB", control.peak_memory_bytes()? / MIB);
    drop(browser);

    let with_index = time_imports(lab, &control, lab.links, true)?;
    for (name, [wall, cpu]) in [("without the index", without_index), ("with it", with_index)] {
        results.figure(
            &format!("Seconds to import {} links {name}", lab.links / 20),
            format!("{wall}, and of CPU {cpu}"),
        );
    }
    lab::pin(&[lab.client_cpu])
}
