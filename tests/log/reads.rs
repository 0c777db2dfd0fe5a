//! Reading from a position, from the end, and as the log grows.

use std::fs;
use std::thread;
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use foldlog::log::Log;
use foldlog::{ErrorKind, jsonl};

use crate::*;

#[test]
fn reads_from_any_position_and_from_the_end_agree_with_a_full_read() {
    let mut rng = Rng::with_seed(0);
    for plain in [0, 1, 400, 600] {
        let len = |rng: &mut Rng| {
            if rng.u8(..50) == 0 {
                40_000
            } else {
                rng.usize(..400)
            }
        };
        let all: Vec<_> = (0..600)
            .map(|n| {
                if rng.bool() {
                    add(n)
                } else {
                    say("x".repeat(len(&mut rng) * 2))
                }
            })
            .collect();
        let (_directory, path) = scratch();
        jsonl::write(&path, &all[..plain]).unwrap();
        let log = open_waived(&path);
        for batch in all[plain..].chunks(7) {
            log.append_all(batch).unwrap();
        }
        assert_holds(&path, &all);
        assert!(
            log.read_backward()
                .unwrap()
                .map(|stored| stored.unwrap().position)
                .eq((1..=600).rev())
        );
        for after in (0..600).step_by(23).chain([399, 400, 401, 599, 600, 601]) {
            let next = log
                .read_after(after as u64)
                .unwrap()
                .next()
                .map(Result::unwrap);
            assert_eq!(
                next.map(|s| (s.position, s.event)),
                all.get(after).map(|e| (after as u64 + 1, e.clone()))
            );
        }
        assert_eq!(log.rfind(|event| *event == add(999)).unwrap(), None);
    }
}

#[test]
fn errors_far_into_a_log_have_the_editors_line_number() {
    let all: Vec<_> = (0..900).map(add).collect();
    let text = logged(&format!("\n\n{A}\n"), all.chunks(300)).replace("\"n\":500,", "\"n\":501,");
    let (_directory, path) = file(text);
    let log = Log::<Event>::open_read_only(&path).unwrap();
    assert_eq!(
        events(log.read_after(490).unwrap()).unwrap_err().line(),
        Some(504)
    );
    assert_eq!(
        log.rfind(|event| *event == add(499)).unwrap_err().line(),
        Some(504)
    );
    // A search that stops short of the damage has its answer.
    assert_eq!(
        log.rfind(|event| *event == add(501))
            .unwrap()
            .unwrap()
            .position,
        503
    );
}

#[test]
fn appended_events_have_their_time() {
    let (_directory, path) = file(format!("{A}\n"));
    let log = open(&path);
    let before = SystemTime::now() - Duration::from_millis(1);
    log.append(&add(2)).unwrap();
    let times: Vec<_> = log
        .read_after(0)
        .unwrap()
        .map(|stored| stored.unwrap().time)
        .collect();
    assert_eq!(times[0], None);
    assert!((before..=SystemTime::now()).contains(&times[1].unwrap()));
}

#[test]
fn events_split_from_one_line_share_its_position_in_both_directions() {
    #[derive(Debug, PartialEq, foldlog::EventSourced)]
    #[event(retired(#[serde(rename = "add")] Add { n: u64 }, with = split))]
    enum Split {
        Tick { index: u64 },
    }
    fn split(add: split::AddV1) -> Vec<split::Versioned> {
        (0..add.n)
            .map(|index| split::Versioned::TickV1(split::TickV1 { index }))
            .collect()
    }
    let (_directory, path) = file(logged("", [&[add(2), add(0), add(1)][..]]));
    let log = Log::<Split>::open(&path).unwrap();
    let expected =
        [(1, 0), (1, 1), (3, 0)].map(|(position, index)| (position, Split::Tick { index }));
    let pair = |stored: Result<Stored<Split>, _>| stored.map(|s| (s.position, s.event)).unwrap();
    assert_eq!(
        log.read_after(0).unwrap().map(pair).collect::<Vec<_>>(),
        expected
    );
    let records = jsonl::open::<Split>(&path)
        .unwrap()
        .records()
        .map(Result::unwrap);
    assert_eq!(
        records.map(|r| (r.position, r.event)).collect::<Vec<_>>(),
        expected
    );
    assert!(
        log.read_backward()
            .unwrap()
            .map(pair)
            .eq(expected.into_iter().rev())
    );
}

#[test]
fn follow_gives_old_events_and_then_new_ones() {
    let (_directory, path) = file(format!("{A}\n{B}"));
    let mut follow = Log::<Event>::open_read_only(&path)
        .unwrap()
        .follow(1)
        .unwrap();
    assert_eq!(follow.next().unwrap().unwrap().event, add(2));
    assert_eq!(follow.next_timeout(Duration::from_millis(2)).unwrap(), None);
    thread::scope(|scope| {
        scope.spawn(|| (3..40).for_each(|n| assert_eq!(open(&path).append(&add(n)).unwrap(), n)));
        assert!(
            follow
                .take(37)
                .map(Result::unwrap)
                .map(|s| (s.position, s.event))
                .eq((3..40).map(|n| (n, add(n))))
        );
    });
}

#[test]
fn follow_waits_out_a_torn_tail() {
    let text = logged("", [&[add(1)][..], &[add(2), add(3)]]);
    let (_directory, path) = file(&text[..text.len() - 9]);
    let mut follow = Log::<Event>::open_read_only(&path)
        .unwrap()
        .follow(1)
        .unwrap();
    assert_eq!(follow.next_timeout(Duration::ZERO).unwrap(), None);
    open(&path).append(&add(4)).unwrap();
    assert_eq!(follow.next().unwrap().unwrap().event, add(4));
}

#[test]
fn follow_reports_a_rewind_even_when_the_log_has_grown_again() {
    let start = logged("", [&[add(1)][..]]);
    for replace in [false, true] {
        let (_directory, path) = file(logged(&start, [&[add(2)][..]]));
        let mut follow = Log::<Event>::open_read_only(&path)
            .unwrap()
            .follow(1)
            .unwrap();
        assert_eq!(follow.next().unwrap().unwrap().event, add(2));
        if replace {
            fs::remove_file(&path).unwrap();
        }
        fs::write(&path, logged(&start, [&[add(3)][..], &[add(4)]])).unwrap();
        assert_eq!(
            follow.next().unwrap().unwrap_err().kind(),
            ErrorKind::FileChanged
        );
        assert!(follow.next().is_none());
    }
}
