//! The life of the per-user service: it opens the host, accepts clients, and shuts down.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{Reason, Refusal};
use handrail_desktop::Platform;
use handrail_host::{DisplayOptions, Host};
use handrail_ipc::connect::{self, RETRY_DELAY, START_TIMEOUT};
use handrail_ipc::lock::ServiceLock;
use handrail_ipc::{Home, config, storage_error};
use handrail_os::local::Listener;
use handrail_remote::hub::Hub;
use handrail_remote::lender::Lending;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::call_threads::{self, Priority};
use crate::commands::Dispatcher;
use crate::given_secrets::GivenSecrets;
use crate::http::HttpServer;
use crate::log::LogThrottle;
use crate::machines::Machines;
use crate::socket;
use crate::socket_limits::SocketLimits;

/// A service that a client started ends after this long with no client and no session.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(600);
/// The time allowed for writing the replies of the calls that a shutdown cut short.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(300);

/// How a service runs. The default has no HTTP listener, and runs until `shutdown` is cancelled.
#[derive(Default)]
pub struct ServiceOptions {
    pub display: DisplayOptions,
    pub http: config::Http,
    pub secrets: GivenSecrets,
    /// Set for a service started on demand. It ends after this long with nothing to do, or when another asks it to.
    pub idle_timeout: Option<Duration>,
    /// Cancel this to shut the service down. The service itself handles no signals.
    pub shutdown: CancellationToken,
}

/// Runs a service until it is shut down or has been idle for long enough. The caller must hold the lock of `home`.
///
/// Calls `on_ready` once clients can connect, with the address of the HTTP listener if there is one.
pub async fn serve(
    home: Home,
    _lock: &ServiceLock,
    platform: Arc<dyn Platform>,
    options: ServiceOptions,
    on_ready: impl FnOnce(Option<SocketAddr>),
) -> Result<(), Refusal> {
    let ServiceOptions { display, http, secrets, idle_timeout, shutdown } = options;
    // The service cancels only this child, so the caller's token may be shared.
    let shutdown = shutdown.child_token();
    let host = Arc::new(Host::open(home.clone(), platform.clone(), display)?);
    let stop_http = CancellationToken::new();
    let _stop_http_on_return = stop_http.clone().drop_guard();
    let start_listening = || {
        let hub = Hub::open(host.clone())?;
        secrets.apply(&host, &hub)?;
        let dispatcher = Arc::new(Dispatcher {
            http: HttpServer::start(host.clone(), hub.clone(), &home, http, stop_http)?,
            machines: Machines::new(host.local.clone(), hub.clone()),
            host: host.clone(),
            hub,
            platform,
            lending: Lending::new(host.clone(), home.clone()),
            socket_limits: SocketLimits::new(),
            is_on_demand: idle_timeout.is_some(),
            shutdown: shutdown.clone(),
        });
        let listener = Listener::bind(&home.state).map_err(|error| storage_error(&home.state, &error))?;
        Ok((dispatcher, listener))
    };
    // A service that cannot start ends in order too, so that the next does not report a crash.
    let (dispatcher, listener) = start_listening().inspect_err(|_: &Refusal| host.shut_down())?;
    on_ready(dispatcher.http.address());
    tracing::info!(pid = std::process::id(), "serving");

    let clients = accept_clients(listener, &dispatcher, idle_timeout, &shutdown).await;
    let shutting_down = call_threads::start(&dispatcher.host, Priority::Urgent, move || {
        host.shut_down();
        Ok(())
    });
    // It fails only by a panic, which has been logged.
    let _ = shutting_down.await;
    let last_replies = async { tokio::join!(clients.join_all(), dispatcher.http.wait_until_idle()) };
    // The time runs out whenever a client stays connected, which is usual.
    let _ = timeout(SHUTDOWN_GRACE, last_replies).await;
    tracing::info!("stopped serving");
    Ok(())
}

/// Takes the service's lock, first asking an idle on-demand service that holds it to shut down.
///
/// Any command may have left such a service behind, such as the one that created a token for this one.
pub async fn take_over_lock(home: &Home) -> Result<ServiceLock, Refusal> {
    let deadline = Instant::now() + START_TIMEOUT;
    loop {
        match ServiceLock::acquire(home) {
            Err(refusal) if refusal.reason == Reason::DesktopBusy && Instant::now() < deadline => {
                connect::request_idle_shutdown(home).await?;
                sleep(RETRY_DELAY).await;
            }
            result => return result,
        }
    }
}

/// Accepts clients on the socket until it is time to shut down. Returns the tasks of those still connected.
async fn accept_clients(
    mut listener: Listener,
    dispatcher: &Arc<Dispatcher>,
    idle_timeout: Option<Duration>,
    shutdown: &CancellationToken,
) -> JoinSet<()> {
    let mut clients = JoinSet::new();
    let mut accept_errors = LogThrottle::default();
    let mut had_desktops = false;
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, pid)) => {
                    clients.spawn(socket::serve_client(stream, pid, dispatcher.clone()));
                }
                Err(error) => {
                    if accept_errors.allow() {
                        tracing::warn!(%error, "a client of the socket could not be accepted");
                    }
                    // Trying again at once would not mend an error such as too many open files.
                    sleep(RETRY_DELAY).await;
                }
            },
            Some(finished) = clients.join_next() => {
                // Its sessions may still be running, with no client to stop them.
                if finished.is_err() {
                    tracing::error!("the task of a socket client panicked, so the service shuts down");
                    return clients;
                }
                had_desktops = dispatcher.host.has_desktops();
            }
            () = sleep(idle_timeout.unwrap_or_default()), if idle_timeout.is_some() && clients.is_empty() => {
                let had_http_calls = dispatcher.http.take_was_used();
                let has_desktops = dispatcher.host.has_desktops();
                // A desktop that ended during this wait starts another wait.
                if !had_desktops && !has_desktops && !had_http_calls {
                    return clients;
                }
                had_desktops = has_desktops;
            }
            () = shutdown.cancelled() => return clients,
        }
    }
}
