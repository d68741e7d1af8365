//! `handrail doctor --self-test` on X11.

use handrail_testkit::{CommandOutput, Instance, X11Desktop};
use serde_json::Value;

/// Runs the self-test on this desktop, and returns its report.
fn run_self_test(instance: &Instance, desktop: &X11Desktop) -> Value {
    CommandOutput::capture(
        instance.command(&["doctor", "--self-test", "--json"]).envs(desktop.environment()),
        b"",
    )
    .json()
}

#[test]
fn x11_passes_the_conformance_suite_and_no_other_window_gets_anything() {
    let instance = Instance::new(env!("CARGO_BIN_EXE_handrail"));
    let mut desktop = X11Desktop::start();
    let mut probe = desktop.open_probe();
    let keymap = desktop.x_server().keymap();
    let report = run_self_test(&instance, &desktop);
    assert_eq!(report["ok"], true, "{report:#}");
    assert_eq!(report["checks"].as_array().unwrap().last().unwrap()["name"], "Place, close");
    assert!(desktop.x_server().held_count() == 0 && desktop.x_server().keymap() == keymap);
    probe.assert_got_no_input();
}

#[test]
fn it_does_not_run_on_a_display_that_a_service_hosts() {
    let mut instance = Instance::new(env!("CARGO_BIN_EXE_handrail"));
    let desktop = X11Desktop::start();
    instance.serve_unattended(&desktop);
    let report = run_self_test(&instance, &desktop);
    assert!(report["ok"] == false && report.to_string().contains("desktop_busy"), "{report:#}");
}
