//! From a batch's clicks to events: bot or not, and a value in each dimension.

use super::{
    LinkId,
    agents::Agents,
    raw::{Event, Events},
};
use carom_table::clicks::{Batch, DAY_MS};
use std::collections::HashMap;

#[derive(Default)]
struct Texts(HashMap<String, u32>);

impl Texts {
    fn place(&mut self, text: &str) -> u32 {
        let next = self.0.len() as u32;
        self.0.get(text).copied().unwrap_or_else(|| *self.0.entry(text.into()).or_insert(next))
    }
}

#[derive(Default)]
pub struct Classifier {
    texts: Texts,
    events: Vec<Event>,
}

impl Classifier {
    /// `links` are those of the batch's keys. A click on one that is gone is left out.
    pub fn add(
        &mut self,
        batch: &Batch,
        links: &[Option<LinkId>],
        agents: &mut Agents,
        now_ms: u64,
    ) {
        let Self { texts, events } = self;
        // Each text is looked at once in each of its roles.
        let (mut as_agent, mut as_value) =
            (vec![None; batch.texts.len()], vec![[None; 3]; batch.texts.len()]);
        for click in &batch.clicks {
            let Some(link) = links[click.key as usize] else { continue };
            let [agent, referrer, country, city] = click.texts.map(|at| at as usize);
            let (bot, [browser, system, device]) = *as_agent[agent].get_or_insert_with(|| {
                let agent = agents.classify(&batch.texts[agent]);
                (agent.bot, agent.names.each_ref().map(|name| texts.place(name)))
            });
            let mut value = |role: usize, at: usize| {
                *as_value[at][role]
                    .get_or_insert_with(|| texts.place(&shown(role, &batch.texts[at])))
            };
            let values =
                [value(0, country), value(1, city), value(2, referrer), browser, system, device];
            // A wrong clock must not file clicks where retention would never reach them.
            let at_ms = click.at_ms.min(now_ms + DAY_MS);
            events.push(Event {
                link,
                at_ms,
                bot,
                weight: batch.weight,
                visitor: click.visitor,
                values,
            });
        }
    }

    /// In the order of their clicks.
    pub fn finish(self) -> Events {
        let mut texts = vec![String::new(); self.texts.0.len()];
        self.texts.0.into_iter().for_each(|(text, at)| texts[at as usize] = text);
        Events { texts, events: self.events }
    }
}

/// Roles are the first three dimensions: country, city and referrer.
fn shown(role: usize, text: &str) -> String {
    match (role, &text[..text.floor_char_boundary(100)]) {
        (2, "") => "(direct)".into(),
        (_, "") => "(unknown)".into(),
        (2, host) => host.to_lowercase(),
        (_, other) => other.into(),
    }
}
