//! The first release. Prices are floats, which will be regretted.

use foldlog::{EventSourced, Fold};

#[derive(Debug, EventSourced)]
pub(crate) enum Shop {
    Sold { item: String, price: f64 },
    Closed { counted: u32, by: String },
}

pub(crate) fn takings() -> Fold<Shop, i64> {
    Fold::new(0).on(|sum: i64, sale: shop::Sold| sum + (sale.price * 100.0).round() as i64)
}
