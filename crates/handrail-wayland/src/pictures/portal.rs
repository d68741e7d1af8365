//! The ScreenCast portal: the system's own consent, for one session, and the monitors that the person shares in it.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use ashpd::desktop::screencast::{CursorMode, Screencast, SelectSourcesOptions, SourceType, Stream};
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
    video: Mutex<Option<(Video, Vec<Stream>)>>,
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
            let nodes: Vec<_> = shared.streams().iter().map(Stream::pipe_wire_node_id).collect();
            let Some(video) = Video::open(remote, &nodes, &news) else { return Ok(Reason::CaptureLost) };
            *self.video.lock() = Some((video, shared.streams().to_vec()));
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
        let (shared, no_picture) =
            (self.0.video.lock(), || Reason::CaptureLost.because("the portal gives no picture"));
        let (video, streams) = shared.as_ref().ok_or_else(no_picture)?;
        streams.iter().enumerate().try_for_each(|(index, stream)| {
            let unknown = Reason::UnsupportedPlatform
                .because("the portal does not say which monitor a shared picture shows");
            let area = area_of(stream.position(), stream.size(), &monitors.places()).ok_or(unknown)?;
            video.with_picture(index, |raster| raster.paint(area, frame)).ok_or_else(no_picture)
        })
    }

    fn cursor(&self, monitors: &Arrangement) -> Option<Point> {
        let shared = self.0.video.lock();
        let (video, streams) = shared.as_ref()?;
        streams.iter().enumerate().find_map(|(index, stream)| {
            let ([across, down], area) =
                (video.cursor(index)?, area_of(stream.position(), stream.size(), &monitors.places())?);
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

/// A stream is one monitor, or on KDE all of them. A guess could put pixels where another monitor's are allowed.
fn area_of(
    position: Option<(i32, i32)>,
    size: Option<(i32, i32)>,
    monitors: &[(Rect, Rect)],
) -> Option<Rect> {
    let all = monitors.iter().copied().reduce(|all, one| (all.0.union(one.0), all.1.union(one.1)))?;
    let is_there = |(logical, _): &&(Rect, Rect)| position.is_none_or(|at| at == (logical.x, logical.y));
    let is_as_large = |(logical, area): &&(Rect, Rect)| {
        [logical, area].iter().any(|it| size == Some((it.width, it.height)))
    };
    let there: Vec<_> = monitors.iter().filter(is_there).collect();
    match (&there[..], &there.iter().copied().filter(is_as_large).collect::<Vec<_>>()[..]) {
        _ if is_there(&&all) && is_as_large(&&all) => Some(all.1),
        ([(_, area)], _) | (_, [(_, area)]) => Some(*area),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_is_placed_only_where_it_can_be_no_other_monitor() {
        let logical = [Rect::new(0, 0, 800, 600), Rect::new(800, 0, 800, 600), Rect::new(1600, 0, 400, 300)];
        let monitors = logical.map(|it| (it, it.times(2.0)));
        assert_eq!(area_of(Some((800, 0)), None, &monitors), Some(monitors[1].1));
        assert_eq!(area_of(None, Some((400, 300)), &monitors), Some(monitors[2].1));
        assert_eq!(area_of(Some((0, 0)), Some((2000, 600)), &monitors), Some(Rect::new(0, 0, 4000, 1200)));
        assert_eq!(area_of(None, Some((800, 600)), &monitors), None);
        assert_eq!(area_of(None, None, &monitors[..1]), Some(monitors[0].1));
    }
}
