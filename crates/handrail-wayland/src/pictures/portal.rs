//! The ScreenCast portal: the system's own consent, for one session, and the monitors that the person shares in it.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use ashpd::desktop::screencast::{CursorMode, Screencast, SelectSourcesOptions, SourceType};
use ashpd::desktop::{PersistMode, ResponseError};
use futures_util::StreamExt as _;
use handrail_contract::Reason;
use handrail_desktop::{Frame, Point, Rect, Result, SeatEvent};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::Pictures;
use super::pipewire::{self, Video};
use crate::outputs::Arrangement;
use crate::seat::Teller;

/// A portal that is still starting after this is given the benefit of the doubt.
const CHECKING_TIME: Duration = Duration::from_secs(2);
const FIRST_FRAME_TIME: Duration = Duration::from_secs(20);
/// A stream has no picture while its monitor changes size.
const RESIZING_TIME: Duration = Duration::from_millis(500);

pub(crate) struct Portal(Arc<Shared>);

#[derive(Default)]
struct Shared {
    asked: Notify,
    closing: Notify,
    /// With each stream's monitor, in logical units.
    video: Mutex<Option<(Video, Vec<Rect>)>>,
}

impl Portal {
    /// Opens no dialog yet.
    pub fn connect(session_bus: &str, teller: Teller) -> Result<Self> {
        pipewire::check_installed()?;
        let missing = || {
            Reason::PrerequisiteMissing.because(
                "no ScreenCast portal answers on the session bus. Install xdg-desktop-portal and your desktop's back end for it, and give the client DBUS_SESSION_BUS_ADDRESS",
            )
        };
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|_| missing())?;
        let (shared, address, (checked, check)) =
            (Arc::new(Shared::default()), session_bus.to_owned(), mpsc::channel());
        let for_thread = shared.clone();
        // The portal closes its dialog and its session when the connection goes, however this process ends.
        std::thread::spawn(move || {
            let session = async {
                let portal = find_portal(&address).await;
                let _ = checked.send(portal.is_ok());
                for_thread.asked.notified().await;
                let Ok((portal, cursor)) = portal else { return Reason::PrerequisiteMissing };
                match for_thread.share(&portal, cursor, &teller).await {
                    Ok(reason) => reason,
                    Err(ashpd::Error::Response(ResponseError::Cancelled)) => Reason::ConsentDenied,
                    Err(_) => Reason::CaptureLost,
                }
            };
            runtime.block_on(async {
                tokio::select! {
                    reason = session => teller.tell(SeatEvent::SystemEnded(reason)),
                    () = for_thread.closing.notified() => {}
                }
            });
            for_thread.video.lock().take();
        });
        let portal = Self(shared);
        if check.recv_timeout(CHECKING_TIME) == Ok(false) { Err(missing()) } else { Ok(portal) }
    }
}

async fn find_portal(address: &str) -> ashpd::Result<(Screencast, CursorMode)> {
    let portal =
        Screencast::with_connection(zbus::connection::Builder::address(address)?.build().await?).await?;
    portal.available_source_types().await?;
    let tells_cursor =
        portal.available_cursor_modes().await.is_ok_and(|modes| modes.contains(CursorMode::Metadata));
    Ok((portal, if tells_cursor { CursorMode::Metadata } else { CursorMode::Hidden }))
}

impl Shared {
    /// Gives why the sharing ended.
    async fn share(&self, portal: &Screencast, cursor: CursorMode, teller: &Teller) -> ashpd::Result<Reason> {
        let session = portal.create_session(Default::default()).await?;
        let (mut closed, mut replaced) =
            (session.receive_closed().await?, portal.receive_owner_changed().await?);
        let news = Arc::new(Notify::new());
        let streaming = async {
            let sources = SelectSourcesOptions::default()
                .set_sources(ashpd::enumflags2::BitFlags::from(SourceType::Monitor))
                .set_multiple(true)
                .set_cursor_mode(cursor)
                .set_persist_mode(PersistMode::DoNot);
            portal.select_sources(&session, sources).await?.response()?;
            let shared = portal.start(&session, None, Default::default()).await?.response()?;
            let remote = portal.open_pipe_wire_remote(&session, Default::default()).await?;
            let (mut nodes, mut areas) = (Vec::new(), Vec::new());
            for stream in shared.streams() {
                let ((x, y), (width, height)) =
                    (stream.position().unwrap_or_default(), stream.size().unwrap_or_default());
                nodes.push(stream.pipe_wire_node_id());
                areas.push(Rect::new(x, y, width, height));
            }
            let Some(video) = Video::open(remote, &nodes, &news) else { return Ok(Reason::CaptureLost) };
            *self.video.lock() = Some((video, areas));
            if timeout(FIRST_FRAME_TIME, self.wait_until_pictures(true, &news)).await.is_err() {
                return Ok(Reason::CaptureLost);
            }
            teller.tell(SeatEvent::SystemAllowed);
            // A portal whose back end has gone says nothing, and its streams only fall silent.
            loop {
                self.wait_until_pictures(false, &news).await;
                if timeout(RESIZING_TIME, self.wait_until_pictures(true, &news)).await.is_err() {
                    return Ok(Reason::UserStopped);
                }
            }
        };
        tokio::select! {
            // A dialog that was cancelled closes the session too.
            biased;
            ending = streaming => ending,
            _ = closed.next() => Ok(Reason::UserStopped),
            _ = replaced.next() => Ok(Reason::UserStopped),
        }
    }

    fn has_pictures(&self) -> bool {
        self.video.lock().as_ref().is_some_and(|(video, _)| video.has_pictures())
    }

    async fn wait_until_pictures(&self, come: bool, news: &Notify) {
        while self.has_pictures() != come {
            news.notified().await;
        }
    }
}

impl Pictures for Portal {
    fn paint(&self, monitors: &Arrangement, frame: &mut Frame) -> Result<()> {
        let painted = self.0.video.lock().as_ref().and_then(|(video, areas)| {
            let mut paint = |(index, logical)| {
                video.with_picture(index, |raster| raster.paint(area_of(logical, monitors), frame))
            };
            areas.iter().enumerate().try_for_each(&mut paint)
        });
        painted.ok_or(Reason::CaptureLost.because("the portal gives no picture"))
    }

    fn cursor(&self, monitors: &Arrangement) -> Option<Point> {
        let shared = self.0.video.lock();
        let (video, areas) = shared.as_ref()?;
        areas.iter().enumerate().find_map(|(index, logical)| {
            let ([across, down], area) = (video.cursor(index)?, area_of(logical, monitors));
            Some(Point {
                x: area.x + (across * f64::from(area.width)).round() as i32,
                y: area.y + (down * f64::from(area.height)).round() as i32,
            })
        })
    }

    fn ask(&self) -> bool {
        self.0.asked.notify_one();
        !self.0.has_pictures()
    }

    fn close(&self) {
        self.0.closing.notify_one();
    }
}

impl Drop for Portal {
    fn drop(&mut self) {
        self.close();
    }
}

/// A portal need not say where a stream's monitor is, or how large.
fn area_of(logical: &Rect, monitors: &Arrangement) -> Rect {
    let mut outputs = monitors.outputs.iter();
    let output = outputs.find(|it| (it.logical.x, it.logical.y) == (logical.x, logical.y));
    output.map_or(logical.times(monitors.scale), |output| output.area)
}
