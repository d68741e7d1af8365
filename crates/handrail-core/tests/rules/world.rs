//! Plays the host: keeps a store, carries out orders, and checks the invariants after every event.

mod invariants;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{
    Access, ActionKind, Cleanup, InputOutcome, Reason, Receipt, ReceiptStatus, SessionState, limits,
};
use handrail_core::{
    ActLock, Admission, Attestation, Caller, ConnectionId, Digest, DisplayFacts, HostCommand, LeaseId,
    Monitor, ObservationId, Origin, Principal, ProcessIdentity, ReceiptBuilder, RecordedAct, Rect, Resource,
    Rules, SessionId, SessionRecord, Time, Token, Tombstone,
};

pub const MOST_DESKTOPS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Who {
    pub principal: u8,
    /// 0 is the command line.
    pub connection: u8,
    pub turn: Option<u8>,
}

/// Sessions and observations are numbered in the order that they came to be. Calls are named by their session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Attach {
        who: Who,
        access: Access,
        attended: bool,
    },
    Answers(usize, handrail_core::ConsentAnswer),
    Claim(usize, Resource),
    Unclaim(usize),
    Person(Option<u64>),
    Overtaken(usize),
    PersonRequired(usize),
    Topology {
        session: usize,
        shows_more: bool,
    },
    Ceiling(Access),
    BlockedUrl(usize),
    Enable(bool),
    Release {
        session: usize,
        confirmed: bool,
    },
    Attest {
        session: usize,
        gone: bool,
        exact: bool,
    },
    Start(Who),
    /// A start that arrived a second ago.
    QueuedStart(Who),
    ProcessStarts(usize),
    BeginRead(Who, usize),
    Deliver(usize),
    BeginAct {
        who: Who,
        session: usize,
        observation: usize,
        actions: u8,
        points: bool,
    },
    Send {
        session: usize,
        store_works: bool,
        released: bool,
    },
    LoseAnswer(usize),
    EndAct {
        session: usize,
        store_works: bool,
    },
    Cancel(usize),
    Pause(usize),
    Resume(Option<usize>),
    AgentStop(usize),
    OwnerStop(usize),
    OwnerStopOfAll,
    Clear(Who),
    Disconnect(u8),
    RevokeToken(Who),
    TakeOver(usize),
    /// The input of a person who took over, in this generation or an earlier one.
    OwnHand {
        session: usize,
        current: bool,
    },
    ReplaceGuardian(usize),
    FinishCleanup {
        session: usize,
        gone: bool,
    },
    Recover {
        session: usize,
        current: bool,
        gone: bool,
    },
    Pass(Duration),
    Shutdown,
    Crash,
}

#[derive(Debug, PartialEq)]
pub enum ConsentAnswer {
    Done,
    Waits,
    Refused(Reason),
    Duplicate(Receipt),
}

/// A fault planted in the host's part, to show that the checks notice one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    ForgetsTombstonesInACrash,
    TellsTheRulesNothingWasSent,
}

#[derive(Clone, Debug)]
struct Act {
    turn: Arc<ActLock>,
    /// What its step has its turn on.
    holds: Option<Resource>,
    lease: LeaseId,
    generation: u64,
    observation: ObservationId,
    digest: Digest,
    progress: ReceiptBuilder,
    has_intent: bool,
}

#[derive(Clone, Debug)]
struct Shown {
    session: usize,
    generation: u64,
    at: Time,
    spent: bool,
}

#[derive(Clone, Debug, Default)]
pub struct World {
    bug: Option<Bug>,
    stored_disabled: bool,
    /// Whether each session's last intent lacks a verified release.
    in_doubt: BTreeSet<usize>,
    pub rules: Rules,
    now: Time,
    sessions_started: usize,
    shown: Vec<Shown>,
    reads: BTreeMap<usize, (LeaseId, u64)>,
    acts: BTreeMap<usize, Act>,
    revoked: BTreeSet<LeaseId>,
    cleaning: BTreeSet<SessionId>,
    /// How many acts sent anything, by observation.
    runs: BTreeMap<ObservationId, u32>,
    stored_sessions: BTreeMap<SessionId, SessionRecord>,
    stored_acts: BTreeMap<(usize, ObservationId), RecordedAct>,
    stored_tombstones: BTreeSet<Tombstone>,
}

pub fn session_id(number: usize) -> SessionId {
    SessionId(format!("s{number}"))
}

fn monitor(width: i32) -> Monitor {
    Monitor { name: "left".into(), area: Rect::new(0, 0, width, 100) }
}

pub fn display(attended: bool) -> DisplayFacts {
    DisplayFacts { attended, monitors: vec![monitor(100)], ..DisplayFacts::default() }
}

fn observation_id(number: usize) -> ObservationId {
    ObservationId(format!("o{number}"))
}

fn origin(connection: u8) -> Origin {
    if connection == 0 {
        Origin::CommandLine
    } else {
        Origin::Connection(ConnectionId(connection.to_string()))
    }
}

impl Who {
    fn caller(self) -> Caller {
        Caller {
            principal: Principal(self.principal.to_string()),
            origin: origin(self.connection),
            conversation: self.turn.map(|_| "chat".into()),
            turn: self.turn.map(|turn| turn.to_string()),
        }
    }
}

impl World {
    pub fn with_bug(bug: Option<Bug>) -> Self {
        Self { bug, ..Self::default() }
    }

    pub fn record(&self, session: usize) -> &SessionRecord {
        &self.stored_sessions[&session_id(session)]
    }

    pub fn counts(&self) -> (usize, usize) {
        (self.sessions_started, self.shown.len())
    }

    pub fn acts_that_sent(&self) -> usize {
        self.runs.len()
    }

    pub fn step(&mut self, event: Event) -> ConsentAnswer {
        let before = self.stored_sessions.clone();
        let answer = self.apply(event).unwrap_or_else(ConsentAnswer::Refused);
        self.carry_out_orders();
        self.check_invariants(event, &before);
        answer
    }

    fn apply(&mut self, event: Event) -> Result<ConsentAnswer, Reason> {
        let now = self.now;
        match event {
            Event::Start(who) | Event::QueuedStart(who) => {
                let arrived =
                    now.saturating_sub(Duration::from_secs(matches!(event, Event::QueuedStart(_)).into()));
                let id = session_id(self.sessions_started);
                let lease = self
                    .rules
                    .handle_start(now, arrived, id, &who.caller(), Access::Full, MOST_DESKTOPS)
                    .map_err(|it| it.reason)?;
                self.check_no_tombstone_covers(&who.caller());
                self.reads.insert(self.sessions_started, (lease, 1));
                self.sessions_started += 1;
            }
            Event::ProcessStarts(session) => {
                self.rules.handle_process_started(
                    &session_id(session),
                    ProcessIdentity { boot: "b".into(), pid: 1, started: 1 },
                );
            }
            Event::BeginRead(_, session) if self.reads.contains_key(&session) => {
                return Ok(ConsentAnswer::Waits);
            }
            Event::BeginRead(who, session) => {
                let lease = self
                    .rules
                    .handle_read(now, &who.caller(), &session_id(session))
                    .map_err(|it| it.reason)?;
                assert_eq!(
                    self.record(session).started_by.principal,
                    who.caller().principal,
                    "another principal looked"
                );
                self.reads.insert(session, (lease, self.record(session).generation));
            }
            Event::Deliver(session) => self.deliver(session)?,
            Event::BeginAct { who, session, observation, actions, points } => {
                return self.begin_act(&who.caller(), session, observation, Digest([actions; 32]), points);
            }
            Event::Send { session, store_works, released } => self.send(session, store_works, released)?,
            Event::LoseAnswer(session) => {
                self.send(session, true, true)?;
                self.acts.get_mut(&session).unwrap().progress.unanswered();
            }
            Event::EndAct { session, store_works } => self.end_act(session, store_works)?,
            Event::Cancel(session) => {
                let lease = self
                    .acts
                    .get(&session)
                    .map(|act| act.lease)
                    .or(self.reads.get(&session).map(|read| read.0));
                self.rules.handle_cancel(lease.ok_or(Reason::NotFound)?);
            }
            Event::Pause(session) => self.rules.handle_pause(&session_id(session), Reason::UserPaused),
            Event::Resume(session) => self.rules.handle_resume(now, session.map(session_id).as_ref()),
            Event::AgentStop(session) => self.rules.handle_end(&session_id(session), Reason::AgentStopped),
            Event::OwnerStop(session) => {
                self.rules.handle_final_stop(&session_id(session), Reason::UserStopped)
            }
            Event::BlockedUrl(session) => {
                self.rules.handle_final_stop(&session_id(session), Reason::BlockedUrl)
            }
            Event::Attach { who, access, attended } => {
                let record = SessionRecord::new(session_id(self.sessions_started), who.caller(), access);
                let id =
                    self.rules.handle_attach(now, now, record, display(attended)).map_err(|it| it.reason)?;
                self.check_no_tombstone_covers(&who.caller());
                assert!(
                    !self
                        .stored_sessions
                        .values()
                        .any(|it| it.is_attached() && it.state == SessionState::Quarantined)
                );
                self.sessions_started += usize::from(id == session_id(self.sessions_started));
            }
            Event::Answers(session, answer) => self.rules.handle_answer(now, &session_id(session), answer),
            Event::Claim(session, resource) => return self.claim(session, resource),
            Event::Unclaim(session) => {
                let act = self.acts.get_mut(&session).ok_or(Reason::NotFound)?;
                act.holds = None;
                self.rules.handle_dequeue(act.lease);
            }
            Event::Person(window) => {
                self.rules.handle_user_input(window);
                let is_disturbed = |act: &&Act| {
                    act.holds
                        .is_some_and(|it| it == Resource::Desktop || Some(it) == window.map(Resource::Window))
                };
                assert!(
                    self.acts.values().filter(is_disturbed).all(|act| self.rules.check(act.lease).is_err()),
                    "the person did not come first"
                );
            }
            Event::Overtaken(session) => {
                self.rules.handle_observations_outdated(&session_id(session));
                self.shown.iter_mut().for_each(|shown| shown.spent |= shown.session == session);
            }
            Event::PersonRequired(session) => self.rules.handle_person_required(&session_id(session)),
            Event::Topology { session, shows_more } => self
                .rules
                .handle_topology_change(&session_id(session), &[monitor(if shows_more { 200 } else { 100 })]),
            Event::Ceiling(access) => self.rules.handle_access_ceiling(access),
            Event::Enable(enabled) => self.rules.handle_enabled(enabled),
            Event::Release { session, confirmed } => {
                self.rules
                    .handle_release(&session_id(session), self.generation(session), confirmed)
                    .map_err(|it| it.reason)?;
            }
            Event::Attest { session, gone, exact } => {
                let (id, generation) = (session_id(session), self.generation(session));
                let sentence = if exact { Attestation::sentence(&id) } else { "yes".into() };
                self.rules
                    .handle_attestation(&id, generation, Attestation::Reconcile, &sentence, gone)
                    .map_err(|it| it.reason)?;
            }
            Event::OwnerStopOfAll => self.rules.handle_owner_stop_of_all(now),
            Event::Clear(who) => {
                _ = self.rules.handle_clear(
                    who.caller().principal,
                    "chat".into(),
                    who.turn.unwrap_or(0).to_string(),
                )
            }
            Event::Disconnect(connection) => self.rules.handle_disconnect(&origin(connection)),
            Event::RevokeToken(who) => _ = self.rules.handle_revocation(&who.caller().principal),
            Event::TakeOver(session) => self
                .rules
                .handle_take_over(&Token::owner(), &session_id(session))
                .map_err(|refusal| refusal.reason)?,
            Event::OwnHand { session, current } => {
                let id = session_id(session);
                let generation = self.rules.record(&id).map_or(0, |it| it.generation - u64::from(!current));
                let lease = self
                    .rules
                    .handle_takeover_input(&Token::owner(), &id, generation)
                    .map_err(|refusal| refusal.reason)?;
                let record = self.record(session);
                assert!(
                    current && !record.is_attached() && record.state == SessionState::Paused,
                    "two hands at once"
                );
                assert!(self.rules.permit(lease).is_ok());
                self.rules.handle_lease_end(self.now, lease);
            }
            Event::ReplaceGuardian(session) => self.rules.handle_guardian_replaced(&session_id(session)),
            Event::FinishCleanup { session, gone } => {
                self.cleaning.remove(&session_id(session));
                let mut cleanup = Cleanup::default();
                [cleanup.released, cleanup.no_inflight_input, cleanup.devices_unchanged] =
                    [gone.then_some(true), Some(true), Some(true)];
                self.rules.handle_cleanup(&session_id(session), cleanup, gone);
            }
            Event::Recover { session, current, gone } => {
                let generation = self.generation(session) + u64::from(!current);
                self.rules
                    .handle_recover(&session_id(session), generation, gone, !self.in_doubt.contains(&session))
                    .map_err(|it| it.reason)?;
            }
            Event::Pass(time) => {
                self.now += time;
                self.rules.handle_time(self.now);
                assert!(
                    self.rules.poll_deadline().is_none_or(|deadline| deadline > self.now),
                    "a deadline was missed"
                );
            }
            Event::Shutdown => self.rules.handle_shutdown(),
            Event::Crash => {
                (self.reads, self.acts, self.cleaning, self.revoked) = Default::default();
                let tombstones = self
                    .stored_tombstones
                    .iter()
                    .filter(|_| self.bug != Some(Bug::ForgetsTombstonesInACrash));
                self.rules = Rules::new(tombstones.cloned(), !self.stored_disabled);
                self.stored_sessions
                    .values()
                    .for_each(|record| self.rules.handle_restore(now, record.clone()));
            }
        }
        Ok(ConsentAnswer::Done)
    }

    fn generation(&self, session: usize) -> u64 {
        self.rules.record(&session_id(session)).map_or(0, |record| record.generation)
    }

    fn claim(&mut self, session: usize, resource: Resource) -> Result<ConsentAnswer, Reason> {
        let act = self.acts.get_mut(&session).ok_or(Reason::NotFound)?;
        let is_first = self.rules.handle_enqueue(act.lease, resource).map_err(|it| it.reason)?;
        act.holds = is_first.then_some(resource);
        let held: Vec<_> = self.acts.values().filter_map(|act| act.holds).collect();
        let is_alone = |one: &Resource| {
            held.iter().filter(|other| *other == one || **other == Resource::Desktop).count() == 1
        };
        assert!(held.iter().all(is_alone), "two steps have their turn on one thing");
        Ok(if is_first { ConsentAnswer::Done } else { ConsentAnswer::Waits })
    }

    fn deliver(&mut self, session: usize) -> Result<(), Reason> {
        let (lease, generation) = self.reads.remove(&session).ok_or(Reason::NotFound)?;
        let delivery = self.rules.handle_delivery(self.now, lease, observation_id(self.shown.len()), None);
        self.rules.handle_lease_end(self.now, lease);
        delivery.map_err(|it| it.reason)?;
        self.check_has_authority(session, lease, generation);
        self.shown.push(Shown { session, generation, at: self.now, spent: false });
        Ok(())
    }

    fn begin_act(
        &mut self,
        caller: &Caller,
        session: usize,
        number: usize,
        digest: Digest,
        points: bool,
    ) -> Result<ConsentAnswer, Reason> {
        let Some(turn) =
            self.rules.handle_act_arrival(caller, &session_id(session)).map_err(|it| it.reason)?
        else {
            assert!(self.acts.contains_key(&session), "an act waits behind nothing");
            return Ok(ConsentAnswer::Waits);
        };
        assert_eq!(self.record(session).started_by.principal, caller.principal, "another principal acted");
        let observation = observation_id(number);
        let recorded = self.stored_acts.get(&(session, observation.clone())).cloned();
        let is_resend = recorded.as_ref().is_some_and(|recorded| recorded.digest == digest);
        let admission = self.rules.handle_act(self.now, &turn, caller, &observation, digest, recorded);
        assert_eq!(
            matches!(admission, Ok(Admission::Duplicate(_))),
            is_resend,
            "a resend is a duplicate, whatever else holds"
        );
        let answer = match admission {
            Ok(Admission::Run(lease)) => {
                match self.rules.check_points_are_fresh(self.now, &session_id(session), &observation) {
                    Err(refusal) if points => {
                        self.rules.handle_lease_end(self.now, lease);
                        Err(refusal.reason)
                    }
                    _ => {
                        let generation = self.record(session).generation;
                        self.check_ticket(session, number, points);
                        let progress = ReceiptBuilder::new([ActionKind::Type]);
                        let act = Act {
                            turn: turn.into(),
                            holds: None,
                            lease,
                            generation,
                            observation,
                            digest,
                            progress,
                            has_intent: false,
                        };
                        assert!(self.acts.insert(session, act).is_none(), "two acts run in one session");
                        return Ok(ConsentAnswer::Done);
                    }
                }
            }
            Ok(Admission::Duplicate(receipt)) => Ok(ConsentAnswer::Duplicate(receipt)),
            Err(refusal) => Err(refusal.reason),
        };
        self.rules.handle_act_end(&turn, None);
        answer
    }

    fn send(&mut self, session: usize, store_works: bool, released: bool) -> Result<(), Reason> {
        let act = self.acts.get_mut(&session).ok_or(Reason::NotFound)?;
        if store_works && !act.has_intent {
            act.has_intent = true;
            self.stored_acts.insert(
                (session, act.observation.clone()),
                RecordedAct { digest: act.digest, receipt: None },
            );
            self.rules.handle_intent_recorded(act.lease);
        }
        let lease = self.rules.permit(act.lease).map_err(|it| it.reason)?.lease();
        assert!(act.has_intent, "input was permitted before its intent was durable");
        if !act.progress.anything_sent() {
            *self.runs.entry(act.observation.clone()).or_default() += 1;
        }
        act.progress.dispatched(released);
        self.in_doubt.insert(session);
        let generation = act.generation;
        self.check_has_authority(session, lease, generation);
        Ok(())
    }

    fn end_act(&mut self, session: usize, store_works: bool) -> Result<(), Reason> {
        let act = self.acts.remove(&session).ok_or(Reason::NotFound)?;
        let has_sent = act.progress.anything_sent();
        let mut receipt = act.progress.into_receipt(self.rules.check(act.lease).err().map(|it| it.reason));
        assert_eq!(receipt.input_outcome != InputOutcome::NotDispatched, has_sent);
        assert!(receipt.status != ReceiptStatus::Refused || !has_sent, "a refusal sent something");
        let key = (session, act.observation);
        match (has_sent, store_works) {
            (false, _) => _ = self.stored_acts.remove(&key),
            (true, true) => self.stored_acts.get_mut(&key).unwrap().receipt = Some(receipt.clone()),
            (true, false) => receipt = Receipt::unknown(),
        }
        self.shown
            .iter_mut()
            .filter(|shown| shown.session == session)
            .for_each(|shown| shown.spent |= has_sent);
        if receipt.input_outcome == InputOutcome::ReleasedVerified {
            self.in_doubt.remove(&session);
        }
        self.rules.handle_act_end(
            &act.turn,
            Some(&receipt).filter(|_| self.bug != Some(Bug::TellsTheRulesNothingWasSent)),
        );
        self.rules.handle_lease_end(self.now, act.lease);
        Ok(())
    }

    fn carry_out_orders(&mut self) {
        let mut past_revocations = false;
        while let Some(order) = self.rules.poll_command() {
            assert!(
                !(past_revocations && matches!(order, HostCommand::Revoke(..))),
                "something came before the fence"
            );
            past_revocations |= !matches!(order, HostCommand::Revoke(..));
            match order {
                HostCommand::Revoke(_, lease) => assert!(self.revoked.insert(lease)),
                HostCommand::CleanUp(session) => assert!(self.cleaning.insert(session)),
                HostCommand::Save(record) => _ = self.stored_sessions.insert(record.id.clone(), *record),
                HostCommand::SaveEnabled(enabled) => self.stored_disabled = !enabled,
                HostCommand::SaveTombstone(tombstone) => assert!(self.stored_tombstones.insert(tombstone)),
                HostCommand::LiftTombstone(tombstone) => assert!(self.stored_tombstones.remove(&tombstone)),
            }
        }
    }
}
