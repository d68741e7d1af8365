//! The limits, defaults and times. A request past a limit gets `limit_exceeded`, before any input.
//!
//! The names stay. A later version may change a value, but not so as to refuse a request that this one takes.

use std::time::Duration;

/// The largest request.
pub const REQUEST_BYTES: usize = 1 << 20;
/// The most calls in progress on one connection.
pub const CALLS_AT_ONCE: usize = 64;
/// The most actions in one request.
pub const ACTIONS: usize = 64;
/// The most characters of text, over all the actions of one request.
pub const TEXT_CHARS: usize = 100_000;
/// The most points in a drag's path.
pub const PATH_POINTS: usize = 1_000;
/// The most repeats of a key, and the most wheel clicks on one axis.
pub const REPEATS: u32 = 1_000;
/// The longest that a key may be held or a drag may take.
pub const HOLD: Duration = Duration::from_secs(10);

/// A batch's default time-out, which is shorter than those of common clients.
pub const BATCH_DEFAULT: Duration = Duration::from_secs(25);
/// The longest time-out that a batch may ask for.
pub const BATCH_MAX: Duration = Duration::from_secs(300);
/// How long a step other than `wait` waits for its `expect`.
pub const EXPECT: Duration = Duration::from_secs(5);

/// How long an observation can be used for actions that aim at a point in its picture.
pub const OBSERVATION_AGE_FOR_POINTS: Duration = Duration::from_secs(120);
/// How long an observation can be used for any other action.
pub const OBSERVATION_AGE: Duration = Duration::from_secs(600);
/// How many of a session's newest observations can be acted on.
pub const OBSERVATIONS_KEPT: usize = 4;
/// The longest edge of a picture, in pixels, unless `max_size` is given.
pub const PICTURE_DEFAULT_EDGE: u32 = 1_568;
/// The most pixels in a picture, unless `max_size` is given.
pub const PICTURE_DEFAULT_PIXELS: u32 = 1_150_000;

/// The most lines in the tree of what is on screen.
pub const VISIBLE_TREE_LINES: usize = 400;
/// The time allowed for reading the tree of what is on screen.
pub const VISIBLE_TREE_TIME: Duration = Duration::from_millis(1_500);
/// The most elements in a whole tree, and the most cells in one range.
pub const WHOLE_TREE_ELEMENTS: usize = 10_000;
/// The time allowed for reading a whole tree.
pub const WHOLE_TREE_TIME: Duration = Duration::from_secs(10);
/// The most characters that are read of one element's text.
pub const READ_CHARS: usize = 1_000_000;

/// The most bytes of text in a reply that is cut into pages. It is below what common MCP clients pass on to a model.
pub const PAGE_BYTES: usize = 36_000;

/// The largest file that can be exported or imported.
pub const FILE_BYTES: u64 = 1 << 30;
/// The most files and folders in a folder that is exported or imported. Together they may hold [`FILE_BYTES`].
pub const FOLDER_ENTRIES: usize = 10_000;
/// The most bytes of programs' output in one reply.
pub const OUTPUT_BYTES: usize = 20_000;
/// The most profiles of one principal.
pub const PROFILES: usize = 32;
/// The most characters in a profile's name.
pub const PROFILE_NAME_CHARS: usize = 50;
/// The time allowed for cleaning up after a session.
pub const CLEANUP: Duration = Duration::from_secs(5);
/// How long a session may go unused before it expires.
pub const SESSION_IDLE: Duration = Duration::from_secs(30 * 60);
/// How long the owner's consent lasts. Only the owner renews it.
pub const CONSENT: Duration = Duration::from_secs(60 * 60);
/// How long a start waits for the owner before it answers `awaiting_consent`.
pub const CONSENT_WAIT: Duration = Duration::from_secs(20);
/// The most sessions on the owner's screen at once.
pub const ATTACHED_SESSIONS: usize = 4;
/// The most isolated desktops at once, unless the owner configures another number.
pub const DESKTOPS_DEFAULT: usize = 16;
/// The greatest width of an isolated desktop, in pixels.
pub const DESKTOP_WIDTH: u32 = 7_680;
/// The greatest height of an isolated desktop, in pixels.
pub const DESKTOP_HEIGHT: u32 = 4_320;
/// The longest name of a conversation or a turn.
pub const NAME_BYTES: usize = 256;
/// The largest message between a hub and a lender.
pub const JOIN_MESSAGE_BYTES: usize = 256 << 10;
/// The largest picture that a lender sends to its hub.
pub const JOIN_PICTURE_BYTES: usize = 32 << 20;
/// How long a start waits for room in a pool, unless the hub's owner configures another time.
pub const POOL_WAIT_DEFAULT: Duration = Duration::from_secs(30);
/// The most starts that wait for one pool, unless the hub's owner configures another number.
pub const POOL_QUEUE_DEFAULT: usize = 100;
/// How long a pool's worker may be away before the hub forgets it, unless the hub's owner configures another time.
pub const WORKER_GRACE_DEFAULT: Duration = Duration::from_secs(60);
/// How long a lender trusts the hub's policy, counted from when it asked for it.
pub const POLICY_AGE: Duration = Duration::from_secs(2);
