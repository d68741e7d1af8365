//! GNOME Shell with Handrail's extension, which is in this crate's `gnome-extension` folder.
//!
//! The extension supplies what no protocol does there: places, stacking, the focus, whose input it is, and a panel that
//! stays on top. Pictures still come through the portal.

mod extension;
mod input;
mod install;
mod seat;

pub(crate) use self::extension::Extension;
pub(crate) use self::input::GnomeInput;
pub(crate) use self::install::{install, remove};
pub(crate) use self::seat::GnomeSeat;
