//! Names monitors as people would, and not by their connectors.

use handrail_desktop::Monitor;

/// How the connectors of laptops' own displays begin.
const BUILT_IN_CONNECTORS: [&str; 3] = ["edp", "lvds", "dsi"];

/// Returns the label of one of these monitors, such as "Left monitor, 1920×1080".
pub(crate) fn label(monitor: &Monitor, all: &[Monitor]) -> String {
    format!("{}, {}×{}", name(monitor, all), monitor.area.width, monitor.area.height)
}

/// Names a monitor by what it is, or else by where it is among all of them.
fn name(monitor: &Monitor, all: &[Monitor]) -> String {
    if BUILT_IN_CONNECTORS.iter().any(|start| monitor.name.to_lowercase().starts_with(start)) {
        return "Built-in display".into();
    }
    let is_stacked =
        all.iter().all(|other| other.area.x < monitor.area.right() && monitor.area.x < other.area.right());
    let order = |one: &Monitor| if is_stacked { (one.area.y, one.area.x) } else { (one.area.x, one.area.y) };
    let before = all.iter().filter(|other| order(other) < order(monitor)).count();
    let [first, last] = if is_stacked { ["Upper", "Lower"] } else { ["Left", "Right"] };
    if all.iter().all(|other| order(other) == order(monitor)) {
        "Your monitor".into()
    } else if all.len() > 3 {
        format!("Monitor {} from the {}", before + 1, if is_stacked { "top" } else { "left" })
    } else if before == 0 {
        format!("{first} monitor")
    } else if before + 1 == all.len() {
        format!("{last} monitor")
    } else {
        "Middle monitor".into()
    }
}

#[cfg(test)]
mod tests {
    use handrail_desktop::Rect;

    use super::*;

    /// Names monitors of 100 by 100 pixels, each given by its connector and its corner.
    fn names(monitors: &[(&str, i32, i32)]) -> Vec<String> {
        let all: Vec<_> = monitors
            .iter()
            .map(|&(name, x, y)| Monitor { name: name.into(), area: Rect::new(x, y, 100, 100) })
            .collect();
        all.iter().map(|monitor| name(monitor, &all)).collect()
    }

    #[test]
    fn monitors_are_named_by_what_or_where_they_are() {
        assert_eq!(names(&[("DP-1", 0, 0)]), ["Your monitor"]);
        assert_eq!(names(&[("HDMI-1", 100, 0), ("eDP-1", 0, 40)]), ["Right monitor", "Built-in display"]);
        assert_eq!(names(&[("a", 20, 100), ("b", 0, 0)]), ["Lower monitor", "Upper monitor"]);
        assert_eq!(
            names(&[("a", 0, 0), ("b", 200, 0), ("c", 100, 0)]),
            ["Left monitor", "Right monitor", "Middle monitor"]
        );
    }
}
