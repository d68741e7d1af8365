//! Tells the person's input from synthetic input, by the device that raw events name.

use std::collections::HashSet;
use std::sync::Arc;

use handrail_contract::Key;
use handrail_desktop::{Point, Result, SeatEvent, stop_shortcut, to_keysym};
use x11rb::connection::Connection as _;
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, ButtonPressEvent, ConnectionExt as _, XIEventMask};
use x11rb::protocol::xproto::{ChangeWindowAttributesAux, ConnectionExt as _, EventMask};
use xkeysym::Keysym;

use crate::devices;
use crate::display::{Display, OrLost, reply};
use crate::panel::Panel;

const LEFT_BUTTON: u32 = 1;

pub(crate) struct Listener {
    pub display: Display,
    panel: Arc<Panel>,
    synthetic: HashSet<u16>,
    keys_down: HashSet<u32>,
    /// Where the person holds the panel, from its corner.
    grip: Option<Point>,
}

impl Listener {
    pub fn new(display: Display, panel: Arc<Panel>) -> Result<Self> {
        let mut listener =
            Self { display, panel, synthetic: HashSet::new(), keys_down: HashSet::new(), grip: None };
        listener.find_synthetic_devices()?;
        let (x, root) = (&listener.display.x, listener.display.root);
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
            x.xinput_xi_select_events(window, &masks).or_lost()?.check().or_lost()?;
        }
        let changes =
            EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE;
        x.change_window_attributes(root, &ChangeWindowAttributesAux::new().event_mask(changes))
            .or_lost()?
            .check()
            .or_lost()?;
        Ok(listener)
    }

    pub fn run(mut self, tell: &dyn Fn(SeatEvent)) {
        while let Ok(event) = self.display.x.wait_for_event()
            && self.handle(event, tell).is_ok()
        {}
        tell(SeatEvent::DisplayLost);
    }

    fn handle(&mut self, event: Event, tell: &dyn Fn(SeatEvent)) -> Result<()> {
        // Every raw event comes twice: from its device, and from that device's master.
        let is_person = |device: u16, source: u16| device == source && !self.synthetic.contains(&source);
        match event {
            Event::XinputRawKeyPress(key) if key.deviceid == key.sourceid => {
                let is_person = is_person(key.deviceid, key.sourceid);
                self.keys_down.insert(key.detail);
                // Before the takeover that its first keys are, so that the session ends as stopped.
                if self.keys_down.len() >= stop_shortcut::KEYS.len() && self.is_stop_shortcut_down()? {
                    tell(SeatEvent::StopShortcut);
                }
                if is_person {
                    tell(SeatEvent::PersonActive);
                    self.display
                        .focus_ancestry()?
                        .last()
                        .inspect(|top| tell(SeatEvent::PersonPressed { surface: (**top).into() }));
                }
            }
            Event::XinputRawKeyRelease(key) => {
                if is_person(key.deviceid, key.sourceid) {
                    tell(SeatEvent::PersonActive);
                }
                self.keys_down.remove(&key.detail);
            }
            Event::XinputRawButtonPress(button) if button.deviceid == button.sourceid => {
                self.on_raw_press(is_person(button.deviceid, button.sourceid), button.detail, tell)?;
            }
            Event::XinputRawTouchBegin(touch) if touch.deviceid == touch.sourceid => {
                self.on_raw_press(true, LEFT_BUTTON, tell)?
            }
            Event::XinputRawTouchUpdate(touch) | Event::XinputRawTouchEnd(touch)
                if touch.deviceid == touch.sourceid =>
            {
                tell(SeatEvent::PersonActive)
            }
            Event::XinputRawButtonRelease(input) | Event::XinputRawMotion(input)
                if is_person(input.deviceid, input.sourceid) =>
            {
                tell(SeatEvent::PersonActive);
            }
            Event::XinputButtonPress(press) if press.detail == LEFT_BUTTON => {
                let (at, by_person) = (in_panel(&press), !self.synthetic.contains(&press.sourceid));
                self.grip = Some(at);
                tell(SeatEvent::PanelClicked { at, by_person });
            }
            Event::XinputButtonRelease(_) => self.grip = None,
            Event::XinputMotion(motion) if !self.synthetic.contains(&motion.sourceid) => {
                if let Some(grip) = self.grip {
                    self.panel.move_to(
                        &self.display,
                        Point { x: (motion.root_x >> 16) - grip.x, y: (motion.root_y >> 16) - grip.y },
                    )?;
                }
            }
            Event::XinputHierarchy(_) => self.find_synthetic_devices()?,
            Event::UnmapNotify(gone) if gone.window == self.panel.window => tell(SeatEvent::PanelLost),
            Event::DestroyNotify(gone) if gone.window == self.panel.window => tell(SeatEvent::PanelLost),
            Event::MapNotify(_)
            | Event::UnmapNotify(_)
            | Event::ConfigureNotify(_)
            | Event::PropertyNotify(_) => tell(SeatEvent::Changed),
            _ => {}
        }
        Ok(())
    }

    fn on_raw_press(&self, is_person: bool, button: u32, tell: &dyn Fn(SeatEvent)) -> Result<()> {
        if is_person {
            tell(SeatEvent::PersonActive);
        }
        let pointer = reply(self.display.x.query_pointer(self.display.root))?;
        let area = *self.panel.area.lock();
        match area.filter(|_| pointer.child == self.panel.window && button == LEFT_BUTTON) {
            Some(area) => {
                let at =
                    Point { x: i32::from(pointer.root_x) - area.x, y: i32::from(pointer.root_y) - area.y };
                tell(SeatEvent::PressedOverPanel { at });
            }
            None if is_person => tell(SeatEvent::PersonPressed { surface: pointer.child.into() }),
            None => {}
        }
        Ok(())
    }

    /// Raw events need no grab, so the shortcut works during a drag, in a menu, and with other keys held.
    fn is_stop_shortcut_down(&self) -> Result<bool> {
        let mut down = Vec::new();
        for code in &self.keys_down {
            down.extend(
                reply(self.display.x.get_keyboard_mapping(*code as u8, 1))?
                    .keysyms
                    .first()
                    .copied()
                    .map(Keysym::new),
            );
        }
        let is_down = |key: &Key| unshifted_keysym(*key).is_some_and(|keysym| down.contains(&keysym));
        Ok(stop_shortcut::KEYS.iter().all(|group| group.iter().any(is_down)))
    }

    fn find_synthetic_devices(&mut self) -> Result<()> {
        self.synthetic = devices::list(&self.display)?
            .iter()
            .filter(|it| devices::is_synthetic(it))
            .map(|it| it.deviceid)
            .collect();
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

fn in_panel(press: &ButtonPressEvent) -> Point {
    Point { x: press.event_x >> 16, y: press.event_y >> 16 }
}
