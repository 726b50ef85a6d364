//! The rings through which a reactor hands records to a background thread, and those records'
//! layout. A reactor never waits for a ring: what does not fit is dropped and counted.

pub mod access_log;
pub mod clicks;
