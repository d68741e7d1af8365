//! The checks that a batch passes before it runs.

use handrail_contract::{Access, Action, Reason};
use handrail_core::plan::plan;
use serde_json::{Value, json};

/// Plans a batch for a picture of 800x600, and returns the reason and detail of a refusal.
fn check(actions: Value, timeout_ms: Option<u32>, access: Access) -> Result<(), (Reason, String)> {
    let actions: Vec<Action> = serde_json::from_value(actions).unwrap();
    plan(&actions, timeout_ms, access, [800, 600])
        .map(drop)
        .map_err(|refusal| (refusal.reason, refusal.detail.unwrap()))
}

#[test]
fn each_limit_admits_its_bound_and_names_itself_past_it() {
    type Batch = fn(usize) -> Value;
    let batches: [(usize, Batch); 7] = [
        (64, |count| vec![json!({"action": "wait", "ms": 0}); count].into()),
        (
            100_000,
            |count| json!([{"action": "type", "text": "😀"}, {"action": "type", "text": "é".repeat(count - 1)}]),
        ),
        (1_000, |count| json!([{"action": "drag", "path": vec![[1, 1]; count]}])),
        (10_000, |ms| json!([{"action": "key", "keys": "a", "ms": ms}])),
        (10_000, |ms| json!([{"action": "drag", "path": [[1, 1], [2, 2]], "ms": ms}])),
        (1_000, |count| json!([{"action": "scroll", "x": 1, "y": 1, "dy": -(count as i64)}])),
        (25_000, |ms| json!([{"action": "wait", "ms": ms}])),
    ];
    for (bound, batch) in batches {
        assert_eq!(check(batch(bound), None, Access::Full), Ok(()));
        let (reason, detail) = check(batch(bound + 1), None, Access::Full).unwrap_err();
        assert!(reason == Reason::LimitExceeded && detail.contains(&bound.to_string()), "{detail}");
    }
    let long_wait = json!([{"action": "wait", "ms": 300_000}]);
    assert_eq!(check(long_wait.clone(), Some(300_000), Access::Observe), Ok(()));
    assert_eq!(check(long_wait, Some(300_001), Access::Observe).unwrap_err().0, Reason::LimitExceeded);
}

#[test]
fn a_fault_in_a_late_step_refuses_the_whole_batch_and_names_the_step() {
    for (action, problem) in [
        (json!({"action": "type", "text": "a", "name": "Note"}), "type takes no name"),
        (json!({"action": "click", "element": "e1", "x": 1, "y": 1}), "either a target"),
        (json!({"action": "click", "x": 1}), "both x and y"),
        (json!({"action": "click", "x": 800, "y": 0}), "outside the 800x600"),
        (json!({"action": "click", "x": 1, "y": 1, "modifiers": ["a"]}), "modifiers are"),
        (json!({"action": "press", "element": "7"}), "element must be an id"),
        (json!({"action": "press", "element": "e1", "name": "OK"}), "element alone"),
        (json!({"action": "scroll", "x": 1, "y": 1}), "dx or dy"),
        (json!({"action": "drag", "path": [[1, 1]]}), "two points"),
        (json!({"action": "place", "window": "w1", "box": [5, 5, 5, 9]}), "x0 < x1"),
        (json!({"action": "wait"}), "ms or expect"),
        (json!({"action": "wait", "expect": {"title": "a", "value": "b"}}), "expect takes"),
        (json!({"action": "menu", "items": []}), "items is required"),
        (json!({"action": "launch", "app": " "}), "app is required"),
    ] {
        let (reason, detail) =
            check(json!([{"action": "wait", "ms": 1}, action]), None, Access::Full).unwrap_err();
        assert!(
            reason == Reason::InvalidRequest
                && detail.starts_with("actions[1]: ")
                && detail.contains(problem),
            "{detail}"
        );
    }
}

#[test]
fn a_refusal_for_access_names_the_supported_way() {
    let (reason, detail) =
        check(json!([{"action": "type", "text": "a"}]), None, Access::Semantic).unwrap_err();
    assert!(reason == Reason::AccessDenied && detail.contains("append_text"), "{detail}");
}
