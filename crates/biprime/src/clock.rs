//! Times, as seconds since 1970.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::error::{ErrorReason, Result};

pub const DAY: u64 = 86_400;

/// What is signed starts this much early, for clocks that are behind.
pub const CLOCK_SKEW: u64 = 300;

/// The last second of the year 9999, after which RFC 3339 has no dates.
pub const LAST_SECOND: u64 = 253_402_300_799;

const MAX_DAYS: u32 = 36_525;

pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs()).max(CLOCK_SKEW)
}

/// In RFC 3339.
pub fn date(seconds: u64) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(seconds.min(LAST_SECOND));
    humantime::format_rfc3339_seconds(time).to_string()
}

/// The seconds in a lifetime of `days`.
pub fn lifetime(days: u32) -> Result<u64> {
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(
            ErrorReason::InvalidInput.error(format!("the days must be from 1 to {MAX_DAYS}"))
        );
    }
    Ok(u64::from(days) * DAY)
}
