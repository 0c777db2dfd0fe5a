//! Given, when, then.

use foldlog::testing::{Given, given};
use foldlog::{EventSourced, Fold};

use self::Tank::Filled;
use crate::run::failure;

#[derive(Debug, PartialEq, EventSourced)]
enum Tank {
    Filled { litres: f64 },
}

fn tank(events: &[Tank]) -> Given<Tank, f64> {
    given(
        Fold::new(0.0).on(|level: f64, filled: tank::Filled| level + filled.litres),
        events,
    )
}

fn fill(litres: f64) -> impl Fn(&f64) -> Result<Vec<Tank>, String> {
    move |level| match level + litres {
        ..=10.0 => Ok(vec![Filled { litres }]),
        _ => Err(format!("{level} litres are in already")),
    }
}

#[test]
fn each_decision_sees_the_events_of_those_before_it() {
    let after = tank(&[Filled { litres: 4.0 }])
        .when(fill(5.0))
        .then(&[Filled { litres: 5.0 }])
        .when(fill(2.0))
        .then_refused("9 litres are in already");
    assert_eq!(*after.state(), 9.0);
}

#[test]
fn any_other_outcome_fails_and_is_shown() {
    type Test = fn() -> Given<Tank, f64>;
    let cases: [(Test, &str); 4] = [
        (|| tank(&[]).when(fill(1.0)).then(&[]), "but got the events"),
        (
            || tank(&[]).when(fill(11.0)).then(&[]),
            "but got the refusal \"0 litres",
        ),
        (
            || tank(&[]).when(fill(1.0)).then_refused("full"),
            "litres: 1.0",
        ),
        (
            || tank(&[]).when(fill(11.0)).then_refused("full"),
            "but got the refusal \"0 litres",
        ),
    ];
    for (test, expected) in cases {
        let message = failure(|| drop(test()));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn an_event_that_a_log_would_refuse_fails() {
    let litres = f64::NEG_INFINITY;
    let message = failure(|| drop(tank(&[]).when(fill(litres)).then(&[Filled { litres }])));
    assert!(message.contains("cannot be recorded"), "{message}");
}
