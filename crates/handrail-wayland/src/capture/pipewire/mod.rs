//! Receives video from PipeWire. The library is loaded at run time, so that nothing else needs it installed.

mod bindings;
mod pod;
mod video;

pub(super) use self::video::{VideoStreams, check_installed};
