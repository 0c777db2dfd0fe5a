//! Rewrites on a disk that fills up, fails and loses power.

use super::unsynced::append_unsynced;
use super::*;
use crate::event::rewrite::Rewrite;

fn keep_even(event: &Event) -> Rewrite<Event> {
    match event {
        Event::Said { n, .. } if n % 2 == 0 => Rewrite::Keep,
        _ => Rewrite::Drop,
    }
}

fn numbered(numbers: impl IntoIterator<Item = usize>) -> Vec<Event> {
    numbers.into_iter().map(|n| said(n, 300)).collect()
}

/// A log of four durable events and then two unsynced ones.
fn six_events(path: &Path, sim: &Sim) -> Log<Event> {
    let log = open(path, sim);
    log.append_all(&numbered(0..4)).unwrap();
    for event in numbered(4..6) {
        append_unsynced(&log, &event).unwrap();
    }
    sim.state().moments.clear();
    log
}

#[test]
fn a_power_cut_in_a_rewrite_leaves_the_old_log_or_the_new_one() {
    let (_directory, path) = scratch();
    let (sim, mut rng) = (Sim::new(&path), Rng::with_seed(0));
    let log = six_events(&path, &sim);
    log.rewrite(keep_even).unwrap();
    assert_eq!(reboot(&worst_cut(&sim)), numbered([0, 2, 4]));

    let (mut old, mut new) = (0, 0);
    for platter in sim.state().moments.iter().flat_map(|platter| [platter; 30]) {
        match reboot(&platter.random_cut(&mut rng)) {
            events if events == numbered([0, 2, 4]) => new += 1,
            events => {
                assert_eq!(events, numbered(0..events.len().max(4)));
                old += 1;
            }
        }
    }
    assert!(old > 0 && new > 0);
}

#[test]
fn a_rewrite_that_fails_leaves_the_old_log_and_no_draft() {
    let full = (0..1200).step_by(97).map(|room| (Some(room), None, false));
    for fault in full.chain([(None, Some(0), false), (None, None, true)]) {
        let (directory, path) = scratch();
        let sim = Sim::new(&path);
        let log = six_events(&path, &sim);
        let set = |fault| {
            let state = &mut *sim.state();
            (state.capacity, state.syncs_left, state.rename_fails) = fault;
        };
        let before = fs::read(&path).unwrap();
        set(fault);
        assert_eq!(log.rewrite(keep_even).unwrap_err().kind(), ErrorKind::Io);
        assert_eq!(fs::read(&path).unwrap(), before);
        assert_eq!(reboot(&worst_cut(&sim)), numbered(0..4));
        let names = fs::read_dir(&directory).unwrap().flatten();
        assert!(!format!("{:?}", Vec::from_iter(names)).contains("draft"));

        set((None, None, false));
        assert_eq!(log.append(&said(6, 300)).unwrap(), 7);
        log.rewrite(keep_even).unwrap();
        assert_eq!(reboot(&worst_cut(&sim)), numbered([0, 2, 4, 6]));
    }
}

#[test]
fn nothing_is_appended_to_a_rewritten_log_whose_name_may_not_be_durable() {
    let (_directory, path) = scratch();
    let sim = Sim::new(&path);
    let log = six_events(&path, &sim);
    sim.state().syncs_left = Some(1);
    assert_eq!(log.rewrite(keep_even).unwrap_err().kind(), ErrorKind::Io);
    sim.state().syncs_left = None;
    let refused = log.append(&said(6, 300)).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::Poisoned);
    assert_eq!(all(&log), numbered([0, 2, 4]));
    assert_eq!(reboot(&worst_cut(&sim)), numbered(0..4));
}
