//! Actions through accessibility. They use neither the pointer nor the keyboard.

use std::time::Duration;

use handrail_contract::{Effect, Reason};
use handrail_core::plan::Target;
use handrail_desktop::{ActionOutcome, Deadline, Element, ElementAction, Role, TreeScope};

use super::Batch;
use super::aim::Stage;
use super::find::{named, whole};
use crate::Result;

const READ_BACK_TIME: Duration = Duration::from_secs(1);
const MENU_OPENING_TIME: Duration = Duration::from_secs(2);

impl Batch<'_> {
    pub(super) fn press(&mut self, target: &Target) -> Result<Effect> {
        let (_, element) = self.stage_element(target)?;
        self.press_element(&element).map(|()| Effect::Unverified)
    }

    pub(super) fn append_text(&mut self, target: &Target, text: &str) -> Result<Effect> {
        let (_, element) = self.stage_element(target)?;
        let before = (!element.states.secure)
            .then(|| self.desktop.accessibility.value(&element, &self.deadline))
            .transpose()?;
        self.send(&element, ElementAction::Append(text))?;
        self.result().sent = Some(text.chars().count());
        let wanted = before.unwrap_or_default() + text;
        self.read_back(&element, |found| found == wanted)
    }

    pub(super) fn set_value(&mut self, target: &Target, text: &str) -> Result<Effect> {
        let (_, element) = self.stage_element(target)?;
        self.send(&element, ElementAction::Replace(text))?;
        self.result().sent = Some(text.chars().count());
        let number = |text: &str| text.trim().parse::<f64>().ok().filter(|_| element.role != Role::TextBox);
        self.read_back(&element, |found| {
            found == text || number(found).is_some_and(|found| Some(found) == number(text))
        })
    }

    pub(super) fn select(&mut self, target: &Target, option: &str) -> Result<Effect> {
        let (stage, chooser) = self.stage_element(target)?;
        let options = whole(self.desktop.accessibility.descendants(&chooser, &self.deadline)?)?;
        let matches = match options.is_empty() && chooser.states.must_open {
            // On macOS it lists none until it is open. The item that then shows is checked as it is pressed.
            true => vec![Element { name: option.into(), ..Element::default() }],
            false => named(options.iter(), option, None),
        };
        let option =
            self.desktop.only_one(stage.window.key, matches, || "the target has no such option".into())?;
        require_enabled(&option)?;
        self.refuse_sensitive_elements([&option])?;
        if chooser.states.must_open {
            let shown = named(
                self.open_menu(&stage, &chooser, &option.name)?.iter().filter(|it| it.role == Role::MenuItem),
                &option.name,
                None,
            );
            self.press_element(&self.desktop.only_one(stage.window.key, shown, || {
                "the option is not in sight in the open list; scroll to it, or type its name".into()
            })?)?;
        } else {
            self.send(&chooser, ElementAction::Select(&option))?;
        }

        let (desktop, deadline) = (self.desktop, self.deadline.limited_to(READ_BACK_TIME));
        let is_chosen = desktop.watch(&deadline, || {
            let shows_it =
                desktop.accessibility.value(&chooser, &deadline).is_ok_and(|value| value == option.name);
            let marks_it = || {
                let options =
                    desktop.accessibility.descendants(&chooser, &deadline).unwrap_or_default().elements;
                options
                    .iter()
                    .any(|it| it.identity() == option.identity() && (it.states.selected || it.states.checked))
            };
            Ok((shows_it || marks_it()).then_some(()))
        })?;
        // Toolkits differ in how they show a choice, so not seeing it is no proof that it failed.
        Ok(if is_chosen.is_some() { Effect::Verified } else { Effect::Unverified })
    }

    /// Presses only the last item where the closed menus list theirs, and opens those that do not.
    pub(super) fn menu(&mut self, items: &[String]) -> Result<Effect> {
        let stage = self.stage_in_batch_window()?;
        let on_screen =
            whole(self.desktop.tree(&stage.layout, &stage.window, TreeScope::Visible, &self.deadline)?)?;
        let mut choices = first_choices(on_screen, items);
        for (index, item) in items.iter().enumerate() {
            let missing = || format!("items[{index}] is not in that menu");
            let chosen =
                self.desktop.only_one(stage.window.key, named(choices.iter(), item, None), missing)?;
            require_enabled(&chosen)?;
            if index + 1 == items.len() {
                self.press_element(&chosen)?;
                break;
            }
            choices = nearest_items(whole(self.desktop.accessibility.descendants(&chosen, &self.deadline)?)?);
            // LibreOffice, and any Mac application, learns that an item has become enabled only when its menu opens.
            let may_be_stale = self.desktop.accessibility.updates_menus_on_open(&stage.window)
                && named(choices.iter(), &items[index + 1], None)
                    .iter()
                    .any(|it| it.states.disabled && it.bounds.is_none());
            if choices.is_empty() || may_be_stale {
                choices = self.open_menu(&stage, &chosen, &items[index + 1])?;
            }
        }
        Ok(Effect::Unverified)
    }

    fn open_menu(&mut self, stage: &Stage, menu: &Element, next: &str) -> Result<Vec<Element>> {
        if menu.role == Role::MenuItem && !menu.states.opens_menu {
            return Err(Reason::TargetMissing.because("the path goes on past an item that opens no menu"));
        }
        self.press_element(menu)?;
        let (desktop, deadline) = (self.desktop, self.deadline.limited_to(MENU_OPENING_TIME));
        let opened = desktop.watch(&deadline, || {
            let layout = desktop.screen.layout()?;
            let mut items = desktop
                .tree(&layout, desktop.window_in(&layout, stage.window.key)?, TreeScope::Visible, &deadline)?
                .elements;
            items.retain(|item| is_item(item) && item.identity() != menu.identity());
            Ok((!named(items.iter(), next, None).is_empty()).then_some(items))
        });
        opened.map(Option::unwrap_or_default)
    }

    fn press_element(&mut self, element: &Element) -> Result<()> {
        self.send(element, ElementAction::Press)
    }

    fn send(&mut self, element: &Element, action: ElementAction) -> Result<()> {
        require_enabled(element)?;
        self.refuse_sensitive_elements([element])?;
        let (desktop, deadline) = (self.desktop, self.deadline.clone());
        let send = desktop.accessibility.prepare(element, action, &deadline)?;
        let sent = send(self.permit()?)?;
        self.result().effect = Some(Effect::Unverified);
        let moved_on = || desktop.screen.has_finished_calls(self.aimed_at, &Deadline::after(READ_BACK_TIME));
        if sent == ActionOutcome::Unanswered && !moved_on() {
            self.progress.unanswered();
            *desktop.unanswered.lock() = self.aimed_at;
            return Err(Reason::OutcomeUnknown.because("the application took the call and has not answered"));
        }
        self.progress.dispatched(true);
        self.doubt_the_focus();
        match sent {
            ActionOutcome::Declined => {
                Err(Reason::UnsupportedOperation.because("the application declined; use the pointer or keys"))
            }
            _ => Ok(()),
        }
    }

    fn read_back(&self, element: &Element, is_right: impl Fn(&str) -> bool) -> Result<Effect> {
        let deadline = self.deadline.limited_to(READ_BACK_TIME);
        let mut effect = Effect::Unverified;
        if !element.states.secure {
            self.desktop.watch(&deadline, || {
                if let Ok(found) = self.desktop.accessibility.value(element, &deadline) {
                    effect = if is_right(&found) { Effect::Verified } else { Effect::NotSatisfied };
                }
                Ok((effect == Effect::Verified).then_some(()))
            })?;
        }
        Ok(effect)
    }
}

fn require_enabled(element: &Element) -> Result<()> {
    if element.states.disabled {
        Err(Reason::UnsupportedOperation.because("the target is disabled; first do what enables it"))
    } else {
        Ok(())
    }
}

fn is_item(element: &Element) -> bool {
    matches!(element.role, Role::Menu | Role::MenuItem) && !element.name.is_empty()
}

/// A path starts in a menu bar or an open menu, or else at a button that opens one.
fn first_choices(on_screen: Vec<Element>, path: &[String]) -> Vec<Element> {
    let (items, others): (Vec<_>, Vec<_>) = on_screen.into_iter().partition(is_item);
    if named(items.iter(), &path[0], None).is_empty() {
        // GTK 4 does not say that a button has a menu until it has been opened.
        let may_open = |it: &Element| {
            it.states.opens_menu
                || it.role == Role::ToggleButton
                || (it.role == Role::Button && path.len() > 1)
        };
        return others.into_iter().filter(may_open).collect();
    }
    items
}

/// The items of a menu, without those of its submenus.
fn nearest_items(mut descendants: Vec<Element>) -> Vec<Element> {
    descendants.retain(is_item);
    let nearest = descendants.iter().map(|item| item.depth).min();
    descendants.retain(|item| Some(item.depth) == nearest);
    descendants
}
