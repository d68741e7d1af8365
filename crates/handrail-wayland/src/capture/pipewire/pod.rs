//! Builds and reads PipeWire's stream parameters, in its binary "POD" format.
//!
//! Its headers do this in inline functions, which a library that is loaded at run time lacks. A value is its size, its
//! type and its 32-bit words, padded to eight bytes. An object's words are its type, its id and its properties.

use super::bindings::*;
use crate::capture::raster::PixelFormat;

/// The video formats that Handrail accepts, with the preferred one first.
const FORMATS: [(spa_video_format, PixelFormat); 4] = [
    (SPA_VIDEO_FORMAT_BGRx, PixelFormat::BGRX),
    (SPA_VIDEO_FORMAT_BGRA, PixelFormat::BGRX),
    (SPA_VIDEO_FORMAT_RGBx, PixelFormat::RGBX),
    (SPA_VIDEO_FORMAT_RGBA, PixelFormat::RGBX),
];

/// An encoded parameter. The `u64`s give it the alignment that PipeWire requires.
pub(super) type Pod = Vec<u64>;

/// Encodes a value of type `kind`.
fn encode_value(kind: u32, words: &[u32]) -> Vec<u32> {
    let padding = &[0][..words.len() % 2];
    [&[words.len() as u32 * 4, kind], words, padding].concat()
}

/// Encodes a choice among one-word values of type `kind`, of which the first is preferred.
fn encode_choice(choice: spa_choice_type, kind: u32, words: &[u32]) -> Vec<u32> {
    encode_value(SPA_TYPE_Choice, &[&[choice, 0, 4, kind], words].concat())
}

/// Encodes an object from its properties, each of which is a key and an encoded value.
fn encode_object(kind: u32, parameter: spa_param_type, properties: &[(u32, Vec<u32>)]) -> Pod {
    let properties = properties.iter().flat_map(|(key, value)| [&[*key, 0], &value[..]].concat());
    let body: Vec<u32> = [kind, parameter].into_iter().chain(properties).collect();
    let bytes: Vec<u8> =
        encode_value(SPA_TYPE_Object, &body).into_iter().flat_map(u32::to_ne_bytes).collect();
    bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect()
}

/// Builds the parameter that asks for raw video of any size. It names no modifier, so the memory can be mapped.
pub(super) fn format_request() -> Pod {
    let formats = [&[FORMATS[0].0][..], &FORMATS.map(|(format, _)| format)].concat();
    let properties = [
        (SPA_FORMAT_mediaType, encode_value(SPA_TYPE_Id, &[SPA_MEDIA_TYPE_video])),
        (SPA_FORMAT_mediaSubtype, encode_value(SPA_TYPE_Id, &[SPA_MEDIA_SUBTYPE_raw])),
        (SPA_FORMAT_VIDEO_format, encode_choice(SPA_CHOICE_Enum, SPA_TYPE_Id, &formats)),
    ];
    encode_object(SPA_TYPE_OBJECT_Format, SPA_PARAM_EnumFormat, &properties)
}

/// Builds the parameter that asks for buffers in plain memory or in a memfd.
pub(super) fn buffer_request() -> Pod {
    let types = encode_choice(SPA_CHOICE_Flags, SPA_TYPE_Int, &[1 << SPA_DATA_MemPtr | 1 << SPA_DATA_MemFd]);
    encode_object(SPA_TYPE_OBJECT_ParamBuffers, SPA_PARAM_Buffers, &[(SPA_PARAM_BUFFERS_dataType, types)])
}

/// Builds the parameter that asks for the cursor's position. The compositor decides how much room its image takes.
pub(super) fn cursor_request() -> Pod {
    let preferred_min_max = [1 << 15, size_of::<spa_meta_cursor>() as u32, 1 << 23];
    let properties = [
        (SPA_PARAM_META_type, encode_value(SPA_TYPE_Id, &[SPA_META_Cursor])),
        (SPA_PARAM_META_size, encode_choice(SPA_CHOICE_Range, SPA_TYPE_Int, &preferred_min_max)),
    ];
    encode_object(SPA_TYPE_OBJECT_ParamMeta, SPA_PARAM_Meta, &properties)
}

/// Reads the pixel format, the width and the height from the words of a format object.
pub(super) fn parse_format(object: &[u32]) -> Option<(PixelFormat, [usize; 2])> {
    let id = *find_property(object, SPA_FORMAT_VIDEO_format)?.first()?;
    let [width, height] = *find_property(object, SPA_FORMAT_VIDEO_size)?.first_chunk()?;
    let (_, format) = FORMATS.into_iter().find(|(known, _)| *known == id)?;
    Some((format, [width as usize, height as usize]))
}

/// Returns an object's words from the value of one property onwards.
fn find_property(object: &[u32], wanted_key: u32) -> Option<&[u32]> {
    let mut rest = object.get(2..)?;
    loop {
        let (&[key, _flags, size, kind], value) = rest.split_first_chunk()?;
        if key == wanted_key {
            // A choice that has been settled still has its four-word header.
            return value.get(if kind == SPA_TYPE_Choice { 4 } else { 0 }..);
        }
        rest = value.get(size.div_ceil(8) as usize * 2..)?;
    }
}
