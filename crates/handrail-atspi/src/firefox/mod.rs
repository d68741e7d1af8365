//! What Firefox needs besides plain AT-SPI calls.

mod cache;
mod debugger;
mod page_hit_test;
mod ping;

pub(crate) use self::cache::{ask_for_details, ask_until_answered, wait_for_first_page};
pub(crate) use self::page_hit_test::find_cover;
pub(crate) use self::ping::ping_page;
