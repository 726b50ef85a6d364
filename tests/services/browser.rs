//! Chromium, driven through ChromeDriver as a person would use it.

use crate::harness::{API, Server, Site, eventually};
use serde_json::{Value, json};
use std::{
    cell::Cell,
    net::TcpListener,
    path::PathBuf,
    process::Command,
    time::{Duration, Instant},
};

const ENTER: &str = "\u{e007}";
const TAB: &str = "\u{e004}";
const SHIFT: &str = "\u{e008}";
const CONTROL: &str = "\u{e009}";
const BACKSPACE: &str = "\u{e003}";
const HOME: &str = "\u{e011}";
pub const ESCAPE: &str = "\u{e00c}";
const UP: &str = "\u{e013}";
const DOWN: &str = "\u{e015}";
/// What WebDriver calls an element's id.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const DOUBLE_TAP: Duration = Duration::from_millis(500);
const DOUBLE_TAP_PIXELS: f64 = 120.0;
const TABS_MAX: usize = 400;
/// Half an hour off every other zone, so that a time in UTC shows.
const TIME_ZONE: &str = "Asia/Kolkata";

/// Nothing outside an open dialog can be reached.
const SCOPE: &str =
    "const scope = [...document.querySelectorAll('dialog[open]')].at(-1) ?? document;";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Desktop,
    /// By touch, at 375 px.
    Phone,
    /// It gets everywhere with Tab, and never points.
    Keyboard,
}

impl Manner {
    pub const ALL: [Self; 3] = [Self::Desktop, Self::Phone, Self::Keyboard];
}

/// The date that a browser shows.
pub fn today() -> jiff::civil::Date {
    jiff::Timestamp::now().in_tz(TIME_ZONE).unwrap().date()
}

pub struct Browser {
    session: String,
    pub origin: String,
    manner: Manner,
    /// The last tap's distance from the top in pixels, and its time.
    last_tap: Cell<(f64, Instant)>,
    downloads: tempfile::TempDir,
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

/// `Name#2` is the second that is called so.
fn numbered(name: &str) -> (&str, usize) {
    name.rsplit_once('#').map_or((name, 1), |(name, number)| (name, number.parse().unwrap()))
}

impl Browser {
    pub fn new(site: &Site, manner: Manner) -> Self {
        Self::with_flags(site, manner, &["--disable-quic"])
    }

    /// A flag of the caller's wins over the same one here.
    pub fn with_flags(site: &Site, manner: Manner, more: &[&str]) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let driver = site
            .spawn(Command::new("chromedriver").arg(format!("--port={port}")).env("TZ", TIME_ZONE));
        eventually("ChromeDriver", || driver.log().contains("successfully"));
        // Browsers trust loopback more than other hosts, so the site has a name too.
        let named =
            format!("--host-resolver-rules=MAP dashboard.example {}", site.address(API).ip());
        let mut flags = vec![
            "--headless",
            "--lang=en-US",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
            "--hide-scrollbars",
            "--ignore-certificate-errors",
            &named,
        ];
        flags.extend(more);
        if rustix::process::geteuid().is_root() {
            flags.push("--no-sandbox");
        }
        let wanted = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let url = format!("http://127.0.0.1:{port}/session");
        let session = call(&url, json!({"capabilities": {"alwaysMatch": wanted}})).unwrap();
        let browser = Self {
            session: format!("{url}/{}", session["sessionId"].as_str().unwrap()),
            origin: format!("http://{}", site.address(API)),
            manner,
            last_tap: Cell::new((f64::MAX, Instant::now())),
            downloads: tempfile::tempdir().unwrap(),
            _driver: driver,
        };
        let saving = json!({"behavior": "allow", "downloadPath": browser.downloads.path()});
        browser.devtools("Browser.setDownloadBehavior", saving);
        browser.devtools(
            "Emulation.setTouchEmulationEnabled",
            json!({"enabled": manner == Manner::Phone}),
        );
        browser.resize(if manner == Manner::Phone { 375 } else { 1280 }, 800);
        browser
    }

    pub fn resize(&self, width: u32, height: u64) {
        let metrics =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", metrics);
    }

    #[track_caller]
    pub fn command(&self, name: &str, body: Value) -> Value {
        call(&format!("{}/{name}", self.session), body).unwrap()
    }

    #[track_caller]
    pub fn devtools(&self, method: &str, params: Value) -> Value {
        self.command("goog/cdp/execute", json!({"cmd": method, "params": params}))
    }

    /// Fails while the browser is leaving a page, as well as for a script that throws.
    fn try_script(&self, body: &str, arguments: Value) -> Result<Value, String> {
        call(&format!("{}/execute/sync", self.session), json!({"script": body, "args": arguments}))
    }

    #[track_caller]
    pub fn script(&self, expression: &str) -> Value {
        self.try_script(&format!("return {expression}"), json!([])).unwrap()
    }

    #[track_caller]
    pub fn open(&self, page: &str) {
        self.command("url", json!({"url": format!("{}/#/{page}", self.origin)}));
        self.settle();
    }

    /// Waits until nothing says that it is busy.
    #[track_caller]
    pub fn settle(&self) {
        let is_idle = format!(
            "return new Promise(done => requestAnimationFrame(() => setTimeout(done))).then(() => {{
                {SCOPE} return !scope.querySelector('[aria-busy=true]') }})"
        );
        eventually("the page to settle", || {
            self.try_script(&is_idle, json!([])) == Ok(true.into())
        });
    }

    fn try_text(&self) -> Option<String> {
        let shown = self.try_script("return document.body.innerText", json!([])).ok()?;
        Some(shown.as_str()?.replace('\u{202f}', " "))
    }

    /// Empty while the page cannot be read.
    pub fn text(&self) -> String {
        self.try_text().unwrap_or_default()
    }

    #[track_caller]
    pub fn sees(&self, text: &str) {
        eventually(text, || self.text().contains(text));
    }

    #[track_caller]
    pub fn does_not_see(&self, text: &str) {
        self.settle();
        // A page that cannot be read must not pass for one that lacks the text.
        eventually("the page's text", || {
            let Some(shown) = self.try_text() else { return false };
            assert!(!shown.contains(text), "it shows {text:?}");
            true
        });
    }

    /// Waits for the visible element that `xpath` finds.
    #[track_caller]
    fn find(&self, xpath: &str, number: usize) -> Value {
        let find = format!(
            "{SCOPE} const all = document.evaluate(arguments[0], scope, null, 7);
             const each = Array.from({{length: all.snapshotLength}}, (_, at) => all.snapshotItem(at));
             return each.filter(it => it.checkVisibility())[arguments[1] - 1]"
        );
        let mut found = Value::Null;
        eventually(xpath, || {
            found = self.try_script(&find, json!([xpath, number])).unwrap_or_default();
            !found.is_null()
        });
        found
    }

    /// A button, a link or a summary, by what a screen reader calls it.
    #[track_caller]
    fn control(&self, name: &str) -> Value {
        let (name, number) = numbered(name);
        let is_named = format!(
            "@aria-label=\"{name}\" or (not(@aria-label) and normalize-space(.)=\"{name}\")"
        );
        self.find(&format!(".//*[self::button or self::a or self::summary][{is_named}]"), number)
    }

    /// An input, by its label.
    #[track_caller]
    fn field(&self, label: &str) -> Value {
        let (label, number) = numbered(label);
        let labels = format!("label[normalize-space(.)=\"{label}\"]");
        self.find(
            &format!(".//*[@aria-label=\"{label}\" or @id=//{labels}/@for or parent::{labels}]"),
            number,
        )
    }

    #[track_caller]
    fn with(&self, element: &Value, expression: &str) -> Value {
        self.try_script(&format!("const it = arguments[0]; return {expression}"), json!([element]))
            .unwrap()
    }

    /// Types into whatever has the focus. `held` is a key that is down meanwhile.
    #[track_caller]
    fn keys_with(&self, held: Option<&str>, text: &str) {
        let stroke =
            |key: char| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        let hold = |kind| held.map(|key| json!({"type": kind, "value": key}));
        let actions: Vec<_> = hold("keyDown")
            .into_iter()
            .chain(text.chars().flat_map(stroke))
            .chain(hold("keyUp"))
            .collect();
        self.command(
            "actions",
            json!({"actions": [{"type": "key", "id": "keys", "actions": actions}]}),
        );
    }

    #[track_caller]
    pub fn keys(&self, text: &str) {
        self.keys_with(None, text);
    }

    #[track_caller]
    fn tab_to(&self, element: &Value) {
        for _ in 0..TABS_MAX {
            let way = "it === document.activeElement ? 0 : it.compareDocumentPosition(document.activeElement) & 4 ? -1 : 1";
            match self.with(element, way).as_i64() {
                Some(0) => return,
                way => self.keys_with((way == Some(-1)).then_some(SHIFT), TAB),
            }
        }
        panic!("Tab does not reach {}", self.with(element, "it.outerHTML"));
    }

    /// With the mouse, or on a phone with a finger, at `x` pixels right of the element's middle.
    #[track_caller]
    fn point_at(&self, element: &Value, x: i64, times: u8) {
        let middle = "(it.scrollIntoView({block: 'center'}), [it.getClientRects()[0]].map(r => [r.x + r.width / 2, r.y + r.height / 2])[0])";
        let middle = self.with(element, middle);
        let place = json!({"x": middle[0].as_f64().unwrap() + x as f64, "y": middle[1]});
        if self.manner == Manner::Phone && times == 1 {
            self.tap(&place);
        } else {
            self.click(&place, times);
        }
    }

    #[track_caller]
    fn tap(&self, place: &Value) {
        // Two taps in one place and in quick succession are a double tap.
        let y = place["y"].as_f64().unwrap();
        let (last_y, last_at) = self.last_tap.get();
        if (y - last_y).abs() < DOUBLE_TAP_PIXELS {
            std::thread::sleep(DOUBLE_TAP.saturating_sub(last_at.elapsed()));
        }
        self.last_tap.set((y, Instant::now()));
        for (kind, points) in [("touchStart", json!([place])), ("touchEnd", json!([]))] {
            self.devtools("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points}));
        }
    }

    #[track_caller]
    fn click(&self, place: &Value, times: u8) {
        for count in 1..=times {
            for kind in ["mousePressed", "mouseReleased"] {
                let event = json!({"type": kind, "x": place["x"], "y": place["y"], "button": "left", "clickCount": count});
                self.devtools("Input.dispatchMouseEvent", event);
            }
            // The second click of two comes once the page has changed under it.
            if count < times {
                self.settle();
            }
        }
    }

    #[track_caller]
    fn operate(&self, element: &Value, key: &str) {
        if self.manner == Manner::Keyboard {
            self.tab_to(element);
            self.keys(key);
        } else {
            self.point_at(element, 0, 1);
        }
    }

    #[track_caller]
    pub fn presses(&self, name: &str) {
        self.presses_without_waiting(name);
        self.settle();
    }

    #[track_caller]
    pub fn presses_without_waiting(&self, name: &str) {
        self.operate(&self.control(name), ENTER);
    }

    #[track_caller]
    pub fn double_clicks(&self, name: &str) {
        self.point_at(&self.control(name), 0, 2);
        self.settle();
    }

    /// By way of the menu.
    #[track_caller]
    pub fn goes_to(&self, page: &str) {
        if self.manner == Manner::Phone {
            self.presses("Menu");
        }
        self.presses(page);
    }

    #[track_caller]
    pub fn ticks(&self, label: &str) {
        self.operate(&self.field(label), " ");
        self.settle();
    }

    /// In the place of what the field has. A line end is the Enter key.
    #[track_caller]
    pub fn types(&self, label: &str, text: &str) {
        let field = self.field(label);
        let is_in_parts =
            self.with(&field, "['date', 'time', 'datetime-local'].includes(it.type)") == true;
        if is_in_parts {
            // Typing has to start in the first part, wherever Tab or a finger has come in.
            self.with(&field, "(it.blur(), it.focus())");
        } else {
            self.operate(&field, "");
            self.keys_with(Some(CONTROL), "a");
            self.keys(BACKSPACE);
        }
        let line = text.trim_end_matches('\n');
        if is_in_parts {
            self.keys(line);
        } else {
            self.devtools("Input.insertText", json!({"text": line}));
        }
        if line != text {
            self.keys(ENTER);
        }
        self.settle();
    }

    #[track_caller]
    pub fn chooses(&self, label: &str, option: &str) {
        let field = self.field(label);
        let wanted = format!("[...it.options].find(option => option.text === {})", json!(option));
        eventually(option, || !self.with(&field, &wanted).is_null());
        if self.manner == Manner::Keyboard {
            let steps =
                self.with(&field, &format!("{wanted}.index - it.selectedIndex")).as_i64().unwrap();
            self.tab_to(&field);
            for _ in 0..steps.abs() {
                self.keys(if steps < 0 { UP } else { DOWN });
                self.settle();
            }
        } else {
            let id = self.with(&field, &wanted)[ELEMENT].take();
            self.command(&format!("element/{}/click", id.as_str().unwrap()), json!({}));
        }
        self.settle();
    }

    /// The system's own dialog for files is beyond ChromeDriver's reach.
    #[track_caller]
    pub fn picks_file(&self, label: &str, path: PathBuf) {
        let field = self.field(label);
        self.with(&field, "it.value = ''");
        self.command(
            &format!("element/{}/value", field[ELEMENT].as_str().unwrap()),
            json!({"text": path}),
        );
    }

    #[track_caller]
    pub fn value_of(&self, label: &str) -> Value {
        self.with(&self.field(label), "it.type === 'checkbox' ? it.checked : it.value")
    }

    /// What is said beside a field. It has to have the focus, and be in view.
    #[track_caller]
    pub fn error_beside(&self, label: &str) -> String {
        let field = self.field(label);
        let error =
            "document.getElementById(it.getAttribute('aria-describedby').split(' ').at(-1))";
        let is_in_view = format!(
            "[{error}.getBoundingClientRect()].every(r => r.top >= 0 && r.bottom <= innerHeight)"
        );
        assert_eq!(
            self.with(&field, &format!("[it === document.activeElement, {is_in_view}]")),
            json!([true, true]),
            "{label}"
        );
        self.with(&field, &format!("{error}.textContent")).as_str().unwrap().into()
    }

    /// Picks the chart's first bar, and gives what is said of it.
    #[track_caller]
    pub fn reads_first_bar(&self) -> String {
        let chart = self.field("Clicks over time");
        match self.manner {
            Manner::Keyboard => self.operate(&chart, HOME),
            _ => self.point_at(
                &chart,
                3 - self.with(&chart, "it.clientWidth").as_i64().unwrap() / 2,
                1,
            ),
        }
        self.script("document.querySelector('.readout').innerText").as_str().unwrap().into()
    }

    /// Waits for the file, and takes it away.
    #[track_caller]
    pub fn downloaded(&self, name: &str) -> Vec<u8> {
        let path = self.downloads.path().join(name);
        eventually(name, || path.metadata().is_ok_and(|file| file.len() > 0));
        let content = std::fs::read(&path).unwrap();
        std::fs::remove_file(path).unwrap();
        content
    }

    /// What the page's scripts have thrown, and what its policy has refused.
    pub fn faults(&self) -> Vec<String> {
        let log = self.command("se/log", json!({"type": "browser"}));
        let own = log.as_array().unwrap().iter().filter(|entry| entry["source"] != "network");
        own.map(|entry| entry["message"].to_string()).collect()
    }

    /// Saves the whole page under `target/tmp/screenshots`.
    pub fn shoot(&self, name: &str) {
        let size = self.script("[innerWidth, document.querySelector('dialog') ? innerHeight : Math.min(document.documentElement.scrollHeight, 3000)]");
        let clip = json!({"x": 0, "y": 0, "width": size[0], "height": size[1], "scale": 1});
        let image = self.devtools(
            "Page.captureScreenshot",
            json!({"clip": clip, "captureBeyondViewport": true}),
        );
        let bytes = base64::Engine::decode(
            &base64::prelude::BASE64_STANDARD,
            image["data"].as_str().unwrap(),
        );
        let directory = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("screenshots");
        std::fs::create_dir_all(&directory).unwrap();
        std::fs::write(directory.join(format!("{name}.png")), bytes.unwrap()).unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "--- the page, by {:?}\n{:.2000}",
                self.manner,
                self.text().replace('\n', " ")
            );
        }
        let _ = ureq::delete(&self.session).config().proxy(None).build().call();
    }
}
