//! Today's limits, defaults and times. A request past a limit gets `limit_exceeded`, before any input.
//!
//! The names stay. A later version may change a value, but not so as to refuse a request that this one takes.

use std::time::Duration;

pub const REQUEST_BYTES: usize = 1 << 20;
/// On one connection.
pub const CALLS_AT_ONCE: usize = 64;
pub const ACTIONS: usize = 64;
/// Over all the actions of one request.
pub const TEXT_CHARS: usize = 100_000;
pub const PATH_POINTS: usize = 1_000;
/// Key repeats, and wheel clicks on one axis.
pub const REPEATS: u32 = 1_000;
/// A held key or a drag.
pub const HOLD: Duration = Duration::from_secs(10);

/// Inside common client time-outs.
pub const BATCH_DEFAULT: Duration = Duration::from_secs(25);
pub const BATCH_MAX: Duration = Duration::from_secs(300);
/// How long a step other than `wait` waits for its `expect`.
pub const EXPECT: Duration = Duration::from_secs(5);

pub const OBSERVATION_AGE_FOR_POINTS: Duration = Duration::from_secs(120);
pub const OBSERVATION_AGE: Duration = Duration::from_secs(600);
pub const OBSERVATIONS_KEPT: usize = 4;
pub const PICTURE_DEFAULT_EDGE: u32 = 1_568;
pub const PICTURE_DEFAULT_PIXELS: u32 = 1_150_000;

pub const VISIBLE_TREE_LINES: usize = 400;
pub const VISIBLE_TREE_TIME: Duration = Duration::from_millis(1_500);
/// Also the most cells in one range.
pub const WHOLE_TREE_ELEMENTS: usize = 10_000;
pub const WHOLE_TREE_TIME: Duration = Duration::from_secs(10);
/// One element's text.
pub const READ_CHARS: usize = 1_000_000;

pub const FILE_BYTES: u64 = 1 << 30;
pub const CLEANUP: Duration = Duration::from_secs(5);
pub const SESSION_IDLE: Duration = Duration::from_secs(30 * 60);
/// Only the owner renews it.
pub const CONSENT: Duration = Duration::from_secs(60 * 60);
/// How long a start waits for the owner before it answers `awaiting_consent`.
pub const CONSENT_WAIT: Duration = Duration::from_secs(20);
pub const ATTACHED_SESSIONS: usize = 4;
pub const DESKTOPS_DEFAULT: usize = 16;
pub const DESKTOP_WIDTH: u32 = 7_680;
pub const DESKTOP_HEIGHT: u32 = 4_320;
/// A conversation's or a turn's name.
pub const NAME_BYTES: usize = 256;
pub const JOIN_MESSAGE_BYTES: usize = 256 << 10;
pub const JOIN_PICTURE_BYTES: usize = 32 << 20;
/// From when the lender asked for it.
pub const POLICY_AGE: Duration = Duration::from_secs(2);
