//! The rules of both ends of the join channel, under seeded random events.

use std::time::Duration;

use handrail_contract::{Access, Cleanup, DesktopKind, Grant, Reason, SessionState, limits};
use handrail_core::{
    Caller, ConsentAnswer, DisplayRecord, Lender, Origin, Principal, Rules, SessionId, SessionRecord,
};
use proptest::prelude::*;

const LEVELS: [Option<Access>; 4] = [None, Some(Access::Observe), Some(Access::Semantic), Some(Access::Full)];

fn events(kinds: usize) -> impl Strategy<Value = Vec<(usize, usize)>> {
    prop::collection::vec((0..kinds, 0..8usize), 1..60)
}

fn caller(origin: Origin) -> Caller {
    Caller { principal: Principal::local(), origin, conversation: None, turn: None }
}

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
                    rules.handle_policy(asked, Grant::new(level, true), Grant::new(LEVELS[ceiling], false));
                    allowed = Some((asked + limits::POLICY_AGE, level.min(LEVELS[ceiling])));
                }
                2 => {
                    let record = SessionRecord::new(SessionId(format!("s{number}")), caller(Origin::Hub(Origin::Token.into())), Access::Full);
                    id = rules.handle_attach(now, now, record, DisplayRecord::default(), true).unwrap_or(id);
                }
                3 => {
                    rules.handle_answer(now, &id, [ConsentAnswer::AllowViewing, ConsentAnswer::AllowInput, ConsentAnswer::Resume][dice % 3]);
                    consented = Some(id.clone());
                }
                4 => now += Duration::from_millis(300 * dice as u64),
                5 => rules.handle_hub_resume(now, &id),
                6 => rules.handle_hub_pause(&id),
                7 if dice < 2 => {
                    rules.handle_policy_loss(Reason::MachineUnavailable);
                    allowed = None;
                }
                _ => rules.handle_cleanup(&id, proven(), true),
            }
            rules.handle_lending(now);
            let most = allowed.filter(|(until, _)| now < *until).and_then(|(_, most)| most);
            for record in rules.records().into_iter().filter(|it| it.state == SessionState::Active) {
                prop_assert!(Some(record.access) <= most && consented.as_ref() == Some(&record.id));
            }
            prop_assert!(rules.records().iter().filter(|it| it.state != SessionState::Closed).count() <= 1);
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
                    rules.handle_report(["m", "another"][kind], &id, Some(report).filter(|_| dice != 7));
                }
                2 if dice < 2 => {
                    was_stopped |= rules.record(&id).unwrap().is_open();
                    rules.handle_final_stop(&id, Reason::UserStopped);
                }
                3 => rules.handle_link_loss("m"),
                4 => rules.handle_no_proof(&id),
                5 if dice == 0 => _ = rules.handle_retirement("m"),
                _ => rules.handle_resume(now, None),
            }
            let record = rules.record(&id).unwrap();
            prop_assert_eq!(record.state == SessionState::Closed, has_proof);
            prop_assert!(!was_stopped || (!record.is_open() && record.state_reason == Some(Reason::UserStopped)));
            prop_assert_eq!(rules.clone().handle_borrow(now, now, lent("second", Origin::Token)).is_ok(), has_proof);
        }
    }
}

fn proven() -> Cleanup {
    let mut cleanup = Cleanup::default();
    [cleanup.no_inflight_input, cleanup.released, cleanup.devices_unchanged, cleanup.complete] =
        [Some(true); 4];
    cleanup
}

#[test]
fn a_supervisor_s_stop_reaches_the_hub_s_start_that_is_on_its_way_and_no_local_one() {
    let (mut rules, [arrived, stopped]) = (Rules::new([], true), [1, 2].map(Duration::from_secs));
    rules.handle_stop_of_lent(stopped);
    let mut start = |name: &str, origin| {
        rules
            .handle_start(stopped, arrived, SessionId(name.into()), &caller(origin), Access::Full, 4)
            .err()
            .map(|it| it.reason)
    };
    assert_eq!(start("lent", Origin::Hub(Origin::CommandLine.into())), Some(Reason::UserStopped));
    assert_eq!(start("local", Origin::CommandLine), None);
}
