use foldlog::{EventSourced, Fold};

#[derive(EventSourced)]
enum Till {
    Sold { cents: u32 },
}

fn step(sum: &mut u32, sale: till::Sold) {
    *sum += sale.cents;
    *sale.cents = 0; // error
}

fn main() {
    Fold::new(0).on(step).run(&[Till::Sold { cents: 1 }]);
}
