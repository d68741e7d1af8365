//! What the prompt and the indicator say, as plain data.

use std::time::Duration;

use handrail_contract::{Access, Reason, SessionState};
use handrail_core::{Consent, ConsentAnswer, PanelButton, Rules, SessionId, Time};
use handrail_desktop::{Capabilities, Monitor, stop_shortcut};

const RENEWAL_NOTICE: Duration = Duration::from_secs(5 * 60);
const PURPOSE_CHARS: usize = 160;

/// Who asks for a session, and why, as the panel shows it.
#[derive(Clone, Debug)]
pub struct Requester {
    pub session: SessionId,
    /// The program's or the token's name. It never comes from the client's own word.
    pub name: String,
    /// What the agent says that it wants to do.
    pub purpose: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Asking,
    Working,
    Waiting,
}

pub(crate) type Button = Option<(&'static str, PanelButton)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Card {
    pub(crate) session: SessionId,
    pub(crate) tone: Tone,
    pub(crate) title: String,
    pub(crate) lines: Vec<String>,
    /// Each with whether it is ticked.
    pub(crate) monitors: Vec<(Monitor, bool)>,
    /// Left, middle, right. What grants is only ever on the left, so it never appears where Pause or Stop was.
    pub(crate) buttons: [Button; 3],
}

/// Whether the buttons that grant are the same ones, in the same places.
pub fn have_same_questions(one: &[Card], other: &[Card]) -> bool {
    let places =
        |card: &Card| (card.session.clone(), card.lines.len(), card.monitors.len(), card.buttons[0].clone());
    one.iter().map(places).eq(other.iter().map(places))
}

pub fn cards_for(
    rules: &Rules,
    now: Time,
    requester: &Requester,
    monitors: &[Monitor],
    capabilities: &Capabilities,
) -> Vec<Card> {
    let Some((record, consent)) = rules.record(&requester.session).zip(rules.consent(&requester.session))
    else {
        return Vec::new();
    };
    let asker = plain(&requester.name);
    let card = |tone, title: String, lines: &[&str], buttons| Card {
        session: requester.session.clone(),
        tone,
        title,
        lines: lines.iter().map(|line| (*line).to_owned()).collect(),
        monitors: Vec::new(),
        buttons,
    };
    let purpose = match plain(&requester.purpose) {
        purpose if purpose.is_empty() => "It gave no purpose.".into(),
        purpose => format!("It says: “{purpose}”"),
    };
    let answer = |label, answer| Some((label, PanelButton::Answer(answer)));
    let (pause, stop) = (Some(("Pause", PanelButton::Pause)), Some(("Stop", PanelButton::Stop)));

    let awaits_system = record.state == SessionState::AwaitingConsent && consent.awaits_system_dialog;
    let mut first = match record.state {
        _ if awaits_system => {
            let (line, deny) =
                ("Now choose what to share in the system's dialog.", answer("Deny", ConsentAnswer::Deny));
            card(Tone::Asking, format!("{asker} asks to see your screen"), &[line], [None, None, deny])
        }
        SessionState::AwaitingConsent => {
            let input = if consent.wanted > Access::Observe {
                "It cannot act until you allow that too."
            } else {
                "It asks only to look."
            };
            let buttons = [
                answer("Allow viewing", ConsentAnswer::AllowViewing),
                None,
                answer("Deny", ConsentAnswer::Deny),
            ];
            let limits = (!capabilities.locates_windows)
                .then_some("It can read the text of windows on every monitor and workspace.");
            let lines: Vec<&str> = [&purpose, input].into_iter().chain(limits).collect();
            card(Tone::Asking, format!("{asker} asks to see your screen"), &lines, buttons)
        }
        SessionState::Paused => {
            let asked = consent.resume_asked.then_some("You have been asked to resume it.");
            let lines: Vec<&str> = [why_paused(record.state_reason)].into_iter().chain(asked).collect();
            card(
                Tone::Waiting,
                format!("{asker} is paused"),
                &lines,
                [answer("Resume", ConsentAnswer::Resume), None, stop],
            )
        }
        SessionState::Active if consent.needs_person => {
            let step = "The next step is yours to do: a sign-in, a secret, a payment or a deletion.";
            card(Tone::Waiting, format!("{asker} needs you to step in"), &[step], [None, pause, stop])
        }
        SessionState::Active => {
            let (line, renew) = match minutes_left(consent, now) {
                Some(minutes) => {
                    (format!("Your consent ends in {minutes} min."), answer("Extend", ConsentAnswer::Renew))
                }
                None => (advice(capabilities), None),
            };
            card(Tone::Working, format!("{asker} {}", doing(record.access)), &[&line], [renew, pause, stop])
        }
        _ => card(
            Tone::Waiting,
            format!("{asker} has been stopped"),
            &["Checking that nothing is held down…"],
            [None, None, None],
        ),
    };
    if record.is_choosing_monitors() && !awaits_system {
        let ticked = &consent.monitors;
        first.monitors = monitors.iter().map(|monitor| (monitor.clone(), ticked.contains(monitor))).collect();
        first.buttons[0].take_if(|_| ticked.is_empty());
    }
    let second = (record.state == SessionState::Active && consent.is_asking(record)).then(|| {
        let (title, warning) = match consent.wanted {
            Access::Full => ("Let it use your mouse and keyboard?", "It can then do whatever you can do here, terminals included. Moving the mouse or pressing a key pauses it."),
            _ => ("Let it press buttons and edit text?", "It can then work your applications' controls. The mouse and the keyboard stay yours."),
        };
        card(Tone::Asking, title.into(), &[&purpose, warning], [answer("Allow input", ConsentAnswer::AllowInput), answer("View only", ConsentAnswer::DenyInput), None])
    });
    [first].into_iter().chain(second).collect()
}

fn advice(capabilities: &Capabilities) -> String {
    if !capabilities.keeps_panel_on_top {
        "It pauses while this is covered. Right-click here to keep this on top.".into()
    } else if !capabilities.identifies_input {
        "Stop ends it at any time.".into()
    } else {
        format!("{} stops it at any time.", stop_shortcut::NAME)
    }
}

fn doing(access: Access) -> &'static str {
    match access {
        Access::Observe => "can see your screen",
        Access::Semantic => "can use your applications",
        _ => "can control this screen",
    }
}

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

fn minutes_left(consent: &Consent, now: Time) -> Option<u64> {
    let left = consent.consent_ends?.saturating_sub(now);
    (left <= RENEWAL_NOTICE).then(|| left.as_secs().div_ceil(60))
}

/// One short paragraph that cannot reorder the words around it or close its own quotes.
fn plain(text: &str) -> String {
    let is_plain = |character: &char| {
        !character.is_control() && !matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ").replace(['“', '”', '"'], "'");
    let more = (words.chars().count() > PURPOSE_CHARS).then_some('…');
    words.chars().filter(is_plain).take(PURPOSE_CHARS).chain(more).collect()
}
