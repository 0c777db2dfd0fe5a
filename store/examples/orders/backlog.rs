//! The read model: how much of each item is ordered and not yet shipped.

use std::collections::BTreeMap;
use std::time::Duration;

use foldlog_store::{Error, Pool, Store, Subscription, Transaction};

use crate::order::OrderEvent;

/// Runs the same query on either database. A service that uses one needs only that arm.
macro_rules! on_either {
    ($value:expr, $enum:ident($inner:ident) => $body:expr) => {
        match $value {
            $enum::Postgres($inner) => $body,
            $enum::Sqlite($inner) => $body,
            _ => unreachable!("the store has two databases"),
        }
    };
}

pub(crate) async fn create(store: &Store) -> sqlx::Result<()> {
    let sql = "CREATE TABLE IF NOT EXISTS open_orders (
                   stream text PRIMARY KEY, item text NOT NULL, quantity bigint NOT NULL)";
    on_either!(store.pool(), Pool(pool) => sqlx::query(sql).execute(&pool).await.map(drop))
}

pub(crate) async fn query(store: &Store) -> sqlx::Result<BTreeMap<String, i64>> {
    let sql = "SELECT item, CAST(sum(quantity) AS bigint) FROM open_orders GROUP BY item";
    let rows = on_either!(store.pool(), Pool(pool) => sqlx::query_as(sql).fetch_all(&pool).await?);
    Ok(rows.into_iter().collect())
}

/// Every instance of the service runs this, and one of them is active.
pub(crate) async fn keep_up_to_date(store: Store) {
    let mut subscription = store.subscribe("backlog").prefix("order-");
    loop {
        if let Err(error) = project(&store, &mut subscription).await {
            eprintln!("the backlog is behind: {error}");
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
}

async fn project(store: &Store, subscription: &mut Subscription<OrderEvent>) -> Result<(), Error> {
    let delivery = subscription.next().await?;
    let mut transaction = store.begin().await?;
    delivery.commit_within(&mut transaction).await?;
    for recorded in delivery.events() {
        on_either!(&mut transaction, Transaction(transaction) => {
            let query = match &recorded.event {
                OrderEvent::Placed { item, quantity } => {
                    sqlx::query("INSERT INTO open_orders VALUES ($1, $2, $3)")
                        .bind(&recorded.stream)
                        .bind(item)
                        .bind(i64::from(*quantity))
                }
                OrderEvent::Shipped | OrderEvent::Cancelled => {
                    sqlx::query("DELETE FROM open_orders WHERE stream = $1").bind(&recorded.stream)
                }
            };
            query.execute(&mut **transaction).await?;
        });
    }
    transaction.commit().await
}
