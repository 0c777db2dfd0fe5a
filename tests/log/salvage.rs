//! Salvage keeps every intact event once, and no part of a batch.

use foldlog::log::Log;

use crate::damage::arranged;
use crate::*;

fn adds(numbers: impl IntoIterator<Item = u64>) -> Vec<Event> {
    numbers.into_iter().map(add).collect()
}

#[test]
fn salvage_keeps_times_and_events_from_other_releases() {
    let plain = format!("{A}\nnoise\n{{\"type\":\"later\"}}\n");
    let (directory, path) = file(format!("{plain}{}", arranged(&[4, 5])));
    let target = directory.path().join("new.jsonl");
    assert_eq!(Log::<Event>::salvage(&path, &target).unwrap().kept, 4);
    assert!(
        fs::read_to_string(&target)
            .unwrap()
            .starts_with(&plain.replace("noise\n", ""))
    );
    let times = |path| -> Vec<_> {
        let reader = jsonl::open::<Event>(path).unwrap().skip_bad_lines(drop);
        reader
            .records()
            .filter_map(|record| record.unwrap().time)
            .collect()
    };
    assert_eq!((times(&target).len(), times(&target)), (2, times(&path)));
    for existing in [&path, &target] {
        assert_eq!(
            Log::<Event>::salvage(&path, existing).unwrap_err().kind(),
            ErrorKind::Refused
        );
    }
}

#[test]
fn a_batch_with_any_byte_of_any_line_changed_is_left_out_whole() {
    for open in [open, open_waived] {
        let (_directory, path) = scratch();
        let log = open(&path);
        for batch in [&[1][..], &[2, 3], &[4, 5]] {
            log.append_all(&adds(batch.iter().copied())).unwrap();
        }
        let text = fs::read(&path).unwrap();
        let mut line_starts = (0..text.len()).filter(|&at| at == 0 || text[at - 1] == b'\n');
        let [second, third, fourth] = [1, 0, 0].map(|skip| line_starts.nth(skip).unwrap());
        // The last digits of a checksum tie the line to its neighbours, and not to its own text.
        for at in (second..third - 12).chain(third..fourth - 12) {
            let mut bytes = text.clone();
            bytes[at] ^= 1;
            assert_eq!(salvaged(&bytes), (adds([1, 4, 5]), vec![2, 3]), "{at}");
        }
    }
}

#[test]
fn a_batch_that_lacks_a_line_is_left_out_whole() {
    let text = logged("", [&adds([1])[..], &adds([2, 3, 4]), &adds([5])]);
    for missing in 1..=3 {
        let mut lines: Vec<_> = text.split_inclusive('\n').collect();
        lines.remove(missing);
        let (kept, listed) = salvaged(lines.concat());
        assert_eq!((kept, &listed[..2]), (adds([1, 5]), &[2, 3][..]));
    }
    let unfinished: String = text.split_inclusive('\n').take(3).collect();
    assert_eq!(salvaged(unfinished), (adds([1]), vec![2, 3]));
}

#[test]
fn the_end_of_a_batch_that_was_synced_midway_is_not_taken_for_a_whole_one() {
    let text = logged("", [&[add(1)][..], &[say("x".repeat(300_000)), add(2)]]);
    let without_key = text.replace("x\",\"_log\":[", "x");
    assert_eq!(salvaged(without_key), (adds([1]), vec![2, 3]));
}

#[test]
fn both_sides_of_a_merge_are_kept_in_file_order() {
    let common = logged("", adds([1, 2]).chunks(1));
    for batch_len in [1, 2] {
        let ours = logged(&common, adds([3, 4, 5]).chunks(batch_len));
        let theirs = logged(&common, adds([13, 14, 15, 16]).chunks(batch_len));
        let all = adds([1, 2, 3, 4, 5, 13, 14, 15, 16]);
        let (ours_alone, theirs_alone) = (&ours[common.len()..], &theirs[common.len()..]);
        assert_eq!(
            salvaged(format!("{ours}{theirs_alone}")),
            (all.clone(), vec![6])
        );
        assert_eq!(
            salvaged(format!("{ours}{theirs}")),
            (all.clone(), vec![6, 7])
        );
        let marked = format!("{common}<<<<<<< a\n{ours_alone}=======\n{theirs_alone}>>>>>>> b\n");
        assert_eq!(salvaged(marked), (all, vec![3, 7, 12]));
    }
}

#[test]
fn an_event_that_is_glued_to_a_cut_record_or_to_nul_bytes_is_kept() {
    let keyed = logged("", adds([1, 2]).chunks(1));
    for (first, second) in [(A, B), keyed.trim_end().split_once('\n').unwrap()] {
        let cuts = (1..first.len()).map(|cut| first[..cut].to_owned());
        for damage in cuts.chain([1, 5000].map(|count| "\0".repeat(count))) {
            let text = format!("{first}\n{damage}{second}\n");
            assert_eq!(salvaged(&text), (adds([1, 2]), vec![2]), "{text}");
        }
        for between in ["", "\u{feff}", "\0\0", "\u{b}"] {
            let text = format!("{first}{between}{second}\n");
            assert_eq!(salvaged(&text).0, adds([1, 2]), "{text}");
        }
        assert_eq!(
            salvaged(format!("{first}{{\"type\":\"ad")),
            (adds([1]), vec![1])
        );
    }
}

#[test]
fn an_event_after_more_nul_bytes_than_a_line_may_have_is_kept() {
    let mut bytes = vec![0; 65 << 20];
    bytes.extend(format!("{B}\n").bytes());
    assert_eq!(salvaged(bytes), (adds([2]), vec![1]));
}

#[test]
fn a_value_inside_a_cut_record_is_not_taken_for_an_event() {
    for cut in [
        r#"{"type":"say","text":"","quoted":"#,
        r#"{"type":"say","quoted":"#,
        r#"{"type":"say","quoted":[1,"#,
    ] {
        assert_eq!(salvaged(format!("{A}\n{cut}{B}\n")), (adds([1]), vec![2]));
    }
}

#[test]
fn a_plain_line_that_was_added_to_a_log_is_kept() {
    let text = arranged(&[1]) + r#"{"type":"add","n":7}"# + "\n";
    assert_eq!(salvaged(text), (adds([1, 7]), vec![]));
}
