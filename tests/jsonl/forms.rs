//! Files as people save them: compressed, in UTF-16, as arrays, pretty-printed or joined.

use std::fs;
use std::io::{self, Read, Write};

use foldlog::ErrorKind::{CutOff, Damage, Io, TooLarge, WrongShape};
use foldlog::testing::Fixture;
use foldlog::{Log, jsonl};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::{A, B, Event, Trickle, add, adds, file, read, refused, say};

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    compress_to_vec(bytes.as_ref(), CompressionLevel::Fastest)
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(unit)
        .collect()
}

fn pretty(json: &str) -> String {
    format!("{:#}", json.parse::<serde_json::Value>().unwrap())
}

const SAID: &str = r#"{"type":"say","text":"é 😀 }{ ],\" \\"}"#;

/// The events `A`, `SAID` and `B` in each form, with the words that name the form.
fn forms() -> Vec<(Vec<u8>, &'static str)> {
    let clean = format!("{A}\n{SAID}\n{B}\n");
    let (start, end) = clean.split_at(30);
    let array = format!("[{A}, {SAID}, {B}]");
    let values = [A, SAID, B].map(pretty).join("\n");
    let metadata = b"\x50\x2a\x4d\x18\x02\0\0\0hi".to_vec();
    vec![
        (gzip(&clean), "gzip"),
        ([gzip(start), gzip(end)].concat(), "gzip"),
        (gzip(utf16(&pretty(&array), u16::to_le_bytes)), "gzip"),
        (zstd(&clean), "zstd"),
        (
            [metadata, zstd(start), zstd(""), zstd(end)].concat(),
            "zstd",
        ),
        (
            utf16(&clean.replace('\n', "\r\n"), u16::to_le_bytes),
            "UTF-16",
        ),
        (utf16(&clean, u16::to_be_bytes), "UTF-16"),
        (clean.replace('\n', "\r").into(), "CR line ends"),
        (array.clone().into(), "JSON array"),
        (
            format!("\u{feff}\r\n{}\n", pretty(&array)).into(),
            "JSON array",
        ),
        (
            format!("[{A}]\n\u{feff}[]\n[{SAID},{B}]\n").into(),
            "JSON array",
        ),
        (values.replace('\n', "\r\n").into(), "pretty-printed"),
        (values.replace("\n  ", "\n").into(), "pretty-printed"),
        (format!("{A}{SAID} {B}").into(), "two records on one line"),
        (
            format!("{A}\n{SAID}\r{B}\n").into(),
            "two records on one line",
        ),
        (
            format!("\u{feff}{A}\n\u{feff}{SAID}\u{feff}{B}\n").into(),
            "byte order mark",
        ),
    ]
}

#[test]
fn every_reader_gives_the_events_of_the_clean_file() {
    let expected = [add(1), say("é 😀 }{ ],\" \\"), add(2)];
    for (bytes, form) in forms() {
        assert_eq!(read(&bytes).unwrap(), expected, "{form}");
        let by_bytes = jsonl::from_reader::<Event, _>(Trickle(&bytes, 1));
        assert_eq!(by_bytes.into_vec().unwrap(), expected, "{form}");

        let (directory, path) = file(&bytes);
        assert_eq!(Fixture::<Event>::load(&path)[..], expected, "{form}");
        assert_eq!(
            jsonl::open::<Event>(&path)
                .unwrap()
                .stored_lines()
                .flatten()
                .count(),
            3
        );
        let history = Log::<Event>::open_read_only(&path).unwrap();
        assert_eq!(
            history.fold(adds()).unwrap(),
            adds().run(&expected),
            "{form}"
        );
        let records = history.read_after(0).unwrap();
        assert!(
            records
                .map(|record| record.unwrap().event)
                .eq(expected.clone()),
            "{form}"
        );

        let copy = directory.path().join("copy.jsonl");
        Log::<Event>::salvage(&path, &copy).unwrap();
        assert_eq!(jsonl::read::<Event>(&copy).unwrap(), expected, "{form}");
    }
}

#[test]
fn a_log_refuses_such_a_file_unchanged_and_names_the_cause() {
    for (bytes, form) in forms() {
        let (directory, path) = file(&bytes);
        let error = Log::<Event>::open(&path).unwrap_err();
        assert!(error.to_string().contains(form), "{form}: {error}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }
}

#[test]
fn an_archive_cannot_be_followed_or_read_backward() {
    let (_directory, path) = file(gzip(A));
    let history = Log::<Event>::open_read_only(&path).unwrap();
    for error in [
        history.follow(0).unwrap_err(),
        history.rfind(|_| true).unwrap_err(),
    ] {
        assert!(
            error.to_string().contains("found a gzip archive"),
            "{error}"
        );
    }
}

#[test]
fn a_compressed_log_is_still_checked() {
    let log = include_str!("../log/format-1.jsonl");
    let positions = |text: &str| {
        let lines = jsonl::from_reader::<Any, _>(io::Cursor::new(gzip(text)));
        lines.into_vec().map(|events| events.len())
    };
    assert_eq!(positions(log).unwrap(), log.lines().count());
    let (_, without_first) = log.split_once('\n').unwrap();
    assert_eq!(positions(without_first).unwrap_err().kind(), Damage);
}

#[derive(Debug, foldlog::EventSourced)]
enum Any {
    Unused,
    #[event(unknown)]
    Other(foldlog::Unknown),
}

#[test]
fn a_cut_or_corrupt_archive_is_an_error_even_when_bad_lines_are_skipped() {
    let clean = format!("{A}\n{B}\n");
    let skipping = |bytes: &[u8]| {
        jsonl::from_reader::<Event, _>(bytes)
            .skip_bad_lines(drop)
            .into_vec()
    };
    for archive in [gzip(&clean), zstd(&clean)] {
        for index in 4..archive.len() {
            assert_eq!(
                skipping(&archive[..index]).unwrap_err().kind(),
                CutOff,
                "{index}"
            );
            let mut corrupt = archive.clone();
            corrupt[index] ^= 0x10;
            // A byte of the header may mean nothing.
            if let Ok(events) = skipping(&corrupt) {
                assert_eq!(events, [add(1), add(2)], "{index}");
            }
        }
    }
    for other in [
        &b"BZh91AY&SY"[..],
        b"\xfd7zXZ\0\0",
        b"PK\x03\x04",
        &gzip(gzip(A)),
    ] {
        assert!(
            skipping(other)
                .unwrap_err()
                .to_string()
                .contains("archive, which cannot be read")
        );
    }
}

#[test]
fn a_failure_under_an_archive_is_not_called_damage() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }
    for archive in [gzip(A), zstd(A)] {
        let error = jsonl::from_reader::<Event, _>(archive[..12].chain(Failing))
            .into_vec()
            .unwrap_err();
        assert_eq!(error.kind(), Io);
        assert_eq!(
            error.io_error().unwrap().kind(),
            io::ErrorKind::ConnectionReset
        );
    }
}

#[test]
fn the_limit_is_on_each_event_after_conversion() {
    let long = format!(r#"{{"type":"say","text":"{}"}}"#, "x".repeat(100_000));
    let read = |bytes: &[u8]| {
        jsonl::from_reader::<Event, _>(bytes)
            .max_line_len(1000)
            .into_vec()
    };
    for bytes in [gzip(&long), zstd(&long), format!("[{long}]").into()] {
        assert_eq!(read(&bytes).unwrap_err().kind(), TooLarge);
    }
    let many = format!("[{}]", [A; 10_000].join(","));
    assert_eq!(read(many.as_bytes()).unwrap().len(), 10_000);
}

#[test]
fn errors_are_at_the_line_where_the_event_starts() {
    let bad = r#"{"type":"add","n":"two"}"#;
    refused(format!("[{A},{B},\n{A},{bad}]"), WrongShape, 2, "field `n`");
    refused(pretty(&format!("[{A},{bad}]")), WrongShape, 6, "field `n`");
    let many = format!("{}\n", pretty(A)).repeat(5000);
    refused(
        format!("{many}{}", pretty(bad)),
        WrongShape,
        20_001,
        "field `n`",
    );
    refused(format!("{A}\r\r{bad}\r"), WrongShape, 3, "field `n`");
    refused(format!("{A}\n{B}{bad}\n"), WrongShape, 2, "field `n`");
    refused(format!("[{A},\n7]"), Damage, 2, "\"7\"");
    refused(
        "{\n \"type\": \"add\", \"n\": 1\n 2}",
        Damage,
        1,
        "not valid JSON",
    );
    refused(format!("[{A},\n{B}"), CutOff, 2, "no closing `]`");
    refused(format!("[{A},\n{}", &B[..9]), CutOff, 2, "cut short");
    let mut lone_surrogate = utf16(&format!("{A}\n{SAID}\n"), u16::to_le_bytes);
    let high = lone_surrogate
        .iter()
        .position(|&byte| byte == 0xd8)
        .unwrap();
    lone_surrogate[high] = 1;
    refused(lone_surrogate, Damage, 2, "not UTF-8");
}

#[test]
fn a_cut_off_pretty_event_does_not_swallow_the_next() {
    let whole = pretty(SAID);
    for cut in (1..whole.len() - 1).filter(|&cut| whole.is_char_boundary(cut)) {
        let text = format!("{}\n{}\n{}\n", pretty(A), &whole[..cut], pretty(B));
        let mut lines = Vec::new();
        let reader = jsonl::from_reader::<Event, _>(text.as_bytes());
        let events = reader
            .skip_bad_lines(|error| lines.push(error.line()))
            .into_vec();
        assert_eq!(
            (events.unwrap(), lines),
            (vec![add(1), add(2)], vec![Some(5)]),
            "{text}"
        );
    }
}

#[test]
fn a_bad_first_line_does_not_change_how_the_others_are_read() {
    for first in [
        "[INFO] ready",
        "{",
        r#"{"type":"add","#,
        r#"["type":"add"}"#,
        "10%\r20%",
    ] {
        let text = format!("{first}\n{A}\n{B}\n");
        let mut lines = Vec::new();
        let reader = jsonl::from_reader::<Event, _>(text.as_bytes());
        let events = reader
            .skip_bad_lines(|error| lines.push(error.line()))
            .into_vec();
        assert_eq!(
            (events.unwrap(), lines),
            (vec![add(1), add(2)], vec![Some(1)]),
            "{first}"
        );
    }
}
