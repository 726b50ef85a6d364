//! Answers visitors. A request's way: `driver` (socket) → `http` (parse) → `carom_table`
//! (lookup) → `http::answer` → `driver`.

mod admin;
mod cores;
mod directory;
mod driver;
mod engine;
mod error;
pub mod http;
mod limits;
mod listen;
mod metrics;
mod reactor;
mod standalone;

pub use driver::Io;
pub use engine::{Config, Engine};
pub use error::Error;
pub use limits::Limits;
