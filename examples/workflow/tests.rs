use std::time::{Duration, SystemTime};

use crate::release::{Event, Next, Step};
use crate::{World, drive, open};

/// Notes the second at which each step is run.
struct Fake<F> {
    seconds: u64,
    runs: Vec<(u64, Step)>,
    succeeds: F,
}

fn at<F: FnMut(Step, u32) -> bool>(seconds: u64, succeeds: F) -> Fake<F> {
    Fake {
        seconds,
        runs: Vec::new(),
        succeeds,
    }
}

impl<F: FnMut(Step, u32) -> bool> World for Fake<F> {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(self.seconds)
    }

    fn sleep(&mut self, time: Duration) {
        self.seconds += time.as_secs();
    }

    fn run(&mut self, step: Step, attempt: u32) -> Result<(), String> {
        self.runs.push((self.seconds, step));
        (self.succeeds)(step, attempt)
            .then_some(())
            .ok_or("down".into())
    }
}

#[test]
fn a_failing_step_backs_off_ever_longer_and_is_then_given_up() {
    let directory = tempfile::tempdir().unwrap();
    let release = open(directory.path().join("release.jsonl")).unwrap();
    let mut world = at(0, |step, _| step == Step::Build);
    let gave_up = Next::GaveUp {
        step: Step::Upload,
        reason: "down".into(),
    };
    assert_eq!(drive(&release, &mut world).unwrap(), gave_up);
    assert_eq!(
        world.runs[1..],
        [0, 1, 3, 7, 15].map(|second| (second, Step::Upload))
    );
}

#[test]
fn a_restart_keeps_finished_steps_and_the_rest_of_a_back_off() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("release.jsonl");
    let crash = || {
        let mut world = at(0, |step, attempt| {
            assert!(attempt < 3, "the process dies");
            step == Step::Build
        });
        drive(&open(&path).unwrap(), &mut world)
    };
    std::panic::catch_unwind(crash).unwrap_err();

    // The third upload is written off at 100, and the fourth is due four seconds later.
    let release = open(&path).unwrap();
    release.record(Event::Paused).unwrap();
    assert_eq!(
        drive(&release, &mut at(100, |_, _| true)).unwrap(),
        Next::Paused
    );
    drop(release);

    let (release, mut world) = (open(&path).unwrap(), at(101, |_, _| true));
    release.record(Event::Resumed).unwrap();
    assert_eq!(drive(&release, &mut world).unwrap(), Next::Done);
    assert_eq!(world.runs, [(104, Step::Upload), (104, Step::Announce)]);
}

#[test]
fn a_pause_lets_the_running_step_finish_and_no_other_start() {
    let directory = tempfile::tempdir().unwrap();
    let release = open(directory.path().join("release.jsonl")).unwrap();
    let mut world = at(0, |_, _| release.record(Event::Paused).is_ok());
    assert_eq!(drive(&release, &mut world).unwrap(), Next::Paused);
    assert_eq!(world.runs, [(0, Step::Build)]);
}
