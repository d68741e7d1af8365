//! The `computer_observe` tool, and every other observation.

use std::sync::Arc;

use base64::Engine as _;
use handrail_contract::{Observation, ObserveRequest, Reason, Reply, TreeMode, limits};
use handrail_core::plan::{check_box, parse_id, required};
use handrail_core::{ElementId, ObservationId, SessionId};
use handrail_desktop::{CellRange, Layout, Rect, Window, WindowKey};
use sha2::{Digest as _, Sha256};

use crate::cache::ObservationRecord;
use crate::call::Lease;
use crate::desktop::Desktop;
use crate::reading::Reading;
use crate::settling::Settling;
use crate::{Call, Host, Result, read};
use handrail_os::random_id;

/// What to observe. The default is the whole desktop's picture and the active window's visible tree.
#[derive(Clone, Default)]
pub(crate) struct ObserveOptions {
    pub window: Option<WindowKey>,
    pub area: Option<Rect>,
    pub no_image: bool,
    pub max_size: Option<u32>,
    pub tree: TreeMode,
    pub find: Option<String>,
    pub read: Option<(ElementId, Option<CellRange>)>,
    /// The wait for the screen to show what came of some input.
    pub settling: Option<Settling>,
    /// `window` gives way to the whole desktop, rather than fail.
    pub follows_act: bool,
    /// A vendor's zoom, which later points do not refer to.
    pub is_aside: bool,
    /// The observation that was acted on: the tree may be a difference from it.
    pub after: Option<Arc<ObservationRecord>>,
}

impl Host {
    pub fn observe(&self, call: &Call, request: &ObserveRequest) -> Reply {
        let session = SessionId(request.session.clone());
        let observation = self.lease_to_read(call, &session).and_then(|lease| {
            let desktop = lease.desktop()?;
            desktop.observe(&lease, &desktop.look_for(request)?).map_err(|refusal| lease.explain(refusal))
        });
        let mut reply = Reply::default();
        match observation {
            Ok(observation) => reply.observation = Some(observation),
            Err(refusal) => reply.fail(refusal),
        }
        self.with_state(call, Some(&session), reply)
    }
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
    pub fn window_named(&self, id: Option<&str>) -> Result<Option<WindowKey>> {
        id.map(|id| self.cache.lock().window_key(parse_id(id, "window")?)).transpose()
    }

    pub fn window_in<'l>(&self, layout: &'l Layout, key: WindowKey) -> Result<&'l Window> {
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

    pub fn observe(&self, lease: &Lease, look: &ObserveOptions) -> Result<Observation> {
        let deadline = lease.deadline(limits::BATCH_DEFAULT);
        if self.observing.is_locked() {
            // Callers that queue give way to other work, such as a Stop. The thread ends with this observation.
            handrail_os::yield_to_other_threads();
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
                Some((earlier_tree, earlier_id)) => tree.shortest(earlier_tree, &earlier_id.0),
                None => tree.whole(),
            }
        });
        observed.tree.take_if(|_| !is_plain);
        // Again, since the screen may have changed while it was read.
        self.screen_for(lease, &deadline)?;
        let id = observed.id.clone();
        self.deliver(lease, observed, look.after.as_ref().map(|earlier| &earlier.id))?;
        if let Some(png) = png {
            let retention = crate::storage::retention(&lease.coordinator.config.lock());
            // Evidence is a separate gate: a full disk costs the picture, not the observation.
            let _ = lease.coordinator.evidence.lock().keep(&lease.session, &id, &png, retention);
        }
        Ok(observation)
    }

    /// The lease is checked once more here, so that no frame leaves after a Stop.
    fn deliver(
        &self,
        lease: &Lease,
        observed: ObservationRecord,
        keeping: Option<&ObservationId>,
    ) -> Result<()> {
        let mut cache = self.cache.lock();
        lease.decide(|rules, now| {
            rules.handle_delivery(now, lease.id, observed.id.clone(), keeping)?;
            cache.observations.retain(|kept| rules.is_spendable(&lease.session, &kept.id));
            Result::Ok(())
        })?;
        cache.forget_closed_windows(&observed.layout);
        cache.observations.push(Arc::new(observed));
        Ok(())
    }
}
