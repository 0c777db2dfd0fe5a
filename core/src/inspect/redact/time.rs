//! Reads the times and durations of each library, and writes their stand-ins in the same format.

use jiff::civil::{Date, DateTime, Time};
use jiff::{SignedDuration, Span, Timestamp};

use super::order::{self, Point, Quantity, Scale};
use crate::event::object;

pub(super) const SECOND: i128 = 1_000_000_000;
pub(super) const DAY: i128 = 86_400 * SECOND;
const EPOCH: Date = Date::constant(1970, 1, 1);

#[derive(Clone, Copy)]
pub(super) enum Format {
    /// A template for `strftime` in UTC, in which `<nanos>` is the fraction as an integer.
    Calendar(&'static str),
    /// A template with `<secs>` and `<nanos>`, where the seconds are rounded down.
    Seconds(&'static str),
    /// `"PT1.5S"`
    Iso,
    /// `"-1.500000000"`
    DecimalSeconds,
    /// `[-1,-500000000]`
    SignedPair,
    /// `"-01:30:00"`
    OffsetText,
    /// `[-1,-30,0]`
    OffsetList,
}

/// Reads a value of the library type `name`, if that is a time or a duration.
pub(super) fn parse(name: &str, json: &str) -> Option<Quantity> {
    let is_library = |prefix| name.starts_with(prefix);
    if !["chrono-", "jiff-", "time-", "duration", "system-time"]
        .into_iter()
        .any(is_library)
    {
        return None;
    }
    match object::string(json) {
        Some(text) => parse_text(name, &text),
        None if json.starts_with('{') => parse_object(json),
        None => parse_list(name, &serde_json::from_str::<Vec<i64>>(json).ok()?),
    }
}

fn parse_text(name: &str, text: &str) -> Option<Quantity> {
    let (duration, format) = match name {
        "jiff-duration" => (text.parse().ok()?, Format::Iso),
        "jiff-span" => (
            text.parse::<Span>().ok()?.to_duration(EPOCH).ok()?,
            Format::Iso,
        ),
        "time-duration" => {
            let (sign, digits) = text.split_at(text.starts_with('-').into());
            (
                format!("{sign}PT{digits}S").parse().ok()?,
                Format::DecimalSeconds,
            )
        }
        // The friendly format of durations is also that of offsets.
        "time-offset" => (text.parse::<SignedDuration>().ok()?, Format::OffsetText),
        "jiff-time" | "chrono-time" | "time-time" => {
            let time = text.parse::<Time>().ok()?.duration_since(Time::midnight());
            return calendar(Scale::TimeOfDay, time.as_nanos(), r#""%T.%N""#);
        }
        // Only jiff takes an annotation in brackets.
        _ if text.contains('[') && !name.starts_with("jiff-") => return None,
        _ => return parse_date(text),
    };
    quantity(Scale::Duration, duration.as_nanos(), format)
}

/// Reads a date, with or without a time of day and an offset.
pub(super) fn parse_date(text: &str) -> Option<Quantity> {
    // jiff also reads `20240102`, which is more likely to be an id.
    if text.matches('-').count() < 2 {
        return None;
    }
    // The `time` crate puts a space before the offset.
    let joined = text.replace(" +", "+").replace(" -", "-");
    if let Ok(instant) = joined.parse::<Timestamp>() {
        let template = match text {
            _ if text.contains('[') => r#""%FT%T%.f+00:00[UTC]""#,
            _ if text != joined => r#""%F %T.%N +00:00:00""#,
            _ => r#""%FT%T%.fZ""#,
        };
        return calendar(Scale::Instant, instant.as_nanosecond(), template);
    }
    let nanos = text
        .parse::<DateTime>()
        .ok()?
        .duration_since(EPOCH.into())
        .as_nanos();
    match text {
        _ if text.len() == "1970-01-01".len() => calendar(Scale::Date, nanos, r#""%F""#),
        _ if text.contains(' ') => calendar(Scale::Instant, nanos, r#""%F %T.%N""#),
        _ => calendar(Scale::Instant, nanos, r#""%FT%T%.f""#),
    }
}

/// Reads a `Duration` or a `SystemTime`.
fn parse_object(json: &str) -> Option<Quantity> {
    let mut entries = object::entries(json).ok()?;
    entries.sort_unstable_by(|a, b| a.key.cmp(&b.key));
    let [nanos, secs] = &*entries else {
        return None;
    };
    let (scale, template) = match (&*secs.key, &*nanos.key) {
        ("secs", "nanos") => (Scale::Duration, r#"{"secs":<secs>,"nanos":<nanos>}"#),
        ("secs_since_epoch", "nanos_since_epoch") => (
            Scale::Instant,
            r#"{"secs_since_epoch":<secs>,"nanos_since_epoch":<nanos>}"#,
        ),
        _ => return None,
    };
    let [secs, nanos] = [secs, nanos].map(|entry| entry.value.get().parse::<u64>().ok());
    let nanos = i128::from(secs?) * SECOND + i128::from(nanos?);
    quantity(scale, nanos, Format::Seconds(template))
}

fn parse_list(name: &str, list: &[i64]) -> Option<Quantity> {
    let list: Vec<_> = list.iter().copied().map(i128::from).collect();
    let clock = |hours, minutes, seconds| ((hours * 60 + minutes) * 60 + seconds) * SECOND;
    let date = |year: i128, day: i128| {
        let new_year = Date::new(year.try_into().ok()?, 1, 1).ok()?;
        Some(new_year.duration_since(EPOCH).as_nanos() + (day - 1) * DAY)
    };
    match (name, &*list) {
        ("time-date", &[year, day]) => calendar(Scale::Date, date(year, day)?, "[%-Y,%-j]"),
        ("time-duration", &[secs, nanos]) => {
            quantity(Scale::Duration, secs * SECOND + nanos, Format::SignedPair)
        }
        ("chrono-delta" | "duration" | "system-time", &[secs, nanos]) => {
            let format = Format::Seconds("[<secs>,<nanos>]");
            quantity(Scale::Duration, secs * SECOND + nanos, format)
        }
        ("time-offset", &[h, m, s]) => {
            quantity(Scale::Duration, clock(h, m, s), Format::OffsetList)
        }
        ("time-time", &[h, m, s, nanos]) => calendar(
            Scale::TimeOfDay,
            clock(h, m, s) + nanos,
            "[%-H,%-M,%-S,<nanos>]",
        ),
        (_, &[year, day, h, m, s, nanos, ref offset @ ..]) => {
            let (offset, template) = match *offset {
                [] => (0, "[%-Y,%-j,%-H,%-M,%-S,<nanos>]"),
                [h, m, s] => (clock(h, m, s), "[%-Y,%-j,%-H,%-M,%-S,<nanos>,0,0,0]"),
                _ => return None,
            };
            let nanos = date(year, day)? + clock(h, m, s) + nanos - offset;
            calendar(Scale::Instant, nanos, template)
        }
        _ => None,
    }
}

fn calendar(scale: Scale, nanos: i128, template: &'static str) -> Option<Quantity> {
    quantity(scale, nanos, Format::Calendar(template))
}

fn quantity(scale: Scale, nanos: i128, format: Format) -> Option<Quantity> {
    let size = nanos.unsigned_abs();
    let limit = if scale == Scale::TimeOfDay {
        DAY as u128
    } else {
        u128::MAX
    };
    (size < limit).then_some(Quantity {
        point: Point {
            scale,
            negative: nanos < 0,
            size,
        },
        limit,
        format: order::Format::Time(format),
    })
}

impl Format {
    pub(super) fn write(self, point: Point) -> String {
        let (sign, unit) = if point.negative { ("-", -1) } else { ("+", 1) };
        let size = point.size as i128;
        let (nanos, secs) = (unit * size, size / SECOND);
        let clock = [secs / 3600, secs / 60 % 60, secs % 60];
        let template = match self {
            // A stand-in that is beyond the calendar does not load, and is reported as such.
            Self::Calendar(template) => Timestamp::from_nanosecond(nanos).map_or_else(
                |_| "\"\"".into(),
                |time| time.strftime(template).to_string(),
            ),
            Self::Seconds(template) => template.into(),
            Self::Iso => format!("\"{}\"", SignedDuration::from_nanos_i128(nanos)),
            Self::DecimalSeconds => {
                format!("\"{}{secs}.{:09}\"", sign.trim_matches('+'), size % SECOND)
            }
            Self::SignedPair => format!("[{},{}]", nanos / SECOND, nanos % SECOND),
            Self::OffsetText => {
                format!("\"{sign}{:02}:{:02}:{:02}\"", clock[0], clock[1], clock[2])
            }
            Self::OffsetList => {
                serde_json::json!(clock.map(|part| (unit * part) as i64)).to_string()
            }
        };
        template
            .replace("<secs>", &nanos.div_euclid(SECOND).to_string())
            .replace("<nanos>", &nanos.rem_euclid(SECOND).to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::super::order::Order;

    /// The integration tests cannot have these forms, since a feature of `time` turns them on.
    #[test]
    fn the_text_forms_of_the_time_crate_get_stand_ins_of_the_same_form() {
        let cases = [
            ("time-date", "1985-03-12", "1970-01-02"),
            ("time-time", "04:05:06.7", "00:00:01.000000000"),
            (
                "time-datetime",
                "1985-03-12 04:05:06.7",
                "1970-01-01 00:00:01.000000000",
            ),
            (
                "time-offset-datetime",
                "1955-03-12 04:05:06.7 -05:30:00",
                "1969-12-31 23:59:59.000000000 +00:00:00",
            ),
            ("time-offset", "-05:30:00", "-00:00:01"),
            ("time-duration", "-90.500000000", "-1.000000000"),
            ("jiff-span", "P1Y2M3DT4H", "PT1S"),
        ];
        for (name, text, expected) in cases {
            let json = format!("{text:?}");
            let time = super::parse(name, &json).expect(name);
            let order = Order::new(vec![(&time, false)]);
            assert_eq!(order.stand_in(&time, &json), format!("{expected:?}"));
        }
    }
}
