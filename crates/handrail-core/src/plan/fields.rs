//! Checks of a request's single fields, which batches and the other tools share.

use handrail_contract::{LimitKind, Reason, Refusal};

/// Refuses an `amount` above `limit`. `what` completes the detail "at most 64 ...".
pub fn check_limit<T: PartialOrd + std::fmt::Display>(
    kind: LimitKind,
    amount: T,
    limit: T,
    what: &str,
) -> Result<(), Refusal> {
    if amount > limit { Err(kind.exceeded(format!("at most {limit} {what}"))) } else { Ok(()) }
}

/// Refuses a set field of `request` that is not in `allowed`, so that no argument is silently ignored.
pub fn check_only_fields(
    request: &impl serde::Serialize,
    subject: &str,
    allowed: &[&str],
) -> Result<(), Refusal> {
    let fields = serde_json::to_value(request).unwrap_or_default();
    let mut set = fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    match set.find(|(name, _)| !allowed.contains(&name.as_str())) {
        Some((name, _)) => Err(Reason::InvalidRequest
            .because(format!("{subject} takes no {name}. Its fields are {}", allowed.join(", ")))),
        None => Ok(()),
    }
}

/// Returns a field's value, or refuses the request because it is missing.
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
