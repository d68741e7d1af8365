//! Reads `config.toml`. The owner's commands do not depend on it, so a mistake in it never blocks a Stop.

mod held;
mod isolated;
mod pools;
mod values;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use handrail_contract::{Access, Reason};
use handrail_core::Policy;
use handrail_desktop::Result;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

pub use self::held::{HeldLimits, LoadedConfig};
pub use self::isolated::{Isolated, MIN_DESKTOP_EDGE};
pub use self::pools::Pools;

/// The whole configuration file.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub isolated: Isolated,
    #[serde(with = "PolicyTable")]
    pub policy: Policy,
    pub attached: Attached,
    pub evidence: Evidence,
    pub retention: Retention,
    pub http: Http,
    pub pools: Pools,
}

/// How the `[policy]` table is read. A hub's policy has the same fields, but is read strictly.
#[derive(Deserialize)]
#[serde(
    remote = "Policy",
    default = "Policy::default",
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table"
)]
struct PolicyTable {
    #[serde(deserialize_with = "values::access")]
    access: Access,
    #[serde(alias = "blocked_urls", deserialize_with = "values::list")]
    blocked_urls: Vec<String>,
    #[serde(alias = "person_only", deserialize_with = "values::list")]
    person_only: Vec<String>,
    #[serde(alias = "person_only_on_isolated", deserialize_with = "values::switch")]
    person_only_on_isolated: bool,
}

/// The `[attached]` table: how to use the owner's own screen.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Attached {
    pub display: Option<String>,
    /// Whether to treat synthetic input as the owner's, who may be working through x11vnc.
    #[serde(rename = "trust-xtest", alias = "trust_xtest", deserialize_with = "values::switch")]
    pub trust_xtest: bool,
}

/// The `[evidence]` table: how long, and up to what size, the agents' pictures are kept.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Evidence {
    #[serde(deserialize_with = "values::number::<_, 1, 24>")]
    hours: u32,
    /// 0 keeps no pictures.
    #[serde(
        rename = "max-megabytes",
        alias = "max_megabytes",
        deserialize_with = "values::number::<_, 0, 1_000_000>"
    )]
    max_megabytes: u32,
}

impl Evidence {
    /// Returns how long a picture is kept.
    pub fn max_age(self) -> Duration {
        Duration::from_secs(u64::from(self.hours) * 3_600)
    }

    /// Returns how much disk space all the pictures may take.
    pub fn max_bytes(self) -> u64 {
        u64::from(self.max_megabytes) * 1_000_000
    }
}

impl Default for Evidence {
    fn default() -> Self {
        Self { hours: 24, max_megabytes: 200 }
    }
}

/// The `[retention]` table: how long closed sessions are kept, with their receipts, audit entries and exported files.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Retention {
    /// 0 keeps them for ever.
    #[serde(deserialize_with = "values::optional_number::<_, 0, 36_500>")]
    days: Option<u32>,
    #[serde(alias = "keep_exports", deserialize_with = "values::switch")]
    pub keep_exports: bool,
}

impl Retention {
    /// How many days apply if the owner has set none.
    const DEFAULT_DAYS: u32 = 90;

    /// Returns how long a closed session is kept, or `None` for ever.
    pub fn max_age(self) -> Option<Duration> {
        match self.days.unwrap_or(Self::DEFAULT_DAYS) {
            0 => None,
            days => Some(Duration::from_secs(u64::from(days) * 24 * 3_600)),
        }
    }

    /// Whether it applies to what a release without retention stored. Only the owner's own setting does.
    pub fn covers_earlier_releases(self) -> bool {
        self.days.is_some()
    }
}

/// The `[http]` table. Only `handrail serve` reads it, and its flags have the same names.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Http {
    pub listen: Option<ListenAddress>,
    #[serde(deserialize_with = "values::switch")]
    pub tls: bool,
    #[serde(alias = "tls_cert")]
    pub tls_cert: Option<PathBuf>,
    #[serde(alias = "tls_key")]
    pub tls_key: Option<PathBuf>,
    #[serde(alias = "behind_proxy", deserialize_with = "values::switch")]
    pub behind_proxy: bool,
    #[serde(alias = "allow_host", deserialize_with = "values::list")]
    pub allow_host: Vec<String>,
}

/// The address of the HTTP listener. A port alone means that port on loopback.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListenAddress(pub std::net::SocketAddr);

impl std::str::FromStr for ListenAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text).parse::<u16>();
        let address = port.map(|port| ([127, 0, 0, 1], port).into()).or_else(|_| text.parse());
        address.map(Self).map_err(|_| "must be a port, or an IP address and a port, such as 127.0.0.1:8750")
    }
}

impl<'de> Deserialize<'de> for ListenAddress {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        let given = toml::Value::deserialize(input)?;
        let parsed = match given.as_str() {
            Some(text) => text.parse(),
            None => given.to_string().parse(),
        };
        parsed.map_err(D::Error::custom)
    }
}

impl Config {
    /// Reads and checks the configuration file as it stands. A missing file means the defaults.
    ///
    /// Whatever enforces a limit uses [`HeldLimits`] instead.
    pub fn load(file: &Path) -> Result<Self> {
        Self::parse(&read_text(file)?, file)
    }

    /// Checks the text of `file`. A path in it may start with `~`, or be relative to the file.
    fn parse(text: &str, file: &Path) -> Result<Self> {
        let mut config = Self::parse_keys(text)
            .map_err(|problem| Reason::InvalidRequest.because(format!("{}{problem}", file.display())))?;
        let folders = config.isolated.share.iter_mut().chain(&mut config.isolated.programs);
        for path in folders.chain(&mut config.http.tls_cert).chain(&mut config.http.tls_key) {
            *path = match (path.strip_prefix("~"), std::env::home_dir()) {
                (Ok(below), Some(user)) => user.join(below),
                _ => file.with_file_name("").join(&path),
            };
        }
        Ok(config)
    }

    /// Parses the file's text. An error names the line and the key, and is worded to follow the file's name.
    fn parse_keys(text: &str) -> std::result::Result<Self, String> {
        let line_index = |error: &toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            before.matches('\n').count()
        };
        let table = toml::Deserializer::parse(text).map_err(|error| {
            let line = text.lines().nth(line_index(&error)).unwrap_or_default();
            let key = line.split('=').next().unwrap_or_default().trim().escape_debug();
            format!(", line {}, at `{key}`: {}", line_index(&error) + 1, error.message())
        })?;
        serde_path_to_error::deserialize(table).map_err(|error| {
            format!(
                ", line {}, key `{}`: {}",
                line_index(error.inner()) + 1,
                error.path(),
                error.inner().message()
            )
        })
    }
}

/// Returns the text of the configuration file, which is empty if there is no such file.
fn read_text(file: &Path) -> Result<String> {
    match std::fs::read_to_string(file) {
        Ok(text) => Ok(text),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(Reason::InvalidRequest.because(format!("{}: {error}", file.display()))),
    }
}
