//! The `[pools]` table of a hub's `config.toml`.

use std::time::Duration;

use handrail_contract::limits;
use serde::Deserialize;

use super::values;

/// The `[pools]` table: how starts wait for a worker, and how long a worker may be away.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Pools {
    /// The most starts that wait for one pool.
    #[serde(alias = "max_queued", deserialize_with = "values::number::<_, 0, 250>")]
    pub max_queued: u32,
    #[serde(alias = "queue_seconds", deserialize_with = "values::number::<_, 0, 300>")]
    queue_seconds: u32,
    #[serde(alias = "grace_seconds", deserialize_with = "values::number::<_, 4, 3_600>")]
    pub grace_seconds: u32,
}

impl Pools {
    /// Returns how long a start waits for a worker.
    pub fn queue_time(self) -> Duration {
        Duration::from_secs(self.queue_seconds.into())
    }
}

impl Default for Pools {
    fn default() -> Self {
        Self {
            max_queued: limits::POOL_QUEUE_DEFAULT as u32,
            queue_seconds: limits::POOL_WAIT_DEFAULT.as_secs() as u32,
            grace_seconds: limits::WORKER_GRACE_DEFAULT.as_secs() as u32,
        }
    }
}
