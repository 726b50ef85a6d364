//! Rollups and reports, with made-up times.

use carom_control::analytics::{
    Analytics, Dimension, LinkId, agents,
    report::{Asked, Granularity, Report},
};
use carom_table::clicks::{Batch, Click, DAY_MS};

const LINK: LinkId = LinkId { id: 1, created_at_ms: 0 };
const NOW_MS: u64 = 1_940_000_000_000;
const BROWSERS: [(&str, &str); 14] = [
    (
        "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36",
        "Chrome Windows Desktop",
    ),
    (
        "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36 Edg/141.0.0.0",
        "Edge Windows Desktop",
    ),
    (
        "Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:144.0) Gecko/20100101 Firefox/144.0",
        "Firefox Mac OS X Desktop",
    ),
    (
        "Mozilla/5.0 (X11; CrOS x86_64 14541.0.0) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36",
        "Chrome Chrome OS Desktop",
    ),
    (
        "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1",
        "Mobile Safari iOS Mobile",
    ),
    (
        "Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) CriOS/141.0.7390.41 Mobile/15E148 Safari/604.1",
        "Chrome Mobile iOS iOS Tablet",
    ),
    (
        "Mozilla/5.0 (Linux; Android 14; SM-S918B) AppleWebKit/537.36 (KHTML, like Gecko) SamsungBrowser/26.0 Chrome/122.0.0.0 Mobile Safari/537.36",
        "Samsung Internet Android Mobile",
    ),
    (
        "Mozilla/5.0 (Linux; Android 12; CUBOT X30) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Mobile Safari/537.36",
        "Chrome Mobile Android Mobile",
    ),
    (
        "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 Instagram 330.0.0.20.92 (iPhone15,2; iOS 17_4; en_US)",
        "Instagram iOS Mobile",
    ),
    (
        "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 [FBAN/FBIOS;FBAV/460.0.0.38.106;FBDV/iPhone15,2]",
        "Facebook iOS Mobile",
    ),
    (
        "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) GSA/315.0.630091404 Mobile/15E148 Safari/604.1",
        "Google iOS Mobile",
    ),
    (
        "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/128.0.0.0 YaBrowser/24.10.0.0 Safari/537.36",
        "Yandex Browser Windows Desktop",
    ),
    (
        "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 (KHTML, like Gecko) Version/4.0 Chrome/130.0.0.0 Mobile DuckDuckGo/5 Safari/537.36",
        "DuckDuckGo Mobile Android Mobile",
    ),
    ("Mozilla/5.0 (compatible; MSIE 10.0; Windows NT 6.1; Trident/6.0)", "IE Windows Desktop"),
];

#[test]
fn ordinary_browsers_are_no_bots() {
    for (text, names) in BROWSERS {
        assert_eq!(agents::classify(text).names.join(" "), names, "{text}");
    }
}

/// Each click is a time and a referrer.
fn counted(clicks: impl Iterator<Item = (u64, String)>) -> (Analytics, tempfile::TempDir) {
    let directory = tempfile::tempdir().unwrap();
    let mut batch = Batch {
        number: 1,
        weight: 1,
        keys: vec![Vec::new()],
        texts: vec![BROWSERS[0].0.into(), "GB".into()],
        ..Batch::default()
    };
    for (at_ms, referrer) in clicks {
        batch.clicks.push(Click {
            at_ms,
            key: 0,
            visitor: at_ms as u32,
            texts: [0, batch.texts.len() as u32, 1, 1],
        });
        batch.texts.push(referrer);
    }
    let analytics = Analytics::open(directory.path()).unwrap();
    analytics.ingest(&[batch], NOW_MS, true, |_| Ok(vec![Some(LINK)])).unwrap();
    (analytics, directory)
}

fn report(analytics: &Analytics, [tz, from, to]: [&str; 3], granularity: Granularity) -> Report {
    let asked = Asked {
        tz: Some(tz.into()),
        from: Some(from.into()),
        to: Some(to.into()),
        granularity: Some(granularity),
        group_by: Some(Dimension::Country),
    };
    analytics.report(LINK, 0, &asked, NOW_MS).unwrap()
}

#[test]
fn days_and_hours_are_the_callers_own() {
    // One a minute from 2031-03-28 to 2031-04-09.
    let (analytics, _directory) =
        counted((0..12 * 1440).map(|minute| (22_366 * DAY_MS + minute * 60_000, String::new())));
    for (asked, first, minutes) in [
        (
            ["Europe/London", "2031-03-29", "2031-03-31"],
            "2031-03-29T00:00:00+00:00",
            [1440, 1380, 1440],
        ),
        (["Asia/Kolkata", "2031-03-29", "2031-03-31"], "2031-03-29T00:00:00+05:30", [1440; 3]),
        (
            ["Australia/Lord_Howe", "2031-04-05", "2031-04-07"],
            "2031-04-05T00:00:00+11:00",
            [1440, 1470, 1440],
        ),
        (
            [" 05:45", "2031-03-28", "2031-03-30"],
            "2031-03-28T00:00:00+05:45",
            [1440 - 345, 1440, 1440],
        ),
    ] {
        let (days, hours, total) = (
            report(&analytics, asked, Granularity::Day),
            report(&analytics, asked, Granularity::Hour),
            minutes.iter().sum::<u64>(),
        );
        assert_eq!(
            (&*days.series[0].time, days.series.iter().map(|day| day.clicks).collect::<Vec<_>>()),
            (first, minutes.into())
        );
        assert!(
            days.daily_clicks.iter().map(|day| day.clicks).eq(minutes)
                && days.series.iter().map(|day| day.groups.as_ref().unwrap()["GB"]).eq(minutes)
        );
        assert_eq!(
            [
                days.total_clicks,
                days.country_distribution["GB"],
                hours.series.iter().map(|hour| hour.clicks).sum()
            ],
            [total; 3]
        );
    }
    let minutes = report(
        &analytics,
        ["UTC", "2031-03-29T10:00:00Z", "2031-03-29T10:05:00Z"],
        Granularity::Minute,
    );
    assert!(minutes.series.iter().map(|minute| minute.clicks).eq([1; 5]));
}

#[test]
fn endless_referrers_leave_the_frequent_one_and_a_sum() {
    let (analytics, _directory) = counted((0..5000).map(|at| {
        (NOW_MS - at, if at % 10 == 0 { "big.example".into() } else { format!("{at}.example") })
    }));
    let referrers = report(&analytics, ["", "", ""], Granularity::Day).referrer_distribution;
    assert_eq!(
        (referrers.len(), referrers["big.example"], referrers.values().sum::<u64>()),
        (100, 500, 5000)
    );
}

#[test]
fn raw_events_and_rollups_are_kept_for_their_own_times() {
    let (analytics, _directory) =
        counted([0, 10, 100].into_iter().map(|days| (NOW_MS - days * DAY_MS, String::new())));
    analytics.upkeep(NOW_MS + 3_600_000, 5, 50).unwrap();
    let mut raw = Vec::new();
    let keep = |row: carom_control::analytics::Row| {
        raw.push(row.numbers[1] as u64);
        Ok(())
    };
    analytics.each_event(&[LINK], keep).unwrap();
    assert_eq!(
        (raw, report(&analytics, ["", "", ""], Granularity::Day).total_clicks),
        (vec![NOW_MS], 2)
    );
    let [today, tomorrow] = [0, DAY_MS].map(|later| analytics.salts(NOW_MS + later).unwrap());
    assert!(today[24..] == tomorrow[..24] && today[8..24] != today[32..]);
}
