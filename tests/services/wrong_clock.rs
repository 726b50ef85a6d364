//! Clicks, while libfaketime puts control's wall clock far ahead.

use crate::harness::{FIREFOX, Site, eventually, now_ms};
use carom_table::clicks::{Batch, Click, DAY_MS};
use std::fs;

const AHEAD_DAYS: u64 = 1100;

fn set_clock(site: &Site, ahead_days: u64) {
    site.write("clock.new", format!("+{ahead_days}d"));
    fs::rename(site.path("clock.new"), site.path("clock")).unwrap();
}

/// Sends one click on the link `a` from an engine whose clock is this far ahead.
fn ship(site: &Site, number: u64, ahead_days: u64) -> u16 {
    let at_ms = now_ms() + ahead_days * DAY_MS;
    let batch = Batch {
        shipper: 1,
        number,
        weight: 1,
        keys: vec!["a".into()],
        texts: vec![FIREFOX.into(), String::new()],
        clicks: vec![Click { at_ms, key: 0, visitor: 1, texts: [0, 1, 1, 1] }],
        misses: Vec::new(),
    };
    site.api().try_send("POST clicks", batch.encode()).unwrap().status
}

#[test]
fn a_jump_of_controls_clock_neither_drops_nor_misdates_clicks() {
    let mut site = Site::new();
    set_clock(&site, 0);
    site.variables.extend([
        ("LD_PRELOAD", "/usr/$LIB/faketime/libfaketimeMT.so.1".into()),
        ("FAKETIME_TIMESTAMP_FILE", site.path("clock").display().to_string()),
        ("FAKETIME_NO_CACHE", "1".into()),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
    ]);
    // With this retention, upkeep runs every second.
    let control = site.control("--feed-retention-s 1");
    let api = site.api();
    let recent_clicks = || {
        let report = api.get("links/a/analytics?granularity=hour");
        let hours = report["series"].as_array().unwrap();
        hours.iter().map(|hour| hour["clicks"].as_u64().unwrap()).sum::<u64>()
    };
    api.alias(201, "a");
    assert_eq!(ship(&site, 1, 0), 204);

    set_clock(&site, AHEAD_DAYS);
    eventually("upkeep", || control.log().contains("hours ahead"));
    assert_eq!([ship(&site, 2, 0), ship(&site, 3, AHEAD_DAYS)], [204, 503]);
    assert_eq!(recent_clicks(), 2);

    set_clock(&site, 0);
    assert_eq!([ship(&site, 3, AHEAD_DAYS), ship(&site, 4, 0)], [204, 204]);
    assert_eq!(recent_clicks(), 4);
    assert_eq!(api.send("GET data?code=a", "").body.matches("click_on").count(), 4);
}
