//! Single D-Bus calls and connections, and the names of AT-SPI's interfaces.

use std::{fmt, io};

use handrail_desktop::{Deadline, Handle, Sockets};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::Connection;
use zbus::address::transport::{Transport, UnixSocket};
use zbus::connection::Builder;
use zbus::names::OwnedErrorName;
use zbus::zvariant::{DynamicType, OwnedObjectPath, Type};

pub(crate) const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub(crate) const ACTION: &str = "org.a11y.atspi.Action";
pub(crate) const APPLICATION: &str = "org.a11y.atspi.Application";
pub(crate) const CACHE: &str = "org.a11y.atspi.Cache";
pub(crate) const COMPONENT: &str = "org.a11y.atspi.Component";
pub(crate) const DOCUMENT: &str = "org.a11y.atspi.Document";
pub(crate) const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
pub(crate) const HYPERLINK: &str = "org.a11y.atspi.Hyperlink";
pub(crate) const HYPERTEXT: &str = "org.a11y.atspi.Hypertext";
pub(crate) const PROPERTIES: &str = "org.freedesktop.DBus.Properties";
pub(crate) const SELECTION: &str = "org.a11y.atspi.Selection";
pub(crate) const TABLE: &str = "org.a11y.atspi.Table";
pub(crate) const TEXT: &str = "org.a11y.atspi.Text";
pub(crate) const VALUE: &str = "org.a11y.atspi.Value";

/// The name of the bus itself, and of its interface.
pub(crate) const BUS_DAEMON: &str = "org.freedesktop.DBus";
/// The name of the service that lists applications, and of its interface.
pub(crate) const REGISTRY: &str = "org.a11y.atspi.Registry";

/// An element as AT-SPI refers to it: its application's bus name, and its object path.
pub(crate) type ObjectRef = (String, OwnedObjectPath);

/// Converts a reference to a handle. Returns `None` for AT-SPI's null reference.
pub(crate) fn to_handle((app, path): ObjectRef) -> Option<Handle> {
    if app.is_empty() || path.ends_with("/null") {
        return None;
    }
    Some(Handle { app, path: path.to_string() })
}

/// Returns the object through which the bus itself is called.
pub(crate) fn bus_daemon() -> Handle {
    Handle { app: BUS_DAEMON.into(), path: "/org/freedesktop/DBus".into() }
}

/// Why a D-Bus call or connection failed, without the text of any error, which could quote what is on the screen.
#[derive(Debug)]
pub(crate) enum DbusError {
    /// The other side answered with the error of this name.
    Remote(OwnedErrorName),
    Io(io::ErrorKind),
    /// The address is not that of a local socket.
    UnusableAddress,
    /// The handshake failed, or a message did not have the expected form.
    Protocol,
}

impl From<zbus::Error> for DbusError {
    fn from(error: zbus::Error) -> Self {
        match error {
            zbus::Error::MethodError(name, ..) => Self::Remote(name),
            zbus::Error::InputOutput(error) => Self::Io(error.kind()),
            zbus::Error::Address(_) => Self::UnusableAddress,
            _ => Self::Protocol,
        }
    }
}

impl From<io::Error> for DbusError {
    fn from(error: io::Error) -> Self {
        Self::Io(error.kind())
    }
}

impl fmt::Display for DbusError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Remote(name) => out.write_str(name),
            Self::Io(kind) => kind.fmt(out),
            Self::UnusableAddress => out.write_str("the address is not that of a local socket"),
            Self::Protocol => out.write_str("the other side did not answer as expected"),
        }
    }
}

/// Runs `work` until it finishes. Returns `None` if the deadline passes or is revoked first.
pub(crate) async fn until_deadline<T>(deadline: &Deadline, work: impl Future<Output = T>) -> Option<T> {
    if deadline.has_expired() {
        return None;
    }
    deadline.revoked.run_until_cancelled(tokio::time::timeout_at(deadline.at.into(), work)).await?.ok()
}

/// Calls a method on `target`, and decodes the reply. It waits without a limit.
pub(crate) async fn call_method<R: DeserializeOwned + Type>(
    connection: &Connection,
    target: &Handle,
    interface: &str,
    method: &str,
    arguments: &(impl Serialize + DynamicType),
) -> Result<R, DbusError> {
    let reply =
        connection.call_method(Some(&*target.app), &*target.path, Some(interface), method, arguments).await?;
    Ok(reply.body().deserialize()?)
}

/// Connects to the message bus at this address.
pub(crate) async fn connect_to_bus(sockets: &dyn Sockets, address: &str) -> Result<Connection, DbusError> {
    Ok(open_socket(sockets, address)?.build().await?)
}

/// Connects straight to the application at this address, with no bus between.
pub(crate) async fn connect_to_peer(sockets: &dyn Sockets, address: &str) -> Result<Connection, DbusError> {
    Ok(open_socket(sockets, address)?.p2p().build().await?)
}

/// Opens the socket at a D-Bus address, and returns a builder for a connection over it.
///
/// The address comes from the desktop's programs, so only a local socket counts, and only as they would reach it.
fn open_socket(sockets: &dyn Sockets, address: &str) -> Result<Builder<'static>, DbusError> {
    let address: zbus::Address = address.parse()?;
    let Transport::Unix(unix) = address.transport() else { return Err(DbusError::UnusableAddress) };
    let stream = match unix.path() {
        UnixSocket::File(path) => sockets.connect(path)?,
        UnixSocket::Abstract(name) => sockets.connect_abstract(name.as_encoded_bytes())?,
        _ => return Err(DbusError::UnusableAddress),
    };
    stream.set_nonblocking(true)?;
    Ok(Builder::unix_stream(tokio::net::UnixStream::from_std(stream)?).user_id(sockets.user()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_application_s_error_keeps_its_name_and_loses_its_text() {
        let message = zbus::Message::method_call("/", "GetText").unwrap().build(&()).unwrap();
        let name = "org.freedesktop.DBus.Error.Failed";
        let error = zbus::Error::MethodError(name.try_into().unwrap(), Some("hunter2".into()), message);
        assert_eq!(DbusError::from(error).to_string(), name);
    }
}
