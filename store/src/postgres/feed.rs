//! The one order in which subscribers see events.
//!
//! If writers numbered their own events, the numbers would become visible out of order, or never,
//! and a reader could not tell which. So writers only add a row to `foldlog_pending`. Subscribers,
//! one at a time, move the committed rows to `foldlog_feed` and number them there. The feed thus
//! has no gaps to wait for. It also does not depend on transaction ids, which a long transaction
//! holds back and a restore resets.

use sqlx::postgres::PgListener;
use sqlx::{Executor, PgPool};

use super::RECORDED_MILLIS;

/// Moves pending events to the feed. These statements are sent as one message, so they are one
/// transaction that never waits for its client. The last statement takes its snapshot after the
/// lock, and so sees all that the previous holder numbered.
///
/// It numbers at most 1,000 events, however they are batched. What is left of the last batch goes
/// back under the same id, and so keeps its place. The planner cannot see that limit, and would
/// spend longer compiling the statement than running it.
const NUMBER_PENDING: &str = "
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL jit = off;
    SELECT pg_advisory_xact_lock('foldlog_feed'::regclass::int, 0);
    WITH oldest AS (
        SELECT id, first, last - (sum(last - first + 1) OVER (ORDER BY id))::bigint + 1000 AS until
        FROM (SELECT * FROM foldlog_pending ORDER BY id LIMIT 1000) AS page
    ),
    deleted AS (
        DELETE FROM foldlog_pending
        WHERE id = ANY (ARRAY(SELECT id FROM oldest WHERE until >= first))
        RETURNING *
    ),
    moved AS (
        SELECT deleted.*, least(last, until) AS until FROM deleted JOIN oldest USING (id)
    ),
    rest AS (
        INSERT INTO foldlog_pending (id, stream, first, last) OVERRIDING SYSTEM VALUE
        SELECT id, stream, until + 1, last FROM moved WHERE until < last
    )
    INSERT INTO foldlog_feed (sequence, stream, position)
    SELECT (SELECT coalesce(max(sequence), 0) FROM foldlog_feed)
               + row_number() OVER (ORDER BY id, position),
           stream, position
    FROM moved, generate_series(first, until) AS position";

/// A machine that vanishes closes no connection, so the server has to notice by itself. It must not
/// close the connection of a subscriber that is only slow, since another would then take over.
const LEASE_SETTINGS: &str = "
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5;
    SET tcp_keepalives_count = 4; SET tcp_user_timeout = 30000;
    SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'";

/// The query for a page of the feed, with data and times for the streams that are `wanted`.
///
/// The planner may answer a plain join by reading a whole table. So the name comes from a subquery,
/// and the event from a lateral join whose `LIMIT` forces one lookup for each row.
pub(crate) fn feed_query(wanted: &str) -> String {
    format!(
        "SELECT sequence, stream, name, position, data, {RECORDED_MILLIS}
         FROM (
             SELECT *, (SELECT name FROM foldlog_streams WHERE id = stream)
             FROM foldlog_feed WHERE sequence > $1 ORDER BY sequence LIMIT $2
         ) AS page
         LEFT JOIN LATERAL (
             SELECT data, recorded_at FROM foldlog_events
             WHERE stream = page.stream AND position = page.position AND ({wanted}) LIMIT 1
         ) AS event ON true
         ORDER BY sequence"
    )
}

/// An advisory lock, on a connection of its own that also listens for appends.
pub(crate) struct Lease {
    listener: PgListener,
    held: Option<i64>,
}

impl Lease {
    pub(super) async fn connect(shared: &PgPool) -> sqlx::Result<Self> {
        // This is a pool of one, with the same hooks. The lock must never return to the shared
        // pool, and subscribers must not use that pool up.
        let options = shared
            .options()
            .clone()
            .min_connections(0)
            .max_connections(1);
        let pool = options.connect_lazy_with((*shared.connect_options()).clone());
        let mut listener = PgListener::connect_with(&pool).await?;
        // A new connection would not hold the lock.
        listener.eager_reconnect(false);
        listener.execute(LEASE_SETTINGS).await?;
        listener.listen("foldlog").await?;
        Ok(Self {
            listener,
            held: None,
        })
    }

    pub(crate) fn holds(&self, cursor: i64) -> bool {
        self.held == Some(cursor)
    }

    pub(crate) async fn try_take(&mut self, cursor: i64) -> sqlx::Result<bool> {
        self.forget_notifications();
        let sql = "SELECT pg_try_advisory_lock('foldlog_cursors'::regclass::int, $1::int)";
        let taken: bool = sqlx::query_scalar(sql)
            .bind(cursor)
            .fetch_one(&mut self.listener)
            .await?;
        self.held = taken.then_some(cursor);
        Ok(taken)
    }

    /// Brings committed events into the feed. Its success also shows that the lock is still held.
    pub(crate) async fn refresh(&mut self) -> sqlx::Result<()> {
        self.forget_notifications();
        self.listener.execute(NUMBER_PENDING).await.map(drop)
    }

    pub(crate) async fn woken(&mut self) -> sqlx::Result<()> {
        let lost = || std::io::Error::from(std::io::ErrorKind::ConnectionAborted).into();
        self.listener.try_recv().await?.map(drop).ok_or_else(lost)
    }

    fn forget_notifications(&mut self) {
        while self.listener.next_buffered().is_some() {}
    }
}
