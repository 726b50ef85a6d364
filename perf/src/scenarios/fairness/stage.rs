//! The deployment that all cases share, and its callers.

use super::bystander::Bystander;
use crate::{
    api::{self, Api},
    deployment::Deployment,
    lab::Lab,
    store::Store,
};
use anyhow::{Result, ensure};
use serde_json::json;
use std::{
    cell::Cell,
    time::{Duration, Instant},
};

const NAME: &str = "fairness";
/// From this many links on, each request has its full size.
const FULL_SIZE_LINKS: u64 = 1_000_000;
const QUICK_LINKS: u64 = 2000;
const BATCH_CLICKS: u64 = 50_000;

pub struct Stage<'a> {
    pub lab: &'a Lab,
    pub links: u64,
    pub deployment: Deployment,
    pub admin: Api,
    /// Sends the heavy requests that need no admin.
    pub editor: Api,
    pub bystander: Bystander,
    has_clicks: Cell<bool>,
}

impl<'a> Stage<'a> {
    pub fn start(lab: &'a Lab) -> Result<Self> {
        let links = if lab.quick { QUICK_LINKS } else { lab.links };
        let (deployment, _) = Deployment::start_on(lab, Store::chosen(lab)?, NAME, links, &[])?;
        let admin = Api::admin(deployment.control.address);
        Ok(Self {
            lab,
            links,
            editor: admin.user("heavy", "editor")?,
            bystander: Bystander::new(&admin, deployment.engine.process.address)?,
            admin,
            deployment,
            has_clicks: Cell::new(false),
        })
    }

    /// `full` shrinks with the table, so that a small run is a short one.
    pub fn scaled(&self, full: u64) -> u64 {
        (full * self.links.min(FULL_SIZE_LINKS)).div_ceil(FULL_SIZE_LINKS)
    }

    pub fn add_domain(&self, name: &str) -> Result<()> {
        self.admin.json(&format!("PATCH domains/{name}"), json!({})).map(drop)
    }

    /// Gives each of `count` links a click.
    pub fn click(&self, count: u64, code: impl Fn(u64) -> String) -> Result<()> {
        for first in (0..count).step_by(BATCH_CLICKS as usize) {
            let codes = (first..count.min(first + BATCH_CLICKS)).map(&code);
            self.admin.click(codes, api::now_ms())?;
        }
        Ok(())
    }

    /// Only the first call does anything.
    pub fn click_every_link(&self) -> Result<()> {
        if self.has_clicks.replace(true) { Ok(()) } else { self.click(self.links, api::code) }
    }

    /// Returns once the engine serves everything that was written before.
    pub fn await_engine(&self) -> Result<()> {
        let made = self.admin.json("POST links", json!({"url": "https://example.org/marker"}))?;
        let code = made["short_code"].as_str().unwrap_or_default();
        let deadline = Instant::now() + Duration::from_secs(600);
        while self.bystander.visit(code)? != 302 {
            ensure!(Instant::now() < deadline, "the engine does not catch up");
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    /// The size of the engine's largest snapshot.
    pub fn table_bytes(&self) -> Result<u64> {
        let entries = std::fs::read_dir(self.lab.path(NAME).join("engine"))?.flatten();
        let snapshots =
            entries.filter(|entry| entry.path().extension() == Some("snapshot".as_ref()));
        Ok(snapshots.filter_map(|entry| Some(entry.metadata().ok()?.len())).max().unwrap_or(0))
    }
}
