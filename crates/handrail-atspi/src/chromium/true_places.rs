//! Correcting the places that Chromium gets wrong, by asking the page.
//!
//! `GetRelativeBounds` in Chromium's `ax_object.cc` misplaces two kinds of element in an area that has been scrolled:
//!
//! - One that is scaled or turned, because the area's offset is added before the transform is applied, and not after.
//! - One that is absolutely positioned, if the area is not. It is placed relative to something outside the area.
//!
//! The browser's hit test then answers with a guess that agrees with the error, so nothing in accessibility shows it.
//! In an isolated desktop, whose Chromium has a debugger pipe, the page is asked instead.

use std::io;
use std::time::Duration;

use handrail_desktop::{Handle, Point};
use parking_lot::Mutex;

use super::debugger::Debugger;
use super::pairing::{Paired, Pairing};
use super::survey::{Question, Surveyor, TruePlace};
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::DOCUMENT;
use crate::node;

/// How long the read of a tree waits for a page. One that shows an alert does not answer until that is closed.
const SURVEY_TIME: Duration = Duration::from_secs(1);
/// How many pages' places are remembered.
const MAX_PAGES: usize = 8;

/// The connections to a desktop's Chromium browsers, and the places that their pages last gave.
#[derive(Default)]
pub(crate) struct TruePlaces {
    debuggers: tokio::sync::Mutex<Vec<Debugger>>,
    /// What each page last said, with the page that was read last at the end.
    pages: Mutex<Vec<(Handle, Paired)>>,
}

impl TruePlaces {
    /// Returns an element's true place, if the browser's own may be wrong.
    pub fn find(&self, element: &Handle) -> Option<TruePlace> {
        self.pages.lock().iter().find_map(|(_, known)| known.places.get(element).copied())
    }

    /// Whether the browser may be wrong about where this element is, or about what lies under it.
    fn is_in_doubt(&self, element: &Handle) -> bool {
        let pages = self.pages.lock();
        pages.iter().any(|(_, known)| known.places.contains_key(element) || known.in_doubt.contains(element))
    }

    /// Records a page's answer. Without one, its last places stand, and the whole page is in doubt.
    fn record(&self, page: &Handle, answer: Option<Paired>) {
        let mut pages = self.pages.lock();
        let last = pages.extract_if(.., |(known, _)| known == page).next().map(|(_, last)| last);
        let known =
            answer.unwrap_or_else(|| Paired { in_doubt: vec![page.clone()], ..last.unwrap_or_default() });
        pages.push((page.clone(), known));
        if pages.len() > MAX_PAGES {
            pages.remove(0);
        }
    }
}

/// Asks a page where the elements are that Chromium may misplace, and records its answer.
pub(crate) async fn refresh_places(calls: &CallContext<'_>, page: &Handle) {
    let asking = tokio::time::timeout(SURVEY_TIME, ask(calls, page, None, false));
    match calls.before_deadline(asking).await {
        Some(Ok(Ok(None))) => {}
        Some(Ok(Ok(answer))) => calls.apps.true_places.record(page, answer),
        _ => calls.apps.true_places.record(page, None),
    }
}

/// Returns the element that a click at a point would reach, where the browser's own hit test cannot be trusted.
///
/// That is so if the element may be misplaced or takes clicks outside its rectangle. It is also so if one of `lineage`
/// may be misplaced, which is the click's target and its ancestors.
pub(crate) async fn ask_page_at(
    calls: &CallContext<'_>,
    page: &Handle,
    mut lineage: impl Iterator<Item = &Handle>,
    point: Point,
) -> Option<Handle> {
    let is_in_doubt = lineage.any(|element| calls.apps.true_places.is_in_doubt(element));
    match calls.before_deadline(ask(calls, page, Some(point), is_in_doubt)).await? {
        Ok(paired) => paired?.last,
        // Nothing is confirmed, which the page itself as the answer says.
        Err(_) if is_in_doubt => Some(page.clone()),
        Err(_) => None,
    }
}

/// Surveys a page. Its elements are looked for only if some may be misplaced, or with `always_pair`.
///
/// Returns `None` if no browser with a debugger shows the page.
async fn ask(
    calls: &CallContext<'_>,
    page: &Handle,
    point: Option<Point>,
    always_pair: bool,
) -> io::Result<Option<Paired>> {
    let mut debuggers = calls.apps.true_places.debuggers.lock().await;
    for pipe in calls.apps.sockets().take_chromium_pipes() {
        debuggers.push(Debugger::new(pipe)?);
    }
    if debuggers.is_empty() {
        return Ok(None);
    }
    let url: String = calls.call(page, DOCUMENT, "GetAttributeValue", &"URI").await.unwrap_or_default();
    let area = node::read_reported_extents(calls, page, CoordinateSpace::SCREEN).await.unwrap_or_default();
    let question = Question { url: &url, area, point };
    for index in (0..debuggers.len()).rev() {
        let debugger = &mut debuggers[index];
        match Surveyor::survey(debugger, &question).await {
            Ok(Some(survey)) if always_pair || survey.has_misplaced() => {
                return Pairing::pair(calls, debugger, &survey, page).await.map(Some);
            }
            Ok(Some(_)) => return Ok(Some(Paired::default())),
            Ok(None) => {}
            // The browser has exited, as one does that only passes its page on to another.
            Err(error)
                if matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset) =>
            {
                debuggers.remove(index);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}
