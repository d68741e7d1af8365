//! Reads `config.toml`. The owner's commands do not depend on it, so a mistake in it never blocks a Stop.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use handrail_contract::{Reason, limits};
use handrail_core::Policy;
use handrail_desktop::Result;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// The smallest width or height of an isolated desktop, in pixels. No window fits on less.
pub const MIN_DESKTOP_EDGE: u32 = 100;

/// The whole configuration file.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub isolated: Isolated,
    pub policy: Policy,
    pub attached: Attached,
    pub evidence: Evidence,
    pub http: Http,
}

/// The `[isolated]` table: the size and number of isolated desktops, and what they may access.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Isolated {
    #[serde(deserialize_with = "number_in_range::<_, MIN_DESKTOP_EDGE, { limits::DESKTOP_WIDTH }>")]
    pub width: u32,
    #[serde(deserialize_with = "number_in_range::<_, MIN_DESKTOP_EDGE, { limits::DESKTOP_HEIGHT }>")]
    pub height: u32,
    #[serde(
        rename = "max-desktops",
        alias = "max_desktops",
        deserialize_with = "number_in_range::<_, 1, 1024>"
    )]
    pub max_desktops: u32,
    pub share: Vec<PathBuf>,
    network: bool,
    #[serde(rename = "allow-port", alias = "allow_port")]
    allow_port: Vec<Port>,
}

/// A loopback port that an isolated desktop may connect to.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
struct Port(
    #[serde(deserialize_with = "number_in_range::<_, { handrail_desktop::MIN_PORT as u32 }, 65535>")] u32,
);

impl Isolated {
    /// Returns the folders, network and ports that the configuration lets every isolated desktop access.
    pub fn sandbox_access(&self) -> handrail_desktop::SandboxAccess {
        let ports = self.allow_port.iter().map(|port| port.0 as u16).collect();
        handrail_desktop::SandboxAccess { folders: self.share.clone(), network: self.network, ports }
    }
}

/// The `[attached]` table: how to use the owner's own screen.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Attached {
    pub display: Option<String>,
    /// Whether to treat synthetic input as the owner's, who may be working through x11vnc.
    #[serde(rename = "trust-xtest", alias = "trust_xtest")]
    pub trust_xtest: bool,
}

/// The `[evidence]` table: how long, and up to what size, the agents' pictures are kept.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Evidence {
    #[serde(deserialize_with = "number_in_range::<_, 1, 24>")]
    hours: u32,
    /// 0 keeps no pictures.
    #[serde(
        rename = "max-megabytes",
        alias = "max_megabytes",
        deserialize_with = "number_in_range::<_, 0, 1_000_000>"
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

/// The `[http]` table. Only `handrail serve` reads it, and its flags have the same names.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Http {
    pub listen: Option<ListenAddress>,
    pub tls: bool,
    #[serde(alias = "tls_cert")]
    pub tls_cert: Option<PathBuf>,
    #[serde(alias = "tls_key")]
    pub tls_key: Option<PathBuf>,
    #[serde(alias = "behind_proxy")]
    pub behind_proxy: bool,
    #[serde(alias = "allow_host")]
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

impl Default for Isolated {
    fn default() -> Self {
        Self {
            width: 1280,
            height: 800,
            max_desktops: limits::DESKTOPS_DEFAULT as u32,
            share: Vec::new(),
            network: false,
            allow_port: Vec::new(),
        }
    }
}

impl Config {
    /// Reads and checks the configuration file. A missing file means the defaults.
    ///
    /// A path in the file may start with `~`, or be relative to the file.
    pub fn load(file: &Path) -> Result<Self> {
        let invalid =
            |problem: String| Reason::InvalidRequest.because(format!("{}{problem}", file.display()));
        let mut config = match std::fs::read_to_string(file) {
            Ok(text) => Self::parse(&text).map_err(invalid)?,
            Err(error) if error.kind() == ErrorKind::NotFound => Self::default(),
            Err(error) => return Err(invalid(format!(": {error}"))),
        };
        for path in
            config.isolated.share.iter_mut().chain(&mut config.http.tls_cert).chain(&mut config.http.tls_key)
        {
            *path = match (path.strip_prefix("~"), std::env::home_dir()) {
                (Ok(below), Some(user)) => user.join(below),
                _ => file.with_file_name("").join(&path),
            };
        }
        Ok(config)
    }

    /// Parses the file's text. An error names the line and the key, and is worded to follow the file's name.
    fn parse(text: &str) -> std::result::Result<Self, String> {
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

/// Deserialises a whole number from `MIN` to `MAX`.
fn number_in_range<'de, D: Deserializer<'de>, const MIN: u32, const MAX: u32>(
    input: D,
) -> std::result::Result<u32, D::Error> {
    let number = u32::deserialize(input).ok().filter(|number| (MIN..=MAX).contains(number));
    number.ok_or_else(|| {
        D::Error::custom(format!("must be a whole number from {MIN} to {MAX}, without quotes"))
    })
}
