//! The parts of an observation that are words: the tree's text, and the list of windows.

use handrail_checks::blind_spots;
use handrail_checks::blocked_urls::is_browser;
use handrail_contract::{TreeMode, WindowSummary, limits};
use handrail_desktop::tree_text::{self, Line, TreeText};
use handrail_desktop::{Element, KeyboardState, Layout, Viewport, Visibility, WindowKind};

use super::cells::is_spreadsheet_cell;
use super::fold::Folding;
use super::options::ObserveOptions;
use super::snapshot::Snapshot;
use super::summaries::Summaries;
use crate::desktop::Desktop;

/// The least width and height of a drawing that may hold something to aim at.
const LARGE_DRAWING: i32 = 150;

/// Formats a snapshot's tree, and gives its elements their ids. Returns `None` if no tree was asked for.
pub(super) fn describe_tree(
    desktop: &Desktop,
    snapshot: &Snapshot,
    options: &ObserveOptions,
) -> Option<TreeText> {
    if options.tree == TreeMode::None {
        return None;
    }
    let mut text = TreeText::default();
    let (Some(window), Some(tree)) = (snapshot.window.or(snapshot.layout.active), &snapshot.tree) else {
        let note = match snapshot.layout.keyboard {
            KeyboardState::Grabbed => "another program has grabbed the keyboard; observe a window by its id",
            _ => "no window is active; observe one by its id",
        };
        text.notes.push(note.into());
        return Some(text);
    };
    let ids = desktop.cache.lock().element_ids(window, &tree.elements);
    let ids: Vec<String> = ids.iter().map(ToString::to_string).collect();
    let folding = match snapshot.layout.window(window) {
        Some(window) if options.has_plain_tree() => Folding::of(window, &tree.elements, &ids),
        _ if options.find.is_none() && options.area.is_none() => Folding::of_repeats(&tree.elements),
        _ => Folding::none(&tree.elements),
    };
    let depths = folding.depths(&tree.elements);
    text.folds = folding.notes;
    let is_browser = snapshot.layout.window(window).is_some_and(is_browser);
    let summaries = if options.has_plain_tree() && !is_browser {
        Summaries::of(&tree.elements, &ids)
    } else {
        Summaries::none(&tree.elements)
    };
    text.summaries = summaries.notes;
    let corners = find_corner_cells(&tree.elements);
    for (index, (id, element)) in ids.into_iter().zip(&tree.elements).enumerate() {
        let Some(depth) = depths[index].filter(|_| is_wanted(element, options)) else { continue };
        let is_summarised = summaries.is_summarised[index];
        let line = Line { depth, is_summarised, ..Line::new(id.clone(), element, snapshot.view) };
        if options.find.is_some() {
            text.lines.push(Line { depth: 0, ..line });
        } else if !is_empty_cell(element) || corners.contains(&element.cell) {
            text.lines.push(line);
        }
        if let Some(rows) = element.total_rows
            && element.bounds.is_some()
        {
            text.folds.push(format!(
                "{id} has {rows} rows. Those on screen are listed, less empty cells, which take a name such as C5. \
                 Scroll, or use read with cells"
            ));
        }
        if options.has_plain_tree() {
            text.note_overflow(&id, element.overflow);
            if is_large_drawing(element)
                && tree.elements.get(index + 1).is_none_or(|next| next.depth <= element.depth)
            {
                text.folds.push(format!(
                    "{id} does not list what it shows. Use the picture, points and keys, or another view, such as a list"
                ));
            }
        }
    }
    if tree.elements.first().is_some_and(|element| element.position_unknown) {
        let note = "the compositor does not say where these are in the picture; act on them by id or name";
        text.notes.push(note.into());
    }
    text.notes.extend(note_on_page(snapshot, &tree.elements).map(String::from));
    if let Some(window) = snapshot.layout.window(window)
        && desktop.owner_screen().is_some()
        && blind_spots::is_blind(window, tree) == Some(true)
        && let Some(remedy) = blind_spots::remedy_for(window)
    {
        text.notes.push(format!(
            "this browser hides its page, so sign-ins and payments are not stopped: leave those to the owner, \
             and ask them to {remedy}"
        ));
    }
    match tree.truncation {
        Some(truncation) => text.note_truncation(truncation),
        None if text.lines.is_empty() => text.notes.push("no element matches".into()),
        None => {}
    }
    if options.tree != TreeMode::All {
        text.truncate(limits::VISIBLE_TREE_LINES);
    }
    Some(text)
}

/// Returns a note if the tree may not show what a web page does.
fn note_on_page(snapshot: &Snapshot, elements: &[Element]) -> Option<&'static str> {
    if snapshot.page_is_silent {
        return Some(
            "the page does not answer, so its tree may be out of date: it is busy, hung or behind a dialog. \
             Wait and observe again, or reload it",
        );
    }
    let has_page = elements.iter().any(|element| element.url.is_some());
    (has_page && !elements.iter().any(|element| element.in_page)).then_some(
        "the page lists nothing: it is blank, or still busy. See the picture; wait and observe again",
    )
}

/// Lists the layout's windows as a reply gives them, front to back.
pub(crate) fn summarise_windows(desktop: &Desktop, layout: &Layout, view: Viewport) -> Vec<WindowSummary> {
    let mut cache = desktop.cache.lock();
    let mut summaries = Vec::new();
    // Ids are given from the back, so that older windows tend to get the lower numbers.
    for window in layout.windows.iter().rev() {
        let mut summary = WindowSummary::default();
        summary.id = cache.window_id(window.key).to_string();
        summary.title = tree_text::shown_prefix(&window.title).into();
        summary.app = tree_text::shown_prefix(&window.app).into();
        summary.active = layout.active == Some(window.key);
        if window.is_placed() {
            summary.bounds = Some(view.box_to_picture(window.surface.frame));
        }
        if window.modal {
            summary.modal_for = window.parent.map(|parent| cache.window_id(parent).to_string());
        }
        summary.minimized = (!window.is_shown()).then_some(true);
        summary.other_workspace = (window.visibility == Visibility::OtherWorkspace).then_some(true);
        summary.shell = (window.kind == WindowKind::Shell).then_some(true);
        summaries.push(summary);
    }
    summaries.reverse();
    summaries
}

/// Whether an element holds the text that is searched for or, with no search, lies in the area that is shown.
fn is_wanted(element: &Element, options: &ObserveOptions) -> bool {
    if let Some(wanted) = &options.find {
        let has_it = |text: &str| text.to_lowercase().contains(wanted);
        return has_it(element.shown_name()) || element.value.as_deref().is_some_and(has_it);
    }
    match (options.area, element.bounds) {
        (Some(area), Some(bounds)) if !element.position_unknown => area.intersection(bounds).is_some(),
        _ => true,
    }
}

/// Whether an element is a large area that its application draws itself.
fn is_large_drawing(element: &Element) -> bool {
    (element.role.is_named("drawing area") || element.role.is_named("canvas"))
        && element.bounds.is_some_and(|bounds| bounds.width.min(bounds.height) >= LARGE_DRAWING)
}

/// Whether an element is an empty cell of a spreadsheet, without the focus. Such cells would crowd out all else.
fn is_empty_cell(element: &Element) -> bool {
    is_spreadsheet_cell(element) && element.value.is_none() && !element.states.focused
}

/// Returns the rows and columns of the corners of a spreadsheet's listed cells, which show where the others are.
fn find_corner_cells(elements: &[Element]) -> Vec<Option<[i32; 2]>> {
    let mut cells =
        elements.iter().filter(|element| is_spreadsheet_cell(element)).filter_map(|cell| cell.cell);
    let Some([top, left]) = cells.next() else { return Vec::new() };
    let [bottom, right] = cells.next_back().unwrap_or([top, left]);
    [[top, left], [top, right], [bottom, left], [bottom, right]].map(Some).into()
}
