//! A simulated person.

mod mutter;
mod sway;
mod x11;

use std::process::Command;

pub(crate) use self::mutter::AtMutter;
pub(crate) use self::sway::AtSway;
pub(crate) use self::x11::AtX11;
use crate::wait_until;

pub const CONTROL: u8 = 37;
pub const ALT: u8 = 64;
pub const END: u8 = 115;
pub const ENTER: u8 = 36;
/// As Wayland numbers it.
const LEFT_BUTTON: u32 = 0x110;

/// The panel's buttons, known as a person knows them: by their colour.
#[derive(Clone, Copy, Debug)]
pub enum Colour {
    /// Allow, Resume and Extend, once they take a click.
    Green = 0x1a7f4b,
    /// Pause and View only.
    Grey = 0x464f66,
    /// Stop and Deny.
    Red = 0xc43038,
    /// A ticked monitor.
    Blue = 0x2f6fdd,
    /// Share, in GNOME's own dialog.
    Adwaita = 0x3584e4,
    /// An empty page.
    White = 0xffffff,
}

/// Their eyes and hands, on one kind of display. Keys have X11's codes.
pub(crate) trait Body: Send + Sync {
    /// The screen's width, and its pixels as `0xrrggbb`.
    fn picture(&self) -> (usize, Vec<u32>);

    fn key(&self, code: u8, down: bool);

    fn button(&self, down: bool);

    fn move_to(&self, point: [i64; 2]);
}

pub struct Person(pub(crate) Box<dyn Body>);

/// `login` has the environment to run it in.
fn output_in(login: &Command, line: &str) -> Vec<u8> {
    let environment = login.get_envs().filter_map(|(name, value)| Some((name, value?)));
    let output = Command::new("env").args(line.split(' ')).env_clear().envs(environment).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn pixels_of(rgb: &[u8]) -> Vec<u32> {
    rgb.chunks(3).map(|it| u32::from_be_bytes([0, it[0], it[1], it[2]])).collect()
}

impl Person {
    pub fn key(&self, code: u8, down: bool) {
        self.0.key(code, down);
    }

    pub fn button(&self, down: bool) {
        self.0.button(down);
    }

    pub fn move_to(&self, point: [i64; 2]) {
        self.0.move_to(point);
    }

    pub fn press(&self, codes: &[u8]) {
        codes.iter().for_each(|code| self.key(*code, true));
        codes.iter().rev().for_each(|code| self.key(*code, false));
    }

    pub fn click(&self, point: [i64; 2]) {
        self.move_to(point);
        self.button(true);
        self.button(false);
    }

    /// Waits for the lowest button of this colour to show.
    pub fn find(&self, colour: Colour) -> [i64; 2] {
        let mut found = None;
        wait_until(&format!("a {colour:?} button shows"), || {
            found = self.look_for(colour);
            found.is_some()
        });
        found.unwrap()
    }

    pub fn look_for(&self, colour: Colour) -> Option<[i64; 2]> {
        const RUN: usize = 8;
        let (width, pixels) = self.0.picture();
        let (mut runs, is_it) =
            (pixels.windows(RUN), |run: &[u32]| run.iter().all(|pixel| *pixel == colour as u32));
        // Below Share, the chosen monitor has its colour too.
        let (at, inward) = if matches!(colour, Colour::Adwaita) {
            (runs.position(is_it)?, 5)
        } else {
            (runs.rposition(is_it)?, -5)
        };
        Some([(at % width) as i64, (at / width) as i64 + inward])
    }

    /// Clicks the button, and waits for the panel to answer.
    pub fn choose(&self, colour: Colour) {
        let place = self.find(colour);
        self.click(place);
        // On sway the pointer is in the picture, and hides the end of the button's last row.
        let is_still_there = |[x, y]: [i64; 2]| y == place[1] && x.abs_diff(place[0]) <= 32;
        wait_until("the panel changes", || !self.look_for(colour).is_some_and(is_still_there));
    }

    /// With `HANDRAIL_PICTURES` set to a folder, keeps the screen there for someone to look at.
    pub fn keep_picture(&self, name: &str) {
        let Some(folder) = std::env::var_os("HANDRAIL_PICTURES") else { return };
        let ((width, pixels), path) =
            (self.0.picture(), std::path::Path::new(&folder).join(format!("{name}.png")));
        let mut encoder = png::Encoder::new(
            std::fs::File::create(path).unwrap(),
            width as u32,
            (pixels.len() / width) as u32,
        );
        encoder.set_color(png::ColorType::Rgb);
        let bytes: Vec<u8> =
            pixels.iter().flat_map(|pixel| [16, 8, 0].map(|shift| (pixel >> shift) as u8)).collect();
        encoder.write_header().unwrap().write_image_data(&bytes).unwrap();
    }
}
