//! Adds a quantity to sales, and refunds. Its fold has a bug: refunds count as income.

use foldlog::{EventSourced, Fold};

#[derive(Debug, EventSourced)]
pub(crate) enum Shop {
    Sold {
        item: String,
        price: f64,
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

pub(crate) fn takings() -> Fold<Shop, i64> {
    Fold::new(0)
        .on(|sum: i64, sale: shop::Sold| {
            sum + (sale.price * 100.0).round() as i64 * i64::from(*sale.quantity)
        })
        .on(|sum: i64, refund: shop::Refunded| sum + i64::from(*refund.cents))
}
