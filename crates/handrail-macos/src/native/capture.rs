//! Pixels, through ScreenCaptureKit's screenshots, which need macOS 14. It answers on a queue of its own.

use std::ptr::NonNull;
use std::sync::mpsc;
use std::time::Duration;

use block2::RcBlock;
use handrail_contract::{Reason, Refusal};
use handrail_desktop::{Deadline, Frame, Point, Rect, Result, Surface};
use objc2::AnyThread as _;
use objc2::rc::{Retained, autoreleasepool};
use objc2_core_foundation::CFRetained;
use objc2_core_graphics::{
    CGBitmapContextCreate, CGColorSpace, CGContext, CGImage, CGImageAlphaInfo, CGImageByteOrderInfo,
    kCGColorSpaceSRGB,
};
use objc2_foundation::{NSArray, NSError};
use objc2_screen_capture_kit::{
    SCContentFilter, SCScreenshotManager, SCShareableContent, SCStreamConfiguration,
};

use super::layout::Displays;
use super::native_rect;

const PATIENCE: Duration = Duration::from_secs(3);
/// Blue, green, red and opacity, as a [`Frame`] has them.
pub(crate) const FRAME_LAYOUT: u32 =
    CGImageAlphaInfo::PremultipliedFirst.0 | CGImageByteOrderInfo::Order32Little.0;

struct Content(Retained<SCShareableContent>);

// SAFETY: it is a snapshot that never changes, and the framework itself hands it over on another thread.
unsafe impl Send for Content {}

fn lost() -> Refusal {
    Reason::CaptureLost
        .because("ScreenCaptureKit gave nothing. It needs macOS 14, and the Screen Recording permission")
}

pub(crate) fn colours() -> Option<CFRetained<CGColorSpace>> {
    // SAFETY: the name is a constant of the framework's.
    CGColorSpace::with_name(Some(unsafe { kCGColorSpaceSRGB }))
}

fn content() -> Result<Retained<SCShareableContent>> {
    objc2::runtime::AnyClass::get(c"SCScreenshotManager").ok_or_else(lost)?;
    let (answered, answer) = mpsc::channel();
    let handler = RcBlock::new(move |content: *mut SCShareableContent, _: *mut NSError| {
        // SAFETY: it is null, or lent for the length of this call.
        let _ = answered.send(unsafe { Retained::retain(content) }.map(Content));
    });
    // SAFETY: the framework keeps the block for as long as it needs it, and the block may run on any thread.
    unsafe {
        SCShareableContent::getShareableContentExcludingDesktopWindows_onScreenWindowsOnly_completionHandler(
            false, true, &handler,
        )
    };
    Deadline::after(PATIENCE).receive(&answer).flatten().map(|content| content.0).ok_or_else(lost)
}

/// Stretched to fill `area`, which is how a coarser display gets the common scale.
fn shoot(filter: &SCContentFilter, settings: &SCStreamConfiguration, area: Rect) -> Result<Frame> {
    let ((answered, answer), [width, height]) =
        (mpsc::channel(), [area.width, area.height].map(|edge| edge as usize));
    let handler = RcBlock::new(move |image: *mut CGImage, _: *mut NSError| {
        // SAFETY: it is null, or lent for the length of this call.
        let _ = answered.send(NonNull::new(image).map(|image| unsafe { CFRetained::retain(image) }));
    });
    // SAFETY: plain setters. The framework keeps the block, which may run on any thread.
    unsafe {
        settings.setWidth(width);
        settings.setHeight(height);
        settings.setScalesToFit(true);
        settings.setShowsCursor(false);
        settings.setIgnoreGlobalClipSingleWindow(true);
        settings.setIgnoreShadowsSingleWindow(true);
        SCScreenshotManager::captureImageWithFilter_configuration_completionHandler(
            filter,
            settings,
            Some(&handler),
        );
    }
    let (image, mut frame) =
        (Deadline::after(PATIENCE).receive(&answer).flatten().ok_or_else(lost)?, Frame::black(area));
    // SAFETY: the pixels have that size, and outlive the context.
    let context = unsafe {
        CGBitmapContextCreate(
            frame.pixels.as_mut_ptr().cast(),
            width,
            height,
            8,
            width * 4,
            colours().as_deref(),
            FRAME_LAYOUT,
        )
    };
    CGContext::draw_image(
        Some(&*context.ok_or_else(lost)?),
        native_rect([0.0, 0.0, width as f64, height as f64]),
        Some(&image),
    );
    Ok(frame)
}

pub(crate) fn of_screen(area: Rect) -> Result<Frame> {
    autoreleasepool(|_| {
        let (displays, content, mut whole) = (Displays::now()?, content()?, Frame::black(area));
        for (id, place) in displays.areas {
            let Some(part) = place.intersection(area) else { continue };
            let on_display = displays.space.area(part.moved_by(Point { x: -place.x, y: -place.y }));
            // SAFETY: plain getters, setters and initialisers.
            let (filter, settings) = unsafe {
                let display = content
                    .displays()
                    .iter()
                    .find(|it| it.displayID() == id)
                    .ok_or(Reason::TopologyChanged)?;
                let settings = SCStreamConfiguration::new();
                settings.setSourceRect(native_rect(on_display));
                (
                    SCContentFilter::initWithDisplay_excludingWindows(
                        SCContentFilter::alloc(),
                        &display,
                        &NSArray::new(),
                    ),
                    settings,
                )
            };
            whole.paste_within(&shoot(&filter, &settings, part)?, part);
        }
        Ok(whole)
    })
}

/// Covered or not. `None` if it has gone.
pub(crate) fn of_surface(surface: Surface) -> Result<Option<Frame>> {
    // SAFETY: plain getters and initialisers.
    autoreleasepool(|_| unsafe {
        let window = content()?.windows().iter().find(|it| u64::from(it.windowID()) == surface.handle);
        let filter = window.map(|window| {
            SCContentFilter::initWithDesktopIndependentWindow(SCContentFilter::alloc(), &window)
        });
        filter.map(|filter| shoot(&filter, &SCStreamConfiguration::new(), surface.frame)).transpose()
    })
}
