//! Works out what a compositor supports from the protocols that it offers.

use std::path::Path;
use std::sync::Arc;

use handrail_contract::{Reason, Refusal};
use handrail_desktop::Capabilities;
use wayland_protocols::ext::idle_notify::v1::client::ext_idle_notifier_v1::ExtIdleNotifierV1;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1;
use wayland_protocols_plasma::idle::client::org_kde_kwin_idle::OrgKdeKwinIdle;
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_manager_v1::ZwlrForeignToplevelManagerV1;
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::ZwlrLayerShellV1;
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1;

use crate::connection::Connection;
use crate::extension::ExtensibleDesktop;
use crate::gnome::Extension;
use crate::kwin::{KwinScreenshots, SessionBus};
use crate::sway_ipc::SwayIpc;

/// What a compositor offers besides Wayland's protocols.
pub(crate) enum Integration {
    None,
    Sway(SwayIpc),
    Gnome(Extension),
    /// The screenshots are there if the owner has let Handrail take them.
    Kwin(Arc<SessionBus>, Option<KwinScreenshots>),
}

impl Integration {
    /// Finds out what the compositor at `socket` offers.
    pub fn find(socket: &Path, connection: &Connection, session_bus: Option<&str>) -> Self {
        let pid = connection.compositor_pid;
        if let Some(ipc) = SwayIpc::find(socket, pid) {
            Self::Sway(ipc)
        } else if let Some(extension) = Extension::find(socket, pid) {
            Self::Gnome(extension)
        } else if let Some(bus) = SessionBus::find(session_bus, pid) {
            let screenshots = KwinScreenshots::find(&bus);
            Self::Kwin(bus, screenshots)
        } else {
            Self::None
        }
    }
}

/// Returns the compositor's capabilities, without sending any request.
pub(crate) fn detect_capabilities(connection: &Connection, integration: &Integration) -> Capabilities {
    let locates_windows = !matches!(integration, Integration::None);
    let is_gnome = matches!(integration, Integration::Gnome(_));
    let manages_windows = locates_windows || connection.offers::<ZwlrForeignToplevelManagerV1>();
    let full_access = match integration {
        Integration::Gnome(_) => Ok(()),
        Integration::Sway(_) if offers_raw_input_protocols(connection) => Ok(()),
        Integration::None if ExtensibleDesktop::of_compositor(connection.compositor_pid) == Some(ExtensibleDesktop::Gnome) => {
            Err(Reason::UnsupportedOperation.because(
                "GNOME needs Handrail's extension for that, which the owner adds with `handrail extension install`. Use press, set_value, append_text, select and menu, or an isolated desktop",
            ))
        }
        _ => Err(raw_input_unsupported()),
    };
    Capabilities {
        full_access,
        focus: if manages_windows { Ok(()) } else { Err(focus_unsupported()) },
        has_clipboard: false,
        identifies_input: is_gnome,
        locates_windows,
        lists_popups: false,
        lists_all_windows: manages_windows,
        keeps_panel_on_top: is_gnome || connection.offers::<ZwlrLayerShellV1>(),
        captures_without_dialog: matches!(integration, Integration::Kwin(_, Some(_)))
            || connection.offers::<ZwlrScreencopyManagerV1>(),
        exposes_pages_at_once: true,
    }
}

/// Whether the compositor offers what raw input needs besides sway's IPC: virtual devices, an idle notifier and layers.
pub(crate) fn offers_raw_input_protocols(connection: &Connection) -> bool {
    connection.offers::<ZwpVirtualKeyboardManagerV1>()
        && connection.offers::<ZwlrVirtualPointerManagerV1>()
        && (connection.offers::<ExtIdleNotifierV1>() || connection.offers::<OrgKdeKwinIdle>())
        && connection.offers::<ZwlrLayerShellV1>()
}

/// Returns the refusal for an action that needs full access, under a compositor that cannot give it.
pub(crate) fn raw_input_unsupported() -> Refusal {
    Reason::UnsupportedOperation.because(
        "this compositor does not let Handrail check where input goes, or tell the person's input from an agent's. Use press, set_value, append_text, select and menu, or an isolated desktop",
    )
}

/// Returns the refusal for `focus`, under a compositor that cannot activate windows.
fn focus_unsupported() -> Refusal {
    Reason::UnsupportedOperation.because(
        "this compositor lets no program bring a window forward. Observe that window by its id: semantic actions work in it where it is",
    )
}
