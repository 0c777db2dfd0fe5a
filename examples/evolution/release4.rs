//! Splits closing time in two, and fixes the fold. A stored total would have stayed wrong.

use foldlog::{EventSourced, Fold};

use crate::release3::to_cents;

#[derive(Debug, EventSourced)]
#[event(lock = "evolution/shop.lock")]
#[event(retired(Closed { counted: u32, by: String }, with = split_closing))]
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
    Counted {
        cents: u32,
    },
    ShiftEnded {
        clerk: String,
    },
}

fn split_closing(old: shop::ClosedV1) -> [shop::Versioned; 2] {
    [
        shop::CountedV1 { cents: old.counted }.into(),
        shop::ShiftEndedV1 { clerk: old.by }.into(),
    ]
}

pub(crate) fn takings() -> Fold<Shop, i64> {
    Fold::new(0)
        .on(|sum: i64, sale: shop::Sold| sum + i64::from(sale.cents * sale.quantity))
        .on(|sum: i64, refund: shop::Refunded| sum - i64::from(*refund.cents))
}
