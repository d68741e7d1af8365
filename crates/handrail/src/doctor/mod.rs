//! Names each missing piece and how to get it. It changes no setting and starts no service.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

use std::process::ExitCode;

use handrail_contract::Refusal;
use handrail_desktop::DisplayAddress;
use handrail_ipc::config::Config;
use handrail_ipc::connect;
use handrail_ipc::{Home, LoginEnvironment};
use handrail_sandbox::Share;
use serde::Serialize;

use crate::output::Output;
use crate::platform::Native;
use crate::show;

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    /// What was found, or what is wrong and how to mend it.
    detail: String,
}

#[derive(Default, Serialize)]
struct Report {
    ok: bool,
    checks: Vec<Check>,
    /// One command that installs every missing package.
    #[serde(skip_serializing_if = "Option::is_none")]
    install: Option<String>,
}

impl Report {
    fn add(&mut self, name: &'static str, finding: Result<String, String>) {
        self.checks.push(Check {
            name,
            ok: finding.is_ok(),
            detail: finding.unwrap_or_else(|problem| problem),
        });
    }
}

fn problem(refusal: Refusal) -> String {
    refusal.detail.unwrap_or_default()
}

pub async fn run(home: &Home, self_test: bool, output: Output) -> ExitCode {
    let mut report = Report::default();
    report.add("Configuration", configuration(home).map_err(problem));
    report.add(
        "Storage",
        handrail_host::check_storage(home).map(|()| home.state.display().to_string()).map_err(problem),
    );
    report.add("Service", service(home).await.map_err(problem));
    // Before the platform's own checks, which say whether it has passed. Back ends block, which no runtime allows.
    let findings =
        std::thread::scope(|threads| threads.spawn(|| self_test.then(|| try_own_screen(home))).join());
    native::examine(home, &mut report);
    for (name, finding) in findings.expect("the self-test does not panic").unwrap_or_default() {
        report.add(name, finding.map(String::from));
    }
    report.ok = report.checks.iter().all(|check| check.ok);
    output.print(&report, || in_words(&report));
    if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn configuration(home: &Home) -> Result<String, Refusal> {
    Share::resolve(Config::load(&home.config_file)?.isolated.share)?;
    let file = home.config_file.display();
    Ok(if home.config_file.exists() { file.to_string() } else { format!("defaults; there is no {file}") })
}

fn own_display(home: &Home) -> Option<DisplayAddress> {
    let login = LoginEnvironment::of_this_process();
    let named = Config::load(&home.config_file).ok().and_then(|config| config.attached.display);
    Some(login.address_of(named.as_ref().or(login.display.as_ref())?))
}

fn try_own_screen(home: &Home) -> Vec<(&'static str, handrail_selftest::Finding)> {
    match own_display(home) {
        Some(display) => handrail_selftest::run(&Native, home, display),
        None => vec![("Self-test", Err("it needs a display: set DISPLAY or WAYLAND_DISPLAY".into()))],
    }
}

async fn service(home: &Home) -> Result<String, Refusal> {
    let Some(greeting) = connect::running_service(home).await else {
        return Ok("not running; it starts on demand".into());
    };
    connect::check_protocol(&greeting)?;
    let upgrade =
        if greeting.replaced { ". It has been upgraded since, and the next one will be new" } else { "" };
    Ok(format!("version {} is running, pid {}{upgrade}", greeting.version, greeting.pid))
}

fn in_words(report: &Report) -> String {
    let line = |check: &Check| {
        format!("{:<8} {:<16} {}\n", if check.ok { "ok" } else { "PROBLEM" }, check.name, check.detail)
    };
    let verdict = match (&report.install, report.ok) {
        (Some(command), _) => format!("On Debian or Ubuntu, this installs what is missing:\n  {command}"),
        (None, true) => "Handrail is ready.".into(),
        (None, false) => "Mend the problems above, and run this again.".into(),
    };
    show::harmless(&format!("{}\n{verdict}", report.checks.iter().map(line).collect::<String>()))
}
