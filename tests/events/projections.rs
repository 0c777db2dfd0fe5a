//! Queries and folds.

use foldlog::{ErrorKind, EventSourced, Events, Fold, IntoFold, jsonl};

use self::till::{Opened, Refunded, Sold};

#[derive(Debug, Clone, PartialEq, EventSourced)]
enum Till {
    Opened,
    Sold { cents: i64 },
    Refunded { cents: i64 },
}

const DAY: [Till; 4] = [
    Till::Opened,
    Till::Sold { cents: 500 },
    Till::Refunded { cents: 200 },
    Till::Sold { cents: 50 },
];

fn count(seen: u64, _: &Till) -> u64 {
    seen + 1
}

fn sell(sum: i64, sale: Sold) -> i64 {
    sum + sale.cents
}

fn takings() -> Fold<Till, i64> {
    Fold::new(0)
        .on(sell)
        .on(|sum: i64, refund: Refunded| sum - refund.cents)
}

#[test]
fn queries_look_at_one_kind_from_either_end() {
    assert_eq!(
        Vec::from_iter(DAY.of::<Sold>().map(|sale| *sale.cents)),
        [500, 50]
    );
    assert_eq!(
        DAY.to_vec()
            .of::<Sold>()
            .rfind(|sale| *sale.cents > 100)
            .map(|sale| *sale.cents),
        Some(500)
    );
    assert_eq!(
        format!("{:?}", DAY.latest::<Sold>()),
        "Some(Sold { cents: 50 })"
    );
    assert!(DAY[1..].latest::<Opened>().is_none());
}

#[test]
fn a_step_sees_every_event_or_those_of_its_view() {
    assert_eq!(Fold::new(0).on(count).run(&DAY), 4);
    assert_eq!(Fold::new(0).on(sell).run(&DAY), 550);
    assert_eq!(takings().run(&DAY), 350);
    assert_eq!(Fold::new(9).run(&DAY), 9);
}

#[test]
fn steps_that_read_the_same_event_run_in_order() {
    let mark = |mark: char| move |text: String, _: &Till| format!("{text}{mark}");
    let fold = Fold::new(String::new())
        .on(mark('('))
        .on(|text: String, _: Sold| text + "s")
        .on(mark(')'));
    assert_eq!(fold.run(&DAY), "()(s)()(s)");
}

#[test]
fn a_fold_can_be_kept_cloned_and_sent() {
    let morning = takings().apply_all(&DAY[..2]);
    let evening = morning.clone();
    assert_eq!(
        std::thread::spawn(move || evening.apply(&DAY[2]).into_state())
            .join()
            .unwrap(),
        300
    );
    assert_eq!(*morning.state(), 500);
}

#[test]
fn a_tuple_of_folds_is_a_fold() {
    let all = || (takings(), (Fold::new(0).on(count), Fold::new(0).on(sell)));
    let days: Vec<Till> = DAY.iter().cycle().take(1000).cloned().collect();
    assert_eq!(all().run(&days), (87_500, (1000, 137_500)));
    assert_eq!(
        days.iter()
            .fold(all().into_fold(), Fold::apply)
            .into_state(),
        all().run(&days)
    );
}

#[test]
fn a_kind_that_is_not_read_is_checked_but_not_decoded() {
    let sales = |line: &str| {
        let text = format!("{line}\n{{\"type\":\"Sold\",\"cents\":5}}");
        jsonl::from_reader::<Till, _>(text.as_bytes())
            .fold(Fold::new(0).on(sell))
            .map_err(|error| error.kind())
    };
    assert_eq!(sales(r#"{"type":"Refunded","cents":"not decoded"}"#), Ok(5));
    assert_eq!(
        sales(r#"{"type":"Refunded","cents":}"#),
        Err(ErrorKind::Damage)
    );
    assert_eq!(
        sales(r#"{"type":"Refunded","cents":1}{"type":"Sold","cents":5}"#),
        Ok(10)
    );
    assert_eq!(
        sales(r#"{"type":"Refunded","cents":1,"v":2}"#),
        Err(ErrorKind::NewerVersion)
    );
    assert_eq!(
        sales(r#"{"type":"Refunded","cents":1,"type":"Sold"}"#),
        Err(ErrorKind::WrongShape)
    );
    assert_eq!(sales(r#"{"type":"Stolen"}"#), Err(ErrorKind::UnknownKind));
}
