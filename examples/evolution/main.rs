//! One shop through four releases. The last reads the log that each of them wrote.
//!
//! `cargo run --example evolution`

mod release1;
mod release2;
mod release3;
mod release4;

use std::path::PathBuf;

use foldlog::jsonl;

fn log(release: u8) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("evolution/release{release}.jsonl"))
}

/// What each release took the day's takings to be, and what the last makes of the same log.
fn takings() -> Result<Vec<(i64, i64)>, foldlog::Error> {
    let then = [
        jsonl::open(log(1))?.fold(release1::takings())?,
        jsonl::open(log(2))?.fold(release2::takings())?,
        jsonl::open(log(3))?.fold(release3::takings())?,
        jsonl::open(log(4))?.fold(release4::takings())?,
    ];
    (1..)
        .zip(then)
        .map(|(release, then)| Ok((then, jsonl::open(log(release))?.fold(release4::takings())?)))
        .collect()
}

fn main() -> Result<(), foldlog::Error> {
    for (release, (then, now)) in (1..).zip(takings()?) {
        println!("The log of release {release}, as release 4 reads it:");
        for event in jsonl::open::<release4::Shop>(log(release))? {
            println!("    {:?}", event?);
        }
        let repair = if then == now {
            ""
        } else {
            ": the fixed fold repairs the old answer"
        };
        println!("    Takings in cents, then {then} and now {now}{repair}\n");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_release_reads_every_log_and_repairs_the_second_and_third() {
        assert_eq!(
            takings().unwrap(),
            [(1020, 1020), (1800, 600), (2850, 2150), (2500, 2500)]
        );
    }

    #[test]
    fn each_log_is_what_its_release_writes() {
        fn check<E: foldlog::EventSourced + Send>(release: u8) {
            let copy = tempfile::tempdir().unwrap();
            let copy = copy.path().join("copy.jsonl");
            jsonl::write(&copy, &jsonl::read::<E>(log(release)).unwrap()).unwrap();
            assert_eq!(
                std::fs::read(copy).unwrap(),
                std::fs::read(log(release)).unwrap()
            );
        }
        check::<release1::Shop>(1);
        check::<release2::Shop>(2);
        check::<release3::Shop>(3);
        check::<release4::Shop>(4);
    }
}
