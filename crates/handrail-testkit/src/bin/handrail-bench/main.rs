//! The benchmark: `handrail-bench HANDRAIL CUA_DRIVER PLAYWRIGHT_MCP [PART...]`. It prints tables in Markdown.

mod compare;
mod console;
mod crowd;
mod cua_driver;
mod endure;
mod fixture;
mod fleet;
mod lending;
mod measure;
mod paste;
mod relay;
mod scale;
mod soak;
mod views;
mod web;

use std::path::Path;
use std::process::ExitCode;

/// The benchmark's parts, in the order in which they run.
const PARTS: [&str; 12] = [
    "compare", "web", "views", "scale", "endure", "crowd", "lending", "fleet", "paste", "console", "pages",
    "sessions",
];

/// Runs the named parts, or all of them if none is named.
fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [binary, cua_driver, playwright, chosen @ ..] = &arguments[..] else { return print_usage() };
    if !chosen.iter().all(|part| PARTS.contains(&part.as_str())) {
        return print_usage();
    }
    let binary = Path::new(binary).canonicalize().expect("the program exists");
    let cua_driver = Path::new(cua_driver).canonicalize().expect("the program exists");
    let playwright = Path::new(playwright).canonicalize().expect("the program exists");
    for part in PARTS {
        if !chosen.is_empty() && !chosen.iter().any(|name| name == part) {
            continue;
        }
        match part {
            "compare" => compare::run(&binary, &cua_driver),
            "web" => web::run(&binary, &playwright),
            "views" => views::run(&binary),
            "scale" => scale::run(&binary),
            "endure" => endure::run(&binary),
            "crowd" => crowd::run(&binary),
            "lending" => lending::run(&binary),
            "fleet" => fleet::run(&binary),
            "paste" => paste::run(&binary),
            "console" => console::run(&binary),
            "pages" => soak::run_pages(&binary),
            "sessions" => soak::run_sessions(&binary),
            _ => unreachable!("{part} has no function"),
        }
    }
    ExitCode::SUCCESS
}

/// Prints the usage, and returns the exit code for wrong arguments.
fn print_usage() -> ExitCode {
    eprintln!("usage: handrail-bench HANDRAIL CUA_DRIVER PLAYWRIGHT_MCP [{}]...", PARTS.join("|"));
    ExitCode::from(2)
}
