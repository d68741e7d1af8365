//! Finding the accessible elements of the nodes that a survey has found.
//!
//! AT-SPI does not give a node's id. But the debugger lists the same accessibility tree, with ids, so the two are walked
//! side by side, and children are paired by their order.

use std::collections::HashMap;
use std::io;

use handrail_desktop::Handle;
use serde::Deserialize;
use serde_json::json;

use super::debugger::Debugger;
use super::survey::{FrameSurvey, TruePlace};
use crate::calls::{CallContext, MAX_NESTING};

/// A node of the accessibility tree, as the debugger lists it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedNode {
    node_id: String,
    /// AT-SPI leaves such a node out, and gives its children to its parent.
    ignored: bool,
    #[serde(default)]
    child_ids: Vec<String>,
    #[serde(rename = "backendDOMNodeId")]
    dom_node: Option<u64>,
}

/// The accessible elements of a survey's nodes.
#[derive(Default)]
pub(super) struct Paired {
    /// The true place of each that may be misplaced.
    pub places: HashMap<Handle, TruePlace>,
    /// Those whose children could not be paired, as when the page has just changed. Any of those may be misplaced.
    pub in_doubt: Vec<Handle>,
    /// The last in document order. In a survey of a point, it is the innermost element there.
    pub last: Option<Handle>,
}

/// One walk of the two trees.
pub(super) struct Pairing<'a> {
    calls: &'a CallContext<'a>,
    debugger: &'a mut Debugger,
    /// The targets whose trees have been switched on.
    enabled: Vec<String>,
    paired: Paired,
}

impl<'a> Pairing<'a> {
    /// Finds the elements for the survey of the page whose element is `document`.
    pub async fn pair(
        calls: &'a CallContext<'a>,
        debugger: &'a mut Debugger,
        survey: &FrameSurvey,
        document: &Handle,
    ) -> io::Result<Paired> {
        let mut pairing = Self { calls, debugger, enabled: Vec::new(), paired: Paired::default() };
        let outcome = pairing.pair_frame(survey, document, 0).await;
        // A tree that stayed on would send an event for each change.
        for target in &pairing.enabled {
            pairing.debugger.call(target, "Accessibility.disable", json!({})).await?;
        }
        outcome.map(|()| pairing.paired)
    }

    /// Pairs a frame's document, and what is under it.
    async fn pair_frame(&mut self, survey: &FrameSurvey, document: &Handle, depth: usize) -> io::Result<()> {
        let target = &survey.frame.target;
        if !self.enabled.contains(target) {
            self.debugger.call(target, "Accessibility.enable", json!({})).await?;
            self.enabled.push(target.clone());
        }
        let root = self
            .debugger
            .call(target, "Accessibility.getRootAXNode", json!({"frameId": survey.frame.id}))
            .await?;
        self.pair_node(survey, &ListedNode::deserialize(&root["node"])?, document, depth).await
    }

    /// Records that a node is this element, and pairs its children, unless the survey has nothing to say of them.
    async fn pair_node(
        &mut self,
        survey: &FrameSurvey,
        node: &ListedNode,
        element: &Handle,
        depth: usize,
    ) -> io::Result<()> {
        let Some(finding) = node.dom_node.and_then(|id| survey.findings.get(&id)) else { return Ok(()) };
        self.paired.last = Some(element.clone());
        if let Some(place) = finding.place {
            self.paired.places.insert(element.clone(), place);
        }
        let is_out_of_sight =
            finding.place.is_some_and(|place| place.shown.is_none() && !place.extents.is_empty());
        if is_out_of_sight || depth == MAX_NESTING {
            return Ok(());
        }
        let elements = self.calls.children(element).await;
        let Some(first) = elements.first() else { return Ok(()) };
        if let Some(content) = &finding.content {
            return Box::pin(self.pair_frame(content, first, depth + 1)).await;
        }
        if finding.is_frame() {
            self.paired.in_doubt.push(element.clone());
            return Ok(());
        }

        let asked = json!({"id": node.node_id, "frameId": survey.frame.id});
        let listing =
            self.debugger.call(&survey.frame.target, "Accessibility.getChildAXNodes", asked).await?;
        let listed = Vec::<ListedNode>::deserialize(&listing["nodes"])?;
        let children = exposed_children(node, &listed);
        if children.len() != elements.len() {
            self.paired.in_doubt.push(element.clone());
            return Ok(());
        }
        for (child, element) in children.into_iter().zip(&elements) {
            Box::pin(self.pair_node(survey, child, element, depth + 1)).await?;
        }
        Ok(())
    }
}

/// Returns the children that AT-SPI gives a node, in order. `listed` has its own children, and those of any ignored one.
fn exposed_children<'n>(parent: &ListedNode, listed: &'n [ListedNode]) -> Vec<&'n ListedNode> {
    let mut by_id: HashMap<&str, &ListedNode> = listed.iter().map(|node| (&*node.node_id, node)).collect();
    let mut pending: Vec<&String> = parent.child_ids.iter().rev().collect();
    let mut children = Vec::new();
    while let Some(id) = pending.pop() {
        match by_id.remove(id.as_str()) {
            Some(node) if node.ignored => pending.extend(node.child_ids.iter().rev()),
            Some(node) => children.push(node),
            None => {}
        }
    }
    children
}
