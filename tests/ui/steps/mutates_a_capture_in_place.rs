use foldlog::{EventSourced, Fold};

#[derive(EventSourced)]
enum Till {
    Sold { cents: u32 },
}

fn main() {
    let mut calls = 0;
    let step = move |sum: &mut u32, sale: till::Sold| {
        calls += 1;
        *sum += sale.cents * calls;
    };
    Fold::new(0).on(step).run(&[Till::Sold { cents: 1 }]); // error
}
