//! Hand-written cases for both ends of the join channel.

use std::time::Duration;

use handrail_contract::{Access, ActRequest, Action, ActionKind, DesktopKind, Grant, Reason};
use handrail_core::{
    Caller, HubEvent, Lender, LenderEvent, ObservationId, Origin, Principal, Rules, SessionId, SessionRecord,
    borrowed_access,
};

/// Returns the local principal, calling through `origin`.
fn caller(origin: Origin) -> Caller {
    Caller { principal: Principal::local(), origin, conversation: None, turn: None }
}

#[test]
fn a_supervisor_s_stop_reaches_the_hub_s_start_that_is_on_its_way_and_no_local_one() {
    let mut rules = Rules::new([], true);
    let arrived = Duration::from_secs(1);
    let stopped = Duration::from_secs(2);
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
    let full = Grant::new(Some(Access::Full), false);
    let semantic = Grant::new(Some(Access::Semantic), false);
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
    let mut rules = Rules::new([], true);
    let id = SessionId("s".into());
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

    rules.handle_hub_event(
        std::time::Duration::ZERO,
        HubEvent::ObservationDelivered(id.clone(), ObservationId("o".into())),
    );
    assert_eq!(refusal(&rules, Ok(Grant::new(None, true))), None);
    assert_eq!(refusal(&rules, Ok(Grant::default())), Some(Reason::AccessDenied));
    assert_eq!(refusal(&rules, Err(Reason::MachineUnavailable.into())), Some(Reason::MachineUnavailable));
    rules.handle_hub_event(std::time::Duration::ZERO, HubEvent::ActSent(id.clone()));
    assert_eq!(refusal(&rules, Err(Reason::MachineUnavailable.into())), None);

    let barred = rules.handle_hub_event(
        std::time::Duration::ZERO,
        HubEvent::LevelChanged { registration: "m".into(), level: Grant::default() },
    );
    assert_eq!(rules.record(&barred[0]).unwrap().state_reason, Some(Reason::AccessDenied));
}
