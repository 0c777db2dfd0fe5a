#![expect(clippy::manual_swap, reason = "the code is in disintegrate's derive")]

use anyhow::Result;
use disintegrate::serde::json::Json;
use disintegrate::{EventStore, StreamItem, StreamQuery, query};
use disintegrate_postgres::PgEventStore;
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};

use crate::contender::{Contender, Deposit};

#[derive(Clone, Serialize, Deserialize, disintegrate::Event)]
enum Account {
    Deposited {
        #[id]
        account: String,
        amount: u64,
        reference: String,
    },
}

pub struct Disintegrate(PgEventStore<Account, Json<Account>>);

impl Disintegrate {
    pub async fn open(url: &str) -> Result<Self> {
        let pool = sqlx08::PgPool::connect(url).await?;
        Ok(Self(PgEventStore::try_new(pool, Json::default()).await?))
    }
}

fn events_of(stream: &str) -> StreamQuery<i64, Account> {
    query!(Account; account == stream.to_owned())
}

impl Contender for Disintegrate {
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
        let events = batch.into_iter().map(event).collect();
        let stored = self
            .0
            .append(events, events_of(stream), expected as i64)
            .await?;
        Ok(stored.last().map_or(expected, |event| event.id() as u64))
    }

    async fn load(&self, stream: &str) -> Result<u64> {
        let query = events_of(stream);
        let (mut items, mut sum) = (self.0.stream(&query), 0);
        while let Some(StreamItem::Event(event)) = items.try_next().await? {
            let Account::Deposited { amount, .. } = event.into_inner();
            sum += amount;
        }
        Ok(sum)
    }
}
