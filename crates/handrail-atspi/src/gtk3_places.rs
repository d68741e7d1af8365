//! Remembers where a GTK 3 widget is, for when GTK wrongly takes it to be scrolled away.
//!
//! GTK 3 reports a position only for a widget that it takes to be in view. To decide that, it compares the scroll offset
//! with the widget's place in its own GDK window. That is wrong inside a container that has such a window, as a revealer,
//! a stack and a list box do. So their widgets may have a position only at an offset at which they do not show. The
//! position is therefore taken at that offset, relative to the scrolled content, and used at the offset where they do.

use std::time::{Duration, Instant};

use handrail_desktop::{Handle, Point, Rect};
use parking_lot::Mutex;

/// How long a place is used. It only has to outlast the step that scrolled to it.
const LIFETIME: Duration = Duration::from_secs(4);

/// Where a widget was found within the content of a scrolling area.
#[derive(Clone)]
pub(crate) struct RememberedPlace {
    /// The widget, and then its ancestors up to but without `content`.
    pub path: Vec<Handle>,
    /// The child of the area's viewport, whose own position is always reported.
    pub content: Handle,
    /// Where the content was when the widget was at `place`.
    pub content_place: Rect,
    pub place: Rect,
}

impl RememberedPlace {
    /// Returns where the widget is, given where the content is. Returns `None` if the content has been laid out anew.
    pub fn follow(&self, content_now: Rect) -> Option<Rect> {
        let before = self.content_place;
        let shift = Point { x: content_now.x - before.x, y: content_now.y - before.y };
        (before.moved_by(shift) == content_now).then(|| self.place.moved_by(shift))
    }
}

/// The places that were found lately.
#[derive(Default)]
pub(crate) struct RememberedPlaces(Mutex<Vec<(Instant, RememberedPlace)>>);

impl RememberedPlaces {
    /// Remembers a place.
    pub fn add(&self, place: RememberedPlace) {
        let mut places = self.0.lock();
        places.retain(|(added, _)| added.elapsed() < LIFETIME);
        places.push((Instant::now(), place));
    }

    /// Returns the newest place of this widget's or, failing that, of a widget inside it.
    pub fn find(&self, widget: &Handle) -> Option<RememberedPlace> {
        let places = self.0.lock();
        let current =
            places.iter().filter(|(added, place)| added.elapsed() < LIFETIME && place.path.contains(widget));
        current.map(|(_, place)| place).max_by_key(|place| place.path[0] == *widget).cloned()
    }
}
