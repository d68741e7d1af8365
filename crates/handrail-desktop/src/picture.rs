//! Pixels, from where the platform captured them to a PNG. They pass in bands, so no whole screen is ever copied.

use std::io::{self, Write as _};
use std::ops::Range;

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use zlib_rs::adler32::{adler32, adler32_combine};

use crate::{Frame, Rect, Viewport};

/// A band of the picture is made from about this many of the screen's rows, which fit in the processor's cache.
const BAND_ROWS: f64 = 96.0;
/// Fewer are not worth a thread.
const PIXELS_PER_THREAD: u32 = 200_000;
const MOST_THREADS: usize = 4;
const ZLIB_HEADER: [u8; 2] = [0x78, 0x01];

/// Captured pixels, laid out as a [`Frame`]'s.
pub trait PixelSource: Send + Sync {
    fn read_at(&self, offset: usize, pixels: &mut [u8]) -> io::Result<()>;
}

/// An area of the screen or of a window, at one moment.
pub struct Capture {
    area: Rect,
    film: Box<dyn PixelSource>,
    /// The parts that may be shown.
    clips: Vec<Rect>,
}

impl PixelSource for Vec<u8> {
    fn read_at(&self, offset: usize, pixels: &mut [u8]) -> io::Result<()> {
        io::Read::read_exact(&mut self.get(offset..).unwrap_or_default(), pixels)
    }
}

impl From<Frame> for Capture {
    fn from(frame: Frame) -> Self {
        Self::new(frame.area, Box::new(frame.pixels))
    }
}

impl Capture {
    pub fn new(area: Rect, film: Box<dyn PixelSource>) -> Self {
        Self { area, film, clips: vec![area] }
    }

    pub fn clipped_to(self, areas: &[Rect]) -> Self {
        let clips = self
            .clips
            .iter()
            .flat_map(|clip| areas.iter().filter_map(|area| area.intersection(*clip)))
            .collect();
        Self { clips, ..self }
    }

    fn fills(&self, band: Rect) -> bool {
        self.area.width == band.width && self.clips.iter().any(|clip| clip.intersection(band) == Some(band))
    }

    fn draw_on(&self, band: &mut Frame) -> io::Result<()> {
        let offset_of = |y: i32| (y - self.area.y) as usize * self.area.width as usize * 4;
        if self.fills(band.area) {
            return self.film.read_at(offset_of(band.area.y), &mut band.pixels);
        }
        let Some(Rect { y, height, .. }) = self.area.intersection(band.area) else { return Ok(()) };
        let mut rows = Frame::black(Rect { y, height, ..self.area });
        self.film.read_at(offset_of(y), &mut rows.pixels)?;
        self.clips.iter().for_each(|clip| band.paste_within(&rows, *clip));
        Ok(())
    }
}

/// `layers` go from back to front, over black.
pub fn encode_png(layers: &[Capture], view: Viewport) -> io::Result<Vec<u8>> {
    let [width, height] = view.size;
    let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) as u32;
    let rows_each = height
        .div_ceil((view.area.width as u32 * view.area.height as u32 / PIXELS_PER_THREAD).clamp(1, cores));
    let part_from = |top: u32| deflate_rows(layers, view, top..(top + rows_each).min(height));
    let parts: Vec<_> = std::thread::scope(|threads| {
        let others: Vec<_> = (rows_each..height)
            .step_by(rows_each as usize)
            .map(|top| threads.spawn(move || part_from(top)))
            .collect();
        [part_from(0)]
            .into_iter()
            .chain(others.into_iter().map(|it| it.join().expect("encoding does not panic")))
            .collect()
    });
    let (mut stream, mut checksum) = (ZLIB_HEADER.to_vec(), 1);
    for part in parts {
        let Deflated { bytes, checksum: own, length } = part?;
        stream.extend(bytes);
        checksum = adler32_combine(checksum, own, length);
    }
    stream.extend(checksum.to_be_bytes());
    let mut png = Vec::with_capacity(stream.len() + 100);
    let mut encoder = png::Encoder::new(&mut png, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_chunk(png::chunk::IDAT, &stream)?;
    Ok(png)
}

/// A run of the picture's rows. Those of all runs, end to end, are one deflate stream.
struct Deflated {
    bytes: Vec<u8>,
    checksum: u32,
    length: u64,
}

fn deflate_rows(layers: &[Capture], view: Viewport, rows: Range<u32>) -> io::Result<Deflated> {
    let (width, down) = (view.size[0], f64::from(view.area.height) / f64::from(view.size[1]));
    let (mut deflate, mut checksum) = (DeflateEncoder::new(Vec::new(), Compression::fast()), 1);
    let (mut band, mut resizer, mut lines) = (Frame::black(Rect::default()), Resizer::new(), Vec::new());
    let rows_each = (BAND_ROWS / down).ceil() as u32;
    for top in rows.clone().step_by(rows_each as usize) {
        let count = rows_each.min(rows.end - top);
        let (from, extent) = (f64::from(top) * down, f64::from(count) * down);
        let is_native = [view.area.width as u32, view.area.height as u32] == view.size;
        // The filter reaches past the band's own rows.
        let margin = if is_native { 0.0 } else { down };
        let (first, end) =
            ((from - margin).max(0.0) as i32, ((from + extent + margin).ceil() as i32).min(view.area.height));
        compose(layers, &mut band, Rect { y: view.area.y + first, height: end - first, ..view.area })?;
        if is_native {
            write_lines(&band.pixels, width, &mut lines);
        } else {
            let crop = [from - f64::from(first), extent.min(f64::from(end) - from - 1e-9)];
            write_lines(scale(&mut resizer, &band, crop, [width, count])?.buffer(), width, &mut lines);
        }
        checksum = adler32(checksum, &lines);
        deflate.write_all(&lines)?;
    }
    let length = (u64::from(width) * 3 + 1) * rows.len() as u64;
    let bytes = if rows.end == view.size[1] { deflate.finish()? } else { deflate.flush_finish()? };
    Ok(Deflated { bytes, checksum, length })
}

fn compose(layers: &[Capture], band: &mut Frame, area: Rect) -> io::Result<()> {
    if !layers.first().is_some_and(|back| back.fills(area)) {
        band.pixels.clear();
    }
    band.area = area;
    band.pixels.resize(area.width as usize * area.height as usize * 4, 0);
    layers.iter().try_for_each(|layer| layer.draw_on(band))
}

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

/// Each line starts with 0, for no filter: screens are flat colour and repeated glyphs, so filters save nothing.
fn write_lines(pixels: &[u8], width: u32, lines: &mut Vec<u8>) {
    let (row_bytes, line_bytes) = (width as usize * 4, width as usize * 3 + 1);
    lines.resize(pixels.len() / row_bytes * line_bytes, 0);
    let rgb = |pixel: &[u8; 4]| u128::from(u32::from_be_bytes(*pixel) >> 8);
    for (row, line) in pixels.chunks_exact(row_bytes).zip(lines.chunks_exact_mut(line_bytes)) {
        let ((fours, last_pixels), (twelves, last_bytes)) =
            (row.as_chunks::<4>().0.as_chunks::<4>(), line[1..].as_chunks_mut::<12>());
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

    fn noise(area: Rect) -> Frame {
        let pixels = (0..area.width as u32 * area.height as u32 * 4)
            .map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8);
        Frame { area, pixels: pixels.collect() }
    }

    fn shot(frame: &Frame) -> Capture {
        Capture::new(frame.area, Box::new(frame.pixels.clone()))
    }

    /// Checks the checksum too. Gives the greatest difference in any colour.
    fn differs_by(png: Vec<u8>, wanted: &[u8]) -> u8 {
        let mut decoder = png::Decoder::new(io::Cursor::new(png));
        decoder.ignore_checksums(false);
        let (mut reader, mut found) = (decoder.read_info().unwrap(), vec![0; wanted.len() / 4 * 3]);
        reader.next_frame(&mut found).and_then(|_| reader.finish()).unwrap();
        let wanted = wanted.chunks(4).flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]);
        found.iter().zip(wanted).map(|(found, wanted)| found.abs_diff(wanted)).max().unwrap()
    }

    #[test]
    fn bands_and_threads_leave_no_seam_at_any_scale() {
        let frame = noise(Rect::new(-7, 30, 1003, 701));
        for edge in [1003, 1002, 640, 97, 1] {
            let view = Viewport::fit(frame.area, Some(edge));
            let at_once = scale(&mut Resizer::new(), &frame, [0.0, 701.0], view.size).unwrap();
            assert!(differs_by(encode_png(&[shot(&frame)], view).unwrap(), at_once.buffer()) <= 1, "{edge}");
        }
    }

    #[test]
    fn layers_show_only_within_their_clips() {
        let (back, front) = (noise(Rect::new(0, 0, 200, 150)), noise(Rect::new(150, 40, 90, 70)));
        let clips = [Rect::new(0, 0, 200, 60), Rect::new(0, 60, 160, 500)];
        let mut wanted = Frame::black(back.area);
        [&back, &front]
            .iter()
            .for_each(|layer| clips.iter().for_each(|clip| wanted.paste_within(layer, *clip)));
        let png = encode_png(
            &[&back, &front].map(|it| shot(it).clipped_to(&clips)),
            Viewport::fit(back.area, None),
        );
        assert_eq!(differs_by(png.unwrap(), &wanted.pixels), 0);
    }
}
