//! How the tools read their arguments, and how replies from later versions are read.

use handrail_contract::{
    ActRequest, Key, NamedKey, ObserveRequest, Reason, Reply, SessionState, ToolRequest, TreeMode,
    parse_chord,
};
use serde_json::{Value, json};

/// Reads the arguments of an act with these actions. A refusal is returned as its text.
fn act(actions: Value) -> Result<ActRequest, String> {
    ActRequest::from_arguments(json!({"session": "s", "observation": "o", "actions": actions})).map_err(
        |refusal| {
            assert_eq!(refusal.reason, Reason::InvalidRequest);
            refusal.detail.unwrap()
        },
    )
}

#[test]
fn lenient_forms_mean_the_same_as_the_strict_one() {
    let strict = act(
        json!([{"action": "click", "x": 500, "y": 20, "count": 2, "modifiers": ["ctrl"], "expect": {"title": "7", "gone": true}}]),
    );
    let loose = json!({"action": "Click", "x": "500", "y": 20.0, "count": "2", "modifiers": "ctrl", "text": null,
                       "expect": r#"{"title": 7, "gone": "true"}"#});
    assert!(strict.is_ok());
    for actions in [
        json!([loose]),
        loose.clone(),
        loose.to_string().into(),
        json!([loose]).to_string().into(),
        json!([loose.to_string()]),
    ] {
        assert_eq!(act(actions), strict);
    }
    let observe =
        ObserveRequest::from_arguments(json!({"session": "s", "region": "[0, 0, \"5\", 5]", "tree": "none"}))
            .unwrap();
    assert_eq!((observe.region, observe.tree), (Some([0.0, 0.0, 5.0, 5.0]), Some(TreeMode::None)));
}

#[test]
fn text_that_looks_like_json_stays_text() {
    for text in ["null", "[1]", "{\"a\": 1}", "007", "\"quoted\""] {
        assert_eq!(
            act(json!({"action": "type", "text": text})).unwrap().actions[0].text.as_deref(),
            Some(text)
        );
    }
}

#[test]
fn an_unknown_field_or_an_ambiguous_form_is_refused_by_name() {
    for (action, problem) in [
        (json!({"action": "click", "coordinate": [1, 2]}), "actions[0].coordinate is an unknown field"),
        (json!({"action": "wait", "expect": {"tilte": "a"}}), "actions[0].expect.tilte is an unknown field"),
        (json!({"text": "a"}), "actions[0].action is required"),
        (json!({"action": "tap"}), "actions[0].action must be one of wait, press"),
        (json!({"action": "click", "x": "NaN"}), "actions[0].x must be a number"),
        (json!({"action": "click", "count": 1.5}), "actions[0].count must be a whole number"),
        (json!({"action": "wait", "ms": -1}), "actions[0].ms must not be negative"),
        (json!({"action": "type", "text": 1.10}), "actions[0].text must be a string"),
        (json!({"action": "key", "keys": ["a", "b"]}), "actions[0].keys must be a string"),
        (json!({"action": "drag", "path": [1, 2]}), "actions[0].path[0] must be a list of 2 numbers"),
    ] {
        let detail = act(action).unwrap_err();
        assert!(detail.starts_with(problem), "{detail}");
    }
}

#[test]
fn chords_are_read_in_any_case_and_any_vendor_s_spelling() {
    let (ctrl, named) = (Key::Named(NamedKey::Control), Key::Named);
    for (spellings, keys) in [
        (&["ctrl+s", "CTRL+S", "Control_L + s", "ControlLeft+KeyS"][..], vec![ctrl, Key::Char('s')]),
        (&["ctrl++", "ctrl+plus", "ctrl + +"], vec![ctrl, Key::Char('+')]),
        (&["Return", "ENTER"], vec![named(NamedKey::Enter)]),
        (&["Page_Down", "PAGEDOWN", "pgdn", "Next"], vec![named(NamedKey::PageDown)]),
        (&["super", "CMD", "Meta", "win"], vec![named(NamedKey::Super)]),
        (&["KP_0", "Numpad0"], vec![Key::Keypad('0')]),
        (&["F12", "f12"], vec![Key::Function(12)]),
        (&["space", " "], vec![Key::Char(' ')]),
        (&["+"], vec![Key::Char('+')]),
    ] {
        spellings
            .iter()
            .for_each(|spelling| assert_eq!(parse_chord(spelling).as_ref(), Ok(&keys), "{spelling}"));
    }
    for bad in ["", "ctrl+", "hello", "F25", "ctrl+c ctrl+v", "\u{1b}"] {
        assert_eq!(parse_chord(bad).unwrap_err().reason, Reason::InvalidRequest, "{bad}");
    }
}

#[test]
fn a_reply_from_a_later_version_still_reads() {
    let reply: Reply =
        serde_json::from_value(json!({"state": "new_state", "reason": "new_code", "new_field": 1})).unwrap();
    assert_eq!((reply.state, reply.reason), (Some(SessionState::Unrecognized), Some(Reason::Unrecognized)));
}
