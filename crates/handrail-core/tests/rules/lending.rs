//! The rules of both ends of the join channel, under seeded random events.

use std::time::Duration;

use handrail_contract::{
    Access, ActRequest, Action, ActionKind, Cleanup, DesktopKind, Grant, Reason, SessionState, limits,
};
use handrail_core::{
    Caller, ConsentAnswer, HubEvent, Lender, LenderEvent, ObservationId, Origin, Principal, Rules, SessionId,
    SessionRecord, borrowed_access,
};
use proptest::prelude::*;

const LEVELS: [Option<Access>; 4] = [None, Some(Access::Observe), Some(Access::Semantic), Some(Access::Full)];

/// Generates events, each as its kind and a number that varies it.
fn events(kinds: usize) -> impl Strategy<Value = Vec<(usize, usize)>> {
    prop::collection::vec((0..kinds, 0..8usize), 1..60)
}

/// Returns the local principal, calling through `origin`.
fn caller(origin: Origin) -> Caller {
    Caller { principal: Principal::local(), origin, conversation: None, turn: None }
}

/// Returns settings under which every run tries the same cases.
fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::with_cases(2_000)
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn on_a_lender_no_event_leaves_a_session_active_without_fresh_policy_or_above_it(ceiling in 1..4usize, events in events(9)) {
        let (mut rules, mut now, mut allowed, mut consented) = (Rules::new([], true), Duration::from_secs(9), None, None);
        let mut id = SessionId("none".into());
        for (number, (kind, dice)) in events.into_iter().enumerate() {
            rules.handle_lending(now);
            match kind {
                0 | 1 => {
                    let asked = now - Duration::from_millis(400 * dice as u64);
                    let level = LEVELS[(dice + 3) % 4];
                    rules.handle_lender_event(now, LenderEvent::PolicyReceived { asked, level: Grant::new(level, true), ceiling: Grant::new(LEVELS[ceiling], false) });
                    allowed = Some((asked + limits::POLICY_AGE, level.min(LEVELS[ceiling])));
                }
                2 => {
                    let record = SessionRecord::new(SessionId(format!("s{number}")), caller(Origin::Hub(Origin::Token.into())), Access::Full);
                    id = rules.handle_attach(now, now, record, crate::world::display(true)).unwrap_or(id);
                }
                3 => {
                    rules.handle_answer(now, &id, [ConsentAnswer::AllowViewing, ConsentAnswer::AllowInput, ConsentAnswer::Resume][dice % 3]);
                    consented = Some(id.clone());
                }
                4 => now += Duration::from_millis(300 * dice as u64),
                5 => rules.handle_lender_event(now, LenderEvent::ResumedByHub(id.clone())),
                6 => rules.handle_lender_event(now, LenderEvent::PausedByHub(id.clone())),
                7 if dice < 2 => {
                    rules.handle_lender_event(now, LenderEvent::Disconnected);
                    allowed = None;
                }
                _ => rules.handle_cleanup(&id, proven(), true),
            }
            rules.handle_lending(now);
            let most = allowed.filter(|(until, _)| now < *until).and_then(|(_, most)| most);
            for record in rules.records().into_iter().filter(|record| record.state == SessionState::Active) {
                prop_assert!(Some(record.access) <= most && consented.as_ref() == Some(&record.id));
            }
            prop_assert!(rules.records().iter().filter(|record| record.state != SessionState::Closed).count() <= 1);
        }
    }

    #[test]
    fn on_a_hub_only_the_lender_s_proof_frees_a_lease_and_nothing_reopens_a_stopped_session(events in events(7)) {
        let (mut rules, now, id) = (Rules::new([], true), Duration::ZERO, SessionId("first".into()));
        let lent = |id: &str, origin| SessionRecord {
            desktop: DesktopKind::Attached,
            lender: Some(Lender { name: "pc".into(), registration: "m".into(), has_reported: true }),
            ..SessionRecord::new(SessionId(id.into()), caller(origin), Access::Full)
        };
        rules.handle_borrow(now, now, lent("first", Origin::CommandLine)).unwrap();
        let (mut has_proof, mut was_stopped) = (false, false);
        for (kind, dice) in events {
            let mut report = rules.record(&id).unwrap().summary();
            (report.state, report.state_reason, report.cleanup) = match dice {
                0 => (SessionState::Closed, Some(Reason::Expired), Some(proven())),
                1 => (SessionState::Closed, Some(Reason::Expired), None),
                2 => (SessionState::Paused, Some(Reason::UserIntervened), None),
                _ => (SessionState::Active, None, None),
            };
            match kind {
                0 | 1 => {
                    has_proof |= dice == 0 && kind == 0;
                    let summary = if dice == 7 { None } else { Some(report.into()) };
                    rules.handle_hub_event(HubEvent::Reported { registration: ["m", "another"][kind].into(), session: id.clone(), summary });
                }
                2 if dice < 2 => {
                    was_stopped |= rules.record(&id).unwrap().is_open();
                    rules.handle_final_stop(&id, Reason::UserStopped);
                }
                3 => _ = rules.handle_hub_event(HubEvent::Disconnected { registration: "m".into() }),
                4 => rules.handle_no_proof(&id),
                5 if dice == 0 => _ = rules.handle_hub_event(HubEvent::Revoked { registration: "m".into() }),
                _ => rules.handle_resume(now, None),
            }
            let record = rules.record(&id).unwrap();
            prop_assert_eq!(record.state == SessionState::Closed, has_proof);
            prop_assert!(!was_stopped || (!record.is_open() && record.state_reason == Some(Reason::UserStopped)));
            prop_assert_eq!(rules.clone().handle_borrow(now, now, lent("second", Origin::Token)).is_ok(), has_proof);
        }
    }
}

/// Returns a cleanup in which every check passed.
fn proven() -> Cleanup {
    let mut cleanup = Cleanup::default();
    [cleanup.no_inflight_input, cleanup.released, cleanup.devices_unchanged, cleanup.complete] =
        [Some(true); 4];
    cleanup
}

#[test]
fn a_supervisor_s_stop_reaches_the_hub_s_start_that_is_on_its_way_and_no_local_one() {
    let (mut rules, [arrived, stopped]) = (Rules::new([], true), [1, 2].map(Duration::from_secs));
    rules.handle_lender_event(stopped, LenderEvent::StoppedByOwner);
    let mut start = |name: &str, origin| {
        rules
            .handle_start(stopped, arrived, SessionId(name.into()), &caller(origin), Access::Full, 4)
            .err()
            .map(|refusal| refusal.reason)
    };
    assert_eq!(start("lent", Origin::Hub(Origin::CommandLine.into())), Some(Reason::UserStopped));
    assert_eq!(start("local", Origin::CommandLine), None);
}

#[test]
fn a_hub_names_an_access_only_where_the_agent_or_its_own_configuration_does() {
    let (full, semantic) = (Grant::new(Some(Access::Full), false), Grant::new(Some(Access::Semantic), false));
    let requested = |configured, desktop, requested| {
        borrowed_access(full, semantic, configured, desktop, requested)
            .map(|access| access.requested)
            .map_err(|refusal| refusal.reason)
    };
    assert_eq!(requested(Access::Full, DesktopKind::Attached, None), Ok(None));
    assert_eq!(requested(Access::Observe, DesktopKind::Attached, None), Ok(Some(Access::Observe)));
    assert_eq!(requested(Access::Full, DesktopKind::Attached, Some(Access::Full)), Err(Reason::AccessDenied));
    assert_eq!(requested(Access::Full, DesktopKind::Isolated, None), Err(Reason::AccessDenied));
}

#[test]
fn a_hub_refuses_only_an_act_that_cannot_be_a_duplicate() {
    let (mut rules, id) = (Rules::new([], true), SessionId("s".into()));
    let mut record = SessionRecord::new(id.clone(), caller(Origin::Token), Access::Full);
    record.lender = Some(Lender { name: "pc".into(), registration: "m".into(), has_reported: true });
    rules.handle_borrow(Duration::ZERO, Duration::ZERO, record).unwrap();
    let mut click = Action::default();
    click.action = ActionKind::Click;
    let mut act = ActRequest::default();
    act.observation = "o".into();
    act.actions.push(click);
    let refusal =
        |rules: &Rules, level| rules.check_borrowed_act(&id, &act, level).err().map(|refusal| refusal.reason);

    rules.handle_hub_event(HubEvent::ObservationDelivered(id.clone(), ObservationId("o".into())));
    assert_eq!(refusal(&rules, Ok(Grant::new(None, true))), None);
    assert_eq!(refusal(&rules, Ok(Grant::default())), Some(Reason::AccessDenied));
    assert_eq!(refusal(&rules, Err(Reason::MachineUnavailable.into())), Some(Reason::MachineUnavailable));
    rules.handle_hub_event(HubEvent::ActSent(id.clone()));
    assert_eq!(refusal(&rules, Err(Reason::MachineUnavailable.into())), None);

    let barred =
        rules.handle_hub_event(HubEvent::LevelChanged { registration: "m".into(), level: Grant::default() });
    assert_eq!(rules.record(&barred[0]).unwrap().state_reason, Some(Reason::AccessDenied));
}
