//! Work that a request needs and that a reactor must not do. The request is parked meanwhile.

use crate::message::Status;
use carom_table::{Compiled, Uncompiled};
use std::net::IpAddr;

pub enum Errand {
    Compile(Uncompiled),
    CheckPassword(Guess),
    SpendClick(Spending),
}

pub struct Guess {
    /// The link's, in the PHC format.
    pub hash: Vec<u8>,
    pub password: Vec<u8>,
    pub address: Option<IpAddr>,
}

impl Guess {
    /// Stands for its link. Every hash has a salt of its own, which only who may read it knows.
    pub fn link(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.hash)
    }
}

pub struct Spending {
    pub key: Vec<u8>,
    /// Set if a bot is to spend nothing.
    pub agent: Option<Vec<u8>>,
    pub redirect: Redirect,
}

/// An answer that is settled before its click is asked for. By the time that the last click is
/// granted, the table may already say that none is left.
#[derive(Clone)]
pub struct Redirect {
    pub status: Status,
    pub location: Vec<u8>,
    /// What its click is recorded under.
    pub clicked_key: Vec<u8>,
}

/// What comes back of an errand.
pub enum Report {
    Compiled(Compiled),
    Finding(Finding),
    /// A guess has not been checked, and others like it would not be either.
    Refused(Guessers),
}

/// Those whose guesses are refused for now. A link is named by [`Guess::link`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Guessers {
    /// It has used up an allowance.
    Client { link: u64, address: Option<IpAddr> },
    /// The link's checks have to take the slow lane, which is full.
    All { link: u64 },
}

impl Guessers {
    pub fn finding(self) -> Finding {
        match self {
            Self::Client { .. } => Finding::TooManyGuesses,
            Self::All { .. } => Finding::Unavailable,
        }
    }
}

#[derive(Clone)]
pub enum Finding {
    /// For the link that has this hash.
    RightPassword(Vec<u8>),
    WrongPassword,
    TooManyGuesses,
    Bot,
    Granted(Redirect),
    NoClickLeft,
    /// Control is out of reach, or too much work is waiting.
    Unavailable,
}
