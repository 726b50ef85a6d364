//! Background threads.

use std::time::{Duration, Instant};

/// Starts a named thread that lives on by itself.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new()
        .name(name.into())
        .spawn(work)
        .expect("the system can start a thread");
}

/// Keeps the calling thread from interrupting a reactor when it wakes. It still gets its fair share
/// of a CPU that is never idle.
pub fn run_in_gaps() {
    set_policy(libc::SCHED_BATCH);
}

/// Points in a piece of background work at which a waiting reactor gets the CPU back. A thread that
/// runs in gaps otherwise keeps it until the work is done, or until the scheduler's next tick.
pub struct YieldPoints {
    until: Instant,
}

impl YieldPoints {
    /// Later points do nothing. On a CPU that is never idle each yield takes milliseconds, and the
    /// work would fall behind.
    const YIELDS_FOR: Duration = Duration::from_millis(2);

    pub fn from_now() -> Self {
        Self { until: Instant::now() + Self::YIELDS_FOR }
    }

    pub fn yield_if_early(&self) {
        if Instant::now() < self.until {
            std::thread::yield_now();
        }
    }
}

/// Has the calling thread give way to a reactor at once, and always.
pub fn run_when_idle() {
    set_policy(libc::SCHED_IDLE);
}

#[allow(unsafe_code)]
fn set_policy(policy: libc::c_int) {
    let parameters = libc::sched_param { sched_priority: 0 };
    // SAFETY: the call only reads `parameters`. If it fails, the thread stays as it was.
    unsafe { libc::sched_setscheduler(0, policy, &parameters) };
}
