//! Reads numbers, and writes their stand-ins.

use super::fields::FieldSet;
use super::order::{self, Point, Quantity, Scale};
use super::walk::{Content, UserValue};
use crate::event::object;
use crate::shape::Shape;

/// A real number's sort key is its exponent plus this, followed by `DIGITS` of its digits.
/// An `f64` would merge decimals that differ only after their 17th digit.
const EXPONENT_BIAS: i32 = 1_000;
const DIGITS: usize = 34;
const DIGITS_END: u128 = 10_u128.pow(DIGITS as u32);

#[derive(Clone, Copy)]
pub(super) struct Format {
    /// It is in a string, as a map's key is.
    quoted: bool,
    has_fraction: bool,
    /// Its type takes only integers.
    integer_type: bool,
}

/// Reads a number that may be in quotes.
pub(super) fn parse(shape: &Shape, json: &str) -> Option<Quantity> {
    let quoted = object::string(json);
    let text = quoted.as_deref().unwrap_or(json);
    let (negative, digits) = text
        .strip_prefix('-')
        .map_or((false, text), |rest| (true, rest));
    let integer = digits.parse::<u128>().ok();
    let (scale, size) = match (shape, integer) {
        (Shape::Float { .. } | Shape::Known("decimal"), _) | (_, None) => {
            (Scale::Real, sort_key(digits)?)
        }
        (_, Some(size)) => (Scale::Integer, size),
    };
    let largest = |bits: u32| (u128::MAX >> (128 - bits)).saturating_add(negative.into());
    let limit = match *shape {
        Shape::Int { signed, bits, .. } if size <= largest(bits - u32::from(signed)) => {
            largest(bits - u32::from(signed))
        }
        // The true type is not known, but it holds this number.
        Shape::Int { .. } | Shape::Opaque(_) => {
            let limits = [7, 8, 15, 16, 31, 32, 63, 64, 127].map(largest);
            limits
                .into_iter()
                .find(|limit| size <= *limit)
                .unwrap_or(u128::MAX)
        }
        _ => u128::MAX,
    };
    Some(Quantity {
        point: Point {
            scale,
            negative,
            size,
        },
        limit,
        format: order::Format::Number(Format {
            quoted: quoted.is_some(),
            has_fraction: integer.is_none(),
            integer_type: matches!(shape, Shape::Int { .. }),
        }),
    })
}

impl Format {
    pub(super) fn write(self, point: Point) -> String {
        let digits = match point.scale {
            Scale::Real => to_float(point.size).to_string(),
            _ => point.size.to_string(),
        };
        let sign = if point.negative { "-" } else { "" };
        let fraction = if self.has_fraction && !digits.contains('.') {
            ".0"
        } else {
            ""
        };
        let quote = if self.quoted { "\"" } else { "" };
        format!("{quote}{sign}{digits}{fraction}{quote}")
    }
}

/// An untyped field may hold both 5 and 5.5. Its integers are then ranked as real numbers.
pub(super) fn rank_mixed_fields_together(values: &mut [Vec<UserValue>]) {
    let is_real = |value: &&UserValue| matches!(&value.content, Content::Quantity(quantity) if quantity.point.scale == Scale::Real);
    let reals = values.iter().flatten().filter(is_real);
    let mixed: FieldSet = reals.map(|value| value.field).collect();
    for value in values.iter_mut().flatten() {
        if let Content::Quantity(Quantity { point, format, .. }) = &mut value.content
            && matches!(format, order::Format::Number(format) if !format.integer_type)
            && point.scale == Scale::Integer
            && mixed.contains(&value.field)
            && let Some(size) = sort_key(&point.size.to_string())
        {
            (point.scale, point.size) = (Scale::Real, size);
        }
    }
}

/// The sort key of the number that is `rank` of `steps` steps from `low` towards `high`.
pub(super) fn real_between(low: u128, high: Option<u128>, rank: u128, steps: u128) -> u128 {
    let low = to_float(low);
    let room = high.map_or(f64::MAX, to_float) - low;
    // Above a large number, a step of one would be lost in rounding.
    let step = (low / 1024.0).floor().max(1.0).min(room / steps as f64);
    sort_key(&(low + step * rank as f64).to_string()).unwrap_or(0)
}

/// An integer that sorts as the unsigned decimal number `text` does.
fn sort_key(text: &str) -> Option<u128> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let exponent = exponent.parse::<i32>().ok()?;
    let significant = digits.trim_start_matches('0');
    if significant.is_empty() {
        return Some(0);
    }
    let exponent = i64::from(exponent) + significant.len() as i64 - fraction.len() as i64;
    let bias = i64::from(EXPONENT_BIAS);
    let digits: u128 = format!("{significant:0<DIGITS$.DIGITS$}").parse().ok()?;
    Some((exponent.clamp(-bias, bias) + bias) as u128 * DIGITS_END + digits)
}

fn to_float(key: u128) -> f64 {
    let exponent = (key / DIGITS_END) as i32 - EXPONENT_BIAS;
    let text = format!("0.{}e{exponent}", key % DIGITS_END);
    text.parse().expect("the text is a number")
}
