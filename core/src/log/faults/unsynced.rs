//! Batches that do not wait for a sync, as `Live::record_unsynced` writes them.

use super::*;
use crate::error::Error;
use crate::log::SyncWhen;

pub(super) fn append_unsynced(log: &Log<Event>, event: &Event) -> Result<u64, Error> {
    let mut batch = log.batch(None, [event])?;
    batch.sync = SyncWhen::Later;
    log.commit(batch)
}

#[test]
fn unsynced_events_become_durable_with_an_append_a_sync_or_a_close() {
    let endings: [fn(Log<Event>); 3] = [
        |log| {
            log.append(&said(9, 0)).unwrap();
            std::mem::forget(log);
        },
        |log| {
            log.sync().unwrap();
            std::mem::forget(log);
        },
        drop,
    ];
    for end in endings {
        let (_directory, path) = scratch();
        let sim = Sim::new(&path);
        let log = open(&path, &sim);
        log.append(&said(0, 0)).unwrap();
        let (syncs, events) = (sim.state().syncs, [0, 1, 2].map(|n| said(n, 0)));
        append_unsynced(&log, &events[1]).unwrap();
        append_unsynced(&log, &events[2]).unwrap();
        assert_eq!(all(&log), events);
        assert_eq!(reboot(&worst_cut(&sim)), events[..1]);
        end(log);
        assert_eq!(reboot(&worst_cut(&sim))[..3], events);
        assert_eq!(sim.state().syncs, syncs + 1);
    }
}

#[test]
fn a_power_cut_or_a_full_disk_loses_only_a_suffix_of_unsynced_events() {
    let (mut losses, mut refusals) = (0, 0);
    for seed in 0..15 {
        let ((_directory, path), mut rng) = (scratch(), Rng::with_seed(seed));
        let sim = Sim::new(&path);
        let log = open(&path, &sim);
        let (mut events, mut durable) = (Vec::new(), 0);
        for n in 0..12 {
            let len = fs::read(&path).unwrap().len();
            sim.state().capacity = (rng.u8(..5) == 0).then(|| len + rng.usize(..60));
            let (event, is_durable) = (said(n, rng.usize(..700)), rng.u8(..4) == 0);
            let outcome = match is_durable {
                true => log.append(&event),
                false => append_unsynced(&log, &event),
            };
            assert_eq!(outcome.is_err(), sim.state().capacity.is_some());
            refusals += usize::from(outcome.is_err());
            events.extend(outcome.is_ok().then_some(event));
            assert_eq!(all(&log), events);
            let moments = std::mem::take(&mut sim.state().moments);
            for platter in moments {
                let survivors = reboot(&platter.random_cut(&mut rng));
                assert!(survivors.len() >= durable, "seed {seed}");
                assert_eq!(survivors, events[..survivors.len()], "seed {seed}");
                losses += events.len() - survivors.len();
            }
            if is_durable && outcome.is_ok() {
                durable = events.len();
            }
        }
    }
    assert!(losses > 0 && refusals > 0);
}
