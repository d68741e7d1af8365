//! Runs the service as this process, in a terminal or detached, with its log and its signal handling.

use std::io::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use handrail_contract::{Reason, Refusal};
use handrail_host::DisplayOptions;
use handrail_ipc::Home;
use handrail_ipc::config::Config;
use handrail_ipc::lock::ServiceLock;
use handrail_ipc::secrets::{check_given_secret, read_secret};
use handrail_os::lifetime::{self, Termination};
use handrail_server::given_secrets::GivenSecrets;
use handrail_server::log::LogFile;
use handrail_server::service::{self, IDLE_TIMEOUT, ServiceOptions};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt;
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::util::SubscriberInitExt as _;

use crate::platform::Native;

/// Runs `handrail serve`, which logs to standard error as well as to the log file.
pub async fn run_in_foreground(
    home: Home,
    display: DisplayOptions,
    flags: crate::arguments::Http,
    pools: Vec<(String, PathBuf)>,
) -> Result<ExitCode, Refusal> {
    let http = flags.merge_with(Config::load(&home.config_file)?.http);
    if http.listen.is_none() && http != Default::default() {
        return Err(Reason::InvalidRequest.because("the HTTP settings need an address: add --listen"));
    }
    let secrets = read_given_secrets(pools)?;
    lifetime::prepare_to_serve();
    let lock = service::take_over_lock(&home).await?;
    start_logging(&home, true);
    let options = ServiceOptions { display, http, secrets, ..Default::default() };
    serve_until_signal(home, &lock, options, || ()).await?;
    Ok(ExitCode::SUCCESS)
}

/// Reads the pools' secrets from their files, and the tokens' from the environment.
fn read_given_secrets(pool_files: Vec<(String, PathBuf)>) -> Result<GivenSecrets, Refusal> {
    let read_variable = |name| {
        let value = std::env::var_os(name);
        value.map(|value| check_given_secret(&value.to_string_lossy(), name)).transpose()
    };
    let mut pools = Vec::new();
    for (name, file) in pool_files {
        pools.push((name, read_secret(&file)?));
    }
    Ok(GivenSecrets {
        pools,
        admin_token: read_variable("HANDRAIL_ADMIN_TOKEN")?,
        agent_token: read_variable("HANDRAIL_AGENT_TOKEN")?,
    })
}

/// Runs the detached service that a client starts.
///
/// That client reads standard output to its end, and gets either nothing or the reason why there is no service.
pub async fn run_on_demand(home: Home) -> ExitCode {
    match try_run_on_demand(home).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(refusal) => {
            // This fails only if the client has gone.
            let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(refusal));
            ExitCode::FAILURE
        }
    }
}

/// Detaches from the terminal, takes the lock, and serves until the service is idle.
async fn try_run_on_demand(home: Home) -> Result<(), Refusal> {
    lifetime::leave_terminal();
    lifetime::prepare_to_serve();
    let lock = ServiceLock::acquire(&home)?;
    let log = start_logging(&home, false);
    // Panics and the guardians' messages go to standard error, so that becomes the log too. Without a log they are lost.
    let redirect_output = || lifetime::redirect_output(log.and_then(|log| log.duplicate_handle().ok()));
    let options = ServiceOptions { idle_timeout: Some(IDLE_TIMEOUT), ..Default::default() };
    serve_until_signal(home, &lock, options, redirect_output).await
}

/// Runs the service on the native platform. Once it is ready, a termination signal shuts it down in order.
async fn serve_until_signal(
    home: Home,
    lock: &ServiceLock,
    options: ServiceOptions,
    on_ready: impl FnOnce(),
) -> Result<(), Refusal> {
    let shutdown = options.shutdown.clone();
    let platform = Arc::new(Native::new(&home));
    let result = service::serve(home, lock, platform, options, |_http_address| {
        cancel_on_signal(shutdown);
        on_ready();
    })
    .await;
    if let Err(refusal) = &result {
        tracing::error!("the service could not start: {}", refusal.log_text());
    }
    result
}

/// Cancels `shutdown` when the process is asked to terminate.
fn cancel_on_signal(shutdown: CancellationToken) {
    let mut termination = Termination::listen();
    tokio::spawn(async move {
        termination.requested().await;
        shutdown.cancel();
    });
}

/// Sends this process's log messages to the log file, and returns that file. The caller must hold the service's lock.
///
/// If the file cannot be opened, the service runs without it.
fn start_logging(home: &Home, also_to_stderr: bool) -> Option<Arc<LogFile>> {
    let opened = LogFile::open(&home.state).map(Arc::new);
    let log = opened.as_ref().ok().cloned();
    let to_file =
        log.clone().map(|log| fmt::layer().with_writer(log).with_target(false).log_internal_errors(false));
    let mut to_stderr = None;
    if also_to_stderr {
        to_stderr =
            Some(fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false));
    }
    tracing_subscriber::registry().with(to_file).with(to_stderr).with(own_messages()).init();
    if let Err(error) = opened {
        tracing::warn!(%error, "the log file cannot be opened");
    }
    log
}

/// Sends this process's log messages to standard error. A guardian inherits that from its service.
pub fn log_to_stderr() {
    let to_stderr = fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    tracing_subscriber::registry().with(to_stderr).with(own_messages()).init();
}

/// Returns a filter that leaves out libraries' messages, because they can hold what is on a screen.
fn own_messages() -> Targets {
    Targets::new().with_target("handrail", LevelFilter::INFO)
}
