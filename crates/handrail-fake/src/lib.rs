//! Internal to Handrail: an in-memory desktop behind every platform trait, for tests that take milliseconds.
//!
//! It needs no display, child process or privilege. As with a real application, the desktop is the judge: a test asserts
//! on what its applications received, not on Handrail's own report.
//!
//! ```
//! use handrail_desktop::{Input, InputCode};
//! use handrail_contract::Key;
//! use handrail_fake::{FakePlatform, permit, sample_form};
//!
//! let platform = FakePlatform::new(); // Hand `Arc::new(platform.clone())` to the code under test.
//! let desktop = platform.owner();
//! let form = desktop.open(sample_form());
//! desktop.on_press("Save", |state| state.element_mut("Status").value = Some("Saved".into()));
//!
//! // The code under test would do this, through a guardian.
//! let mut input = desktop.input();
//! let code = InputCode::Key(input.stroke(Key::Char('a')).unwrap()[0]);
//! input.press(&permit(), code).unwrap();
//! input.release(code).unwrap();
//!
//! desktop.wait_until(|state| state.value("Name") == "a");
//! desktop.person().click(desktop.centre_of("Save"));
//! assert_eq!(desktop.value("Status"), "Saved");
//! assert_eq!(desktop.read(|state| state.typed_text(form)), "a");
//! assert!(desktop.read(|state| state.held.is_empty()));
//! ```
//!
//! # Where to find what
//!
//! | To | Use |
//! |---|---|
//! | Run a host | [`FakePlatform`], a `Platform` and an `Isolation`. Any display address means the owner's screen |
//! | Get a desktop | [`FakePlatform::owner`], [`FakePlatform::isolated`], or [`FakeDesktop::new`] for one alone |
//! | Use one trait | [`FakeDesktop::screen`], [`FakeDesktop::accessibility`], [`FakeDesktop::input`], [`FakeDesktop::spawn_guardian`] and [`permit`] |
//! | Show something | [`FakeDesktop::open`] with [`sample_form`], or with a [`FakeWindow`] of [`FakeElement`]s |
//! | Make a control do something | [`FakeDesktop::on_press`] |
//! | Make a program launchable | [`FakePlatform::register_program`]. `form`, which opens the sample form, is built in |
//! | Read or change anything | [`FakeDesktop::read`] and [`FakeDesktop::update`], on the [`State`] |
//! | Judge | [`State::received`], [`State::typed_text`], [`State::pressed`], [`State::value`], [`State::held`] |
//! | Wait | [`FakeDesktop::wait_until`]. Never sleep |
//! | Play the person | [`FakeDesktop::person`], and [`State::panel`] for what they see of the prompt and the indicator |
//! | Choose capabilities | [`State::capabilities`], before the host connects |
//! | Interfere in the middle of a job | [`FakeDesktop::on_key`], [`FakeDesktop::pause_at_key`], [`State::revocations`] |
//! | Break an application | [`State::set_behaviour`] |
//! | Break the display | [`State::faults`], [`FakeDesktop::lose_display`] |
//! | Break the guardian | [`FakeDesktop::kill_guardian`], [`FakeDesktop::freeze_guardian`] |
//!
//! # The model
//!
//! - A desktop starts with one monitor of 1024 by 768 pixels and no windows. A window opens in front, with the focus.
//! - Windows have no decorations. In pictures each is one flat colour, [`FakeWindow::colour`].
//! - Keys go to the focused element of the active window. Text is added at the end of a text box. Backspace, Tab,
//!   Enter, Space, Escape, Ctrl+A and Ctrl+V do what they usually do.
//! - A click raises the window under it, focuses the topmost element there, and presses it when the button comes up.
//! - The children of a menu or a combo box are in a popup, which shows while it is open.
//! - The keymap is a US one, with [`SPARE_KEY_CODES`]. Caps Lock and the keyboard group change what letters type.
//! - Applications handle input at once, unless they hang. Elements are found by name, in the frontmost window that has one.
//! - The person's actions reach the seat's listener before the method returns. Closures that get a [`State`] run under the
//!   desktop's lock, so they must not call the [`FakeDesktop`].

mod accessibility;
mod application;
mod desktop;
mod element;
mod event;
mod faults;
mod guardian;
mod home;
mod input;
mod keymap;
mod permit;
mod person;
mod platform;
mod sample;
mod sandbox;
mod screen;
mod seat;
mod shared;
mod state;
mod window;

pub use desktop::{FakeDesktop, Gate, WAIT_TIMEOUT};
pub use element::FakeElement;
pub use event::{Call, Event, Received};
pub use faults::{AppBehaviour, Faults};
pub use input::FakeInput;
pub use keymap::{Keymap, SPARE_KEY_CODES};
pub use permit::{permit, permit_for_lease};
pub use person::Person;
pub use platform::FakePlatform;
pub use sample::{sample_dialog, sample_form};
pub use screen::BACKGROUND_COLOUR;
pub use state::{GuardianStatus, PANEL_HANDLE, Panel, SharingDialog, State};
pub use window::FakeWindow;
