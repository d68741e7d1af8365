//! Hand-written sequences for what the bearer of a token may do.

use handrail_contract::{Access, Reason, SessionState};
use handrail_core::{NewToken, RequiredRole, Token, TokenRole};

use crate::named::{ME, run, state};
use crate::world::Bearer::{Agent, LocalAdmin, Owner, RemoteAdmin};
use crate::world::Event::*;
use crate::world::Outcome::{Done, Refused};
use crate::world::{Bearer, Client, Report, World};

const ADMIN: Bearer = LocalAdmin { watch: false };
const WATCHER: Bearer = LocalAdmin { watch: true };

/// Returns a world with two active sessions: 0 on this machine, and 1 on the joined one.
fn local_and_borrowed() -> World {
    let mut world = World::default();
    let report = LenderReports { session: 1, report: Report::Active, genuine: true };
    run(&mut world, &[Start(ME), Deliver(0), Borrow { client: ME, attached: false }, report]);
    world
}

#[test]
fn an_admin_pauses_and_stops_only_on_its_own_machines_and_an_agent_nowhere() {
    let mut world = local_and_borrowed();
    for event in
        [Pause(RemoteAdmin, Some(0)), Stop(ADMIN, Some(1)), Stop(Agent(0), None), Resume(Agent(0), Some(0))]
    {
        assert_eq!(world.step(event), Refused(Reason::AccessDenied), "{event:?}");
    }
    run(&mut world, &[Pause(ADMIN, None), Stop(RemoteAdmin, None), Resume(RemoteAdmin, None)]);
    assert_eq!(
        [0, 1].map(|session| state(&world, session).0),
        [SessionState::Paused, SessionState::Stopping]
    );
}

#[test]
fn only_a_token_for_this_machine_lets_its_stopped_clients_start_again() {
    let mut world = World::default();
    run(&mut world, &[Start(ME), Stop(Owner, None), Resume(RemoteAdmin, None)]);
    assert_eq!(world.step(Start(ME)), Refused(Reason::UserStopped));
    run(&mut world, &[Resume(ADMIN, None), Start(ME)]);
}

#[test]
fn watching_another_s_session_needs_the_right_to_watch_on_its_machine() {
    let mut world = local_and_borrowed();
    assert_eq!(world.step(Watch(Agent(1), 0)), Refused(Reason::NotFound));
    for event in [Watch(ADMIN, 0), Watch(RemoteAdmin, 0), TakeOver(ADMIN, 0), TakeOver(Agent(0), 0)] {
        assert_eq!(world.step(event), Refused(Reason::AccessDenied), "{event:?}");
    }
    assert_eq!(world.step(Watch(RemoteAdmin, 1)), Refused(Reason::UnsupportedOperation));
    run(&mut world, &[Watch(Agent(0), 0), Watch(WATCHER, 0), TakeOver(WATCHER, 0)]);
}

#[test]
fn one_person_holds_a_desktop_and_no_other_admin_hands_it_back() {
    let mut world = local_and_borrowed();
    let input = |by| TakeoverInput { by, session: 0, current: true };
    run(&mut world, &[TakeOver(Owner, 0), Resume(Owner, None), Resume(WATCHER, None), input(Owner)]);
    for event in [TakeOver(WATCHER, 0), input(WATCHER), Resume(WATCHER, Some(0))] {
        assert_eq!(world.step(event), Refused(Reason::DesktopBusy), "{event:?}");
    }
    run(&mut world, &[Resume(Owner, Some(0)), TakeOver(WATCHER, 0), input(WATCHER)]);
    assert_eq!(world.step(input(Owner)), Refused(Reason::DesktopBusy));
}

#[test]
fn revoking_a_watcher_ends_its_view_and_leaves_the_session() {
    let mut world = local_and_borrowed();
    // The invariants check that neither the old lease nor the new one is live.
    run(&mut world, &[Watch(WATCHER, 0), RevokeToken(Client { principal: 1, ..ME }), Watch(WATCHER, 0)]);
    assert_eq!(state(&world, 0).0, SessionState::Active);
}

#[test]
fn an_admin_recovers_only_its_own_session() {
    let recover = |by, session| Recover { by, session, current: true, gone: true };
    let mut world = World::default();
    run(&mut world, &[Start(ME), Start(Client { principal: 1, ..ME }), Crash]);
    assert_eq!(world.step(recover(ADMIN, 0)), Refused(Reason::AccessDenied));
    run(&mut world, &[recover(ADMIN, 1), recover(Owner, 0)]);
}

#[test]
fn a_borrowed_session_is_reconciled_only_once_its_machine_is_revoked() {
    let attest = |by| Attest { by, session: 1, gone: true, exact: true };
    let mut world = local_and_borrowed();
    run(&mut world, &[AgentStop(1), NoProof(1)]);
    assert_eq!(world.step(attest(Owner)), Refused(Reason::RecoveryUnavailable));
    run(&mut world, &[RevokeLender]);
    assert_eq!(
        world.step(Release { by: Owner, session: 1, confirmed: true }),
        Refused(Reason::RecoveryUnavailable)
    );
    assert_eq!(world.step(attest(ADMIN)), Refused(Reason::AccessDenied));
    assert_eq!(world.step(attest(RemoteAdmin)), Done);
}

#[test]
fn an_upload_needs_full_access_and_its_chunks_end_at_a_fence() {
    let mut world = local_and_borrowed();
    assert_eq!(world.step(Upload(Client { principal: 1, ..ME }, 0)), Refused(Reason::NotFound));
    run(&mut world, &[Upload(ME, 0), TransferChunk(0), Ceiling(Access::Semantic)]);
    assert_eq!(world.step(TransferChunk(0)), Refused(Reason::StaleGeneration));
    assert_eq!(world.step(Upload(ME, 0)), Refused(Reason::AccessDenied));
}

#[test]
fn no_token_passes_for_the_owner_and_only_an_admin_s_may_watch() {
    let create = |name: &str, role, watch| {
        NewToken { name: name.into(), role, machines: Vec::new(), watch, max_sessions: None }.into_token("1")
    };
    assert!(create("local", TokenRole::Admin, false).is_err());
    assert!(create("a:b", TokenRole::Agent, false).is_err());
    assert!(create("ci", TokenRole::Agent, true).is_err());
    let token = create("ci", TokenRole::Admin, true).unwrap();
    assert!(!token.is_owner() && token.reaches("local") && !token.reaches("pc"));
    assert!(Token::owner().check_role(RequiredRole::Agent).is_err());
}
