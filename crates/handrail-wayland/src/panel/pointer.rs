//! The pointer while it is over the panel: clicks, and dragging the panel about.

use std::sync::Arc;

use handrail_desktop::{Frame, Point, Rect, Result, SeatEvent};
use parking_lot::Mutex;
use wayland_client::WEnum;
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_pointer::{ButtonState, Event, WlPointer};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use wayland_client::protocol::wl_shm::WlShm;
use wayland_client::protocol::wl_surface::WlSurface;

use super::window::PlainWindow;
use crate::input::{LEFT_BUTTON, RIGHT_BUTTON};
use crate::link::{Link, ignore, on};
use crate::seat::Teller;
use crate::shm::Buffer;

/// In logical units. Less is a click by an unsteady hand.
const DRAG: f64 = 6.0;

pub(super) struct Hand {
    pub scale: f64,
    pub window: Option<Arc<PlainWindow>>,
    /// How far a layer was dragged, in screen pixels. Compositors differ on where a pointer is once its surface has
    /// moved, so that moves only when it is dropped.
    pub dropped: Option<Point>,
    at: [f64; 2],
    /// Where the button went down, and that event's serial.
    grip: Option<([f64; 2], u32)>,
    arrow: (WlSurface, Buffer),
    teller: Teller,
}

impl Hand {
    pub fn follow(
        link: &Link,
        compositor: &WlCompositor,
        shm: &WlShm,
        teller: Teller,
    ) -> Result<Arc<Mutex<Self>>> {
        let arrow = (compositor.create_surface(&link.queue, ignore()), Buffer::of(link, shm, &arrow())?);
        let hand = Self { scale: 1.0, window: None, dropped: None, at: [0.0; 2], grip: None, arrow, teller };
        let (hand, queue, pointer) =
            (Arc::new(Mutex::new(hand)), link.queue.clone(), Mutex::new(None::<WlPointer>));
        let for_events = hand.clone();
        let follow_devices = on(move |seat: &WlSeat, event| {
            let wl_seat::Event::Capabilities { capabilities: WEnum::Value(present) } = event else { return };
            if !present.contains(Capability::Pointer) {
                pointer.lock().take().inspect(WlPointer::release);
                return;
            }
            let (hand, own_seat) = (for_events.clone(), seat.clone());
            let hear = on(move |pointer, event| hand.lock().hear(&own_seat, pointer, event));
            pointer.lock().get_or_insert_with(|| seat.get_pointer(&queue, hear));
        });
        link.bind::<WlSeat, _>(3, follow_devices).map(|_| hand)
    }

    fn hear(&mut self, seat: &WlSeat, pointer: &WlPointer, event: Event) {
        match event {
            Event::Enter { serial, surface_x, surface_y, .. } => {
                (self.at, self.grip) = ([surface_x, surface_y], None);
                let (surface, buffer) = &self.arrow;
                pointer.set_cursor(serial, Some(surface), 0, 0);
                surface.attach(Some(&buffer.proxy), 0, 0);
                surface.damage(0, 0, i32::MAX, i32::MAX);
                surface.commit();
            }
            Event::Motion { surface_x, surface_y, .. } => {
                self.at = [surface_x, surface_y];
                if let Some((window, (_, serial))) = self.window.as_ref().zip(self.dragged()) {
                    window.toplevel._move(seat, serial);
                    self.grip = None;
                }
            }
            Event::Button {
                serial, button: LEFT_BUTTON, state: WEnum::Value(ButtonState::Pressed), ..
            } => {
                self.grip = Some((self.at, serial));
                // Whose click it is, the compositor does not say.
                self.teller.tell(SeatEvent::PanelClicked { at: self.in_pixels(self.at), by_person: false });
            }
            Event::Button { button: LEFT_BUTTON, .. } => {
                if let Some((by, _)) = self.dragged() {
                    self.dropped = Some(self.in_pixels(by));
                    self.teller.tell(SeatEvent::Changed);
                }
                self.grip = None;
            }
            Event::Button {
                serial, button: RIGHT_BUTTON, state: WEnum::Value(ButtonState::Pressed), ..
            } => {
                let [x, y] = self.at.map(|it| it as i32);
                self.window.iter().for_each(|window| window.toplevel.show_window_menu(seat, serial, x, y));
            }
            _ => {}
        }
    }

    fn dragged(&self) -> Option<([f64; 2], u32)> {
        let ([x, y], serial) = self.grip?;
        let by = [self.at[0] - x, self.at[1] - y];
        (by[0].hypot(by[1]) > DRAG).then_some((by, serial))
    }

    fn in_pixels(&self, [x, y]: [f64; 2]) -> Point {
        Point { x: (x * self.scale) as i32, y: (y * self.scale) as i32 }
    }
}

/// A surface that sets no cursor may be left with none.
fn arrow() -> Frame {
    const SIZE: i32 = 18;
    let is_inside =
        |x: i32, y: i32, by: i32| x >= by && y >= x + by && x * 5 + (y + by * 3 / 2) * 12 < SIZE * 12;
    let pixel = |index: i32| match (index % SIZE, index / SIZE) {
        (x, y) if is_inside(x, y, 1) => [255; 4],
        (x, y) if is_inside(x, y, 0) => [0, 0, 0, 255],
        _ => [0; 4],
    };
    Frame { area: Rect::new(0, 0, SIZE, SIZE), pixels: (0..SIZE * SIZE).flat_map(pixel).collect() }
}
