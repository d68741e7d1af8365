//! What an observation says in words: the tree, and the list of windows.

use handrail_contract::{TreeMode, WindowSummary, limits};
use handrail_desktop::tree_text::{self, Line, TreeText};
use handrail_desktop::{Element, Layout, Tree, Viewport, Window, WindowKey};

use crate::desktop::Desktop;
use crate::observe::ObserveOptions;
use crate::read;

impl Desktop {
    pub(crate) fn tree_text(
        &self,
        window: Option<WindowKey>,
        tree: Option<Tree>,
        look: &ObserveOptions,
        view: Viewport,
    ) -> (Vec<Element>, Option<TreeText>) {
        let mut text = TreeText::default();
        let Some((window, tree)) = window.zip(tree) else {
            text.notes.push("no window is active; observe one by its id".into());
            return (Vec::new(), Some(text).filter(|_| look.tree != TreeMode::None));
        };
        let is_listed = |element: &Element| match &look.find {
            Some(wanted) => [Some(&element.name), element.value.as_ref()]
                .into_iter()
                .flatten()
                .any(|it| it.to_lowercase().contains(wanted)),
            None => {
                element.position_unknown
                    || look
                        .area
                        .zip(element.bounds)
                        .is_none_or(|(area, bounds)| area.intersection(bounds).is_some())
            }
        };
        let ids = self.cache.lock().element_ids(window, &tree.elements);
        let mut corner = None;
        for (id, element) in ids.into_iter().zip(&tree.elements) {
            corner = corner.or(element.cell).filter(|_| element.cell.is_some());
            if is_listed(element) && !(look.find.is_none() && is_blank_inside_grid(element, corner)) {
                let depth = if look.find.is_some() { 0 } else { element.depth };
                text.lines.push(Line { depth, ..Line::new(id.to_string(), element, view) });
            }
            if let Some(rows) = element.total_rows.filter(|_| element.bounds.is_some() && is_listed(element))
            {
                text.notes.push(format!(
                    "{id} has {rows} rows. Those on screen are listed, less empty cells, which take a name such as C5. Scroll, or use read with cells"
                ));
            }
        }
        if tree.elements.first().is_some_and(|it| it.position_unknown) {
            text.notes.push(
                "the compositor does not say where these are in the picture; act on them by id or name"
                    .into(),
            );
        }
        tree.truncation.inspect(|truncation| text.note_truncation(*truncation));
        if text.lines.is_empty() && tree.truncation.is_none() {
            text.notes.push("no element matches".into());
        }
        if look.tree != TreeMode::All {
            text.truncate(limits::VISIBLE_TREE_LINES);
        }
        let on_screen = tree.elements.into_iter().filter(|element| element.bounds.is_some());
        (on_screen.map(|element| Element { value: None, ..element }).collect(), Some(text))
    }

    pub(crate) fn summaries(&self, layout: &Layout, view: Viewport) -> Vec<WindowSummary> {
        let mut cache = self.cache.lock();
        // From the back, so that older windows tend to get the lower numbers.
        layout.windows.iter().rev().for_each(|window| _ = cache.window_id(window.key));
        let summary = |window: &Window| {
            let mut summary = WindowSummary::default();
            summary.id = cache.window_id(window.key).to_string();
            (summary.title, summary.app) =
                (tree_text::shown_prefix(&window.title).into(), tree_text::shown_prefix(&window.app).into());
            summary.active = layout.active == Some(window.key);
            summary.bounds = window.is_placed().then(|| view.box_to_picture(window.surface.frame));
            summary.modal_for =
                window.parent.filter(|_| window.modal).map(|parent| cache.window_id(parent).to_string());
            summary.minimized = window.minimized.then_some(true);
            summary
        };
        layout.windows.iter().map(summary).collect()
    }
}

/// A spreadsheet's empty cells would crowd out all else. Its first row and column stay, and place the others.
fn is_blank_inside_grid(element: &Element, corner: Option<[i32; 2]>) -> bool {
    let Some(([row, column], [first_row, first_column])) = element.cell.zip(corner) else { return false };
    let is_blank = element.value.is_none() && read::parse_cell(&element.name) == element.cell;
    is_blank && !element.states.focused && row != first_row && column != first_column
}
