//! Encodes captures as a PNG. The pixels pass through in bands, so no whole screen is ever copied.

use std::io::{self, Write as _};
use std::ops::Range;

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use zlib_rs::adler32::{adler32, adler32_combine};

use crate::{Capture, Frame, Rect, Viewport};

/// A band of the picture is made from about this many of the screen's rows, which fit in the processor's cache.
const BAND_ROWS: f64 = 96.0;
/// The fewest screen pixels that are worth a thread.
const PIXELS_PER_THREAD: u32 = 200_000;
/// The most threads that encode one picture.
const MAX_THREADS: usize = 4;
/// The start of a zlib stream that uses the fastest compression.
const ZLIB_HEADER: [u8; 2] = [0x78, 0x01];
/// The Adler-32 checksum of no bytes.
const EMPTY_CHECKSUM: u32 = 1;

/// Draws `layers` over black, from back to front, and encodes the part that `view` shows as a PNG.
pub fn encode_png(layers: &[Capture], view: Viewport) -> io::Result<Vec<u8>> {
    let [width, height] = view.size;
    let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS) as u32;
    let screen_pixels = view.area.width as u32 * view.area.height as u32;
    let thread_count = (screen_pixels / PIXELS_PER_THREAD).clamp(1, cores);
    let rows_per_thread = height.div_ceil(thread_count);
    let compress_from = |top: u32| deflate_rows(layers, view, top..(top + rows_per_thread).min(height));
    let parts = std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for top in (rows_per_thread..height).step_by(rows_per_thread as usize) {
            threads.push(scope.spawn(move || compress_from(top)));
        }
        let mut parts = vec![compress_from(0)];
        for thread in threads {
            parts.push(thread.join().expect("encoding does not panic"));
        }
        parts
    });
    let mut stream = ZLIB_HEADER.to_vec();
    let mut checksum = EMPTY_CHECKSUM;
    for part in parts {
        let part = part?;
        stream.extend(part.bytes);
        checksum = adler32_combine(checksum, part.checksum, part.length);
    }
    stream.extend(checksum.to_be_bytes());
    let mut png = Vec::with_capacity(stream.len() + 100);
    let mut encoder = png::Encoder::new(&mut png, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_chunk(png::chunk::IDAT, &stream)?;
    Ok(png)
}

/// A compressed run of a picture's rows. The bytes of all runs, end to end, are one deflate stream.
struct CompressedRows {
    bytes: Vec<u8>,
    /// The Adler-32 checksum of the bytes before compression.
    checksum: u32,
    /// The number of bytes before compression.
    length: u64,
}

/// Draws, scales and compresses these rows of the picture, one band at a time.
fn deflate_rows(layers: &[Capture], view: Viewport, rows: Range<u32>) -> io::Result<CompressedRows> {
    let width = view.size[0];
    let scale_y = f64::from(view.area.height) / f64::from(view.size[1]);
    let is_unscaled = [view.area.width as u32, view.area.height as u32] == view.size;
    // The scaling filter reads past the band's own rows.
    let margin = if is_unscaled { 0.0 } else { scale_y.max(1.0) };
    let rows_per_band = (BAND_ROWS / scale_y).ceil() as u32;
    let mut deflate = DeflateEncoder::new(Vec::new(), Compression::fast());
    let mut checksum = EMPTY_CHECKSUM;
    let mut band = Frame::black(Rect::default());
    let mut resizer = Resizer::new();
    let mut lines = Vec::new();
    for top in rows.clone().step_by(rows_per_band as usize) {
        let count = rows_per_band.min(rows.end - top);
        let screen_top = f64::from(top) * scale_y;
        let screen_rows = f64::from(count) * scale_y;
        let first = (screen_top - margin).max(0.0) as i32;
        let end = ((screen_top + screen_rows + margin).ceil() as i32).min(view.area.height);
        compose(layers, &mut band, Rect { y: view.area.y + first, height: end - first, ..view.area })?;
        if is_unscaled {
            write_scanlines(&band.pixels, width, &mut lines);
        } else {
            let crop = [screen_top - f64::from(first), screen_rows.min(f64::from(end) - screen_top - 1e-9)];
            let scaled = scale(&mut resizer, &band, crop, [width, count])?;
            write_scanlines(scaled.buffer(), width, &mut lines);
        }
        checksum = adler32(checksum, &lines);
        deflate.write_all(&lines)?;
    }
    let length = (u64::from(width) * 3 + 1) * rows.len() as u64;
    let bytes = if rows.end == view.size[1] { deflate.finish()? } else { deflate.flush_finish()? };
    Ok(CompressedRows { bytes, checksum, length })
}

/// Draws the layers' pixels in `area` into `band`, whose buffer is reused.
fn compose(layers: &[Capture], band: &mut Frame, area: Rect) -> io::Result<()> {
    if !layers.first().is_some_and(|back| back.fills(area)) {
        band.pixels.clear();
    }
    band.area = area;
    band.pixels.resize(area.width as usize * area.height as usize * 4, 0);
    layers.iter().try_for_each(|layer| layer.draw_on(band))
}

/// Scales `rows` rows of `band`, starting at `top`, to an image of this width and height.
fn scale(
    resizer: &mut Resizer,
    band: &Frame,
    [top, rows]: [f64; 2],
    [width, height]: [u32; 2],
) -> io::Result<Image<'static>> {
    let Rect { width: band_width, height: band_height, .. } = band.area;
    let source = ImageRef::new(band_width as u32, band_height as u32, &band.pixels, PixelType::U8x4)
        .map_err(io::Error::other)?;
    let options =
        ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear)).use_alpha(false);
    let mut scaled = Image::new(width, height, PixelType::U8x4);
    resizer
        .resize(&source, &mut scaled, &options.crop(0.0, top, band_width.into(), rows))
        .map_err(io::Error::other)?;
    Ok(scaled)
}

/// Converts pixels to PNG scanlines of red, green and blue.
///
/// Each line starts with 0, for no filter: screens are flat colour and repeated glyphs, so filters save nothing.
fn write_scanlines(pixels: &[u8], width: u32, lines: &mut Vec<u8>) {
    let row_bytes = width as usize * 4;
    let line_bytes = width as usize * 3 + 1;
    lines.resize(pixels.len() / row_bytes * line_bytes, 0);
    let rgb = |pixel: &[u8; 4]| u128::from(u32::from_be_bytes(*pixel) >> 8);
    for (row, line) in pixels.chunks_exact(row_bytes).zip(lines.chunks_exact_mut(line_bytes)) {
        // Four pixels are converted at a time, into twelve bytes.
        let (row_pixels, _) = row.as_chunks::<4>();
        let (fours, last_pixels) = row_pixels.as_chunks::<4>();
        let (twelves, last_bytes) = line[1..].as_chunks_mut::<12>();
        for ([a, b, c, d], out) in fours.iter().zip(twelves) {
            out.copy_from_slice(&(rgb(a) | rgb(b) << 24 | rgb(c) << 48 | rgb(d) << 72).to_le_bytes()[..12]);
        }
        for (pixel, out) in last_pixels.iter().zip(last_bytes.chunks_mut(3)) {
            out.copy_from_slice(&rgb(pixel).to_le_bytes()[..3]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a frame of repeatable noise.
    fn noise(area: Rect) -> Frame {
        let pixels = (0..area.width as u32 * area.height as u32 * 4)
            .map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8);
        Frame { area, pixels: pixels.collect() }
    }

    /// Returns a capture that holds a copy of a frame.
    fn capture_of(frame: &Frame) -> Capture {
        Capture::new(frame.area, Box::new(frame.pixels.clone()))
    }

    /// Decodes a PNG, verifying its checksums, and returns its greatest difference from `wanted` in any colour.
    fn max_difference(png: Vec<u8>, wanted: &[u8]) -> u8 {
        let mut decoder = png::Decoder::new(io::Cursor::new(png));
        decoder.ignore_checksums(false);
        let mut reader = decoder.read_info().unwrap();
        let mut found = vec![0; wanted.len() / 4 * 3];
        reader.next_frame(&mut found).and_then(|_| reader.finish()).unwrap();
        let wanted = wanted.chunks(4).flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]);
        found.iter().zip(wanted).map(|(found, wanted)| found.abs_diff(wanted)).max().unwrap()
    }

    #[test]
    fn bands_and_threads_leave_no_seam_at_any_scale() {
        let frame = noise(Rect::new(-7, 30, 1003, 701));
        for edge in [1500, 1003, 1002, 640, 97, 1] {
            let view = Viewport::fill(frame.area, [edge, edge]);
            let at_once = scale(&mut Resizer::new(), &frame, [0.0, 701.0], view.size).unwrap();
            assert!(
                max_difference(encode_png(&[capture_of(&frame)], view).unwrap(), at_once.buffer()) <= 1,
                "{edge}"
            );
        }
    }

    #[test]
    fn layers_show_only_within_their_clips() {
        let back = noise(Rect::new(0, 0, 200, 150));
        let front = noise(Rect::new(150, 40, 90, 70));
        let clips = [Rect::new(0, 0, 200, 60), Rect::new(0, 60, 160, 500)];
        let mut wanted = Frame::black(back.area);
        for layer in [&back, &front] {
            for clip in clips {
                wanted.paste_within(layer, clip);
            }
        }
        let png = encode_png(
            &[&back, &front].map(|layer| capture_of(layer).clipped_to(&clips)),
            Viewport::fit(back.area, None),
        );
        assert_eq!(max_difference(png.unwrap(), &wanted.pixels), 0);
    }
}
