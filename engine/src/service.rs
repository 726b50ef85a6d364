//! The parts of a running engine that its admin port reports on and acts on.

use crate::{
    clicks::Shipper, cores::Cores, metrics::Exposition, replica::Follower, standalone::Standalone,
};
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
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
    pub stale_after: Option<Duration>,
    /// A successor has the sockets.
    pub replaced: AtomicBool,
    pub draining: AtomicBool,
}

impl Service {
    pub fn follower(&self) -> Option<&Follower> {
        match &self.supply {
            Supply::Following(follower) => Some(follower),
            Supply::Standalone(_) => None,
        }
    }

    pub fn unready_because(&self) -> Option<&'static str> {
        match self.follower() {
            _ if self.draining.load(Relaxed) => Some("draining"),
            Some(follower) if !follower.is_ready() => Some("not yet caught up with control"),
            Some(follower)
                if self.stale_after.is_some_and(|limit| follower.staleness() > limit) =>
            {
                Some("cut off from control for too long")
            }
            _ if !self.cores.is_warm() => Some("still reading the table into memory"),
            _ => None,
        }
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
        metrics.0
    }
}
