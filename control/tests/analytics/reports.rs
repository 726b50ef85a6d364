//! Rollups and reports.

use crate::sink::{NOW_MS, Sink, Visit, link};
use carom_control::analytics::{
    Dimension,
    report::{Asked, Granularity, Report},
};
use carom_table::clicks::DAY_MS;

/// Each click is a time and a referrer.
fn counted(clicks: impl Iterator<Item = (u64, String)>) -> Sink {
    let sink = Sink::new();
    sink.count(clicks.map(|(at_ms, referrer)| Visit { at_ms, referrer, ..Visit::to(1) }));
    sink
}

fn report(sink: &Sink, [tz, from, to]: [&str; 3], granularity: Granularity) -> Report {
    let asked = Asked {
        tz: Some(tz.into()),
        from: Some(from.into()),
        to: Some(to.into()),
        granularity: Some(granularity),
        group_by: Some(Dimension::Country),
    };
    sink.embedded.report(link(1), 0, &asked, NOW_MS).unwrap()
}

#[test]
fn days_and_hours_are_the_callers_own() {
    // One a minute from 2031-03-28 to 2031-04-09.
    let sink =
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
        let total: u64 = minutes.iter().sum();
        let days = report(&sink, asked, Granularity::Day);
        assert_eq!(days.series[0].time, first);
        assert_eq!(Vec::from_iter(days.series.iter().map(|day| day.clicks)), minutes);
        assert_eq!(Vec::from_iter(days.daily_clicks.iter().map(|day| day.clicks)), minutes);
        let from_britain = days.series.iter().map(|day| day.groups.as_ref().unwrap()["GB"]);
        assert_eq!(Vec::from_iter(from_britain), minutes);
        assert_eq!(days.total_clicks, total);
        assert_eq!(days.country_distribution["GB"], total);

        let hours = report(&sink, asked, Granularity::Hour);
        assert_eq!(hours.series.iter().map(|hour| hour.clicks).sum::<u64>(), total);
    }
    let minutes =
        report(&sink, ["UTC", "2031-03-29T10:00:00Z", "2031-03-29T10:05:00Z"], Granularity::Minute);
    assert!(minutes.series.iter().map(|minute| minute.clicks).eq([1; 5]));
}

#[test]
fn endless_referrers_leave_the_frequent_one_and_a_sum() {
    let sink = counted((0..5000).map(|at| {
        (NOW_MS - at, if at % 10 == 0 { "big.example".into() } else { format!("{at}.example") })
    }));
    let referrers = report(&sink, ["", "", ""], Granularity::Day).referrer_distribution;
    assert_eq!(
        (referrers.len(), referrers["big.example"], referrers.values().sum::<u64>()),
        (100, 500, 5000)
    );
}
