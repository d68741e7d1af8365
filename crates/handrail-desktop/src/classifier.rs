//! Turns the raw events of an input hook or an event tap into a seat's events.

use crate::{Point, SeatEvent, Surface};

/// Who produced an input event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputSource {
    /// A physical device.
    Person,
    /// Another program, such as an on-screen keyboard. A person may be behind it, so it interrupts the agent, but it grants nothing.
    Program,
    /// Handrail's guardian.
    Ours,
}

/// An input event as the system reports it. Each `surface` is the handle of the one that received it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RawInputEvent {
    /// A key went down.
    Key { surface: u64, completes_stop_shortcut: bool },
    /// A button went down.
    Button { surface: u64, at: Point, is_primary: bool },
    /// A button came up.
    ButtonUp,
    /// A key came up, or a wheel turned.
    Other,
    /// The pointer moved to this point.
    Motion(Point),
}

/// Decides which seat events a raw input event means, and tracks the person's dragging of the panel.
#[derive(Default)]
pub struct InputClassifier {
    /// Where the person holds the panel while dragging it, measured from its corner.
    grab_offset: Option<Point>,
}

impl InputClassifier {
    /// Passes the seat events for one raw event to `emit`. Returns the panel's new corner if the person is dragging it.
    pub fn classify(
        &mut self,
        source: InputSource,
        event: RawInputEvent,
        panel: Option<Surface>,
        emit: &dyn Fn(SeatEvent),
    ) -> Option<Point> {
        // The shortcut's keys are also the person's input. It is reported first, so that the session stops and does not pause.
        if matches!(event, RawInputEvent::Key { completes_stop_shortcut: true, .. }) {
            emit(SeatEvent::StopShortcut);
        }
        // A program's motion does not count, because systems move the pointer by themselves when windows change.
        let interrupts_agent = source == InputSource::Person
            || (source == InputSource::Program && !matches!(event, RawInputEvent::Motion(_)));
        if interrupts_agent {
            emit(SeatEvent::PersonActive);
        }
        match (event, panel) {
            (RawInputEvent::Button { surface, at, is_primary: true }, Some(Surface { handle, frame }))
                if surface == handle =>
            {
                let at = Point { x: at.x - frame.x, y: at.y - frame.y };
                let by_person = source == InputSource::Person;
                self.grab_offset = if by_person { Some(at) } else { None };
                emit(SeatEvent::PanelClicked { at, by_person });
            }
            (RawInputEvent::Button { surface, .. } | RawInputEvent::Key { surface, .. }, _)
                if interrupts_agent =>
            {
                emit(SeatEvent::PersonPressed { surface })
            }
            (RawInputEvent::ButtonUp, _) => self.grab_offset = None,
            (RawInputEvent::Motion(to), _) if source == InputSource::Person => {
                return self.grab_offset.map(|offset| Point { x: to.x - offset.x, y: to.y - offset.y });
            }
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::Rect;
    use crate::SeatEvent::*;

    const PANEL: Surface = Surface { handle: 7, frame: Rect { x: -300, y: 40, width: 200, height: 90 } };
    const ON_PANEL: RawInputEvent =
        RawInputEvent::Button { surface: 7, at: Point { x: -290, y: 45 }, is_primary: true };

    /// Returns the seat events that a new classifier emits for one raw event.
    fn emitted(source: InputSource, event: RawInputEvent) -> Vec<SeatEvent> {
        let emitted = RefCell::new(Vec::new());
        InputClassifier::default()
            .classify(source, event, Some(PANEL), &|seat_event| emitted.borrow_mut().push(seat_event));
        emitted.into_inner()
    }

    #[test]
    fn only_the_person_s_click_can_grant_and_our_own_input_is_no_takeover() {
        let at = Point { x: 10, y: 5 };
        let key = RawInputEvent::Key { surface: 3, completes_stop_shortcut: false };
        assert_eq!(
            emitted(InputSource::Person, ON_PANEL),
            [PersonActive, PanelClicked { at, by_person: true }]
        );
        assert_eq!(
            emitted(InputSource::Program, ON_PANEL),
            [PersonActive, PanelClicked { at, by_person: false }]
        );
        assert_eq!(emitted(InputSource::Ours, ON_PANEL), [PanelClicked { at, by_person: false }]);
        assert_eq!(emitted(InputSource::Program, key), [PersonActive, PersonPressed { surface: 3 }]);
        assert_eq!(
            [emitted(InputSource::Ours, key), emitted(InputSource::Program, RawInputEvent::Motion(at))],
            [[], []]
        );
        assert_eq!(
            emitted(InputSource::Person, RawInputEvent::Key { surface: 3, completes_stop_shortcut: true })[0],
            StopShortcut
        );
    }

    #[test]
    fn the_person_drags_the_panel_until_they_let_go() {
        let mut classifier = InputClassifier::default();
        let away = RawInputEvent::Motion(Point { x: 110, y: 205 });
        let corners = [ON_PANEL, away, RawInputEvent::ButtonUp, away]
            .map(|event| classifier.classify(InputSource::Person, event, Some(PANEL), &|_| ()));
        assert_eq!(corners, [None, Some(Point { x: 100, y: 200 }), None, None]);
    }
}
