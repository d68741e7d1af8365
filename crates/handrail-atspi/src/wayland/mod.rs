//! Windows on Wayland, where the compositor may not say which there are or where, so the applications are asked.

mod find;
mod lister;
mod tree_window;

pub(crate) use self::find::find_window;
pub(crate) use self::lister::WindowLister;
pub use self::tree_window::TreeWindow;
