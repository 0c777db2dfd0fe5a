use std::fs;
use std::sync::mpsc;

use foldlog::{ErrorKind, Fold, Scan};

use crate::{A, B, Folder, event, gzip, lines, numbers};

#[test]
fn logs_at_any_depth_have_a_state_each_in_path_order() {
    let folder = Folder::new();
    folder.write("b.jsonl", lines([1, 2]));
    folder.write("a/deep/c.NDJSON", lines([3]));
    folder.write("a.jsonl.gz", gzip(&lines([4])));
    folder.write("array.jsonl", format!("[{A},{B}]"));
    folder.write("bad.jsonl", format!("{A}\noops\n"));
    folder.write("empty.jsonl", "");
    folder.write("notes.txt", lines([5]));
    let mut scan = folder.scan();
    assert_eq!(
        folder.states(&mut scan),
        [
            "a/deep/c.NDJSON [3]",
            "a.jsonl.gz [4]",
            "array.jsonl [1, 2]",
            "b.jsonl [1, 2]",
            "bad.jsonl Damage",
            "empty.jsonl []"
        ]
    );
    let bad = folder.root.join("bad.jsonl");
    let error = scan.state(&bad).unwrap().unwrap_err();
    assert_eq!((error.path(), error.line()), (Some(&*bad), Some(2)));

    let mut texts = folder.scan().filter(|path| path.ends_with("notes.txt"));
    assert_eq!(folder.states(&mut texts), ["notes.txt [5]"]);
}

#[test]
fn one_file_is_scanned_whatever_its_name_until_it_is_missing() {
    let folder = Folder::new();
    let path = folder.write("events.log", lines([1]));
    let mut scan = Scan::new(&path, numbers());
    assert_eq!(folder.states(&mut scan), ["events.log [1]"]);
    fs::remove_file(&path).unwrap();
    let error = scan.refresh().unwrap_err();
    assert_eq!((error.kind(), error.path()), (ErrorKind::Io, Some(&*path)));
    assert_eq!(scan.states().count(), 0);
}

#[cfg(unix)]
#[test]
fn links_and_pipes_neither_hang_a_scan_nor_count_a_file_twice() {
    use std::os::unix::fs::symlink;

    let folder = Folder::new();
    folder.write("sub/a.jsonl", lines([1]));
    folder.write("data.bin", lines([2]));
    folder.write("../outside/b.jsonl", lines([3]));
    for (link, target) in [
        ("sub/loop", ".."),
        ("up", ".."),
        ("again", "sub"),
        ("latest.jsonl", "sub/a.jsonl"),
        ("named.jsonl", "data.bin"),
        ("out", "../outside"),
        ("out2", "../outside"),
        ("dangling.jsonl", "nowhere"),
        ("self.jsonl", "self.jsonl"),
        ("self.txt", "self.txt"),
    ] {
        symlink(target, folder.root.join(link)).unwrap();
    }
    let made = std::process::Command::new("mkfifo")
        .arg(folder.root.join("x.jsonl"))
        .status();
    assert!(made.unwrap().success());
    assert_eq!(
        folder.states(&mut folder.scan()),
        [
            "named.jsonl [2]",
            "out/b.jsonl [3]",
            "self.jsonl Io",
            "sub/a.jsonl [1]",
            "x.jsonl Io"
        ]
    );
}

#[test]
fn a_file_that_vanishes_after_it_was_listed_is_left_out() {
    let folder = Folder::new();
    let first = folder.write("a.jsonl", lines([1]));
    folder.write("b.jsonl", lines([2]));
    let mut scan = folder.scan().filter(move |path| {
        if path.ends_with("b.jsonl") {
            fs::remove_file(&first).unwrap();
        }
        true
    });
    assert_eq!(folder.states(&mut scan), ["b.jsonl [2]"]);
}

#[test]
fn a_step_that_panics_spoils_only_its_file() {
    let folder = Folder::new();
    folder.write("a.jsonl", lines([1]));
    let bad = folder.write("b.jsonl", lines([13]));
    let picky = numbers().on(|_: &mut Vec<u64>, add: event::Add| assert!(*add.n != 13, "unlucky"));
    let mut scan = Scan::new(&folder.root, picky);
    assert_eq!(
        folder.states(&mut scan),
        ["a.jsonl [1]", "b.jsonl Poisoned"]
    );
    assert!(
        scan.state(bad)
            .unwrap()
            .unwrap_err()
            .to_string()
            .contains("unlucky")
    );
}

#[test]
fn progress_rises_to_the_size_of_the_files_and_a_large_one_is_folded_in_order() {
    let folder = Folder::new();
    let (large, small) = (lines(0..60_000), lines([1]));
    let path = folder.write("large.jsonl", &large);
    folder.write("small.jsonl", &small);
    let (send, reports) = mpsc::channel();
    let in_order = Fold::<crate::Event, _>::new(0)
        .on(|next: u64, add: event::Add| next + u64::from(*add.n == next));
    let mut scan = Scan::new(&folder.root, in_order).on_progress(move |it| send.send(it).unwrap());
    scan.refresh().unwrap();
    assert_eq!(scan.state(&path).unwrap().unwrap(), &60_000);

    let total = (large.len() + small.len()) as u64;
    let reports: Vec<_> = reports.try_iter().collect();
    assert!(reports.len() > 2 && reports.is_sorted_by_key(|it| it.done));
    assert_eq!(
        reports.last().map(|it| (it.done, it.total)),
        Some((total, total))
    );

    let line = lines([60_000]);
    folder.append("large.jsonl", &line);
    assert_eq!(scan.refresh().unwrap().decoded_bytes, line.len() as u64);
    assert_eq!(scan.state(&path).unwrap().unwrap(), &60_001);
}
