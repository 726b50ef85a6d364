//! The parts of a running engine that its admin port reports on and acts on.

use crate::{
    clicks::Shipper, cores::Cores, follower::Follower, metrics::Exposition, standalone::Standalone,
};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

/// Where the links come from.
pub enum Supply {
    Standalone(Standalone),
    Following(Arc<Follower>),
}

pub struct Service {
    pub cores: Arc<Cores>,
    pub supply: Supply,
    pub shipper: Option<Shipper>,
    /// Any of these allows an admin action.
    pub secrets: Vec<String>,
    /// Set once another engine has the sockets.
    pub is_replaced: AtomicBool,
    pub draining: AtomicBool,
}

impl Service {
    pub fn follower(&self) -> Option<&Follower> {
        match &self.supply {
            Supply::Following(follower) => Some(follower),
            Supply::Standalone(_) => None,
        }
    }

    /// Has a table that is damaged replaced, as far as its source allows.
    pub fn repair(&self) {
        match &self.supply {
            Supply::Following(follower) => follower.wake(),
            Supply::Standalone(standalone) => standalone.repair(&self.cores),
        }
    }

    pub fn unready_because(&self) -> Option<String> {
        let reason = if self.draining.load(Relaxed) {
            "draining"
        } else if self.cores.serving().is_damaged() {
            "a part of the table is damaged, and answers 503 until the table is replaced"
        } else if let Some(reason) = self.follower().and_then(|it| it.status().unready_because) {
            return Some(reason);
        } else if !self.cores.is_warm() {
            "still reading the table into memory"
        } else {
            return None;
        };
        Some(reason.into())
    }

    pub fn metrics(&self) -> String {
        let mut metrics = Exposition::default();
        self.cores.expose(&mut metrics);
        if let Some(follower) = self.follower() {
            follower.expose(&mut metrics);
        }
        if let Some(shipper) = &self.shipper {
            shipper.expose(&mut metrics, self.cores.sum(|core| core.clicks_dropped.get()));
        }
        let is_ready = self.unready_because().is_none();
        metrics.single("ready", "Whether /readyz answers 200.", u8::from(is_ready));
        metrics.into_text()
    }
}
