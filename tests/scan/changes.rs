use std::fs;
use std::sync::mpsc;

use foldlog::{Log, Scan};

use crate::{A, B, Event, Folder, add, event, gzip, let_the_clock_tick, lines, numbers};

#[test]
fn only_new_lines_are_decoded_and_only_changed_paths_reported() {
    let folder = Folder::new();
    let (a, b) = (
        folder.write("a.jsonl", lines([1]) + "\n"),
        folder.write("b.jsonl", lines([2])),
    );
    let mut scan = folder.scan();
    assert_eq!(scan.refresh().unwrap().changed, [a.clone(), b.clone()]);

    folder.write("b.jsonl", lines([2]));
    folder.append("a.jsonl", lines([3]));
    let refresh = scan.refresh().unwrap();
    assert_eq!(
        (refresh.changed, refresh.decoded_bytes),
        (vec![a], lines([3]).len() as u64)
    );

    fs::remove_file(&b).unwrap();
    let refresh = scan.refresh().unwrap();
    assert_eq!((refresh.changed, refresh.removed), (vec![], vec![b]));
    assert_eq!(folder.states(&mut scan), ["a.jsonl [1, 3]"]);
}

#[test]
fn an_edit_of_the_same_length_is_seen_even_with_its_old_time() {
    let folder = Folder::new();
    let path = folder.write("a.jsonl", lines([1, 2]));
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    let_the_clock_tick();
    let mut scan = folder.scan();
    scan.refresh().unwrap();
    folder.write("a.jsonl", lines([7, 2]));
    fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_modified(modified)
        .unwrap();
    assert_eq!(folder.states(&mut scan), ["a.jsonl [7, 2]"]);
}

#[test]
fn an_unfinished_last_line_waits() {
    let folder = Folder::new();
    let path = folder.write("a.jsonl", format!("{A}\n{}", &B[..9]));
    let zipped = folder.write("b.jsonl.gz", gzip(&format!("{A}\n{}", &B[..9])));
    let mut scan = folder.scan();
    assert_eq!(folder.states(&mut scan), ["a.jsonl [1]", "b.jsonl.gz [1]"]);
    assert!(scan.unfinished().eq([&*path, &*zipped]));

    folder.append("a.jsonl", &B[9..]);
    folder.append("b.jsonl.gz", gzip(&B[9..]));
    assert_eq!(
        folder.states(&mut scan),
        ["a.jsonl [1, 2]", "b.jsonl.gz [1, 2]"]
    );
    assert_eq!(scan.unfinished().count(), 0);

    folder.append("a.jsonl", "oops\n");
    assert_eq!(folder.states(&mut scan)[0], "a.jsonl Damage");
}

#[test]
fn a_skipped_line_is_reported_once_and_counted() {
    let folder = Folder::new();
    let path = folder.write("a.jsonl", [A.as_bytes(), b"\ncaf\xe9\n"].concat());
    let (send, errors) = mpsc::channel();
    let mut scan = folder
        .scan()
        .skip_bad_lines(move |error| send.send(error.line()).unwrap());
    scan.refresh().unwrap();
    folder.append("a.jsonl", format!("oops\n{B}\n"));
    assert_eq!(folder.states(&mut scan), ["a.jsonl [1, 2]"]);
    assert!(errors.try_iter().eq([Some(2), Some(3)]));
    assert!(scan.bad_lines().eq([(&*path, 2)]));
}

#[test]
fn append_only_checks_the_two_ends_alone() {
    let folder = Folder::new();
    let mut all = vec![1; 1000];
    let path = folder.write("a.jsonl", lines(all.clone()));
    let mut scan = folder.scan().append_only();
    scan.refresh().unwrap();
    let mut sum_after_edit = |index: usize| {
        all[index] = 2;
        all.push(0);
        folder.write("a.jsonl", lines(all.clone()));
        scan.refresh().unwrap();
        scan.state(&path).unwrap().unwrap().iter().sum::<u64>()
    };
    assert_eq!([500, 0, 999].map(&mut sum_after_edit), [1000, 1002, 1003]);
}

#[test]
fn a_log_is_scanned_while_its_writer_has_it_open() {
    let folder = Folder::new();
    let log = Log::<Event>::open(folder.root.join("a.jsonl")).unwrap();
    let mut scan = folder.scan();
    log.append(&add(1)).unwrap();
    let first = scan.refresh().unwrap().decoded_bytes;
    log.append(&add(2)).unwrap();
    assert_eq!(scan.refresh().unwrap().decoded_bytes, first);
    assert_eq!(folder.states(&mut scan), ["a.jsonl [1, 2]"]);
}

#[test]
fn a_file_that_is_rewritten_during_its_read_is_read_again() {
    let folder = Folder::new();
    let path = folder.write("a.jsonl", lines([1; 5000]));
    folder.write("larger.jsonl", lines([0; 20_000]));
    let rewritten = path.clone();
    let rewrite = move |all: &mut Vec<u64>, _: event::Add| {
        if *all == [1] {
            fs::write(&rewritten, lines([2; 5001])).unwrap();
        }
    };
    let mut scan = Scan::new(&folder.root, numbers().on(rewrite));
    scan.refresh().unwrap();
    assert!(*scan.state(path).unwrap().unwrap() == [2; 5001]);
}
