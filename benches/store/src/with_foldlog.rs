use anyhow::Result;
use foldlog::{EventSourced, Fold};
use foldlog_store::Store;

use crate::contender::{Contender, Deposit};

#[derive(EventSourced)]
pub enum Account {
    Deposited {
        account: String,
        amount: u64,
        reference: String,
    },
}

impl Contender for Store {
    async fn append(&self, stream: &str, expected: u64, batch: Vec<Deposit>) -> Result<u64> {
        let event = |Deposit {
                         account,
                         amount,
                         reference,
                     }| Account::Deposited {
            account,
            amount,
            reference,
        };
        let events: Vec<_> = batch.into_iter().map(event).collect();
        Ok(self.append(stream, expected, &events).await?.position)
    }

    async fn load(&self, stream: &str) -> Result<u64> {
        let sum =
            Fold::new(0).on(|sum: u64, Account::Deposited { amount, .. }: &Account| sum + amount);
        Ok(self.fold(stream, sum).await?.state)
    }
}
