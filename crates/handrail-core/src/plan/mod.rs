//! Checks a whole batch for everything that can be known before it runs, and gives it types.

mod action;
mod step;

use std::time::Duration;

use handrail_contract::{Access, Action, LimitKind, Reason, Refusal, limits};

pub use action::split_command;
pub use step::{Expectation, Operation, PicturePoint, PointerTarget, Step, Target};

#[derive(Debug, PartialEq)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub timeout: Duration,
    pub access: Access,
}

/// `picture` is the width and height of the observation that the batch acts on.
pub fn plan(
    actions: &[Action],
    timeout_ms: Option<u32>,
    access: Access,
    picture: [u32; 2],
) -> Result<Plan, Refusal> {
    if actions.is_empty() {
        return Err(Reason::InvalidRequest.because("actions is empty"));
    }
    at_most(LimitKind::Size, actions.len(), limits::ACTIONS, "actions in a batch")?;
    let characters =
        actions.iter().filter_map(|action| action.text.as_ref()).map(|it| it.chars().count()).sum();
    at_most(LimitKind::Size, characters, limits::TEXT_CHARS, "characters of text in a batch")?;
    let timeout = timeout_ms.map_or(limits::BATCH_DEFAULT, |ms| Duration::from_millis(ms.into()));
    at_most(LimitKind::Value, timeout.as_millis(), limits::BATCH_MAX.as_millis(), "for timeout_ms")?;
    if timeout.is_zero() {
        return Err(Reason::InvalidRequest.because("timeout_ms must be more than 0"));
    }

    let check = |(index, action)| action::check(action, access, picture).map_err(|it| at_step(index, it));
    let steps: Vec<Step> = actions.iter().enumerate().map(check).collect::<Result<_, _>>()?;
    let least_time: Duration = steps.iter().map(|step| step.op.least_time()).sum();
    at_most(
        LimitKind::Value,
        least_time.as_millis(),
        timeout.as_millis(),
        "ms of waits and holds, unless timeout_ms is raised",
    )?;
    Ok(Plan { steps, timeout, access })
}

/// Says which step a refusal is about.
pub fn at_step(index: usize, refusal: Refusal) -> Refusal {
    let detail = match &refusal.detail {
        Some(detail) => format!("actions[{index}]: {detail}"),
        None => format!("actions[{index}]"),
    };
    refusal.with(Some(detail))
}

/// Refuses an `amount` above `limit`. `what` completes the detail "at most 64 ...".
pub fn at_most<T: PartialOrd + std::fmt::Display>(
    kind: LimitKind,
    amount: T,
    limit: T,
    what: &str,
) -> Result<(), Refusal> {
    if amount > limit { Err(kind.exceeded(format!("at most {limit} {what}"))) } else { Ok(()) }
}

/// Refuses a set field of `request` that is not in `allowed`, so that no argument is silently ignored.
pub fn only_fields(request: &impl serde::Serialize, subject: &str, allowed: &[&str]) -> Result<(), Refusal> {
    let fields = serde_json::to_value(request).unwrap_or_default();
    let mut set = fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    match set.find(|(name, _)| !allowed.contains(&name.as_str())) {
        Some((name, _)) => Err(Reason::InvalidRequest
            .because(format!("{subject} takes no {name}. Its fields are {}", allowed.join(", ")))),
        None => Ok(()),
    }
}

pub fn required<T>(value: Option<T>, field: &str) -> Result<T, Refusal> {
    value.ok_or_else(|| Reason::InvalidRequest.because(format!("{field} is required")))
}

/// Reads an element's or a window's id.
pub fn parse_id<T: std::str::FromStr<Err = &'static str>>(text: &str, field: &str) -> Result<T, Refusal> {
    text.parse().map_err(|problem| Reason::InvalidRequest.because(format!("{field} {problem}")))
}

/// Checks that `[x0,y0,x1,y1]` has an area and lies in the picture.
pub fn check_box(corners: [f64; 4], field: &str, [width, height]: [u32; 2]) -> Result<[f64; 4], Refusal> {
    let [x0, y0, x1, y1] = corners;
    let spans = |from: f64, to: f64, size: u32| 0.0 <= from && from < to && to <= size.into();
    if spans(x0, x1, width) && spans(y0, y1, height) {
        return Ok(corners);
    }
    Err(Reason::InvalidRequest.because(format!(
        "{field} must be [x0,y0,x1,y1] with x0 < x1 and y0 < y1, inside the {width}x{height} picture"
    )))
}
