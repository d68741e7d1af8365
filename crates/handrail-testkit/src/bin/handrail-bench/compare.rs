//! The `compare` part: Handrail and cua-driver do the same work, in turns, on one display.

use std::path::Path;

use handrail_testkit::{Reply, typing, wait_until};
use serde_json::{Value, json};

use crate::cua_driver::CuaDriver;
use crate::fixture::Fixture;
use crate::measure::{Timings, memory_megabytes, print_heading};

/// How many times each driver clicks and observes.
const STEPS: usize = 200;

/// Both drivers, attached to the same display.
struct Comparison {
    cua: CuaDriver,
    fixture: Fixture,
}

/// One value for each of the two drivers.
#[derive(Default)]
struct PerDriver<T> {
    handrail: T,
    cua: T,
}

/// One kind of observation, as each driver is asked for it.
struct ObservationCase<'a> {
    /// The name of its row in the table.
    name: &'a str,
    /// How many times faster Handrail aims to be.
    goal: u32,
    rounds: usize,
    handrail_arguments: Value,
    cua_tool: &'a str,
    cua_arguments: Value,
}

/// Prints the tables that compare the drivers' speed and the size of their trees.
pub fn run(binary: &Path, cua_binary: &Path) {
    let mut fixture = Fixture::new(binary, "1920x1080");
    let cua = CuaDriver::start(cua_binary, &mut fixture.desktop, fixture.instance.scratch.path());
    let mut comparison = Comparison { cua, fixture };
    let window = comparison.fixture.agent.latest.window("Probe")["id"].clone();
    let cua_window = comparison.cua.window_state_arguments("Probe");

    print_heading(&[
        "Work",
        "Handrail: median, ms",
        "95th",
        "cua-driver: median, ms",
        "95th",
        "Times faster",
        "Goal",
    ]);
    for (name, goal, edge) in [("Full picture", 4, 1920), ("Picture scaled to 1280", 10, 1280)] {
        comparison.time_observations(ObservationCase {
            name,
            goal,
            rounds: 100,
            handrail_arguments: json!({"tree": "none", "max_size": edge}),
            cua_tool: "get_desktop_state",
            cua_arguments: json!({"max_image_dimension": edge}),
        });
    }
    let small_tree = comparison.time_observations(ObservationCase {
        name: "Window picture and tree",
        goal: 15,
        rounds: 100,
        handrail_arguments: json!({"window": window}),
        cua_tool: "get_window_state",
        cua_arguments: cua_window.clone(),
    });
    let effects_shown = comparison.time_steps(&window, &cua_window);
    comparison.time_typing();
    let large_tree = comparison.time_large_tree();
    println!(
        "\nSteps of {STEPS} with the click's effect in both picture and tree: Handrail {}, cua-driver {}",
        effects_shown.handrail, effects_shown.cua
    );

    let editor_tree = comparison.observe_mousepad();
    print_heading(&[
        "Tree of",
        "Handrail, bytes",
        "cua-driver's text",
        "With its structured copy",
        "Named only in cua-driver's",
    ]);
    print_size_row("Mousepad", &editor_tree);
    print_size_row("The probe", &small_tree);
    print_size_row("500 nodes", &large_tree);
    println!(
        "\nService and guardian, after all of that: {:.1} MB",
        memory_megabytes(&comparison.fixture.instance)
    );
}

impl Comparison {
    /// Times one kind of observation, prints its row, and returns each driver's last reply.
    fn time_observations(&mut self, case: ObservationCase) -> PerDriver<Reply> {
        let mut timings = PerDriver::<Timings>::default();
        let mut last = PerDriver::<Reply>::default();
        for _ in 0..case.rounds {
            self.fixture.change_screen();
            last.handrail = timings.handrail.time(|| self.fixture.observe(case.handrail_arguments.clone()));
            self.fixture.change_screen();
            last.cua = timings.cua.time(|| self.cua.call(case.cua_tool, case.cua_arguments.clone()));
        }
        print_timing_row(case.name, case.goal, &timings);
        last
    }

    /// Times reading a tree of 500 nodes, prints its row, and returns each driver's last reply.
    fn time_large_tree(&mut self) -> PerDriver<Reply> {
        let _grid = self.fixture.open_large_probe("add_grid", 460);
        let mut cua_arguments = self.cua.window_state_arguments("add_grid");
        cua_arguments["include_screenshot"] = false.into();
        self.time_observations(ObservationCase {
            name: "Whole tree of 500 nodes",
            goal: 15,
            rounds: 20,
            handrail_arguments: json!({"tree": "all", "image": false}),
            cua_tool: "get_window_state",
            cua_arguments,
        })
    }

    /// Times a click with its observation, prints the row, and returns how often each driver showed the click's effect.
    fn time_steps(&mut self, window: &Value, cua_window: &Value) -> PerDriver<usize> {
        let [screen_x, screen_y] = self.fixture.observe(json!({"max_size": 1920})).centre("button \"Count\"");
        self.cua.call("get_desktop_state", json!({}));
        let [window_x, window_y] = self.fixture.observe(json!({"window": window})).centre("button \"Count\"");
        let mut timings = PerDriver::<Timings>::default();
        let mut effects_shown = PerDriver::<usize>::default();
        for _ in 0..STEPS {
            let reply = timings.handrail.time(|| {
                self.fixture.agent.act(json!([{"action": "click", "x": window_x, "y": window_y}])).ok()
            });
            if self.shows_latest_count(&reply) {
                effects_shown.handrail += 1;
            }
            let reply = timings.cua.time(|| {
                self.cua.call("click", json!({"x": screen_x, "y": screen_y, "scope": "desktop"}));
                self.cua.call("get_window_state", cua_window.clone())
            });
            if self.shows_latest_count(&reply) {
                effects_shown.cua += 1;
            }
            self.fixture.agent.mcp.transcript.clear();
        }
        print_timing_row("Step: click, settle, picture and tree", 4, &timings);
        effects_shown
    }

    /// Returns whether both the tree and the picture show the probe's current count.
    ///
    /// The probe paints a patch in a colour that encodes the count.
    fn shows_latest_count(&mut self, reply: &Reply) -> bool {
        let count = self.fixture.probe.state()["count"].as_u64().unwrap();
        if !reply.tree.contains(&format!("Count is {count}.")) {
            return false;
        }
        let (_width, pixels) = reply.pixels();
        pixels.contains(&[201, (count / 256) as u8, count as u8])
    }

    /// Times typing 1,000 characters until the probe has them, and prints the row.
    fn time_typing(&mut self) {
        // The text is in lines, because GTK lays a paragraph out afresh for every key.
        let sentences = "The quick brown fox, 12 lazy dogs & more".repeat(3);
        let text = format!("{}\n", &sentences[..99]).repeat(10);
        let mut timings = PerDriver::<Timings>::default();
        for _ in 0..5 {
            self.fixture.probe.run("reset", json!([]));
            let state = timings.handrail.time(|| {
                self.fixture.agent.act(typing(&text)).ok();
                self.fixture.probe.state()
            });
            assert!(state["note"] == text, "Handrail's text is not exact");

            self.fixture.probe.run("reset", json!([]));
            timings.cua.time(|| {
                self.cua.call("type_text", json!({"text": text, "scope": "desktop"}));
                self.fixture.probe.state()
            });
        }
        print_timing_row("1,000 characters as keys", 6, &timings);
    }

    /// Opens Mousepad, and returns each driver's observation of it.
    fn observe_mousepad(&mut self) -> PerDriver<Reply> {
        self.fixture.desktop.run(&["mousepad"]);
        wait_until("Mousepad shows", || self.fixture.observe(json!({})).tree.contains("Mousepad"));
        let arguments = self.cua.window_state_arguments("Mousepad");
        PerDriver {
            handrail: self.fixture.observe(json!({})),
            cua: self.cua.call("get_window_state", arguments),
        }
    }
}

/// Prints one row of the table of speeds.
fn print_timing_row(name: &str, goal: u32, timings: &PerDriver<Timings>) {
    let PerDriver { handrail, cua } = timings;
    println!(
        "| {name} | {:.1} | {:.1} | {:.0} | {:.0} | {:.1} | {goal} |",
        handrail.median(),
        handrail.percentile(95),
        cua.median(),
        cua.percentile(95),
        cua.median() / handrail.median()
    );
}

/// Prints one row of the table of tree sizes.
fn print_size_row(name: &str, replies: &PerDriver<Reply>) {
    let PerDriver { handrail, cua } = replies;
    let with_structured_copy = cua.tree.len() + cua.json.to_string().len();
    let missing = find_missing_names(handrail, cua);
    println!(
        "| {name} | {} | {} | {with_structured_copy} | {missing:?} |",
        handrail.tree.len(),
        cua.tree.len()
    );
}

/// Returns the names of the on-screen controls that cua-driver numbers and Handrail's tree lacks.
fn find_missing_names<'r>(handrail: &Reply, cua: &'r Reply) -> Vec<&'r str> {
    cua.tree
        .lines()
        .filter(|line| line.trim_start().starts_with("- [") && !line.contains("off-screen"))
        .filter_map(|line| line.split('"').nth(1))
        .filter(|name| !handrail.tree.contains(name.trim()))
        .collect()
}
