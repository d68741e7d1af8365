//! Captures the screen through the ScreenCast portal.
//!
//! The system asks for its own consent, for one session, and the person chooses which monitors to share in it.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use ashpd::desktop::screencast::{CursorMode, Screencast, SelectSourcesOptions, SourceType, Stream};
use ashpd::desktop::{PersistMode, ResponseError, Session};
use futures_util::StreamExt as _;
use handrail_contract::{Reason, Refusal};
use handrail_desktop::{Frame, Point, Rect, Result, SeatEvent};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::pipewire::{self, VideoStreams};
use super::source::CaptureSource;
use crate::outputs::MonitorLayout;
use crate::seat_events::SeatEventSender;

/// How long to wait to learn whether there is a portal. One that is still starting after this is assumed to work.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);
/// How long to wait for the first picture. Each further attempt waits that much longer.
const FIRST_FRAME_TIME: Duration = Duration::from_secs(2);
const FIRST_FRAME_ATTEMPTS: u32 = 4;
/// How long a stream may be without a picture, as it is while its monitor changes size.
const RESIZE_TIMEOUT: Duration = Duration::from_millis(500);

/// The capture source for compositors without screencopy. A background thread runs its screen-sharing session.
pub(crate) struct Portal(Arc<PortalState>);

/// The state that a [`Portal`] shares with its background thread.
#[derive(Default)]
struct PortalState {
    dialog_requested: Notify,
    close_requested: Notify,
    /// The video, and the portal's description of each of its streams, once the person has shared them.
    video: Mutex<Option<(VideoStreams, Vec<Stream>)>>,
}

impl Portal {
    /// Checks that PipeWire and the portal are there, and starts the background thread. It opens no dialog yet.
    pub fn connect(session_bus: &str, events: SeatEventSender) -> Result<Self> {
        pipewire::check_installed()?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| portal_missing().caused_by(error))?;
        let portal = Self(Arc::default());
        let state = portal.0.clone();
        let session_bus = session_bus.to_owned();
        let (lookup_sender, lookup) = mpsc::channel();
        // The portal closes its dialog and its session when the connection goes, however this process ends.
        std::thread::spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    reason = state.run(&session_bus, &lookup_sender, &events) => {
                        events.send(SeatEvent::SystemEnded(reason));
                    }
                    () = state.close_requested.notified() => {}
                }
            });
            state.video.lock().take();
        });
        match lookup.recv_timeout(LOOKUP_TIMEOUT) {
            Ok(Err(refusal)) => Err(refusal),
            Ok(Ok(())) | Err(_) => Ok(portal),
        }
    }
}

/// Returns the refusal for a session bus that has no ScreenCast portal.
fn portal_missing() -> Refusal {
    Reason::PrerequisiteMissing.because(
        "no ScreenCast portal answers on the session bus. Install xdg-desktop-portal and your desktop's back end for it, and give the client DBUS_SESSION_BUS_ADDRESS",
    )
}

/// Connects to the portal, and chooses the cursor mode that reports the pointer's position, if it has that.
async fn find_portal(session_bus: &str) -> ashpd::Result<(Screencast, CursorMode)> {
    let bus = zbus::connection::Builder::address(session_bus)?.build().await?;
    let portal = Screencast::with_connection(bus).await?;
    portal.available_source_types().await?;
    let reports_cursor =
        portal.available_cursor_modes().await.is_ok_and(|modes| modes.contains(CursorMode::Metadata));
    Ok((portal, if reports_cursor { CursorMode::Metadata } else { CursorMode::Hidden }))
}

impl PortalState {
    /// Finds the portal, waits until the dialog is requested, and shares the screen. Returns why the sharing ended.
    ///
    /// `lookup` is sent whether the portal was found.
    async fn run(
        &self,
        session_bus: &str,
        lookup: &mpsc::Sender<Result<()>>,
        events: &SeatEventSender,
    ) -> Reason {
        let found = find_portal(session_bus).await.map_err(|error| portal_missing().caused_by(error));
        // If `connect` has stopped waiting, a failure is reported below, when the dialog is requested.
        let _ = lookup.send(found.as_ref().map(drop).map_err(Refusal::clone));
        self.dialog_requested.notified().await;
        let (portal, cursor_mode) = match found {
            Ok(found) => found,
            Err(refusal) => {
                tracing::warn!("the screen cannot be shared: {}", refusal.log_text());
                return Reason::PrerequisiteMissing;
            }
        };
        match self.run_session(&portal, cursor_mode, events).await {
            Ok(reason) => reason,
            Err(ashpd::Error::Response(ResponseError::Cancelled)) => Reason::ConsentDenied,
            Err(error) => {
                tracing::warn!("the ScreenCast portal failed: {error}");
                Reason::CaptureLost
            }
        }
    }

    /// Streams in a new portal session until the streams end, it is closed, or the portal goes. Returns why it ended.
    async fn run_session(
        &self,
        portal: &Screencast,
        cursor_mode: CursorMode,
        events: &SeatEventSender,
    ) -> ashpd::Result<Reason> {
        let session = portal.create_session(Default::default()).await?;
        let mut closed = session.receive_closed().await?;
        let mut replaced = portal.receive_owner_changed().await?;
        tokio::select! {
            // Cancelling the dialog closes the session too, and must not be taken for a Stop.
            biased;
            ending = self.stream(portal, &session, cursor_mode, events) => ending,
            _ = closed.next() => Ok(Reason::UserStopped),
            _ = replaced.next() => Ok(Reason::UserStopped),
        }
    }

    /// Opens the dialog, and receives the monitors that the person shares until their pictures stop. Returns why.
    async fn stream(
        &self,
        portal: &Screencast,
        session: &Session<Screencast>,
        cursor_mode: CursorMode,
        events: &SeatEventSender,
    ) -> ashpd::Result<Reason> {
        let sources = SelectSourcesOptions::default()
            .set_sources(ashpd::enumflags2::BitFlags::from(SourceType::Monitor))
            .set_multiple(true)
            .set_cursor_mode(cursor_mode)
            .set_persist_mode(PersistMode::DoNot);
        portal.select_sources(session, sources).await?.response()?;
        let shared = portal.start(session, None, Default::default()).await?.response()?;
        let nodes: Vec<_> = shared.streams().iter().map(Stream::pipe_wire_node_id).collect();
        let changed = Arc::new(Notify::new());
        // Mutter drops a frame for which it has no buffer yet, and sends no other until something is drawn. A stream
        // that starts again is drawn afresh.
        for attempt in 1..=FIRST_FRAME_ATTEMPTS {
            self.video.lock().take();
            let remote = portal.open_pipe_wire_remote(session, Default::default()).await?;
            match VideoStreams::open(remote, &nodes, &changed) {
                Ok(video) => *self.video.lock() = Some((video, shared.streams().to_vec())),
                Err(error) => {
                    tracing::warn!("PipeWire cannot open the shared streams: {error}");
                    return Ok(Reason::CaptureLost);
                }
            }
            if timeout(FIRST_FRAME_TIME * attempt, self.wait_for_pictures(&changed)).await.is_ok() {
                break;
            }
            tracing::info!("the shared streams gave no first picture in attempt {attempt}");
        }
        if !self.has_pictures() {
            return Ok(Reason::CaptureLost);
        }
        events.send(SeatEvent::SystemAllowed);
        // A portal whose back end has gone reports nothing. Its streams only stop.
        loop {
            while self.has_pictures() {
                changed.notified().await;
            }
            if timeout(RESIZE_TIMEOUT, self.wait_for_pictures(&changed)).await.is_err() {
                return Ok(Reason::UserStopped);
            }
        }
    }

    /// Whether the screen is being shared, and every stream has a picture.
    fn has_pictures(&self) -> bool {
        self.video.lock().as_ref().is_some_and(|(video, _)| video.has_pictures())
    }

    /// Waits until every stream has a picture.
    async fn wait_for_pictures(&self, changed: &Notify) {
        while !self.has_pictures() {
            changed.notified().await;
        }
    }
}

impl CaptureSource for Portal {
    fn capture_into(&self, monitors: &MonitorLayout, frame: &mut Frame) -> Result<()> {
        let no_picture = || Reason::CaptureLost.because("the portal gives no picture");
        let shared = self.0.video.lock();
        let (video, streams) = shared.as_ref().ok_or_else(no_picture)?;
        let areas = monitors.logical_and_pixel_areas();
        for (index, stream) in streams.iter().enumerate() {
            let Some(area) = locate_stream(stream.position(), stream.size(), &areas) else {
                return Err(Reason::UnsupportedPlatform
                    .because("the portal does not say which monitor a shared picture shows"));
            };
            video.with_picture(index, |raster| raster.paint(area, frame)).ok_or_else(no_picture)?;
        }
        Ok(())
    }

    fn cursor(&self, monitors: &MonitorLayout) -> Option<Point> {
        let shared = self.0.video.lock();
        let (video, streams) = shared.as_ref()?;
        streams.iter().enumerate().find_map(|(index, stream)| {
            let [x_fraction, y_fraction] = video.cursor(index)?;
            let area = locate_stream(stream.position(), stream.size(), &monitors.logical_and_pixel_areas())?;
            Some(Point {
                x: area.x + (x_fraction * f64::from(area.width)).round() as i32,
                y: area.y + (y_fraction * f64::from(area.height)).round() as i32,
            })
        })
    }

    fn request_permission(&self) -> bool {
        self.0.dialog_requested.notify_one();
        !self.0.has_pictures()
    }

    fn close(&self) {
        self.0.close_requested.notify_one();
    }
}

impl Drop for Portal {
    fn drop(&mut self) {
        self.close();
    }
}

/// Returns the area of the screen that a stream shows, or `None` if that is ambiguous.
///
/// A stream is one monitor, or on KDE all of them. A guess could put pixels where another monitor's are allowed.
/// `monitors` holds each monitor's area in logical units and in pixels.
fn locate_stream(
    position: Option<(i32, i32)>,
    size: Option<(i32, i32)>,
    monitors: &[(Rect, Rect)],
) -> Option<Rect> {
    let matches_position =
        |(logical, _): &(Rect, Rect)| position.is_none_or(|at| at == (logical.x, logical.y));
    let matches_size = |(logical, pixels): &(Rect, Rect)| {
        size == Some((logical.width, logical.height)) || size == Some((pixels.width, pixels.height))
    };
    let whole_screen =
        monitors.iter().copied().reduce(|all, one| (all.0.union(one.0), all.1.union(one.1)))?;
    if matches_position(&whole_screen) && matches_size(&whole_screen) {
        return Some(whole_screen.1);
    }
    let mut candidates: Vec<_> = monitors.iter().copied().filter(matches_position).collect();
    if candidates.len() > 1 {
        candidates.retain(matches_size);
    }
    match candidates[..] {
        [(_, pixels)] => Some(pixels),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_is_placed_only_where_it_can_be_no_other_monitor() {
        let logical = [Rect::new(0, 0, 800, 600), Rect::new(800, 0, 800, 600), Rect::new(1600, 0, 400, 300)];
        let monitors = logical.map(|area| (area, area.scaled(2.0)));
        assert_eq!(locate_stream(Some((800, 0)), None, &monitors), Some(monitors[1].1));
        assert_eq!(locate_stream(None, Some((400, 300)), &monitors), Some(monitors[2].1));
        assert_eq!(
            locate_stream(Some((0, 0)), Some((2000, 600)), &monitors),
            Some(Rect::new(0, 0, 4000, 1200))
        );
        assert_eq!(locate_stream(None, Some((800, 600)), &monitors), None);
        assert_eq!(locate_stream(None, None, &monitors[..1]), Some(monitors[0].1));
    }
}
