//! Days as users write them, and instants as answers give them.

use jiff::Timestamp;
use jiff::civil::Date;
use tailboard_text::message;

use crate::{Error, Result};

/// An instant in RFC 3339's form, to the second.
pub fn instant(at: Timestamp) -> String {
    format!("{at:.0}")
}

/// The present [`instant`].
pub fn now() -> String {
    instant(Timestamp::now())
}

/// The day on the machine's own calendar.
pub fn today() -> Date {
    jiff::tz::TimeZone::system().to_datetime(Timestamp::now()).date()
}

pub fn day(text: &str) -> Result<Date> {
    text.parse().map_err(|_| {
        Error::Invalid(message!(
            "{text} 不是日期，请写成 2026-04-01 的形式",
            "{text} is not a date of the form YYYY-MM-DD"
        ))
    })
}
