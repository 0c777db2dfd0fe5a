//! What other programs leave in their logs: cut-off records, Python's numbers and plain text.

use std::fs::File;
use std::io::Write;
use std::sync::mpsc;
use std::time::Duration;

use foldlog::ErrorKind::{Damage, NewerVersion, WrongShape};
use foldlog::{EventSourced, Log, jsonl};

use crate::{A, B, Event, add, file, refused, scratch};

#[test]
fn a_cut_off_record_with_another_after_it_is_named() {
    for cut in [9, 11, 14, 19] {
        let text = format!("{A}\n{}{B}\n", &A[..cut]);
        refused(text, Damage, 2, "a cut-off record with another after it");
    }
}

#[test]
fn a_number_that_json_lacks_is_named_with_its_field() {
    for value in ["NaN", "Infinity", "-Infinity"] {
        let text =
            format!(r#"{{"type": "say", "text": "é NaN", "scores": [1, {{"loss": {value}}}]}}"#);
        refused(
            text,
            Damage,
            1,
            &format!("field `scores[1].loss`: `{value}` is not"),
        );
    }
}

#[test]
fn a_version_may_be_a_string_or_have_a_zero_fraction() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Till {
        Sold {
            #[event(since = 2, default = 1)]
            count: u64,
        },
    }
    let read = |version: &str| {
        let text = format!(
            r#"{{"type":"Sold","v":{version},"count":3}}
               {{"count":3,"v":{version},"type":"Sold"}}"#
        );
        jsonl::from_reader::<Till, _>(text.as_bytes())
            .into_vec()
            .map_err(|error| error.kind())
    };
    for two in ["2", "\"2\"", "2.0", "2.00"] {
        assert_eq!(
            read(two),
            Ok(vec![Till::Sold { count: 3 }, Till::Sold { count: 3 }])
        );
    }
    assert_eq!(read("\"3\""), Err(NewerVersion));
    for other in ["2.5", "\"two\"", "\"\"", "0.0", "-2", "[2]"] {
        assert_eq!(read(other), Err(WrongShape), "{other}");
    }
}

#[test]
fn following_goes_on_past_plain_text_and_reports_it_once() {
    let (_directory, path) = file(format!("{A}\n"));
    let mut writer = File::options().append(true).open(&path).unwrap();
    let (send, errors) = mpsc::channel();
    let follow = Log::<Event>::open_read_only(&path)
        .unwrap()
        .follow(0)
        .unwrap();
    let mut follow = follow.skip_bad_lines(move |error| send.send(error).unwrap());
    let mut poll_after = |bytes: &[u8]| {
        writer.write_all(bytes).unwrap();
        follow
            .next_timeout(Duration::ZERO)
            .unwrap()
            .map(|record| record.event)
    };
    assert_eq!(poll_after(b"FAIL exa"), Some(add(1)));
    for more in [&b""[..], b"mple [build failed]\n", b"", b"caf\xe9\n", b""] {
        assert_eq!(poll_after(more), None);
    }
    assert_eq!(poll_after(format!("{B}\n").as_bytes()), Some(add(2)));
    assert_eq!(poll_after(format!("{A}\n").as_bytes()), Some(add(1)));

    let errors: Vec<_> = errors.try_iter().collect();
    assert!(
        errors
            .iter()
            .map(|error| error.line())
            .eq([Some(2), Some(3)]),
        "{errors:?}"
    );
    assert!(
        errors[0]
            .to_string()
            .contains("\"FAIL example [build failed]\"")
    );
}

#[test]
fn following_a_log_goes_on_past_plain_text() {
    let (_directory, path) = scratch();
    let log = Log::<Event>::open(&path).unwrap();
    log.append(&add(1)).unwrap();
    log.append(&add(2)).unwrap();
    let text = std::fs::read_to_string(&path).unwrap();
    let (_directory, path) = file(text.replace('\n', "\nFAIL example\n"));

    let mut errors = Vec::new();
    let follow = Log::<Event>::open_read_only(&path)
        .unwrap()
        .follow(0)
        .unwrap();
    let mut follow = follow.skip_bad_lines(|error| errors.push(error.to_string()));
    let polls = [(); 4].map(|()| {
        follow
            .next_timeout(Duration::ZERO)
            .unwrap()
            .map(|it| it.event)
    });
    assert_eq!(polls, [Some(add(1)), Some(add(2)), None, None]);
    assert!(
        errors.len() == 2 && errors[1].contains("\"FAIL example\""),
        "{errors:?}"
    );
}
