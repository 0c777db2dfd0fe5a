//! Files that change under a reader, or under a log that is open.

use std::io::Write;
use std::time::Duration;

use fastrand::Rng;
use foldlog::log::{Follow, Log};

use crate::*;

fn plain(events: impl IntoIterator<Item = u64>) -> String {
    let line = |n| format!("{{\"type\":\"add\",\"n\":{n}}}\n");
    events.into_iter().map(line).collect()
}

fn keyed(events: impl IntoIterator<Item = u64>) -> String {
    logged("", Vec::from_iter(events.into_iter().map(add)).chunks(1))
}

fn append_bytes(path: &Path, bytes: impl AsRef<[u8]>) {
    let mut file = fs::File::options().append(true).open(path).unwrap();
    file.write_all(bytes.as_ref()).unwrap();
}

fn rename_over(path: &Path, bytes: impl AsRef<[u8]>) {
    let new = path.with_extension("new");
    fs::write(&new, bytes).unwrap();
    fs::rename(new, path).unwrap();
}

fn follow(path: &Path) -> Follow<Event> {
    Log::open_read_only(path).unwrap().follow(0).unwrap()
}

/// Adds what `follow` has ready to `seen`.
fn drain(follow: &mut Follow<Event>, seen: &mut Vec<Event>) -> Result<(), jsonl::Error> {
    while let Some(stored) = follow.next_timeout(Duration::ZERO)? {
        seen.push(stored.event);
    }
    Ok(())
}

#[test]
fn following_fails_once_a_line_that_was_read_has_changed() {
    for text in [plain as fn(Vec<u64>) -> String, keyed] {
        let original = text(vec![1, 2, 3]);
        for changed in [
            text(vec![4, 5, 6, 7, 8]),
            text(vec![9, 2, 3, 4]),
            text(vec![1, 2]),
            original.replace("\"n\":1", "\"n\":9"),
        ] {
            let (_directory, path) = file(&original);
            let (mut follow, mut seen) = (follow(&path), Vec::new());
            drain(&mut follow, &mut seen).unwrap();
            // A log's edit is known by its time, so the file system's clock must have ticked.
            std::thread::sleep(Duration::from_millis(20));
            fs::write(&path, &changed).unwrap();
            let error = drain(&mut follow, &mut seen).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::FileChanged, "{error}");
            assert_eq!(seen, [add(1), add(2), add(3)]);
        }
    }
}

#[test]
fn following_fails_if_a_last_line_without_a_newline_turns_out_longer() {
    let (_directory, path) = file(A);
    let (mut follow, mut seen) = (follow(&path), Vec::new());
    drain(&mut follow, &mut seen).unwrap();
    append_bytes(&path, format!("{B}\n"));
    drain(&mut follow, &mut seen).unwrap_err();
    assert_eq!(seen, [add(1)]);
}

#[test]
fn no_reader_joins_the_start_of_a_plain_file_to_the_end_of_its_replacement() {
    type Events = Box<dyn Iterator<Item = Result<Event, jsonl::Error>>>;
    fn stored(
        stored: impl Iterator<Item = Result<Stored<Event>, jsonl::Error>> + 'static,
    ) -> Events {
        Box::new(stored.map(|stored| Ok(stored?.event)))
    }
    let readers: [fn(&Path) -> Events; 5] = [
        |path| Box::new(jsonl::open(path).unwrap()),
        |path| Box::new(jsonl::open(path).unwrap().skip_bad_lines(drop)),
        |path| stored(Log::open_read_only(path).unwrap().read_after(0).unwrap()),
        |path| stored(Log::open_read_only(path).unwrap().read_backward().unwrap()),
        |path| stored(follow(path)),
    ];
    for reader in readers {
        let (_directory, path) = file(plain(vec![1; 20_000]));
        let mut events = reader(&path);
        assert_eq!(events.next().unwrap().unwrap(), add(1));
        fs::write(&path, plain(vec![2; 20_000])).unwrap();
        let other = events.find(|event| !matches!(event, Ok(Event::Add { n: 1 })));
        assert_eq!(other.unwrap().unwrap_err().kind(), ErrorKind::FileChanged);
    }
}

#[test]
fn a_fold_on_several_threads_fails_if_its_file_is_rewritten_and_not_if_it_grows() {
    let count_while = |change: fn(&Path)| {
        let (_directory, path) = file(plain(vec![1; 150_000]));
        let reader = jsonl::open::<Event>(&path).unwrap();
        let count = foldlog::Fold::new(0).on(move |count: u64, _: &Event| {
            if count == 10 {
                change(&path);
            }
            count + 1
        });
        reader.fold(count).map_err(|error| error.kind())
    };
    assert_eq!(count_while(|path| append_bytes(path, B)), Ok(150_000));
    assert_eq!(
        count_while(|path| fs::write(path, plain(vec![2; 150_000])).unwrap()),
        Err(ErrorKind::FileChanged)
    );
}

#[test]
fn a_read_only_log_reads_the_file_that_is_at_its_path_now() {
    let (_directory, path) = file(keyed([1]));
    let log = Log::<Event>::open_read_only(&path).unwrap();
    assert_eq!(log.fold(adds()).unwrap(), 1);
    rename_over(&path, keyed([7]));
    assert_eq!(log.fold(adds()).unwrap(), 7);
    assert_eq!(log.rfind(|_| true).unwrap().unwrap().event, add(7));
    assert_eq!(
        log.follow(0).unwrap().next().unwrap().unwrap().event,
        add(7)
    );
    fs::remove_file(&path).unwrap();
    assert_eq!(log.fold(adds()).unwrap_err().kind(), ErrorKind::FileChanged);
}

#[test]
fn opening_leaves_alone_a_line_that_another_program_is_writing() {
    let (directory, path) = file(format!("{A}\n{}", &B[..9]));
    let advice = jsonl::read::<Event>(&path).unwrap_err().to_string();
    assert!(advice.contains("`Log::open_read_only`"), "{advice}");

    let before = fs::read(&path).unwrap();
    drop(foldlog::Live::open(&path, foldlog::Buffer::<Event>::new(1)).unwrap());
    let log = open(&path);
    log.sync().unwrap();
    assert_eq!(fs::read(&path).unwrap(), before);
    // Both openings share one copy of the unfinished line.
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);

    append_bytes(&path, format!("{}\n", &B[9..]));
    let error = log.append(&add(3)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::FileChanged);
    drop(log);
    assert_holds(&path, &[add(1), add(2)]);
}

#[test]
fn an_append_does_not_cut_off_a_tail_that_has_been_filled_in() {
    let (_directory, path) = file(format!("{A}\n{}", "\0".repeat(B.len())));
    let log = open(&path);
    fs::write(&path, format!("{A}\n{B}")).unwrap();
    let error = log.append(&add(3)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::FileChanged);
    assert_holds(&path, &[add(1), add(2)]);
}

#[test]
fn whatever_happens_to_a_file_its_readers_agree_with_a_fresh_read_or_fail() {
    let (mut agreed, mut failed) = (0, 0);
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let has_keys = rng.bool();
        // The text that `start` grows to after more appends. Few values make look-alikes likely.
        let extended = |start: &[u8], rng: &mut Rng| {
            let count = rng.usize(1..6);
            let numbers = Vec::from_iter((0..count).map(|_| rng.u64(1..3)));
            if !has_keys {
                return [start, plain(numbers).as_bytes()].concat();
            }
            let (_directory, path) = file(start);
            let events = Vec::from_iter(numbers.into_iter().map(add));
            let log = open_waived(&path);
            for batch in events.chunks(rng.usize(1..4)) {
                log.append_all(batch).unwrap();
            }
            fs::read(path).unwrap()
        };
        // The file holds the first `len` bytes of `whole`.
        let mut whole = extended(b"", &mut rng);
        let mut len = whole.len();
        let (_directory, path) = file(&whole);
        let read_only = Log::<Event>::open_read_only(&path).unwrap();
        let (mut follower, mut seen) = (follow(&path), Vec::new());
        for _ in 0..12 {
            match rng.u8(..12) {
                _ if !path.exists() => fs::write(&path, &whole[..len]).unwrap(),
                step @ 0..8 => {
                    whole = extended(&whole, &mut rng);
                    let is_torn = step < 3;
                    let end = if is_torn {
                        rng.usize(len..whole.len())
                    } else {
                        whole.len()
                    };
                    append_bytes(&path, &whole[len..end]);
                    len = end;
                }
                8 => {
                    len = rng.usize(..=len);
                    let file = fs::File::options().write(true).open(&path).unwrap();
                    file.set_len(len as u64).unwrap();
                }
                step @ 9..11 => {
                    whole = extended(&extended(b"", &mut rng), &mut rng);
                    len = whole.len();
                    match step {
                        9 => fs::write(&path, &whole).unwrap(),
                        _ => rename_over(&path, &whole),
                    }
                }
                _ => fs::remove_file(&path).unwrap(),
            }
            if rng.u8(..3) == 0 {
                continue;
            }
            let all = |log: &foldlog::log::History<Event>| events(log.read_after(0)?);
            let fresh = Log::open_read_only(&path).and_then(|log| all(&log)).ok();
            assert_eq!(all(&read_only).ok(), fresh, "seed {seed}");
            match drain(&mut follower, &mut seen) {
                Ok(()) => {
                    assert_eq!(Some(&seen), fresh.as_ref(), "seed {seed}");
                    agreed += 1;
                }
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::FileChanged, "seed {seed}: {error}");
                    failed += 1;
                    if !path.exists() {
                        break;
                    }
                    (follower, seen) = (follow(&path), Vec::new());
                }
            }
        }
    }
    assert!(agreed > 2 * failed && failed > 100, "{agreed}, {failed}");
}
