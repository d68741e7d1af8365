//! Turns what an input hook or an event tap hears into a seat's events.

use crate::{Point, SeatEvent, Surface};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputSource {
    Person,
    /// Another program's, such as an on-screen keyboard. It may be a person's, so it comes first, but it grants nothing.
    Program,
    Ours,
}

/// Each `surface` is the one that got it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RawInputEvent {
    Key {
        surface: u64,
        completes_stop_shortcut: bool,
    },
    Button {
        surface: u64,
        at: Point,
        is_primary: bool,
    },
    ButtonUp,
    /// A key that comes up, or a wheel.
    Other,
    Motion(Point),
}

#[derive(Default)]
pub struct InputClassifier {
    /// Where the person holds the panel, from its corner.
    grip: Option<Point>,
}

impl InputClassifier {
    /// Gives the panel's new corner, while the person drags it.
    pub fn classify(
        &mut self,
        hand: InputSource,
        heard: RawInputEvent,
        panel: Option<Surface>,
        tell: &dyn Fn(SeatEvent),
    ) -> Option<Point> {
        // Before the takeover that its keys are, so that the session ends as stopped.
        if matches!(heard, RawInputEvent::Key { completes_stop_shortcut: true, .. }) {
            tell(SeatEvent::StopShortcut);
        }
        // Systems move the pointer by themselves when windows change.
        let comes_first = hand == InputSource::Person
            || (hand == InputSource::Program && !matches!(heard, RawInputEvent::Motion(_)));
        if comes_first {
            tell(SeatEvent::PersonActive);
        }
        match (heard, panel) {
            (RawInputEvent::Button { surface, at, is_primary: true }, Some(Surface { handle, frame }))
                if surface == handle =>
            {
                let at = Point { x: at.x - frame.x, y: at.y - frame.y };
                self.grip = Some(at).filter(|_| hand == InputSource::Person);
                tell(SeatEvent::PanelClicked { at, by_person: hand == InputSource::Person });
            }
            (RawInputEvent::Button { surface, .. } | RawInputEvent::Key { surface, .. }, _)
                if comes_first =>
            {
                tell(SeatEvent::PersonPressed { surface })
            }
            (RawInputEvent::ButtonUp, _) => self.grip = None,
            (RawInputEvent::Motion(to), _) if hand == InputSource::Person => {
                return self.grip.map(|grip| Point { x: to.x - grip.x, y: to.y - grip.y });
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

    fn told(hand: InputSource, heard: RawInputEvent) -> Vec<SeatEvent> {
        let told = RefCell::new(Vec::new());
        InputClassifier::default().classify(hand, heard, Some(PANEL), &|event| told.borrow_mut().push(event));
        told.into_inner()
    }

    #[test]
    fn only_the_person_s_click_can_grant_and_our_own_input_is_no_takeover() {
        let (at, key) =
            (Point { x: 10, y: 5 }, RawInputEvent::Key { surface: 3, completes_stop_shortcut: false });
        assert_eq!(told(InputSource::Person, ON_PANEL), [PersonActive, PanelClicked { at, by_person: true }]);
        assert_eq!(
            told(InputSource::Program, ON_PANEL),
            [PersonActive, PanelClicked { at, by_person: false }]
        );
        assert_eq!(told(InputSource::Ours, ON_PANEL), [PanelClicked { at, by_person: false }]);
        assert_eq!(told(InputSource::Program, key), [PersonActive, PersonPressed { surface: 3 }]);
        assert_eq!(
            [told(InputSource::Ours, key), told(InputSource::Program, RawInputEvent::Motion(at))],
            [[], []]
        );
        assert_eq!(
            told(InputSource::Person, RawInputEvent::Key { surface: 3, completes_stop_shortcut: true })[0],
            StopShortcut
        );
    }

    #[test]
    fn the_person_drags_the_panel_until_they_let_go() {
        let (mut classifier, away) =
            (InputClassifier::default(), RawInputEvent::Motion(Point { x: 110, y: 205 }));
        let corners = [ON_PANEL, away, RawInputEvent::ButtonUp, away]
            .map(|it| classifier.classify(InputSource::Person, it, Some(PANEL), &|_| ()));
        assert_eq!(corners, [None, Some(Point { x: 100, y: 200 }), None, None]);
    }
}
