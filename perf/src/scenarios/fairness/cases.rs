//! The heavy requests. Their sizes are those for a million links.

use super::{stage::Stage, uploads};
use crate::api::{self, csv};
use anyhow::{Result, ensure};
use serde_json::json;
use std::{
    fs::File,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

/// Takes how often it has been sent before, and gives the answer's status.
type Request<'a> = Box<dyn FnMut(u64) -> Result<u16> + 'a>;

pub struct Case {
    pub name: &'static str,
    /// Sets up what the request needs. This is not measured.
    pub prepare: for<'a> fn(&'a Stage<'a>) -> Result<Request<'a>>,
    /// The answers that the request may get.
    pub statuses: &'static [u16],
}

/// They share one store, so those that leave it much larger come last.
pub const CASES: [Case; 21] = [
    Case { name: "nothing", prepare: nothing, statuses: &[200] },
    Case { name: "reuse-taken", prepare: reuse_with_a_taken_alias, statuses: &[409] },
    Case { name: "reuse-bulk", prepare: reuse_in_bulk, statuses: &[200] },
    Case { name: "tiny-items", prepare: bulk_of_tiny_items, statuses: &[200, 422] },
    Case { name: "workbook", prepare: workbook_of_one_part, statuses: &[200, 422] },
    Case { name: "gzip-dry-run", prepare: dry_run_of_long_urls, statuses: &[200] },
    Case { name: "ignore-case", prepare: ignore_case_on_a_small_domain, statuses: &[200] },
    Case { name: "backup", prepare: backup, statuses: &[200] },
    Case { name: "restore", prepare: restore, statuses: &[200] },
    Case { name: "export", prepare: export_of_all_links, statuses: &[200] },
    Case { name: "reports", prepare: reports, statuses: &[200] },
    Case { name: "sort", prepare: questions_about_all_links, statuses: &[200] },
    Case { name: "export-link", prepare: data_export_of_a_link, statuses: &[200] },
    Case { name: "erase-link", prepare: erasure_of_a_link, statuses: &[200] },
    Case { name: "erase-shipping", prepare: erasure_among_shippers, statuses: &[200] },
    Case { name: "shared-path", prepare: queries_on_a_shared_path, statuses: &[200] },
    Case { name: "erase-owner", prepare: erasure_of_a_large_owner, statuses: &[200] },
    Case { name: "replace", prepare: replacement_in_many_links, statuses: &[200] },
    Case { name: "import", prepare: import_of_new_links, statuses: &[200] },
    Case { name: "rules", prepare: takedown_among_rules, statuses: &[204] },
    Case { name: "gzip-import", prepare: import_of_long_urls, statuses: &[200] },
];

const HEADER: &str = "source,destination";

/// Sends the same request each time.
fn same<'a>(api: &'a api::Api, route: &'a str, body: impl Into<Vec<u8>>) -> Result<Request<'a>> {
    let body = body.into();
    Ok(Box::new(move |_| api.status(route, &body[..])))
}

fn bulk_body(item: &str, count: u64) -> String {
    format!(r#"{{"links":[{}{item}]}}"#, format!("{item},").repeat(count as usize - 1))
}

/// What the others wait anyway.
fn nothing<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    Ok(Box::new(|_| {
        std::thread::sleep(stage.lab.stretch / 10);
        stage.admin.status("GET engines", ())
    }))
}

fn reuse_with_a_taken_alias<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    Ok(Box::new(|repeat| {
        let url = format!("https://example.org/new/{repeat}");
        let link = json!({"url": url, "reuse": true, "custom_alias": api::code(0)});
        stage.editor.status("POST links", link.to_string())
    }))
}

fn reuse_in_bulk<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    const URL: &str = "https://example.org/popular";
    stage
        .editor
        .text("POST bulk", bulk_body(&json!({"url": URL}).to_string(), stage.scaled(1000)))?;
    let item = json!({"url": URL, "reuse": true}).to_string();
    same(&stage.editor, "POST bulk", bulk_body(&item, stage.scaled(10_000)))
}

/// Past 50,000 items the request is refused; below, each item is.
fn bulk_of_tiny_items<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    let body = bulk_body(r#"{"url":""}"#, stage.scaled(2_800_000));
    Ok(Box::new(move |repeat| {
        let editor = stage.editor.clone().with_header("Idempotency-Key", &repeat.to_string());
        editor.status("POST bulk", &body)
    }))
}

fn workbook_of_one_part<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    let sheets = stage.scaled(200).max(2);
    same(&stage.editor, "POST import", uploads::workbook(sheets, stage.scaled(100_000))?)
}

fn dry_run_of_long_urls<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    same(&stage.editor, "POST import?dry_run=true", uploads::long_urls(stage.scaled(200_000))?)
}

fn import_of_long_urls<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    same(&stage.editor, "POST import", uploads::long_urls(stage.scaled(50_000))?)
}

fn ignore_case_on_a_small_domain<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    stage.add_domain("small.example")?;
    let row = |number| format!("https://small.example/Page{number},https://example.org/{number}");
    stage.admin.import(HEADER, 0..20, row)?;
    Ok(Box::new(|repeat| {
        let settings = json!({"ignore_case": repeat % 2 == 0});
        stage.admin.status("PATCH domains/small.example", settings.to_string())
    }))
}

fn backup<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    Ok(Box::new(|_| stage.admin.status("GET backup", ())))
}

fn restore<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    let path = stage.lab.path("fairness.backup");
    let mut answer = stage.admin.send("GET backup", ())?;
    ensure!(answer.status() == 200, "the backup answered {}", answer.status());
    let mut file = File::create(&path)?;
    std::io::copy(&mut answer.body_mut().as_reader(), &mut file)?;
    // The kernel would otherwise write the client's copy out in the middle of the measurement.
    file.sync_all()?;
    Ok(Box::new(move |_| stage.admin.status("PUT backup", File::open(&path)?)))
}

fn export_of_all_links<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    Ok(Box::new(|_| stage.admin.status("GET export", ())))
}

/// The top links of a reader who has none, of the owner of nearly all, and of everyone.
fn reports<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    stage.click_every_link()?;
    let reader = stage.admin.user("linkless", "reader")?;
    Ok(Box::new(move |_| {
        reader.text("GET analytics", ())?;
        stage.admin.text("GET analytics?owner_id=admin", ())?;
        stage.admin.text("GET analytics", ())?;
        stage.admin.status(&format!("GET links/{}/analytics", api::code(0)), ())
    }))
}

/// Each of these reads every link with its clicks.
fn questions_about_all_links<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    stage.click_every_link()?;
    let routes = [
        "GET overview?referrer=news.example",
        "GET links?sort=clicks",
        "GET links?q=qz",
        "GET owners/admin?from=2020-01-01",
        "GET tags",
    ];
    Ok(Box::new(move |repeat| stage.admin.status(routes[repeat as usize % routes.len()], ())))
}

fn data_export_of_a_link<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    stage.click_every_link()?;
    Ok(Box::new(|_| stage.admin.status(&format!("GET data?code={}", api::code(0)), ())))
}

fn erase_link(admin: &api::Api, link: u64) -> Result<u16> {
    admin.status(&format!("DELETE data?code={}", api::code(link)), ())
}

fn erasure_of_a_link<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    stage.click_every_link()?;
    Ok(Box::new(|repeat| erase_link(&stage.admin, repeat % stage.links)))
}

/// Each shipper sends batch after batch until the erasure has answered.
fn erasure_among_shippers<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    const SHIPPERS: usize = 64;
    stage.click_every_link()?;
    let admin = &stage.admin;
    let links = stage.links;
    let batch_clicks = stage.scaled(1000);
    Ok(Box::new(move |repeat| {
        let done = AtomicBool::new(false);
        let ship = || {
            while !done.load(Relaxed) {
                let codes = (0..batch_clicks).map(|_| api::code(fastrand::u64(..links)));
                admin.click(codes, api::now_ms())?;
            }
            anyhow::Ok(())
        };
        std::thread::scope(|scope| {
            let shippers: Vec<_> = (0..SHIPPERS).map(|_| scope.spawn(ship)).collect();
            let status = erase_link(admin, links - 1 - repeat % links);
            done.store(true, Relaxed);
            for shipper in shippers {
                shipper.join().expect("no shipper panics")?;
            }
            status
        })
    }))
}

/// Two owners have `/index.php?id=N`, each on a domain of its own.
fn queries_on_a_shared_path<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    let row = |domain: &'static str| {
        move |number| format!("https://{domain}/index.php?id={number},https://example.org/{number}")
    };
    stage.add_domain("first.example")?;
    stage.add_domain("second.example")?;
    let first = stage.admin.user("first", "editor")?;
    first.import(HEADER, 0..stage.scaled(100_000), row("first.example"))?;
    let rows = stage.scaled(4000);
    Ok(Box::new(move |repeat| {
        let new = repeat * rows..(repeat + 1) * rows;
        let unseen = csv(HEADER, new.end..new.end + 50, row("second.example"));
        stage.editor.import(HEADER, new, row("second.example"))?;
        stage.editor.status("POST import?dry_run=true", unseen)
    }))
}

fn erasure_of_a_large_owner<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    let links = stage.scaled(500_000);
    let code = |number| format!("leaving-{number}");
    let row = |number| format!("{},https://example.org/{number}", code(number));
    stage.admin.user("leaving", "editor")?.import(HEADER, 0..links, row)?;
    stage.click(links, code)?;
    Ok(Box::new(|_| stage.admin.status("DELETE data?owner_id=leaving", ())))
}

fn replacement_in_many_links<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    let editor = stage.admin.user("moving", "editor")?;
    let row = |number| format!("moving-{number},https://site0.example/{number}");
    editor.import(HEADER, 0..stage.scaled(200_000), row)?;
    Ok(Box::new(move |repeat| {
        let replacement =
            json!({"find": format!("site{repeat}."), "with": format!("site{}.", repeat + 1)});
        editor.status("PATCH bulk", json!({"where": {}, "replace": replacement}).to_string())
    }))
}

fn import_of_new_links<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    let rows = stage.scaled(200_000);
    Ok(Box::new(move |repeat| {
        let row = |number| format!("imported-{number},https://example.org/{number}");
        stage.editor.status("POST import", csv(HEADER, repeat * rows..(repeat + 1) * rows, row))
    }))
}

fn takedown_among_rules<'a>(stage: &'a Stage<'a>) -> Result<Request<'a>> {
    let row = |number| format!("/section-{number}/,https://example.org/{number},prefix");
    stage.admin.import("source,destination,match", 0..stage.scaled(100_000), row)?;
    Ok(Box::new(|_| {
        stage.admin.text("PUT takedowns/other.example", "{}")?;
        stage.admin.status("DELETE takedowns/other.example", ())
    }))
}
