//! Checking passwords: within the limits on guessing, and with as little hashing as can be.

use super::{
    guesses::{Guesser, Guesses},
    hasher::{self, Check, Checked, Digest, Lanes},
};
use crate::{
    clock::Now,
    errand::{Finding, Guess, Guessers, Report},
    reactor::Reply,
    respond::Client,
};
use carom_link::PasswordHash;
use crossbeam_channel::{Receiver, Sender};
use hashbrown::HashMap;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;

const KNOWN_MAX: usize = 10_000;

pub struct Passwords {
    guesses: Guesses,
    digester: Hmac<Sha256>,
    /// The right password of each hash that has been given one. Argon2 runs no more for those.
    known: HashMap<Vec<u8>, Digest>,
    /// Visitors who send the same password at once share one check.
    unchecked: HashMap<Digest, Waiting>,
    lanes: Lanes<Sender<Check>>,
}

struct Waiting {
    /// The first of them, whose allowance the check is taken from.
    guesser: Guesser,
    replies: Vec<Reply>,
}

impl Passwords {
    /// What the receiver gives goes to [`Passwords::settle`].
    pub fn start() -> (Self, Receiver<Checked>) {
        let (lanes, checked) = hasher::start();
        let mut key = [0; 32];
        getrandom::fill(&mut key).expect("the kernel gives random bytes");
        let passwords = Self {
            guesses: Guesses::default(),
            digester: Hmac::new_from_slice(&key).expect("HMAC takes a key of any length"),
            known: HashMap::new(),
            unchecked: HashMap::new(),
            lanes,
        };
        (passwords, checked)
    }

    pub fn check(&mut self, guess: Guess, reply: Reply) {
        let digester = self.digester.clone().chain_update(&guess.hash).chain_update([0]);
        let digest: Digest = digester
            .chain_update(PasswordHash::normalized(&guess.password))
            .finalize()
            .into_bytes()
            .into();
        let link = guess.link();
        let guesser = Guesser { client: guess.address.map(Client::of).unwrap_or_default(), link };
        let now_ms = Now::read().steady_ms;
        // Only its own sender may join a check for free. Anyone else could guess without limit
        // while a right password is being checked.
        let is_repeat = self.unchecked.get(&digest).is_some_and(|it| it.guesser == guesser);
        let is_prompt = self.guesses.is_checked_promptly(guesser.link, now_ms);
        let lane = if is_prompt { &self.lanes.prompt } else { &self.lanes.paced };
        let is_full = lane.is_full() && !self.known.contains_key(&guess.hash);
        if !is_repeat && is_full {
            return match is_prompt {
                true => reply.find(Finding::Unavailable),
                false => reply.send(Report::Refused(Guessers::All { link })),
            };
        }
        if !is_repeat && !self.guesses.admit(guesser, now_ms) {
            return reply.send(Report::Refused(Guessers::Client { link, address: guess.address }));
        }
        if let Some(right) = self.known.get(&guess.hash) {
            if !bool::from(right.ct_eq(&digest)) {
                return reply.find(Finding::WrongPassword);
            }
            self.guesses.refund(guesser, now_ms);
            return reply.find(Finding::RightPassword(guess.hash));
        }
        if let Some(waiting) = self.unchecked.get_mut(&digest) {
            waiting.replies.push(reply);
            if !is_repeat {
                self.guesses.refund(guesser, now_ms);
            }
        } else {
            self.unchecked.insert(digest, Waiting { guesser, replies: vec![reply] });
            if is_prompt {
                self.guesses.count_prompt_check(guesser.link, now_ms);
            }
            // Nobody else sends, so the room that was found is still there.
            let _ = lane.send((digest, guess));
        }
    }

    pub fn settle(&mut self, checked: Checked) {
        let Checked { digest, hash, is_right } = checked;
        let waiting = self.unchecked.remove(&digest).expect("each check is settled once");
        let mut finding = Finding::WrongPassword;
        if is_right {
            self.guesses.refund(waiting.guesser, Now::read().steady_ms);
            if self.known.len() >= KNOWN_MAX {
                self.known.clear();
            }
            self.known.insert(hash.clone(), digest);
            finding = Finding::RightPassword(hash);
        }
        for reply in waiting.replies {
            reply.find(finding.clone());
        }
    }
}
