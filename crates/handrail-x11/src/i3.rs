//! Placing a window under i3, which ignores the usual request for a window that is tiled.

use std::io::{self, Read as _, Write as _};
use std::os::unix::net::UnixStream;

use handrail_contract::Reason;
use handrail_desktop::{Rect, Result, Window};

use crate::display::{Display, REPLY_TIMEOUT, reply_text};

/// The bytes that start every message of i3's IPC.
const MAGIC: &[u8] = b"i3-ipc";
/// The type of the message that runs a command.
const RUN_COMMAND: u32 = 0;

/// Makes a window float, and fill `frame`. Returns false if the window manager is not i3.
pub(crate) fn place(display: &Display, window: &Window, frame: Rect) -> Result<bool> {
    if display.window_manager_name()? != "i3" {
        return Ok(false);
    }
    let socket = reply_text(display.property(display.root, display.atoms.I3_SOCKET_PATH))?;
    let Rect { x, y, width, height } = frame;
    let command = format!(
        "[id={}] fullscreen disable, floating enable, resize set {width} px {height} px, move absolute position {x} px {y} px",
        window.key.handle
    );
    run_command(&socket, &command).map_err(|error| {
        Reason::UnsupportedOperation.because("i3 does not answer on its socket").caused_by(error)
    })?;
    Ok(true)
}

/// Runs one command, and waits for the start of its reply. The next layout shows the result.
fn run_command(socket: &str, command: &str) -> io::Result<()> {
    let mut stream = UnixStream::connect(socket)?;
    stream.set_read_timeout(Some(REPLY_TIMEOUT))?;
    let header = [command.len() as u32, RUN_COMMAND].map(u32::to_ne_bytes);
    stream.write_all(&[MAGIC, header.as_flattened(), command.as_bytes()].concat())?;
    stream.read_exact(&mut [0; MAGIC.len()])
}
