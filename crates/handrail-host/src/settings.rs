//! The configuration that the service works by: `config.toml` as it was last read without a mistake.

use std::sync::Arc;

use handrail_desktop::Result;
use handrail_ipc::Home;
use handrail_ipc::config::{Config, HeldLimits, LoadedConfig};
use parking_lot::Mutex;

/// The last good configuration, and what the owner should know about its file.
pub(crate) struct Settings {
    home: Home,
    /// It is locked while the file is read, so that an older reading cannot replace a newer one.
    ///
    /// It is opened at the first reading, because a service must start and hear a Stop whatever is wrong with it.
    limits: Mutex<Option<HeldLimits>>,
    current: Mutex<Arc<Config>>,
    warnings: Mutex<Vec<String>>,
}

impl Settings {
    /// Creates settings that have the defaults, until they are first reloaded.
    pub fn new(home: Home) -> Self {
        Self { home, limits: Mutex::default(), current: Mutex::default(), warnings: Mutex::default() }
    }

    /// Returns the configuration as it was last read. It never waits for the disk.
    pub fn current(&self) -> Arc<Config> {
        self.current.lock().clone()
    }

    /// Returns what the owner should know about the last reading.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().clone()
    }

    /// Reads the file again. After an error, the last good configuration stays.
    pub fn reload(&self) -> Result<Arc<Config>> {
        let mut limits = self.limits.lock();
        match self.read(&mut limits) {
            Ok(LoadedConfig { config, warnings }) => {
                let config = Arc::new(config);
                *self.current.lock() = config.clone();
                self.set_warnings(warnings);
                Ok(config)
            }
            Err(refusal) => {
                let warning = "config.toml cannot be read, so the last good one holds. `handrail doctor` names the mistake.";
                self.set_warnings(vec![warning.into()]);
                Err(refusal)
            }
        }
    }

    /// Reads the file, and keeps its limits for the next service.
    fn read(&self, limits: &mut Option<HeldLimits>) -> Result<LoadedConfig> {
        let limits = match limits {
            Some(limits) => limits,
            None => limits.insert(HeldLimits::open(&self.home)?),
        };
        let mut loaded = limits.load_config()?;
        if let Err(refusal) = limits.save() {
            let cause = refusal.detail.unwrap_or_default();
            loaded
                .warnings
                .push(format!("The limits in config.toml hold, but no copy of them is saved ({cause})."));
        }
        Ok(loaded)
    }

    /// Replaces the warnings, and logs those that are new.
    fn set_warnings(&self, warnings: Vec<String>) {
        let earlier = std::mem::replace(&mut *self.warnings.lock(), warnings.clone());
        for warning in warnings.iter().filter(|warning| !earlier.contains(warning)) {
            tracing::warn!("{warning}");
        }
    }
}
