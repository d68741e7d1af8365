//! KDE's compositor, KWin: a script for its windows, and its own interface for pictures.

mod bus;
mod screenshots;
mod script;

pub(crate) use self::bus::SessionBus;
pub(crate) use self::screenshots::{KwinScreenshots, grant_permission, revoke_permission};
pub(crate) use self::script::KwinScript;
