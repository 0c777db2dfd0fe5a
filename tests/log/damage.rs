//! Logs that were changed after they were written.

use std::fs;

use foldlog::log::Log;
use foldlog::{ErrorKind, jsonl};

use crate::*;

pub(crate) fn five() -> Vec<Event> {
    vec![add(1), add(2), say("three"), add(4), add(5)]
}

/// The lines of a log of [`five`] events, rearranged.
pub(crate) fn arranged(order: &[usize]) -> String {
    let text = logged("", five().chunks(1));
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    order.iter().map(|number| lines[number - 1]).collect()
}

#[test]
fn any_changed_byte_is_a_located_error_and_costs_one_batch() {
    for batch_len in [1, 5] {
        let text = logged("", five().chunks(batch_len));
        let start = text.match_indices('\n').nth(1).unwrap().0 + 1;
        let end = start + text[start..].find('\n').unwrap();
        for at in start..end {
            for byte in [text.as_bytes()[at] ^ 1, 0, 0xff] {
                let mut bytes = text.clone().into_bytes();
                bytes[at] = byte;
                let (_directory, path) = file(&bytes);
                let [forward, backward] = log_reads(&path);
                for read in jsonl_reads(&path).into_iter().chain([forward]) {
                    let error = read.unwrap_err();
                    assert_eq!(
                        (error.kind(), error.line()),
                        (ErrorKind::Damage, Some(3)),
                        "{at}: {error}"
                    );
                }
                // If only the link changed, the line is sound and is at odds with both neighbours.
                let link = (end - 11..end - 3).contains(&at) && byte.is_ascii_hexdigit();
                assert_eq!(backward.unwrap_err().line(), Some(if link { 4 } else { 3 }));
                assert!(Log::<Event>::open(&path).map_or(true, |log| log.torn_tail().is_none()));
                if link {
                    assert_eq!(salvaged(&bytes), (five(), vec![3, 4]));
                } else if at % 4 == 0 {
                    let expected = match batch_len {
                        1 => (vec![add(1), add(2), add(4), add(5)], vec![3]),
                        _ => (vec![], vec![1, 2, 3, 4, 5]),
                    };
                    assert_eq!(salvaged(&bytes), expected, "{at}");
                }
            }
        }
    }
}

#[test]
fn a_changed_last_line_is_not_taken_for_a_torn_tail() {
    let text = logged("", five().chunks(1));
    for at in text.trim_end().rfind('\n').unwrap()..text.len() {
        let mut bytes = text.clone().into_bytes();
        bytes[at] ^= 1;
        assert_not_opened(&bytes, ErrorKind::Damage);
        let (_directory, path) = file(&bytes);
        for read in jsonl_reads(&path).into_iter().chain(log_reads(&path)) {
            assert_eq!(read.unwrap_err().kind(), ErrorKind::Damage);
        }
    }
}

#[test]
fn deleted_repeated_and_swapped_lines_are_located() {
    for (order, line, kept, listed) in [
        (&[1, 2, 4, 5][..], 3, &[1, 2, 4, 5][..], &[3][..]),
        (&[1, 2, 2, 3, 4, 5], 3, &[1, 2, 3, 4, 5], &[3]),
        (&[1, 2, 3, 2, 3, 4, 5], 4, &[1, 2, 3, 4, 5], &[4, 5]),
        (&[1, 3, 2, 4, 5], 2, &[1, 3, 2, 4, 5], &[2, 3, 4]),
    ] {
        let text = arranged(order);
        let (_directory, path) = file(&text);
        let [forward, backward] = log_reads(&path);
        assert_eq!(backward.unwrap_err().kind(), ErrorKind::Damage);
        for read in jsonl_reads(&path).into_iter().chain([forward]) {
            let error = read.unwrap_err();
            assert_eq!(
                (error.kind(), error.line()),
                (ErrorKind::Damage, Some(line))
            );
        }
        let kept = kept
            .iter()
            .map(|number| five()[number - 1].clone())
            .collect();
        assert_eq!(salvaged(&text), (kept, listed.to_vec()));
    }
}

#[test]
fn a_line_from_another_log_or_an_edited_plain_line_breaks_the_chain() {
    let other = logged("", [&[add(7)][..], &[add(2)]]);
    let spliced = arranged(&[1]) + other.split_inclusive('\n').nth(1).unwrap();
    let edited = logged(&format!("{A}\n"), [&[add(3)][..]]).replace(A, B);
    for text in [spliced, edited] {
        let (_directory, path) = file(&text);
        for read in jsonl_reads(&path).into_iter().chain(log_reads(&path)) {
            assert_eq!(read.unwrap_err().line(), Some(2));
        }
    }
}

#[test]
fn a_filtered_or_edited_log_is_read_only_by_ignoring_its_keys() {
    let [one, two, three, four, five] = five().try_into().unwrap();
    for (text, expected) in [
        (
            arranged(&[1, 2, 4, 5]),
            vec![one.clone(), two.clone(), four.clone(), five.clone()],
        ),
        (arranged(&[3, 4, 5]), vec![three, four, five]),
        (
            arranged(&[1, 2]).replace("\"n\":2", "\"n\": 7"),
            vec![one.clone(), add(7)],
        ),
        (arranged(&[1]) + B, vec![one, two]),
    ] {
        let (_directory, path) = file(&text);
        assert_eq!(
            jsonl::open::<Event>(&path)
                .unwrap()
                .ignore_log()
                .into_vec()
                .unwrap(),
            expected
        );
        assert_eq!(
            jsonl::from_reader::<Event, _>(text.as_bytes())
                .ignore_log()
                .into_vec()
                .unwrap(),
            expected
        );
        assert_eq!(
            foldlog::testing::Fixture::<Event>::load(&path)[..],
            expected
        );
        let opened = Err(assert_not_opened(&text, ErrorKind::Damage));
        for read in jsonl_reads(&path)
            .into_iter()
            .chain(log_reads(&path))
            .chain([opened])
        {
            assert!(read.unwrap_err().to_string().contains("`ignore_log`"));
        }
    }
}

#[test]
fn ignoring_keys_shows_lines_picked_from_a_batch() {
    let text = logged("", [&five()[..]]);
    let picked = text.lines().nth(1).unwrap();
    let (_directory, path) = file(picked);
    assert_eq!(
        jsonl::open::<Event>(&path)
            .unwrap()
            .ignore_log()
            .into_vec()
            .unwrap(),
        [add(2)]
    );
    assert_eq!(
        jsonl::from_reader::<Event, _>(picked.as_bytes())
            .ignore_log()
            .into_vec()
            .unwrap(),
        [add(2)]
    );
    assert_not_opened(picked, ErrorKind::Damage);
}

#[test]
fn however_a_log_is_mangled_no_read_invents_history_and_opening_loses_no_byte() {
    let all: Vec<_> = (0..12)
        .map(|n| {
            if n % 2 == 0 {
                add(n)
            } else {
                say("é".repeat(n as usize * 20))
            }
        })
        .collect();
    let text = logged("", all.chunks(3)).into_bytes();
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut bytes = text.clone();
        for _ in 0..rng.usize(1..4) {
            // A first line without its key would be a sound plain line.
            let start = rng.usize(100..bytes.len());
            let end = bytes.len().min(start + (1 << rng.u8(..11)));
            match rng.u8(..6) {
                0 => bytes.truncate(start + 1),
                1 => bytes[start..end].fill(0),
                2 => bytes[start..end].fill_with(|| rng.u8(..)),
                3 => drop(bytes.drain(start + 1..end)),
                4 => bytes.extend_from_within(start..end),
                _ => bytes.insert(start, rng.choice(*b"\n\r {}\"").unwrap()),
            }
        }
        let (_directory, path) = file(&bytes);
        for events in jsonl_reads(&path)
            .into_iter()
            .chain(log_reads(&path))
            .flatten()
        {
            assert!(
                all.starts_with(&events) && events.len() % 3 == 0,
                "seed {seed}"
            );
        }
        let (kept, _) = salvaged(&bytes);
        let mut unused: Vec<_> = all.chunks(3).collect();
        for batch in kept.chunks(3) {
            let index = unused.iter().position(|written| *written == batch);
            unused.remove(index.unwrap_or_else(|| panic!("seed {seed}: {kept:?}")));
        }

        let opened = Log::<Event>::open(&path);
        assert!(fs::read(&path).unwrap() == bytes, "seed {seed}");
        if let Ok(log) = opened
            && let Some(tail) = log.torn_tail()
        {
            log.append(&add(0)).unwrap();
            let side = fs::read(&tail.path).unwrap();
            let before = bytes.strip_suffix(&side[..]).unwrap();
            assert!(fs::read(&path).unwrap().starts_with(before), "seed {seed}");
        }
    }
}
