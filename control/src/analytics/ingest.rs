//! Counting batches, each exactly once.

use super::{
    Analytics, LinkId, Writer, day,
    raw::{self, Event, Events},
};
use crate::Error;
use carom_table::clicks::{Batch, DAY_MS};
use rusqlite::{Connection, params};
use std::collections::HashMap;

const MISSES_KEPT: u32 = 5000;

#[derive(Default)]
struct Texts(HashMap<String, u32>);

impl Texts {
    fn place(&mut self, text: &str) -> u32 {
        let next = self.0.len() as u32;
        self.0.get(text).copied().unwrap_or_else(|| *self.0.entry(text.into()).or_insert(next))
    }
}

impl Analytics {
    /// `resolve` gives the link under each key, or `None` where it is gone. It runs while no
    /// erasure can, so a late click does not bring an erased link's rows back.
    pub fn ingest(
        &self,
        batches: &[Batch],
        now_ms: u64,
        keep_raw: bool,
        resolve: impl Fn(&[Vec<u8>]) -> Result<Vec<Option<LinkId>>, Error>,
    ) -> Result<(), Error> {
        let Writer { db, agents } = &mut *self.writer();
        let transaction = db.unchecked_transaction()?;
        let (mut texts, mut events) = (Texts::default(), Vec::new());
        for batch in batches {
            let advance = "INSERT INTO shippers VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET number = ?2, day = ?3 WHERE number < ?2";
            if db.prepare_cached(advance)?.execute(params![
                batch.shipper as i64,
                batch.number as i64,
                now_ms / DAY_MS
            ])? == 0
            {
                continue;
            }
            count_misses(db, batch, now_ms)?;
            let links = resolve(&batch.keys)?;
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
                let values = [
                    value(0, country),
                    value(1, city),
                    value(2, referrer),
                    browser,
                    system,
                    device,
                ];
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
        let mut all = Events { texts: vec![String::new(); texts.0.len()], events };
        texts.0.into_iter().for_each(|(text, at)| all.texts[at as usize] = text);
        all.events.sort_unstable_by_key(|event| (event.link, event.at_ms));
        for of_one_day in
            all.events.chunk_by(|a, b| a.link == b.link && a.at_ms / DAY_MS == b.at_ms / DAY_MS)
        {
            day::add(db, of_one_day, &all.texts)?;
        }
        if keep_raw && !all.events.is_empty() {
            raw::stage(db, &all, now_ms)?;
        }
        transaction.commit()?;
        raw::write_staged(db, &self.events, 0)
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

/// The rarest are dropped, so a flood of distinct paths cannot push out the frequent ones.
fn count_misses(db: &Connection, batch: &Batch, now_ms: u64) -> Result<(), Error> {
    let mut add = db.prepare_cached("INSERT INTO misses VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = count + ?2, day = ?3")?;
    for (target, count) in &batch.misses {
        add.execute(params![
            target,
            i64::from(*count) * i64::from(batch.weight.min(1 << 20)),
            now_ms / DAY_MS
        ])?;
    }
    if !batch.misses.is_empty() {
        db.execute("DELETE FROM misses WHERE target IN (SELECT target FROM misses ORDER BY count DESC, day DESC, random() LIMIT -1 OFFSET ?)", [MISSES_KEPT])?;
    }
    Ok(())
}
