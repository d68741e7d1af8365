//! The connection between a state folder's service and its user's clients: a pipe named after that folder.

use std::io;
use std::os::windows::io::AsRawHandle as _;
use std::path::Path;
use std::time::Duration;

use sha2::{Digest as _, Sha256};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions};
use windows::Win32::Foundation::{ERROR_PIPE_BUSY, HANDLE};
use windows::Win32::Security::SECURITY_ATTRIBUTES;
use windows::Win32::System::Pipes::{GetNamedPipeClientProcessId, GetNamedPipeServerProcessId};

use super::tokens::{is_own_user, with_private_attributes};

/// A client's end of a connection to the service.
pub type ClientEnd = NamedPipeClient;
/// The service's end of a connection from a client.
pub type ServiceEnd = NamedPipeServer;

/// The service's named pipe, on which it accepts clients.
pub struct Listener {
    name: String,
    /// The instance that the next client gets.
    waiting: NamedPipeServer,
}

impl Listener {
    /// Creates the state folder's pipe. It fails if any other process has made a pipe of that name.
    pub fn bind(state: &Path) -> io::Result<Self> {
        let name = pipe_name(state)?;
        Ok(Self { waiting: create_instance(&name, true)?, name })
    }

    /// Accepts the next client, and returns its connection and its pid. It fails for another user's. It is safe to
    /// cancel.
    pub async fn accept(&mut self) -> io::Result<(ServiceEnd, i32)> {
        let connected = self.waiting.connect().await;
        let stream = std::mem::replace(&mut self.waiting, create_instance(&self.name, false)?);
        connected?;
        let mut pid = 0;
        // SAFETY: the handle is open.
        unsafe { GetNamedPipeClientProcessId(HANDLE(stream.as_raw_handle()), &mut pid)? };
        check_own_user(pid)?;
        Ok((stream, pid as i32))
    }
}

/// Connects to the state folder's service. It fails if that runs as another user.
pub async fn connect(state: &Path) -> io::Result<ClientEnd> {
    let name = pipe_name(state)?;
    let mut pid = 0;
    let stream = loop {
        match ClientOptions::new().open(&name) {
            // The service is between two clients.
            Err(busy) if busy.raw_os_error() == Some(ERROR_PIPE_BUSY.0 as i32) => {
                tokio::time::sleep(Duration::from_millis(5)).await
            }
            opened => break opened?,
        }
    };
    // SAFETY: the handle is open.
    unsafe { GetNamedPipeServerProcessId(HANDLE(stream.as_raw_handle()), &mut pid)? };
    // Any user can make a pipe of any name.
    check_own_user(pid)?;
    Ok(stream)
}

/// Fails unless the process runs as this user.
fn check_own_user(pid: u32) -> io::Result<()> {
    if is_own_user(pid as i32) { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

/// Creates an instance of the pipe, which only this user can open, and only from this machine.
fn create_instance(name: &str, is_first: bool) -> io::Result<NamedPipeServer> {
    with_private_attributes(|private| {
        let mut options = ServerOptions::new();
        options.first_pipe_instance(is_first).reject_remote_clients(true);
        // SAFETY: the attributes outlive the call.
        unsafe {
            options.create_with_security_attributes_raw(name, (private as *mut SECURITY_ATTRIBUTES).cast())
        }
    })
}

/// Returns the name of a state folder's pipe, which is made from a hash of the folder's path.
fn pipe_name(state: &Path) -> io::Result<String> {
    let digest = Sha256::digest(state.canonicalize()?.as_os_str().as_encoded_bytes());
    Ok(format!(r"\\.\pipe\handrail-{}", hex::encode(&digest[..16])))
}
