//! Small models, each exhaustive to a stated depth, on the real rules. The world's invariants are the property.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use handrail_contract::{Access, Grant, SessionState, limits};
use handrail_core::{ClickSource, ConsentAnswer};
use stateright::{Checker as _, HasDiscoveries, Model, Property};

use crate::world::{Bearer, Bug, Button, Client, Event, Layout, Report, Screen, World, answer};

const CLIENTS: [Client; 2] = [
    Client { principal: 0, connection: 1, turn: Some(1), via_hub: false },
    Client { principal: 0, connection: 2, turn: None, via_hub: false },
];
const HUB_AGENT: Client = Client { via_hub: true, ..CLIENTS[0] };
const INVARIANTS: &str = "the invariants hold";

/// A part of the rules that is explored by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Scenario {
    /// Two sessions, each with an isolated desktop.
    Isolated,
    /// Two sessions on one unattended display.
    SharedDisplay,
    /// One session on a person's screen.
    Consent(Screen),
    /// A local session and a borrowed one, under four tokens.
    Tokens,
    /// A hub's agent on this machine's screen and on an isolated desktop.
    Lender,
    /// Two sessions, one after the other, on a joined machine's screen.
    Hub,
}

impl Scenario {
    /// Returns how many events are explored after the setup.
    fn depth(self) -> usize {
        match self {
            Self::SharedDisplay => 8,
            Self::Isolated => 7,
            Self::Consent(_) | Self::Hub => 6,
            Self::Lender => 5,
            Self::Tokens => 4,
        }
    }

    /// Returns the events that lead to the first state.
    fn setup(self) -> Vec<Event> {
        match self {
            Self::Isolated | Self::SharedDisplay => {
                vec![self.start(0), Event::BeginRead(CLIENTS[0], 0), Event::Deliver(0)]
            }
            Self::Consent(screen) => vec![Event::Attach { client: CLIENTS[0], access: Access::Full, screen }],
            Self::Tokens => vec![
                Event::Start(CLIENTS[0]),
                Event::Deliver(0),
                Event::Borrow { client: CLIENTS[1], attached: false },
            ],
            Self::Lender => vec![
                policy(Some(Access::Full), true),
                Event::Attach { client: HUB_AGENT, access: Access::Semantic, screen: Screen::Attended },
            ],
            Self::Hub => vec![Event::Borrow { client: CLIENTS[0], attached: true }],
        }
    }

    /// Returns the start of one of the two agents' sessions.
    fn start(self, agent: usize) -> Event {
        let client = CLIENTS[agent];
        if self == Self::Isolated {
            return Event::Start(client);
        }
        Event::Attach { client, access: [Access::Full, Access::Semantic][agent], screen: Screen::Unattended }
    }

    /// Adds the events that may happen next.
    fn add_events(self, world: &World, events: &mut Vec<Event>) {
        match self {
            Self::Isolated | Self::SharedDisplay => self.add_agent_events(world, events),
            Self::Consent(_) => add_consent_events(world, events),
            Self::Tokens => add_token_events(events),
            Self::Lender => add_lender_events(world, events),
            Self::Hub => add_hub_events(world, events),
        }
    }

    /// Adds two agents' calls, and what interrupts them. A lost reply is the same act, begun again.
    fn add_agent_events(self, world: &World, events: &mut Vec<Event>) {
        let (sessions, observations) = world.counts();
        events.extend([Event::Crash, Event::Clear(CLIENTS[0])]);
        if sessions < 2 {
            events.extend([self.start(0), self.start(1)]);
        }
        for (session, client) in CLIENTS.into_iter().enumerate().take(sessions) {
            for observation in 0..observations.min(3) {
                events.push(Event::BeginAct { client, session, observation, actions: 0, points: false });
            }
            events.extend([
                Event::BeginRead(client, session),
                Event::Stop(Bearer::Owner, Some(session)),
                Event::FinishCleanup { session, gone: true },
            ]);
            if world.is_reading(session) {
                events.push(Event::Deliver(session));
            }
            if world.is_acting(session) {
                events.push(Event::Send { session, store_works: true, released: true });
                events.push(Event::EndAct { session, store_works: true });
            }
        }
    }

    /// Whether the world has come as far as the model must reach to be worth running.
    fn has_reached_goal(self, world: &World) -> bool {
        let first = world.record(0);
        match self {
            Self::Isolated | Self::SharedDisplay => world.acts_that_sent() == 2,
            Self::Consent(_) => world.rules.is_sending_on_display() && first.access == Access::Full,
            Self::Tokens => {
                first.state == SessionState::Closed && world.record(1).state == SessionState::Closed
            }
            Self::Lender => first.state == SessionState::Active && first.access == Access::Semantic,
            Self::Hub => world.counts().0 == 2 && world.record(1).state == SessionState::Active,
        }
    }
}

/// Returns a policy that has only just been asked for, under a ceiling of semantic access.
fn policy(screen: Option<Access>, isolated: bool) -> Event {
    let ceiling = Grant::new(Some(Access::Semantic), true);
    Event::Policy { age: std::time::Duration::ZERO, level: Grant::new(screen, isolated), ceiling }
}

/// Adds clicks from three sources, changes of monitors, and an agent that may be sending meanwhile.
fn add_consent_events(world: &World, events: &mut Vec<Event>) {
    let answers = [ConsentAnswer::AllowViewing, ConsentAnswer::AllowInput, ConsentAnswer::Resume];
    for button in answers.map(Button::Answer).into_iter().chain([Button::Monitor(1)]) {
        for source in [ClickSource::Person, ClickSource::Synthetic, ClickSource::Uncertain] {
            events.push(Event::Click { session: 0, button, source });
        }
    }
    events.extend([Layout::SideBySide, Layout::Swapped, Layout::LeftOnlyWider].map(Event::ChangeMonitors));
    let observation = world.counts().1.saturating_sub(1);
    events.extend([
        Event::SystemDialogAllowed(0),
        Event::Click { session: 0, button: Button::Pause, source: ClickSource::Synthetic },
        Event::Resume(Bearer::Owner, None),
        Event::BeginRead(CLIENTS[0], 0),
        Event::Deliver(0),
        Event::BeginAct { client: CLIENTS[0], session: 0, observation, actions: 0, points: false },
    ]);
}

/// Adds what four tokens may try, and the revocation of a token and of the joined machine.
fn add_token_events(events: &mut Vec<Event>) {
    for by in [Bearer::Owner, Bearer::LocalAdmin { watch: true }, Bearer::RemoteAdmin, Bearer::Agent(1)] {
        events.extend([
            Event::Pause(by, None),
            Event::Resume(by, None),
            Event::Stop(by, None),
            Event::Watch(by, 0),
            Event::TakeOver(by, 0),
            Event::TakeoverInput { by, session: 0, current: true },
            Event::Recover { by, session: 0, current: true, gone: true },
            Event::Attest { by, session: 1, gone: true, exact: true },
        ]);
    }
    events.extend([
        Event::RevokeToken(Client { principal: 1, ..CLIENTS[0] }),
        Event::RevokeLender,
        Event::Crash,
    ]);
}

/// Adds changes of policy, its going stale, the hub's commands and the owner's answers.
fn add_lender_events(world: &World, events: &mut Vec<Event>) {
    let sessions = world.counts().0;
    if sessions < 2 {
        events.extend([Event::Start(HUB_AGENT), Event::HubEndsNextStart]);
    }
    events.extend(
        [ConsentAnswer::AllowViewing, ConsentAnswer::AllowInput, ConsentAnswer::Resume]
            .map(|given| answer(0, given)),
    );
    events.extend([
        policy(Some(Access::Full), true),
        policy(Some(Access::Observe), false),
        policy(None, true),
        Event::AdvanceTime(limits::POLICY_AGE),
        Event::HubDisconnects,
        Event::SupervisorStop,
        Event::Pause(Bearer::Owner, None),
        Event::Resume(Bearer::Owner, None),
    ]);
    for session in 0..sessions {
        events.extend([Event::HubPauses(session), Event::HubResumes(session)]);
    }
}

/// Adds true and false reports on the latest session, and the ways to lose its lender.
fn add_hub_events(world: &World, events: &mut Vec<Event>) {
    let session = world.counts().0 - 1;
    if session == 0 {
        events.push(Event::Borrow { client: CLIENTS[1], attached: true });
    }
    for report in [
        Report::Active,
        Report::StoppedByOwner,
        Report::ClosedWithProof,
        Report::ClosedWithoutProof,
        Report::Unknown,
    ] {
        events.push(Event::LenderReports { session, report, genuine: true });
    }
    events.extend([
        Event::LenderReports { session, report: Report::ClosedWithProof, genuine: false },
        Event::Stop(Bearer::Owner, None),
        Event::Resume(Bearer::Owner, None),
        Event::NoProof(session),
        Event::Attest { by: Bearer::Owner, session, gone: true, exact: true },
        Event::ChangeLevel(Grant::default()),
        Event::LenderDisconnects,
        Event::RevokeLender,
        Event::Crash,
    ]);
}

/// A world, and how it was reached.
#[derive(Clone, Debug)]
struct State {
    world: World,
    events: usize,
    is_broken: bool,
    /// A hash of the world as printed. Every collection in it is ordered, so equal worlds print alike.
    fingerprint: u64,
}

impl State {
    /// Wraps a world that `events` events have led to.
    fn new(world: World, events: usize, is_broken: bool) -> Self {
        let mut hasher = DefaultHasher::new();
        (format!("{world:?}"), is_broken).hash(&mut hasher);
        Self { world, events, is_broken, fingerprint: hasher.finish() }
    }
}

impl Hash for State {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.fingerprint.hash(hasher);
    }
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

/// A scenario as the model checker runs it, with or without a planted bug.
struct ScenarioModel {
    scenario: Scenario,
    bug: Option<Bug>,
    /// From how many distinct states the next events have been tried.
    states_explored: AtomicUsize,
    /// How many events have been applied, and had their results checked.
    events_checked: AtomicUsize,
}

impl ScenarioModel {
    /// Creates a model that has explored nothing yet.
    fn new(scenario: Scenario, bug: Option<Bug>) -> Self {
        Self { scenario, bug, states_explored: AtomicUsize::new(0), events_checked: AtomicUsize::new(0) }
    }
}

impl Model for ScenarioModel {
    type State = State;
    type Action = Event;

    fn init_states(&self) -> Vec<State> {
        let mut world = World::with_bug(self.bug);
        for event in self.scenario.setup() {
            world.step(event);
        }
        vec![State::new(world, 0, false)]
    }

    fn actions(&self, state: &State, events: &mut Vec<Event>) {
        if state.events < self.scenario.depth() && !state.is_broken {
            self.states_explored.fetch_add(1, Ordering::Relaxed);
            self.scenario.add_events(&state.world, events);
        }
    }

    fn next_state(&self, state: &State, event: Event) -> Option<State> {
        let mut world = state.world.clone();
        let events = state.events + 1;
        self.events_checked.fetch_add(1, Ordering::Relaxed);
        if catch_unwind(AssertUnwindSafe(|| world.step(event))).is_err() {
            return Some(State::new(world, events, true));
        }
        // The step has checked the invariants. Fingerprints are costly, so a state at the full depth is dropped
        // unless it shows that the goal is reached.
        if events == self.scenario.depth() && !self.scenario.has_reached_goal(&world) {
            return None;
        }
        Some(State::new(world, events, false))
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always(INVARIANTS, |_, state: &State| !state.is_broken),
            Property::sometimes("the goal is reached", |model: &Self, state: &State| {
                model.scenario.has_reached_goal(&state.world)
            }),
        ]
    }
}

/// Explores a scenario in full, and then checks that each planted bug is found on a path that holds its `cause`.
fn explore(scenario: Scenario, bugs: &[(Bug, &str)]) {
    let checker = ScenarioModel::new(scenario, None).checker().spawn_bfs().join();
    let ScenarioModel { states_explored, events_checked, .. } = checker.model();
    println!(
        "{scenario:?}: depth {}, {states_explored:?} states, {events_checked:?} transitions",
        scenario.depth()
    );
    if let Some(path) = checker.discovery(INVARIANTS) {
        panic!("an invariant breaks after {:#?}", path.into_actions());
    }
    checker.assert_properties();
    for (bug, cause) in bugs {
        let checker =
            ScenarioModel::new(scenario, Some(*bug)).checker().finish_when(HasDiscoveries::AnyFailures);
        let path = checker.spawn_bfs().join().assert_any_discovery(INVARIANTS).into_actions();
        assert!(format!("{path:?}").contains(cause), "{bug:?}: {path:?}");
    }
}

#[test]
fn two_isolated_sessions_break_no_invariant() {
    explore(
        Scenario::Isolated,
        &[
            (Bug::ForgetsTombstonesInACrash, "Crash"),
            (Bug::TellsTheRulesNothingWasSent, "EndAct { session: 0"),
        ],
    );
}

#[test]
fn two_sessions_on_one_display_break_no_invariant() {
    explore(Scenario::SharedDisplay, &[(Bug::TellsTheRulesNothingWasSent, "EndAct")]);
}

#[test]
fn consent_breaks_no_invariant() {
    for screen in [Screen::Attended, Screen::WithSystemDialog] {
        explore(
            Scenario::Consent(screen),
            &[(Bug::TrustsEveryClick, "Synthetic"), (Bug::HidesMonitorChanges, "ChangeMonitors")],
        );
    }
}

#[test]
fn tokens_break_no_invariant() {
    explore(Scenario::Tokens, &[(Bug::TreatsEveryTokenAsTheOwner, "Admin")]);
}

#[test]
fn a_lender_breaks_no_invariant() {
    explore(Scenario::Lender, &[(Bug::SkipsThePolicyCheck, "Policy")]);
}

#[test]
fn a_hub_breaks_no_invariant() {
    explore(Scenario::Hub, &[(Bug::TrustsAnyMachine, "genuine: false")]);
}
