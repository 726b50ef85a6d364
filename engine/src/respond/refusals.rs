//! The guessers of passwords who have just been refused. A reactor refuses them again by itself, since
//! the way to the thread that decides, and back, delays other visitors more than the answer does.

use crate::errand::{Finding, Guess, Guessers};
use hashbrown::HashMap;

const REMEMBERED_MAX: usize = 10_000;
/// No allowance grows faster than by one in this long.
const CLIENT_MS: u64 = 1000;
/// The checks that fill the slow lane take longer than this.
const ALL_MS: u64 = 3000;

#[derive(Default)]
pub struct Refusals {
    until_ms: HashMap<Guessers, u64>,
    now_ms: u64,
}

impl Refusals {
    #[inline(always)]
    pub fn set_time(&mut self, steady_ms: u64) {
        self.now_ms = steady_ms;
    }

    pub fn remember(&mut self, guessers: Guessers) {
        if self.until_ms.len() >= REMEMBERED_MAX {
            self.until_ms.clear();
        }
        let lasts_ms = match guessers {
            Guessers::Client { .. } => CLIENT_MS,
            Guessers::All { .. } => ALL_MS,
        };
        self.until_ms.insert(guessers, self.now_ms + lasts_ms);
    }

    pub fn of(&self, guess: &Guess) -> Option<Finding> {
        let link = guess.link();
        let is_refused = |guessers: &Guessers| {
            self.until_ms.get(guessers).is_some_and(|&until_ms| self.now_ms < until_ms)
        };
        let groups = [Guessers::Client { link, address: guess.address }, Guessers::All { link }];
        groups.into_iter().find(is_refused).map(Guessers::finding)
    }
}

#[test]
fn a_refusal_holds_for_its_own_guessers_and_its_own_time() {
    let guess = |hash: &str, client: u8| Guess {
        hash: hash.into(),
        password: Vec::new(),
        address: Some([192, 0, 2, client].into()),
    };
    let guesses = [guess("a", 1), guess("a", 2), guess("b", 1), guess("c", 1)];
    let mut refusals = Refusals::default();
    refusals.remember(Guessers::Client { link: guesses[0].link(), address: guesses[0].address });
    refusals.remember(Guessers::All { link: guesses[2].link() });
    for (now_ms, expected) in [
        (CLIENT_MS - 1, [true, false, true, false]),
        (CLIENT_MS, [false, false, true, false]),
        (ALL_MS, [false; 4]),
    ] {
        refusals.set_time(now_ms);
        assert_eq!(guesses.each_ref().map(|it| refusals.of(it).is_some()), expected, "{now_ms}");
    }
}
