//! A sample value for each library type that has a format of its own.

use serde_json::{Value, json};

/// `name` is that of a `Shape::Known`. Where a crate's features choose the format, the value is
/// written by that crate, so that it has the form which this build stores.
pub(super) fn value(name: &str) -> Option<Value> {
    Some(match name {
        "number" => json!(204.6875),
        "duration" => json!({"secs": 5025, "nanos": 687_500_000}),
        "system-time" => json!({"secs_since_epoch": SECONDS, "nanos_since_epoch": 687_500_000}),
        "ip" | "ipv4" => json!("192.0.2.7"),
        "ipv6" => json!("2001:db8::7"),
        "socket" | "socketv4" => json!("192.0.2.7:8080"),
        "socketv6" => json!("[2001:db8::7]:8080"),
        "c-string" => json!(b"Text"),
        "os-string" => json!(std::ffi::OsStr::new("Text")),
        "uuid" => json!("67e55044-10b1-426f-9247-bb680e5fe0c8"),
        "chrono-date" | "jiff-date" => json!("2024-03-09"),
        "chrono-time" | "jiff-time" => json!("14:25:36.789"),
        "chrono-datetime" | "jiff-datetime" => json!("2024-03-09T14:25:36.789"),
        "chrono-timestamp" | LOCAL_TIME | "jiff-timestamp" => json!("2024-03-09T14:25:36.789Z"),
        "chrono-offset-timestamp" => json!("2024-03-09T14:25:36.789+02:00"),
        "chrono-delta" => json!([5025, 687_500_000]),
        "chrono-month" => json!("March"),
        "chrono-weekday" => json!("Sat"),
        // A fixed offset reads alike with any zone database, and with none.
        "jiff-zoned" => json!("2024-03-09T14:25:36.789+02:00[+02:00]"),
        "jiff-duration" | "jiff-span" => json!("PT1H23M45.6875S"),
        #[cfg(feature = "rust_decimal")]
        "decimal" => json!(rust_decimal::Decimal::new(2_046_875, 4)),
        #[cfg(feature = "time")]
        _ => return of_time(name),
        #[cfg(not(feature = "time"))]
        _ => return None,
    })
}

const SECONDS: i64 = 1_709_994_336;

#[cfg(feature = "time")]
fn of_time(name: &str) -> Option<Value> {
    let utc = time::UtcDateTime::from_unix_timestamp(SECONDS).ok()?;
    let offset = time::UtcOffset::from_hms(2, 30, 0).ok()?;
    Some(match name {
        "time-date" => json!(utc.date()),
        "time-time" => json!(utc.time()),
        "time-datetime" => json!(utc.date().with_time(utc.time())),
        "time-offset-datetime" => json!(utc.to_offset(offset)),
        "time-utc-datetime" => json!(utc),
        "time-offset" => json!(offset),
        "time-duration" => json!(time::Duration::new(5025, 687_500_000)),
        "time-month" => json!(utc.month()),
        "time-weekday" => json!(utc.weekday()),
        _ => return None,
    })
}

/// The one known type whose text depends on the machine: it is written in the local time zone.
pub(super) const LOCAL_TIME: &str = "chrono-local-timestamp";

/// Whether two texts of a [`LOCAL_TIME`] are one instant.
pub(super) fn is_same_instant(texts: [&str; 2]) -> bool {
    cfg_select! {
        feature = "chrono" => matches!(
            texts.map(chrono::DateTime::parse_from_rfc3339),
            [Ok(a), Ok(b)] if a == b
        ),
        _ => texts[0] == texts[1],
    }
}
