//! The names in the WebSocket handshake.

/// The WebSocket subprotocol. Its number rises with any change that an older end would misread.
pub const PROTOCOL: &str = "handrail.join.1";
/// The hub's HTTP route that lenders connect to.
pub const ROUTE: &str = "/join";
/// The header that holds the invite's secret on a first connection, beside the new credential in `Authorization`.
pub const INVITE_HEADER: &str = "handrail-invite";
/// The header of the hub's response that holds the machine's name.
pub const MACHINE_HEADER: &str = "handrail-machine";
/// The header by which a pool's worker says that it is one. It holds the worker's host name.
pub const WORKER_HEADER: &str = "handrail-worker";
/// The header of the hub's response to a pool's worker that holds for how many seconds the worker may be away.
pub const GRACE_HEADER: &str = "handrail-grace";
