//! Stand-ins for numbers and times, which keep their equality and order.
//!
//! Zero and the values of kept fields are fixed. The other values are counted off between them, so
//! a stand-in depends on how many values are below it, and not on the value's own size.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::number;
use super::time::{self, DAY, SECOND};

/// How far above a fixed integer the stand-ins start, where there is room. Counters and ids start
/// at 1 or at a round number, and would otherwise be their own stand-ins.
const INTEGER_OFFSET: u128 = 7_300;

/// Values are ordered among those of the same scale.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Scale {
    Integer,
    Real,
    Instant,
    Date,
    TimeOfDay,
    Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Point {
    pub(super) scale: Scale,
    pub(super) negative: bool,
    /// An integer's absolute value, a time's nanoseconds, or a real number's sort key.
    pub(super) size: u128,
}

/// A number or a time, as one line has it.
pub(super) struct Quantity {
    pub(super) point: Point,
    /// The largest size that its type holds.
    pub(super) limit: u128,
    pub(super) format: Format,
}

#[derive(Clone, Copy)]
pub(super) enum Format {
    Number(number::Format),
    Time(time::Format),
}

/// The size of each point's stand-in. A fixed point has none.
pub(super) struct Order(HashMap<Point, u128>);

impl Order {
    /// Takes every quantity, with whether its field is kept.
    pub(super) fn new(quantities: Vec<(&Quantity, bool)>) -> Self {
        let mut points = BTreeMap::new();
        for (quantity, is_kept) in quantities {
            let (limit, is_fixed) = points.entry(quantity.point).or_insert((u128::MAX, false));
            *limit = quantity.limit.min(*limit);
            *is_fixed |= is_kept || quantity.point.size == 0;
        }
        let points: Vec<_> = points.into_iter().collect();
        let mut sizes = HashMap::new();
        for side in points.chunk_by(|(a, _), (b, _)| (a.scale, a.negative) == (b.scale, b.negative))
        {
            let (mut low, mut between) = (0, Vec::new());
            for &(point, (limit, is_fixed)) in side {
                if is_fixed {
                    sizes.extend(spread(&between, low, Some(point.size)));
                    (low, between) = (point.size, Vec::new());
                } else {
                    between.push((point, limit));
                }
            }
            sizes.extend(spread(&between, low, None));
        }
        Self(sizes)
    }

    pub(super) fn changes(&self, quantity: &Quantity) -> bool {
        let size = self.0.get(&quantity.point);
        size.is_some_and(|size| *size != quantity.point.size)
    }

    /// The JSON that stands in for `json`, from which `quantity` was read.
    pub(super) fn stand_in<'a>(&self, quantity: &Quantity, json: &'a str) -> Cow<'a, str> {
        let size = self.0.get(&quantity.point).copied();
        quantity.with_size(size.unwrap_or(quantity.point.size), json)
    }
}

impl Quantity {
    /// JSON for some other value than `json`, with no care for equality or order.
    pub(super) fn disturbed<'a>(&self, json: &'a str) -> Cow<'a, str> {
        let [one, two] = [1, 2].map(|rank| match self.point.scale {
            Scale::Real => number::real_between(0, None, rank, 3),
            scale => rank * unit(scale),
        });
        self.with_size(if self.point.size == one { two } else { one }, json)
    }

    fn with_size<'a>(&self, size: u128, json: &'a str) -> Cow<'a, str> {
        let point = Point { size, ..self.point };
        match self.format {
            Format::Number(_) if point == self.point => json.into(),
            Format::Number(format) => format.write(point).into(),
            // Even a fixed time is written anew, since its zone says where someone was.
            Format::Time(format) => format.write(point).into(),
        }
    }
}

/// Sizes for the ascending `points`, each with its limit, that lie between `low` and `high`.
fn spread(points: &[(Point, u128)], low: u128, high: Option<u128>) -> Vec<(Point, u128)> {
    let steps = points.len() as u128 + 1;
    // Going down lets a narrow type push the stand-ins below its own out of the way.
    let mut ceiling = high.map_or(u128::MAX, |high| high.saturating_sub(1));
    let place = |(index, &(point, limit)): (usize, &(Point, u128))| {
        let rank = index as u128 + 1;
        let size = match point.scale {
            Scale::Integer => {
                let size = low
                    .saturating_add(INTEGER_OFFSET + rank)
                    .min(limit)
                    .min(ceiling);
                ceiling = size - 1;
                size
            }
            Scale::Real => number::real_between(low, high, rank, steps),
            scale => low + rank * unit(scale).min((high.unwrap_or(limit) - low) / steps),
        };
        (point, size)
    };
    points.iter().enumerate().rev().map(place).collect()
}

fn unit(scale: Scale) -> u128 {
    match scale {
        Scale::Integer | Scale::Real => 1,
        Scale::Date => DAY as u128,
        Scale::Instant | Scale::TimeOfDay | Scale::Duration => SECOND as u128,
    }
}
