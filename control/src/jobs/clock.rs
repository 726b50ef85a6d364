//! The time by which upkeep decides what is old enough to delete.
//!
//! It moves on as the machine's steady clock does, and follows the wall clock back at once. When
//! the wall clock is ahead, control cannot tell a jump from having been stopped, so it believes the
//! gap only once the gap has lasted as long as it is, or a day.

use carom_table::clicks::DAY_MS;
use serde::{Deserialize, Serialize};

/// The two clocks are read at slightly different moments.
const SLACK_MS: u64 = 1000;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TrustedTime {
    pub now_ms: u64,
    doubt: Option<Doubt>,
    /// Where the wall clock last went back to.
    went_back_to_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Doubt {
    /// The least that the wall clock has been ahead since the doubt began.
    gap_ms: u64,
    lasted_ms: u64,
}

impl TrustedTime {
    pub fn at(now_ms: u64) -> Self {
        Self { now_ms, doubt: None, went_back_to_ms: None }
    }

    /// `elapsed_ms` is by the steady clock.
    pub fn advance(self, wall_ms: u64, elapsed_ms: u64) -> Self {
        let expected_ms = self.now_ms + elapsed_ms;
        if wall_ms <= expected_ms + SLACK_MS {
            let has_gone_back = wall_ms + SLACK_MS < self.now_ms;
            let went_back_to_ms = has_gone_back.then_some(wall_ms).or(self.went_back_to_ms);
            return Self { now_ms: wall_ms, doubt: None, went_back_to_ms };
        }
        let gap_ms = wall_ms - expected_ms;
        let doubt = match self.doubt {
            None => Doubt { gap_ms, lasted_ms: 0 },
            Some(old) => {
                Doubt { gap_ms: gap_ms.min(old.gap_ms), lasted_ms: old.lasted_ms + elapsed_ms }
            }
        };
        if doubt.lasted_ms >= doubt.gap_ms.min(DAY_MS) {
            return Self { now_ms: expected_ms + doubt.gap_ms, doubt: None, ..self };
        }
        Self { now_ms: expected_ms, doubt: Some(doubt), ..self }
    }

    /// What looks like the future may then be the true time.
    pub fn has_just_gone_back(&self) -> bool {
        self.went_back_to_ms.is_some_and(|at_ms| self.now_ms < at_ms + DAY_MS)
    }

    /// The gap, if this is the step that has begun to doubt it.
    pub fn new_gap_ms(&self) -> Option<u64> {
        self.doubt.filter(|doubt| doubt.lasted_ms == 0).map(|doubt| doubt.gap_ms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE_MS: u64 = 60_000;

    /// Runs for some minutes with the wall clock ahead of the true time, which starts at 0. Gives
    /// how far the trusted time is ahead of the true one after each stretch.
    fn leads(stretches: &[(u64, u64)]) -> Vec<u64> {
        let mut trusted = TrustedTime::at(0);
        let mut true_ms = 0;
        let run = |&(minutes, ahead_ms): &(u64, u64)| {
            for _ in 0..minutes {
                true_ms += MINUTE_MS;
                trusted = trusted.advance(true_ms + ahead_ms, MINUTE_MS);
            }
            trusted.now_ms - true_ms
        };
        stretches.iter().map(run).collect()
    }

    #[test]
    fn a_jump_that_does_not_last_is_never_believed() {
        assert_eq!(leads(&[(1400, 1100 * DAY_MS), (1, 0), (1400, 1100 * DAY_MS)]), [0, 0, 0]);
    }

    #[test]
    fn a_gap_is_believed_once_it_has_lasted() {
        let (hour_ms, month_ms) = (60 * MINUTE_MS, 30 * DAY_MS);
        assert_eq!(leads(&[(60, hour_ms), (1, hour_ms)]), [0, hour_ms]);
        assert_eq!(leads(&[(1440, month_ms), (1, month_ms)]), [0, month_ms]);
    }

    #[test]
    fn a_clock_that_goes_back_is_followed_and_remembered_for_a_day() {
        let back = TrustedTime::at(1100 * DAY_MS).advance(0, MINUTE_MS);
        assert!(back.now_ms == 0 && back.has_just_gone_back());
        assert!(!back.advance(DAY_MS, DAY_MS).has_just_gone_back());
    }

    #[test]
    fn a_jump_gains_nothing_from_an_older_doubt() {
        let hour_ms = 60 * MINUTE_MS;
        assert_eq!(leads(&[(60, hour_ms), (5, 1100 * DAY_MS)]), [0, hour_ms]);
    }
}
