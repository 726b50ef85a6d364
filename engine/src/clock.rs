//! The time, as the server is told it once in each iteration of the event loop.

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

/// The value of the `Date` header.
pub type Date = [u8; 29];

pub struct Clock {
    pub now: Now,
    pub date: Date,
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
