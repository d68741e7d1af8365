//! Listens to a display's input and window events, and reports them as seat events.
//!
//! The person's input is told from synthetic input by the device that each raw event names.

use std::collections::HashSet;
use std::sync::Arc;

use handrail_contract::Key;
use handrail_desktop::{Point, Result, SeatEvent, stop_shortcut, to_keysym};
use x11rb::connection::Connection as _;
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, ConnectionExt as _, XIEventMask};
use x11rb::protocol::xproto::{ChangeWindowAttributesAux, ConnectionExt as _, EventMask};
use xkeysym::Keysym;

use crate::devices;
use crate::display::{Display, OrDisplayLost, reply};
use crate::panel::Panel;

const LEFT_BUTTON: u32 = 1;

/// Turns a display's events into [`SeatEvent`]s, and lets the person drag the panel. It runs on a thread of its own.
pub(crate) struct SeatListener {
    pub display: Display,
    panel: Arc<Panel>,
    /// The ids of the XTEST devices.
    synthetic: HashSet<u16>,
    /// The codes of the keys that are down, on any device.
    keys_down: HashSet<u32>,
    /// While the panel is being dragged: the pointer's offset from its top left corner.
    drag_offset: Option<Point>,
}

impl SeatListener {
    /// Subscribes to raw input from every device, to the pointer on the panel, and to changes of windows.
    pub fn new(display: Display, panel: Arc<Panel>) -> Result<Self> {
        let mut listener =
            Self { display, panel, synthetic: HashSet::new(), keys_down: HashSet::new(), drag_offset: None };
        listener.refresh_synthetic_devices()?;
        let conn = &listener.display.conn;
        let root = listener.display.root;
        let raw = XIEventMask::RAW_KEY_PRESS
            | XIEventMask::RAW_KEY_RELEASE
            | XIEventMask::RAW_BUTTON_PRESS
            | XIEventMask::RAW_BUTTON_RELEASE
            | XIEventMask::RAW_MOTION
            | XIEventMask::RAW_TOUCH_BEGIN
            | XIEventMask::RAW_TOUCH_UPDATE
            | XIEventMask::RAW_TOUCH_END
            | XIEventMask::HIERARCHY;
        let pointer = XIEventMask::BUTTON_PRESS | XIEventMask::BUTTON_RELEASE | XIEventMask::MOTION;
        for (window, device, mask) in
            [(root, xinput::Device::ALL, raw), (listener.panel.window, xinput::Device::ALL_MASTER, pointer)]
        {
            let masks = [xinput::EventMask { deviceid: device.into(), mask: vec![mask] }];
            conn.xinput_xi_select_events(window, &masks).or_display_lost()?.check().or_display_lost()?;
        }
        let changes =
            EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE;
        conn.change_window_attributes(root, &ChangeWindowAttributesAux::new().event_mask(changes))
            .or_display_lost()?
            .check()
            .or_display_lost()?;
        Ok(listener)
    }

    /// Reports events until the connection fails or is shut down, and then reports that the display is lost.
    pub fn run(mut self, on_event: &dyn Fn(SeatEvent)) {
        // Waiting also fails each time that a seat is dropped, so that error is not logged.
        while let Ok(event) = self.display.conn.wait_for_event() {
            if let Err(refusal) = self.handle_event(event, on_event) {
                tracing::warn!("stopped listening to the display: {}", refusal.log_text());
                break;
            }
        }
        on_event(SeatEvent::DisplayLost);
    }

    /// Reports what one X event means for the seat.
    ///
    /// Every raw event comes twice: from its device, and from that device's master. Only the first counts.
    fn handle_event(&mut self, event: Event, on_event: &dyn Fn(SeatEvent)) -> Result<()> {
        match event {
            Event::XinputRawKeyPress(key) if key.deviceid == key.sourceid => {
                self.handle_key_press(self.is_from_person(key.deviceid, key.sourceid), key.detail, on_event)?;
            }
            Event::XinputRawKeyRelease(key) => {
                if self.is_from_person(key.deviceid, key.sourceid) {
                    on_event(SeatEvent::PersonActive);
                }
                self.keys_down.remove(&key.detail);
            }
            Event::XinputRawButtonPress(button) if button.deviceid == button.sourceid => {
                let by_person = self.is_from_person(button.deviceid, button.sourceid);
                self.handle_button_press(by_person, button.detail, on_event)?;
            }
            Event::XinputRawTouchBegin(touch) if touch.deviceid == touch.sourceid => {
                self.handle_button_press(true, LEFT_BUTTON, on_event)?;
            }
            Event::XinputRawTouchUpdate(touch) | Event::XinputRawTouchEnd(touch)
                if touch.deviceid == touch.sourceid =>
            {
                on_event(SeatEvent::PersonActive);
            }
            Event::XinputRawButtonRelease(input) | Event::XinputRawMotion(input)
                if self.is_from_person(input.deviceid, input.sourceid) =>
            {
                on_event(SeatEvent::PersonActive);
            }
            Event::XinputButtonPress(press) if press.detail == LEFT_BUTTON => {
                let at = from_fixed_point(press.event_x, press.event_y);
                self.drag_offset = Some(at);
                on_event(SeatEvent::PanelClicked {
                    at,
                    by_person: !self.synthetic.contains(&press.sourceid),
                });
            }
            Event::XinputButtonRelease(_) => self.drag_offset = None,
            Event::XinputMotion(motion) if !self.synthetic.contains(&motion.sourceid) => {
                if let Some(offset) = self.drag_offset {
                    let pointer = from_fixed_point(motion.root_x, motion.root_y);
                    self.panel
                        .move_to(&self.display, Point { x: pointer.x - offset.x, y: pointer.y - offset.y })?;
                }
            }
            Event::XinputHierarchy(_) => self.refresh_synthetic_devices()?,
            Event::UnmapNotify(gone) if gone.window == self.panel.window => on_event(SeatEvent::PanelLost),
            Event::DestroyNotify(gone) if gone.window == self.panel.window => on_event(SeatEvent::PanelLost),
            Event::MapNotify(_)
            | Event::UnmapNotify(_)
            | Event::ConfigureNotify(_)
            | Event::PropertyNotify(_) => on_event(SeatEvent::Changed),
            _ => {}
        }
        Ok(())
    }

    /// Whether a raw event comes straight from one of the person's devices, and not from a master or from XTEST.
    fn is_from_person(&self, device: u16, source: u16) -> bool {
        device == source && !self.synthetic.contains(&source)
    }

    /// Reports the Stop shortcut if it is down, and then the person's press with the window that has the focus.
    fn handle_key_press(&mut self, by_person: bool, code: u32, on_event: &dyn Fn(SeatEvent)) -> Result<()> {
        self.keys_down.insert(code);
        // Stop is reported before the takeover that its keys also are, so that the session ends as stopped.
        if self.keys_down.len() >= stop_shortcut::KEYS.len() && self.is_stop_shortcut_down()? {
            on_event(SeatEvent::StopShortcut);
        }
        if by_person {
            on_event(SeatEvent::PersonActive);
            if let Some(&top_level) = self.display.focus_ancestry()?.last() {
                on_event(SeatEvent::PersonPressed { surface: top_level.into() });
            }
        }
        Ok(())
    }

    /// Reports anyone's left click over the panel, or else the person's press with the window under the pointer.
    fn handle_button_press(&self, by_person: bool, button: u32, on_event: &dyn Fn(SeatEvent)) -> Result<()> {
        if by_person {
            on_event(SeatEvent::PersonActive);
        }
        let pointer = reply(self.display.conn.query_pointer(self.display.root))?;
        let panel_area = *self.panel.area.lock();
        if let Some(area) = panel_area
            && area.contains(Point { x: pointer.root_x.into(), y: pointer.root_y.into() })
            && (pointer.child == self.panel.window || self.panel.has_raised_copy())
            && button == LEFT_BUTTON
        {
            let at = Point { x: i32::from(pointer.root_x) - area.x, y: i32::from(pointer.root_y) - area.y };
            on_event(SeatEvent::PressedOverPanel { at });
        } else if by_person {
            on_event(SeatEvent::PersonPressed { surface: pointer.child.into() });
        }
        Ok(())
    }

    /// Whether the keys that are down include the Stop shortcut.
    ///
    /// Raw events need no grab, so the shortcut works during a drag, in a menu, and with other keys held.
    fn is_stop_shortcut_down(&self) -> Result<bool> {
        let mut down = Vec::new();
        for code in &self.keys_down {
            let mapping = reply(self.display.conn.get_keyboard_mapping(*code as u8, 1))?;
            if let Some(&keysym) = mapping.keysyms.first() {
                down.push(Keysym::new(keysym));
            }
        }
        let is_down = |key: &Key| unshifted_keysym(*key).is_some_and(|keysym| down.contains(&keysym));
        Ok(stop_shortcut::KEYS.iter().all(|group| group.iter().any(is_down)))
    }

    /// Reads again which devices are XTEST's.
    fn refresh_synthetic_devices(&mut self) -> Result<()> {
        let devices = devices::list(&self.display)?;
        self.synthetic =
            devices.into_iter().filter(devices::is_synthetic).map(|device| device.deviceid).collect();
        Ok(())
    }
}

/// Returns the first keysym that the keymap lists for a key of the Stop shortcut.
fn unshifted_keysym(key: Key) -> Option<Keysym> {
    match key {
        // The keypad's digits are on the second level, which Num Lock selects.
        Key::Keypad('1') => Some(Keysym::KP_End),
        _ => to_keysym(key),
    }
}

/// Converts XInput's 16.16 fixed-point coordinates to whole pixels.
fn from_fixed_point(x: i32, y: i32) -> Point {
    Point { x: x >> 16, y: y >> 16 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stop_shortcut_is_recognised_by_the_keysyms_of_the_first_level() {
        let expected = [
            [Keysym::Control_L, Keysym::Control_R],
            [Keysym::Alt_L, Keysym::Alt_R],
            [Keysym::End, Keysym::KP_End],
        ];
        assert_eq!(
            stop_shortcut::KEYS.map(|group| group.map(unshifted_keysym)),
            expected.map(|group| group.map(Some))
        );
    }
}
