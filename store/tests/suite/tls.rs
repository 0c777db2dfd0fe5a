//! What a URL's TLS settings check, against a server on loopback with certificates made here.
//!
//! The system's roots come from the environment, so the checks run in a second process.

#![cfg(unix)]

use std::os::unix::fs::{MetadataExt, chown};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use foldlog_store::{Expected, Pool, Store};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tempfile::TempDir;

use crate::account::{Account, deposited};
use crate::database::{Outcome, Server, next, number, output};

const TEST: &str = "tls::a_url_gets_the_checks_that_it_asks_for";
const FOLDER: &str = "FOLDLOG_TEST_CERTIFICATES";

fn openssl(folder: &Path, arguments: &str) -> Outcome<String> {
    let mut openssl = Command::new("openssl");
    output(
        openssl
            .current_dir(folder)
            .args(arguments.split_whitespace()),
    )
}

fn make_certificates(folder: &Path) -> Outcome {
    let request = |name: &str, rest: &str| {
        let key = format!("-newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout {name}.key");
        openssl(folder, &format!("req {key} -out {name}.crt {rest}"))
    };
    for root in ["private", "system"] {
        request(root, &format!("-x509 -subj /CN={root}"))?;
    }
    for (name, root, subject, address) in [
        ("good", "private", "server", "127.0.0.1"),
        ("misnamed", "private", "server", "127.0.0.2"),
        ("public", "system", "server", "127.0.0.1"),
        ("client", "private", "postgres", "127.0.0.1"),
    ] {
        let rest = format!(
            "-x509 -subj /CN={subject} -CA {root}.crt -CAkey {root}.key \
             -addext subjectAltName=IP:{address} -addext basicConstraints=CA:FALSE"
        );
        request(name, &rest)?;
    }
    // OpenSSL makes version 1 on request from 3.2 on, and before that when there are no extensions.
    if request("old", "-x509v1 -config /dev/null -subj /CN=server").is_err() {
        request("old", "-subj /CN=server")?;
        let certificate = openssl(folder, "x509 -req -in old.crt -key old.key")?;
        fs::write(folder.join("old.crt"), certificate)?;
    }
    assert!(openssl(folder, "x509 -in old.crt -text")?.contains("Version: 1 "));
    Ok(())
}

/// Restarts the server with a certificate, and with a rule that admits only connections with TLS.
fn serve(server: &Server, folder: &Path, name: &str, method: &str) -> Outcome {
    let data = server.folder.join("data");
    for (from, to) in [
        (format!("{name}.crt"), "server.crt"),
        (format!("{name}.key"), "server.key"),
        ("private.crt".into(), "root.crt"),
    ] {
        fs::copy(folder.join(from), data.join(to))?;
        chown(data.join(to), Some(data.metadata()?.uid()), None)?;
    }
    let rule = format!("hostssl all all 127.0.0.1/32 {method}\n");
    fs::write(data.join("pg_hba.conf"), rule)?;
    server.crash()
}

/// Checks each URL's parameters. Those with a reason must be refused with it.
async fn check(server: &Server, cases: &[(&str, Option<&str>)]) -> Outcome {
    for (parameters, reason) in cases {
        match (
            Store::open(&format!("{}?{parameters}", server.url)).await,
            reason,
        ) {
            (Ok(store), None) => {
                store.append("a", Expected::Any, &[deposited(1)]).await?;
                drop(next(&mut store.subscribe::<Account>("c")).await?);
                let encrypted =
                    "SELECT count(*) FROM pg_stat_ssl WHERE ssl AND pid = pg_backend_pid()";
                assert_eq!(number(&store, encrypted).await?, 1, "{parameters}");
            }
            (Err(error), Some(reason)) if error.to_string().contains(reason) => {}
            (opened, _) => panic!("{parameters}: {:?}, not {reason:?}", opened.err()),
        }
    }
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL and OpenSSL"]
async fn a_url_gets_the_checks_that_it_asks_for() -> Outcome {
    let Some(folder) = env::var_os(FOLDER) else {
        let folder = TempDir::new()?;
        make_certificates(folder.path())?;
        let mut test = Command::new(env::current_exe()?);
        test.args([TEST, "--exact", "--ignored", "--nocapture"])
            .current_dir(folder.path())
            .envs([(FOLDER, folder.path()), ("HOME", folder.path())])
            .env("SSL_CERT_FILE", folder.path().join("system.crt"))
            .env_remove("SSL_CERT_DIR");
        assert!(output(&mut test)?.contains("1 passed"));
        return Ok(());
    };
    let (folder, server) = (Path::new(&folder), &Server::start()?);
    let (require, ca, full) = (
        "sslmode=require&sslrootcert=private.crt",
        "sslmode=verify-ca&sslrootcert=private.crt",
        "sslmode=verify-full&sslrootcert=private.crt",
    );
    let (issuer, name) = (Some("UnknownIssuer"), Some("not valid for name"));
    check(server, &[(full, Some("does not support TLS"))]).await?;

    let mut connection = PgConnection::connect(&server.url).await?;
    for setting in ["ssl = on", "ssl_ca_file = 'root.crt'"] {
        let sql = AssertSqlSafe(format!("ALTER SYSTEM SET {setting}"));
        connection.execute(sql).await?;
    }
    serve(server, folder, "good", "password")?;
    let cases = [
        ("", None),
        ("sslmode=require", None),
        (require, None),
        (ca, None),
        (full, None),
        ("sslmode=verify-full", issuer),
        ("sslmode=require&sslrootcert=system.crt", issuer),
        ("sslrootcert=system.crt", issuer),
        (
            "sslmode=require&sslrootcert=missing.crt",
            Some("missing.crt"),
        ),
        (
            "sslmode=require&sslrootcert=good.key",
            Some("no certificate"),
        ),
        ("sslmode=require&sslcrl=revoked.crl", Some("sslcrl")),
        ("channel_binding=require", Some("channel_binding")),
    ];
    check(server, &cases).await?;

    // The pool outlives its store, and connects again after a restart.
    let Pool::Postgres(pool) = Store::open(&format!("{}?{full}", server.url)).await?.pool() else {
        unreachable!()
    };
    serve(server, folder, "good", "cert")?;
    let client = format!("{full}&sslcert=client.crt&sslkey=client.key");
    check(
        server,
        &[(&client, None), (full, Some("client certificate"))],
    )
    .await?;
    for checks in ["sslmode=require", full] {
        let url = format!(
            "{}?{checks}&sslcert=client.crt&sslkey=client.key",
            server.url
        );
        let store = Store::open(&url).await?;
        // A subscriber makes a connection of its own.
        env::set_current_dir("/")?;
        drop(next(&mut store.subscribe::<Account>("c")).await?);
        env::set_current_dir(folder)?;
    }
    serve(server, folder, "good", "password")?;
    pool.execute("SELECT 1").await?;

    serve(server, folder, "misnamed", "password")?;
    check(server, &[(require, None), (ca, None), (full, name)]).await?;

    serve(server, folder, "public", "password")?;
    let cases = [
        ("sslmode=verify-full", None),
        ("sslrootcert=system", None),
        (require, issuer),
        (ca, issuer),
        (full, issuer),
    ];
    check(server, &cases).await?;

    serve(server, folder, "old", "password")?;
    let old = Some("version 1");
    let cases = [("", None), ("sslmode=require", None), (full, old)];
    check(server, &cases).await?;

    serve(server, folder, "public", "password")?;
    fs::create_dir(folder.join(".postgresql"))?;
    fs::copy("private.crt", folder.join(".postgresql/root.crt"))?;
    let cases = [("sslmode=require", issuer), ("sslmode=verify-full", issuer)];
    check(server, &cases).await
}
