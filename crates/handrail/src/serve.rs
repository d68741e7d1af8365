//! Running the service, in a terminal or detached.

use std::fs::File;
use std::io::Write as _;
use std::process::ExitCode;
use std::sync::Arc;

use handrail_contract::Refusal;
use handrail_host::DisplayOptions;
use handrail_ipc::Home;
use handrail_ipc::config::Config;
use handrail_os::lifetime;
use handrail_server::service::{IDLE_EXIT, serve};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::util::SubscriberInitExt as _;

use crate::platform::Native;

pub async fn in_foreground(
    home: Home,
    serving: DisplayOptions,
    flags: crate::arguments::Http,
) -> Result<ExitCode, Refusal> {
    let http = flags.over(Config::load(&home.config_file)?.http);
    if http.listen.is_none() && http != Default::default() {
        return Err(handrail_contract::Reason::InvalidRequest
            .because("the HTTP settings need an address: add --listen"));
    }
    prepare();
    serve(home, Arc::new(Native), serving, &http, None, || ()).await.map(|()| ExitCode::SUCCESS)
}

/// The client that started this reads standard output to its end: nothing, or why there is no service.
pub async fn on_demand(home: Home) -> ExitCode {
    lifetime::leave_terminal();
    prepare();
    let log = home.state.join("service.log");
    let ready = || lifetime::send_output_to(File::create(log).ok());
    match serve(
        home,
        Arc::new(Native),
        DisplayOptions::default(),
        &Default::default(),
        Some(IDLE_EXIT),
        ready,
    )
    .await
    {
        Ok(()) => ExitCode::SUCCESS,
        Err(refusal) => {
            let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(refusal));
            ExitCode::FAILURE
        }
    }
}

fn prepare() {
    lifetime::prepare_to_serve();
    // Libraries' messages can hold what is on a screen.
    let own_messages = Targets::new().with_target("handrail", LevelFilter::INFO);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(own_messages).init();
}
