//! How many wrong passwords an engine takes: from one client for one link, from one client, and for
//! one link.

use crate::respond::Client;
use hashbrown::HashMap;

/// Beyond this many, clients go uncounted, and the limit of each link is what still holds.
const COUNTED_MAX: usize = 100_000;
/// How long a client is known to have guessed at a link.
const REMEMBERED_MS: u64 = 600_000;
const SWEEP_EVERY_MS: u64 = 60_000;
/// A person types no password so soon after a refusal. It is more than the second for which a
/// reactor repeats a refusal by itself.
const HASTY_WITHIN_MS: u64 = 2000;

#[derive(Clone, Copy)]
struct Rate {
    at_once: u64,
    then_every_ms: u64,
}

const ONE_CLIENT_ONE_LINK: Rate = Rate { at_once: 10, then_every_ms: 6000 };
const ONE_CLIENT: Rate = Rate { at_once: 30, then_every_ms: 2000 };
const ONE_LINK: Rate = Rate { at_once: 100, then_every_ms: 1000 };
/// Those who have guessed before get half of a link's allowance, so that a few of them cannot lock
/// everyone else out.
const ONE_LINK_AGAIN: Rate = Rate { at_once: 50, ..ONE_LINK };
/// Checks of one link that need not wait for their turn: enough for a few slips of the finger.
const PROMPT_CHECKS: Rate = Rate { at_once: 5, then_every_ms: 120_000 };

/// Who guesses, and at which link.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Guesser {
    pub client: Client,
    pub link: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Account {
    Both(Guesser),
    Client(Client),
    Link(u64),
    PromptChecks(u64),
}

#[derive(Default)]
pub struct Guesses {
    /// When each account will have its whole allowance again.
    restored_at_ms: HashMap<Account, u64>,
    /// Only for guessers that have an account there, which bounds this too.
    refused_at_ms: HashMap<Guesser, u64>,
    swept_at_ms: u64,
}

impl Guesses {
    /// Counts a guess as wrong, unless it is one too many.
    pub fn admit(&mut self, guesser: Guesser, now_ms: u64) -> bool {
        self.sweep(now_ms);
        if !self.has_room(Account::Both(guesser), ONE_CLIENT_ONE_LINK, now_ms) {
            self.note_refusal(guesser, now_ms);
            return false;
        }
        let accounts = self.accounts(guesser);
        if !accounts.iter().all(|&(account, rate)| self.has_room(account, rate, now_ms)) {
            return false;
        }
        for (account, rate) in accounts {
            self.charge(account, rate, now_ms);
        }
        true
    }

    /// A program that guesses on while it is refused would take every guess that comes free, and
    /// have it hashed. So its allowance grows only once it slows down.
    fn note_refusal(&mut self, guesser: Guesser, now_ms: u64) {
        let before_ms = self.refused_at_ms.insert(guesser, now_ms);
        if before_ms.is_some_and(|before_ms| now_ms < before_ms + HASTY_WITHIN_MS) {
            let Rate { at_once, then_every_ms } = ONE_CLIENT_ONE_LINK;
            self.restored_at_ms.insert(Account::Both(guesser), now_ms + at_once * then_every_ms);
        }
    }

    /// Whether the link has had so few checks of late that its next one is hashed at once.
    pub fn is_checked_promptly(&self, link: u64, now_ms: u64) -> bool {
        self.has_room(Account::PromptChecks(link), PROMPT_CHECKS, now_ms)
    }

    pub fn count_prompt_check(&mut self, link: u64, now_ms: u64) {
        self.charge(Account::PromptChecks(link), PROMPT_CHECKS, now_ms);
    }

    fn has_room(&self, account: Account, rate: Rate, now_ms: u64) -> bool {
        let owed_ms = self.restored_at_ms.get(&account).map_or(0, |at| at.saturating_sub(now_ms));
        owed_ms + rate.then_every_ms <= rate.at_once * rate.then_every_ms
    }

    fn charge(&mut self, account: Account, rate: Rate, now_ms: u64) {
        let is_counted = self.restored_at_ms.len() < COUNTED_MAX
            || matches!(account, Account::Link(_) | Account::PromptChecks(_))
            || self.restored_at_ms.contains_key(&account);
        if is_counted {
            let at_ms = self.restored_at_ms.entry(account).or_default();
            *at_ms = now_ms.max(*at_ms) + rate.then_every_ms;
        }
    }

    /// Takes back a guess that has turned out right.
    pub fn refund(&mut self, guesser: Guesser, now_ms: u64) {
        for (account, rate) in self.accounts(guesser) {
            let Some(at_ms) = self.restored_at_ms.get_mut(&account) else { continue };
            *at_ms = at_ms.saturating_sub(rate.then_every_ms);
            if *at_ms <= now_ms {
                self.restored_at_ms.remove(&account);
            }
        }
    }

    fn accounts(&self, guesser: Guesser) -> [(Account, Rate); 3] {
        let has_guessed = self.restored_at_ms.contains_key(&Account::Both(guesser));
        [
            (Account::Both(guesser), ONE_CLIENT_ONE_LINK),
            (Account::Client(guesser.client), ONE_CLIENT),
            (Account::Link(guesser.link), if has_guessed { ONE_LINK_AGAIN } else { ONE_LINK }),
        ]
    }

    fn sweep(&mut self, now_ms: u64) {
        if now_ms >= self.swept_at_ms + SWEEP_EVERY_MS {
            self.swept_at_ms = now_ms;
            self.restored_at_ms.retain(|_, at_ms| *at_ms + REMEMBERED_MS > now_ms);
            self.refused_at_ms.retain(|_, at_ms| *at_ms + HASTY_WITHIN_MS > now_ms);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guesser(client: u32, link: u64) -> Guesser {
        Guesser { client: Client::of(std::net::Ipv4Addr::from_bits(client).into()), link }
    }

    fn admitted(guesses: &mut Guesses, all: impl Iterator<Item = Guesser>, now_ms: u64) -> usize {
        all.filter(|&guesser| guesses.admit(guesser, now_ms)).count()
    }

    #[test]
    fn each_limit_holds_and_refills() {
        let guesses = &mut Guesses::default();
        assert_eq!(admitted(guesses, (0..50).map(|_| guesser(1, 1)), 0), 10);
        assert_eq!(admitted(guesses, (0..50).map(|_| guesser(1, 1)), 12_000), 2);
        assert_eq!(admitted(guesses, (100..200).map(|link| guesser(2, link)), 12_000), 30);
        assert_eq!(admitted(guesses, (100..900).map(|client| guesser(client, 2)), 12_000), 100);
    }

    #[test]
    fn a_client_that_guesses_on_hastily_has_to_slow_down() {
        let guesses = &mut Guesses::default();
        assert_eq!(admitted(guesses, (0..11).map(|_| guesser(1, 1)), 0), 10);
        for second in 1..=100 {
            assert!(!guesses.admit(guesser(1, 1), second * 1000), "{second}");
        }
        assert!(guesses.admit(guesser(1, 2), 100_000));
        assert!(guesses.admit(guesser(2, 1), 100_000));
        assert!(!guesses.admit(guesser(1, 1), 103_000));
        assert!(guesses.admit(guesser(1, 1), 106_000));
    }

    #[test]
    fn right_passwords_are_free() {
        let mut guesses = Guesses::default();
        for _ in 0..1000 {
            assert!(guesses.admit(guesser(1, 1), 0));
            guesses.refund(guesser(1, 1), 0);
        }
        assert!(guesses.restored_at_ms.is_empty());
    }

    #[test]
    fn twenty_guessers_lock_no_newcomer_out() {
        let guesses = &mut Guesses::default();
        for second in 0..300 {
            admitted(guesses, (0..200).map(|at| guesser(at % 20, 1)), second * 1000);
            assert!(guesses.admit(guesser(1000 + second as u32, 1), second * 1000));
        }
    }
}
