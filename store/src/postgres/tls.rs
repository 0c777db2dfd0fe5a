//! Gives a URL's TLS settings the meaning that they have in libpq.
//!
//! sqlx differs in three ways. It checks nothing under `sslmode=require`, it trusts the system's
//! roots as well as `sslrootcert`, and it cannot use a version 1 certificate. It takes no TLS
//! configuration from outside, so such connections go through a [`Tunnel`].

use std::{env, fs, path};

use foldlog::ErrorKind;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, Connection};
use url::Url;

#[cfg(unix)]
use super::tunnel::Tunnel;
use crate::Error;

/// libpq's settings that ask for a check which is not made here. Each has its parameter, its
/// environment variable, and the values that ask for nothing.
const UNSUPPORTED: &[(&str, &str, &[&str])] = &[
    (
        "channel_binding",
        "PGCHANNELBINDING",
        &["disable", "prefer"],
    ),
    ("gssencmode", "PGGSSENCMODE", &["disable", "prefer"]),
    ("require_auth", "PGREQUIREAUTH", &[]),
    ("requirepeer", "PGREQUIREPEER", &[]),
    ("requiressl", "PGREQUIRESSL", &["0"]),
    ("sslcertmode", "PGSSLCERTMODE", &["allow"]),
    ("sslcrl", "PGSSLCRL", &[]),
    ("sslcrldir", "PGSSLCRLDIR", &[]),
    (
        "ssl_min_protocol_version",
        "PGSSLMINPROTOCOLVERSION",
        &["TLSv1", "TLSv1.1", "TLSv1.2"],
    ),
];

/// Connection options that have been tried and work, with the tunnel that they need, if any.
pub(super) struct Route {
    pub(super) options: PgConnectOptions,
    _tunnel: Option<Tunnel>,
}

/// Where a tunnel leads, and what it checks. Certificates and keys are in PEM.
#[cfg_attr(not(unix), expect(dead_code))]
pub(super) struct Target {
    /// The name that the certificate must have.
    pub(super) host: String,
    /// The name or address to connect to.
    pub(super) address: String,
    pub(super) port: u16,
    pub(super) requires_tls: bool,
    pub(super) checks_name: bool,
    /// Without roots, any certificate is accepted.
    pub(super) roots: Option<Vec<u8>>,
    /// The client's certificates and its key.
    pub(super) identity: Option<(Vec<u8>, Vec<u8>)>,
}

#[cfg(not(unix))]
enum Tunnel {}

#[cfg(not(unix))]
impl Tunnel {
    fn open(_: Target) -> Result<Self, Error> {
        let message = "on this system the driver can neither trust sslrootcert alone nor use a \
                       version 1 certificate; to accept its own checks, use Store::from_pool";
        Err(refusal(message.into()))
    }

    fn folder(&self) -> &std::path::Path {
        match *self {}
    }
}

pub(super) async fn route(url: &str) -> Result<Route, Error> {
    let mut options: PgConnectOptions = url.parse()?;
    let settings = Settings(Url::parse(url).map_err(|error| refusal(error.to_string()))?);
    settings.refuse_unsupported()?;
    if options.get_socket().is_some() || options.get_host().starts_with('/') {
        // A Unix socket has no TLS, whatever the mode.
        return try_route(options.ssl_mode(PgSslMode::Disable), None).await;
    }
    // libpq takes `ssl=true` for `sslmode=require`.
    if settings.parameter(&["ssl"]).as_deref() == Some("true") && !requires_tls(&options) {
        options = options.ssl_mode(PgSslMode::Require);
    }

    // sqlx reads these files for each connection, when the process may be in another directory.
    let file = |setting: Option<String>| path::absolute(setting.filter(|s| !is_pem(s))?).ok();
    if let Some(path) = file(settings.client_certificate()) {
        options = options.ssl_client_cert(path);
    }
    if let Some(path) = file(settings.client_key()) {
        options = options.ssl_client_key(path);
    }

    let root = settings.get(&["sslrootcert", "ssl-root-cert", "ssl-ca"], "PGSSLROOTCERT");
    let root = root.or_else(|| default_root().filter(|_| requires_tls(&options)));
    match (root.as_deref(), options.get_ssl_mode()) {
        // Anyone can have the system's roots sign a certificate for a name of their own, so
        // they prove nothing unless the name is checked too.
        (Some("system"), _) | (None, PgSslMode::VerifyCa | PgSslMode::VerifyFull) => {
            let options = options.ssl_root_cert_from_pem(Vec::new());
            try_route(options.ssl_mode(PgSslMode::VerifyFull), None).await
        }
        (_, PgSslMode::Disable | PgSslMode::Allow) => try_route(options, None).await,
        (Some(root), _) => through_tunnel(options, &settings, Some(read_pem(root)?)).await,
        (None, _) => match try_route(options.clone(), None).await {
            Err(error) if is_version_1(&error) => through_tunnel(options, &settings, None).await,
            route => route,
        },
    }
    .map_err(|error| {
        if !is_version_1(&error) {
            return error;
        }
        refusal(format!(
            "the server's certificate is of X.509 version 1, which cannot be verified; \
             issue one with a subjectAltName ({error})"
        ))
    })
}

/// Connects once. A pool would retry for half a minute, and then report a timeout, not the reason.
async fn try_route(options: PgConnectOptions, tunnel: Option<Tunnel>) -> Result<Route, Error> {
    options.connect().await?.close().await?;
    Ok(Route {
        options,
        _tunnel: tunnel,
    })
}

async fn through_tunnel(
    options: PgConnectOptions,
    settings: &Settings,
    roots: Option<Vec<u8>>,
) -> Result<Route, Error> {
    let identity = match (settings.client_certificate(), settings.client_key()) {
        (Some(certificate), Some(key)) => Some((read_pem(&certificate)?, read_pem(&key)?)),
        (None, None) => None,
        _ => return Err(refusal("sslcert and sslkey must be given together".into())),
    };
    let host = options.get_host().trim_matches(['[', ']']).to_owned();
    let tunnel = Tunnel::open(Target {
        address: (settings.get(&["hostaddr"], "PGHOSTADDR")).unwrap_or_else(|| host.clone()),
        host,
        port: options.get_port(),
        requires_tls: requires_tls(&options),
        checks_name: matches!(options.get_ssl_mode(), PgSslMode::VerifyFull),
        roots,
        identity,
    })?;
    let options = options.socket(tunnel.folder());
    try_route(options.ssl_mode(PgSslMode::Disable), Some(tunnel)).await
}

fn requires_tls(options: &PgConnectOptions) -> bool {
    matches!(
        options.get_ssl_mode(),
        PgSslMode::Require | PgSslMode::VerifyCa | PgSslMode::VerifyFull
    )
}

/// The file that libpq uses without `sslrootcert`, if it exists.
fn default_root() -> Option<String> {
    let path = env::home_dir()?.join(".postgresql/root.crt");
    path.exists().then(|| path.to_string_lossy().into_owned())
}

/// sqlx also takes the PEM text itself in place of a path.
fn is_pem(setting: &str) -> bool {
    setting.trim_start().starts_with("-----BEGIN")
}

fn read_pem(setting: &str) -> Result<Vec<u8>, Error> {
    if is_pem(setting) {
        return Ok(setting.into());
    }
    fs::read(setting).map_err(|error| Error::new(ErrorKind::Io, format!("{setting}: {error}")))
}

/// rustls gives this cause only as text.
fn is_version_1(error: &Error) -> bool {
    error.to_string().contains("UnsupportedCertVersion")
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Refused, message)
}

/// A URL's parameters, and the environment behind them.
struct Settings(Url);

impl Settings {
    fn parameter(&self, names: &[&str]) -> Option<String> {
        let pairs = self.0.query_pairs();
        let last = pairs.filter(|(name, _)| names.contains(&&**name)).last();
        last.map(|(_, value)| value.into_owned())
    }

    fn get(&self, names: &[&str], variable: &str) -> Option<String> {
        let value = self.parameter(names).or_else(|| env::var(variable).ok());
        value.filter(|value| !value.is_empty())
    }

    fn client_certificate(&self) -> Option<String> {
        self.get(&["sslcert", "ssl-cert"], "PGSSLCERT")
    }

    fn client_key(&self) -> Option<String> {
        self.get(&["sslkey", "ssl-key"], "PGSSLKEY")
    }

    fn refuse_unsupported(&self) -> Result<(), Error> {
        for (name, variable, harmless) in UNSUPPORTED {
            if let Some(value) = self.get(&[name], variable)
                && !harmless.contains(&&*value)
            {
                return Err(refusal(format!(
                    "{name}={value}, from the URL or {variable}, asks for a check that the driver \
                     cannot make; remove it, and use sslmode=verify-full"
                )));
            }
        }
        Ok(())
    }
}
