//! Which numbers and times stay, and what the stand-ins of the rest keep.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use foldlog::Log;
use serde_json::{Value, json};

use crate::events::ChatEvent;
use crate::run::{Tool, lines};

const CARD: u64 = 4_111_111_111_111_111;

fn export(events: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let tool = Tool::new("clinic", lines(events));
    tool.ok("export log.jsonl --skip old_notes").records()
}

#[test]
fn no_form_of_an_opaque_string_keeps_it() {
    let notes = [
        "2026-01-04 10:00:00 [key-123]",
        "2026-01-04T10:00:00Z[key-123]",
        "1985-03-12, 555-0100",
        "1985-03-12",
        "2026-01-04T10:00:00Z",
        "5550100",
    ];
    let exported = export(notes.map(|note| json!({ "type": "noted", "note": note })));
    let stand_ins = exported.iter().map(|event| event["note"].as_str().unwrap());
    let stand_ins: BTreeSet<_> = stand_ins.collect();
    assert_eq!(stand_ins.len(), notes.len());
    for stand_in in stand_ins {
        assert!(
            stand_in.starts_with("anon-") || stand_in.starts_with("1970-01-0"),
            "{stand_in}"
        );
    }
}

#[test]
fn an_answer_does_not_keep_text_that_looks_like_a_time() {
    let tool = Tool::new(
        "clinic",
        lines([json!({ "type": "noted", "note": "1985-03-12" })]),
    );
    tool.run("export log.jsonl")
        .exits(1)
        .says("add --keep noted:note, or");
}

#[test]
fn only_the_numbers_and_times_that_an_answer_depends_on_stay_and_are_listed() {
    let (from, to) = ("2026-01-04T10:00:00Z", "2026-01-04T15:30:00Z");
    let log = lines([
        json!({ "type": "joined", "card": CARD }),
        json!({ "type": "joined", "card": CARD + 9 }),
        json!({ "type": "charged", "card": CARD, "cents": 1 }),
        json!({ "type": "charged", "card": CARD, "cents": 2 }),
        json!({ "type": "stayed", "from": from, "to": to, "born": "1985-03-12T04:05:06Z" }),
        // Keeping this field would also fix the cents.
        json!({ "type": "numbers", "ids": [1, 2, 5_550_100] }),
    ]);
    let ran = Tool::new("clinic", log).ok("export log.jsonl");
    assert_eq!(
        ran.err,
        "note: kept the numbers and times that answers depend on: \
         charged:cents, stayed:from, stayed:to\n"
    );
    let events = ran.records();
    assert_eq!([&events[2]["cents"], &events[3]["cents"]], [1, 2]);
    assert_eq!([&events[4]["from"], &events[4]["to"]], [from, to]);
    assert_eq!(events[0]["card"], events[2]["card"]);
    assert!(events[0]["card"].as_u64() < events[1]["card"].as_u64());
    for secret in ["41111", "1985", "5550100"] {
        assert!(!ran.out.contains(secret), "{}", ran.out);
    }
}

#[test]
fn a_need_that_shows_only_late_in_a_long_log_is_found() {
    let joined = (0..3_000).map(|n| json!({ "type": "joined", "card": CARD + n % 3 }));
    let charged = json!({ "type": "charged", "card": CARD, "cents": 250 });
    let ran = Tool::new("clinic", lines(joined.chain([charged])))
        .ok("export log.jsonl")
        .says("depend on: charged:cents\n");
    assert!(ran.out.contains(":250") && !ran.out.contains("41111"));
}

#[test]
fn a_number_that_its_type_checks_is_kept_only_by_the_user() {
    let tool = Tool::new(
        "clinic",
        lines([json!({ "type": "verified", "card": CARD })]),
    );
    let refused = tool.run("export log.jsonl").exits(1);
    assert_eq!(refused.says("add --keep verified:card\n").out, "");
    assert_eq!(
        tool.ok("export log.jsonl --keep card").record()["card"],
        CARD
    );
}

#[test]
fn stand_ins_keep_equality_and_order_among_themselves_and_with_kept_values() {
    let numeric = |value: &Value| match value {
        Value::String(text) => text.parse::<f64>().unwrap(),
        number => number.as_f64().unwrap(),
    };
    // Each group is ranked together, and has one field that is kept.
    let groups: [&[&str]; 3] = [
        &[
            "/card",
            "/debt",
            "/tiny",
            "/age",
            "/foreign/floor",
            "/ids/0",
        ],
        &["/weight", "/latitude", "/price", "/any"],
        &["/born", "/from", "/to"],
    ];
    for seed in 0..4 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut event = |_| {
            let [born, from, to] = [(); 3].map(|()| {
                let zone = ["Z", "+05:30"][rng.usize(..2)];
                format!(
                    "{}-01-01T00:00:0{}.{}{zone}",
                    rng.u32(1968..1972),
                    rng.u8(..3),
                    rng.u8(..9)
                )
            });
            let any = [json!(rng.i8(..)), json!(f64::from(rng.i8(..)) + 0.5)];
            [
                json!({
                    "type": "numbers", "card": rng.u64(..1 << 50), "debt": rng.i16(-300..300),
                    "tiny": rng.i32(..), "age": rng.u8(1..), "ids": [rng.u16(..600)],
                    "foreign": { "account": 1, "floor": rng.i8(..) },
                    "weight": f64::from(rng.i8(..)) / 8.0, "latitude": f64::from(rng.i8(..)) / 4.0,
                    "price": format!("{}.25", rng.i8(..)), "any": any[rng.usize(..2)],
                }),
                json!({ "type": "stayed", "born": born, "from": from, "to": to }),
            ]
        };
        let before: Vec<_> = (0..60).flat_map(&mut event).collect();
        let keep = ["", " --keep ids --keep latitude --keep to"][seed as usize % 2];
        let after = Tool::new("clinic", lines(&before))
            .ok(&format!("export log.jsonl --only owed{keep}"))
            .records();
        for group in groups {
            let size = |value: &Value| match value.as_str().map(str::parse::<jiff::Timestamp>) {
                Some(Ok(time)) => time.as_duration().as_secs_f64(),
                _ => numeric(value),
            };
            let values = |events: &[Value]| -> Vec<f64> {
                let each = |event| group.iter().filter_map(move |at| Value::pointer(event, at));
                events.iter().flat_map(each).map(size).collect()
            };
            let mut pairs: Vec<_> = values(&before).into_iter().zip(values(&after)).collect();
            assert_eq!(pairs.len(), 60 * group.len());
            assert!(pairs.iter().any(|(real, stand_in)| real != stand_in));
            pairs.sort_by(|a, b| a.partial_cmp(b).unwrap());
            for [a, b] in pairs.array_windows() {
                assert_eq!(
                    a.0.partial_cmp(&b.0),
                    a.1.partial_cmp(&b.1),
                    "{a:?} {b:?} in {group:?}"
                );
            }
        }
    }
}

#[test]
fn distinct_values_have_distinct_stand_ins() {
    let seen = |n: u32| {
        let letter = char::from_u32(0x4E00 + n % 2_000);
        let ip = Ipv4Addr::from_bits((10 << 24) + n);
        json!({ "type": "seen", "ip": ip, "letter": letter, "tag": n.to_be_bytes() })
    };
    let exported = export((0..20_000).map(seen));
    let distinct = |field: &str| {
        let values = exported.iter().map(|event| event[field].to_string());
        values.collect::<BTreeSet<_>>().len()
    };
    assert_eq!(
        ["ip", "letter", "tag"].map(distinct),
        [20_000, 2_000, 20_000]
    );

    let prices = ["1.00000000000000000001", "1.00000000000000000002"];
    let exported = export(prices.map(|price| json!({ "type": "numbers", "price": price })));
    assert_ne!(exported[0]["price"], exported[1]["price"]);
}

#[test]
fn an_untagged_enum_is_redacted_as_the_variant_that_serde_takes() {
    let log = lines([
        r#"{"type":"said","content":"SECRET"}"#,
        r#"{"type":"said","content":[{"type":"text","text":"SECRET"},{"type":"SECRET","url":"SECRET"}]}"#,
        r#"{"type":"said","content":[{"type":"SECRET"}]}"#,
    ]);
    let ran = Tool::new("clinic", log).ok("export log.jsonl");
    assert!(!ran.out.contains("SECRET"), "{}", ran.out);
    let events = ran.records();
    let text = &events[0]["content"];
    assert_eq!(
        events[1]["content"][0],
        json!({ "type": "text", "text": text })
    );
    assert_eq!(events[2]["content"], json!([{ "type": text }]));
}

#[test]
fn a_report_has_the_times_of_recording_only_if_they_are_kept() {
    let tool = Tool::new("chat", "");
    let log = Log::<ChatEvent>::open(tool.path("chat.jsonl")).unwrap();
    log.append(&ChatEvent::Aborted).unwrap();
    drop(log);
    let stored: Value = serde_json::from_str(&tool.read("chat.jsonl")).unwrap();
    let millis = stored["_log"][2].to_string();
    assert_eq!(millis.len(), 13);
    assert!(!tool.ok("report chat.jsonl").out.contains(&millis));
    assert!(
        tool.ok("report chat.jsonl --keep _log")
            .out
            .contains(&millis)
    );
}
