use std::io::{self, Read, Write};

use foldlog::ErrorKind::{CutOff, Damage, Io, NewerVersion, TooLarge, UnknownKind, WrongShape};
use foldlog::jsonl;

use crate::{A, B, Event, Trickle, add, adds, file, read};

#[test]
fn a_pipe_delivers_each_line_as_it_arrives() {
    let (output, mut input) = io::pipe().unwrap();
    let mut events = jsonl::from_reader::<Event, _>(output);
    // A reader that waited for more than the line would hang here.
    write!(input, "{A}\n{}", &B[..5]).unwrap();
    assert_eq!(events.next().unwrap().unwrap(), add(1));
    writeln!(input, "{}", &B[5..]).unwrap();
    assert_eq!(events.next().unwrap().unwrap(), add(2));
    drop(input);
    assert!(events.next().is_none());
}

#[test]
fn records_count_lines_as_an_editor_does_and_positions_without_blanks() {
    let (_directory, path) = file(format!("\n{A}\r\n\r\n\n{B}"));
    let records = jsonl::open::<Event>(&path)
        .unwrap()
        .records()
        .map(Result::unwrap);
    let records: Vec<_> = records
        .map(|r| (r.event, r.line, r.position, r.time))
        .collect();
    assert_eq!(records, [(add(1), 2, 1, None), (add(2), 5, 2, None)]);
}

#[test]
fn an_error_names_the_kind_the_version_and_the_field() {
    let error = read(format!("{A}\n{B}\n{{\"type\":\"add\",\"n\":\"x\"}}\n")).unwrap_err();
    assert_eq!((error.kind(), error.line()), (WrongShape, Some(3)));
    assert_eq!(
        (error.event_kind(), error.version(), error.field()),
        (Some("add"), Some(1), Some("n"))
    );
}

#[test]
fn nothing_is_read_past_an_error_unless_asked() {
    let text = format!("{A}\noops\n{B}\n");
    let mut events = jsonl::from_reader::<Event, _>(text.as_bytes());
    assert_eq!(
        events
            .by_ref()
            .map(|event| event.is_ok())
            .collect::<Vec<_>>(),
        [true, false]
    );
    assert_eq!(events.fold(adds()).unwrap_err().line(), Some(2));
}

#[test]
fn a_fold_checks_only_the_syntax_kind_and_version_of_lines_that_it_does_not_read() {
    let fold = |line: &str| {
        let (_directory, path) = file(format!("{A}\n{line}\n"));
        jsonl::read::<Event>(&path).unwrap_err();
        let folded = jsonl::open::<Event>(&path).unwrap().fold(adds());
        folded.map_err(|error| error.kind())
    };
    assert_eq!(fold(r#"{"type":"say","text":5}"#), Ok(1));
    assert_eq!(fold(r#"{"type":"say","text":"a",}"#), Err(Damage));
    assert_eq!(fold(r#"{"type":"say","v":2}"#), Err(NewerVersion));
    assert_eq!(fold(r#"{"type":"sing"}"#), Err(UnknownKind));
}

#[test]
fn a_fold_takes_up_where_iteration_stopped() {
    let (_directory, path) = file(format!("{A}\n{B}\n{A}\n"));
    let mut events = jsonl::open::<Event>(&path).unwrap();
    events.next();
    assert_eq!(events.fold(adds()).unwrap(), adds().run(&[add(2), add(1)]));
}

#[test]
fn reading_on_reports_every_line_left_out() {
    let long = "x".repeat(200_000);
    let lines: [&[u8]; 10] = [
        A.as_bytes(),
        b"oops",
        br#"{"type":"new"}"#,
        br#"{"type":"add","v":9,"n":1}"#,
        br#"{"type":"add"}"#,
        b"\xff\xfe",
        long.as_bytes(),
        &long.as_bytes()[..2000],
        B.as_bytes(),
        br#"{"type":"ad"#,
    ];
    let bytes = lines.join(&b'\n');
    let expected = [
        (2, Damage),
        (3, UnknownKind),
        (4, NewerVersion),
        (5, WrongShape),
        (6, Damage),
        (7, TooLarge),
        (8, TooLarge),
        (10, CutOff),
    ];
    let (_directory, path) = file(&bytes);
    fn check(reader: jsonl::Reader<Event, impl Read>) -> Vec<(u64, foldlog::ErrorKind)> {
        let mut left_out = Vec::new();
        let reader = reader
            .max_line_len(1000)
            .skip_bad_lines(|error| left_out.push((error.line().unwrap(), error.kind())));
        let kept: Vec<_> = reader
            .records()
            .map(Result::unwrap)
            .map(|r| (r.event, r.line, r.position))
            .collect();
        assert_eq!(kept, [(add(1), 1, 1), (add(2), 9, 9)]);
        left_out
    }
    assert_eq!(check(jsonl::open(&path).unwrap()), expected);
    assert_eq!(check(jsonl::from_reader(Trickle(&bytes, 777))), expected);
}

#[test]
fn an_io_error_ends_even_a_read_that_skips_bad_lines() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }
    let text = format!("{A}\n");
    let reader = jsonl::from_reader::<Event, _>(text.as_bytes().chain(Broken));
    let error = reader
        .skip_bad_lines(|error| panic!("{error}"))
        .into_vec()
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.line(), error.path()),
        (Io, Some(2), None)
    );
}
