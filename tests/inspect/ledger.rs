//! Events whose projections read text, panic and grow, and which split and vanish as they load.

use std::collections::{BTreeMap, HashSet};
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};

use foldlog::{EventSourced, Events, Fold};

use self::ledger::{Closed, Noted, Opened, Paid, Versioned};

#[derive(Debug, PartialEq, EventSourced)]
#[serde(rename_all = "lowercase")]
#[event(retired(Seeded { account: String, cents: u64 }, with = seed))]
#[event(retired(Pinged, with = |_| Vec::new()))]
pub(crate) enum Ledger {
    #[serde(alias = "created")]
    Opened {
        account: String,
    },
    Paid {
        account: String,
        cents: u64,
        via: Option<String>,
    },
    Closed {
        account: String,
    },
    Noted {
        text: String,
    },
}

fn seed(ledger::SeededV1 { account, cents }: ledger::SeededV1) -> Vec<Versioned> {
    let opened = ledger::OpenedV1 {
        account: account.clone(),
    };
    vec![
        opened.into(),
        ledger::PaidV1 {
            account,
            cents,
            via: None,
        }
        .into(),
    ]
}

type Balances = BTreeMap<String, u64>;

/// A payment to a closed account is a bug. One to an account that never was is another.
fn balances() -> Fold<Ledger, (Balances, HashSet<String>)> {
    type State = (Balances, HashSet<String>);
    Fold::new(State::default())
        .on(|mut state: State, opened: Opened| {
            state.0.insert(opened.account.clone(), 0);
            state
        })
        .on(|mut state: State, closed: Closed| {
            state.1.extend(
                state
                    .0
                    .remove_entry(closed.account)
                    .map(|(account, _)| account),
            );
            state
        })
        .on(|mut state: State, paid: Paid| {
            assert!(
                !state.1.contains(paid.account),
                "{} is closed",
                paid.account
            );
            *state.0.get_mut(paid.account).expect("the account is open") += paid.cents;
            state
        })
}

fn by_card(count: u64, paid: Paid) -> u64 {
    count + u64::from(paid.via.as_deref() == Some("card"))
}

pub(crate) fn main() -> ExitCode {
    foldlog::inspector!(Ledger {
        balances: (balances(), |state: &(Balances, HashSet<String>)| state
            .0
            .clone()),
        by_card: Fold::new(0).on(by_card),
        notes: Fold::new(Vec::new()).on(|mut notes: Vec<String>, noted: Noted| {
            // Newest first and three at most, so that a list changes at both ends.
            notes.insert(0, noted.text.clone());
            notes.truncate(3);
            notes
        }),
        mood: Fold::new("none").on(
            |_: &'static str, noted: Noted| if noted.text.ends_with('!') {
                "loud"
            } else {
                "calm"
            }
        ),
        #[invariant]
        few_closed: |events: &[Ledger]| events.of::<Closed>().count() < 3,
    })
    .main()
}

/// An invariant that says which streams can happen, and a projection that is not pure.
pub(crate) fn strict() -> ExitCode {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    foldlog::inspector!(Ledger {
        #[invariant]
        none_closed: |events: &[Ledger]| events.of::<Closed>().next().is_none(),
        #[invariant]
        closes_what_was_opened: |events: &[Ledger]| {
            events.of::<Closed>().all(|closed| {
                events
                    .of::<Opened>()
                    .any(|opened| opened.account == closed.account)
            })
        },
        impure: Fold::new(0).on(|_: u64, _: Noted| CALLS.fetch_add(1, Ordering::Relaxed)),
    })
    .main()
}
