//! A drawing program, whose canvas takes only the pointer.

use handrail_testkit::Reply;
use serde_json::json;

use crate::new_instance;

#[test]
fn a_stroke_along_a_path_is_in_the_saved_picture_and_nothing_else_is() {
    let mut instance = new_instance();
    let mut agent = instance.open_app("drawing", "button \"No\"");
    agent.act(json!([{"action": "press", "name": "No", "expect": {"name": "Save"}}])).ok();
    let [x, y] = agent.observe(json!({})).ok().centre("tablist");
    agent
        .act(json!([
            {"action": "drag", "path": [[x - 100, y - 60], [x + 100, y - 60], [x + 100, y + 60]], "ms": 400},
            {"action": "press", "name": "Save", "expect": {"title": "Save picture"}},
            {"action": "key", "keys": "ctrl+a"},
            {"action": "type", "text": "~/stroke.png\n", "expect": {"title": "stroke.png"}},
        ]))
        .ok();
    let (width, pixels) =
        Reply { png: instance.read_saved_file(&mut agent, "stroke.png"), ..Reply::default() }.pixels();
    let inked = pixels.iter().enumerate().filter(|(_, pixel)| **pixel != pixels[0]);
    let inked: Vec<[usize; 2]> = inked.map(|(at, _)| [at % width, at / width]).collect();
    let span = |axis: usize| {
        [
            inked.iter().map(|point| point[axis]).min().unwrap(),
            inked.iter().map(|point| point[axis]).max().unwrap(),
        ]
    };
    let [left, right] = span(0);
    let [top, bottom] = span(1);
    // Its width, and how far it swings out when it rounds the corner.
    const PEN: usize = 16;
    assert!(
        (right - left).abs_diff(200) < PEN && (bottom - top).abs_diff(120) < PEN,
        "{left} {right} {top} {bottom}"
    );
    assert!(inked.iter().all(|[x, y]| *y < top + PEN || *x > right - PEN), "the stroke left its path");
    assert!(
        (left..right).all(|x| inked.iter().any(|point| point[0] == x))
            && (top..bottom).all(|y| inked.iter().any(|point| point[1] == y))
    );
}
