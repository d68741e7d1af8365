//! Reading the texts beside an element of a web page, which tell one row's controls from another's.

use handrail_desktop::Handle;

use crate::calls::CallContext;
use crate::dbus::{ACCESSIBLE, TEXT};
use crate::{node, value};

/// How many wrappers, such as a cell, are looked through for a neighbour.
const MAX_WRAPPERS: usize = 3;
/// The most children that a row is taken to have. The text of anything larger is that of many rows.
const MAX_ROW_CHILDREN: i32 = 6;
/// How much of a text is read.
const TEXT_CHARS: usize = 200;

/// Returns an element's name, and the texts of what is before it, after it and around it. A missing one is empty.
pub(crate) async fn read_texts(calls: &CallContext<'_>, element: &Handle) -> Vec<String> {
    let mut texts = vec![calls.property(element, ACCESSIBLE, "Name").await.unwrap_or_default()];
    let mut inner = element.clone();
    for _ in 0..MAX_WRAPPERS {
        let Some(parent) = calls.parent(&inner).await else { break };
        let count: i32 = calls.property(&parent, ACCESSIBLE, "ChildCount").await.unwrap_or(0);
        let index: i32 = calls.call(&inner, ACCESSIBLE, "GetIndexInParent", &()).await.unwrap_or(0);
        for beside in [index - 1, index + 1] {
            let mut text = String::new();
            if (0..count).contains(&beside)
                && let Some(sibling) =
                    calls.call_for_element(&parent, ACCESSIBLE, "GetChildAtIndex", &beside).await
            {
                text = read_text(calls, &sibling).await;
            }
            texts.push(text);
        }
        // Firefox gives a row's own words no element.
        texts.push(if count <= MAX_ROW_CHILDREN { read_text(calls, &parent).await } else { String::new() });
        if count > 1 {
            break;
        }
        inner = parent;
    }
    texts
}

/// Reads the name of an element or, if it has none, the start of its text.
async fn read_text(calls: &CallContext<'_>, element: &Handle) -> String {
    let Some(node) = node::read(calls, element).await else { return String::new() };
    if !node.name.is_empty() || !node.implements(TEXT) {
        return node.name;
    }
    let text = value::read(calls, element, &node, TEXT_CHARS).await;
    text.map(|value| value.text.trim().into()).unwrap_or_default()
}
