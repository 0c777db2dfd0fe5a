//! Opens a pool of PostgreSQL connections with durable settings.

use std::time::Duration;

use sqlx::postgres::PgPoolOptions;
use sqlx::{Connection, Executor, PgPool};

use super::tls;
use crate::Error;

/// Makes commits durable. It sets the value even if that is right already, because a session's own
/// setting outlasts a reload of the server's configuration.
const DURABLE: &str = "
    SELECT set_config('synchronous_commit', CASE current WHEN 'off' THEN 'on' ELSE current END, false)
    FROM current_setting('synchronous_commit') AS current";

pub(super) async fn connect(url: &str) -> Result<PgPool, Error> {
    let route = tls::route(url).await?;
    let options = route.options.clone();
    let pool = PgPoolOptions::new()
        .after_connect(move |connection, _| {
            // This hook lives as long as the pool, and so keeps the route's tunnel open.
            let _route = &route;
            Box::pin(async move { connection.execute(DURABLE).await.map(drop) })
        })
        // sqlx tests a connection when it returns to the pool, so one that is reused at once needs
        // no second test.
        .test_before_acquire(false)
        .before_acquire(|connection, metadata| {
            Box::pin(async move {
                if metadata.idle_for > Duration::from_millis(100) {
                    connection.ping().await?;
                }
                Ok(true)
            })
        });
    Ok(pool.connect_lazy_with(options))
}
