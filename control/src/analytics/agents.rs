//! What a user agent is: a bot, or a browser on some system and device.

use std::{collections::HashMap, sync::LazyLock};

const REMEMBERED_MAX: usize = 20_000;

/// Every browser's user agent starts so, and programs seldom bother to.
const BROWSER_STARTS: [&str; 6] =
    ["Mozilla/5.0 (", "Mozilla/5.0(", "Mozilla/4.0 (compatible; MSIE", "Opera/", "UCWEB/", "Lynx/"];
/// No browser names a contact, or calls itself compatible, except Internet Explorer.
const BOT_MARKS: [&str; 7] =
    ["http:", "https:", "@", "www.", "headless", "(compatible)", "compatible;"];
/// Parts of real phones' and browsers' names that the list of bots would take for its own.
const INNOCENT: [&str; 5] =
    ["compatible; msie", "compatible; konqueror", "cubot", "channel/googleplay", "google pixel"];

struct Parsers {
    agents: ua_parser::Extractor<'static>,
    bots: isbot::Bots,
}

/// Compiling takes a moment, so it waits for the first click.
static PARSERS: LazyLock<Parsers> = LazyLock::new(|| {
    let regexes: ua_parser::Regexes<'_> =
        yaml_serde::from_str(include_str!("../../data/user-agents.yaml"))
            .expect("the bundled file is sound");
    Parsers {
        agents: regexes.try_into().expect("the bundled file is sound"),
        bots: isbot::Bots::default(),
    }
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    pub bot: bool,
    /// The browser, the operating system and the kind of device.
    pub names: [String; 3],
}

pub fn classify(text: &str) -> Agent {
    let plain =
        INNOCENT.iter().fold(text.to_lowercase(), |text, innocent| text.replace(innocent, ""));
    let bot = || Agent { bot: true, names: ["Bot", "Other", "Other"].map(Into::into) };
    if !BROWSER_STARTS.iter().any(|start| text.starts_with(start))
        || BOT_MARKS.iter().any(|mark| plain.contains(mark))
        || PARSERS.bots.is_bot(&plain)
    {
        return bot();
    }
    let (browser, system, device) = PARSERS.agents.extract(text);
    let (system, model) = (
        system.map_or("Other".into(), |system| system.os),
        device.map(|device| device.device).unwrap_or_default(),
    );
    let kind = match (&*system, &*model) {
        (_, "Spider") if plain.len() == text.len() => return bot(),
        (_, "iPad" | "Generic Tablet" | "Kindle") => "Tablet",
        ("Android", _) if !text.contains("Mobi") => "Tablet",
        ("Android" | "iOS", _) => "Mobile",
        _ if text.contains("Mobi") => "Mobile",
        ("Other", _) => "Other",
        _ => "Desktop",
    };
    Agent {
        bot: false,
        names: [
            browser.map_or("Other".into(), |browser| browser.family.into()),
            system.into(),
            kind.into(),
        ],
    }
}

/// Remembers the common ones, since parsing costs tens of microseconds.
#[derive(Default)]
pub struct Agents(HashMap<String, Agent>);

impl Agents {
    pub fn classify(&mut self, text: &str) -> &Agent {
        if !self.0.contains_key(text) {
            if self.0.len() >= REMEMBERED_MAX {
                self.0.clear();
            }
            self.0.insert(text.into(), classify(text));
        }
        &self.0[text]
    }
}
