//! Days as users write them, instants as answers give them, and what day it is.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use tailboard_text::message;

use crate::{Error, Result, Workspace};

/// An instant in RFC 3339's form, to the second.
pub fn instant(at: Timestamp) -> String {
    format!("{at:.0}")
}

/// The present [`instant`].
pub fn now() -> String {
    instant(Timestamp::now())
}

impl Workspace {
    /// The zone in which every day is taken: `time_zone` in the settings, or else the machine's.
    pub fn time_zone(&self) -> TimeZone {
        self.settings().time_zone.clone().unwrap_or_else(TimeZone::system)
    }

    /// The present moment in the workspace's zone.
    pub fn now(&self) -> ZonedDateTime {
        Timestamp::now().to_zoned_datetime(self.time_zone())
    }

    pub fn today(&self) -> Date {
        self.now().date()
    }
}

pub fn day(text: &str) -> Result<Date> {
    text.parse().map_err(|_| {
        Error::Invalid(message!(
            "{text} 不是日期，请写成 2026-04-01 的形式",
            "{text} is not a date of the form YYYY-MM-DD"
        ))
    })
}
