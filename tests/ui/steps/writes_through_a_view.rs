use foldlog::{EventSourced, Fold};

#[derive(EventSourced)]
enum Till {
    Sold { cents: u32 },
}

fn step(sum: u32, sale: till::Sold) -> u32 {
    *sale.cents = 0; // error
    sum
}

fn main() {
    Fold::new(0).on(step).run(&[Till::Sold { cents: 1 }]);
}
