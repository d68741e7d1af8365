//! The monitors. A compositor lays them out in logical units, and screen pixels are those times the densest one's scale.

use std::collections::BTreeMap;
use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::{Monitor, Point, Rect, Result};
use parking_lot::Mutex;
use wayland_client::WEnum;
use wayland_client::protocol::wl_output::{self, Mode, Transform, WlOutput};
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_manager_v1::ZxdgOutputManagerV1;
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_v1;

use crate::link::{Link, on};

#[derive(Clone, Default)]
struct Told {
    name: String,
    logical: Rect,
    mode: [i32; 2],
    transform: Option<Transform>,
    whole_scale: i32,
}

/// What is being told, and what was when the compositor last said that it was done.
type Telling = Arc<Mutex<(Told, Told)>>;

#[derive(Clone)]
pub(crate) struct Output {
    pub proxy: WlOutput,
    pub name: String,
    pub logical: Rect,
    pub area: Rect,
    pub transform: Transform,
}

/// Never empty.
pub(crate) struct Arrangement {
    pub outputs: Vec<Output>,
    pub scale: f64,
    /// What windows should be drawn at. GNOME can ask for more than its logical units show.
    pub density: f64,
}

pub(crate) struct Outputs {
    link: Arc<Link>,
    manager: ZxdgOutputManagerV1,
    bound: Mutex<BTreeMap<u32, (WlOutput, Telling)>>,
}

impl Told {
    /// As it is turned.
    fn pixels(&self) -> [i32; 2] {
        let [width, height] = self.mode;
        if self.transform.is_some_and(|it| u32::from(it) % 2 == 1) {
            [height, width]
        } else {
            [width, height]
        }
    }

    /// Compositors scale in 120ths.
    fn scale(&self) -> f64 {
        (f64::from(self.pixels()[0]) / f64::from(self.logical.width) * 120.0).round() / 120.0
    }
}

impl Outputs {
    pub fn new(link: Arc<Link>) -> Result<Self> {
        Ok(Self { manager: link.get(3)?, link, bound: Mutex::default() })
    }

    /// Its answer also shows that the compositor is alive.
    pub fn read(&self) -> Result<Arrangement> {
        self.link.round_trip()?;
        let (present, mut bound) = (self.link.all::<WlOutput>(), self.bound.lock());
        bound.retain(|name, _| present.iter().any(|global| global.name == *name));
        if present.len() > bound.len() {
            present
                .iter()
                .for_each(|global| _ = bound.entry(global.name).or_insert_with(|| self.follow(global)));
            self.link.round_trip()?;
        }
        let told = bound.values().map(|(proxy, telling)| (proxy, telling.lock().1.clone()));
        let told: Vec<_> = told.filter(|(_, it)| !it.logical.is_empty()).collect();
        let scale = told.iter().map(|(_, it)| it.scale()).reduce(f64::max);
        let scale = scale.filter(|it| *it > 0.0).ok_or(Reason::CaptureLost.because("no monitor is on"))?;
        let density = told.iter().map(|(_, it)| f64::from(it.whole_scale)).fold(scale, f64::max);
        let output = |(proxy, it): (&WlOutput, Told)| {
            let mut area = it.logical.times(scale);
            if it.scale() == scale {
                [area.width, area.height] = it.pixels();
            }
            let transform = it.transform.unwrap_or(Transform::Normal);
            Output { proxy: proxy.clone(), name: it.name, logical: it.logical, area, transform }
        };
        Ok(Arrangement { outputs: told.into_iter().map(output).collect(), scale, density })
    }

    fn follow(&self, global: &crate::link::Global) -> (WlOutput, Telling) {
        let telling = Telling::default();
        let (for_output, for_layout) = (telling.clone(), telling.clone());
        let on_output = on(move |_, event| {
            let (told, done) = &mut *for_output.lock();
            match event {
                wl_output::Event::Geometry { transform, .. } => told.transform = transform.into_result().ok(),
                wl_output::Event::Mode { flags: WEnum::Value(flags), width, height, .. }
                    if flags.contains(Mode::Current) =>
                {
                    told.mode = [width, height];
                }
                wl_output::Event::Scale { factor } => told.whole_scale = factor,
                wl_output::Event::Done => *done = told.clone(),
                _ => {}
            }
        });
        let proxy: WlOutput = self.link.bind_global(global, 2, on_output);
        let on_layout = on(move |_, event| {
            let (told, done) = &mut *for_layout.lock();
            match event {
                zxdg_output_v1::Event::LogicalPosition { x, y } => {
                    told.logical = Rect { x, y, ..told.logical }
                }
                zxdg_output_v1::Event::LogicalSize { width, height } => {
                    told.logical = Rect { width, height, ..told.logical }
                }
                zxdg_output_v1::Event::Name { name } => told.name = name,
                zxdg_output_v1::Event::Done => *done = told.clone(),
                _ => {}
            }
        });
        self.manager.get_xdg_output(&proxy, &self.link.queue, on_layout);
        (proxy, telling)
    }
}

impl Arrangement {
    pub fn screen(&self) -> Rect {
        self.outputs.iter().map(|output| output.area).reduce(Rect::union).unwrap_or_default()
    }

    pub fn monitors(&self) -> Vec<Monitor> {
        self.outputs.iter().map(|output| Monitor { name: output.name.clone(), area: output.area }).collect()
    }

    /// Each in logical units, and in pixels.
    pub fn places(&self) -> Vec<(Rect, Rect)> {
        self.outputs.iter().map(|output| (output.logical, output.area)).collect()
    }

    pub fn output_at(&self, point: Point) -> Option<&Output> {
        self.outputs.iter().find(|output| output.area.contains(point))
    }

    /// In logical units, from that output's corner.
    pub fn within(&self, output: &Output, area: Rect) -> Rect {
        area.times(1.0 / self.scale).moved_by(Point { x: -output.logical.x, y: -output.logical.y })
    }
}
