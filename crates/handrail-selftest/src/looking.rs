//! Windows, pictures, the panel and the tree.

use handrail_desktop::{Capture, Frame, Point, Rect, Viewport, encode_png};

use crate::Finding;
use crate::scratch::{COLOUR, SECRET, TITLE};
use crate::stage::{Stage, deadline, in_words, require};

/// A display's colour profile moves a colour a little.
const TOLERANCE: u8 = 24;
/// Unlike anything in a usual theme.
const PANEL_COLOUR: [u8; 3] = [200, 40, 220];

/// Whether any pixel in `area` has it.
fn shows(shot: Capture, area: Rect, colour: [u8; 3]) -> bool {
    let read = || {
        let png = encode_png(&[shot], Viewport::fit(area, None)).ok()?;
        let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().ok()?;
        let mut pixels = vec![0; reader.output_buffer_size()?];
        reader.next_frame(&mut pixels).ok().map(|_| pixels)
    };
    let has_it =
        |pixel: &[u8]| pixel.iter().zip(colour).all(|(seen, wanted)| seen.abs_diff(wanted) <= TOLERANCE);
    read().is_some_and(|pixels| pixels.chunks(3).any(has_it))
}

fn pixel_at(Point { x, y }: Point) -> Rect {
    Rect::new(x, y, 1, 1)
}

pub(crate) fn windows(stage: &mut Stage) -> Finding {
    let (window, monitors) = (stage.window()?, stage.seat.topology().map_err(in_words)?.monitors);
    require(window.title == TITLE, "the scratch window has another title")?;
    require(!window.protected, "the scratch window is taken for the system's")?;
    require(
        !window.is_placed() || monitors.iter().any(|it| it.area.contains(window.content.centre())),
        "the scratch window is on no monitor",
    )?;
    if stage.offer.no_focus.is_some() {
        return Ok("the scratch window is listed");
    }
    // A window that is still opening may not take the request.
    stage.until("the scratch window takes no request", || stage.screen.activate(&stage.look()?.1).ok())?;
    stage.until("the scratch window cannot be brought forward", || {
        (stage.look()?.0.active == Some(window.key)).then_some(())
    })?;
    Ok("the scratch window is listed, and comes forward")
}

pub(crate) fn pictures(stage: &mut Stage) -> Finding {
    stage.until("a picture lacks the scratch window's colour", || {
        let ((layout, window), spot) = (stage.look()?, stage.bare_spot().ok()?);
        if !window.is_placed() {
            return shows(stage.screen.capture(layout.screen).ok()?, layout.screen, COLOUR).then_some(());
        }
        let both = [
            stage.screen.capture(layout.screen).ok()?,
            stage.screen.capture_surface(window.surface, layout.screen).ok()??,
        ];
        both.into_iter().all(|shot| shows(shot, pixel_at(spot), COLOUR)).then_some(())
    })?;
    Ok(if stage.window()?.is_placed() {
        "the screen's and the window's show its colour, in its place"
    } else {
        "the screen's shows its colour"
    })
}

pub(crate) fn panel(stage: &mut Stage) -> Finding {
    let window = stage.window()?;
    let area = Rect::new(window.content.right() - 70, window.content.bottom() - 70, 60, 60);
    let [red, green, blue] = PANEL_COLOUR;
    let panel = Frame { area, pixels: [blue, green, red, 255].repeat(60 * 60) };
    stage.seat.show_panel(&panel).and_then(|()| stage.seat.stack_panel(true)).map_err(in_words)?;
    if stage.seat.secrets().stacking {
        return stage.until("the indicator does not show", || {
            let screen = stage.screen.layout().ok()?.screen;
            shows(stage.screen.capture(screen).ok()?, screen, PANEL_COLOUR)
                .then_some("it shows, as a window like any other")
        });
    }
    let active = stage.until("the indicator does not show on top", || {
        let layout = stage.screen.layout().ok()?;
        let is_on_top = layout.surface_at(area.centre())?.handle == stage.seat.panel();
        (is_on_top && shows(stage.screen.capture(area).ok()?, pixel_at(area.centre()), PANEL_COLOUR))
            .then_some(layout.active)
    })?;
    require(active == Some(window.key), "the indicator took the focus")?;
    Ok("it shows on top, and takes no focus")
}

pub(crate) fn tree(stage: &mut Stage) -> Finding {
    let (button, note, secret) =
        (stage.button()?, stage.note()?, stage.element("secure field", |it| it.states.secure)?);
    let content = stage.window()?.content;
    let is_inside = |bounds: Option<Rect>| bounds.is_some_and(|it| content.intersection(it) == Some(it));
    require(is_inside(button.bounds) && is_inside(note.bounds), "an element lies outside its window")?;
    require(
        button.identity() == stage.button()?.identity(),
        "an element's identity changes from one tree to the next",
    )?;
    let read = stage.accessibility.value(&secret, &deadline());
    require(secret.value.is_none() && !read.is_ok_and(|text| text.contains(SECRET)), "a password was read")?;
    Ok("it has the controls in their places, and no password")
}
