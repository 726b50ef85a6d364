//! What a signed URL costs, against a stored link on the same engine.

use crate::{
    api::Api,
    lab::Lab,
    peers,
    results::{Results, Spread, Target},
    rounds::{self, Contestant, Schedule},
};
use anyhow::{Context, Result};
use carom_link::signed::{SigningKey, is_signable};
use carom_load::{Links, Plan, Synthetic};
use serde_json::json;
use std::sync::Arc;

const CODE: &str = "mail";

/// The destinations of the stored links, each in a signed URL.
struct Signed {
    stored: Synthetic,
    /// Each with the number of its stored link.
    targets: Vec<(u64, String)>,
}

impl Links for Signed {
    fn count(&self) -> u64 {
        self.targets.len() as u64
    }

    fn write_target(&self, link: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(self.targets[link as usize].1.as_bytes());
    }

    fn is_right(&self, link: u64, status: u16, location: &[u8]) -> bool {
        self.stored.is_right(self.targets[link as usize].0, status, location)
    }
}

pub fn beside_stored_links(lab: &Lab, results: &mut Results) -> Result<()> {
    let links = lab.links / 100;
    let carom = peers::carom_following(lab, "signing", &lab.carom, links, &[])?;
    let key =
        new_key(&Api::admin(carom.following.as_ref().context("it follows a control")?.api()))?;
    let stored = carom.links.clone();
    let sign = |link| {
        let url = Some(stored.url(link)).filter(|url| is_signable(url.as_bytes()))?;
        Some((link, format!("/{CODE}/{}", key.sign(CODE, &url, Some(1 << 42)))))
    };
    let signed = Signed { targets: (0..links).filter_map(sign).collect(), stored: stored.clone() };
    let kinds: [(&str, Arc<dyn Links>); 2] =
        [("stored links", Arc::new(stored)), ("signed URLs", Arc::new(signed))];
    let mut contestants = Vec::new();
    for (name, links) in kinds {
        contestants.push(Contestant::asking(name, &carom, links, Plan::default())?);
    }
    let all = rounds::interleave(contestants, Schedule::long_turns(lab))?;
    results.compare("Signed URLs on keep-alive", &all);
    let ratio = Spread::ratio(&all[1].cpu_us, &all[0].cpu_us);
    results.target("CPU against stored links", ratio, Target::AtMost(1.2));
    Ok(())
}

fn new_key(api: &Api) -> Result<SigningKey> {
    api.json("POST links", json!({"long_url": "https://example.org/", "custom_alias": CODE}))?;
    let key = api.json(&format!("POST links/{CODE}/signing-keys"), json!({}))?;
    let secret = key["secret"].as_str().context("an admin gets the secret")?.into();
    Ok(SigningKey { number: 1, secret, created_at_ms: 0, signs_from_ms: 0, is_active: true })
}
