//! The monitors, which Wayland calls outputs.
//!
//! A compositor lays them out in logical units. Screen pixels are those units times the densest monitor's scale.

use std::collections::BTreeMap;
use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::{Monitor, Point, Rect, Result};
use parking_lot::Mutex;
use wayland_client::WEnum;
use wayland_client::protocol::wl_output::{self, Mode, Transform, WlOutput};
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_manager_v1::ZxdgOutputManagerV1;
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_v1;

use crate::connection::{Connection, Global, on_event};

/// An output's properties, as the compositor reports them.
#[derive(Clone, Default)]
struct OutputProperties {
    name: String,
    logical: Rect,
    /// The width and height of the current mode, before any rotation.
    mode: [i32; 2],
    transform: Option<Transform>,
    integer_scale: i32,
}

/// An output's double-buffered properties: events change `pending`, and a `done` event copies it to `current`.
#[derive(Default)]
struct OutputState {
    pending: OutputProperties,
    current: OutputProperties,
}

/// An output's protocol object, with the state that its events update.
struct BoundOutput {
    proxy: WlOutput,
    state: Arc<Mutex<OutputState>>,
}

/// One monitor that is switched on, and where it lies.
#[derive(Clone)]
pub(crate) struct Output {
    pub proxy: WlOutput,
    pub name: String,
    /// Its area in logical units.
    pub logical: Rect,
    /// Its area in screen pixels.
    pub area: Rect,
    pub transform: Transform,
}

/// The monitors that are switched on at one moment. There is always at least one.
pub(crate) struct MonitorLayout {
    pub outputs: Vec<Output>,
    /// Screen pixels for each logical unit.
    pub scale: f64,
    /// The scale that windows should be drawn at. GNOME can ask for more than its logical units show.
    pub density: f64,
}

/// Tracks the compositor's outputs as they come, change and go.
pub(crate) struct Outputs {
    connection: Arc<Connection>,
    manager: ZxdgOutputManagerV1,
    /// Keyed by the name of the output's global.
    bound: Mutex<BTreeMap<u32, BoundOutput>>,
}

impl OutputProperties {
    /// Returns the width and height in pixels, after rotation.
    fn pixel_size(&self) -> [i32; 2] {
        let [width, height] = self.mode;
        let is_sideways = self.transform.is_some_and(|transform| u32::from(transform) % 2 == 1);
        if is_sideways { [height, width] } else { [width, height] }
    }

    /// Returns the pixels for each logical unit, rounded to 120ths as compositors do.
    fn scale(&self) -> f64 {
        (f64::from(self.pixel_size()[0]) / f64::from(self.logical.width) * 120.0).round() / 120.0
    }

    /// Places the output on a screen that has `screen_scale` pixels for each logical unit.
    fn into_output(self, proxy: WlOutput, screen_scale: f64) -> Output {
        let mut area = self.logical.scaled(screen_scale);
        if self.scale() == screen_scale {
            [area.width, area.height] = self.pixel_size();
        }
        let transform = self.transform.unwrap_or(Transform::Normal);
        Output { proxy, name: self.name, logical: self.logical, area, transform }
    }
}

impl OutputState {
    /// Applies an event of the core protocol, which reports the mode, the rotation and the integer scale.
    fn handle_output_event(&mut self, event: wl_output::Event) {
        match event {
            // A transform that the protocol does not define counts as none.
            wl_output::Event::Geometry { transform, .. } => {
                self.pending.transform = transform.into_result().ok()
            }
            wl_output::Event::Mode { flags: WEnum::Value(flags), width, height, .. }
                if flags.contains(Mode::Current) =>
            {
                self.pending.mode = [width, height];
            }
            wl_output::Event::Scale { factor } => self.pending.integer_scale = factor,
            wl_output::Event::Done => self.current = self.pending.clone(),
            _ => {}
        }
    }

    /// Applies an event of xdg-output, which reports the name and the logical area.
    fn handle_xdg_event(&mut self, event: zxdg_output_v1::Event) {
        let pending = &mut self.pending;
        match event {
            zxdg_output_v1::Event::LogicalPosition { x, y } => {
                pending.logical = Rect { x, y, ..pending.logical }
            }
            zxdg_output_v1::Event::LogicalSize { width, height } => {
                pending.logical = Rect { width, height, ..pending.logical }
            }
            zxdg_output_v1::Event::Name { name } => pending.name = name,
            zxdg_output_v1::Event::Done => self.current = pending.clone(),
            _ => {}
        }
    }
}

impl Outputs {
    /// Binds xdg-output. The outputs themselves are bound when they are first read.
    pub fn new(connection: Arc<Connection>) -> Result<Self> {
        Ok(Self { manager: connection.bind(3)?, connection, bound: Mutex::default() })
    }

    /// Returns the current monitors. It makes a round trip, so success also shows that the compositor is alive.
    pub fn read(&self) -> Result<MonitorLayout> {
        self.connection.round_trip()?;
        let globals = self.connection.globals::<WlOutput>();
        let mut bound = self.bound.lock();
        bound.retain(|name, _| globals.iter().any(|global| global.name == *name));
        if globals.len() > bound.len() {
            for global in &globals {
                bound.entry(global.name).or_insert_with(|| self.bind_output(global));
            }
            self.connection.round_trip()?;
        }
        let enabled: Vec<_> = bound
            .values()
            .map(|output| (&output.proxy, output.state.lock().current.clone()))
            .filter(|(_, properties)| !properties.logical.is_empty())
            .collect();
        let scale = enabled.iter().map(|(_, properties)| properties.scale()).fold(0.0, f64::max);
        if scale <= 0.0 {
            return Err(Reason::CaptureLost.because("no monitor is on"));
        }
        let density =
            enabled.iter().map(|(_, properties)| f64::from(properties.integer_scale)).fold(scale, f64::max);
        let outputs = enabled
            .into_iter()
            .map(|(proxy, properties)| properties.into_output(proxy.clone(), scale))
            .collect();
        Ok(MonitorLayout { outputs, scale, density })
    }

    /// Binds an output, and starts to record its properties.
    fn bind_output(&self, global: &Global) -> BoundOutput {
        let state = Arc::<Mutex<OutputState>>::default();
        let output_state = state.clone();
        let output_handler = on_event(move |_, event| output_state.lock().handle_output_event(event));
        let proxy: WlOutput = self.connection.bind_global(global, 2, output_handler);
        let xdg_state = state.clone();
        let xdg_handler = on_event(move |_, event| xdg_state.lock().handle_xdg_event(event));
        self.manager.get_xdg_output(&proxy, &self.connection.queue, xdg_handler);
        BoundOutput { proxy, state }
    }
}

impl MonitorLayout {
    /// Returns the smallest rectangle that contains every monitor, in screen pixels.
    pub fn screen(&self) -> Rect {
        self.outputs.iter().map(|output| output.area).reduce(Rect::union).unwrap_or_default()
    }

    /// Returns the outputs as the platform-independent [`Monitor`].
    pub fn monitors(&self) -> Vec<Monitor> {
        self.outputs.iter().map(|output| Monitor { name: output.name.clone(), area: output.area }).collect()
    }

    /// Returns each monitor's area twice: in logical units, and in screen pixels.
    pub fn logical_and_pixel_areas(&self) -> Vec<(Rect, Rect)> {
        self.outputs.iter().map(|output| (output.logical, output.area)).collect()
    }

    /// Returns the output that shows a point of the screen.
    pub fn output_at(&self, point: Point) -> Option<&Output> {
        self.outputs.iter().find(|output| output.area.contains(point))
    }

    /// Converts an area in screen pixels to logical units from the corner of `output`.
    pub fn to_output_coordinates(&self, output: &Output, area: Rect) -> Rect {
        area.scaled(1.0 / self.scale).moved_by(Point { x: -output.logical.x, y: -output.logical.y })
    }
}
