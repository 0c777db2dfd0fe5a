//! The formats of the library types that have one of their own.

use alloc::vec;

use super::Versions;
use super::model::{Object, Property, Rest, Text, Type};

/// `name` is that of a `Shape::Known`.
pub(super) fn ty(name: &str, versions: Versions) -> Type {
    let text = || Type::Text(Text::Any);
    // These types read more spellings than the format has, and write only the one.
    let format = |format| match versions {
        Versions::Stored => text(),
        Versions::Current => Type::Text(Text::Format(format)),
    };
    let unsigned = |bits| Type::integer(false, bits, false);
    let signed = |bits| Type::integer(true, bits, false);
    let list = |item: Type| Type::List(item.into());
    let seconds = |whole, nanos| {
        let parts = [
            Property::required(whole, unsigned(64)),
            Property::required(nanos, unsigned(32)),
        ];
        Type::Object(Object::new(parts, Rest::Denied))
    };
    let units = |system, bits| {
        let units = Property::required(system, list(unsigned(bits)));
        Type::Object(Object::new([units], Rest::Denied))
    };
    match name {
        "number" => Type::Number,
        "duration" => seconds("secs", "nanos"),
        "system-time" => seconds("secs_since_epoch", "nanos_since_epoch"),
        "os-string" => Type::union([units("Unix", 8), units("Windows", 16)]),
        "c-string" if versions == Versions::Current => list(unsigned(8)),
        "c-string" => Type::union([list(unsigned(8)), text()]),
        "uuid" => format("uuid"),
        "ipv4" => format("ipv4"),
        "ipv6" => format("ipv6"),
        "chrono-date" | "jiff-date" => format("date"),
        "chrono-timestamp"
        | "chrono-local-timestamp"
        | "chrono-offset-timestamp"
        | "jiff-timestamp" => format("date-time"),
        "chrono-delta" => Type::Tuple {
            items: vec![signed(64), signed(32)],
            required: 2,
        },
        "ip" | "socket" | "socketv4" | "socketv6" => text(),
        _ if name.starts_with("chrono-") || name.starts_with("jiff-") => text(),
        // These have two forms, and a feature that any crate in the build may turn on picks one.
        "decimal" => Type::union([text(), Type::Number]),
        "time-month" | "time-weekday" => Type::union([text(), unsigned(8)]),
        _ if name.starts_with("time-") => Type::union([text(), list(signed(64))]),
        _ => Type::Any,
    }
}
