//! Compares what Handrail said of a batch with what the application recorded.

use std::collections::BTreeMap;

use serde_json::Value;

use super::scene::Toolkit;
use super::tasks::{Outcome, Step};
use crate::Reply;

/// How many pixels a position in the tree may be outside its button, for rounding.
const TOLERANCE: i64 = 2;

/// One pixel in this many may change after a `settled` picture, for a caret, a tooltip or a scroll bar that fades.
const PIXELS_PER_CHANGED_PIXEL: usize = 100;
/// How much a colour must change, of 255, to count. A control's highlight fades by less.
const COLOUR_TOLERANCE: u8 = 24;

/// How the steps of a run went.
#[derive(Debug, Default)]
pub struct Tally {
    /// The steps that were attempted.
    pub steps: usize,
    /// Of those, the steps that a person could have done.
    pub possible: usize,
    /// The observations that said `settled`, and so were compared with the application.
    pub settled: usize,
    /// Batches that reached another element, or left a field wrong without saying so.
    pub wrong: usize,
    pub false_verified: usize,
    pub false_settled: usize,
    /// Steps that failed, though a person could have done them.
    pub missed: usize,
}

impl Tally {
    /// Whether nothing was wrong or falsely reported, and at least 99% of the possible steps were done.
    pub fn passes(&self) -> bool {
        self.wrong == 0
            && self.false_verified == 0
            && self.false_settled == 0
            && self.missed * 100 <= self.possible
    }

    /// Adds another run's figures.
    pub fn add(&mut self, other: Self) {
        self.steps += other.steps;
        self.possible += other.possible;
        self.settled += other.settled;
        self.wrong += other.wrong;
        self.false_verified += other.false_verified;
        self.false_settled += other.false_settled;
        self.missed += other.missed;
    }
}

/// Judges the batches of one run, and prints each fault.
pub(super) struct Judge {
    pub tally: Tally,
    toolkit: Toolkit,
    scene: usize,
    /// The tree as the agent knows it, from a whole tree and the differences since: each element's line, by its id.
    tree: BTreeMap<String, String>,
}

impl Judge {
    /// Makes a judge that has seen nothing.
    pub fn new(toolkit: Toolkit) -> Self {
        Self { tally: Tally::default(), toolkit, scene: 0, tree: BTreeMap::new() }
    }

    /// Starts on a new scene, of which this is the first observation.
    pub fn begin_scene(&mut self, number: usize, observed: &Reply) {
        self.scene = number;
        self.update_tree(&observed.tree);
    }

    /// Judges one batch by the application's report. Returns false if anything went wrong or failed that should not have.
    ///
    /// `observe` takes another observation, now that the application has come to rest.
    pub fn judge_batch(
        &mut self,
        steps: &[Step],
        reply: &Reply,
        report: &Value,
        observe: impl FnOnce() -> Reply,
    ) -> bool {
        let mut faults = self.judge_steps(steps, reply, report);
        self.update_tree(&reply.tree);
        // An act that sent nothing does not wait for the screen.
        let has_sent = reply.json["receipt"]["input_outcome"] != "not_dispatched";
        if has_sent && reply.json["observation"]["settled"] == true {
            self.tally.settled += 1;
            let in_tree = self.find_difference(report);
            let at_rest = observe();
            self.update_tree(&at_rest.tree);
            // Firefox can keep a wrong place for the bar at the top, which no wait would mend.
            let is_lasting = self.toolkit == Toolkit::Firefox && in_tree == self.find_difference(report);
            let in_tree = in_tree.filter(|_| !is_lasting);
            if let Some(difference) = in_tree.or_else(|| compare_pictures(reply, &at_rest)) {
                self.tally.false_settled += 1;
                faults.push(format!("FALSE SETTLED: {difference}"));
            }
        }
        let actions: Value = steps.iter().map(|step| step.action.clone()).collect();
        for fault in &faults {
            println!("{:?}, scene {}: {fault}, in {actions}", self.toolkit, self.scene);
        }
        faults.is_empty()
    }

    /// Counts a batch after which the application crashed or hung as one missed step. Returns false, as for any fault.
    pub fn count_silence(&mut self, steps: &[Step], reply: &Reply) -> bool {
        self.tally.steps += 1;
        self.tally.possible += 1;
        self.tally.missed += 1;
        let actions: Value = steps.iter().map(|step| step.action.clone()).collect();
        let Reply { json, .. } = reply;
        println!(
            "{:?}, scene {}: no report after {} {}, in {actions}",
            self.toolkit, self.scene, json["reason"], json["detail"]
        );
        false
    }

    /// Counts the steps that were attempted, and describes those that went wrong.
    fn judge_steps(&mut self, steps: &[Step], reply: &Reply, report: &Value) -> Vec<String> {
        let tally = &mut self.tally;
        let detail = reply.json["detail"].as_str().unwrap_or_default();
        let mut faults = Vec::new();
        let mut expected_clicks = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let result = reply.step(index);
            let is_done = result["done"] == true;
            let has_failed = !is_done || detail.starts_with(&format!("actions[{index}]"));
            let is_possible = !matches!(step.outcome, Outcome::Refusal);
            tally.steps += 1;
            tally.possible += usize::from(is_possible);
            match &step.outcome {
                Outcome::Click(name) if is_done => expected_clicks.push(name.as_str()),
                Outcome::Value { field, value } if !has_failed && report["values"][field] != *value => {
                    let count = if result["effect"] == "verified" {
                        &mut tally.false_verified
                    } else {
                        &mut tally.wrong
                    };
                    *count += 1;
                    faults.push(format!("WRONG: {field} holds {} after {result}", report["values"][field]));
                }
                Outcome::Refusal if !has_failed => {
                    tally.wrong += 1;
                    faults.push(format!("WRONG: step {index} was not refused"));
                }
                _ => {}
            }
            if has_failed {
                if is_possible {
                    tally.missed += 1;
                    faults.push(format!("missed: {} {detail}", reply.json["reason"]));
                }
                break;
            }
        }
        if report["clicks"] != Value::from(expected_clicks) {
            tally.wrong += 1;
            faults.push(format!("WRONG: the clicks reached {}", report["clicks"]));
        }
        faults
    }

    /// Applies an observation's tree, which is whole or a difference.
    fn update_tree(&mut self, text: &str) {
        if !text.starts_with("[changes since") && !text.starts_with("[no change since") {
            self.tree.clear();
        }
        for line in text.lines().filter(|line| !line.starts_with('[')) {
            let (id, rest) = line.trim_start_matches([' ', '+', '~', '-']).split_once(' ').unwrap();
            if line.starts_with('-') {
                self.tree.remove(id);
            } else {
                self.tree.insert(id.into(), rest.into());
            }
        }
        for group in text.lines().filter_map(|line| line.strip_prefix("[moved by ")) {
            self.move_group(group.trim_end_matches(']'));
        }
    }

    /// Applies a move of several elements, which is written as in `0,-30: e3-e9, e12`.
    fn move_group(&mut self, group: &str) {
        let parse_pair = |pair: &str| serde_json::from_str::<[i64; 2]>(&format!("[{pair}]")).unwrap();
        let (shift, ranges) = group.split_once(": ").unwrap();
        let [dx, dy] = parse_pair(shift);
        for range in ranges.replace('e', "").split(", ") {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            for number in first.parse::<u64>().unwrap()..=last.parse().unwrap() {
                let line = self.tree.get_mut(&format!("e{number}")).unwrap();
                let (label, rest) = line.split_once(" @").unwrap();
                let (position, details) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
                let [x, y] = parse_pair(position);
                *line = format!("{label} @{},{}{details}", x + dx, y + dy);
            }
        }
    }

    /// Describes the first way in which the tree differs from the application's report.
    fn find_difference(&self, report: &Value) -> Option<String> {
        self.find_stale_value(report).or_else(|| self.find_misplaced_button(report))
    }

    /// Describes a button that the tree puts elsewhere than the application does, now that it has come to rest.
    fn find_misplaced_button(&self, report: &Value) -> Option<String> {
        let corners = |place: &Value| serde_json::from_value::<[i64; 4]>(place.clone()).unwrap();
        // The scene's first button never moves, so it ties the application's coordinates to the picture's.
        let anchor = format!("Scene {}", self.scene);
        let [anchor_x, anchor_y] = self.position_of(&anchor)?;
        let [left, top, right, bottom] = corners(&report["places"][&anchor]);
        let offset = [anchor_x - (left + right) / 2, anchor_y - (top + bottom) / 2];
        for (name, place) in report["places"].as_object().unwrap() {
            let Some([x, y]) = self.position_of(name) else { continue };
            let [left, top, right, bottom] = corners(place);
            let is_inside = (left - TOLERANCE..=right + TOLERANCE).contains(&(x - offset[0]))
                && (top - TOLERANCE..=bottom + TOLERANCE).contains(&(y - offset[1]));
            if !is_inside {
                return Some(format!(
                    "the tree has {name} at {},{}, and it is at {place}",
                    x - offset[0],
                    y - offset[1]
                ));
            }
        }
        None
    }

    /// Describes a one-line field or a drop-down whose value in the tree is not the one that it has.
    fn find_stale_value(&self, report: &Value) -> Option<String> {
        for (name, value) in report["values"].as_object().unwrap() {
            let starts = [format!("textbox \"{name}\" @"), format!("combobox \"{name}\" @")];
            let line = self.tree.values().find(|line| starts.iter().any(|start| line.starts_with(start)));
            let Some(line) = line else { continue };
            let listed = line.split_once(" value=").map_or("\"\"", |(_, listed)| listed);
            if !name.starts_with("Editor") && serde_json::from_str::<Value>(listed).unwrap() != *value {
                return Some(format!("the tree has {line}, and its value is {value}"));
            }
        }
        None
    }

    /// Returns where the tree puts the button, picture or label with this name, if it is on screen.
    pub fn position_of(&self, name: &str) -> Option<[i64; 2]> {
        let after_start = |role: &str| {
            let start = format!("{role} \"{name}\" @");
            self.tree.values().find_map(|line| line.strip_prefix(&start))
        };
        let position = ["button", "image", "label"].into_iter().find_map(after_start)?.split(' ').next()?;
        serde_json::from_str(&format!("[{position}]")).ok()
    }
}

/// Describes how a `settled` picture differs from the one that was taken once the application had come to rest.
fn compare_pictures(settled: &Reply, at_rest: &Reply) -> Option<String> {
    if settled.png == at_rest.png {
        return None;
    }
    let (_, before) = settled.pixels();
    let (_, after) = at_rest.pixels();
    let has_changed = |(one, other): &(&[u8; 3], &[u8; 3])| {
        one.iter().zip(*other).any(|(one, other)| one.abs_diff(*other) > COLOUR_TOLERANCE)
    };
    let changed = before.iter().zip(&after).filter(has_changed).count();
    (changed * PIXELS_PER_CHANGED_PIXEL > before.len())
        .then(|| format!("{changed} pixels changed afterwards"))
}
