//! Asking a page in Firefox what is at a point, where accessibility cannot tell.
//!
//! Firefox's accessibility hit test knows only the rectangles of accessible elements. An empty `div` and a pseudo-element
//! have none, and yet they take clicks. So in an isolated desktop, whose Firefox has a debugger socket, the page is asked too.

use std::collections::HashMap;
use std::io;

use atspi::{CoordType, Role};
use handrail_desktop::{Handle, Point, Rect};
use serde_json::{Value, json};

use super::debugger::Debugger;
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::{ACCESSIBLE, DOCUMENT};
use crate::node;

/// The script that runs in the page. It defines `findCover`.
const SCRIPT: &str = include_str!("find_cover.js");

/// What a page has at a point, in place of the target.
pub(crate) struct PageCover {
    /// Where it is, in the application's coordinates. `None` if it is one of the target's own ancestors.
    pub area: Option<Rect>,
    /// The accessible element that it is, if it lies elsewhere than at the point, as a stretched link does.
    pub element: Option<Handle>,
}

/// Returns what would take a click in place of `target`. Returns `None` if nothing would, or if the page cannot be asked.
///
/// `ancestors` are the target's, and include `page`. A target that `is_passive` may leave its clicks to one of them.
pub(crate) async fn find_cover(
    calls: &CallContext<'_>,
    page: &Handle,
    target: &Handle,
    ancestors: &[Handle],
    is_passive: bool,
    point: Point,
) -> Option<PageCover> {
    let mut debugger = calls.before_deadline(Debugger::connect(calls.apps.sockets())).await?.ok()?;
    // The click must also get through to each frame around the target.
    let mut wanted = vec![describe(calls, target, is_passive).await];
    for ancestor in ancestors.iter().take_while(|ancestor| *ancestor != page) {
        if node::read_role(calls, ancestor).await == Role::InternalFrame {
            wanted.push(describe(calls, ancestor, false).await);
        }
    }
    let url: String = calls.call(page, DOCUMENT, "GetAttributeValue", &"DocURL").await.unwrap_or_default();
    let expression =
        format!("(() => {{ {SCRIPT}; return findCover({}, {}, {}); }})()", point.x, point.y, json!(wanted));
    let answer = calls.before_deadline(async {
        debugger.attach(&url).await?;
        debugger.evaluate(&expression).await
    });
    let answer: io::Result<Option<String>> = answer.await?;
    let answer =
        answer.inspect_err(|error| tracing::warn!(kind = %error.kind(), "Firefox's debugger did not answer"));
    let area: Option<[i16; 4]> = serde_json::from_str(&answer.ok()??).ok()?;
    let area = area.map(|[x, y, width, height]| Rect::new(x.into(), y.into(), width.into(), height.into()));
    let element = match area {
        Some(area) if !area.contains(point) => {
            calls.element_at(page, area.centre(), CoordType::Screen as u32).await
        }
        _ => None,
    };
    Some(PageCover { area, element })
}

/// Describes an accessible element so that the script can find it in its document.
async fn describe(calls: &CallContext<'_>, element: &Handle, is_passive: bool) -> Value {
    let attributes: HashMap<String, String> =
        calls.call(element, ACCESSIBLE, "GetAttributes", &()).await.unwrap_or_default();
    let attribute = |name: &str| attributes.get(name).cloned().unwrap_or_default();
    let area = node::read_extents(calls, element, CoordinateSpace::SCREEN).await.unwrap_or_default();
    json!({
        "tag": attribute("tag"),
        "id": attribute("id"),
        "area": [area.x, area.y, area.width, area.height],
        "isPassive": is_passive,
    })
}
