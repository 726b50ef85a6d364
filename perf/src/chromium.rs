//! Timing the dashboard's pages in Chromium, through ChromeDriver.

use crate::{
    api::plain_agent,
    lab::Lab,
    process::{Process, free_address},
};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::net::SocketAddr;

/// Gives the milliseconds until nothing on the page is busy and it has been drawn, and its text.
const OPEN: &str = "
    const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const start = performance.now();
    const heard = new Promise(done => addEventListener('hashchange', done, {once: true}));
    location.hash = arguments[0];
    return (async () => {
        await heard;
        do await frame(); while (document.querySelector('[aria-busy=true]'));
        return [performance.now() - start, document.body.innerText];
    })()";

pub struct Chromium {
    session: String,
    _driver: Process,
}

fn call(url: &str, body: Value) -> Result<Value> {
    let text = plain_agent().post(url).send(body.to_string())?.body_mut().read_to_string()?;
    let value = serde_json::from_str::<Value>(&text)?["value"].take();
    ensure!(value.get("error").is_none(), "Chromium says {}", value["message"]);
    Ok(value)
}

impl Chromium {
    pub fn signed_in(lab: &Lab, control: SocketAddr, key: &str) -> Result<Self> {
        let address = free_address()?;
        let mut command = lab.on_both("chromedriver");
        command.arg(format!("--port={}", address.port()));
        let driver = Process::start(&mut command, address, &lab.path("chromedriver.log"))?;
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-background-networking",
            // Or it ignores the addresses that come after 200 in ten seconds.
            "--disable-ipc-flooding-protection",
            "--window-size=1280,900",
        ];
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let url = format!("http://{address}/session");
        let wanted =
            json!({"goog:chromeOptions": {"args": flags}, "timeouts": {"script": 300_000}});
        let made = call(&url, json!({"capabilities": {"alwaysMatch": wanted}}))?;
        let session = format!("{url}/{}", made["sessionId"].as_str().context("a session")?);
        let browser = Self { session, _driver: driver };
        let load = || browser.command("url", json!({"url": format!("http://{control}/")}));
        load()?;
        let script = "return fetch('/api/v1/session', {method: 'POST', headers: {Authorization: `Bearer ${arguments[0]}`}}).then(it => it.ok)";
        ensure!(
            browser.command("execute/sync", json!({"script": script, "args": [key]}))? == true,
            "signing in has failed"
        );
        load().map(|_| browser)
    }

    fn command(&self, name: &str, body: Value) -> Result<Value> {
        call(&format!("{}/{name}", self.session), body)
    }

    /// Gives the milliseconds that the page has taken. It has to show `text`, and no failure.
    pub fn open(&self, page: &str, text: &str) -> Result<f64> {
        let opened =
            self.command("execute/sync", json!({"script": OPEN, "args": [format!("#/{page}")]}))?;
        let shown = opened[1].as_str().unwrap_or_default();
        ensure!(
            shown.contains(text) && !shown.lines().any(|line| line.trim() == "Try again"),
            "{page} lacks {text:?}: {shown:.1000}"
        );
        opened[0].as_f64().context("a time")
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        let _ = plain_agent().delete(&self.session).call();
    }
}
