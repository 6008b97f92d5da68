//! Times as logs spell them.

use jiff::civil::DateTime;
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

/// Spellings without a zone, then with one, that are neither RFC 3339 nor RFC 2822.
const SPELLINGS: [&str; 7] = [
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y/%m/%d %H:%M:%S%.f",
    "%Y/%m/%d - %H:%M:%S",
    "%d/%b/%Y:%H:%M:%S",
    "%d/%b/%Y %H:%M:%S",
    "%d %b %Y %H:%M:%S%.f",
    "%a %b %e %H:%M:%S %Y",
];

/// Reads a time; one without a zone is UTC. Syslog's has no year, and gets the last one that puts it
/// before `written`.
pub fn parse(text: &str, written: Timestamp) -> Option<Timestamp> {
    let text = text.trim_matches([' ', '[', ']']);
    if text.len() > 64 {
        return None;
    } else if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return epoch(text);
    }
    let in_zone = |time: DateTime, offset: Offset| offset.to_timestamp(time).ok();
    let unnamed = text.trim_end_matches(" UTC").trim_end_matches(" GMT");
    let spelled = || {
        let (clock, zone) = match unnamed.rsplit_once(' ') {
            Some((clock, zone)) if zone.starts_with(['+', '-']) => (clock, zone.replace(':', "")),
            _ => (unnamed, "+0000".into()),
        };
        let (clock, offset) = (clock.replace(',', "."), strtime::parse("%z", zone).ok()?.offset()?);
        in_zone(SPELLINGS.iter().find_map(|spelling| DateTime::strptime(spelling, &clock).ok())?, offset)
    };
    let syslog = || {
        let year = written.to_zoned_datetime(TimeZone::UTC).year();
        let in_year = |year| DateTime::strptime("%Y %b %e %H:%M:%S%.f", format!("{year} {text}")).ok();
        let times = [year, year - 1].into_iter().filter_map(|year| in_zone(in_year(year)?, Offset::UTC));
        times.into_iter().find(|time| time.duration_since(written) < SignedDuration::from_hours(24))
    };
    (text.parse().ok())
        .or_else(|| in_zone(unnamed.parse().ok()?, Offset::UTC))
        .or_else(spelled)
        .or_else(|| rfc2822::DateTimeParser::new().parse_timestamp(text).ok())
        .or_else(syslog)
}

/// Seconds, or their thousandths, millionths or billionths, from 1973 on: smaller numbers are durations.
fn epoch(text: &str) -> Option<Timestamp> {
    let mut number: i64 = text.split('.').next()?.parse().ok()?;
    while number >= 100_000_000_000 {
        number /= 1000;
    }
    Timestamp::from_second(number).ok().filter(|_| number >= 100_000_000)
}

/// The time that a log's line starts with.
pub fn of_line(line: &[u8], written: Timestamp) -> Option<Timestamp> {
    let start = String::from_utf8_lossy(&line[..line.len().min(80)]);
    let words: Vec<&str> = start.split_whitespace().take(5).collect();
    (1..=words.len()).rev().find_map(|count| {
        let stamp = words[..count].join(" ");
        parse(stamp.rsplit('=').next()?.trim_matches(['"', ':']), written)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_common_spellings_mean_the_same_second() {
        let written: Timestamp = "2027-01-05T00:00:00Z".parse().unwrap();
        for text in [
            "2026-03-02T10:14:07Z",
            "2026-03-02T12:14:07.123456+02:00",
            "2026-03-02T05:14:07-0500",
            "2026-03-02T10:14:07",
            "2026-03-02 10:14:07,123",
            "2026-03-02 10:14:07 UTC",
            "2026-03-02 11:14:07.5 +0100",
            "2026-03-02 10:14:07.5 +0000 UTC",
            "2026/03/02 10:14:07",
            "[02/Mar/2026:03:14:07 -0700]",
            "Mon, 02 Mar 2026 10:14:07 GMT",
            "Mon Mar  2 10:14:07 2026",
            "Mar  2 10:14:07",
            "1772446447",
            "1772446447.25",
            "1772446447250",
            "1772446447250000000",
        ] {
            assert_eq!(parse(text, written).map(Timestamp::as_second), Some(1_772_446_447), "{text}");
        }
        for text in ["", "12.5", "soon", "10:14:07", "2026-13-02"] {
            assert_eq!(parse(text, written), None, "{text}");
        }
        assert_eq!(of_line(b"2026-03-02 10:14:07,5 INFO x", written).unwrap().as_second(), 1_772_446_447);
    }
}
