//! Screenshots, through ScreenCaptureKit, which needs macOS 14. It answers on a queue of its own.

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

use super::cg_rect::to_cg_rect;
use super::layout::Displays;

/// How long to wait for ScreenCaptureKit's answer.
const CAPTURE_TIMEOUT: Duration = Duration::from_secs(3);
/// The pixel format of a [`Frame`]: blue, green, red and opacity.
pub(crate) const FRAME_PIXEL_FORMAT: u32 =
    CGImageAlphaInfo::PremultipliedFirst.0 | CGImageByteOrderInfo::Order32Little.0;

/// The displays and windows that can be captured, wrapped so that they can be sent between threads.
struct ShareableContent(Retained<SCShareableContent>);

// SAFETY: it is a snapshot that never changes, and the framework itself hands it over on another thread.
unsafe impl Send for ShareableContent {}

/// Returns the refusal for a capture that failed.
fn capture_lost() -> Refusal {
    Reason::CaptureLost
        .because("ScreenCaptureKit gave nothing. It needs macOS 14, and the Screen Recording permission")
}

/// Returns the sRGB colour space, which frames use.
pub(crate) fn srgb() -> Option<CFRetained<CGColorSpace>> {
    // SAFETY: the name is a constant of the framework's.
    CGColorSpace::with_name(Some(unsafe { kCGColorSpaceSRGB }))
}

/// Describes an error from ScreenCaptureKit by its code, as the cause of a refusal.
fn describe_error(error: Option<&NSError>) -> String {
    match error {
        Some(error) => format!("ScreenCaptureKit error {}", error.code()),
        None => "ScreenCaptureKit returned neither a result nor an error".into(),
    }
}

/// Waits for the result that a completion handler sends.
fn wait_for_result<T>(results: &mpsc::Receiver<std::result::Result<T, String>>) -> Result<T> {
    match Deadline::after(CAPTURE_TIMEOUT).receive(results) {
        Some(Ok(result)) => Ok(result),
        Some(Err(cause)) => Err(capture_lost().caused_by(cause)),
        None => Err(capture_lost().caused_by("ScreenCaptureKit did not answer in time")),
    }
}

/// Lists the displays and the on-screen windows that can be captured.
fn shareable_content() -> Result<Retained<SCShareableContent>> {
    objc2::runtime::AnyClass::get(c"SCScreenshotManager").ok_or_else(capture_lost)?;
    let (sender, receiver) = mpsc::channel();
    let handler = RcBlock::new(move |content: *mut SCShareableContent, error: *mut NSError| {
        // SAFETY: each is null, or lent for the length of this call.
        let result = unsafe {
            Retained::retain(content).map(ShareableContent).ok_or_else(|| describe_error(error.as_ref()))
        };
        // This fails only if the caller has stopped waiting.
        let _ = sender.send(result);
    });
    // SAFETY: the framework keeps the block for as long as it needs it, and the block may run on any thread.
    unsafe {
        SCShareableContent::getShareableContentExcludingDesktopWindows_onScreenWindowsOnly_completionHandler(
            false, true, &handler,
        )
    };
    Ok(wait_for_result(&receiver)?.0)
}

/// Takes one screenshot of what `filter` selects.
///
/// The image is stretched to fill `area`, which is how a coarser display gets the common scale.
fn take_screenshot(filter: &SCContentFilter, settings: &SCStreamConfiguration, area: Rect) -> Result<Frame> {
    let (sender, receiver) = mpsc::channel();
    let width = area.width as usize;
    let height = area.height as usize;
    let handler = RcBlock::new(move |image: *mut CGImage, error: *mut NSError| {
        let result = match NonNull::new(image) {
            // SAFETY: it is lent for the length of this call.
            Some(image) => Ok(unsafe { CFRetained::retain(image) }),
            // SAFETY: it is null, or lent for the length of this call.
            None => Err(describe_error(unsafe { error.as_ref() })),
        };
        // This fails only if the caller has stopped waiting.
        let _ = sender.send(result);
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
    let image = wait_for_result(&receiver)?;
    let mut frame = Frame::black(area);
    // SAFETY: the pixels have that size, and outlive the context.
    let context = unsafe {
        CGBitmapContextCreate(
            frame.pixels.as_mut_ptr().cast(),
            width,
            height,
            8,
            width * 4,
            srgb().as_deref(),
            FRAME_PIXEL_FORMAT,
        )
    };
    CGContext::draw_image(
        Some(&*context.ok_or_else(capture_lost)?),
        to_cg_rect([0.0, 0.0, width as f64, height as f64]),
        Some(&image),
    );
    Ok(frame)
}

/// Captures what the screen shows in `area`, one display at a time.
pub(crate) fn capture_screen(area: Rect) -> Result<Frame> {
    autoreleasepool(|_| {
        let displays = Displays::read()?;
        let content = shareable_content()?;
        let mut whole = Frame::black(area);
        for (id, bounds) in displays.areas {
            let Some(part) = bounds.intersection(area) else { continue };
            let on_display =
                displays.space.to_point_rect(part.moved_by(Point { x: -bounds.x, y: -bounds.y }));
            // SAFETY: plain getters, setters and initialisers.
            let (filter, settings) = unsafe {
                let display = content
                    .displays()
                    .iter()
                    .find(|display| display.displayID() == id)
                    .ok_or(Reason::TopologyChanged)?;
                let settings = SCStreamConfiguration::new();
                settings.setSourceRect(to_cg_rect(on_display));
                let filter = SCContentFilter::initWithDisplay_excludingWindows(
                    SCContentFilter::alloc(),
                    &display,
                    &NSArray::new(),
                );
                (filter, settings)
            };
            whole.paste_within(&take_screenshot(&filter, &settings, part)?, part);
        }
        Ok(whole)
    })
}

/// Captures one window, covered or not. Returns `None` if it has gone.
pub(crate) fn capture_surface(surface: Surface) -> Result<Option<Frame>> {
    // SAFETY: plain getters and initialisers.
    autoreleasepool(|_| unsafe {
        let window = shareable_content()?
            .windows()
            .iter()
            .find(|window| u64::from(window.windowID()) == surface.handle);
        let Some(window) = window else { return Ok(None) };
        let filter = SCContentFilter::initWithDesktopIndependentWindow(SCContentFilter::alloc(), &window);

        take_screenshot(&filter, &SCStreamConfiguration::new(), surface.frame).map(Some)
    })
}
