//! Draws the cards into one pixel buffer with hit areas. A platform only shows that, and reports clicks.

use cosmic_text::{
    Align, Attrs, Buffer, Ellipsize, EllipsizeHeightLimit, Family, FontSystem, Metrics, Shaping, SwashCache,
    Weight,
};
use handrail_core::{PanelButton, SessionId};
use handrail_desktop::{Frame, Monitor, PanelRole, PanelText, Rect};
use tiny_skia::{Color, FillRule, Paint, PathBuilder, Pixmap, Stroke, Transform};

use crate::cards::{Card, Tone};
use crate::monitor_names;

/// A colour's red, green and blue.
type Rgb = [u8; 3];
const BACKGROUND: Rgb = [0x20, 0x25, 0x31];
const EDGE: Rgb = [0x59, 0x62, 0x78];
const TEXT: Rgb = [0xff, 0xff, 0xff];
const MUTED: Rgb = [0xc2, 0xc9, 0xd8];
const GRANT: Rgb = [0x1a, 0x7f, 0x4b];
/// The colour of a button that grants, while it does not take clicks yet.
const NOT_YET: Rgb = [0x2b, 0x45, 0x3e];
const NEUTRAL: Rgb = [0x46, 0x4f, 0x66];
const REFUSE: Rgb = [0xc4, 0x30, 0x38];
/// The colour of the button that lets a stopped client ask again, which allows nothing by itself.
const LET_ASK: Rgb = [0x5b, 0x4b, 0xc4];
const TICK: Rgb = [0x2f, 0x6f, 0xdd];

// In pixels at a scale of 1.
const WIDTH: f32 = 372.0;
const PADDING: f32 = 12.0;
const GAP: f32 = 6.0;
const BUTTON_HEIGHT: f32 = 28.0;
const BUTTON_WIDTH: f32 = (WIDTH - 2.0 * PADDING - 2.0 * GAP) / 3.0;
const MONITOR_ROW: f32 = 22.0;
/// How many rows of text each of an indicator's lines has.
const INDICATOR_ROWS: [usize; 2] = [1, 2];
/// The height that is set aside for each card, which is more than any needs. The picture is cut to what was drawn.
const ROOM_PER_CARD: f32 = 600.0;

/// The fonts to draw with, best first.
const FONT_FAMILIES: [&str; 7] =
    ["Segoe UI", "Helvetica Neue", "Noto Sans", "Cantarell", "Ubuntu", "DejaVu Sans", "Tahoma"];

/// A clickable area of the panel, and the session and button that it stands for.
#[derive(Clone, Debug)]
pub struct HitArea {
    pub area: Rect,
    pub session: SessionId,
    pub button: PanelButton,
}

/// The panel's pixels, with what can be clicked and what can be read in them.
pub struct Drawing {
    pub frame: Frame,
    pub hits: Vec<HitArea>,
    pub texts: Vec<PanelText>,
}

/// How a piece of text is drawn.
#[derive(Clone, Copy)]
struct TextStyle {
    size: f32,
    colour: Rgb,
    weight: Weight,
    align: Align,
    /// The number of rows that it takes, whatever its length. `None` is as many as it needs.
    rows: Option<usize>,
}

const TITLE_STYLE: TextStyle =
    TextStyle { size: 13.0, colour: TEXT, weight: Weight::BOLD, align: Align::Left, rows: None };
const LINE_STYLE: TextStyle = TextStyle { size: 12.0, colour: MUTED, weight: Weight::NORMAL, ..TITLE_STYLE };

/// Draws the panel. It keeps the fonts and the rendered glyphs between drawings.
pub struct Painter {
    fonts: FontSystem,
    glyphs: SwashCache,
}

/// One drawing of the panel, in progress.
struct Canvas<'a> {
    painter: &'a mut Painter,
    pixels: Pixmap,
    scale: f32,
    hits: Vec<HitArea>,
    texts: Vec<PanelText>,
    is_armed: bool,
}

/// A rectangle as left, top, width and height, at a scale of 1.
type Place = [f32; 4];

impl Painter {
    /// Loads the system's fonts. Refuses if there are none, because no one can consent to a prompt that has no words.
    pub fn new() -> handrail_desktop::Result<Self> {
        let mut fonts = FontSystem::new();
        if fonts.db().is_empty() {
            return Err(handrail_contract::Reason::PrerequisiteMissing
                .because("no font is installed to draw the prompt with"));
        }
        let is_installed = |name: &&str| {
            fonts.db().faces().any(|face| face.families.iter().any(|(family, _)| family == name))
        };
        if let Some(name) = FONT_FAMILIES.into_iter().find(is_installed) {
            fonts.db_mut().set_sans_serif_family(name);
        }
        Ok(Self { fonts, glyphs: SwashCache::new() })
    }

    /// Draws the cards one below the other.
    ///
    /// Buttons that grant are drawn dim, and have no hit area, until `is_armed`.
    pub fn paint(&mut self, cards: &[Card], is_armed: bool, scale: f32) -> Drawing {
        let blank = |height: f32| {
            Pixmap::new((WIDTH * scale) as u32, (height * scale) as u32).expect("the panel has a size")
        };
        let mut canvas = Canvas {
            painter: self,
            pixels: blank(ROOM_PER_CARD * cards.len() as f32),
            scale,
            hits: Vec::new(),
            texts: Vec::new(),
            is_armed,
        };
        canvas.pixels.fill(colour(BACKGROUND));
        let mut height = 0.0;
        for card in cards {
            height = canvas.card(card, height);
        }

        // Copy the cards into a rounded frame of the right height.
        let content = std::mem::replace(&mut canvas.pixels, blank(height));
        canvas.fill([0.0, 0.0, WIDTH, height], 10.0, EDGE);
        let shader = tiny_skia::Pattern::new(
            content.as_ref(),
            Default::default(),
            tiny_skia::FilterQuality::Nearest,
            1.0,
            Transform::identity(),
        );
        canvas.fill_with([1.0, 1.0, WIDTH - 2.0, height - 2.0], 9.0, &Paint { shader, ..Paint::default() });

        let area = Rect::new(0, 0, canvas.pixels.width() as i32, canvas.pixels.height() as i32);
        // A frame holds BGRA, and the canvas RGBA.
        let pixels = canvas
            .pixels
            .data()
            .chunks(4)
            .flat_map(|pixel| [pixel[2], pixel[1], pixel[0], pixel[3]])
            .collect();
        Drawing { frame: Frame { area, pixels }, hits: canvas.hits, texts: canvas.texts }
    }
}

impl Canvas<'_> {
    /// Draws a card from `top` down, and returns its bottom edge.
    fn card(&mut self, card: &Card, top: f32) -> f32 {
        let inner = WIDTH - 2.0 * PADDING;
        let light = match card.tone {
            Tone::Asking => [0x6c, 0xa6, 0xff],
            Tone::Working => [0x4a, 0xd6, 0x8a],
            Tone::Waiting => [0xff, 0xb8, 0x3d],
        };
        self.fill([0.0, top, WIDTH, 1.0], 0.0, EDGE);
        let mut y = top + PADDING - 2.0;
        self.fill([PADDING, y + 4.0, 10.0, 10.0], 5.0, light);
        let title_style = TextStyle { rows: card.is_indicator.then_some(1), ..TITLE_STYLE };
        y += self.text(PanelRole::Title, &card.title, [PADDING + 17.0, y, inner - 17.0], title_style) + 3.0;
        for (index, line) in card.lines.iter().enumerate() {
            let style = TextStyle { rows: card.is_indicator.then(|| INDICATOR_ROWS[index]), ..LINE_STYLE };
            y += self.text(PanelRole::Line, line, [PADDING, y, inner], style) + 3.0;
        }
        let all_monitors: Vec<Monitor> = card.monitors.iter().map(|(monitor, _)| monitor.clone()).collect();
        for (monitor, is_ticked) in &card.monitors {
            self.check_box([PADDING, y + 3.0, 16.0, 16.0], *is_ticked);
            let role = PanelRole::CheckBox { is_ticked: *is_ticked };
            let label = monitor_names::label(monitor, &all_monitors);
            self.text(
                role,
                &label,
                [PADDING + 24.0, y + 3.0, inner - 24.0],
                TextStyle { colour: TEXT, ..LINE_STYLE },
            );
            self.add_hit([PADDING, y, inner, MONITOR_ROW], card, PanelButton::Monitor(monitor.clone()));
            y += MONITOR_ROW;
        }
        y += GAP - 2.0;
        self.buttons(card, y);
        (y + BUTTON_HEIGHT + PADDING).round()
    }

    /// Draws a card's row of buttons, with its top edge at `y`.
    fn buttons(&mut self, card: &Card, y: f32) {
        for (column, slot) in card.buttons.iter().enumerate() {
            let Some((label, button)) = slot.clone() else { continue };
            let place = [PADDING + column as f32 * (BUTTON_WIDTH + GAP), y, BUTTON_WIDTH, BUTTON_HEIGHT];
            let (face, ink) = match column {
                0 if self.is_armed && button == PanelButton::LetAskAgain => (LET_ASK, TEXT),
                0 if self.is_armed => (GRANT, TEXT),
                0 => (NOT_YET, MUTED),
                1 => (NEUTRAL, TEXT),
                _ => (REFUSE, TEXT),
            };
            self.fill(place, 6.0, face);
            let style = TextStyle { colour: ink, weight: Weight::BOLD, align: Align::Center, ..LINE_STYLE };
            self.text(PanelRole::Button, label, [place[0], y + 6.0, BUTTON_WIDTH], style);
            if self.is_armed || !button.grants() {
                self.add_hit(place, card, button);
            }
        }
    }

    /// Draws a check box.
    fn check_box(&mut self, place @ [x, y, ..]: Place, is_ticked: bool) {
        self.fill(place, 4.0, if is_ticked { TICK } else { EDGE });
        if !is_ticked {
            return;
        }
        let mut mark = PathBuilder::new();
        mark.move_to(x + 4.0, y + 8.5);
        mark.line_to(x + 7.0, y + 11.5);
        mark.line_to(x + 12.0, y + 5.0);
        if let Some(mark) = mark.finish() {
            let pen = Stroke { width: 2.0, ..Stroke::default() };
            self.pixels.stroke_path(
                &mark,
                &solid(colour(TEXT)),
                &pen,
                Transform::from_scale(self.scale, self.scale),
                None,
            );
        }
    }

    /// Makes an area clickable.
    fn add_hit(&mut self, place: Place, card: &Card, button: PanelButton) {
        let [x, y, width, height] = place.map(|length| (length * self.scale) as i32);
        self.hits.push(HitArea {
            area: Rect::new(x, y, width, height),
            session: card.session.clone(),
            button,
        });
    }

    /// Draws a rounded rectangle in one colour.
    fn fill(&mut self, place: Place, radius: f32, face: Rgb) {
        self.fill_with(place, radius, &solid(colour(face)));
    }

    /// Draws a rounded rectangle with any paint.
    fn fill_with(&mut self, place: Place, radius: f32, paint: &Paint) {
        let [left, top, width, height] = place.map(|length| (length * self.scale).round());
        let radius = radius * self.scale;
        let right = left + width;
        let bottom = top + height;
        let mut path = PathBuilder::new();
        path.move_to(left + radius, top);
        // Each corner, with the offsets from it to where its curve begins (`back`) and ends (`on`).
        for (x, y, [back_x, back_y, on_x, on_y]) in [
            (right, top, [-radius, 0.0, 0.0, radius]),
            (right, bottom, [0.0, -radius, -radius, 0.0]),
            (left, bottom, [radius, 0.0, 0.0, -radius]),
            (left, top, [0.0, radius, radius, 0.0]),
        ] {
            // Control points at this fraction of the radius from the corner give a quarter circle.
            const BULGE: f32 = 0.448;
            path.line_to(x + back_x, y + back_y);
            path.cubic_to(
                x + back_x * BULGE,
                y + back_y * BULGE,
                x + on_x * BULGE,
                y + on_y * BULGE,
                x + on_x,
                y + on_y,
            );
        }
        if let Some(path) = path.finish() {
            self.pixels.fill_path(&path, paint, FillRule::Winding, Transform::identity(), None);
        }
    }

    /// Draws wrapped text at a place, which is given as its left, top and width. Returns the text's height.
    fn text(&mut self, role: PanelRole, text: &str, place: [f32; 3], style: TextStyle) -> f32 {
        let [left, top, width] = place.map(|length| length * self.scale);
        let TextStyle { colour: [red, green, blue], weight, align, rows, .. } = style;
        let size = style.size * self.scale;
        let Painter { fonts, glyphs } = &mut *self.painter;
        let line_height = (size * 1.35).round();
        let mut buffer = Buffer::new(fonts, Metrics::new(size, line_height));
        buffer.set_size(Some(width), None);
        if let Some(limit) = rows.map(EllipsizeHeightLimit::Lines) {
            // A title ends in what the agent can do, which must not be cut.
            buffer.set_ellipsize(if role == PanelRole::Title {
                Ellipsize::Middle(limit)
            } else {
                Ellipsize::End(limit)
            });
        }
        buffer.set_text(
            text,
            &Attrs::new().family(Family::SansSerif).weight(weight),
            Shaping::Advanced,
            Some(align),
        );
        buffer.draw(fonts, glyphs, cosmic_text::Color::rgb(red, green, blue), |x, y, width, height, ink| {
            if ink.a() == 0 {
                return;
            }
            let dot = tiny_skia::Rect::from_xywh(
                left.round() + x as f32,
                top.round() + y as f32,
                width as f32,
                height as f32,
            );
            if let Some(dot) = dot {
                let paint = Paint {
                    anti_alias: false,
                    ..solid(Color::from_rgba8(ink.r(), ink.g(), ink.b(), ink.a()))
                };
                self.pixels.fill_rect(dot, &paint, Transform::identity(), None);
            }
        });
        let height = rows.unwrap_or_else(|| buffer.layout_runs().count()) as f32 * line_height;
        let area = Rect::new(left as i32, top as i32, width as i32, height as i32);
        self.texts.push(PanelText { role, text: text.into(), area });
        height / self.scale
    }
}

/// Returns an opaque colour.
fn colour([red, green, blue]: Rgb) -> Color {
    Color::from_rgba8(red, green, blue, 255)
}

/// Returns a paint of one colour.
fn solid(colour: Color) -> Paint<'static> {
    Paint { shader: tiny_skia::Shader::SolidColor(colour), ..Paint::default() }
}
