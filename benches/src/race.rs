//! Times contenders side by side.
//!
//! The contenders take turns, round after round, so that a slow moment of the machine falls on all
//! of them alike. Each is judged by its median.

use std::fmt::Debug;
use std::hint::black_box;
use std::time::{Duration, Instant};

type Contender<'a, T> = (String, Box<dyn FnMut() -> T + 'a>);

/// Several ways to compute one answer.
pub struct Race<'a, T> {
    title: String,
    contenders: Vec<Contender<'a, T>>,
}

/// Each contender's median time.
pub struct Times(Vec<(String, Duration)>);

impl<'a, T: PartialEq + Debug> Race<'a, T> {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            contenders: Vec::new(),
        }
    }

    pub fn with(mut self, name: impl Into<String>, run: impl FnMut() -> T + 'a) -> Self {
        self.contenders.push((name.into(), Box::new(run)));
        self
    }

    /// Runs one round to warm up and then `rounds` more, and prints the times.
    ///
    /// # Panics
    ///
    /// If the contenders do not all give the same answer.
    pub fn run(mut self, rounds: usize) -> Times {
        let count = self.contenders.len();
        let mut samples = vec![Vec::new(); count];
        for round in 0..=rounds {
            let mut first: Option<T> = None;
            for turn in (0..count).map(|turn| (turn + round) % count) {
                let (name, run) = &mut self.contenders[turn];
                let start = Instant::now();
                let answer = black_box(run());
                samples[turn].extend((round > 0).then_some(start.elapsed()));
                match &first {
                    Some(first) => assert_eq!(
                        *first, answer,
                        "{}: {name} gives another answer",
                        self.title
                    ),
                    None => first = Some(answer),
                }
            }
        }
        println!("\n{}", self.title);
        let times = self
            .contenders
            .into_iter()
            .zip(samples)
            .map(|((name, _), mut samples)| {
                samples.sort();
                let median = samples[samples.len() / 2];
                println!("  {name:<44} {median:>10.2?}");
                (name, median)
            });
        Times(times.collect())
    }
}

impl Times {
    pub fn of(&self, name: &str) -> Duration {
        let found = self.0.iter().find(|(contender, _)| contender == name);
        found
            .unwrap_or_else(|| panic!("no contender is called {name}"))
            .1
    }

    /// Prints how many times as fast `ours` is as the fastest of `others`.
    pub fn ratio(&self, ours: &str, others: &[&str]) -> &Self {
        let best = others
            .iter()
            .min_by_key(|name| self.of(name))
            .expect("somebody to compare with");
        println!(
            "  => {ours}: {:.2} times the speed of {best}",
            self.of(best).div_duration_f64(self.of(ours))
        );
        self
    }
}
