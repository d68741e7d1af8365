//! What a session remembers from one model response to the next.

use std::collections::VecDeque;

use handrail_contract::limits;
use handrail_core::{Digest, ObservationId};

/// A session's memory of earlier vendors' calls.
#[derive(Default)]
pub(crate) struct VendorState {
    pub drag: PendingDrag,
    /// The digests of the latest calls' ids, newest first, each with the picture that was the last when it first came.
    pictures: VecDeque<(Digest, Option<ObservationId>)>,
}

impl VendorState {
    /// Returns the picture that these calls were aimed by, and remembers it. For new calls that is the `latest` one.
    ///
    /// A refusal brings a new picture, but calls that are then posted again were still aimed by the old one.
    pub fn picture_for(&mut self, calls: &[Digest], latest: Option<ObservationId>) -> Option<ObservationId> {
        let picture = match self.pictures.iter().find(|(call, _)| calls.contains(call)) {
            Some((_, earlier)) => earlier.clone(),
            None => latest,
        };
        self.pictures.truncate(limits::PATH_POINTS);
        for call in calls {
            self.pictures.push_front((*call, picture.clone()));
        }
        picture
    }
}

/// The drag that a model believes to be under way. Nothing of it is sent until its button comes up.
#[derive(Default)]
pub(crate) struct PendingDrag {
    /// The generation of the session in which it began.
    generation: u64,
    /// Its points so far. `None` while the button is up.
    pub path: Option<Vec<[f64; 2]>>,
    /// The ids of the latest calls that only added to a path. If they are sent again, they add nothing.
    pub absorbed_calls: VecDeque<String>,
}

impl PendingDrag {
    /// Forgets the drag.
    pub fn cancel(&mut self) {
        self.path = None;
    }

    /// Forgets a drag that began in another generation than this one.
    pub fn enter_generation(&mut self, generation: u64) {
        if self.generation != generation {
            self.generation = generation;
            self.cancel();
        }
    }

    /// Returns the number of points so far, or `None` while the button is up.
    pub fn point_count(&self) -> Option<usize> {
        self.path.as_ref().map(Vec::len)
    }
}
