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

pub struct Clock {
    pub now: Now,
    /// The value of `Date`.
    pub date: [u8; 29],
}

impl Default for Clock {
    fn default() -> Self {
        Self { now: Now::default(), date: *b"Thu, 01 Jan 1970 00:00:00 GMT" }
    }
}

impl Clock {
    #[inline]
    pub fn set(&mut self, now: Now) {
        if now.unix_ms / 1000 != self.now.unix_ms / 1000 {
            let date = httpdate::HttpDate::from(UNIX_EPOCH + Duration::from_millis(now.unix_ms));
            write!(&mut self.date[..], "{date}").expect("an HTTP date is 29 bytes long");
        }
        self.now = now;
    }
}
