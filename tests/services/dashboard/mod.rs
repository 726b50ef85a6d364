//! The dashboard in a real browser. Each kind of work is done with a mouse, by touch on a phone and by
//! keyboard alone, and is judged by what the engine then answers.

mod administering;
mod clicks;
mod files;
mod forms;
mod links;
mod pages;
mod settings;

use crate::{
    browser::{Browser, Manner},
    harness::{Api, FIREFOX, KEY, Site, now_ms},
};
use carom_table::clicks::{Batch, Click, DAY_MS};

const MARKUP: &str = "<img/src=x/onerror=alert(1)>";
const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1";

pub fn sign_in(browser: &Browser, key: &str) {
    browser.open("");
    browser.types("API key", &format!("{key}\n"));
    browser.sees("Their clicks");
    browser.settle();
}

/// With a control that has these flags, an engine, and an admin who is signed in.
fn session(manner: Manner, flags: &str, work: impl FnOnce(&Site, &Api, &Browser)) {
    let site = Site::new();
    let (api, _servers) = site.both(flags);
    let browser = Browser::new(&site, manner);
    sign_in(&browser, KEY);
    work(&site, &api, &browser);
    assert_eq!(browser.faults(), [""; 0]);
}

fn in_every_manner(flags: &str, work: impl Fn(&Site, &Api, &Browser)) {
    for manner in Manner::ALL {
        session(manner, flags, &work);
    }
}

/// Two months of made-up clicks on these keys, with more of them lately.
fn made_up_clicks(keys: Vec<Vec<u8>>, referrer: &str) -> Batch {
    let windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36";
    let agents = [IPHONE, windows, FIREFOX, "curl/8"];
    let referrers = ["news.example", "", "social.example", referrer];
    let texts =
        [agents, referrers, ["US", "DE", "IN", "BR"], ["Chicago", "Köln", "Pune", "São Paulo"]];
    let now_ms = now_ms();
    let mut random = fastrand::Rng::with_seed(1);
    let click = |_| {
        let mut skewed = |count: u64| random.u64(..count).min(random.u64(..count));
        let place = skewed(4);
        Click {
            at_ms: now_ms - skewed(60 * DAY_MS),
            key: skewed(keys.len() as u64) as u32,
            visitor: skewed(3000) as u32,
            texts: [skewed(4), 4 + skewed(4), 8 + place, 12 + place].map(|at| at as u32),
        }
    };
    let clicks = (0..20_000).map(click).collect();
    let misses = vec![("go.example/sprnig".into(), 41), (format!("go.example/{MARKUP}"), 17)];
    Batch {
        shipper: 1,
        number: 1,
        weight: 1,
        keys,
        texts: texts.concat().into_iter().map(Into::into).collect(),
        clicks,
        misses,
    }
}
