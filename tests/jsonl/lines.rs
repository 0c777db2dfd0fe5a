use std::io::{self, Read};

use foldlog::ErrorKind::{CutOff, Damage, Io, TooLarge};
use foldlog::jsonl;

use crate::{A, B, Event, add, file, read, refused, say};

#[test]
fn line_ends_marks_and_blank_lines_change_nothing() {
    for text in [
        format!("{A}\n{B}\n"),
        format!("{A}\r\n{B}\r\n"),
        format!("{A}\r\n{B}\n"),
        format!("\u{feff}{A}\n{B}\n"),
        format!("\u{feff}\r\n\n{A}\n \t \r\n\n  {B} \t\n\n  "),
        format!("{A}\n{B}"),
        format!("{A}\r\n{B}\r"),
    ] {
        assert_eq!(read(&text).unwrap(), [add(1), add(2)], "{text:?}");
    }
}

#[test]
fn other_formats_are_named() {
    let utf16: Vec<u8> = A.encode_utf16().flat_map(u16::to_le_bytes).collect();
    refused(utf16, Damage, 1, "found UTF-16 without a byte order mark");
    refused(format!("{A}\n[{A},{B}]"), Damage, 2, "found a JSON array");
    refused(
        format!("{A}\n{{\n  \"n\": 1\n}}\n"),
        Damage,
        2,
        "pretty-printed",
    );
    refused(format!("```json\n{A}\n```\n"), Damage, 1, "code fence");
    refused(
        format!("{A}\nCompiling foo\n"),
        Damage,
        2,
        "plain text, \"Compiling foo\"; expected one JSON event",
    );
    refused(
        b"\n{\"type\":\"say\",\"text\":\"caf\xe9\"}\n",
        Damage,
        2,
        "not UTF-8",
    );
}

#[test]
fn a_last_line_cut_at_any_byte_is_an_error() {
    let last = r#"{"type":"say","text":"é😀\u00e9\n","x":[true,null,-1.5e+3,{}]}"#.as_bytes();
    for cut in 1..last.len() {
        refused(
            [A.as_bytes(), b"\n", &last[..cut]].concat(),
            CutOff,
            2,
            "cut short",
        );
    }
}

#[test]
fn damage_is_an_error_also_in_a_kind_that_the_fold_skips() {
    let said = r#"{"type":"say","text":"hi"}"#;
    refused(
        format!("{A}\n{}{B}\n{B}\n", &said[..23]),
        Damage,
        2,
        "a cut-off record with another after it",
    );
    refused(
        format!("{A}\n{}\n{B}\n", &said[..23]),
        Damage,
        2,
        "does not close",
    );
    refused(format!("{A}\n\0\0\0\0\n{B}\n"), Damage, 2, "NUL bytes");
    refused(format!("{A}\n\0\0\0\0{B}\n"), Damage, 2, "NUL bytes");
    refused(
        format!("{A}\n{}\n{B}\n", said.replace("hi", "\0\0")),
        Damage,
        2,
        "NUL bytes",
    );
    refused(format!("{A}\n\0\0\0\0"), CutOff, 2, "cut short");
}

#[test]
fn an_empty_file_has_no_events_and_a_bad_path_is_named() {
    for empty in ["", "\n", "\u{feff}"] {
        assert_eq!(read(empty).unwrap(), []);
    }
    let (directory, _) = file("");
    let missing = directory.path().join("missing.jsonl");
    for path in [&*missing, directory.path()] {
        let error = jsonl::open::<Event>(path).unwrap_err();
        assert_eq!((error.kind(), error.path()), (Io, Some(path)));
        assert!(error.to_string().starts_with(path.to_str().unwrap()));
    }
    let error = jsonl::read::<Event>(&missing).unwrap_err();
    assert_eq!(error.io_error().unwrap().kind(), io::ErrorKind::NotFound);
}

#[test]
fn a_ten_megabyte_line_loads() {
    let text = "é".repeat(5_000_000);
    let events = read(format!(
        "{A}\n{{\"type\":\"say\",\"text\":\"{text}\"}}\n{B}\n"
    ))
    .unwrap();
    assert!(events == [add(1), say(text), add(2)]);
}

#[test]
fn an_endless_line_is_refused_just_past_the_limit() {
    let mut endless = A
        .as_bytes()
        .chain(&b"\n"[..])
        .chain(io::repeat(b'x'))
        .take(u64::MAX);
    let error = jsonl::from_reader::<Event, _>(&mut endless)
        .into_vec()
        .unwrap_err();
    assert_eq!((error.kind(), error.line()), (TooLarge, Some(2)));
    assert!((64 << 20..65 << 20).contains(&(u64::MAX - endless.limit())));
}

#[test]
fn the_limit_is_adjustable_and_exact() {
    let (_directory, path) = file(format!("{A}\r\n"));
    let read = |limit| {
        jsonl::open::<Event>(&path)
            .unwrap()
            .max_line_len(limit)
            .into_vec()
    };
    assert_eq!(read(A.len()).unwrap(), [add(1)]);
    assert_eq!(read(usize::MAX).unwrap(), [add(1)]);
    assert_eq!(read(A.len() - 1).unwrap_err().kind(), TooLarge);
}

#[test]
fn text_from_a_file_cannot_steer_a_terminal() {
    for line in [
        "\u{1b}[2J hello",
        r#"{"type":"\u001b[2J\u202e\u009b"}"#,
        r#"{"type":"add","n":"\u001b[2J"}"#,
    ] {
        let error = read(format!("{line}\n")).unwrap_err();
        for shown in [error.to_string(), format!("{error:?}")] {
            assert!(
                shown.contains("[2J") && !shown.contains(['\u{1b}', '\u{202e}', '\u{9b}']),
                "{shown:?}"
            );
        }
    }
}
