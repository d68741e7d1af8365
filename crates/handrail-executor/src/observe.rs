//! The `computer_observe` tool, and every other observation.

use std::sync::Arc;

use base64::Engine as _;
use handrail_contract::{
    ActRequest, InputOutcome, Observation, ObserveRequest, Reason, Receipt, TreeMode, limits,
};
use handrail_core::plan::{check_box, parse_id, required};
use handrail_core::{ElementId, ObservationId};
use handrail_desktop::{CellRange, Deadline, Layout, Rect, Window, WindowKey};
use sha2::{Digest as _, Sha256};

use crate::cache::ObservationRecord;
use crate::desktop::Desktop;
use crate::ports::Lease;
use crate::reading::Reading;
use crate::settling::Settling;
use crate::{Result, read};
use handrail_os::random_id;

/// What to observe. The default is the whole desktop's picture and the active window's visible tree.
#[derive(Clone, Default)]
pub struct ObserveOptions {
    pub(crate) window: Option<WindowKey>,
    pub(crate) area: Option<Rect>,
    pub(crate) no_image: bool,
    pub(crate) max_size: Option<u32>,
    pub(crate) tree: TreeMode,
    pub(crate) find: Option<String>,
    pub(crate) read: Option<(ElementId, Option<CellRange>)>,
    /// The wait for the screen to show what came of some input.
    pub(crate) settling: Option<Settling>,
    /// `window` gives way to the whole desktop, rather than fail.
    pub(crate) follows_act: bool,
    /// A vendor's zoom, which later points do not refer to.
    pub(crate) is_aside: bool,
    /// The observation that was acted on: the tree may be a difference from it.
    pub(crate) after: Option<Arc<ObservationRecord>>,
}

pub(crate) fn check_max_size(max_size: Option<u32>) -> Result<Option<u32>> {
    match max_size {
        Some(0) => {
            Err(Reason::InvalidRequest
                .because("max_size must be 1 or more; image false leaves the picture out"))
        }
        max_size => Ok(max_size),
    }
}

impl Desktop {
    pub(crate) fn window_named(&self, id: Option<&str>) -> Result<Option<WindowKey>> {
        id.map(|id| self.cache.lock().window_key(parse_id(id, "window")?)).transpose()
    }

    pub(crate) fn window_in<'l>(&self, layout: &'l Layout, key: WindowKey) -> Result<&'l Window> {
        layout.window(key).ok_or_else(|| Reason::TargetMissing.because("the window has closed"))
    }

    fn look_for(&self, request: &ObserveRequest) -> Result<ObserveOptions> {
        let mut look = ObserveOptions {
            window: self.window_named(request.window.as_deref())?,
            no_image: request.image == Some(false),
            max_size: check_max_size(request.max_size)?,
            tree: request.tree.unwrap_or_default(),
            find: request.find.as_deref().map(str::to_lowercase),
            ..ObserveOptions::default()
        };
        if look.find.is_some() && look.tree == TreeMode::None {
            return Err(Reason::InvalidRequest.because("find lists part of the tree, so tree cannot be none"));
        }
        if request.read.is_some() || request.cells.is_some() {
            let element = parse_id(required(request.read.as_deref(), "with cells, read")?, "read")?;
            look.read = Some((element, request.cells.as_deref().map(read::parse_range).transpose()?));
        }
        if let Some(region) = request.region {
            let previous = self
                .last_picture()
                .or_else(|| self.cache.lock().observations.last().cloned())
                .ok_or(Reason::StaleObservation)?;
            look.area = Some(previous.view.box_to_screen(check_box(region, "region", previous.view.size)?));
            look.window = look.window.or(previous.window);
        }
        Ok(look)
    }

    fn observe(&self, lease: &dyn Lease, look: &ObserveOptions) -> Result<Observation> {
        let deadline = lease.deadline(limits::BATCH_DEFAULT);
        if self.observing.is_locked() {
            // Callers that queue give way to other work, such as a Stop. The thread ends with this observation.
            handrail_os::lower_thread_priority();
        }
        let _turn = self.observing.try_lock_until(deadline.at).ok_or(Reason::Timeout)?;
        lease.check()?;
        self.screen_for(lease, &deadline)?;
        let (Reading { taken, took, layout, window, view, png, tree }, settled) =
            self.read_once_settled(look, &deadline)?;
        let (elements, tree) = self.tree_text(window.or(layout.active), tree, look, view);
        let mut observation = Observation::default();
        if let Some(read) = look.read {
            self.read(&layout, read, &deadline, &mut observation)?;
        }
        observation.id = random_id("o", 8);
        [observation.width, observation.height] = view.size;
        (observation.settled, observation.cursor) = (settled, layout.cursor.map(|at| view.to_picture(at)));
        observation.windows = self.summaries(&layout, view);
        observation.window = window.map(|key| self.cache.lock().window_id(key).to_string());
        observation.sha256 = png.as_ref().map(|png| hex::encode(Sha256::digest(png)));
        observation.image = png.as_ref().map(|png| base64::engine::general_purpose::STANDARD.encode(png));

        let id = ObservationId(observation.id.clone());
        let mut observed = ObservationRecord {
            id,
            taken,
            took,
            layout,
            view,
            window,
            max_size: look.max_size,
            elements,
            tree,
            is_picture: png.is_some() && !look.is_aside,
        };
        let is_plain = look.tree == TreeMode::Visible && look.find.is_none() && look.area.is_none();
        let earlier = look.after.as_ref().filter(|it| is_plain && it.tree_window() == observed.tree_window());
        observation.tree = observed.tree.as_ref().map(|tree| {
            match earlier.and_then(|it| Some((it.tree.as_ref()?, &it.id))) {
                Some((earlier_tree, earlier_id)) => tree.render_or_diff(earlier_tree, &earlier_id.0),
                None => tree.whole(),
            }
        });
        observed.tree.take_if(|_| !is_plain);
        // Again, since the screen may have changed while it was read.
        self.screen_for(lease, &deadline)?;
        let id = observed.id.clone();
        self.deliver(lease, observed, look.after.as_ref().map(|earlier| &earlier.id))?;
        if let Some(png) = png {
            lease.keep_evidence(&id, &png);
        }
        Ok(observation)
    }

    /// The lease is checked once more here, so that no frame leaves after a Stop.
    fn deliver(
        &self,
        lease: &dyn Lease,
        observed: ObservationRecord,
        keeping: Option<&ObservationId>,
    ) -> Result<()> {
        let mut cache = self.cache.lock();
        let spendable = lease.deliver(&observed.id, keeping)?;
        cache.observations.retain(|kept| spendable.contains(&kept.id));
        cache.forget_closed_windows(&observed.layout);
        cache.observations.push(Arc::new(observed));
        Ok(())
    }
}

impl Desktop {
    pub(crate) fn begin_settling(
        &self,
        lease: &dyn Lease,
        acted_on: Option<&ObservationRecord>,
    ) -> Result<Settling> {
        let shows_page = acted_on.is_some_and(|earlier| earlier.elements.iter().any(|it| it.url.is_some()));
        Settling::begin(&*self.screen, &lease.deadline(limits::BATCH_DEFAULT), shows_page)
    }

    /// Keeps the window and size of the observation acted on, unless that window is gone or another came forward.
    fn look_after(
        &self,
        lease: &dyn Lease,
        request: &ActRequest,
        receipt: &Receipt,
    ) -> Result<ObserveOptions> {
        lease.check()?;
        let has_sent = receipt.input_outcome != InputOutcome::NotDispatched;
        let after = self.cache.lock().observed(&ObservationId(request.observation.clone()));
        Ok(ObserveOptions {
            window: self.window_named(request.window.as_deref()).unwrap_or_default(),
            follows_act: true,
            no_image: request.image == Some(false),
            max_size: request
                .max_size
                .filter(|size| *size > 0)
                .or(after.as_ref().and_then(|earlier| earlier.max_size)),
            tree: request.tree.unwrap_or_default(),
            settling: has_sent.then(|| self.begin_settling(lease, after.as_deref())).transpose()?,
            after,
            ..ObserveOptions::default()
        })
    }
}

/// Takes one observation, and delivers it if the lease still stands.
pub fn observe(desktop: &Desktop, lease: &dyn Lease, options: &ObserveOptions) -> Result<Observation> {
    desktop.observe(lease, options)
}

impl ObserveOptions {
    /// Reads the arguments of `computer_observe`.
    pub fn from_request(desktop: &Desktop, request: &ObserveRequest) -> Result<Self> {
        desktop.look_for(request)
    }

    /// For the observation in the reply to an act. If the act sent anything, this waits until the application has handled it.
    pub fn after_act(
        desktop: &Desktop,
        lease: &dyn Lease,
        request: &ActRequest,
        receipt: &Receipt,
    ) -> Result<Self> {
        desktop.look_after(lease, request, receipt)
    }

    /// For the first observation of an isolated desktop, whose application may still be drawing.
    pub fn after_start(desktop: &Desktop, deadline: &Deadline) -> Result<Self> {
        Ok(Self { settling: Some(Settling::begin(&*desktop.screen, deadline, false)?), ..Self::default() })
    }

    /// For the picture after a vendor's calls: the whole desktop, at the size that the model knows.
    pub fn after_vendor_calls(desktop: &Desktop, lease: &dyn Lease, has_sent: bool) -> Result<Self> {
        let after = desktop.last_picture();
        let settling = has_sent.then(|| desktop.begin_settling(lease, after.as_deref())).transpose()?;
        let max_size = after.as_ref().and_then(|earlier| earlier.max_size);
        Ok(Self { max_size, settling, after, ..Self::default() })
    }

    /// For a vendor's zoom into a region of `picture`. Later points still refer to `picture`.
    pub fn zoom(picture: Arc<ObservationRecord>, region: [f64; 4]) -> Result<Self> {
        let area = picture.view.box_to_screen(check_box(region, "region", picture.view.size)?);
        Ok(Self {
            area: Some(area),
            tree: TreeMode::None,
            is_aside: true,
            after: Some(picture),
            ..Self::default()
        })
    }

    /// For reading only the pointer's position, in the pixels of `picture`.
    pub fn cursor_only(picture: Arc<ObservationRecord>) -> Self {
        Self {
            area: Some(picture.view.area),
            max_size: picture.max_size,
            no_image: true,
            tree: TreeMode::None,
            is_aside: true,
            after: Some(picture),
            ..Self::default()
        }
    }
}
