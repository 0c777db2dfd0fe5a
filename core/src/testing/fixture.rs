//! A stream of events from a file, and what can be asserted of it.

use std::fmt::{self, Debug};
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use super::projection::{Cursor, Projection};
use crate::codec::{self, KindAndVersion};
use crate::error::Error;
use crate::error::escape::Escaped;
use crate::event::EventSourced;
use crate::jsonl::driver::Driver;
use crate::lines::Lines;

/// How many of an answer's changes a failure shows.
const SHOWN_CHANGES: usize = 20;
/// How many characters of an event a failure shows.
const SHOWN_CHARS: usize = 160;

/// The events of one file, which know the lines that they came from. It derefs to their slice.
///
/// A [`Projection`] is asked for its answer before the first line and after each one.
pub struct Fixture<E> {
    path: PathBuf,
    events: Vec<E>,
    lines: Vec<FixtureLine>,
}

pub(super) struct FixtureLine {
    pub(super) number: u64,
    pub(super) text: String,
    pub(super) stored_as: KindAndVersion<'static>,
    /// How many events there are up to and including this line's.
    end: usize,
}

/// An answer, and how many lines had been read when it arose.
type Change<A> = (usize, A);

/// Resolves `path` from the folder of the crate under test. Cargo and nextest both set this
/// variable.
pub(super) fn in_crate(path: &Path) -> PathBuf {
    PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(path)
}

impl<E: EventSourced> Fixture<E> {
    /// Loads JSON Lines from a path that starts at the crate's manifest.
    ///
    /// `_log` keys go unchecked, so any part of a log will do.
    ///
    /// # Panics
    ///
    /// The file cannot be read, or a line does not load.
    #[track_caller]
    pub fn load(path: impl AsRef<Path>) -> Self {
        match Self::read(in_crate(path.as_ref())) {
            Ok(fixture) => fixture,
            Err(error) => panic!("the fixture does not load: {error}"),
        }
    }

    pub(super) fn read(path: PathBuf) -> Result<Self, Error> {
        let mut driver = Driver::new(Lines::open(&path)?);
        driver.source.options.ignore_log = true;
        let (mut events, mut lines) = (Vec::new(), Vec::new());
        while driver.next_line()? {
            events.append(&mut driver.events);
            let line = driver.line();
            lines.push(FixtureLine {
                number: line.number,
                stored_as: codec::kind_and_version::<E>(&line.text)?,
                text: line.text.into_owned(),
                end: events.len(),
            });
        }
        Ok(Self {
            path,
            events,
            lines,
        })
    }

    /// Asserts the answer after the last event.
    ///
    /// ```
    /// # use foldlog::Fold;
    /// # use foldlog::testing::Fixture;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # foldlog::jsonl::write(&path, &[Till::Opened, Till::Sold { cents: 250 }])?;
    /// let day = Fixture::<Till>::load(path); // An opening, and a sale of 250 cents.
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// day.assert_answer(takings, 250);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// The answer is not `expected`. The message shows the events at which it changed.
    #[track_caller]
    pub fn assert_answer<M, P, X>(&self, projection: P, expected: X)
    where
        P: Projection<E, M, Answer: PartialEq<X> + Debug>,
        X: Debug,
    {
        let state = projection.start().run(&self.events);
        let answer = projection.answer(&state, &self.events);
        if *answer == expected {
            return;
        }
        let changes = catch_unwind(AssertUnwindSafe(|| {
            self.explain(&self.distinct_changes(&projection))
        }))
        .unwrap_or_else(|_| "  (the projection panics on a shorter history)\n".into());
        panic!(
            "wrong answer for {}\nexpected: {expected:?}\n     got: {answer:?}\nit changed at:\n{changes}",
            self.path.display()
        );
    }

    /// Asserts that `invariant` is true at every line.
    ///
    /// ```
    /// # use foldlog::testing::Fixture;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # foldlog::jsonl::write(&path, &[Till::Opened, Till::Sold { cents: 250 }])?;
    /// let day = Fixture::<Till>::load(path); // An opening, and a sale of 250 cents.
    /// day.assert_holds(|events: &[Till]| events.first().is_none_or(|first| *first == Till::Opened));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// It is false somewhere. The message shows the first such line and those before it.
    #[track_caller]
    pub fn assert_holds<M>(&self, invariant: impl Projection<E, M, Answer = bool>) {
        let Some((read, _)) = self.changes(&invariant).find(|(_, holds)| !holds) else {
            return;
        };
        let context = self.lines[read.saturating_sub(5)..read].iter();
        let context: String = context.map(|line| format!("\n  {line}")).collect();
        panic!("the invariant fails at {}{context}", self.location(read));
    }

    /// Asserts that `projection` gives an answer at every line.
    ///
    /// # Panics
    ///
    /// The projection panics. The line that caused it is printed after its message.
    pub fn assert_no_panic<M>(&self, projection: impl Projection<E, M>) {
        self.changes(&projection).for_each(drop);
    }

    /// Asserts that the answer depends on the events alone.
    ///
    /// Two replays take turns line by line, which reveals a shared counter. A third runs a second
    /// later, which reveals a clock. An input that stays the same meanwhile, such as the date, is
    /// not detected.
    ///
    /// ```
    /// # use foldlog::Fold;
    /// # use foldlog::testing::Fixture;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # foldlog::jsonl::write(&path, &[Till::Opened, Till::Sold { cents: 250 }])?;
    /// let day = Fixture::<Till>::load(path); // An opening, and a sale of 250 cents.
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// day.assert_pure(takings);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// The replays disagree. The message shows the first line at which they do.
    #[track_caller]
    pub fn assert_pure<M>(&self, projection: impl Projection<E, M, Answer: Debug>) {
        let mut twin = self.answers(&projection);
        let (mut first, mut second) = (Vec::new(), Vec::new());
        for change in self.answers(&projection) {
            first.extend(change);
            second.extend(twin.next().flatten());
        }
        self.assert_agree(&first, &second, "a replay beside it");
        thread::sleep(Duration::from_millis(1010));
        let third: Vec<_> = self.changes(&projection).collect();
        self.assert_agree(&first, &third, "a replay a second later");
    }

    /// Each change of the answer as a row of text, with its line and kind, for a golden file.
    ///
    /// ```
    /// # use foldlog::Fold;
    /// # use foldlog::testing::Fixture;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # foldlog::jsonl::write(&path, &[Till::Opened, Till::Sold { cents: 250 }])?;
    /// let day = Fixture::<Till>::load(path); // An opening, and a sale of 250 cents.
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// let timeline = day.timeline(takings);
    /// assert_eq!(Vec::from_iter(timeline.split_whitespace()), ["start", "0", "2", "Sold", "250"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn timeline<M>(&self, projection: impl Projection<E, M, Answer: Debug>) -> String {
        // No column is fitted to its contents, so that a change to one row is a diff of one row.
        let rows = self.distinct_changes(&projection).into_iter();
        rows.map(|(read, answer)| match self.last_of(read) {
            Some(line) => format!(
                "{:>5}  {:<24}  {answer:?}\n",
                line.number,
                Escaped(&line.stored_as.kind).to_string()
            ),
            None => format!("start  {:<24}  {answer:?}\n", ""),
        })
        .collect()
    }

    /// Each line with the events that it stands for.
    pub(super) fn lines(&self) -> impl Iterator<Item = (&FixtureLine, &[E])> {
        self.lines.iter().scan(0, |start, line| {
            Some((
                line,
                &self.events[std::mem::replace(start, line.end)..line.end],
            ))
        })
    }

    /// One item before the first line and one for each line: the answer, if it changed there.
    fn answers<M, P: Projection<E, M>>(
        &self,
        projection: &P,
    ) -> impl Iterator<Item = Option<Change<P::Answer>>> {
        let (mut cursor, mut last) = (Cursor::new(projection), None);
        let steps = self.lines().map(|(line, events)| (line.end, events));
        let steps = [(0, &[][..])].into_iter().chain(steps).enumerate();
        steps.map(move |(read, (end, events))| {
            let replayed = catch_unwind(AssertUnwindSafe(|| {
                cursor.feed(events);
                let copy_if_new =
                    |answer: &P::Answer| (last.as_ref() != Some(answer)).then(|| answer.clone());
                let answer = cursor.peek(&self.events[..end], copy_if_new)??;
                Some((read, last.insert(answer).clone()))
            }));
            replayed.unwrap_or_else(|panic| {
                eprintln!("the projection panicked at {}", self.location(read));
                std::panic::resume_unwind(panic)
            })
        })
    }

    fn changes<M, P: Projection<E, M>>(
        &self,
        projection: &P,
    ) -> impl Iterator<Item = Change<P::Answer>> {
        self.answers(projection).flatten()
    }

    fn distinct_changes<M, P: Projection<E, M, Answer: Debug>>(
        &self,
        projection: &P,
    ) -> Vec<Change<P::Answer>> {
        let mut changes: Vec<_> = self.changes(projection).collect();
        changes.dedup_by(|(_, later), (_, earlier)| alike(later, earlier));
        changes
    }

    #[track_caller]
    fn assert_agree<A: PartialEq + Debug>(
        &self,
        one: &[Change<A>],
        other: &[Change<A>],
        what: &str,
    ) {
        fn at<A>(changes: &[Change<A>], read: usize) -> &A {
            &changes[changes.partition_point(|(arose, _)| *arose <= read) - 1].1
        }
        let reads = one.iter().chain(other).map(|(read, _)| *read);
        if let Some(read) = reads
            .filter(|&read| !alike(at(one, read), at(other, read)))
            .min()
        {
            panic!(
                "the projection is not pure: at {}, one replay gave {:?} and {what} gave {:?}\n\
                 take the time, and any other input, as an argument or record it in an event",
                self.location(read),
                at(one, read),
                at(other, read),
            );
        }
    }

    fn explain<A: Debug>(&self, changes: &[Change<A>]) -> String {
        let hidden = changes.len().saturating_sub(SHOWN_CHANGES);
        let mut text = match hidden {
            0 => String::new(),
            _ => format!("  ({hidden} earlier changes)\n"),
        };
        for (read, answer) in &changes[hidden..] {
            let cause = self
                .last_of(*read)
                .map_or("the start".into(), FixtureLine::to_string);
            text += &format!("  {cause}\n    => {answer:?}\n");
        }
        text
    }

    fn last_of(&self, read: usize) -> Option<&FixtureLine> {
        self.lines[..read].last()
    }

    fn location(&self, read: usize) -> String {
        match self.last_of(read) {
            Some(line) => format!("{}:{}", self.path.display(), line.number),
            None => format!("the start of {}", self.path.display()),
        }
    }
}

/// Like `==`, but an answer that holds a NaN equals itself.
fn alike<A: PartialEq + Debug>(one: &A, other: &A) -> bool {
    #[allow(clippy::eq_op)]
    let holds_nan = || one != one;
    one == other || holds_nan() && format!("{one:?}") == format!("{other:?}")
}

impl fmt::Display for FixtureLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cut = self.text.char_indices().nth(SHOWN_CHARS);
        let (text, more) = cut.map_or((&*self.text, ""), |(end, _)| (&self.text[..end], "…"));
        write!(f, "line {}: {}{more}", self.number, Escaped(text))
    }
}

impl<E> Deref for Fixture<E> {
    type Target = [E];

    fn deref(&self) -> &[E] {
        &self.events
    }
}

impl<E: Debug> Debug for Fixture<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fixture")
            .field("path", &self.path)
            .field("events", &self.events)
            .finish_non_exhaustive()
    }
}
