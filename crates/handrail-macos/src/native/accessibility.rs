use handrail_contract::{Reason, Refusal};
use handrail_desktop::{
    Accessibility, ActionOutcome, CellRange, Deadline, Element, HandleTable, Layout, Result, Tree,
    TreeBuilder, TreeQuery, TreeScope, Truncation, Window, tree_text,
};
use objc2_application_services::AXError;
use objc2_core_foundation::{CFBoolean, CFNumber, CFString};
use parking_lot::Mutex;

use super::element::{Ax, in_time};
use super::layout::Displays;
use super::login::check_no_secure_input;
use super::walk::{Ids, Place, Walk};

type MaySend<'a> = &'a mut dyn FnMut() -> Result<()>;

#[derive(Default)]
pub struct MacAccessibility {
    ids: Ids,
    registry: Mutex<HandleTable<Ax>>,
}

fn unsupported() -> Refusal {
    Reason::UnsupportedOperation.because("the target does not offer that")
}

/// The last step before anything is sent.
fn clear_to_send(is_offered: bool, may_send: MaySend) -> Result<()> {
    is_offered.then_some(()).ok_or_else(unsupported)?;
    check_no_secure_input()?;
    may_send()
}

impl MacAccessibility {
    fn walk(
        &self,
        query: TreeQuery,
        deadline: &Deadline,
        walk: impl FnOnce(&mut Walk) -> std::result::Result<(), AXError>,
    ) -> Result<Tree> {
        let mut state = Walk {
            listing: TreeBuilder::new(deadline.clone()),
            query,
            space: Displays::now()?.space,
            ids: &self.ids,
        };
        if walk(&mut state).is_err() {
            state.listing.cut_short(Truncation::OutOfTime);
        }
        Ok(state.listing.finish(&mut self.registry.lock()))
    }

    fn find(&self, element: &Element) -> Result<Ax> {
        self.registry.lock().get(&element.handle)
    }
}

impl Accessibility for MacAccessibility {
    fn tree(&self, layout: &Layout, window: &Window, query: TreeQuery, deadline: &Deadline) -> Result<Tree> {
        self.walk(query, deadline, |walk| {
            // Browsers and Electron build a tree only once they know that someone reads it.
            let application = Ax::application(window.key.pid);
            in_time(application.get("AXRole"))?;
            let _ = application.set("AXManualAccessibility", CFBoolean::new(true));
            let Some(root) = Ax::window(window, walk.space)? else {
                walk.listing.cut_short(Truncation::NoTree);
                return Ok(());
            };
            let place = Place {
                clip: Some(window.surface.frame),
                is_blocked: root.sheet()?.is_some(),
                ..Place::default()
            };
            walk.list(root.list("AXChildren")?, place);
            // The menu bar is the application's, and acts on its main window. The first menu is the system's.
            let is_main = in_time(root.get("AXMain"))?.and_then(|main| main.flag()) == Some(true);
            if let Some(bar) =
                in_time(application.get("AXMenuBar"))?.and_then(|bar| bar.element()).filter(|_| is_main)
            {
                let clip =
                    Some(layout.screen).filter(|_| layout.active.is_some_and(|it| it.pid == window.key.pid));
                walk.list(bar.list("AXChildren")?.into_iter().skip(1).collect(), Place { clip, ..place });
            }
            Ok(())
        })
    }

    fn descendants(&self, element: &Element, deadline: &Deadline) -> Result<Tree> {
        let (parent, query) =
            (self.find(element)?, TreeQuery { scope: TreeScope::All, value_chars: tree_text::SHOWN_CHARS });
        let place = Place {
            clip: element.bounds,
            in_popup: element.in_popup,
            is_recycled: !element.stable,
            depth: element.depth + 1,
            ..Place::default()
        };
        self.walk(query, deadline, |walk| {
            parent.list("AXChildren").map(|children| walk.list(children, place))
        })
    }

    fn value(&self, element: &Element, _: &Deadline) -> Result<String> {
        if element.states.secure {
            return Err(Reason::SecureInput.into());
        }
        self.find(element)?
            .text()
            .ok_or(Reason::UnsupportedOperation.because("the element has no text to read"))
    }

    fn cells(&self, table: &Element, range: CellRange, deadline: &Deadline) -> Result<Vec<Vec<String>>> {
        let table = self.find(table)?;
        range.read(deadline, |row, column| {
            let cell = table
                .cell(row, column)
                .ok_or(Reason::InvalidRequest.because("the element has no such cell"))?;
            Ok(cell.text().unwrap_or_default())
        })
    }

    fn press(&self, element: &Element, _: &Deadline, may_send: MaySend) -> Result<ActionOutcome> {
        let target = self.find(element)?;
        let offered = target.actions();
        let action = ["AXPress", "AXOpen", "AXConfirm"]
            .into_iter()
            .find(|action| offered.iter().any(|it| it == action));
        clear_to_send(action.is_some(), may_send).map(|()| target.perform(action.unwrap_or_default()))
    }

    fn select(
        &self,
        _: &Element,
        option: &Element,
        deadline: &Deadline,
        may_send: MaySend,
    ) -> Result<ActionOutcome> {
        // A row is named only by the text in its cell.
        let ancestry =
            std::iter::successors(Some(self.find(option)?), |it| it.get("AXParent").ok()?.element());
        match ancestry
            .take(3)
            .find(|it| it.can_set("AXSelected"))
            .filter(|_| !matches!(&*option.role, "menuitem" | "tab" | "radio"))
        {
            Some(row) => clear_to_send(true, may_send).map(|()| row.set("AXSelected", CFBoolean::new(true))),
            None => self.press(option, deadline, may_send),
        }
    }

    /// At the caret, which keeps a document's formatting and its undo.
    fn append(
        &self,
        element: &Element,
        text: &str,
        _: &Deadline,
        may_send: MaySend,
    ) -> Result<ActionOutcome> {
        let field = self.find(element)?;
        if !field.can_set("AXSelectedText") {
            // A one-line field has no caret until it has the focus, and no formatting to lose.
            let before = field.text().filter(|_| !element.states.multi_line).ok_or_else(unsupported)?;
            return clear_to_send(field.can_set("AXValue"), may_send)
                .map(|()| field.set("AXValue", &CFString::from_str(&(before + text))));
        }
        let end =
            field.get("AXNumberOfCharacters").ok().and_then(|it| it.number()).ok_or_else(unsupported)?;
        clear_to_send(true, may_send)?;
        if field.put_caret_at(end as isize) != ActionOutcome::Answered {
            return Err(Reason::AppUnresponsive.because("its caret could not be moved to the end"));
        }
        // That was a call of its own, and a Stop may have come meanwhile.
        may_send().map(|()| field.set("AXSelectedText", &CFString::from_str(text)))
    }

    fn replace(
        &self,
        element: &Element,
        text: &str,
        _: &Deadline,
        may_send: MaySend,
    ) -> Result<ActionOutcome> {
        let field = self.find(element)?;
        clear_to_send(field.can_set("AXValue"), may_send)?;
        Ok(match text.trim().parse().ok().filter(|_| !element.states.editable) {
            Some(number) => field.set("AXValue", &CFNumber::new_f64(number)),
            None => field.set("AXValue", &CFString::from_str(text)),
        })
    }
}
