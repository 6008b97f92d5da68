//! The periods that a trend is counted in. Everything is UTC.

use jiff::Timestamp;
use serde::Serialize;

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    Hour,
    Day,
    Week,
}

impl Period {
    pub const ALL: [Self; 3] = [Self::Hour, Self::Day, Self::Week];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hour => "hour",
            Self::Day => "day",
            Self::Week => "week",
        }
    }

    pub fn seconds(self) -> i64 {
        match self {
            Self::Hour => HOUR,
            Self::Day => DAY,
            Self::Week => 7 * DAY,
        }
    }

    /// The start of the period that holds `second`. Weeks start on Monday; the epoch was a Thursday.
    pub fn start(self, second: i64) -> i64 {
        let shift = if self == Self::Week { 3 * DAY } else { 0 };
        second - (second + shift).rem_euclid(self.seconds())
    }

    /// `2026-03-02`, with the hour if periods are hours.
    pub fn label(self, start: i64) -> String {
        let format = if self == Self::Hour { "%Y-%m-%d %H:%M" } else { "%Y-%m-%d" };
        timestamp(start).strftime(format).to_string()
    }
}

pub fn timestamp(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or(Timestamp::UNIX_EPOCH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weeks_start_on_monday() {
        let sunday_night = 1_772_409_599;
        let starts = Period::ALL.map(|period| period.label(period.start(sunday_night)));
        assert_eq!(starts, ["2026-03-01 23:00", "2026-03-01", "2026-02-23"]);
    }
}
