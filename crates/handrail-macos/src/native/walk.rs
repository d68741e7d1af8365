//! Reads a tree. An element's value is asked for apart, so that no password's is.

use std::collections::HashMap;

use handrail_desktop::{Element, Handle, Rect, States, TreeBuilder, TreeQuery, TreeScope, Truncation};
use objc2_application_services::AXError;
use parking_lot::Mutex;

use super::element::{Ax, frame_of, in_time};
use crate::roles;
use crate::space::Space;

const IDS_KEPT: usize = 100_000;

/// Two references to one element compare equal, and have nothing else to know it by.
#[derive(Default)]
pub(crate) struct Ids(Mutex<HashMap<Ax, Handle>>);

pub(crate) struct Walk<'a> {
    pub listing: TreeBuilder<Ax>,
    pub query: TreeQuery,
    pub space: Space,
    pub ids: &'a Ids,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    /// What lies outside it is scrolled away. `None` where nothing shows.
    pub clip: Option<Rect>,
    pub in_popup: bool,
    /// A sheet keeps input from it, which accessibility would not.
    pub is_blocked: bool,
    /// Inside a row, whose views go to another row when it scrolls away.
    pub is_recycled: bool,
    pub depth: usize,
    pub nesting: usize,
}

impl Ids {
    fn of(&self, element: &Ax) -> Handle {
        let mut ids = self.0.lock();
        if ids.len() >= IDS_KEPT {
            ids.clear();
        }
        ids.entry(element.clone()).or_insert_with(Handle::transient).clone()
    }
}

impl Walk<'_> {
    pub fn list(&mut self, elements: Vec<Ax>, place: Place) {
        for element in elements {
            if !self.listing.has_room(place.nesting) {
                return;
            }
            // Any other error is an element that has gone meanwhile.
            if self.visit(&element, place) == Err(AXError::CannotComplete) {
                self.listing.cut_short(Truncation::OutOfTime);
            }
        }
    }

    fn visit(&mut self, source: &Ax, mut place: Place) -> Result<(), AXError> {
        #[rustfmt::skip]
        let [role, subrole, title, description, hint, label, enabled, focused, selected, expanded, busy, mark, url, position, size, rows] =
            source.get_all([
                "AXRole", "AXSubrole", "AXTitle", "AXDescription", "AXPlaceholderValue", "AXTitleUIElement", "AXEnabled", "AXFocused",
                "AXSelected", "AXExpanded", "AXElementBusy", "AXMenuItemMarkChar", "AXURL", "AXPosition", "AXSize", "AXVisibleRows",
            ])?;
        let [role, subrole] = [role, subrole].map(|it| it.text().unwrap_or_default());
        let (word, secure, frame) = (
            roles::word_for(&role, &subrole),
            roles::is_secure(&role, &subrole),
            frame_of(&position, &size, self.space),
        );
        match &*role {
            // The same cells stand under the rows.
            "AXColumn" => return Ok(()),
            // A closed menu has no size. An open one lies outside its window.
            "AXMenu" => (place.clip, place.in_popup) = (frame.filter(|it| !it.is_empty()), true),
            "AXPopover" => place.clip = frame,
            "AXSheet" => (place.clip, place.is_blocked) = (frame, false),
            _ => {}
        }
        let bounds = frame.zip(place.clip).and_then(|(frame, clip)| frame.intersection(clip));
        let is_wanted = bounds.is_some() || self.query.scope == TreeScope::All || word == "menu";
        // A container may have no size of its own, and still hold what shows.
        if !is_wanted && (word != "group" || place.clip.is_none() || frame.is_some_and(|it| !it.is_empty())) {
            return Ok(());
        }
        let value = (!secure && (roles::holds_value(word) || roles::is_checkable(word)))
            .then(|| in_time(source.get("AXValue")))
            .transpose()?
            .flatten();
        let state = value.as_ref().filter(|_| roles::is_checkable(word)).and_then(|it| it.number());
        let text = value.filter(|_| state.is_none()).and_then(|it| it.text());
        let labelled = || label.element().filter(|it| it != source)?.text();
        let own = [title.text(), description.text(), text.clone().filter(|_| word == "text")]
            .into_iter()
            .flatten()
            .find(|it| !it.is_empty());
        let children = match rows.elements() {
            rows if self.query.scope == TreeScope::Visible && !rows.is_empty() => rows,
            _ => source.list("AXChildren")?,
        };
        let states = States {
            focused: focused.flag() == Some(true),
            disabled: enabled.flag() == Some(false) || place.is_blocked,
            checked: (state == Some(1.0) && word != "tab")
                || mark.text().is_some_and(|mark| !mark.is_empty()),
            mixed: state == Some(2.0),
            selected: selected.flag() == Some(true) || (state == Some(1.0) && word == "tab"),
            expanded: expanded.flag() == Some(true),
            editable: matches!(word, "textbox" | "combobox") && source.can_set("AXValue"),
            multi_line: role == "AXTextArea",
            secure,
            opens_menu: role == "AXMenuButton"
                || (matches!(word, "menu" | "menuitem") && !children.is_empty()),
            busy: busy.flag() == Some(true),
            must_open: role == "AXPopUpButton",
            ..States::default()
        };
        place.is_recycled |= !roles::keeps_its_id(word);
        let mut element = Element {
            handle: self.ids.of(source),
            stable: !place.is_recycled,
            depth: place.depth,
            role: word.into(),
            name: own.or_else(labelled).or_else(|| hint.text()).unwrap_or_default(),
            url: url.text().filter(|_| word == "document"),
            states,
            bounds,
            in_popup: place.in_popup,
            ..Element::default()
        };
        text.filter(|_| word != "text").inspect(|text| element.set_value(text, self.query.value_chars));
        let clip = if role == "AXScrollArea" { bounds } else { place.clip };
        let depth = self.listing.add(element, source.clone());
        self.list(children, Place { clip, depth, nesting: place.nesting + 1, ..place });
        Ok(())
    }
}
