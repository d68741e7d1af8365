//! Whoever survives releases the keys, and a release that is not measured leads to quarantine.

use std::thread;

use handrail_contract::{Cleanup, InputOutcome, Reason, Reply, Resolution, SessionState};
use handrail_core::{Attestation, RecoveryAction, Token};
use handrail_desktop::InputCode;
use handrail_fake::{FakeDesktop, GuardianStatus};
use serde_json::json;

use crate::support::agent::{Agent, receipt, session_id, succeeded};
use crate::support::editor::typed;
use crate::support::host::TestHost;

/// Takes a recovery action as the owner, in the generation of `status`. Returns the cleanup of the closed session.
fn recover(host: &TestHost, status: &Reply, action: RecoveryAction) -> Result<Cleanup, Reason> {
    let generation = status.generation.unwrap();
    let outcome = host.host.recovery.apply(&Token::owner(), &session_id(status), generation, &action);
    let session = outcome.map_err(|refusal| refusal.reason)?.sessions.remove(0);
    assert_eq!(session.state, SessionState::Closed);
    Ok(session.cleanup.unwrap())
}

/// Returns how many keys and buttons are down.
fn held_count(desktop: &FakeDesktop) -> usize {
    desktop.read(|state| state.held.len())
}

/// Asserts that a guardian to which this happens in mid-typing is replaced by one that releases the key.
#[track_caller]
fn assert_successor_releases(fault: fn(&FakeDesktop)) {
    let host = TestHost::unattended();
    let started = host.start_attached();
    host.screen.on_key(3, fault);
    let reply = host.type_text(&started, "abCdef");

    assert_eq!(typed(&host.screen), "abC");
    assert_eq!(held_count(&host.screen), 0);
    assert_eq!(
        host.screen.read(|state| state.guardians.clone()),
        [GuardianStatus::Killed, GuardianStatus::Running]
    );
    assert_eq!(reply.reason, Some(Reason::GuardianLost));
    assert_eq!(reply.state, Some(SessionState::Paused));
    assert_eq!(receipt(&reply).input_outcome, InputOutcome::ReleasedVerified);
}

#[test]
fn a_killed_guardians_keys_are_released_by_its_successor() {
    assert_successor_releases(FakeDesktop::kill_guardian);
}

#[test]
fn a_frozen_guardian_is_killed_and_its_keys_are_released() {
    assert_successor_releases(FakeDesktop::freeze_guardian);
}

#[test]
fn an_isolated_session_goes_on_after_losing_its_guardian() {
    let host = TestHost::attended();
    let started = host.start_isolated();
    let desktop = host.platform.isolated(0);
    desktop.on_key(1, FakeDesktop::kill_guardian);
    assert_eq!(host.type_text(&started, "abc").reason, Some(Reason::GuardianLost));

    succeeded(host.type_text(&host.observe(&started), "z"));
    assert_eq!(typed(&desktop), "az");
}

#[test]
fn a_key_that_stays_down_quarantines_the_display_until_it_is_released() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    host.screen.update(|state| state.faults.releases_are_ignored = true);
    assert_eq!(receipt(&host.type_text(&started, "a")).input_outcome, InputOutcome::ReleaseUnknown);
    let status = host.wait_for_state(&started, SessionState::Quarantined);
    assert_eq!(status.cleanup.unwrap().released, Some(false));
    host.screen.wait_until(|state| !state.guardians.contains(&GuardianStatus::Running));

    let host = host.restart();
    assert_eq!(host.try_start(json!({"desktop": "attached"})).reason, Some(Reason::Quarantined));
    host.start_isolated();

    host.screen.update(|state| state.faults.releases_are_ignored = false);
    let status = host.status(&started);
    assert_eq!(recover(&host, &status, RecoveryAction::Recover), Err(Reason::RecoveryUnavailable));
    assert_eq!(recover(&host, &started, RecoveryAction::Release), Err(Reason::StaleGeneration));
    assert_eq!(held_count(&host.screen), 1);

    let cleanup = recover(&host, &status, RecoveryAction::Release).unwrap();
    assert_eq!(held_count(&host.screen), 0);
    assert_eq!(cleanup.resolution, Some(Resolution::ReleaseVerified));
    host.start_attached();
}

#[test]
fn after_a_crash_release_lets_go_of_the_ledgers_keys_on_the_same_display_server_only() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    thread::scope(|scope| {
        let gate = host.screen.pause_at_key(1);
        scope.spawn(|| host.type_text(&started, "A"));
        gate.wait_until_reached();
        let someone_elses = InputCode::Key(200);
        host.screen.update(|state| state.held.push(someone_elses));

        let successor = host.successor_after_crash();
        let status = successor.status(&started);
        assert_eq!(status.state, Some(SessionState::Quarantined));

        let instance = host.screen.update(|state| state.instance.take());
        assert_eq!(recover(&successor, &status, RecoveryAction::Release), Err(Reason::RecoveryUnavailable));
        assert_eq!(held_count(&host.screen), 3);

        host.screen.update(|state| state.instance = instance);
        recover(&successor, &status, RecoveryAction::Release).unwrap();
        assert_eq!(host.screen.read(|state| state.held.clone()), [someone_elses]);
    });
}

#[test]
fn after_a_crash_a_session_whose_last_batch_was_released_is_closed() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    succeeded(host.type_text(&started, "a"));

    let status = host.successor_after_crash().status(&started);
    assert_eq!(status.state, Some(SessionState::Closed));
    assert_eq!(status.cleanup.unwrap().resolution, Some(Resolution::AbsenceVerified));
}

#[test]
fn changed_devices_quarantine_a_session_until_the_exact_sentence_is_given() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let sentence = RecoveryAction::Reconcile(Attestation::sentence(&session_id(&started)));
    assert_eq!(recover(&host, &started, sentence.clone()), Err(Reason::RecoveryUnavailable));

    host.screen.update(|state| state.devices.masters.push("stray pointer".into()));
    host.stop_all();
    let status = host.status(&started);
    assert_eq!(status.state, Some(SessionState::Quarantined));
    assert_eq!(status.state_reason, Some(Reason::UserStopped));
    assert_eq!(recover(&host, &status, RecoveryAction::Recover), Err(Reason::RecoveryUnavailable));
    let wrong_sentence = RecoveryAction::Reconcile("yes".into());
    assert_eq!(recover(&host, &status, wrong_sentence), Err(Reason::AcknowledgmentRequired));

    let cleanup = recover(&host, &status, sentence).unwrap();
    assert_eq!(cleanup.resolution, Some(Resolution::OperatorAcknowledgedUnverified));
    assert_eq!(cleanup.complete, Some(false));
    assert_eq!(cleanup.devices_unchanged, Some(false));
    host.resume_all();
    host.start_attached();
}

#[test]
fn synthetic_input_that_is_already_held_blocks_admission() {
    let host = TestHost::unattended();
    host.screen.update(|state| state.held.push(InputCode::Key(200)));
    assert_eq!(host.try_start(json!({"desktop": "attached"})).reason, Some(Reason::StrandedInput));
    assert_eq!(held_count(&host.screen), 1);
}
