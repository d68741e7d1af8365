//! PipeWire's parameters. Its headers build and read them in inline functions, which a library loaded at run time lacks.
//!
//! A value is its size, its type and its words, padded to eight bytes. An object's words are its properties.

use super::raster::Packing;

const ID: u32 = 3;
const INT: u32 = 4;
const OBJECT: u32 = 15;
const CHOICE: u32 = 19;

const FORMAT_OBJECT: u32 = 0x4_0003;
const VIDEO_FORMAT: u32 = 0x2_0001;
const VIDEO_SIZE: u32 = 0x2_0003;
const PACKINGS: [(u32, Packing); 4] =
    [(8, Packing::BGRX), (12, Packing::BGRX), (7, Packing::RGBX), (11, Packing::RGBX)];

/// The parameter that holds the format agreed on.
pub(super) const FORMAT: u32 = 4;
pub(super) const CURSOR_META: u32 = 5;

/// Aligned as PipeWire wants it.
pub(super) type Pod = Vec<u64>;

fn value(kind: u32, words: &[u32]) -> Vec<u32> {
    [&[words.len() as u32 * 4, kind], words, &[0][..words.len() % 2]].concat()
}

/// The first of `words` is the one preferred.
fn choice(how: u32, kind: u32, words: &[u32]) -> Vec<u32> {
    value(CHOICE, &[&[how, 0, 4, kind], words].concat())
}

fn object(kind: u32, parameter: u32, properties: &[(u32, Vec<u32>)]) -> Pod {
    let properties = properties.iter().flat_map(|(key, value)| [&[*key, 0], &value[..]].concat());
    let words = value(OBJECT, &[kind, parameter].into_iter().chain(properties).collect::<Vec<_>>());
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_ne_bytes).collect();
    bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect()
}

/// Raw video of any size. With no modifier named, it comes in memory that can be mapped.
pub(super) fn wanted_formats() -> Pod {
    let (enum_format, one_of, media_type, video, media_subtype, raw) = (3, 3, 1, 2, 2, 1);
    let formats = choice(one_of, ID, &[&[PACKINGS[0].0][..], &PACKINGS.map(|(format, _)| format)].concat());
    let properties =
        [(media_type, value(ID, &[video])), (media_subtype, value(ID, &[raw])), (VIDEO_FORMAT, formats)];
    object(FORMAT_OBJECT, enum_format, &properties)
}

pub(super) fn wanted_buffers() -> Pod {
    let (buffers_object, buffers, data_type, flags, pointer_or_memfd) = (0x4_0004, 5, 6, 4, 1 << 1 | 1 << 2);
    object(buffers_object, buffers, &[(data_type, choice(flags, INT, &[pointer_or_memfd]))])
}

/// The compositor decides how much room the cursor's picture takes.
pub(super) fn wanted_cursor() -> Pod {
    let (meta_object, meta, meta_type, meta_size, range) = (0x4_0005, 6, 1, 2, 1);
    let sizes = choice(range, INT, &[1 << 15, 28, 1 << 23]);
    object(meta_object, meta, &[(meta_type, value(ID, &[CURSOR_META])), (meta_size, sizes)])
}

/// From the words of a format object, after its size and type.
pub(super) fn read_format(words: &[u32]) -> Option<(Packing, [usize; 2])> {
    let property = |wanted: u32| {
        let mut rest = words.get(2..)?;
        loop {
            let &[key, _, size, kind] = rest.first_chunk()?;
            let own = rest.get(4..)?;
            if key == wanted {
                // A settled choice still has its head.
                return own.get(if kind == CHOICE { 4 } else { 0 }..);
            }
            rest = own.get(size.div_ceil(8) as usize * 2..)?;
        }
    };
    let (format, size) = (*property(VIDEO_FORMAT)?.first()?, *property(VIDEO_SIZE)?.first_chunk::<2>()?);
    Some((PACKINGS.iter().find(|(known, _)| *known == format)?.1, size.map(|it| it as usize)))
}
