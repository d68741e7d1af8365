//! The process's DPI awareness.

use windows::Win32::UI::HiDpi::{DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2, SetProcessDpiAwarenessContext};

/// Makes every coordinate count real pixels, on every monitor. Call it before using any window or coordinate.
pub fn enable_dpi_awareness() {
    // SAFETY: it takes a constant. It fails only if a manifest has set this already.
    let _ = unsafe { SetProcessDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2) };
}
