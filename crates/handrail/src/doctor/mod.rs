//! `handrail doctor`: names each missing piece and how to get it. It changes no setting and starts no service.

mod display;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;
#[cfg(target_os = "linux")]
mod own_screen;
mod report;

use std::process::ExitCode;

use handrail_contract::Refusal;
use handrail_ipc::Home;
use handrail_ipc::config::{HeldLimits, LoadedConfig};
use handrail_ipc::connect;
use handrail_ipc::wire::{Command, StableCommand};

pub use self::display::find_attached_display;
use self::report::{Report, refusal_detail};
use crate::access::call_service;
use crate::output::Output;
use crate::platform::Native;

/// Runs all the checks, with the self-test if `self_test` is set, and prints the report.
pub async fn run(home: &Home, self_test: bool, output: Output) -> ExitCode {
    let mut report = Report::new();
    report.add("Configuration", check_configuration(home).map_err(refusal_detail));
    report.add("Storage", check_storage(home).map_err(refusal_detail));
    report.add("Service", check_service(home).await.map_err(refusal_detail));
    // The self-test runs before the platform's checks, because those report whether it has passed.
    let self_test_findings = if self_test { run_self_test(home) } else { Vec::new() };
    #[cfg(target_os = "macos")]
    native::add_permission_checks(home, &mut report).await;
    native::add_platform_checks(home, &mut report);
    if has_pools(home).await {
        report.excuse("Confinement", "this hub runs no desktops of its own, and its pools need none");
    }
    for (name, finding) in self_test_findings {
        report.add(name, finding.map(String::from));
    }
    output.print(&report, || report.to_text());
    if report.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Checks that the configuration loads and that its shared folders can be used. Returns which file is in use.
fn check_configuration(home: &Home) -> Result<String, Refusal> {
    let LoadedConfig { config, warnings } = HeldLimits::open(home)?.load_config()?;
    handrail_sandbox::check_folders(&config.isolated.sandbox_access())?;
    let file = home.config_file.display();
    if !warnings.is_empty() {
        Ok(warnings.join(" "))
    } else if home.config_file.exists() {
        Ok(file.to_string())
    } else {
        Ok(format!("using the defaults, because there is no {file}"))
    }
}

/// Checks that Handrail can keep its records in the state folder. Returns the folder's path, with any warning.
fn check_storage(home: &Home) -> Result<String, Refusal> {
    Ok(match handrail_host::check_storage(home)? {
        Some(warning) => format!("{}. {warning}", home.state.display()),
        None => home.state.display().to_string(),
    })
}

/// Checks that the service, if one is running, speaks this program's protocol. Returns a description of it.
async fn check_service(home: &Home) -> Result<String, Refusal> {
    let Some(greeting) = connect::running_service(home).await else {
        return Ok("not running; it starts when a command needs it".into());
    };
    connect::check_protocol(&greeting)?;
    let mut description = format!("version {} is running, pid {}", greeting.version, greeting.pid);
    if greeting.replaced {
        description +=
            ". Handrail has been upgraded since it started, and the next service will be the new version";
    }
    Ok(description)
}

/// Whether a service is running, and is a hub with a pool.
async fn has_pools(home: &Home) -> bool {
    let greeting = connect::running_service(home).await;
    if greeting.is_none_or(|greeting| connect::check_protocol(&greeting).is_err()) {
        return false;
    }
    let status = call_service(home.clone(), Command::Stable(StableCommand::Status)).await;
    status["machines"]
        .as_array()
        .is_some_and(|machines| machines.iter().any(|machine| machine["pool"].is_object()))
}

/// Runs the self-test on the owner's screen, and returns the name and the result of each of its checks.
fn run_self_test(home: &Home) -> Vec<(&'static str, handrail_selftest::Finding)> {
    let Some(display) = find_attached_display(home) else {
        return vec![("Self-test", Err("it needs a display: set DISPLAY or WAYLAND_DISPLAY".into()))];
    };
    // The platform back ends block, which is not allowed on a thread of the async runtime.
    std::thread::scope(|scope| {
        scope.spawn(|| handrail_selftest::run(&Native::new(home), home, display)).join()
    })
    .expect("the self-test does not panic")
}
