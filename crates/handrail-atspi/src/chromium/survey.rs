//! Running the script that finds what Chromium may misplace, in each frame of a page.

use std::collections::HashMap;
use std::io;

use handrail_desktop::{Point, Rect};
use serde::Deserialize;
use serde_json::{Value, json};

use super::debugger::{Debugger, Target};

/// The script. It defines `rateAsPage` and `survey`.
const SCRIPT: &str = include_str!("survey.js");
/// The name of the script's own JavaScript world, and of the group of objects that it returns.
const WORLD: &str = "handrail";
/// The most frames of one page that are surveyed.
const MAX_FRAMES: usize = 32;

/// Where an element really is, in the application's coordinates.
#[derive(Clone, Copy, Deserialize)]
#[serde(from = "ScriptPlace")]
pub(crate) struct TruePlace {
    pub extents: Rect,
    /// The part that no scrolling area hides.
    pub shown: Option<Rect>,
}

/// A place as the script gives it.
#[derive(Deserialize)]
struct ScriptPlace {
    extents: [i32; 4],
    shown: Option<[i32; 4]>,
}

impl From<ScriptPlace> for TruePlace {
    fn from(place: ScriptPlace) -> Self {
        let to_rect = |[x, y, width, height]: [i32; 4]| Rect::new(x, y, width, height);
        Self { extents: to_rect(place.extents), shown: place.shown.map(to_rect) }
    }
}

/// What the script reports of one node.
#[derive(Deserialize)]
pub(super) struct Finding {
    /// Only a node that may be misplaced has one.
    pub place: Option<TruePlace>,
    /// For a frame element, the matrix that takes its content's coordinates to the screen's.
    inner: Option<[f64; 6]>,
    /// For a frame element, the survey of its content.
    #[serde(skip)]
    pub content: Option<FrameSurvey>,
}

impl Finding {
    /// Whether the node is a frame element that shows.
    pub fn is_frame(&self) -> bool {
        self.inner.is_some()
    }
}

/// A frame, and the target through which it is reached.
#[derive(Clone)]
pub(super) struct Frame {
    pub target: String,
    pub id: String,
}

/// What the script has found in one frame.
pub(super) struct FrameSurvey {
    pub frame: Frame,
    /// The findings, by the browser's id of each node.
    pub findings: HashMap<u64, Finding>,
}

impl FrameSurvey {
    /// Whether any node that was found, here or in an inner frame, may be misplaced. So may all in a frame that is silent.
    pub fn has_misplaced(&self) -> bool {
        self.findings.values().any(|finding| {
            finding.place.is_some()
                || (finding.is_frame() && finding.content.as_ref().is_none_or(Self::has_misplaced))
        })
    }
}

/// What is asked of a page.
pub(super) struct Question<'a> {
    pub url: &'a str,
    /// Where the page is on the screen.
    pub area: Rect,
    /// With a point, the survey finds what a click there reaches. Without one, it finds all that may be misplaced.
    pub point: Option<Point>,
}

/// One survey of a page.
pub(super) struct Surveyor<'a> {
    debugger: &'a mut Debugger,
    question: &'a Question<'a>,
    targets: Vec<Target>,
    frames_surveyed: usize,
}

impl<'a> Surveyor<'a> {
    /// Surveys a page. Returns `None` if this browser does not show it.
    pub async fn survey(
        debugger: &'a mut Debugger,
        question: &'a Question<'a>,
    ) -> io::Result<Option<FrameSurvey>> {
        let targets = debugger.list_targets().await?;
        let mut surveyor = Self { debugger, question, targets, frames_surveyed: 0 };
        match surveyor.find_page().await? {
            Some(page) => surveyor.survey_frame(page, None, false).await.map(Some),
            None => Ok(None),
        }
    }

    /// Finds the tab that shows the page. Several can have its address, and a script can have changed that.
    async fn find_page(&mut self) -> io::Result<Option<Frame>> {
        let mut tabs: Vec<&Target> = self.targets.iter().filter(|target| target.kind == "page").collect();
        if tabs.iter().any(|tab| tab.url == self.question.url) {
            tabs.retain(|tab| tab.url == self.question.url);
        }
        let frames: Vec<Frame> =
            tabs.iter().map(|tab| Frame { target: tab.id.clone(), id: tab.id.clone() }).collect();
        let call = format!("rateAsPage({})", self.page_area());
        let mut best = (0, None);
        let mut has_skipped = false;
        for frame in frames {
            if !self.is_worth_asking(&frame) {
                has_skipped = true;
                continue;
            }
            let rating = self.evaluate(&frame, &call).await?.as_u64().unwrap_or(0);
            if rating > best.0 {
                best = (rating, Some(frame));
            }
        }
        if has_skipped && best.1.is_none() {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        Ok(best.1)
    }

    /// Surveys a frame and those in it. Only the outermost has no `matrix`.
    async fn survey_frame(
        &mut self,
        frame: Frame,
        matrix: Option<[f64; 6]>,
        is_misplaced: bool,
    ) -> io::Result<FrameSurvey> {
        self.frames_surveyed += 1;
        let point = self.question.point.map(|point| [point.x, point.y]);
        let call =
            format!("survey({}, {}, {is_misplaced}, {})", json!(matrix), self.page_area(), json!(point));
        let answer = self.evaluate(&frame, &call).await?;
        let reported: Vec<Finding> = serde_json::from_str(answer[0]["value"].as_str().unwrap_or_default())?;
        let mut findings = HashMap::new();
        for (index, mut finding) in reported.into_iter().enumerate() {
            let node = u64::deserialize(&answer[index + 1]["value"]["backendNodeId"])?;
            if finding.is_frame()
                && let Some(inner) = self.find_inner_frame(&frame, node).await?
            {
                let content = self.survey_frame(inner, finding.inner, finding.place.is_some());
                // A frame that is just loading or going refuses, which says nothing about the rest of the page.
                finding.content = Box::pin(content).await.ok();
            }
            findings.insert(node, finding);
        }
        Ok(FrameSurvey { frame, findings })
    }

    /// Returns the frame that a frame element holds, if it is to be surveyed.
    async fn find_inner_frame(&mut self, outer: &Frame, element: u64) -> io::Result<Option<Frame>> {
        let described =
            self.debugger.call(&outer.target, "DOM.describeNode", json!({"backendNodeId": element})).await?;
        let Some(id) = described["node"]["frameId"].as_str() else { return Ok(None) };
        let has_own_process = self.targets.iter().any(|target| target.id == id);
        let target = if has_own_process { id } else { &outer.target };
        let inner = Frame { target: target.into(), id: id.into() };
        Ok((self.frames_surveyed < MAX_FRAMES && self.is_worth_asking(&inner)).then_some(inner))
    }

    /// Whether to ask a frame. A click waits even for one that has stalled, but reading a tree does not.
    fn is_worth_asking(&self, frame: &Frame) -> bool {
        self.question.point.is_some() || !self.debugger.is_stalled(&frame.target)
    }

    /// Returns the page's area as the script takes it.
    fn page_area(&self) -> Value {
        let Rect { x, y, width, height } = self.question.area;
        json!([x, y, width, height])
    }

    /// Calls a function of the script in a frame, and returns its result, in which a node has its id.
    async fn evaluate(&mut self, frame: &Frame, call: &str) -> io::Result<Value> {
        let target = &frame.target;
        let world = json!({"frameId": frame.id, "worldName": WORLD});
        let context = self.debugger.call(target, "Page.createIsolatedWorld", world).await?;
        let evaluation = json!({
            "expression": format!("(() => {{ {SCRIPT}; return {call}; }})()"),
            "contextId": context["executionContextId"],
            "objectGroup": WORLD,
            "serializationOptions": {"serialization": "deep"},
            "silent": true,
        });
        let mut evaluated = self.debugger.call(target, "Runtime.evaluate", evaluation).await?;
        self.debugger.call(target, "Runtime.releaseObjectGroup", json!({"objectGroup": WORLD})).await?;
        Ok(evaluated.pointer_mut("/result/deepSerializedValue/value").map(Value::take).unwrap_or_default())
    }
}
