//! Purging expired links, and dropping old feed entries, answers and clicks.

use crate::{
    Error,
    app::App,
    links,
    store::{Actor, Tx, blocking},
};
use std::{sync::Arc, time::Duration};

const PERIOD: Duration = Duration::from_secs(60);

pub async fn run(app: Arc<App>) {
    let period = PERIOD
        .min(app.config.purge_after)
        .min(app.config.feed_retention)
        .max(Duration::from_secs(1));
    loop {
        tokio::time::sleep(period).await;
        if let Err(error) = upkeep(&app, period).await {
            tracing::warn!("upkeep has failed, and will be tried again: {error}");
        }
    }
}

async fn upkeep(app: &Arc<App>, period: Duration) -> Result<(), Error> {
    let our_turn = app.our_turn("upkeep", period).await?;
    // In small steps, so that other writes get in between.
    while our_turn && app.change(step).await? > 0 {}
    let app = app.clone();
    blocking(move || {
        app.analytics.upkeep(crate::now_ms(), app.config.raw_click_days, app.config.rollup_days)
    })
    .await
}

/// Gives the number of rows that it dealt with.
fn step(app: &App, tx: &mut Tx<'_>) -> Result<usize, Error> {
    let now_ms = tx.now_ms;
    let ago = |age: Duration| now_ms.saturating_sub(age.as_millis() as u64);
    let (expired, actor) = (
        tx.expired_links(ago(app.config.purge_after))?,
        Actor { key_id: "upkeep".into(), trace_id: None },
    );
    let purged = expired.len();
    expired.into_iter().try_for_each(|stored| links::bury(tx, &actor, "purge", stored))?;
    Ok(purged + tx.trim_feed(ago(app.config.feed_retention))? + tx.forget_answers(now_ms)?)
}
