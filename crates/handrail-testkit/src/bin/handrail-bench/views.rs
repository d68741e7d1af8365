//! The `views` part: the size of the tree of applications that have many controls.

use std::path::Path;

use handrail_testkit::{Instance, McpAgent, typing};
use serde_json::json;

use crate::measure::print_heading;

/// Prints the size of a spreadsheet's view, empty and filled, and of Inkscape's.
pub fn run(binary: &Path) {
    print_heading(&["The view of", "Lines", "Bytes"]);
    let mut instance = Instance::new(binary);
    let mut calc = instance.open_app("libreoffice --calc", "cell \"A1\"");
    print_row("An empty spreadsheet", &mut calc);
    for row in 1..=20 {
        calc.act(typing(&format!("{row}\tTea\tOslo\t{}\t{}\n", row * 7, row * 130))).ok();
    }
    print_row("A spreadsheet with 20 rows of 5 cells", &mut calc);
    let inkscape = "sh -c 'echo \"<svg/>\" > a.svg; exec inkscape a.svg'";
    print_row("Inkscape", &mut instance.open_app(inkscape, "\"Extensions\""));
}

/// Observes, and prints the tree's size.
fn print_row(name: &str, agent: &mut McpAgent) {
    let tree = agent.observe(json!({})).ok().tree;
    println!("| {name} | {} | {} |", tree.lines().count(), tree.len());
}
