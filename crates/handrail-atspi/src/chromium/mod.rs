//! What Chromium needs besides plain AT-SPI calls.

mod debugger;
mod marker;
mod pairing;
mod survey;
mod true_places;

pub(crate) use self::marker::{Page, catch_up, hit_test_near};
pub(crate) use self::survey::TruePlace;
pub(crate) use self::true_places::{TruePlaces, ask_page_at, refresh_places};
