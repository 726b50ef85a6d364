//! Making a change, and waiting until the engines have it.

use crate::{
    Error,
    feed::Engines,
    histogram::Histogram,
    store::{Expected, Priority, Store, Tx},
    traces::Traces,
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

pub struct Publisher {
    pub store: Arc<Store>,
    pub engines: Engines,
    pub traces: Option<Traces>,
    /// How long a write waits for a slow engine.
    pub engine_wait: Duration,
    pub propagation: Histogram,
}

impl Publisher {
    /// Returns once the change is durable and the connected engines have it.
    pub async fn change<T: Send + 'static>(
        &self,
        priority: Priority,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.change_expecting(priority, Expected::default(), work).await
    }

    /// The same, with the rows that `work` is expected to read. After a slice of long work it also
    /// waits until the engines have room, so that no backlog forms in front of a takedown.
    pub async fn change_expecting<T: Send + 'static>(
        &self,
        priority: Priority,
        expected: Expected,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let start = Instant::now();
        let (result, position) = self.store.write_as(priority, expected, work).await?;
        self.trace("commit", start);
        let committed = Instant::now();
        if priority == Priority::Slice {
            self.engines.wait_for_room(position.sequence, self.engine_wait).await;
        } else {
            self.engines.wait_for(position.sequence, self.engine_wait).await;
            self.propagation.record(committed.elapsed());
        }
        self.trace("wait for engines", committed);
        Ok(result)
    }

    /// Calls `step` until it gives false, in as many slices as that takes. An error leaves the
    /// earlier slices in place.
    pub async fn in_slices<S: Send + 'static>(
        &self,
        mut state: S,
        step: fn(&mut Tx<'_>, &mut S) -> Result<bool, Error>,
    ) -> Result<S, Error> {
        loop {
            let slice = self.change(Priority::Slice, move |tx| {
                while step(tx, &mut state)? {
                    if tx.is_full() {
                        return Ok((state, false));
                    }
                }
                Ok((state, true))
            });
            let is_done;
            (state, is_done) = slice.await?;
            if is_done {
                return Ok(state);
            }
        }
    }

    fn trace(&self, step: &str, since: Instant) {
        if let Some(traces) = &self.traces {
            traces.step(step, since.elapsed());
        }
    }
}
