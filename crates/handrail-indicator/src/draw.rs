//! Draws the cards into one pixel buffer with hit areas. A platform only shows that, and reports clicks.

use cosmic_text::{Align, Attrs, Buffer, Family, FontSystem, Metrics, Shaping, SwashCache, Weight};
use handrail_core::{PanelButton, SessionId};
use handrail_desktop::{Frame, Rect};
use tiny_skia::{Color, FillRule, Paint, PathBuilder, Pixmap, Stroke, Transform};

use super::cards::{Card, Tone};

type Rgb = [u8; 3];
const BACKGROUND: Rgb = [0x20, 0x25, 0x31];
const EDGE: Rgb = [0x59, 0x62, 0x78];
const TEXT: Rgb = [0xff, 0xff, 0xff];
const MUTED: Rgb = [0xc2, 0xc9, 0xd8];
const GRANT: Rgb = [0x1a, 0x7f, 0x4b];
const NOT_YET: Rgb = [0x2b, 0x45, 0x3e];
const NEUTRAL: Rgb = [0x46, 0x4f, 0x66];
const REFUSE: Rgb = [0xc4, 0x30, 0x38];
const TICK: Rgb = [0x2f, 0x6f, 0xdd];

// In pixels at a scale of 1.
const WIDTH: f32 = 372.0;
const PADDING: f32 = 12.0;
const GAP: f32 = 6.0;
const BUTTON_HEIGHT: f32 = 28.0;
const BUTTON_WIDTH: f32 = (WIDTH - 2.0 * PADDING - 2.0 * GAP) / 3.0;
const MONITOR_ROW: f32 = 22.0;
/// More than any card needs. The picture is cut to what was drawn.
const ROOM_PER_CARD: f32 = 600.0;

#[derive(Clone, Debug)]
pub struct Hit {
    pub area: Rect,
    pub session: SessionId,
    pub button: PanelButton,
}

pub struct Painter {
    fonts: FontSystem,
    glyphs: SwashCache,
}

struct Canvas<'a> {
    painter: &'a mut Painter,
    pixels: Pixmap,
    scale: f32,
    hits: Vec<Hit>,
    is_armed: bool,
}

/// Left, top, width and height, at a scale of 1.
type Place = [f32; 4];

impl Painter {
    /// No one can consent to a prompt that has no words.
    pub fn new() -> handrail_desktop::Result<Self> {
        let mut fonts = FontSystem::new();
        if fonts.db().is_empty() {
            return Err(handrail_contract::Reason::PrerequisiteMissing
                .because("no font is installed to draw the prompt with"));
        }
        let is_installed = |name: &&str| {
            fonts.db().faces().any(|face| face.families.iter().any(|(family, _)| family == name))
        };
        if let Some(name) =
            ["Segoe UI", "Helvetica Neue", "Noto Sans", "Cantarell", "Ubuntu", "DejaVu Sans", "Tahoma"]
                .into_iter()
                .find(is_installed)
        {
            fonts.db_mut().set_sans_serif_family(name);
        }
        Ok(Self { fonts, glyphs: SwashCache::new() })
    }

    /// Buttons that grant are drawn dim, and have no hit area, until `is_armed`.
    pub fn paint(&mut self, cards: &[Card], is_armed: bool, scale: f32) -> (Frame, Vec<Hit>) {
        let blank = |height: f32| {
            Pixmap::new((WIDTH * scale) as u32, (height * scale) as u32).expect("the panel has a size")
        };
        let mut canvas = Canvas {
            painter: self,
            pixels: blank(ROOM_PER_CARD * cards.len() as f32),
            scale,
            hits: Vec::new(),
            is_armed,
        };
        canvas.pixels.fill(colour(BACKGROUND));
        let height = cards.iter().fold(0.0, |top, card| canvas.card(card, top));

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
        let pixels = canvas
            .pixels
            .data()
            .chunks(4)
            .flat_map(|pixel| [pixel[2], pixel[1], pixel[0], pixel[3]])
            .collect();
        (Frame { area, pixels }, canvas.hits)
    }
}

impl Canvas<'_> {
    /// Gives where the card ends.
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
        y += self.text(&card.title, [PADDING + 17.0, y, inner - 17.0, 13.0], TEXT, Weight::BOLD, Align::Left)
            + 3.0;
        for line in &card.lines {
            y += self.text(line, [PADDING, y, inner, 12.0], MUTED, Weight::NORMAL, Align::Left) + 3.0;
        }
        for (monitor, is_ticked) in &card.monitors {
            self.check_box([PADDING, y + 3.0, 16.0, 16.0], *is_ticked);
            let label = format!("Monitor {}, {}×{}", monitor.name, monitor.area.width, monitor.area.height);
            self.text(
                &label,
                [PADDING + 24.0, y + 3.0, inner - 24.0, 12.0],
                TEXT,
                Weight::NORMAL,
                Align::Left,
            );
            self.add_hit([PADDING, y, inner, MONITOR_ROW], card, PanelButton::Monitor(monitor.clone()));
            y += MONITOR_ROW;
        }
        y += GAP - 2.0;
        for (column, (label, press)) in
            card.buttons.iter().enumerate().filter_map(|(column, it)| Some((column, it.clone()?)))
        {
            let place = [PADDING + column as f32 * (BUTTON_WIDTH + GAP), y, BUTTON_WIDTH, BUTTON_HEIGHT];
            let (face, ink) = match column {
                0 if self.is_armed => (GRANT, TEXT),
                0 => (NOT_YET, MUTED),
                1 => (NEUTRAL, TEXT),
                _ => (REFUSE, TEXT),
            };
            self.fill(place, 6.0, face);
            self.text(label, [place[0], y + 6.0, BUTTON_WIDTH, 12.0], ink, Weight::BOLD, Align::Center);
            if self.is_armed || !press.grants() {
                self.add_hit(place, card, press);
            }
        }
        (y + BUTTON_HEIGHT + PADDING).round()
    }

    fn check_box(&mut self, place @ [x, y, ..]: Place, is_ticked: bool) {
        self.fill(place, 4.0, if is_ticked { TICK } else { EDGE });
        let mut mark = PathBuilder::new();
        mark.move_to(x + 4.0, y + 8.5);
        mark.line_to(x + 7.0, y + 11.5);
        mark.line_to(x + 12.0, y + 5.0);
        if let Some(mark) = mark.finish().filter(|_| is_ticked) {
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

    fn add_hit(&mut self, place: Place, card: &Card, button: PanelButton) {
        let [x, y, width, height] = place.map(|length| (length * self.scale) as i32);
        self.hits.push(Hit { area: Rect::new(x, y, width, height), session: card.session.clone(), button });
    }

    fn fill(&mut self, place: Place, radius: f32, face: Rgb) {
        self.fill_with(place, radius, &solid(colour(face)));
    }

    fn fill_with(&mut self, place: Place, radius: f32, paint: &Paint) {
        let ([left, top, width, height], radius) =
            (place.map(|length| (length * self.scale).round()), radius * self.scale);
        let (right, bottom) = (left + width, top + height);
        let mut path = PathBuilder::new();
        path.move_to(left + radius, top);
        // Each corner, with the ways back along the side that comes to it and on along the next.
        for (x, y, [back_x, back_y, on_x, on_y]) in [
            (right, top, [-radius, 0.0, 0.0, radius]),
            (right, bottom, [0.0, -radius, -radius, 0.0]),
            (left, bottom, [radius, 0.0, 0.0, -radius]),
            (left, top, [0.0, radius, radius, 0.0]),
        ] {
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

    /// The place's height is the font's size. Gives the height of the wrapped text.
    fn text(
        &mut self,
        text: &str,
        place: Place,
        [red, green, blue]: Rgb,
        weight: Weight,
        align: Align,
    ) -> f32 {
        let [left, top, width, size] = place.map(|length| length * self.scale);
        let (Painter { fonts, glyphs }, line_height) = (&mut *self.painter, (size * 1.35).round());
        let mut buffer = Buffer::new(fonts, Metrics::new(size, line_height));
        buffer.set_size(Some(width), None);
        buffer.set_text(
            text,
            &Attrs::new().family(Family::SansSerif).weight(weight),
            Shaping::Advanced,
            Some(align),
        );
        buffer.draw(fonts, glyphs, cosmic_text::Color::rgb(red, green, blue), |x, y, width, height, ink| {
            let dot = tiny_skia::Rect::from_xywh(
                left.round() + x as f32,
                top.round() + y as f32,
                width as f32,
                height as f32,
            );
            if let Some(dot) = dot.filter(|_| ink.a() > 0) {
                let paint = Paint {
                    anti_alias: false,
                    ..solid(Color::from_rgba8(ink.r(), ink.g(), ink.b(), ink.a()))
                };
                self.pixels.fill_rect(dot, &paint, Transform::identity(), None);
            }
        });
        buffer.layout_runs().count() as f32 * line_height / self.scale
    }
}

fn colour([red, green, blue]: Rgb) -> Color {
    Color::from_rgba8(red, green, blue, 255)
}

fn solid(colour: Color) -> Paint<'static> {
    Paint { shader: tiny_skia::Shader::SolidColor(colour), ..Paint::default() }
}
