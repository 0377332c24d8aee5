//! Times, as seconds since 1970.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::error::{ErrorReason, Result};

use der::Tag;
use der::asn1::{AnyRef, GeneralizedTime, UtcTime};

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

/// A time in UTC, as in RFC 3339 or as OpenSSL writes it. A bare day has the time `of_day`.
pub fn parse(text: &str, of_day: &str) -> Result<u64> {
    let whole =
        if text.len() == "2030-01-31".len() { format!("{text}T{of_day}Z") } else { text.into() };
    let time = humantime::parse_rfc3339_weak(&whole).ok();
    let seconds =
        time.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map(|since| since.as_secs());
    seconds.or_else(|| from_compact(text)).ok_or_else(|| {
        ErrorReason::InvalidInput.error(format!(
            "write the time '{text:.100}' in UTC, like 2030-01-31 or 2030-01-31T12:00:00Z"
        ))
    })
}

/// From the digits of ASN.1's UTCTime or GeneralizedTime, such as `300131120000Z`.
pub fn from_compact(text: &str) -> Option<u64> {
    let value = |tag| AnyRef::new(tag, text.as_bytes()).ok();
    let short = value(Tag::UtcTime)?.decode_as().map(|time: UtcTime| time.to_unix_duration());
    let long = value(Tag::GeneralizedTime)?
        .decode_as()
        .map(|time: GeneralizedTime| time.to_unix_duration());
    Some(short.or(long).ok()?.as_secs())
}
