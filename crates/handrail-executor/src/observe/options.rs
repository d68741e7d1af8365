//! What an observation is to show, for each occasion on which one is taken.

use std::sync::Arc;

use handrail_contract::{ActRequest, InputOutcome, ObserveRequest, Reason, Receipt, TreeMode, limits};
use handrail_core::plan::{check_box, parse_id, required};
use handrail_core::{ElementId, ObservationId};
use handrail_desktop::{CellRange, Deadline, Layout, Rect, Result, WindowKey};

use super::cells::parse_range;
use crate::cache::ObservationRecord;
use crate::desktop::Desktop;
use crate::pacing;
use crate::ports::Lease;
use crate::settling::Settling;

/// What to observe. The default is the whole desktop's picture and the active window's visible tree.
#[derive(Clone, Default)]
pub struct ObserveOptions {
    pub(super) window: Option<WindowKey>,
    /// The part of the screen to show, if not all of the window or desktop.
    pub(super) area: Option<Rect>,
    pub(super) no_image: bool,
    pub(super) max_size: Option<u32>,
    /// The size that the picture is to fill, even if that enlarges it. It takes the place of `max_size`.
    pub(super) size_to_fill: Option<[u32; 2]>,
    pub(super) tree: TreeMode,
    /// The text to search for, in lower case.
    pub(super) find: Option<String>,
    /// The element whose whole text to read or, with a range, whose cells.
    pub(super) read: Option<(ElementId, Option<CellRange>)>,
    /// The wait for the screen to show the result of some input.
    pub(super) settling: Option<Settling>,
    /// It is for the reply to an act, so a window that has gone is replaced by the whole desktop.
    pub(super) follows_act: bool,
    /// Later points do not refer to its picture, as for a vendor's zoom.
    pub(super) is_aside: bool,
    /// The observation that was acted on. The tree may be given as a difference from its tree.
    pub(super) previous: Option<Arc<ObservationRecord>>,
}

impl ObserveOptions {
    /// Builds the options from the arguments of `computer_observe`.
    pub fn from_request(desktop: &Desktop, request: &ObserveRequest) -> Result<Self> {
        let window = desktop.window_argument(request.window.as_deref())?;
        check_max_size(request.max_size)?;
        let mut options = Self {
            window,
            no_image: request.image == Some(false),
            max_size: request.max_size,
            tree: request.tree.unwrap_or_default(),
            find: request.find.as_deref().map(str::to_lowercase),
            ..Self::default()
        };
        if options.find.is_some() && options.tree == TreeMode::None {
            return Err(Reason::InvalidRequest.because("find lists part of the tree, so tree cannot be none"));
        }
        if request.read.is_some() || request.cells.is_some() {
            let element = parse_id(required(request.read.as_deref(), "with cells, read")?, "read")?;
            options.read = Some((element, request.cells.as_deref().map(parse_range).transpose()?));
        }
        if let Some(region) = request.region {
            let previous = desktop
                .last_picture()
                .or_else(|| desktop.cache.lock().observations.last().cloned())
                .ok_or(Reason::StaleObservation)?;
            options.area = Some(region_on_screen(&previous, region)?);
            options.window = options.window.or(previous.window);
        }
        Ok(options)
    }

    /// Builds the options for the reply to an act. If the act sent anything, this waits until it has been handled.
    pub fn after_act(
        desktop: &Desktop,
        lease: &dyn Lease,
        request: &ActRequest,
        receipt: &Receipt,
    ) -> Result<Self> {
        lease.check()?;
        let previous = desktop.observation(&ObservationId(request.observation.clone()));
        let has_sent = receipt.input_outcome != InputOutcome::NotDispatched;
        let mut options = Self::following(desktop, lease, previous, has_sent)?;
        // The act has already been refused for a wrong `window` or `max_size`, and its reply still needs an observation.
        options.window = desktop.window_argument(request.window.as_deref()).unwrap_or_default();
        options.max_size = request.max_size.filter(|size| *size > 0).or(options.max_size);
        options.follows_act = true;
        options.no_image = request.image == Some(false);
        options.tree = request.tree.unwrap_or_default();
        Ok(options)
    }

    /// Builds the options for the first observation of an isolated desktop, whose application may still be drawing.
    pub fn after_start(desktop: &Desktop, deadline: &Deadline) -> Result<Self> {
        Ok(Self { settling: Some(Settling::begin(&*desktop.screen, deadline, false)?), ..Self::default() })
    }

    /// Builds the options for the picture after a vendor's calls: the whole desktop, at the size that the model knows.
    pub fn after_vendor_calls(desktop: &Desktop, lease: &dyn Lease, has_sent: bool) -> Result<Self> {
        Self::following(desktop, lease, desktop.last_picture(), has_sent)
    }

    /// Builds the options for a vendor's zoom into a region of `picture`. Later points still refer to `picture`.
    pub fn zoom(picture: Arc<ObservationRecord>, region: [f64; 4]) -> Result<Self> {
        Ok(Self {
            area: Some(region_on_screen(&picture, region)?),
            size_to_fill: Some(picture.view.size),
            tree: TreeMode::None,
            is_aside: true,
            previous: Some(picture),
            ..Self::default()
        })
    }

    /// Builds the options for reading only the pointer's position, in the pixels of `picture`.
    pub fn cursor_only(picture: Arc<ObservationRecord>) -> Self {
        Self {
            area: Some(picture.view.area),
            max_size: picture.max_size,
            no_image: true,
            tree: TreeMode::None,
            is_aside: true,
            previous: Some(picture),
            ..Self::default()
        }
    }

    /// Builds options that keep the size of the previous observation, and that settle if input was sent.
    fn following(
        desktop: &Desktop,
        lease: &dyn Lease,
        previous: Option<Arc<ObservationRecord>>,
        has_sent: bool,
    ) -> Result<Self> {
        let mut options = Self::default();
        if has_sent {
            let deadline = lease.deadline(limits::BATCH_DEFAULT);
            let shows_page = desktop.screen.layout()?.active.is_some_and(|active| desktop.shows_page(active));
            if shows_page {
                pacing::wait_for_page_reaction(desktop, &deadline);
            }
            options.settling = Some(Settling::begin(&*desktop.screen, &deadline, shows_page)?);
        }
        options.max_size = previous.as_ref().and_then(|record| record.max_size);
        options.previous = previous;
        Ok(options)
    }

    /// Returns the window to show, or `None` for the whole desktop.
    ///
    /// After an act it is the window of the observation acted on, unless that is gone or another has come forward.
    pub(super) fn window_to_show(&self, layout: &Layout) -> Option<WindowKey> {
        if !self.follows_act {
            return self.window;
        }
        let mut key = self.window;
        if key.is_none()
            && let Some(previous) = &self.previous
            && (layout.active == previous.layout.active || layout.active == previous.window)
        {
            key = previous.window;
        }
        let window = layout.window(key?)?;
        let is_off_screen = window.is_placed() && window.surface.frame.intersection(layout.screen).is_none();
        if !window.is_shown() || is_off_screen {
            return None;
        }
        key
    }

    /// Whether the tree is the window's ordinary visible one, which a later tree can be compared with.
    pub(super) fn has_plain_tree(&self) -> bool {
        self.tree == TreeMode::Visible && self.find.is_none() && self.area.is_none()
    }
}

/// Refuses a `max_size` of 0.
pub(crate) fn check_max_size(max_size: Option<u32>) -> Result<()> {
    if max_size == Some(0) {
        return Err(
            Reason::InvalidRequest.because("max_size must be 1 or more; image false leaves the picture out")
        );
    }
    Ok(())
}

/// Converts a region of an observation's picture to screen pixels.
fn region_on_screen(record: &ObservationRecord, region: [f64; 4]) -> Result<Rect> {
    Ok(record.view.box_to_screen(check_box(region, "region", record.view.size)?))
}
