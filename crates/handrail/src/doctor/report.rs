//! The report that `handrail doctor` builds and prints.

use handrail_contract::Refusal;
use serde::Serialize;

use crate::show;

/// The result of one check.
#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    /// What was found, or what is wrong and how to fix it.
    detail: String,
}

/// The results of all the checks, in the order in which they are printed.
#[derive(Serialize)]
pub struct Report {
    /// Whether every check passed.
    ok: bool,
    checks: Vec<Check>,
    /// One command that installs every missing package.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub install: Option<String>,
}

impl Report {
    /// Returns a report that has no checks yet.
    pub fn new() -> Self {
        Self { ok: true, checks: Vec::new(), install: None }
    }

    /// Adds the result of a check: `Ok` with what was found, or `Err` with what is wrong.
    pub fn add(&mut self, name: &'static str, finding: Result<String, String>) {
        let check = match finding {
            Ok(detail) => Check { name, ok: true, detail },
            Err(detail) => Check { name, ok: false, detail },
        };
        self.ok &= check.ok;
        self.checks.push(check);
    }

    /// Lets the check of this name pass if it has failed, with this sentence before what it found.
    pub fn excuse(&mut self, name: &str, excuse: &str) {
        for check in self.checks.iter_mut().filter(|check| check.name == name && !check.ok) {
            check.ok = true;
            check.detail = format!("{excuse}: {}", check.detail);
        }
        self.ok = self.checks.iter().all(|check| check.ok);
    }

    /// Returns whether every check passed.
    pub fn is_ok(&self) -> bool {
        self.ok
    }

    /// Formats the report for people: one line for each check, then what to do next.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for check in &self.checks {
            let verdict = if check.ok { "ok" } else { "PROBLEM" };
            text += &format!("{verdict:<8} {:<16} {}\n", check.name, check.detail);
        }
        let conclusion = match &self.install {
            Some(command) => format!("This installs what is missing:\n  {command}"),
            None if self.ok => "Handrail is ready.".into(),
            None => "Fix the problems above, then run `handrail doctor` again.".into(),
        };
        show::escape_control_characters(&format!("{text}\n{conclusion}"))
    }
}

/// Returns a refusal's detail, which is the text that the report shows for a failed check.
pub fn refusal_detail(refusal: Refusal) -> String {
    refusal.detail.unwrap_or_default()
}
