//! Generated scenes: trees of controls, inside the containers that make aiming hard.

use fastrand::Rng;
use serde::Serialize;

/// The applications that show scenes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toolkit {
    Chromium,
    Firefox,
    Gtk3,
    Gtk4,
    Qt,
    /// LibreOffice Writer, whose own dialogs stand in for scenes.
    Office,
}

impl Toolkit {
    /// Every toolkit.
    pub const ALL: [Self; 6] =
        [Self::Chromium, Self::Firefox, Self::Gtk3, Self::Gtk4, Self::Qt, Self::Office];

    /// Whether it shows scenes as web pages.
    pub fn is_browser(self) -> bool {
        matches!(self, Self::Chromium | Self::Firefox)
    }
}

/// The kinds of part. The programs in the `scenes` folder build each from its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Button,
    Checkbox,
    /// A link in a narrow paragraph, where it may wrap.
    Link,
    Field,
    /// A field of several lines.
    Editor,
    Date,
    Time,
    Select,
    /// A button that opens a file dialog. Its value is the name of the file that was chosen.
    Upload,
    /// A list that scrolls by itself. Its options are its rows.
    Rows,
    /// A button that is disabled.
    Disabled,
    /// A button of which nothing can be clicked.
    Covered,
    /// A button whose centre is covered.
    HalfCovered,
    /// A button that shifts the page's layout up to 200 ms after it is clicked.
    Shifter,
    /// A button whose row grows while the pointer is on it.
    Hover,
    Scroller,
    /// A container that is rotated, scaled or zoomed.
    Transformed,
    /// A container whose content is in a shadow DOM.
    Shadow,
    Frame,
    /// A button that slides its children into view. Like the next two, it has a button that closes it.
    Panel,
    Popover,
    Dialog,
}

/// One control or container of a scene.
#[derive(Debug, Serialize)]
pub(super) struct Part {
    pub kind: Kind,
    /// It is unique in the scene.
    pub name: String,
    /// A random number, from which the application picks sizes and variants.
    pub style: u16,
    pub options: Vec<String>,
    pub children: Vec<Part>,
}

/// Generates the parts of one scene.
pub(super) fn generate(toolkit: Toolkit, random: &mut Rng) -> Vec<Part> {
    let mut generator = Generator { toolkit, random, parts_made: 0 };
    (0..12).map(|_| generator.any_part(0)).collect()
}

/// The state of generating one scene.
struct Generator<'a> {
    toolkit: Toolkit,
    random: &'a mut Rng,
    parts_made: usize,
}

impl Generator<'_> {
    /// Generates a control, or a container if it is not nested too deeply.
    fn any_part(&mut self, depth: usize) -> Part {
        use Kind::*;
        if depth >= 2 || self.random.usize(..10) >= 4 / (depth + 1) {
            return self.control();
        }
        let containers: &[Kind] = match (self.toolkit, depth) {
            (Toolkit::Chromium | Toolkit::Firefox, 0) => {
                &[Scroller, Scroller, Transformed, Shadow, Frame, Panel]
            }
            (Toolkit::Chromium | Toolkit::Firefox, _) => &[Scroller, Transformed, Shadow],
            (Toolkit::Qt, 0) => &[Scroller, Scroller, Panel, Dialog],
            (_, 0) => &[Scroller, Scroller, Panel, Popover, Dialog],
            _ => &[Scroller],
        };
        let mut part = self.new_part(containers);
        for _ in 0..self.random.usize(3..7) {
            let child = match part.kind {
                Panel | Popover | Dialog => self.new_part(&[Button, Button, Checkbox, Field]),
                _ => self.any_part(depth + 1),
            };
            part.children.push(child);
        }
        part
    }

    /// Generates a control.
    fn control(&mut self) -> Part {
        use Kind::*;
        let mut kinds =
            vec![Button, Button, Button, Checkbox, Field, Editor, Select, Disabled, Covered, HalfCovered];
        kinds.extend(if self.toolkit.is_browser() {
            &[Link, Link, Date, Time, Shifter, Hover][..]
        } else {
            &[Rows]
        });
        // A file dialog takes long to open, so few scenes have one.
        if self.random.usize(..3) == 0 {
            kinds.push(Upload);
        }
        self.new_part(&kinds)
    }

    /// Generates a part of one of these kinds, without children.
    fn new_part(&mut self, kinds: &[Kind]) -> Part {
        self.parts_made += 1;
        let number = self.parts_made;
        let kind = kinds[self.random.usize(..kinds.len())];
        let name = match kind {
            Kind::Link if self.random.bool() => format!("קישור ארוך {number}"),
            Kind::Link => format!("wrapping link {number}"),
            _ => format!("{kind:?} {number}"),
        };
        let mut options = Vec::new();
        if matches!(kind, Kind::Select | Kind::Rows) {
            options.extend((0..self.random.usize(3..40)).map(|index| format!("Item {number}-{index}")));
        }
        Part { kind, name, style: self.random.u16(..), options, children: Vec::new() }
    }
}
