//! Databases whose encoding cannot hold every character.

use foldlog::ErrorKind;

use crate::database::on_either;
use crate::{Connection, Error};

/// PostgreSQL's code for a character that the database's encoding lacks.
const UNTRANSLATABLE: &str = "22P05";

/// The encoding in which a database stores text.
#[derive(Debug, Clone, Default)]
pub(crate) struct Encoding {
    /// The encoding's name if it may lose text, or `None` if it keeps all text.
    lossy: Option<Box<str>>,
}

impl Encoding {
    pub(crate) async fn fetch(connection: Connection<'_>) -> sqlx::Result<Self> {
        let name: String = on_either!(connection, Connection(connection) => {
            sqlx::query_scalar(dialect::ENCODING).fetch_one(connection).await?
        });
        // SQL_ASCII stores the bytes that it is given.
        let keeps_all = matches!(&*name, "UTF8" | "UTF-8" | "SQL_ASCII");
        Ok(Self {
            lossy: (!keeps_all).then(|| name.into()),
        })
    }

    /// The encoding's name, if it lacks whole scripts. The database reports an error for their
    /// text.
    ///
    /// SQLite's UTF-16 is not one. It changes U+FFFE and U+FFFF alone, and only in some releases.
    pub(crate) fn narrow(&self) -> Option<&str> {
        self.lossy
            .as_deref()
            .filter(|name| !name.starts_with("UTF-16"))
    }

    /// Those of `texts` that this encoding may not keep.
    pub(crate) fn at_risk<'a>(&self, texts: &[&'a str]) -> Vec<&'a str> {
        let at_risk = |text: &&str| self.lossy.is_some() && !text.is_ascii();
        texts.iter().copied().filter(at_risk).collect()
    }

    pub(crate) fn check_for_new_store(&self) -> Result<(), Error> {
        self.narrow().map_or(Ok(()), |name| {
            let message = format!(
                "this database's encoding is {name}, which cannot keep all text; \
                 a new store needs a database in UTF-8"
            );
            Err(Error::new(ErrorKind::Refused, message))
        })
    }

    /// Sends the texts to the database and back, and refuses them unless they come back unchanged.
    pub(crate) async fn check(
        &self,
        connection: Connection<'_>,
        texts: &[&str],
    ) -> Result<(), Error> {
        let sent = texts.join("\n");
        let returned: sqlx::Result<String> = on_either!(connection, Connection(connection) => {
            sqlx::query_scalar("SELECT $1 || ''").bind(&sent).fetch_one(connection).await
        });
        let detail = match returned {
            Ok(returned) if returned == sent => return Ok(()),
            Ok(returned) => {
                let changed = sent.chars().zip(returned.chars()).find(|(a, b)| a != b);
                changed.map_or_else(
                    || "the text would change".into(),
                    |(a, b)| format!("U+{:04X} would become U+{:04X}", a as u32, b as u32),
                )
            }
            Err(sqlx::Error::Database(error))
                if error.code().as_deref() == Some(UNTRANSLATABLE) =>
            {
                error.message().to_owned()
            }
            Err(error) => return Err(error.into()),
        };
        let message = format!(
            "nothing was written, because the database's encoding is {}: {detail}; \
             move the store to a database in UTF-8",
            self.lossy.as_deref().unwrap_or_default()
        );
        Err(Error::new(ErrorKind::Refused, message))
    }
}
