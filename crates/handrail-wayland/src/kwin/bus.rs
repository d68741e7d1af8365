//! Blocking calls to KWin on the session bus.

use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;
use zbus::zvariant::{DynamicType, Type};

use crate::connection::{REPLY_TIMEOUT, compositor_lost};
use crate::extension::ExtensibleDesktop;

/// KWin's name on the bus.
const KWIN: &str = "org.kde.KWin";

/// A connection to the session bus on which KWin is, with a thread that serves it.
pub(crate) struct SessionBus {
    pub connection: zbus::Connection,
    pub runtime: Runtime,
    /// The unique name of KWin's own connection.
    pub kwin: String,
}

impl SessionBus {
    /// Connects to the bus. Returns `None` unless the compositor with this pid is KWin, and is on it.
    pub fn find(address: Option<&str>, compositor_pid: u32) -> Option<Arc<Self>> {
        if ExtensibleDesktop::of_compositor(compositor_pid) != Some(ExtensibleDesktop::Kde) {
            return None;
        }
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().ok()?;
        let connect = async {
            let connection = zbus::connection::Builder::address(address?).ok()?.build().await.ok()?;
            let daemon = zbus::fdo::DBusProxy::new(&connection).await.ok()?;
            let kwin = daemon.get_name_owner(KWIN.try_into().ok()?).await.ok()?.to_string();
            Some((connection, kwin))
        };
        let (connection, kwin) =
            runtime.block_on(async { tokio::time::timeout(REPLY_TIMEOUT, connect).await }).ok()??;
        Some(Arc::new(Self { connection, runtime, kwin }))
    }

    /// Calls a method of one of KWin's objects, and decodes its reply.
    pub fn call<R: DeserializeOwned + Type>(
        &self,
        path: &str,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<R> {
        let call = self.connection.call_method(Some(KWIN), path, Some(interface), method, arguments);
        let reply = self.runtime.block_on(async { tokio::time::timeout(REPLY_TIMEOUT, call).await });
        let reply = reply.map_err(|error| compositor_lost().caused_by(error))?;
        reply
            .and_then(|reply| reply.body().deserialize())
            .map_err(|error| Reason::CaptureLost.because(format!("KWin refuses {method}")).caused_by(error))
    }
}
