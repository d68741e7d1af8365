//! Captures the screen's pixels: with wlroots' screencopy, or else through the ScreenCast portal and PipeWire.

mod pipewire;
mod portal;
mod raster;
mod screencopy;
mod source;

pub(crate) use self::portal::Portal;
pub(crate) use self::raster::{PixelFormat, Raster};
pub(crate) use self::screencopy::Screencopy;
pub(crate) use self::source::CaptureSource;
