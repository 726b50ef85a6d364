//! Control, and calling its API.

use super::{ADMIN, API, Ran, Server, Site, Visitor, visitor::Answer};
use serde_json::{Value, json};
use std::{io, net::SocketAddr, process::Command};

pub const KEY: &str = "the-admin-key";

#[derive(Clone)]
pub struct Api {
    address: SocketAddr,
    headers: String,
}

impl Site {
    /// `carom` with these arguments, and with the admin's key in its environment.
    pub fn keyed(&self, arguments: &str) -> Command {
        let mut command = self.command(arguments);
        command.env("CAROM_API_KEY", KEY);
        command
    }

    pub fn cli(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.keyed(arguments))
    }

    #[track_caller]
    pub fn control(&self, flags: &str) -> Server {
        self.start(
            &mut self.keyed(&format!("control --public-url https://go.example {flags}")),
            API,
        )
    }

    /// A control whose writes wait up to 20 s for its engines, so that a busy machine does not
    /// make one count as slow. A test that stops an engine would wait that long too.
    #[track_caller]
    pub fn patient_control(&self, flags: &str) -> Server {
        self.control(&format!("--engine-wait-ms 20000 {flags}"))
    }

    pub fn follower_command(&self, flags: &str) -> Command {
        self.keyed(&format!("engine --control http://{} {flags}", self.address(API)))
    }

    #[track_caller]
    pub fn follower(&self, flags: &str) -> Server {
        self.start(&mut self.follower_command(flags), ADMIN)
    }

    /// An engine that follows the control or the relay at `upstream`, which is another site's.
    #[track_caller]
    pub fn follower_of(&self, upstream: SocketAddr, flags: &str) -> Server {
        self.start(&mut self.keyed(&format!("engine --control {upstream} {flags}")), ADMIN)
    }

    /// A patient control with these flags, and an engine.
    #[track_caller]
    pub fn both(&self, flags: &str) -> (Api, [Server; 2]) {
        (self.api(), [self.patient_control(flags), self.follower("")])
    }

    pub fn anonymous(&self) -> Api {
        Api { address: self.address(API), headers: String::new() }
    }

    pub fn api(&self) -> Api {
        self.bearing(KEY)
    }

    /// The API with a new key.
    pub fn user(&self, name: &str, role: &str) -> Api {
        self.bearing(&self.cli(&format!("keys create {name} --role {role}")).ok())
    }

    /// Sends clicks to control, as an engine would.
    #[track_caller]
    pub fn ship(&self, batch: &carom_table::clicks::Batch) {
        let answer = self.api().try_send("POST clicks", batch.encode()).unwrap();
        assert_eq!(answer.status, 204, "{}", answer.body);
    }

    /// The API with this key or token.
    pub fn bearing(&self, secret: &str) -> Api {
        self.anonymous().with("Authorization", &format!("Bearer {secret}"))
    }

    /// The API as a new owner's editor, with no rate limit. The owner has the domain `{name}.example`.
    pub fn customer(&self, name: &str) -> Api {
        self.cli(&format!("domains set {name}.example --owner {name}")).ok();
        self.bearing(&self.cli(&format!("keys create {name} --rate-limit 0")).ok())
    }
}

impl Api {
    pub fn with(&self, header: &str, value: &str) -> Self {
        Self { address: self.address, headers: format!("{}{header}: {value}\r\n", self.headers) }
    }

    /// `route` is a method and a path below `/api/v1/`, or a whole path.
    pub fn try_send(&self, route: &str, body: impl AsRef<[u8]>) -> io::Result<Answer> {
        let (method, path) = route.split_once(' ').unwrap();
        let base = if path.starts_with('/') { "" } else { "/api/v1/" };
        let mut visitor = Visitor::try_new(self.address)?;
        let head = format!(
            "{method} {base}{path} HTTP/1.1\r\nHost: x\r\n{}Content-Length: {}\r\n\r\n",
            self.headers,
            body.as_ref().len()
        );
        visitor.send([head.as_bytes(), body.as_ref()].concat())?;
        visitor.answer()
    }

    #[track_caller]
    pub fn send(&self, route: &str, body: impl ToString) -> Answer {
        self.try_send(route, body.to_string()).unwrap()
    }

    /// Gives the answer's JSON, or null if it has none.
    #[track_caller]
    pub fn expect(&self, status: u16, route: &str, body: impl ToString) -> Value {
        let answer = self.send(route, body.to_string());
        assert_eq!(answer.status, status, "{route} {:.300}: {}", body.to_string(), answer.body);
        if status >= 400 {
            assert_eq!(
                (answer.header("content-type"), &answer.json()["status"]),
                (Some("application/problem+json"), &json!(status))
            );
        }
        serde_json::from_str(&answer.body).unwrap_or_default()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.expect(200, &format!("GET {path}"), "")
    }

    /// Makes `alias` point to `https://example.org/{alias}`, or fails to with `status`.
    #[track_caller]
    pub fn alias(&self, status: u16, alias: &str) -> Value {
        let url = format!("https://example.org/{}", alias.escape_default());
        self.expect(status, "POST links", json!({"long_url": url, "custom_alias": alias}))
    }

    /// Like [`Self::alias`], on a domain.
    #[track_caller]
    pub fn alias_on(&self, status: u16, domain: &str, alias: &str) -> Value {
        let link = json!({"long_url": format!("https://example.org/{alias}"), "custom_alias": alias, "domain": domain});
        self.expect(status, "POST links", link)
    }

    /// Takes the first list in the answer to `path`, and gives this member of each of its items.
    #[track_caller]
    pub fn column(&self, path: &str, member: &str) -> Value {
        let page = self.get(path);
        let items = page.as_object().unwrap().values().find_map(Value::as_array).expect("a list");
        items
            .iter()
            .map(|item| item.pointer(&format!("/{member}")).expect(member).clone())
            .collect()
    }

    #[track_caller]
    pub fn aliases(&self, status: u16, aliases: &[&str]) {
        for alias in aliases {
            self.alias(status, alias);
        }
    }

    #[track_caller]
    pub fn shorten(&self, url: &str) -> String {
        self.expect(201, "POST links", json!({"long_url": url}))["short_code"]
            .as_str()
            .unwrap()
            .into()
    }
}
