//! Runs Handrail's script in KWin, and exchanges requests with it. The script is in this crate's `kwin-script` folder.

use std::io::Write as _;
use std::sync::Arc;
use std::time::Duration;

use handrail_contract::Reason;
use handrail_desktop::Result;
use handrail_os::json_lines;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc, oneshot};
use zbus::message::Header;
use zbus::zvariant::OwnedValue;
use zbus::{fdo, interface};

use super::bus::SessionBus;
use crate::connection::{REPLY_TIMEOUT, compositor_lost};
use crate::windows::{CompositorScript, LayoutReport, WindowReport};

const SCRIPTING: &str = "org.kde.kwin.Scripting";
/// How long the script's call is kept waiting for a request. KWin gives a call up after 25 s.
const IDLE_TIME: Duration = Duration::from_secs(10);
/// The effects that replace the whole screen, and so hide the panel.
const FULL_SCREEN_EFFECTS: [&str; 6] =
    ["overview", "windowview", "desktopgrid", "presentwindows", "tileseditor", "cube"];

/// A request for the script, and where its reply goes.
type Request = (Value, oneshot::Sender<String>);

/// The script, which is unloaded when this is dropped.
pub(crate) struct KwinScript {
    bus: Arc<SessionBus>,
    /// The name under which it is loaded.
    name: String,
    requests: mpsc::UnboundedSender<Request>,
}

/// The object that the script calls.
struct Mailbox {
    kwin: String,
    requests: Mutex<mpsc::UnboundedReceiver<Request>>,
    /// Where the reply to the last request goes.
    awaited: Mutex<Option<oneshot::Sender<String>>>,
}

#[interface(name = "handrail.KWinScript")]
impl Mailbox {
    /// Takes the reply to the last request, and returns the next request once there is one.
    async fn exchange(&self, reply: String, #[zbus(header)] header: Header<'_>) -> fdo::Result<String> {
        if header.sender().is_none_or(|sender| **sender != *self.kwin) {
            return Err(fdo::Error::AccessDenied("only KWin may call this".into()));
        }
        if let Some(caller) = self.awaited.lock().await.take() {
            // The caller may have stopped waiting.
            let _ = caller.send(reply);
        }
        let mut requests = self.requests.lock().await;
        while let Ok(Some((request, caller))) = tokio::time::timeout(IDLE_TIME, requests.recv()).await {
            if !caller.is_closed() {
                *self.awaited.lock().await = Some(caller);
                return Ok(request.to_string());
            }
        }
        Ok(json!({"op": "wait"}).to_string())
    }
}

impl KwinScript {
    /// Loads the script into KWin, and waits until it answers.
    pub fn load(bus: Arc<SessionBus>) -> Result<Self> {
        let cannot_load =
            || Reason::PrerequisiteMissing.because("Handrail's script cannot be loaded into KWin");
        let (requests, receiver) = mpsc::unbounded_channel();
        let mailbox =
            Mailbox { kwin: bus.kwin.clone(), requests: Mutex::new(receiver), awaited: Mutex::default() };
        let serve = async { bus.connection.object_server().at("/", mailbox).await };
        bus.runtime.block_on(serve).map_err(|error| cannot_load().caused_by(error))?;

        let own_name = bus.connection.unique_name().map(ToString::to_string).unwrap_or_default();
        let mut file =
            tempfile::NamedTempFile::with_suffix(".js").map_err(|error| cannot_load().caused_by(error))?;
        let constants =
            format!("const HANDRAIL = {}, HANDRAIL_PID = {};", json!(own_name), std::process::id());
        write!(file, "{constants}\n{}", include_str!("../../kwin-script/main.js"))
            .map_err(|error| cannot_load().caused_by(error))?;
        let script = Self { name: format!("handrail{own_name}"), bus, requests };
        script.bus.call::<i32>(
            "/Scripting",
            SCRIPTING,
            "loadScript",
            &(file.path().to_string_lossy(), &script.name),
        )?;
        script.bus.call::<()>("/Scripting", SCRIPTING, "start", &())?;
        // The file must last until KWin has read it.
        script.report().map_err(|refusal| cannot_load().caused_by(refusal))?;
        Ok(script)
    }

    /// Whether the panel can be seen: no effect has replaced the screen, and no window lies over it.
    pub fn shows_panel(&self) -> Result<bool> {
        let windows = self.report()?.windows;
        let Some(index) = windows.iter().rposition(|window| window.pid == std::process::id()) else {
            return Ok(false);
        };
        let covers = |above: &WindowReport| {
            above.pid != std::process::id() && above.is_shown() && above.frame.encloses(windows[index].frame)
        };
        Ok(!windows[..index].iter().any(covers) && !self.has_full_screen_effect()?)
    }

    /// Whether an effect such as the overview has replaced the screen.
    fn has_full_screen_effect(&self) -> Result<bool> {
        let property = ("org.kde.kwin.Effects", "activeEffects");
        let active: OwnedValue =
            self.bus.call("/Effects", "org.freedesktop.DBus.Properties", "Get", &property)?;
        let active = Vec::<String>::try_from(active).map_err(|error| compositor_lost().caused_by(error))?;
        Ok(active.iter().any(|effect| FULL_SCREEN_EFFECTS.contains(&effect.as_str())))
    }

    /// Sends the script a request, and returns the text of its reply.
    fn request(&self, request: Value) -> Result<String> {
        let (sender, reply) = oneshot::channel();
        self.requests.send((request, sender)).map_err(|error| compositor_lost().caused_by(error))?;
        match self.bus.runtime.block_on(async { tokio::time::timeout(REPLY_TIMEOUT, reply).await }) {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(error)) => Err(compositor_lost().caused_by(error)),
            Err(error) => Err(compositor_lost().caused_by(error)),
        }
    }
}

impl CompositorScript for KwinScript {
    fn report(&self) -> Result<LayoutReport> {
        serde_json::from_str(&self.request(json!({"op": "layout"}))?)
            .map_err(|error| compositor_lost().caused_by(json_lines::without_content(&error)))
    }

    fn command(&self, request: Value) -> Result<()> {
        self.request(request).map(drop)
    }
}

impl Drop for KwinScript {
    fn drop(&mut self) {
        // A script that stays loaded does nothing, because its call to Handrail fails.
        let _ = self.bus.call::<bool>("/Scripting", SCRIPTING, "unloadScript", &self.name);
    }
}
