//! Works out what a compositor supports from the protocols that it offers.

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

/// Returns the compositor's capabilities, without sending any request. `is_sway` says whether it has sway's IPC.
pub(crate) fn detect_capabilities(connection: &Connection, is_sway: bool) -> Capabilities {
    let manages_windows = is_sway || connection.offers::<ZwlrForeignToplevelManagerV1>();
    let has_raw_input = is_sway && offers_raw_input_protocols(connection);
    Capabilities {
        full_access: if has_raw_input { Ok(()) } else { Err(raw_input_unsupported()) },
        focus: if manages_windows { Ok(()) } else { Err(focus_unsupported()) },
        has_clipboard: false,
        identifies_input: false,
        locates_windows: is_sway,
        lists_popups: false,
        lists_all_windows: manages_windows,
        keeps_panel_on_top: connection.offers::<ZwlrLayerShellV1>(),
        captures_without_dialog: connection.offers::<ZwlrScreencopyManagerV1>(),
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
        "this compositor does not say where windows are or tell the person's input from an agent's. Use press, set_value, append_text, select and menu, or an isolated desktop",
    )
}

/// Returns the refusal for `focus`, under a compositor that cannot activate windows.
fn focus_unsupported() -> Refusal {
    Reason::UnsupportedOperation.because(
        "this compositor lets no program bring a window forward. Observe that window by its id: semantic actions work in it where it is",
    )
}
