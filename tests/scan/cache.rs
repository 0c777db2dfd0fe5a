use std::fs;

use foldlog::{Checkpoints, ErrorKind, Scan};

use crate::{Event, Folder, event, let_the_clock_tick, lines, numbers};

fn cached(folder: &Folder) -> Scan<Event, Vec<u64>> {
    folder
        .scan()
        .checkpoints(folder.cache(), Checkpoints::new())
}

fn decoded(mut scan: Scan<Event, Vec<u64>>) -> usize {
    let refresh = scan.refresh().unwrap();
    assert!(refresh.cache_error.is_none(), "{refresh:?}");
    refresh.decoded_bytes as usize
}

#[test]
fn the_next_scan_starts_where_the_last_one_stopped() {
    let folder = Folder::new();
    folder.write("a.jsonl", lines([1]));
    folder.write("b.jsonl", lines([2]));
    let line = lines([1]).len();
    assert_eq!([(); 2].map(|()| decoded(cached(&folder))), [2 * line, 0]);

    // A change this small is saved only when the scan is dropped.
    let mut scan = cached(&folder);
    for n in [3, 4] {
        folder.append("a.jsonl", lines([n]));
        assert_eq!(scan.refresh().unwrap().decoded_bytes as usize, line);
    }
    drop(scan);
    assert_eq!(decoded(cached(&folder)), 0);
    assert_eq!(
        folder.states(&mut cached(&folder)),
        ["a.jsonl [1, 3, 4]", "b.jsonl [2]"]
    );
}

#[test]
fn another_fold_key_or_option_does_not_use_the_cache() {
    let folder = Folder::new();
    let len = fs::read(folder.write("a.jsonl", lines([1]))).unwrap().len();
    let longer = numbers().on(|all: &mut Vec<u64>, _: event::Add| all.push(0));
    for other in [
        cached(&folder).skip_bad_lines(drop),
        cached(&folder).append_only(),
        folder
            .scan()
            .checkpoints(folder.cache(), Checkpoints::new().key(2)),
        Scan::new(&folder.root, longer).checkpoints(folder.cache(), Checkpoints::new()),
    ] {
        decoded(cached(&folder));
        assert_eq!(decoded(other), len);
    }
}

#[test]
fn a_damaged_cache_costs_only_time() {
    let folder = Folder::new();
    folder.write("a.jsonl", lines([1]));
    folder.write("b.jsonl", lines([2]));
    let_the_clock_tick();
    decoded(cached(&folder));
    let sound = fs::read(folder.cache()).unwrap();
    for index in (1..sound.len()).step_by(37) {
        let mut flipped = sound.clone();
        flipped[index] ^= 2;
        for damaged in [&flipped, &sound[..index]] {
            fs::write(folder.cache(), damaged).unwrap();
            assert_eq!(
                folder.states(&mut cached(&folder)),
                ["a.jsonl [1]", "b.jsonl [2]"]
            );
        }
    }
}

#[test]
fn scans_that_share_a_cache_stay_right() {
    let folder = Folder::new();
    for n in 1..=10 {
        folder.write("a.jsonl", lines(1..=n));
        let expected = [format!("a.jsonl {:?}", Vec::from_iter(1..=n))];
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| assert_eq!(folder.states(&mut cached(&folder)), expected));
            }
        });
    }
    assert_eq!(decoded(cached(&folder)), 0);
}

#[test]
fn the_cache_is_private_and_forgets_deleted_files() {
    let folder = Folder::new();
    let path = folder.write("a.jsonl", lines([987_654_321_987]));
    fs::write(folder.cache(), "readable by all").unwrap();
    decoded(cached(&folder));
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(fs::metadata(folder.cache()).unwrap().mode() & 0o777, 0o600);
    }
    assert!(
        fs::read_to_string(folder.cache())
            .unwrap()
            .contains("987654321987")
    );
    fs::remove_file(path).unwrap();
    decoded(cached(&folder));
    assert_eq!(fs::read_to_string(folder.cache()).unwrap(), "");
}

#[test]
fn a_cache_that_cannot_be_kept_is_reported_and_changes_no_state() {
    let folder = Folder::new();
    let log = folder.write("a.jsonl", lines([1]));
    let limit = std::hint::black_box(5);
    let capturing = numbers().on(move |all: &mut Vec<u64>, _: event::Add| all.truncate(limit));
    for (fold, cache, kind) in [
        (numbers(), folder.root.join("missing/cache"), ErrorKind::Io),
        (numbers(), log.clone(), ErrorKind::Refused),
        (capturing, folder.cache(), ErrorKind::Refused),
    ] {
        let mut scan = Scan::new(&folder.root, fold).checkpoints(cache, Checkpoints::new());
        assert_eq!(scan.refresh().unwrap().cache_error.unwrap().kind(), kind);
        assert_eq!(folder.states(&mut scan), ["a.jsonl [1]"]);
    }
    assert_eq!(fs::read_to_string(log).unwrap(), lines([1]));
}

#[test]
fn a_cache_inside_the_folder_is_not_scanned() {
    let folder = Folder::new();
    folder.write("a", lines([1]));
    let mut scan = folder
        .scan()
        .filter(|_| true)
        .checkpoints(folder.root.join("cache"), Checkpoints::new());
    scan.refresh().unwrap();
    assert_eq!(folder.states(&mut scan), ["a [1]"]);
}
