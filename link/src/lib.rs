//! What a link is: its key, its destination, its routes and limits, and a domain's settings.
//!
//! A [`Link`], a [`Destination`] and [`DomainSettings`] can be made only through their checks, so
//! code that has one need not ask where it came from.
//!
//! This crate is a part of the `carom` binary and not a library: what it exports may change.
#![forbid(unsafe_code)]

pub mod condition;
pub mod countries;
pub mod destination;
mod domain;
mod escape;
pub mod expression;
mod extras;
pub mod key;
mod link;
mod member;
mod origin;
mod password;
pub mod pattern;
mod preview;
mod refusal;
pub mod route;
pub mod script;
pub mod signed;
mod status;
pub mod substitution;
pub mod unicode;

pub use destination::Destination;
pub use domain::{DomainDraft, DomainSettings};
pub use expression::Expression;
pub use extras::Extras;
pub use key::Key;
pub use link::{Draft, Link};
pub use password::{HashingMemory, PasswordHash};
pub use preview::Preview;
pub use refusal::{Refusal, quoted};
pub use route::Routes;
pub use script::Script;
pub use status::Status;
