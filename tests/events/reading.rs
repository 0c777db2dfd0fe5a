//! What one line may look like, and what is said when it is wrong.

use foldlog::{ErrorKind, EventSourced, Fold, Immutable, Unknown, jsonl};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::{error, one, read};

macro_rules! counters {
    ($($name:ident $(#[$layout:meta])*,)*) => {$(
        #[derive(Debug, PartialEq, EventSourced)]
        #[serde(rename_all = "lowercase")]
        $(#[$layout])*
        enum $name {
            Add { n: i64 },
            Said {
                #[event(since = 2, renamed_from = "body")]
                text: String,
                #[event(since = 2, default)]
                loud: bool,
            },
            Moved { to: Vec<Point> },
            Any { value: Value },
        }
    )*};
}

counters!(Flat, Adjacent #[serde(tag = "type", content = "data")], External #[event(external)],);

#[derive(Debug, PartialEq, Serialize, Deserialize, Immutable)]
struct Point {
    x: u8,
}

#[derive(Debug, PartialEq, EventSourced)]
#[serde(rename_all = "lowercase")]
enum Open {
    Add {
        n: i64,
    },
    #[event(unknown)]
    Other(Unknown),
}

fn said(text: &str, loud: bool) -> Flat {
    Flat::Said {
        text: text.into(),
        loud,
    }
}

#[test]
fn keys_come_in_any_order() {
    assert_eq!(one::<Flat>(r#"{"n":1,"type":"add"}"#), Flat::Add { n: 1 });
    assert_eq!(
        one::<Flat>(r#"{"loud":true,"text":"a","type":"said","v":2}"#),
        said("a", true)
    );
    assert_eq!(
        one::<Flat>(r#"{"type":"said","loud":true,"text":"a","v":2}"#),
        said("a", true)
    );
    assert_eq!(
        one::<Flat>(r#"{"v":2,"loud":true,"text":"a","type":"said"}"#),
        said("a", true)
    );
    assert_eq!(
        one::<Adjacent>(r#"{"data":{"n":1},"type":"add"}"#),
        Adjacent::Add { n: 1 }
    );
    assert_eq!(
        one::<External>(r#"{"v":2,"said":{"loud":true,"text":"a"}}"#),
        External::Said {
            text: "a".into(),
            loud: true
        }
    );
}

#[test]
fn a_late_version_is_never_missed() {
    assert_eq!(
        error::<Flat>(r#"{"type":"add","n":1,"v":2}"#).kind(),
        ErrorKind::NewerVersion
    );
    assert_eq!(
        error::<Adjacent>(r#"{"type":"add","data":{"n":1},"v":2}"#).kind(),
        ErrorKind::NewerVersion
    );
    assert_eq!(
        error::<External>(r#"{"add":{"n":1},"v":2}"#).kind(),
        ErrorKind::NewerVersion
    );
}

#[test]
fn spaces_and_escapes_change_nothing() {
    assert_eq!(
        one::<Flat>("  { \"type\" :\t\"said\" , \"v\" : 2 , \"text\": \"a\", \"loud\": true }  "),
        said("a", true)
    );
    assert_eq!(
        one::<Flat>(r#"{"t\u0079pe":"s\u0061id","\u0076":2,"te\u0078t":"a","loud":true}"#),
        said("a", true)
    );
    assert_eq!(
        one::<External>(r#"{"\u0061dd":{"\u006e":1}}"#),
        External::Add { n: 1 }
    );
}

#[test]
fn only_the_events_own_keys_count() {
    let nested = r#"{"x":{"type":"add","v":2},"n":5,"body":"a","type":"said"}"#;
    assert_eq!(one::<Flat>(nested), said("a", false));
    let quoted = r#"{"body":"\"type\":\"add\",\"v\":2","n":5,"type":"said"}"#;
    assert_eq!(one::<Flat>(quoted), said(r#""type":"add","v":2"#, false));
    assert_eq!(
        one::<Flat>(r#"{"type":"said","body":"a","x":[{"v":9}]}"#),
        said("a", false)
    );
    assert_eq!(
        one::<Adjacent>(r#"{"data":{"type":"said","v":2,"n":1},"type":"add"}"#),
        Adjacent::Add { n: 1 }
    );
    assert_eq!(
        one::<External>(r#"{"x":"said","add":{"v":2,"n":1}}"#),
        External::Add { n: 1 }
    );
}

#[test]
fn a_nested_tag_does_not_make_a_fold_skip_the_line() {
    let line = r#"{"x":{"type":"said"},"type":"add","n":5}"#;
    let sum = Fold::new(0).on(|sum: i64, add: flat::Add| sum + add.n);
    assert_eq!(
        jsonl::from_reader::<Flat, _>(line.as_bytes())
            .fold(sum)
            .unwrap(),
        5
    );
}

#[test]
fn unicode_line_ends_stay_in_their_event_and_are_written_escaped() {
    let event = one::<Flat>("{\"type\":\"said\",\"body\":\"a\u{2028}b\u{2029}c\u{85}é…\"}");
    assert_eq!(event, said("a\u{2028}b\u{2029}c\u{85}é…", false));
    crate::text::round_trips(
        &event,
        r#"{"type":"said","v":2,"text":"a\u2028b\u2029c\u0085é…","loud":false}"#,
    );
}

#[test]
fn half_an_emoji_becomes_the_replacement_character() {
    for (json, text) in [
        (r"ok \ud83d", "ok \u{fffd}"),
        (r"\ude00 ok", "\u{fffd} ok"),
        (r"\ud83d\ud83d\ude00\ud83d\n", "\u{fffd}😀\u{fffd}\n"),
        (r"\\ud83d\uD83D", "\\ud83d\u{fffd}"),
    ] {
        assert_eq!(
            one::<Flat>(&format!(r#"{{"type":"said","body":"{json}"}}"#)),
            said(text, false)
        );
    }
    assert_eq!(
        one::<Flat>(r#"{"\ud83d":0,"type":"add","n":1}"#),
        Flat::Add { n: 1 }
    );
}

#[test]
fn an_unknown_field_is_ignored_unless_denied() {
    counters!(
        StrictFlat #[serde(deny_unknown_fields)],
        StrictAdjacent #[serde(tag = "type", content = "data", deny_unknown_fields)],
    );
    assert_eq!(
        one::<Flat>(r#"{"type":"add","n":1,"by":"me"}"#),
        Flat::Add { n: 1 }
    );
    assert_eq!(
        one::<Adjacent>(r#"{"type":"add","by":0,"data":{"n":1,"by":0}}"#),
        Adjacent::Add { n: 1 }
    );
    assert_eq!(
        one::<StrictFlat>(r#"{"n":1,"v":1,"type":"add"}"#),
        StrictFlat::Add { n: 1 }
    );
    assert_eq!(
        error::<StrictFlat>(r#"{"type":"add","n":1,"by":"me"}"#).field(),
        Some("by")
    );
    assert_eq!(
        error::<StrictAdjacent>(r#"{"type":"add","data":{"n":1,"by":0}}"#).field(),
        Some("data.by")
    );
    assert_eq!(
        error::<StrictAdjacent>(r#"{"type":"add","data":{"n":1},"by":0}"#).field(),
        Some("by")
    );
}

#[test]
fn an_unknown_kind_is_an_error_or_the_unknown_variant() {
    let text = "{\"type\":\"add\",\"n\":1}\n{\"type\":\"mul\",\"n\":2}";
    let error = error::<Flat>(text);
    assert_eq!(
        (error.kind(), error.line(), error.event_kind()),
        (ErrorKind::UnknownKind, Some(2), Some("mul"))
    );
    assert!(matches!(&read::<Open>(text).unwrap()[1], Open::Other(other) if other.kind() == "mul"));
}

#[test]
fn a_higher_version_is_an_error_even_with_an_unknown_variant() {
    let error = error::<Open>(r#"{"type":"add","v":2,"n":1}"#);
    assert_eq!(
        (error.kind(), error.event_kind(), error.version()),
        (ErrorKind::NewerVersion, Some("add"), Some(2))
    );
    assert!(
        error.to_string().contains("a newer release wrote"),
        "{error}"
    );
}

#[test]
fn a_wrong_shape_is_located() {
    for (line, kind, version, field) in [
        (r#"{"type":"add","n":"x"}"#, Some("add"), Some(1), "n"),
        (r#"{"type":"add"}"#, Some("add"), Some(1), "n"),
        (r#"{"type":"add","n":1,"n":2}"#, Some("add"), Some(1), "n"),
        (
            r#"{"type":"moved","to":[{"x":1},{"x":256}]}"#,
            Some("moved"),
            Some(1),
            "to[1].x",
        ),
        (
            r#"{"type":"moved","to":[{}]}"#,
            Some("moved"),
            Some(1),
            "to[0].x",
        ),
        (
            r#"{"type":"said","v":2,"text":"a"}"#,
            Some("said"),
            Some(2),
            "loud",
        ),
        (r#"{"type":"add","v":0,"n":1}"#, Some("add"), None, "v"),
        (
            r#"{"type":"said","v":"two","text":"a","loud":true}"#,
            Some("said"),
            None,
            "v",
        ),
        (r#"{"type":"add","v":1.5,"n":1}"#, Some("add"), None, "v"),
        (
            r#"{"type":"add","v":1,"v":1,"n":1}"#,
            Some("add"),
            None,
            "v",
        ),
        (r#"{"type":"add","n":1,"type":"add"}"#, None, None, "type"),
        (r#"{"type":7,"n":1}"#, None, None, "type"),
        (r#"{"n":1}"#, None, None, "type"),
    ] {
        let error = error::<Flat>(&format!("{{\"type\":\"add\",\"n\":1}}\n\n{line}\n"));
        let found = (
            error.kind(),
            error.line(),
            error.event_kind(),
            error.version(),
            error.field(),
        );
        assert_eq!(
            found,
            (ErrorKind::WrongShape, Some(3), kind, version, Some(field)),
            "{line}: {error}"
        );
    }
}

#[test]
fn the_other_layouts_are_as_strict() {
    assert_eq!(error::<Adjacent>(r#"{"type":"add"}"#).field(), Some("data"));
    assert_eq!(
        error::<Adjacent>(r#"{"type":"add","data":[1]}"#).field(),
        Some("data")
    );
    assert_eq!(
        error::<Adjacent>(r#"{"type":"add","data":{"n":1},"data":{"n":2}}"#).field(),
        Some("data")
    );
    assert_eq!(
        error::<External>(r#"{"add":{"n":1},"any":{"value":1}}"#).field(),
        Some("any")
    );
    assert_eq!(
        error::<External>(r#"{"add":{"n":1},"add":{"n":1}}"#).field(),
        Some("add")
    );
    assert_eq!(error::<External>("{}").kind(), ErrorKind::WrongShape);
}

#[test]
fn broken_punctuation_is_damage_wherever_it_stands() {
    for line in [
        r#"{"type":"add","n":1,}"#,
        r#"{"type":"add",,"n":1}"#,
        r#"{,"type":"add","n":1}"#,
        r#"{"type":"add" "n":1}"#,
        r#"{"type":"add","n" 1}"#,
        r#"{"type":"add",n:1}"#,
        r#"{"type":"add","n":1]"#,
        r#"{"type":"add","n":1}}"#,
        r#"{"type":"add","n":1x}"#,
        r#"{"type":"add","v":01,"n":1}"#,
        r#"{"type":"add","\x":0,"n":1}"#,
        "{\"type\":\"add\",\"a long key\twith a tab\":0,\"n\":1}",
        "{\"type\":\"add\",\u{c}\"n\":1}",
    ] {
        assert_eq!(
            error::<Flat>(&format!("{line}\n")).kind(),
            ErrorKind::Damage,
            "{line}"
        );
    }
}

#[test]
fn nesting_is_limited_in_decoded_ignored_and_unknown_values() {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    one::<Flat>(&format!(r#"{{"type":"any","value":{}}}"#, nested(126)));
    one::<Flat>(&format!(
        r#"{{"type":"any","value":"\\\"{}"}}"#,
        "[".repeat(9000)
    ));
    for depth in [127, 1_000_000] {
        let deep = nested(depth);
        assert_eq!(
            error::<Flat>(&format!(r#"{{"type":"any","value":{deep}}}"#)).kind(),
            ErrorKind::TooLarge
        );
        assert_eq!(
            error::<Flat>(&format!(r#"{{"type":"add","n":1,"x":{deep}}}"#)).kind(),
            ErrorKind::TooLarge
        );
        assert_eq!(
            error::<Open>(&format!(r#"{{"type":"mul","x":{deep}}}"#)).kind(),
            ErrorKind::TooLarge
        );
    }
}

#[test]
fn a_field_from_a_later_version_is_never_replaced_by_its_default() {
    for (error, field) in [
        (
            error::<Flat>(r#"{"type":"said","body":"a","loud":true}"#),
            "loud",
        ),
        (error::<Flat>(r#"{"type":"said","text":"a"}"#), "text"),
        (
            error::<Adjacent>(r#"{"type":"said","data":{"body":"a","loud":true}}"#),
            "data.loud",
        ),
        (
            error::<External>(r#"{"said":{"body":"a","loud":true}}"#),
            "said.loud",
        ),
    ] {
        assert_eq!(
            (error.kind(), error.field()),
            (ErrorKind::WrongShape, Some(field))
        );
        let message = error.to_string();
        assert!(
            message.contains(r#""v":2"#) && message.contains("#[serde(default)]"),
            "{message}"
        );
    }
}

#[test]
fn an_events_text_in_an_error_is_short_and_cannot_drive_a_terminal() {
    let message =
        error::<Flat>(&format!(r#"{{"type":"\u001b[2J{}"}}"#, "x".repeat(100_000))).to_string();
    assert!(
        message.len() < 1000 && !message.contains('\u{1b}'),
        "{message}"
    );
}

#[test]
fn an_error_shows_any_script_as_it_is_and_hides_no_character() {
    let message = error::<Flat>("{\"type\":\"नमस्ते\u{a0}\u{200b}\u{202e}\"}").to_string();
    assert!(
        message.contains(r"kind `नमस्ते\u{a0}\u{200b}\u{202e}`"),
        "{message}"
    );
}
