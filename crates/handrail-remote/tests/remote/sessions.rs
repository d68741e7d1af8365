//! A hub's agents use a lender's desktops under the same rules as local ones.

use std::{fs, thread};

use handrail_contract::{Access, Grant, Reason, SessionState, limits};
use handrail_core::TokenRole;
use handrail_ipc::wire::{Command, StableCommand};
use serde_json::json;

use crate::lender::{MACHINE, hub_and_lender, isolated_only, start_on_lender};
use crate::service::session_path;
use crate::support::agent::{Agent, assert_refused_unseen, receipt, succeeded};
use crate::support::editor::{TITLE, typed};
use crate::support::host::interrupt_typing;
use crate::support::panel::{self, ALLOW, STOP};

#[test]
fn an_act_runs_on_the_lender_and_only_once() {
    let (hub, lender) = hub_and_lender(isolated_only());
    let started = start_on_lender(&hub.owner);
    assert!(started.observation.as_ref().unwrap().image.is_some());

    assert!(!receipt(&succeeded(hub.owner.type_text(&started, "once"))).duplicate);
    assert!(receipt(&hub.owner.type_text(&started, "once")).duplicate);
    assert_eq!(hub.owner.type_text(&started, "other").reason, Some(Reason::StaleObservation));
    assert_eq!(typed(&lender.local.platform.isolated(0)), "once");
    assert_eq!(hub.platform.isolated_count(), 0);
}

#[test]
fn a_file_larger_than_one_message_crosses_the_channel_both_ways() {
    let (hub, lender) = hub_and_lender(isolated_only());
    let agent = hub.http_client("agent", TokenRole::Agent, MACHINE);
    let started = start_on_lender(&agent);
    let content = "0123456789".repeat(limits::JOIN_MESSAGE_BYTES / 8);
    let path = session_path(&started, "files/large.txt");

    assert_eq!(agent.send("PUT", &path, &content).status, 200);
    assert!(fs::read_to_string(lender.local.platform.home_folder(0).join("large.txt")).unwrap() == content);
    assert!(agent.get(&path).body == content);
}

#[test]
fn the_hubs_stop_ends_typing_at_the_lender_and_closes_on_its_proof() {
    let (hub, lender) = hub_and_lender(isolated_only());
    let started = start_on_lender(&hub.owner);
    let desktop = lender.local.platform.isolated(0);
    let stop = || drop(hub.owner.run(Command::Stable(StableCommand::Stop(None))));

    assert_refused_unseen(&interrupt_typing(&hub.owner, &desktop, &started, stop), Reason::UserStopped);
    assert_eq!(typed(&desktop), "abc");
    let status = hub.owner.wait_for_state(&started, SessionState::Closed);
    assert_eq!(status.cleanup.unwrap().complete, Some(true));
}

#[test]
fn the_lenders_stop_ends_typing_and_the_hub_cannot_lift_it() {
    let (hub, lender) = hub_and_lender(isolated_only());
    let started = start_on_lender(&hub.owner);
    let desktop = lender.local.platform.isolated(0);

    let reply = interrupt_typing(&hub.owner, &desktop, &started, || drop(lender.local.stop_all()));
    assert_refused_unseen(&reply, Reason::UserStopped);
    assert_eq!(typed(&desktop), "abc");
    assert_eq!(
        hub.owner.wait_for_state(&started, SessionState::Closed).state_reason,
        Some(Reason::UserStopped)
    );

    hub.owner.run(Command::Resume(None));
    assert_eq!(hub.owner.try_start(json!({"machine": MACHINE})).reason, Some(Reason::UserStopped));
}

#[test]
fn the_hub_cannot_resume_what_the_lenders_owner_paused() {
    let (hub, lender) = hub_and_lender(isolated_only());
    let started = start_on_lender(&hub.owner);
    lender.local.pause_all();
    hub.owner.run(Command::Resume(None));
    assert_refused_unseen(&hub.owner.observe(&started), Reason::UserPaused);
}

#[test]
fn a_lent_screen_is_seen_only_once_its_own_person_allows_it() {
    let (hub, lender) = hub_and_lender(Grant::new(Some(Access::Observe), false));
    let screen = &lender.local.screen;
    let ask_and_click = |colour| {
        thread::scope(|scope| {
            let asking =
                scope.spawn(|| hub.owner.try_start(json!({"machine": MACHINE, "desktop": "attached"})));
            panel::click(screen, colour);
            asking.join().unwrap()
        })
    };

    let denied = ask_and_click(STOP);
    assert_refused_unseen(&denied, Reason::ConsentDenied);
    hub.owner.wait_for_state(&denied, SessionState::Closed);

    let allowed = succeeded(ask_and_click(ALLOW));
    assert_eq!(allowed.observation.unwrap().windows[0].title, TITLE);
    assert!(hub.platform.owner().read(|state| state.panel.is_none()));
}
