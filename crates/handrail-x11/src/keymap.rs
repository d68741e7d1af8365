//! Which keys give which characters in the first group, and borrowing unused keys for the rest.

use std::collections::HashMap;

use handrail_contract::Key;
use handrail_desktop::{KeyCode, Result, Stroke};
use x11rb::protocol::xkb::{
    self, ConnectionExt as _, DeviceSpec, GetMapReply, KeySymMap, KeyType, MapPart, SetMapAux, SetMapFlags,
};
use x11rb::protocol::xproto::ModMask;
use xkeysym::Keysym;

use crate::display::{Display, OrLost, reply};
use handrail_desktop::to_keysym;

/// The key type that XKB predefines for a plain and a shifted level.
const TWO_LEVEL: u8 = 1;
/// The space bar. Above it lie keys that repeat characters of the main block, and that not every program reads.
const MAIN_BLOCK_END: KeyCode = 65;
/// Scan code 0, which toolkits take for no key at all.
const NO_KEY: KeyCode = 8;

#[derive(Default)]
pub(crate) struct Keymap {
    strokes: HashMap<Keysym, Stroke>,
    pub unused: Vec<KeyCode>,
}

impl Keymap {
    pub fn load(display: &Display, keyboard: DeviceSpec) -> Result<Self> {
        let map = fetch(display, keyboard)?;
        let types = map.map.types_rtrn.unwrap_or_default();
        let keys: Vec<_> =
            (KeyCode::from(map.first_key_sym)..).zip(map.map.syms_rtrn.unwrap_or_default()).collect();
        let modifier_keys = map.map.modmap_rtrn.unwrap_or_default();
        let mask_of = |code: KeyCode| {
            modifier_keys.iter().find(|it| KeyCode::from(it.keycode) == code).map(|it| it.mods)
        };
        let shifts: Vec<(KeyCode, ModMask)> = [Keysym::Shift_L, Keysym::ISO_Level3_Shift]
            .into_iter()
            .filter_map(|shift| {
                let mut bearing = keys.iter().filter(|(_, key)| key.syms.first() == Some(&shift.raw()));
                bearing.find_map(|(code, _)| Some((*code, mask_of(*code)?)))
            })
            .collect();

        let mut keymap = Self::default();
        for (code, key) in &keys {
            if key.syms.iter().all(|sym| *sym == 0) && mask_of(*code).is_none() && *code != NO_KEY {
                keymap.unused.push(*code);
            }
            let Some(kind) = types.get(usize::from(key.kt_index[0])) else { continue };
            for (level, sym) in (0..kind.num_levels).zip(&key.syms) {
                if let Some(mut stroke) = keys_for_level(kind, level, &shifts) {
                    stroke.push(*code);
                    keymap.offer(Keysym::new(*sym), stroke);
                }
            }
        }
        Ok(keymap)
    }

    pub fn stroke(&self, key: Key) -> Option<Stroke> {
        self.strokes.get(&to_keysym(key)?).cloned()
    }

    fn offer(&mut self, sym: Keysym, stroke: Stroke) {
        let printable = sym.key_char().filter(|character| !character.is_control() && !sym.is_keypad_key());
        let sym = printable.and_then(|character| to_keysym(Key::Char(character))).unwrap_or(sym);
        let cost = |stroke: &Stroke| (stroke.last() > Some(&MAIN_BLOCK_END), stroke.len());
        if self.strokes.get(&sym).is_none_or(|known| cost(&stroke) < cost(known)) {
            self.strokes.insert(sym, stroke);
        }
    }
}

fn keys_for_level(kind: &KeyType, level: u8, shifts: &[(KeyCode, ModMask)]) -> Option<Vec<KeyCode>> {
    if level == 0 {
        return Some(Vec::new());
    }
    kind.map.iter().filter(|entry| entry.active && entry.level == level).find_map(|entry| {
        let needed = || shifts.iter().filter(|(_, mask)| entry.mods_mask.contains(*mask));
        let reached = needed().fold(ModMask::default(), |all, (_, mask)| all | *mask);
        (reached == entry.mods_mask).then(|| needed().map(|(code, _)| *code).collect())
    })
}

/// One request for all the keys: each change makes every client read the keymap again.
pub(crate) fn bind(
    display: &Display,
    keyboard: DeviceSpec,
    bindings: &[(KeyCode, Option<Key>)],
) -> Result<()> {
    let map = fetch(display, keyboard)?;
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
    let (count, total) = (keys.len() as u8, keys.iter().map(|key| key.syms.len() as u16).sum());
    let (values, flags, no_mods) =
        (SetMapAux::new().syms(keys), SetMapFlags::default(), xkb::VMod::default());
    #[rustfmt::skip]
    let request = display.x.xkb_set_map(
        keyboard, flags, map.min_key_code, map.max_key_code, 0, 0, map.first_key_sym, count, total,
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, no_mods, &values,
    );
    request.or_lost()?.check().or_lost()
}

fn fetch(display: &Display, keyboard: DeviceSpec) -> Result<GetMapReply> {
    let parts = MapPart::KEY_TYPES | MapPart::KEY_SYMS | MapPart::MODIFIER_MAP;
    let (no_parts, no_mods) = (MapPart::default(), xkb::VMod::default());
    reply(display.x.xkb_get_map(keyboard, parts, no_parts, 0, 0, 0, 0, 0, 0, 0, 0, no_mods, 0, 0, 0, 0, 0, 0))
}
