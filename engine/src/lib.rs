//! Answers visitors. A request's way: `driver` (socket) → `http` (parse) → `carom_table`
//! (lookup) → `http::answer` → `driver`.

mod access_log;
mod admin;
mod budget;
mod certificates;
mod clicks;
mod clock;
mod config;
mod cores;
mod directory;
mod driver;
mod engine;
mod error;
mod front;
mod handover;
mod limits;
mod listen;
mod metrics;
pub mod protocol;
mod reactor;
mod remote;
mod replica;
mod respond;
mod rings;
pub mod server;
mod standalone;
mod transport;

pub use clicks::Clicks;
pub use config::{Config, Source};
pub use driver::Io;
pub use engine::Engine;
pub use front::Front;
pub use listen::Listener;

pub use error::Error;
pub use limits::Limits;
pub use remote::{Control, Seed};
use transport::certificates::Certificates;

/// Starts a named thread that lives on by itself.
fn spawn(name: &str, work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new()
        .name(name.into())
        .spawn(work)
        .expect("the system can start a thread");
}
