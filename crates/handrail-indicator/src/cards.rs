//! What the prompt and the indicator say, as plain data.

use std::time::Duration;

use handrail_contract::{Access, Reason, SessionState};
use handrail_core::{Consent, ConsentAnswer, PanelButton, Rules, SessionId, Time};
use handrail_desktop::{Capabilities, Monitor, stop_shortcut};

/// How long before consent ends the indicator offers to extend it.
const RENEWAL_NOTICE: Duration = Duration::from_secs(5 * 60);
/// The most characters that are shown of a purpose or a name.
const PURPOSE_CHARS: usize = 160;

/// Who asks for a session, and why, as the panel shows it.
#[derive(Clone, Debug)]
pub struct Requester {
    pub session: SessionId,
    /// The program's or the token's name. The client cannot choose it.
    pub name: String,
    /// What the agent says that it wants to do.
    pub purpose: String,
}

/// What kind of state a card shows, which sets the colour of its status light.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Asking,
    Working,
    Waiting,
}

/// One of a card's three places for a button: its label and what it does, or `None` if the place is empty.
pub(crate) type ButtonSlot = Option<(&'static str, PanelButton)>;

const PAUSE: ButtonSlot = Some(("Pause", PanelButton::Pause));
const STOP: ButtonSlot = Some(("Stop", PanelButton::Stop));

/// One box on the panel: a title, lines of text, check boxes for monitors, and buttons.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Card {
    pub(crate) session: SessionId,
    pub(crate) tone: Tone,
    pub(crate) title: String,
    pub(crate) lines: Vec<String>,
    /// The monitors to choose from, each with whether it is ticked.
    pub(crate) monitors: Vec<(Monitor, bool)>,
    /// Left, middle and right. A button that grants is always on the left, so it never appears where Pause or Stop was.
    pub(crate) buttons: [ButtonSlot; 3],
}

/// Whether the buttons that grant are the same ones, in the same places.
pub fn have_same_questions(one: &[Card], other: &[Card]) -> bool {
    let places =
        |card: &Card| (card.session.clone(), card.lines.len(), card.monitors.len(), card.buttons[0].clone());
    one.iter().map(places).eq(other.iter().map(places))
}

/// Returns a session's cards: one for its state, and a second while it asks for input.
///
/// A session that is not on this machine's screen has none.
pub fn cards_for(
    rules: &Rules,
    now: Time,
    requester: &Requester,
    monitors: &[Monitor],
    capabilities: &Capabilities,
) -> Vec<Card> {
    let Some(record) = rules.record(&requester.session) else { return Vec::new() };
    let Some(consent) = rules.consent(&requester.session) else { return Vec::new() };
    let mut cards = vec![match record.state {
        SessionState::AwaitingConsent if consent.awaits_system_dialog => system_dialog_card(requester),
        SessionState::AwaitingConsent => {
            viewing_card(requester, consent, capabilities).with_monitors(monitors, consent)
        }
        SessionState::Paused if record.is_choosing_monitors() => {
            paused_card(requester, record.state_reason, consent).with_monitors(monitors, consent)
        }
        SessionState::Paused => paused_card(requester, record.state_reason, consent),
        SessionState::Active if consent.needs_person => person_required_card(requester),
        SessionState::Active => {
            working_card(requester, record.access, minutes_left(consent, now), capabilities)
        }
        _ => stopped_card(requester),
    }];
    if record.state == SessionState::Active && consent.is_asking(record) {
        cards.push(input_card(requester, consent.wanted));
    }
    cards
}

impl Card {
    /// Creates a card whose title is the requester's name followed by `predicate`. It has no buttons yet.
    fn about(requester: &Requester, tone: Tone, predicate: &str, line: &str) -> Self {
        Self {
            session: requester.session.clone(),
            tone,
            title: format!("{} {predicate}", sanitize(&requester.name)),
            lines: vec![line.to_owned()],
            monitors: Vec::new(),
            buttons: [None, None, None],
        }
    }

    /// Adds a check box for each monitor. While none is ticked, the button that grants is left out.
    fn with_monitors(mut self, monitors: &[Monitor], consent: &Consent) -> Self {
        for monitor in monitors {
            self.monitors.push((monitor.clone(), consent.monitors.contains(monitor)));
        }
        if consent.monitors.is_empty() {
            self.buttons[0] = None;
        }
        self
    }
}

/// Returns the first question: whether the agent may see the screen.
fn viewing_card(requester: &Requester, consent: &Consent, capabilities: &Capabilities) -> Card {
    let mut card = Card::about(requester, Tone::Asking, "asks to see your screen", &purpose_line(requester));
    if consent.wanted > Access::Observe {
        card.lines.push("It cannot act until you allow that too.".into());
    } else {
        card.lines.push("It asks only to look.".into());
    }
    if !capabilities.locates_windows {
        card.lines.push("It can read the text of windows on every monitor and workspace.".into());
    }
    card.buttons =
        [answer("Allow viewing", ConsentAnswer::AllowViewing), None, answer("Deny", ConsentAnswer::Deny)];
    card
}

/// Returns the card that sends the owner on to the system's screen-sharing dialog.
fn system_dialog_card(requester: &Requester) -> Card {
    let line = "Now choose what to share in the system's dialog.";
    let mut card = Card::about(requester, Tone::Asking, "asks to see your screen", line);
    card.buttons = [None, None, answer("Deny", ConsentAnswer::Deny)];
    card
}

/// Returns the second question: whether the agent may send input at this level of access.
fn input_card(requester: &Requester, wanted: Access) -> Card {
    let (title, warning) = match wanted {
        Access::Full => (
            "Let it use your mouse and keyboard?",
            "It can then do whatever you can do here, terminals included. \
             Moving the mouse or pressing a key pauses it.",
        ),
        _ => (
            "Let it press buttons and edit text?",
            "It can then work your applications' controls. The mouse and the keyboard stay yours.",
        ),
    };
    Card {
        session: requester.session.clone(),
        tone: Tone::Asking,
        title: title.into(),
        lines: vec![purpose_line(requester), warning.into()],
        monitors: Vec::new(),
        buttons: [
            answer("Allow input", ConsentAnswer::AllowInput),
            answer("View only", ConsentAnswer::DenyInput),
            None,
        ],
    }
}

/// Returns the indicator of an active session. It offers to extend a consent that has only `minutes_left`.
fn working_card(
    requester: &Requester,
    access: Access,
    minutes_left: Option<u64>,
    capabilities: &Capabilities,
) -> Card {
    let (line, extend) = match minutes_left {
        Some(minutes) => {
            (format!("Your consent ends in {minutes} min."), answer("Extend", ConsentAnswer::Renew))
        }
        None => (advice(capabilities), None),
    };
    let mut card = Card::about(requester, Tone::Working, describe_access(access), &line);
    card.buttons = [extend, PAUSE, STOP];
    card
}

/// Returns the card that asks the owner to do a step that the agent may not.
fn person_required_card(requester: &Requester) -> Card {
    let line = "The next step is yours to do: a sign-in, a secret, a payment or a deletion.";
    let mut card = Card::about(requester, Tone::Waiting, "needs you to step in", line);
    card.buttons = [None, PAUSE, STOP];
    card
}

/// Returns the card of a paused session.
fn paused_card(requester: &Requester, reason: Option<Reason>, consent: &Consent) -> Card {
    let mut card = Card::about(requester, Tone::Waiting, "is paused", why_paused(reason));
    if consent.resume_asked {
        card.lines.push("You have been asked to resume it.".into());
    }
    card.buttons = [answer("Resume", ConsentAnswer::Resume), None, STOP];
    card
}

/// Returns the card of a session that has ended.
fn stopped_card(requester: &Requester) -> Card {
    Card::about(requester, Tone::Waiting, "has been stopped", "Checking that nothing is held down…")
}

/// Returns a button that gives this answer.
fn answer(label: &'static str, answer: ConsentAnswer) -> ButtonSlot {
    Some((label, PanelButton::Answer(answer)))
}

/// Returns the line that quotes the agent's stated purpose.
fn purpose_line(requester: &Requester) -> String {
    let purpose = sanitize(&requester.purpose);
    if purpose.is_empty() { "It gave no purpose.".into() } else { format!("It says: “{purpose}”") }
}

/// Returns the line that tells the owner how to stop or pause the agent on this desktop.
fn advice(capabilities: &Capabilities) -> String {
    if !capabilities.keeps_panel_on_top {
        "It pauses while this is covered. Right-click here to keep this on top.".into()
    } else if !capabilities.identifies_input {
        "Stop ends it at any time.".into()
    } else {
        format!("{} stops it at any time.", stop_shortcut::NAME)
    }
}

/// Returns what an agent with this access can do, to follow its name in a title.
fn describe_access(access: Access) -> &'static str {
    match access {
        Access::Observe => "can see your screen",
        Access::Semantic => "can use your applications",
        _ => "can control this screen",
    }
}

/// Returns the line that explains a pause.
fn why_paused(reason: Option<Reason>) -> &'static str {
    match reason {
        Some(Reason::UserIntervened) => "You took over. It sees nothing until you resume.",
        Some(Reason::ScreenLocked) => "The screen was locked, or the computer slept.",
        Some(Reason::TopologyChanged) => "Your monitors changed. Choose what it may see.",
        Some(Reason::GuardianLost) => "Its input process had to be replaced.",
        Some(Reason::MachineUnavailable | Reason::PolicyStale) => "The connection to the hub was lost.",
        Some(Reason::IndicatorLost) => "This indicator was out of sight.",
        Some(Reason::CaptureLost) => "The display stopped answering for a while.",
        _ => "It sees nothing until you resume.",
    }
}

/// Returns the minutes of consent that are left, rounded up, once it is time to offer an extension.
fn minutes_left(consent: &Consent, now: Time) -> Option<u64> {
    let left = consent.consent_ends?.saturating_sub(now);
    if left > RENEWAL_NOTICE {
        return None;
    }
    Some(left.as_secs().div_ceil(60))
}

/// Turns untrusted text into one short paragraph that cannot reorder the words around it or close its own quotes.
fn sanitize(text: &str) -> String {
    let is_plain = |character: &char| {
        !character.is_control() && !matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ").replace(['“', '”', '"'], "'");
    let mut shown: String = words.chars().filter(is_plain).take(PURPOSE_CHARS).collect();
    if words.chars().count() > PURPOSE_CHARS {
        shown.push('…');
    }
    shown
}

#[cfg(test)]
mod tests {
    use handrail_contract::limits;
    use handrail_core::{Caller, ClickSource, DisplayFacts, Origin, Principal, Rect, SessionRecord};

    use super::*;

    /// The real rules, with one session that has asked for a person's screen.
    struct Screen {
        rules: Rules,
        requester: Requester,
    }

    /// Returns the screen's only monitor.
    fn monitor(width: i32) -> Monitor {
        Monitor { name: "main".into(), area: Rect::new(0, 0, width, 600) }
    }

    /// Returns the labels of a card's buttons, with an empty one for an empty place.
    fn labels(card: &Card) -> [&'static str; 3] {
        card.buttons.clone().map(|slot| slot.map_or("", |(label, _)| label))
    }

    impl Screen {
        /// Asks for a session with this access.
        fn new(access: Access, needs_system_dialog: bool) -> Self {
            let session = SessionId("s".into());
            let caller = Caller {
                principal: Principal::local(),
                origin: Origin::CommandLine,
                conversation: None,
                turn: None,
            };
            let record = SessionRecord::new(session.clone(), caller, access);
            let display = DisplayFacts {
                attended: true,
                monitors: vec![monitor(800)],
                needs_system_dialog,
                ..DisplayFacts::default()
            };
            let mut rules = Rules::new([], true);
            rules.handle_attach(Time::ZERO, Time::ZERO, record, display).unwrap();
            Self { rules, requester: Requester { session, name: "Agent".into(), purpose: "Tidy up".into() } }
        }

        /// Returns a screen whose owner has allowed a session that only looks.
        fn viewing() -> Self {
            let mut screen = Self::new(Access::Observe, false);
            screen.click(PanelButton::Answer(ConsentAnswer::AllowViewing));
            screen
        }

        /// Clicks a button as the person.
        fn click(&mut self, button: PanelButton) {
            self.rules.handle_panel_click(Time::ZERO, &self.requester.session, &button, ClickSource::Person);
        }

        /// Returns the cards, and checks that only the left button of each grants.
        fn cards_at(&self, now: Time) -> Vec<Card> {
            let cards =
                cards_for(&self.rules, now, &self.requester, &[monitor(800)], &Capabilities::default());
            for card in &cards {
                assert!(card.buttons[1..].iter().flatten().all(|(_, button)| !button.grants()), "{card:?}");
            }
            cards
        }

        /// Returns the only card.
        fn card(&self) -> Card {
            let mut cards = self.cards_at(Time::ZERO);
            assert_eq!(cards.len(), 1, "{cards:?}");
            cards.remove(0)
        }
    }

    #[test]
    fn viewing_is_asked_for_first_and_input_second() {
        let mut screen = Screen::new(Access::Full, false);
        let prompt = screen.card();
        assert_eq!(prompt.title, "Agent asks to see your screen");
        assert_eq!(prompt.lines, ["It says: “Tidy up”", "It cannot act until you allow that too."]);
        assert_eq!(labels(&prompt), ["Allow viewing", "", "Deny"]);

        screen.click(PanelButton::Answer(ConsentAnswer::AllowViewing));
        let cards = screen.cards_at(Time::ZERO);
        assert_eq!(cards[0].title, "Agent can see your screen");
        assert_eq!(labels(&cards[0]), ["", "Pause", "Stop"]);
        assert!(cards[1].lines[1].contains("terminals included"));
        assert_eq!(labels(&cards[1]), ["Allow input", "View only", ""]);
        assert!(!have_same_questions(&[prompt], &cards));

        screen.click(PanelButton::Answer(ConsentAnswer::AllowInput));
        assert_eq!(screen.card().title, "Agent can control this screen");
    }

    #[test]
    fn viewing_cannot_be_allowed_with_no_monitor_ticked() {
        let mut screen = Screen::new(Access::Observe, false);
        assert_eq!(screen.card().monitors, [(monitor(800), true)]);
        screen.click(PanelButton::Monitor(monitor(800)));
        assert_eq!(screen.card().monitors, [(monitor(800), false)]);
        assert_eq!(labels(&screen.card()), ["", "", "Deny"]);
    }

    #[test]
    fn only_deny_is_offered_while_the_system_s_dialog_is_open() {
        let mut screen = Screen::new(Access::Observe, true);
        screen.click(PanelButton::Answer(ConsentAnswer::AllowViewing));
        assert_eq!(labels(&screen.card()), ["", "", "Deny"]);
        assert!(screen.card().monitors.is_empty());
    }

    #[test]
    fn a_paused_session_offers_resume_and_a_stopped_one_nothing() {
        let mut screen = Screen::viewing();
        screen.click(PanelButton::Pause);
        screen.rules.handle_resume(Time::ZERO, None);
        assert_eq!(
            screen.card().lines,
            ["It sees nothing until you resume.", "You have been asked to resume it."]
        );
        assert_eq!(labels(&screen.card()), ["Resume", "", "Stop"]);
        assert!(screen.card().monitors.is_empty());

        screen.click(PanelButton::Stop);
        assert_eq!(screen.card().title, "Agent has been stopped");
        assert_eq!(labels(&screen.card()), ["", "", ""]);
    }

    #[test]
    fn a_larger_monitor_brings_the_choice_of_monitors_back() {
        let mut screen = Screen::viewing();
        screen.rules.handle_topology_change(&screen.requester.session, &[monitor(1_000)]);
        assert_eq!(screen.card().lines, ["Your monitors changed. Choose what it may see."]);
        assert_eq!(screen.card().monitors.len(), 1);
    }

    #[test]
    fn extend_is_offered_only_near_the_end_of_consent() {
        let screen = Screen::viewing();
        assert_eq!(labels(&screen.card()), ["", "Pause", "Stop"]);
        let cards = screen.cards_at(limits::CONSENT - Duration::from_secs(61));
        assert_eq!(cards[0].lines, ["Your consent ends in 2 min."]);
        assert_eq!(labels(&cards[0]), ["Extend", "Pause", "Stop"]);
    }

    #[test]
    fn a_purpose_cannot_close_its_quotes_reorder_text_or_run_on() {
        assert_eq!(sanitize("a”\n\n\u{202e}b"), "a' b");
        assert_eq!(sanitize(&"x".repeat(500)), format!("{}…", "x".repeat(PURPOSE_CHARS)));
    }
}
