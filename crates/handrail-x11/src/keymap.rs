//! Which keys type which characters in the first keyboard group, and binding unused keys to type the rest.

use std::collections::HashMap;

use handrail_contract::Key;
use handrail_desktop::{KeyCode, Result, Stroke, to_keysym};
use x11rb::protocol::xkb::{
    self, ConnectionExt as _, DeviceSpec, GetMapReply, KeySymMap, KeyType, MapPart, SetMapAux, SetMapFlags,
};
use x11rb::protocol::xproto::ModMask;
use xkeysym::Keysym;

use crate::display::{Display, OrDisplayLost, reply};

/// The key type that XKB predefines for a plain and a shifted level.
const TWO_LEVEL: u8 = 1;
/// The last key code of the main block, which is the space bar.
///
/// Above it lie keys that repeat characters of the main block, and that not every program reads.
const MAIN_BLOCK_END: KeyCode = 65;
/// Scan code 0, which toolkits take for no key at all.
const NO_KEY: KeyCode = 8;

/// The key presses that type each keysym on one keyboard.
#[derive(Default)]
pub(crate) struct Keymap {
    strokes: HashMap<Keysym, Stroke>,
    /// The key codes that type nothing and are no modifier.
    pub unused: Vec<KeyCode>,
}

impl Keymap {
    /// Reads a keyboard's keymap from the server.
    pub fn load(display: &Display, keyboard: DeviceSpec) -> Result<Self> {
        let map = fetch_map(display, keyboard)?;
        let types = map.map.types_rtrn.unwrap_or_default();
        let keys: Vec<_> =
            (KeyCode::from(map.first_key_sym)..).zip(map.map.syms_rtrn.unwrap_or_default()).collect();
        let modifier_keys = map.map.modmap_rtrn.unwrap_or_default();
        let modifier_mask = |code: KeyCode| {
            modifier_keys.iter().find(|key| KeyCode::from(key.keycode) == code).map(|key| key.mods)
        };
        let find_modifier_key = |keysym: Keysym| {
            let mut candidates = keys.iter().filter(|(_, key)| key.syms.first() == Some(&keysym.raw()));
            candidates.find_map(|(code, _)| Some((*code, modifier_mask(*code)?)))
        };
        let shift_keys: Vec<(KeyCode, ModMask)> =
            [Keysym::Shift_L, Keysym::ISO_Level3_Shift].into_iter().filter_map(find_modifier_key).collect();

        let mut keymap = Self::default();
        for (code, key) in &keys {
            if key.syms.iter().all(|sym| *sym == 0) && modifier_mask(*code).is_none() && *code != NO_KEY {
                keymap.unused.push(*code);
            }
            let Some(key_type) = types.get(usize::from(key.kt_index[0])) else { continue };
            for (level, sym) in (0..key_type.num_levels).zip(&key.syms) {
                if let Some(mut stroke) = modifiers_for_level(key_type, level, &shift_keys) {
                    stroke.push(*code);
                    keymap.add_stroke(Keysym::new(*sym), stroke);
                }
            }
        }
        Ok(keymap)
    }

    /// Returns the keys to press for `key`, or `None` if the keymap lacks it.
    pub fn stroke(&self, key: Key) -> Option<Stroke> {
        self.strokes.get(&to_keysym(key)?).cloned()
    }

    /// Records a way to type `sym`, unless a better one is known. The main block is preferred, and then fewer keys.
    fn add_stroke(&mut self, sym: Keysym, stroke: Stroke) {
        // A character may have several keysyms, and is filed under the one that `stroke` looks for.
        let sym = match sym.key_char() {
            Some(character) if !character.is_control() && !sym.is_keypad_key() => {
                to_keysym(Key::Char(character)).unwrap_or(sym)
            }
            _ => sym,
        };
        let cost = |stroke: &Stroke| (stroke.last() > Some(&MAIN_BLOCK_END), stroke.len());
        if self.strokes.get(&sym).is_none_or(|known| cost(&stroke) < cost(known)) {
            self.strokes.insert(sym, stroke);
        }
    }
}

/// Returns which of `shift_keys` to hold to reach a key's `level`, or `None` if they cannot reach it.
fn modifiers_for_level(
    key_type: &KeyType,
    level: u8,
    shift_keys: &[(KeyCode, ModMask)],
) -> Option<Vec<KeyCode>> {
    if level == 0 {
        return Some(Vec::new());
    }
    for entry in key_type.map.iter().filter(|entry| entry.active && entry.level == level) {
        let needed = shift_keys.iter().filter(|(_, mask)| entry.mods_mask.contains(*mask));
        let reached = needed.clone().fold(ModMask::default(), |all, (_, mask)| all | *mask);
        if reached == entry.mods_mask {
            return Some(needed.map(|(code, _)| *code).collect());
        }
    }
    None
}

/// Makes each key code type the given key, or nothing for `None`.
///
/// All of them go in one request, because each change makes every client read the keymap again.
pub(crate) fn bind(
    display: &Display,
    keyboard: DeviceSpec,
    bindings: &[(KeyCode, Option<Key>)],
) -> Result<()> {
    let map = fetch_map(display, keyboard)?;
    let mut keys = map.map.syms_rtrn.unwrap_or_default();
    for (code, key) in (KeyCode::from(map.first_key_sym)..).zip(&mut keys) {
        let Some((_, meaning)) = bindings.iter().find(|(bound, _)| *bound == code) else { continue };
        *key = match meaning.and_then(to_keysym) {
            // With one level only, clients would take a capital for its small letter.
            Some(sym) => KeySymMap {
                kt_index: [TWO_LEVEL, 0, 0, 0],
                group_info: 1,
                width: 2,
                syms: vec![sym.raw(); 2],
            },
            None => KeySymMap { kt_index: [0; 4], group_info: 0, width: 0, syms: Vec::new() },
        };
    }
    let count = keys.len() as u8;
    let total = keys.iter().map(|key| key.syms.len() as u16).sum();
    let values = SetMapAux::new().syms(keys);
    let flags = SetMapFlags::default();
    let no_mods = xkb::VMod::default();
    #[rustfmt::skip]
    let request = display.conn.xkb_set_map(
        keyboard, flags, map.min_key_code, map.max_key_code, 0, 0, map.first_key_sym, count, total,
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, no_mods, &values,
    );
    request.or_display_lost()?.check().or_display_lost()
}

/// Reads a keyboard's key types, keysyms and modifier keys from the server.
fn fetch_map(display: &Display, keyboard: DeviceSpec) -> Result<GetMapReply> {
    let parts = MapPart::KEY_TYPES | MapPart::KEY_SYMS | MapPart::MODIFIER_MAP;
    let no_parts = MapPart::default();
    let no_mods = xkb::VMod::default();
    reply(
        display
            .conn
            .xkb_get_map(keyboard, parts, no_parts, 0, 0, 0, 0, 0, 0, 0, 0, no_mods, 0, 0, 0, 0, 0, 0),
    )
}
