//! The control that an engine under test follows and sends its clicks to.

use crate::{
    control::{self, KEY},
    lab::Lab,
    process::{Process, free_address},
};
use anyhow::{Result, ensure};
use std::{
    net::SocketAddr,
    path::Path,
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

/// Longer than an engine holds a click before it ships it.
const SHIPPING_DELAY: Duration = Duration::from_millis(700);
/// The link that is asked for most.
const BUSIEST_LINK: u64 = 0;

pub struct Following {
    control: Process,
    engine_admin: SocketAddr,
    clicks_at_start: u64,
    quick: bool,
}

impl Following {
    /// The links are imported the first time that this name and number are asked for.
    pub fn start(lab: &Lab, binary: &Path, name: &str, links: u64) -> Result<Self> {
        let data = format!("control-for-{name}-{links}");
        let is_new = !lab.path(&data).exists();
        let control = control::start(lab, binary, &data, free_address()?, &[])?;
        if is_new {
            control::import(lab, binary, control.address, links)?;
        }
        Self::of(lab, control)
    }

    /// For a control that has the lab's links.
    pub fn of(lab: &Lab, control: Process) -> Result<Self> {
        let clicks_at_start = control::total_clicks(control.address, BUSIEST_LINK)?;
        Ok(Self { control, engine_admin: free_address()?, clicks_at_start, quick: lab.quick })
    }

    pub fn api(&self) -> SocketAddr {
        self.control.address
    }

    pub fn configure(&self, engine: &mut Command) {
        engine.env("CAROM_API_KEY", KEY);
        engine.args(["--control", &format!("http://{}", self.control.address)]);
        engine.args(["--admin", &self.engine_admin.to_string()]);
    }

    pub fn await_engine(&self) -> Result<()> {
        control::await_ready(self.engine_admin)?;
        self.await_rest()
    }

    /// Runs `load`, and returns once the engine has shipped the clicks that it caused.
    ///
    /// Control belongs on another machine. Here it would take the server's CPU or the client's, so
    /// it is paused during the load and catches up afterwards.
    pub fn with_clicks_shipped<T>(&self, load: impl FnOnce() -> T) -> Result<T> {
        let paused = self.control.pause()?;
        let result = load();
        drop(paused);
        if !self.quick {
            sleep(SHIPPING_DELAY);
            self.await_rest()?;
        }
        Ok(result)
    }

    /// Watches control, since asking the engine would add to its CPU time.
    fn await_rest(&self) -> Result<()> {
        const WINDOW: Duration = Duration::from_millis(50);
        let deadline = Instant::now() + Duration::from_secs(600);
        loop {
            ensure!(Instant::now() < deadline, "control stays busy with no load");
            let before = self.control.cpu("")?;
            sleep(WINDOW);
            if self.control.cpu("")?.saturating_sub(before) < WINDOW / 50 {
                return Ok(());
            }
        }
    }

    pub fn await_a_click(&self) -> Result<()> {
        let deadline = Instant::now() + Duration::from_secs(60);
        while control::total_clicks(self.control.address, BUSIEST_LINK)? == self.clicks_at_start {
            ensure!(Instant::now() < deadline, "control counted no click");
            sleep(Duration::from_millis(50));
        }
        Ok(())
    }

    /// The engine has not paid for these in full.
    pub fn clicks_dropped(&self) -> Result<f64> {
        let mut dropped = 0.0;
        for place in ["ring", "spool"] {
            let name = format!("carom_clicks_dropped_total{{at=\"{place}\"}}");
            dropped += control::metric(self.engine_admin, &name)?;
        }
        Ok(dropped)
    }
}
