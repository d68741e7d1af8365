//! The private socket, through which the command line and `handrail mcp` reach the service.

use handrail_contract::{InputOutcome, Reason, SessionState};
use handrail_ipc::wire::{Command, StableCommand};
use serde_json::json;

use crate::service::TestService;
use crate::support::agent::{Agent, assert_refused_unseen, observation_id, receipt, succeeded};
use crate::support::editor::typed;
use crate::support::host::interrupt_typing;

#[test]
fn a_clients_tools_reach_the_desktop_and_status_lists_its_session() {
    let service = TestService::start();
    let started = service.owner.start_isolated();
    succeeded(service.owner.type_text(&started, "hello"));
    assert_eq!(typed(&service.platform.isolated(0)), "hello");

    let status = service.owner.run(Command::Stable(StableCommand::Status));
    assert_eq!(status["sessions"][0]["session"], json!(started.session));
    assert_eq!(status["sessions"][0]["state"], "active");
}

#[test]
fn an_act_that_cannot_be_read_is_refused_with_a_receipt() {
    let service = TestService::start();
    let started = service.owner.start_isolated();
    let actions = json!([{"action": "type", "text": "a"}, {"action": "juggle"}]);
    let arguments =
        json!({"session": started.session, "observation": observation_id(&started), "actions": actions});
    let reply = service.owner.call_tool("computer_act", arguments);

    assert_eq!(reply.reason, Some(Reason::InvalidRequest));
    assert_eq!(receipt(&reply).input_outcome, InputOutcome::NotDispatched);
    assert_eq!(typed(&service.platform.isolated(0)), "");
}

#[test]
fn stop_does_not_wait_behind_an_act_and_bars_only_the_stopped_client() {
    let service = TestService::start();
    let client = service.connect();
    let started = client.start_isolated();
    let desktop = service.platform.isolated(0);
    let stop = || drop(service.owner.run(Command::Stable(StableCommand::Stop(None))));

    assert_refused_unseen(&interrupt_typing(&client, &desktop, &started, stop), Reason::UserStopped);
    assert_eq!(typed(&desktop), "abc");
    assert_eq!(client.try_start(json!({})).reason, Some(Reason::UserStopped));
    service.owner.start_isolated();
}

#[test]
fn a_closed_connection_ends_its_typing_and_its_sessions_but_no_others() {
    let service = TestService::start();
    let client = service.connect();
    let started = client.start_isolated();
    let other = service.owner.start_isolated();
    let desktop = service.platform.isolated(0);

    let reply = interrupt_typing(&client, &desktop, &started, || client.disconnect());
    assert_eq!(reply.reason, Some(Reason::OutcomeUnknown));
    let status = service.owner.wait_for_state(&started, SessionState::Closed);
    assert_eq!(status.state_reason, Some(Reason::ControllerLost));
    assert_eq!(typed(&desktop), "abc");
    succeeded(service.owner.observe(&other));
}

#[test]
fn shutting_down_destroys_every_isolated_desktop() {
    let service = TestService::start();
    service.owner.start_isolated();
    let desktop = service.platform.isolated(0);
    drop(service);
    assert!(desktop.read(|state| state.is_gone));
}

#[test]
fn an_agents_own_stop_is_served_behind_the_most_calls_that_it_may_have_open() {
    let service = TestService::start();
    let client = service.connect();
    let started = client.start_isolated();
    let waiting = json!({"op": "status", "session": started.session, "wait_ms": 60_000});
    let (answers, first_answer) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        for _ in 0..=handrail_contract::limits::CALLS_AT_ONCE {
            scope.spawn(|| {
                answers.send(client.call_tool("computer_session", waiting.clone()).reason).unwrap()
            });
        }
        assert_eq!(first_answer.recv().unwrap(), Some(Reason::LimitExceeded));
        let stopped = client.call_tool("computer_session", json!({"op": "stop", "session": started.session}));
        assert_eq!(succeeded(stopped).state, Some(SessionState::Closed));
    });
}
