//! Days as users write them, instants as answers give them, and what day it is.

mod day;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use tailboard_text::message;

pub use self::day::{Day, Days};
use crate::{Error, Result, Workspace};

/// An instant in RFC 3339's form, to the second.
pub fn instant(at: Timestamp) -> String {
    format!("{at:.0}")
}

/// An [`instant`] as people in `zone` read it. A sheet issued at 07:00 in China must not bear yesterday's date.
pub fn local_time(instant: &str, zone: &TimeZone) -> String {
    let local = |at: Timestamp| at.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M %Z").to_string();
    instant.parse().map_or_else(|_| instant.to_owned(), local)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instant_is_shown_on_the_zone_s_own_day() {
        assert_eq!(
            local_time("2026-03-01T23:00:00Z", &TimeZone::get("Asia/Shanghai").unwrap()),
            "2026-03-02 07:00 CST"
        );
    }
}
