//! The window of the prompt and the indicator, which floats on every Space and never takes the keyboard focus.
//!
//! It holds no control that a program could press. AppKit is used only on the main thread.

use dispatch2::{MainThreadBound, run_on_main};
use handrail_contract::Reason;
use handrail_desktop::{Frame, Point, Rect, Result, Surface};
use objc2::rc::Retained;
use objc2::{AnyThread as _, MainThreadOnly as _};
use objc2_app_kit::{
    NSBackingStoreType, NSColor, NSImage, NSImageView, NSPanel, NSScreenSaverWindowLevel,
    NSWindowCollectionBehavior, NSWindowStyleMask,
};
use objc2_core_foundation::{CFData, CGRect};
use objc2_core_graphics::{CGBitmapInfo, CGColorRenderingIntent, CGDataProvider, CGImage};
use parking_lot::Mutex;

use super::capture::{FRAME_PIXEL_FORMAT, srgb};
use super::cg_rect::to_cg_rect;
use super::layout::Displays;

/// The window that shows the prompt and the indicator.
pub(crate) struct Panel {
    window: MainThreadBound<Retained<NSPanel>>,
    /// The window server's id for it.
    pub number: u64,
    /// Where it is, once it has been shown.
    area: Mutex<Option<Rect>>,
}

impl Panel {
    /// Creates the panel, hidden.
    pub fn create() -> Self {
        run_on_main(|main| {
            let style = NSWindowStyleMask::Borderless | NSWindowStyleMask::NonactivatingPanel;
            let window = NSPanel::initWithContentRect_styleMask_backing_defer(
                NSPanel::alloc(main),
                CGRect::ZERO,
                style,
                NSBackingStoreType::Buffered,
                false,
            );
            // SAFETY: otherwise closing it would release the reference that is held here.
            unsafe { window.setReleasedWhenClosed(false) };
            window.setLevel(NSScreenSaverWindowLevel);
            window.setCollectionBehavior(
                NSWindowCollectionBehavior::CanJoinAllSpaces
                    | NSWindowCollectionBehavior::FullScreenAuxiliary
                    | NSWindowCollectionBehavior::Stationary,
            );
            window.setHidesOnDeactivate(false);
            window.setCanHide(false);
            window.setOpaque(false);
            window.setBackgroundColor(Some(&NSColor::clearColor()));
            Self {
                number: window.windowNumber() as u64,
                window: MainThreadBound::new(window, main),
                area: Mutex::default(),
            }
        })
    }

    /// Returns the panel as a surface, once it has been shown.
    pub fn surface(&self) -> Option<Surface> {
        self.area.lock().map(|frame| Surface { handle: self.number, frame })
    }

    /// Shows these pixels. The panel first appears at the frame's position, and afterwards stays where it is.
    pub fn show(&self, frame: &Frame) -> Result<()> {
        let width = frame.area.width as usize;
        let height = frame.area.height as usize;
        let pixels = CGDataProvider::with_cf_data(Some(&CFData::from_bytes(&frame.pixels)));
        let layout = CGBitmapInfo(FRAME_PIXEL_FORMAT);
        let intent = CGColorRenderingIntent::RenderingIntentDefault;
        // SAFETY: the pixels have that size and layout, and no table to decode them by.
        let image = unsafe {
            CGImage::new(
                width,
                height,
                8,
                32,
                width * 4,
                srgb().as_deref(),
                layout,
                pixels.as_deref(),
                std::ptr::null(),
                true,
                intent,
            )
        };
        let image = image.ok_or(Reason::IndicatorLost)?;
        let current = self.area.lock().unwrap_or(frame.area);
        let size = self.set_frame(Rect { x: current.x, y: current.y, ..frame.area })?.size;
        run_on_main(|main| {
            let view = NSImageView::imageViewWithImage(
                &NSImage::initWithCGImage_size(NSImage::alloc(), &image, size),
                main,
            );
            self.window.get(main).setContentView(Some(&view));
            self.window.get(main).orderFrontRegardless();
        });
        Ok(())
    }

    /// Moves the panel's top left corner to this point, or as near as keeps the panel on a monitor.
    pub fn move_to(&self, Point { x, y }: Point) -> Result<()> {
        if let Some(shown) = self.surface() {
            self.set_frame(Rect { x, y, ..shown.frame })?;
        }
        Ok(())
    }

    /// Brings the panel to the front, and shows it again if anything has hidden it. The lock screen stays above it.
    pub fn raise(&self) {
        if self.surface().is_some() {
            self.window.get_on_main(|window| window.orderFrontRegardless());
        }
    }

    /// Moves and resizes the panel, keeping it on a monitor. Returns its new frame in AppKit's coordinates.
    fn set_frame(&self, wanted: Rect) -> Result<CGRect> {
        let displays = Displays::read()?;
        let area = displays.topology().keep_on_a_monitor(wanted);
        let frame = to_cg_rect(displays.space.to_appkit_rect(area));
        *self.area.lock() = Some(area);
        self.window.get_on_main(|window| window.setFrame_display(frame, true));
        Ok(frame)
    }
}

impl Drop for Panel {
    fn drop(&mut self) {
        self.window.get_on_main(|window| window.close());
    }
}
