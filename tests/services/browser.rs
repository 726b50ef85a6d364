//! Chromium, driven through ChromeDriver.

use crate::harness::{API, Server, Site, eventually};
use serde_json::{Value, json};
use std::{net::TcpListener, path::PathBuf, process::Command};

pub struct Browser {
    session: String,
    origin: String,
    _driver: Server,
}

fn call(url: &str, body: Value) -> Result<Value, String> {
    let request = ureq::post(url).config().proxy(None).http_status_as_error(false).build();
    let text = request
        .send(body.to_string())
        .and_then(|mut answer| answer.body_mut().read_to_string())
        .map_err(|cause| cause.to_string())?;
    let value = serde_json::from_str::<Value>(&text).unwrap()["value"].take();
    if value.get("error").is_some() { Err(value["message"].to_string()) } else { Ok(value) }
}

impl Browser {
    pub fn new(site: &Site) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let driver = site.spawn(Command::new("chromedriver").arg(format!("--port={port}")));
        eventually("ChromeDriver", || driver.log().contains("successfully"));
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--hide-scrollbars",
            "--ignore-certificate-errors",
        ];
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "SEVERE"}, "unhandledPromptBehavior": "accept"});
        let url = format!("http://127.0.0.1:{port}/session");
        let session = call(&url, json!({"capabilities": {"alwaysMatch": wanted}})).unwrap();
        Self {
            session: format!("{url}/{}", session["sessionId"].as_str().unwrap()),
            origin: format!("http://{}", site.address(API)),
            _driver: driver,
        }
    }

    pub fn command(&self, name: &str, body: Value) -> Value {
        call(&format!("{}/{name}", self.session), body).unwrap()
    }

    pub fn devtools(&self, method: &str, params: Value) -> Value {
        self.command("goog/cdp/execute", json!({"cmd": method, "params": params}))
    }

    pub fn open(&self, page: &str) {
        self.command("url", json!({"url": format!("{}/#/{page}", self.origin)}));
    }

    pub fn script(&self, script: &str) -> Value {
        self.command("execute/sync", json!({"script": format!("return {script}"), "args": []}))
    }

    #[track_caller]
    pub fn sees(&self, text: &str) {
        eventually(text, || {
            // A page that is being left runs no script.
            let read = json!({"script": "return document.body.innerText", "args": []});
            call(&format!("{}/execute/sync", self.session), read)
                .is_ok_and(|shown| shown.as_str().unwrap().contains(text))
        });
    }

    /// Tries until the element is there and takes the action.
    #[track_caller]
    fn act(&self, xpath: &str, action: &str, body: Value) {
        eventually(xpath, || {
            let found = call(
                &format!("{}/element", self.session),
                json!({"using": "xpath", "value": xpath}),
            );
            let id = found
                .ok()
                .and_then(|found| Some(found.as_object()?.values().next()?.as_str()?.to_owned()));
            id.is_some_and(|id| {
                call(&format!("{}/element/{id}/{action}", self.session), body.clone()).is_ok()
            })
        });
    }

    /// A line end is the Enter key.
    #[track_caller]
    pub fn types(&self, name: &str, text: &str) {
        self.act(
            &format!("//input[@name='{name}']"),
            "value",
            json!({"text": text.replace('\n', "\u{e007}")}),
        );
    }

    /// By keyboard.
    #[track_caller]
    pub fn presses(&self, label: &str) {
        self.act(
            &format!("//*[self::button or self::a or self::summary][.='{label}']"),
            "value",
            json!({"text": "\u{e007}"}),
        );
    }

    /// Saves a screenshot under `target/tmp`, and checks that the page fits the width.
    pub fn shoot(&self, name: &str, width: u32, scheme: &str) {
        self.devtools(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false}),
        );
        self.devtools(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
        assert_eq!(self.script("document.documentElement.scrollWidth"), width, "{name}");
        let image = self.devtools("Page.captureScreenshot", json!({}));
        let bytes = base64::Engine::decode(
            &base64::prelude::BASE64_STANDARD,
            image["data"].as_str().unwrap(),
        )
        .unwrap();
        std::fs::write(
            PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png")),
            bytes,
        )
        .unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = ureq::delete(&self.session).config().proxy(None).build().call();
    }
}
