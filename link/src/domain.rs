//! A domain's settings.

use crate::{Refusal, destination::Policy};
use serde::{Deserialize, Serialize};
use std::ops::Deref;

const PAGE_BYTES_MAX: usize = 16 << 10;
const FILE_BYTES_MAX: usize = 32 << 10;
/// Apple's own limit.
const APPLE_FILE_BYTES_MAX: usize = 128 << 10;

/// What [`DomainSettings`] are made from. A URL wins over a page. With neither, the answer is the
/// plain 404 or 410.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DomainDraft {
    /// With one, only that owner's links answer on it. Without one, it is shared.
    pub owner: Option<String>,
    pub ignore_case: bool,
    pub root_url: Option<String>,
    pub root_page: Option<String>,
    pub unknown_url: Option<String>,
    pub unknown_page: Option<String>,
    pub expired_url: Option<String>,
    pub expired_page: Option<String>,
    /// Shown with a 451.
    pub blocked_page: Option<String>,
    pub robots_txt: Option<String>,
    /// The JSON with which iOS and Android let an app open the domain's links.
    pub apple_app_site_association: Option<String>,
    pub assetlinks: Option<String>,
}

impl DomainDraft {
    /// An empty value is none.
    pub fn check(mut self, policy: &Policy) -> Result<DomainSettings, Refusal> {
        for url in [&mut self.root_url, &mut self.unknown_url, &mut self.expired_url] {
            if let Some(written) = url.take().filter(|url| !url.is_empty()) {
                *url = Some(policy.clean_fixed(&written)?.into());
            }
        }
        let pages = [
            ("root_page", &mut self.root_page),
            ("unknown_page", &mut self.unknown_page),
            ("expired_page", &mut self.expired_page),
            ("blocked_page", &mut self.blocked_page),
        ];
        for (name, page) in pages {
            page.take_if(|page| page.is_empty());
            if page.as_ref().is_some_and(|page| page.len() > PAGE_BYTES_MAX) {
                let cause = format!("a page has at most {PAGE_BYTES_MAX} bytes");
                return Err(Refusal::new(cause).at(name));
            }
        }
        check_file(&mut self.robots_txt, FILE_BYTES_MAX).map_err(|it| it.at("robots_txt"))?;
        check_json(&mut self.apple_app_site_association, APPLE_FILE_BYTES_MAX, '{')
            .map_err(|refusal| refusal.at("apple_app_site_association"))?;
        check_json(&mut self.assetlinks, FILE_BYTES_MAX, '[').map_err(|it| it.at("assetlinks"))?;
        Ok(DomainSettings(self))
    }
}

/// Drops a byte order mark, which editors on Windows add and the phones' parsers may not expect.
fn check_file(file: &mut Option<String>, bytes_max: usize) -> Result<(), Refusal> {
    let text = file.as_deref().unwrap_or_default().trim_start_matches('\u{feff}');
    if text.len() > bytes_max {
        return Err(Refusal::new(format!("the file has at most {bytes_max} bytes")));
    }
    *file = Some(text.to_owned()).filter(|text| !text.is_empty());
    Ok(())
}

/// A phone that cannot read its file says nothing, so a mistake has to be caught here.
fn check_json(file: &mut Option<String>, bytes_max: usize, opening: char) -> Result<(), Refusal> {
    check_file(file, bytes_max)?;
    let Some(text) = file else { return Ok(()) };
    if let Err(cause) = serde_json::from_str::<serde::de::IgnoredAny>(text) {
        return Err(Refusal::new(format!("the file is not JSON: {cause}")));
    }
    if !text.trim_start().starts_with(opening) {
        return Err(Refusal::new(format!("the file's JSON has to start with {opening}")));
    }
    Ok(())
}

/// Checked settings. Its fields are read as those of a [`DomainDraft`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "DomainDraft")]
pub struct DomainSettings(DomainDraft);

impl DomainSettings {
    pub fn urls(&self) -> [Option<&str>; 3] {
        [&self.root_url, &self.unknown_url, &self.expired_url].map(Option::as_deref)
    }
}

impl TryFrom<DomainDraft> for DomainSettings {
    type Error = Refusal;

    fn try_from(stored: DomainDraft) -> Result<Self, Refusal> {
        stored.check(&Policy::already_checked())
    }
}

impl Deref for DomainSettings {
    type Target = DomainDraft;

    fn deref(&self) -> &DomainDraft {
        &self.0
    }
}
