//! What a link does for a visitor at present.

use super::Gate;
use carom_link::{Link, Status};
use serde::{Deserialize, Serialize};

/// A link that has had its last click is `expired`, and one that has yet to start `scheduled`.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Active,
    Disabled,
    Blocked,
    Expired,
    Scheduled,
}

impl State {
    pub fn of(gate: &Gate, link: &Link) -> Self {
        let is_taken_down = link.urls().any(|url| gate.screen.is_taken_down(&url));
        if is_taken_down { Self::Blocked } else { Self::of_itself(link) }
    }

    /// What it is once no takedown covers it.
    pub fn of_itself(link: &Link) -> Self {
        let now_ms = crate::now_ms();
        match link.suspended {
            Some(Status::Blocked) => Self::Blocked,
            Some(_) => Self::Disabled,
            None if link.is_over(now_ms) => Self::Expired,
            None if !link.has_started(now_ms) => Self::Scheduled,
            None => Self::Active,
        }
    }
}
