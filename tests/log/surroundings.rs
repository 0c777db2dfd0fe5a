//! Logs in a process whose directory or rights are not the usual ones.
//!
//! Those belong to the whole process, so each test runs again in a child of its own.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use foldlog::{Buffer, Checkpoints, Live};

use crate::*;

const IS_CHILD: &str = "FOLDLOG_TEST_IS_CHILD";
const NOBODY: u32 = 65534;

/// In the parent, runs `test` in a child without root's rights. In that child, runs `body`.
fn in_child(test: &str, body: impl FnOnce()) {
    if env::var_os(IS_CHILD).is_some() {
        return body();
    }
    // This name leads to the test binary even where its folder is closed to the child's user.
    let mut command = Command::new("/proc/self/exe");
    command.args(["--exact", &format!("surroundings::{test}")]);
    let owner = std::os::unix::fs::MetadataExt::uid(&fs::metadata("/proc/self").unwrap());
    if owner == 0 {
        command.uid(NOBODY).env("TMPDIR", "/tmp");
    }
    let output = command.env(IS_CHILD, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("ok. 1 passed"), "{printed}");
}

#[test]
fn changing_directory_has_no_effect() {
    in_child("changing_directory_has_no_effect", || {
        let ((home, path), (elsewhere, _)) = (file(format!("{A}\n{{\"ty")), scratch());
        let resume = |log| Live::resume(log, Buffer::new(1).with(adds()), Checkpoints::new());
        env::set_current_dir(&home).unwrap();
        let log = open("log.jsonl".as_ref());
        let read_only = Log::<Event>::open_read_only("log.jsonl").unwrap();
        env::set_current_dir(&elsewhere).unwrap();

        let mut followers = [log.follow(1).unwrap(), read_only.follow(1).unwrap()];
        assert_eq!(fs::read(&log.torn_tail().unwrap().path).unwrap(), b"{\"ty");
        let live = resume(log).unwrap();
        live.record(add(2)).unwrap();
        live.checkpoint().unwrap();
        for follower in &mut followers {
            assert_eq!(follower.next().unwrap().unwrap().event, add(2));
            assert_eq!(follower.next_timeout(Duration::ZERO).unwrap(), None);
        }
        assert_eq!(read_only.fold(adds()).unwrap(), live.state().unwrap());
        drop(live);
        assert_eq!(fs::read_dir(&elsewhere).unwrap().count(), 0);
        assert_eq!(resume(open(&path)).unwrap().resumed_at(), 2);
    });
}

#[test]
fn a_directory_that_cannot_be_listed_takes_appends() {
    in_child("a_directory_that_cannot_be_listed_takes_appends", || {
        let (directory, path) = file(format!("{A}\n{{\"ty"));
        let set_mode = |mode| fs::set_permissions(&directory, fs::Permissions::from_mode(mode));
        set_mode(0o311).unwrap();
        fs::read_dir(&directory).unwrap_err();
        open(&path).append(&add(2)).unwrap();
        assert_holds(&path, &[add(1), add(2)]);
        jsonl::write(&path, &[add(3)]).unwrap();
        assert_holds(&path, &[add(3)]);
        set_mode(0o700).unwrap();
    });
}
