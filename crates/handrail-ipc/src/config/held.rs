//! The limits that hold until `config.toml` gives them another value.
//!
//! While an editor saves the file, it can be missing, empty or cut short, and still be valid TOML. Then keys are absent,
//! but none has a wrong value. So a limit is never lifted by the absence of its key, however long that lasts.

use std::io::{ErrorKind, Write as _};
use std::path::PathBuf;

use handrail_contract::Reason;
use handrail_desktop::Result;
use toml::{Table, Value};

use super::{Config, read_text};
use crate::{Home, storage_error};

/// The file in the state folder that keeps the limits over a restart.
const FILE_NAME: &str = "held-limits.toml";

/// The keys that hold, each with its table and with the value that the owner writes to lift it.
const LIMITS: [(&str, &str, &str); 8] = [
    ("policy", "access", "\"full\""),
    ("policy", "blocked-urls", "[]"),
    ("policy", "person-only", "[]"),
    ("policy", "person-only-on-isolated", "false"),
    ("evidence", "hours", "24"),
    ("evidence", "max-megabytes", "200"),
    ("retention", "days", "90"),
    ("retention", "keep-exports", "false"),
];

/// The last value that `config.toml` gave each limit.
pub struct HeldLimits {
    config_file: PathBuf,
    file: PathBuf,
    /// Those that differ from the defaults, in the form of a configuration file.
    values: Table,
    /// What the file in the state folder holds.
    saved: Table,
}

/// A configuration, with the limits that its file no longer mentions.
pub struct LoadedConfig {
    pub config: Config,
    /// For each such limit, a sentence that tells the owner how to lift it.
    pub warnings: Vec<String>,
}

impl HeldLimits {
    /// Reads the limits that an earlier service kept.
    pub fn open(home: &Home) -> Result<Self> {
        let file = home.state.join(FILE_NAME);
        let values: Table = match std::fs::read_to_string(&file) {
            Ok(text) => text.parse().map_err(|error| damaged().caused_by(error))?,
            Err(error) if error.kind() == ErrorKind::NotFound => Table::new(),
            Err(error) => return Err(storage_error(&file, &error)),
        };
        Ok(Self { config_file: home.config_file.clone(), file, saved: values.clone(), values })
    }

    /// Reads `config.toml`, and fills in the limits that it leaves out. After an error, the limits are unchanged.
    pub fn load_config(&mut self) -> Result<LoadedConfig> {
        let text = read_text(&self.config_file)?;
        let written = Config::parse(&text, &self.config_file)?;
        let given: Table = text.parse().map_err(|error| Reason::InvalidRequest.caused_by(error))?;

        let mut values = Table::new();
        let mut warnings = Vec::new();
        for (table, key, lifted) in LIMITS {
            let in_file = find(&given, table, key);
            let Some(value) = in_file.or(find(&self.values, table, key)) else { continue };
            if to_config(table_with(table, key, value))? == Config::default() {
                continue;
            }
            if in_file.is_none() {
                warnings.push(format!(
                    "{} no longer sets `{key}`, so its last value still holds. To lift it, write `{key} = {lifted}` under [{table}].",
                    self.config_file.display()
                ));
            }
            insert(&mut values, table, key, value);
        }
        let Config { policy, evidence, retention, .. } = to_config(values.clone())?;
        self.values = values;
        Ok(LoadedConfig { config: Config { policy, evidence, retention, ..written }, warnings })
    }

    /// Writes the limits to the state folder, if they have changed.
    pub fn save(&mut self) -> Result<()> {
        if self.values == self.saved {
            return Ok(());
        }
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(self.file.with_file_name(""))?;
            file.write_all(self.values.to_string().as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&self.file)?;
            Ok(())
        };
        write().map_err(|error| storage_error(&self.file, &error))?;
        self.saved = self.values.clone();
        Ok(())
    }
}

/// Returns a key's value, whether the key is written with hyphens or with underscores.
fn find<'a>(config: &'a Table, table: &str, key: &str) -> Option<&'a Value> {
    let table = config.get(table)?;
    table.get(key).or(table.get(key.replace('-', "_")))
}

/// Sets a key's value, and adds its table if that is missing.
fn insert(config: &mut Table, table: &str, key: &str, value: &Value) {
    if let Value::Table(table) = config.entry(table).or_insert(Table::new().into()) {
        table.insert(key.into(), value.clone());
    }
}

/// Returns a configuration that sets only this key.
fn table_with(table: &str, key: &str, value: &Value) -> Table {
    let mut config = Table::new();
    insert(&mut config, table, key, value);
    config
}

/// Reads limits as a configuration. Those from `config.toml` have been checked, so only a stored one can fail.
fn to_config(values: Table) -> Result<Config> {
    values.try_into().map_err(|error| damaged().caused_by(error))
}

/// Builds the refusal for stored limits that cannot be read.
fn damaged() -> handrail_contract::Refusal {
    Reason::StorageUnavailable
        .because(format!("{FILE_NAME} in the state folder is damaged. Check config.toml, and then delete it"))
}
