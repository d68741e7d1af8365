//! What a web page's tree needs beyond an application's: its sentences joined, and what takes clicks found and named.

mod assemble;
mod clickable;
mod editors;
mod markup;
mod off_screen_labels;
mod sentences;

pub(crate) use assemble::PageElement;
pub(crate) use clickable::has_click_handler;
pub(crate) use off_screen_labels::locate_off_screen_fields;
