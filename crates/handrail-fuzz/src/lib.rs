//! Internal to Handrail, with no stable interface: fuzz targets for what it reads from others.
//!
//! Each panics where something that must hold does not, and says whether its input was accepted.

use std::time::Duration;

use handrail_contract::{Access, ActRequest, ObserveRequest, SessionRequest, ToolRequest as _, parse_chord};
use handrail_core::SessionId;
use handrail_remote::protocol::Invite;
use handrail_remote::protocol::channel::Envelope;
use handrail_remote::protocol::chunked::{Assembly, CHUNK_BYTES, ChunkedMessage, Label};
use handrail_remote::protocol::messages::{Answer, Request, ToHub, ToLender};
use serde_json::{Value, from_slice};

pub type Target = fn(&[u8]) -> bool;

/// Each has a folder of that name under `seeds`.
pub const TARGETS: [(&str, Target); 5] = [
    ("messages", messages),
    ("chunks", chunks),
    ("invites", invites),
    ("keys", keys),
    ("arguments", arguments),
];

fn messages(input: &[u8]) -> bool {
    if let Ok(Envelope::<ToHub>::Manifest(manifest)) = from_slice(input) {
        let mut assembly = Assembly::default();
        let _ =
            assembly.begin(manifest, Duration::ZERO).and_then(|()| assembly.add(&[0; 13], Duration::ZERO));
    }
    from_slice::<Envelope<ToHub>>(input).is_ok()
        | from_slice::<Envelope<ToLender>>(input).is_ok()
        | from_slice::<Request>(input).is_ok()
        | from_slice::<Answer>(input).is_ok()
}

/// The input sizes a parcel and then damages its chunks. Whatever comes out must be the parcel.
fn chunks(input: &[u8]) -> bool {
    let Some((size, damages)) = input.split_first() else { return false };
    let label = Label { call: 1, session: SessionId("s".into()), conversation: None };
    let parcel = ChunkedMessage::new(
        label,
        &"json",
        (0..usize::from(*size) * CHUNK_BYTES / 64).map(|at| (at % 251) as u8).collect(),
    );
    let (manifest, chunks) = parcel.clone().into_chunks(Duration::ZERO);
    let mut chunks: Vec<_> = chunks.collect();
    for damage in damages.chunks_exact(3).take(8) {
        let (Some(at), by) = (usize::from(damage[1]).checked_rem(chunks.len()), usize::from(damage[2]))
        else {
            break;
        };
        match damage[0] % 5 {
            0 => _ = chunks.remove(at),
            1 => chunks.insert(at, chunks[at].clone()),
            2 => chunks.swap(at, 0),
            3 => chunks[at].resize(by * by, 0),
            _ => chunks[at].get_mut(by).into_iter().for_each(|byte| *byte ^= 1),
        }
    }
    let mut assembly = Assembly::default();
    assembly.begin(manifest, Duration::ZERO).unwrap();
    let whole = chunks.iter().find_map(|chunk| assembly.add(chunk, Duration::ZERO).ok()?);
    assert!(whole.as_ref().is_none_or(|whole| *whole == parcel));
    whole.is_some()
}

fn invites(input: &[u8]) -> bool {
    // Mutation would seldom get through the base64, so the JSON inside is tried directly too.
    let text = from_slice::<Invite>(input)
        .map_or_else(|_| String::from_utf8_lossy(input).into(), |invite| invite.to_string());
    let Ok(invite) = text.parse::<Invite>() else { return false };
    assert!(invite.hub.url.to_lowercase().starts_with("https://") && invite.hub.host().is_ok());
    true
}

fn keys(input: &[u8]) -> bool {
    let Ok(chord) = parse_chord(&String::from_utf8_lossy(input)) else { return false };
    assert!((1..=8).contains(&chord.len()));
    true
}

/// What is read leniently reads the same again in its strict form, and planning it does not panic.
fn arguments(input: &[u8]) -> bool {
    let Ok(given) = from_slice::<Value>(input) else { return false };
    let others = SessionRequest::from_arguments(given.clone()).is_ok()
        | ObserveRequest::from_arguments(given.clone()).is_ok();
    let Ok(request) = ActRequest::from_arguments(given) else { return others };
    assert_eq!(ActRequest::from_arguments(serde_json::to_value(&request).unwrap()).as_ref(), Ok(&request));
    let _ = handrail_core::plan::plan(&request.actions, request.timeout_ms, Access::Full, [1280, 800]);
    true
}

#[test]
fn every_seed_is_accepted_and_no_shortening_of_one_panics() {
    for (name, target) in TARGETS {
        for seed in
            std::fs::read_dir(format!("{}/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap().flatten()
        {
            let input = std::fs::read(seed.path()).unwrap();
            assert!(target(&input), "{seed:?}");
            (0..input.len()).for_each(|length| _ = target(&input[..length]));
        }
    }
}
