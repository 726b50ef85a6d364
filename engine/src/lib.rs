//! Answers visitors. A request's way: `driver` (socket) → `http` (parse) → `carom_table`
//! (lookup) → `http::answer` → `driver`.

mod access_log;
mod admin;
mod budget;
mod certificates;
mod clicks;
mod config;
mod cores;
mod directory;
mod driver;
mod engine;
mod error;
mod follow;
mod front;
mod handover;
pub mod http;
mod limits;
mod listen;
mod metrics;
mod reactor;
mod relay;
mod standalone;

pub use clicks::Clicks;
pub use config::{Config, Source};
pub use driver::Io;
pub use engine::Engine;
pub use front::Front;
pub use listen::Listener;

use certificates::Certificates;
pub use error::Error;
pub use follow::{Control, Seed};
pub use limits::Limits;

/// Starts a named thread that lives on by itself.
fn spawn(name: &str, work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new()
        .name(name.into())
        .spawn(work)
        .expect("the system can start a thread");
}
