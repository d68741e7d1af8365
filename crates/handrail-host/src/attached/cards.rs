//! What the prompt and the indicator say, as plain data.

use std::sync::atomic::Ordering;
use std::time::Duration;

use handrail_contract::{Access, Reason, SessionState};
use handrail_core::{Consent, ConsentAnswer, Rules, SessionId, SessionRecord, Time};
use handrail_desktop::{Monitor, Secrets};

use super::presence::Member;

const RENEWAL_NOTICE: Duration = Duration::from_secs(5 * 60);
const PURPOSE_CHARS: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Press {
    ConsentAnswer(ConsentAnswer),
    Pause,
    Stop,
    /// A monitor's check box.
    Tick,
}

impl Press {
    /// Such a press counts only from the person's own hand.
    pub fn grants(self) -> bool {
        !matches!(
            self,
            Self::Pause | Self::Stop | Self::ConsentAnswer(ConsentAnswer::Deny | ConsentAnswer::DenyInput)
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Asking,
    Working,
    Waiting,
}

pub(crate) type Button = Option<(&'static str, Press)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Card {
    pub session: SessionId,
    pub tone: Tone,
    pub title: String,
    pub lines: Vec<String>,
    /// Each with whether it is ticked.
    pub monitors: Vec<(Monitor, bool)>,
    /// Left, middle, right. What grants is only ever on the left, so it never appears where Pause or Stop was.
    pub buttons: [Button; 3],
}

pub(crate) fn chooses_monitors(record: &SessionRecord) -> bool {
    record.state == SessionState::AwaitingConsent
        || (record.state == SessionState::Paused && record.state_reason == Some(Reason::TopologyChanged))
}

/// Whether the buttons that grant are the same ones, in the same places.
pub(crate) fn ask_the_same(one: &[Card], other: &[Card]) -> bool {
    let places = |card: &Card| (card.session.clone(), card.lines.len(), card.monitors.len(), card.buttons[0]);
    one.iter().map(places).eq(other.iter().map(places))
}

pub(crate) fn cards_of(
    rules: &Rules,
    now: Time,
    member: &Member,
    monitors: &[Monitor],
    secrets: Secrets,
) -> Vec<Card> {
    let Some((record, consent)) = rules.record(&member.session).zip(rules.consent(&member.session)) else {
        return Vec::new();
    };
    let asker = plain(&member.asker);
    let card = |tone, title: String, lines: &[&str], buttons| Card {
        session: member.session.clone(),
        tone,
        title,
        lines: lines.iter().map(|line| (*line).to_owned()).collect(),
        monitors: Vec::new(),
        buttons,
    };
    let purpose = match plain(&member.purpose) {
        purpose if purpose.is_empty() => "It gave no purpose.".into(),
        purpose => format!("It says: “{purpose}”"),
    };
    let answer = |label, answer| Some((label, Press::ConsentAnswer(answer)));
    let (pause, stop) = (Some(("Pause", Press::Pause)), Some(("Stop", Press::Stop)));

    let awaits_system =
        record.state == SessionState::AwaitingConsent && member.awaits_system.load(Ordering::Relaxed);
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
            let reach =
                secrets.places.then_some("It can read the text of windows on every monitor and workspace.");
            let lines: Vec<&str> = [&purpose, input].into_iter().chain(reach).collect();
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
                None => (advice(secrets).into(), None),
            };
            card(Tone::Working, format!("{asker} {}", doing(record.access)), &[&line], [renew, pause, stop])
        }
        _ => card(
            Tone::Waiting,
            format!("{asker} has been stopped"),
            &["Checking that nothing is held down…"],
            [None; 3],
        ),
    };
    if chooses_monitors(record) && !awaits_system {
        let ticked = member.monitors.lock();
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

fn advice(secrets: Secrets) -> &'static str {
    match secrets {
        Secrets { stacking: true, .. } => {
            "It pauses while this is covered. Right-click here to keep this on top."
        }
        Secrets { input: true, .. } => "Stop ends it at any time.",
        _ => "Ctrl+Alt+End stops it at any time.",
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

fn minutes_left(consent: Consent, now: Time) -> Option<u64> {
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
