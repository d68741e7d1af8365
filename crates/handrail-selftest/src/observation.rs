//! Checks what can be observed: windows, pictures, the panel and the tree.

use handrail_desktop::{Capture, Frame, Point, Rect, Viewport, encode_png};

use crate::check::{Finding, describe_refusal, poll_for, poll_until, require, step_deadline};
use crate::fixture::Fixture;
use crate::scratch::{BACKGROUND_COLOUR, PASSWORD, TITLE};

/// How far a colour channel may be off, since a display's colour profile shifts colours a little.
const COLOUR_TOLERANCE: u8 = 24;
/// A colour that no usual theme has.
const PANEL_COLOUR: [u8; 3] = [200, 40, 220];

/// Encodes an area of a capture as a PNG, as an agent would get it, and decodes that to RGB pixels.
fn decode_area(capture: Capture, area: Rect) -> Option<Vec<u8>> {
    let png = encode_png(&[capture], Viewport::fit(area, None)).ok()?;
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().ok()?;
    let mut pixels = vec![0; reader.output_buffer_size()?];
    reader.next_frame(&mut pixels).ok()?;
    Some(pixels)
}

/// Whether any pixel in an area of a capture has this colour. A capture that cannot be decoded has none.
fn contains_colour(capture: Capture, area: Rect, colour: [u8; 3]) -> bool {
    let has_colour = |pixel: &[u8]| {
        pixel.iter().zip(colour).all(|(actual, expected)| actual.abs_diff(expected) <= COLOUR_TOLERANCE)
    };
    decode_area(capture, area).is_some_and(|pixels| pixels.chunks(3).any(has_colour))
}

/// Returns the rectangle of the one pixel at a point.
fn pixel_rect(Point { x, y }: Point) -> Rect {
    Rect::new(x, y, 1, 1)
}

/// Checks that the scratch window is listed, and that it can be brought forward where that is supported.
pub(crate) fn check_windows(fixture: &Fixture) -> Finding {
    let window = fixture.window()?;
    let monitors = fixture.seat.topology().map_err(describe_refusal)?.monitors;
    require(window.title == TITLE, "the scratch window has another title")?;
    require(!window.protected, "the scratch window is taken for the system's")?;
    require(
        !window.is_placed() || monitors.iter().any(|monitor| monitor.area.contains(window.content.centre())),
        "the scratch window is on no monitor",
    )?;
    if fixture.capabilities.focus.is_err() {
        return Ok("the scratch window is listed");
    }
    // A window that is still opening may not take the request.
    poll_for("the scratch window takes no request", || {
        let (_, window) = fixture.find_window()?;
        fixture.screen.activate(fixture.permit().ok()?, &window).ok()
    })?;
    poll_until("the scratch window cannot be brought forward", || {
        fixture.find_window().is_some_and(|(layout, _)| layout.active == Some(window.key))
    })?;
    Ok("the scratch window is listed, and comes forward")
}

/// Checks that captures show the scratch window's colour, and in the right place if its position is known.
pub(crate) fn check_pictures(fixture: &Fixture) -> Finding {
    poll_until("a picture lacks the scratch window's colour", || {
        captures_show_window(fixture) == Some(true)
    })?;
    if fixture.window()?.is_placed() {
        Ok("the screen's and the window's show its colour, in its place")
    } else {
        Ok("the screen's shows its colour")
    }
}

/// Whether fresh captures show the scratch window's background. `None` if they cannot be taken yet.
fn captures_show_window(fixture: &Fixture) -> Option<bool> {
    let (layout, window) = fixture.find_window()?;
    let background = pixel_rect(fixture.background_point().ok()?);
    let screen_capture = fixture.screen.capture(layout.screen).ok()?;
    if !window.is_placed() {
        return Some(contains_colour(screen_capture, layout.screen, BACKGROUND_COLOUR));
    }
    let window_capture = fixture.screen.capture_surface(window.surface, layout.screen).ok()??;
    Some(
        contains_colour(screen_capture, background, BACKGROUND_COLOUR)
            && contains_colour(window_capture, background, BACKGROUND_COLOUR),
    )
}

/// Checks that the panel shows, and where it can be kept on top, that it is on top and takes no focus.
pub(crate) fn check_panel(fixture: &Fixture) -> Finding {
    let window = fixture.window()?;
    let area = Rect::new(window.content.right() - 70, window.content.bottom() - 70, 60, 60);
    let [red, green, blue] = PANEL_COLOUR;
    let panel = Frame { area, pixels: [blue, green, red, 255].repeat(60 * 60) };
    fixture.seat.show_panel(&panel).map_err(describe_refusal)?;
    fixture.seat.stack_panel(true).map_err(describe_refusal)?;
    let shows_panel = |captured: Rect, searched: Rect| {
        fixture.screen.capture(captured).is_ok_and(|capture| contains_colour(capture, searched, PANEL_COLOUR))
    };
    if !fixture.capabilities.keeps_panel_on_top {
        poll_until("the indicator does not show", || {
            fixture.screen.layout().is_ok_and(|layout| shows_panel(layout.screen, layout.screen))
        })?;
        return Ok("it shows, as a window like any other");
    }
    let layout = poll_for("the indicator does not show on top", || {
        let layout = fixture.screen.layout().ok()?;
        let is_on_top = layout.surface_at(area.centre())?.handle == fixture.seat.panel();
        if is_on_top && shows_panel(area, pixel_rect(area.centre())) { Some(layout) } else { None }
    })?;
    require(layout.active == Some(window.key), "the indicator took the focus")?;
    Ok("it shows on top, and takes no focus")
}

/// Checks that the tree has the controls inside their window, with stable identities, and never the password.
pub(crate) fn check_tree(fixture: &Fixture) -> Finding {
    let button = fixture.button()?;
    let text_field = fixture.text_field()?;
    let password_field = fixture.element("secure field", |element| element.states.secure)?;
    let content = fixture.window()?.content;
    let is_inside =
        |bounds: Option<Rect>| bounds.is_some_and(|bounds| content.intersection(bounds) == Some(bounds));
    require(is_inside(button.bounds) && is_inside(text_field.bounds), "an element lies outside its window")?;
    require(
        button.identity() == fixture.button()?.identity(),
        "an element's identity changes from one tree to the next",
    )?;
    let value = fixture.accessibility.value(&password_field, &step_deadline());
    let reveals_password = password_field.value.is_some() || value.is_ok_and(|text| text.contains(PASSWORD));
    require(!reveals_password, "a password was read")?;
    Ok("it has the controls in their places, and no password")
}
