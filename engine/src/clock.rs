//! The time, as the core is told it once a turn.

use std::{
    io::Write,
    time::{Duration, UNIX_EPOCH},
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// For deadlines: never jumps.
    pub steady_ms: u64,
    /// For expiry and `Date`.
    pub unix_ms: u64,
}

impl Now {
    pub fn read() -> Self {
        use rustix::time::{ClockId, clock_gettime};
        let ms = |clock| {
            let time = clock_gettime(clock);
            time.tv_sec as u64 * 1000 + time.tv_nsec as u64 / 1_000_000
        };
        Self { steady_ms: ms(ClockId::MonotonicCoarse), unix_ms: ms(ClockId::Realtime) }
    }
}

const ENDING: &[u8] = b"\r\nCache-Control: private, no-store\r\nContent-Length: 0\r\nDate: Thu, 01 Jan 1970 00:00:00 GMT\r\n\r\n";
const DATE: std::ops::Range<usize> = ENDING.len() - 33..ENDING.len() - 4;

pub struct Clock {
    pub now: Now,
    /// All that follows `Location` in most answers, so that one copy writes it.
    pub usual_ending: [u8; ENDING.len()],
}

impl Default for Clock {
    fn default() -> Self {
        Self { now: Now::default(), usual_ending: std::array::from_fn(|at| ENDING[at]) }
    }
}

impl Clock {
    /// The value of `Date`.
    #[inline(always)]
    pub fn date(&self) -> &[u8] {
        &self.usual_ending[DATE]
    }

    #[inline]
    pub fn set(&mut self, now: Now) {
        if now.unix_ms / 1000 != self.now.unix_ms / 1000 {
            let date = httpdate::HttpDate::from(UNIX_EPOCH + Duration::from_millis(now.unix_ms));
            write!(&mut self.usual_ending[DATE], "{date}").expect("an HTTP date is 29 bytes long");
        }
        self.now = now;
    }
}
