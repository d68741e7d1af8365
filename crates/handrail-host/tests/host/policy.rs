//! The owner's limits hold whatever state `config.toml` is in.

use std::fs;

use handrail_contract::{Access, Reason};
use serde_json::json;

use crate::support::agent::{Agent, succeeded};
use crate::support::host::TestHost;

/// Asserts that a start gets no full access, whether because of the policy or because the file has a mistake.
#[track_caller]
fn assert_no_full_access(host: &TestHost) {
    let reason = host.try_start(json!({"access": "full"})).reason;
    assert!(matches!(reason, Some(Reason::AccessDenied | Reason::InvalidRequest)), "{reason:?}");
}

#[test]
fn a_limit_holds_at_every_moment_of_a_save_and_over_a_restart() {
    let host = TestHost::attended();
    let file = host.home.home.config_file.clone();
    let text = "[isolated]\nwidth = 480\n\n[policy]\nblocked_urls = ['bank.example']\naccess = 'observe'\n";
    fs::write(&file, text).unwrap();
    assert_no_full_access(&host);
    for length in 0..text.len() {
        fs::write(&file, &text[..length]).unwrap();
        assert_no_full_access(&host);
    }

    fs::remove_file(&file).unwrap();
    let host = host.restart();
    assert_no_full_access(&host);
    assert_eq!(host.host.hub_sessions().last_good_policy().blocked_urls, ["bank.example"]);
}

#[test]
fn status_says_how_to_lift_a_limit_whose_line_is_gone_and_that_works() {
    let host = TestHost::attended();
    host.home.configure("[policy]\naccess = 'observe'");
    assert_no_full_access(&host);
    host.home.configure("");
    assert_no_full_access(&host);
    assert!(
        host.host.owner.status().warnings.unwrap()[0].contains("write `access = \"full\"` under [policy]")
    );

    host.home.configure("[policy]\naccess = 'full'");
    assert_eq!(host.start_isolated().access, Some(Access::Full));
    host.home.configure("");
    let host = host.restart();
    assert_eq!(host.start_isolated().access, Some(Access::Full));
    assert_eq!(host.host.owner.status().warnings, None);
}

#[test]
fn values_are_read_in_any_case_and_with_or_without_quotes() {
    let host = TestHost::attended();
    let text = "\u{feff}[isolated]\r\nwidth = \"512\"\r\nnetwork = 'FALSE'\r\n[policy]\r\naccess = \" SEMANTIC\"\r\nblocked-urls = 'a.example'";
    fs::write(&host.home.home.config_file, text).unwrap();
    let started = succeeded(host.try_start(json!({})));
    assert_eq!(started.access, Some(Access::Semantic));
    assert_eq!(started.observation.unwrap().width, 512);
    assert_eq!(host.host.hub_sessions().last_good_policy().blocked_urls, ["a.example"]);
}

#[test]
fn two_hosts_in_one_string_are_a_mistake_and_not_one_host() {
    let host = TestHost::attended();
    host.home.configure("[policy]\nblocked-urls = 'a.example, b.example'");
    assert!(host.try_start(json!({})).detail.unwrap().contains("must be a list in brackets"));
}

#[test]
fn a_limit_holds_once_the_owner_has_checked_the_status() {
    let host = TestHost::attended();
    host.home.configure("[policy]\naccess = 'observe'");
    host.host.owner.status();
    host.home.configure("");
    assert_no_full_access(&host);
}
