//! Invites, what a machine may be used for, and the ways in which its membership is interrupted or ends.

use handrail_contract::{Access, Grant, Reason, ReceiptStatus, SessionState};
use handrail_core::Token;
use handrail_ipc::wire::{Command, StableCommand};
use handrail_remote::protocol::Invite;
use serde_json::json;

use crate::lender::{MACHINE, TestLender, hub_and_lender, invite, isolated_only, start_on_lender};
use crate::relay::Relay;
use crate::service::TestService;
use crate::support::agent::{Agent, session_id, succeeded};
use crate::support::editor::typed;
use crate::support::host::interrupt_typing;

/// Sets what the hub may use the lender for.
fn set_level(hub: &TestService, screen: Option<Access>, isolated: bool) {
    let command =
        Command::SetMachine { name: MACHINE.into(), changes_screen: true, screen, isolated: Some(isolated) };
    assert!(hub.owner.run(command)["reason"].is_null());
}

#[test]
fn an_invite_registers_one_machine_only() {
    let hub = TestService::start();
    let invite = invite(&hub, None);
    let lender = TestLender::new();
    lender.join(&invite, isolated_only()).unwrap();
    assert_eq!(TestLender::new().join(&invite, isolated_only()).unwrap_err().reason, Reason::Unauthorized);

    let machine = &hub.owner.run(Command::ListMachines)["machines"][1];
    assert_eq!(machine["name"], MACHINE);
    assert_eq!(machine["registration"], "registered");
    assert_eq!(machine["connected"], true);
    assert_eq!(machine["desktops"], json!(["isolated"]));
}

#[test]
fn a_lender_does_not_join_a_hub_whose_key_is_not_the_invites() {
    let hub = TestService::start();
    let mut altered: Invite = invite(&hub, None).parse().unwrap();
    altered.hub.fingerprint = invite(&TestService::start(), None).parse::<Invite>().unwrap().hub.fingerprint;

    assert!(TestLender::new().join(&altered.to_string(), isolated_only()).is_err());
    assert_eq!(hub.owner.run(Command::ListMachines)["machines"][1]["registration"], "invited");
}

#[test]
fn an_unknown_or_absent_machine_is_an_error_and_never_another_desktop() {
    let hub = TestService::start();
    assert_eq!(hub.owner.try_start(json!({"machine": MACHINE})).reason, Some(Reason::MachineUnknown));
    invite(&hub, None);
    assert_eq!(hub.owner.try_start(json!({"machine": MACHINE})).reason, Some(Reason::MachineUnavailable));
    assert_eq!(hub.platform.isolated_count(), 0);
}

#[test]
fn the_lower_of_the_hubs_level_and_the_lenders_ceiling_holds() {
    let (hub, lender) = hub_and_lender(Grant::new(Some(Access::Semantic), false));
    let ask_for_screen = |access| {
        hub.owner.try_start(json!({"machine": MACHINE, "desktop": "attached", "access": access})).reason
    };
    assert_eq!(hub.owner.try_start(json!({"machine": MACHINE})).reason, Some(Reason::AccessDenied));
    assert_eq!(ask_for_screen("full"), Some(Reason::AccessDenied));

    set_level(&hub, Some(Access::Observe), true);
    assert_eq!(ask_for_screen("semantic"), Some(Reason::AccessDenied));
    assert!(lender.local.host.owner.status().sessions.is_empty());
}

#[test]
fn a_lowered_level_ends_a_running_session_at_the_lender() {
    let (hub, lender) = hub_and_lender(isolated_only());
    let started = start_on_lender(&hub.owner);
    let desktop = lender.local.platform.isolated(0);
    let reply = interrupt_typing(&hub.owner, &desktop, &started, || set_level(&hub, None, false));

    assert_eq!(reply.reason, Some(Reason::AccessDenied));
    hub.owner.wait_for_state(&started, SessionState::Closed);
    assert_eq!(typed(&desktop), "abc");
    assert!(desktop.read(|state| state.is_gone));
}

#[test]
fn a_lost_channel_ends_typing_and_pauses_an_isolated_desktop_until_it_is_back() {
    let hub = TestService::start();
    let relay = Relay::to(&hub);
    let lender = TestLender::new();
    lender.join(&invite(&hub, Some(format!("https://{}", relay.address))), isolated_only()).unwrap();
    let started = start_on_lender(&hub.owner);
    let desktop = lender.local.platform.isolated(0);

    let reply = interrupt_typing(&hub.owner, &desktop, &started, || relay.cut());
    assert_eq!(reply.reason, Some(Reason::MachineUnavailable));
    assert_eq!(reply.receipt.unwrap().status, ReceiptStatus::Unknown);
    let status = hub.owner.wait_for_state(&started, SessionState::Paused);
    assert_eq!(status.state_reason, Some(Reason::MachineUnavailable));
    lender.wait_for_status(|status| !status.connected && status.sessions[0].state == SessionState::Paused);

    relay.restore();
    hub.owner.wait_for_state(&started, SessionState::Active);
    succeeded(hub.owner.observe(&started));
    assert_eq!(typed(&desktop), "abc");
}

#[test]
fn a_pause_at_either_end_during_a_cut_outlasts_it() {
    let hub = TestService::start();
    let relay = Relay::to(&hub);
    let lender = TestLender::new();
    lender.join(&invite(&hub, Some(format!("https://{}", relay.address))), isolated_only()).unwrap();
    let [at_hub, at_lender, unpaused] = [(); 3].map(|()| start_on_lender(&hub.owner));

    relay.cut();
    hub.owner.wait_for_state(&unpaused, SessionState::Paused);
    lender.wait_for_status(|status| !status.connected);
    hub.owner.run(Command::Stable(StableCommand::Pause(Some(session_id(&at_hub)))));
    lender.local.host.owner.pause(&Token::owner(), Some(&session_id(&at_lender))).unwrap();
    relay.restore();

    hub.owner.wait_for_state(&unpaused, SessionState::Active);
    for paused in [&at_hub, &at_lender] {
        let reply = hub.owner.observe(paused);
        assert_eq!((reply.state, reply.observation), (Some(SessionState::Paused), None));
    }
    hub.owner.run(Command::Resume(Some(session_id(&at_hub))));
    succeeded(hub.owner.observe(&at_hub));
}

#[test]
fn revoking_a_machine_ends_its_sessions_there_and_quarantines_them_on_the_hub() {
    let (hub, lender) = hub_and_lender(isolated_only());
    let started = start_on_lender(&hub.owner);
    hub.owner.run(Command::RevokeMachine(MACHINE.into()));

    lender.wait_for_status(|status| !status.registered && status.quiescent);
    assert!(lender.local.platform.isolated(0).read(|state| state.is_gone));
    assert_eq!(hub.owner.status(&started).state, Some(SessionState::Quarantined));
    assert_eq!(hub.owner.try_start(json!({"machine": MACHINE})).reason, Some(Reason::MachineUnknown));
}

#[test]
fn leaving_closes_the_sessions_with_proof_and_frees_the_name() {
    let (hub, lender) = hub_and_lender(isolated_only());
    let started = start_on_lender(&hub.owner);
    assert!(!lender.lending.leave(&lender.local.begin_call()).unwrap().registered);

    hub.owner.wait_for_state(&started, SessionState::Closed);
    assert_eq!(hub.owner.try_start(json!({"machine": MACHINE})).reason, Some(Reason::MachineUnknown));
}
