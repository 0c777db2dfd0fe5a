//! Opening a file that a crash, or another program, left behind.

use std::fs;
use std::time::Duration;

use foldlog::log::Log;
use foldlog::{ErrorKind, jsonl};

use crate::*;

/// Opens `whole` followed by `torn`, appends, and reopens.
#[track_caller]
fn assert_recovers(whole: &[u8], torn: &[u8], kept: &[Event]) {
    let (_directory, path) = file([whole, torn].concat());
    for read in log_reads(&path) {
        assert_eq!(read.unwrap(), kept);
    }
    let log = open(&path);
    let tail = log.torn_tail().expect("the torn tail is reported");
    assert_eq!(
        (tail.after, tail.len),
        (kept.len() as u64, torn.len() as u64)
    );
    assert_eq!(fs::read(&tail.path).unwrap(), torn);
    drop(log);
    assert_eq!(fs::read(&path).unwrap(), [whole, torn].concat());
    assert_eq!(jsonl::read::<Event>(&path).unwrap(), kept);
    let log = open(&path);
    log.append(&add(9)).unwrap();
    drop(log);
    assert_eq!(open(&path).torn_tail(), None);
    assert_holds(&path, &[kept, &[add(9)]].concat());
}

#[test]
fn a_line_cut_at_any_byte_is_set_aside() {
    let plain = format!(
        "{A}\n{}\n",
        r#"{"type":"say","text":"é😀\u00e9","x":[true,-1.5e+3]}"#
    );
    let keyed = logged("", [&[add(1)][..], &[say("é😀")]]);
    for text in [plain, keyed] {
        let (whole, last) = text
            .trim_end()
            .as_bytes()
            .split_at(text.find('\n').unwrap() + 1);
        for cut in 1..last.len() {
            assert_recovers(whole, &last[..cut], &[add(1)]);
        }
    }
    assert_recovers(b"", b"{\"type\":\"ad", &[]);
}

#[test]
fn an_earlier_side_file_is_never_overwritten() {
    let (_directory, path) = scratch();
    let sides = ["{\"first", "{\"second"].map(|torn| {
        fs::write(&path, format!("{A}\n{torn}")).unwrap();
        open(&path).torn_tail().unwrap().path.clone()
    });
    assert_eq!(
        sides.map(|side| fs::read_to_string(side).unwrap()),
        ["{\"first", "{\"second"]
    );
}

#[test]
fn a_last_line_without_a_newline_is_kept() {
    let keyed = logged("", [&[add(1), add(2)][..]]);
    for text in [&format!("{A}\n{B}"), keyed.trim_end()] {
        let (_directory, path) = file(text);
        let log = open(&path);
        assert_eq!(
            (
                log.torn_tail(),
                log.append(&add(1)).unwrap(),
                log.append(&add(3)).unwrap()
            ),
            (None, 3, 4)
        );
        assert_holds(&path, &[add(1), add(2), add(1), add(3)]);
    }
}

#[test]
fn nul_bytes_at_the_end_are_set_aside() {
    for text in [format!("{A}\n"), logged("", [&[add(1)][..]])] {
        for nuls in [1, 100, 4096, 70_000] {
            let nuls = vec![0; nuls];
            assert_recovers(text.as_bytes(), &nuls, &[add(1)]);
            assert_recovers(text.trim_end().as_bytes(), &nuls, &[add(1)]);
            assert_recovers(
                text.as_bytes(),
                &[b"{\"type\":\"ad", &nuls[..]].concat(),
                &[add(1)],
            );
        }
    }
    assert_recovers(b"", &[0; 600], &[]);
}

#[test]
fn no_reader_shows_part_of_a_batch_cut_at_any_byte() {
    let batch = [add(2), say("é"), add(3)];
    let plain = format!("{A}\n");
    for (text, kept) in [
        (logged("", [&batch[..]]), &[][..]),
        (logged(&plain, [&batch[..]]), &[add(1)]),
        (logged("", [&[add(1)][..], &batch]), &[add(1)]),
    ] {
        let start = if kept.is_empty() {
            0
        } else {
            text.find('\n').unwrap() + 1
        };
        let bytes = text.trim_end().as_bytes();
        for cut in start + 1..bytes.len() {
            let (_directory, path) = file(&bytes[..cut]);
            let at_line_end = bytes[cut - 1] == b'\n' || bytes[cut] == b'\n';
            for read in jsonl_reads(&path) {
                let expected = if at_line_end {
                    Ok(kept.to_vec())
                } else {
                    Err(ErrorKind::CutOff)
                };
                assert_eq!(read.map_err(|error| error.kind()), expected, "cut at {cut}");
            }
            assert_eq!(
                jsonl::open::<Event>(&path)
                    .unwrap()
                    .flatten()
                    .collect::<Vec<_>>(),
                kept
            );
            assert_eq!(
                jsonl::from_reader::<Event, _>(&bytes[..cut])
                    .flatten()
                    .collect::<Vec<_>>(),
                kept
            );
            let mut follow = Log::<Event>::open_read_only(&path)
                .unwrap()
                .follow(kept.len() as u64)
                .unwrap();
            assert_eq!(follow.next_timeout(Duration::ZERO).unwrap(), None);
            assert_recovers(&bytes[..start], &bytes[start..cut], kept);
        }
    }
}

#[test]
fn reading_on_reports_the_lines_of_an_unfinished_batch() {
    let text = logged("", [&[add(1)][..], &[add(2), add(3), add(4)]]);
    let (_directory, path) = file(text.split_inclusive('\n').take(3).collect::<String>());
    let mut left_out = Vec::new();
    let reader = jsonl::open::<Event>(&path)
        .unwrap()
        .skip_bad_lines(|error| left_out.push((error.line(), error.kind())));
    assert_eq!(reader.into_vec().unwrap(), [add(1)]);
    assert_eq!(
        left_out,
        [(Some(2), ErrorKind::CutOff), (Some(3), ErrorKind::CutOff)]
    );
}

#[test]
fn old_bytes_stay_an_unchanged_prefix() {
    let old = logged("", [&[add(1)][..], &[add(2)]]);
    for text in [
        format!("\u{feff}{A}\r\n\r\n {{ \"n\": 2, \"type\": \"add\", \"x\": [] }} \n\n  "),
        format!("{A}\r\n{B}\r"),
        old,
    ] {
        let (_directory, path) = file(&text);
        for n in [3, 4] {
            assert_eq!(open(&path).append(&add(n)).unwrap(), n);
        }
        assert!(fs::read_to_string(&path).unwrap().starts_with(&text));
        assert_holds(&path, &[add(1), add(2), add(3), add(4)]);
    }
}

#[test]
fn a_file_of_something_else_is_refused_and_unchanged() {
    let utf16: Vec<u8> = format!("\u{feff}{A}\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [
        &b"Dear diary"[..],
        b"Dear diary\n",
        b"{curly} prose",
        b"{\n  \"type\": \"add\",\n  \"n\": 1\n}",
        b"[{\"type\":\"add\",\"n\":1}]",
        b"a,b\n1,2\n{\"",
        b"\0\0\0\x18ftypmp42\0\0\0\0",
        b"\0\0\0hello",
        &utf16,
        format!("{A}\n\0\0\0\0{B}\n").as_bytes(),
        format!("{A}\n\0\0\0\0{B}").as_bytes(),
        format!("{A}\n{}{B}\n", "\0".repeat(511 - A.len())).as_bytes(),
    ] {
        assert_not_opened(bytes, ErrorKind::Damage);
    }
    assert_not_opened("\"To be, or not", ErrorKind::CutOff);
    assert_not_opened("{\"name\":\"package\"}", ErrorKind::WrongShape);
    assert_not_opened("{\"type\":\"module\"}\n", ErrorKind::UnknownKind);
    let (directory, _) = scratch();
    assert_eq!(
        Log::<Event>::open(&directory).unwrap_err().kind(),
        ErrorKind::Io
    );
    assert_eq!(
        Log::<Event>::open_read_only(&directory).unwrap_err().kind(),
        ErrorKind::Io
    );
}

#[test]
fn a_last_line_from_a_newer_release_is_not_damage() {
    #[derive(foldlog::EventSourced)]
    #[serde(rename_all = "lowercase")]
    enum Newer {
        Add {
            n: u64,
            #[event(since = 2, default)]
            by: String,
        },
        Undo,
    }
    let old = logged("", [&[add(1)][..]]);
    let newer = |event: Newer| {
        let (_directory, path) = file(&old);
        Log::open(&path).unwrap().append(&event).unwrap();
        fs::read_to_string(&path).unwrap()
    };
    let later_format = format!(
        "{old}{}\n",
        r#"{"type":"add","n":2,"_log":[3,"anything",7]}"#
    );
    for (text, kind) in [
        (
            newer(Newer::Add {
                n: 2,
                by: String::new(),
            }),
            ErrorKind::NewerVersion,
        ),
        (newer(Newer::Undo), ErrorKind::UnknownKind),
        (later_format.clone(), ErrorKind::NewerVersion),
        (
            format!("{later_format}{{\"type\":\"ad"),
            ErrorKind::NewerVersion,
        ),
        (
            format!("{A}\n{}", r#"{"type":"add","v":2,"n":2}"#),
            ErrorKind::NewerVersion,
        ),
    ] {
        assert_eq!(assert_not_opened(&text, kind).line(), Some(2));
        let (_directory, path) = file(&text);
        for read in jsonl_reads(&path).into_iter().chain(log_reads(&path)) {
            assert_eq!(read.unwrap_err().kind(), kind);
        }
    }
}

#[test]
fn checksums_pass_after_line_ends_are_converted() {
    let text = logged(&format!("{A}\n"), [&[add(2), add(3)][..], &[say("a\r\nb")]]);
    let (_directory, path) = file(text.replace('\n', "\r\n"));
    open(&path).append(&add(4)).unwrap();
    assert_holds(&path, &[add(1), add(2), add(3), say("a\r\nb"), add(4)]);
}

#[cfg(unix)]
#[test]
fn a_log_and_its_side_files_are_their_owners_alone() {
    use std::os::unix::fs::PermissionsExt;

    let (directory, path) = scratch();
    open(&path).append(&add(1)).unwrap();
    fs::write(&path, fs::read_to_string(&path).unwrap() + "{\"ty").unwrap();
    Log::<Event>::salvage(&path, directory.path().join("salvaged.jsonl")).unwrap();
    open(&path);
    let modes = fs::read_dir(&directory)
        .unwrap()
        .map(|entry| entry.unwrap().metadata().unwrap().permissions().mode());
    assert_eq!(
        modes.map(|mode| mode & 0o777).collect::<Vec<_>>(),
        [0o600; 3]
    );
}

#[test]
fn a_lost_sector_is_damage_if_a_later_line_knows_it_was_synced() {
    let long = vec![say("x".repeat(700)); 4];
    let plain = format!("{A}\n").repeat(100);
    for text in [
        logged("", long.chunks(1)),
        logged("", long.chunks(2)),
        logged(&plain, [&long[..]]),
    ] {
        // In each of the three, these sectors lie before the last batch.
        for sector in 0..3 {
            let mut bytes = text.clone().into_bytes();
            bytes[sector * 512..][..512].fill(0);
            let (_directory, path) = file(&bytes);
            // Opening does not look far back; if it does not fail, it must not cut either.
            assert!(Log::<Event>::open(&path).map_or(true, |log| log.torn_tail().is_none()));
            assert_eq!(fs::read(&path).unwrap(), bytes);
            for read in jsonl_reads(&path).into_iter().chain(log_reads(&path)) {
                assert_eq!(read.unwrap_err().kind(), ErrorKind::Damage);
            }
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn opening_and_searching_read_little_of_a_large_log() {
    fn bytes_read() -> u64 {
        let counts = fs::read_to_string("/proc/thread-self/io").unwrap();
        counts
            .lines()
            .next()
            .unwrap()
            .strip_prefix("rchar: ")
            .unwrap()
            .parse()
            .unwrap()
    }
    let (_directory, path) = scratch();
    open(&path)
        .append_all(&vec![say("x".repeat(1000)); 8000])
        .unwrap();
    let before = bytes_read();
    let log = open(&path);
    assert_eq!(log.append(&add(1)).unwrap(), 8001);
    assert_eq!(
        log.rfind(|event| matches!(event, Event::Say { .. }))
            .unwrap()
            .unwrap()
            .position,
        8000
    );
    assert_eq!(
        log.read_after(4000)
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .position,
        4001
    );
    assert!(bytes_read() - before < 300_000);
}
