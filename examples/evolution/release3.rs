//! Moves prices to whole cents. The bug is still there.

use foldlog::{EventSourced, Fold};

#[derive(Debug, EventSourced)]
pub(crate) enum Shop {
    Sold {
        item: String,
        #[event(since = 3, renamed_from = "price", retyped_from = f64, with = to_cents)]
        cents: u32,
        #[event(since = 2, default = 1)]
        quantity: u32,
    },
    Refunded {
        cents: u32,
    },
    Closed {
        counted: u32,
        by: String,
    },
}

pub(crate) fn to_cents(price: f64) -> Result<u32, std::num::TryFromIntError> {
    u32::try_from((price * 100.0).round() as i64)
}

pub(crate) fn takings() -> Fold<Shop, i64> {
    Fold::new(0)
        .on(|sum: i64, sale: shop::Sold| sum + i64::from(sale.cents * sale.quantity))
        .on(|sum: i64, refund: shop::Refunded| sum + i64::from(*refund.cents))
}
