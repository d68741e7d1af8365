//! Internal to Handrail, with no stable interface: fuzz targets for what it reads from others.
//!
//! Each target panics if an invariant is broken, and returns whether its input was accepted.

use std::time::Duration;

use handrail_contract::{Access, ActRequest, ObserveRequest, SessionRequest, ToolRequest as _, parse_chord};
use handrail_core::SessionId;
use handrail_remote::protocol::Invite;
use handrail_remote::protocol::channel::TextFrame;
use handrail_remote::protocol::chunked::{CHUNK_BYTES, CallLabel, ChunkedMessage, Reassembler};
use handrail_remote::protocol::control::{ToHub, ToLender};
use handrail_remote::protocol::request::ReceivedRequest;
use handrail_remote::protocol::response::WorkResponse;
use serde_json::{Value, from_slice};

/// A fuzz target. It returns whether its input was accepted.
pub type Target = fn(&[u8]) -> bool;

/// The targets by name. Each has a folder of that name under `seeds`.
pub const TARGETS: [(&str, Target); 5] = [
    ("messages", fuzz_messages),
    ("chunks", fuzz_chunks),
    ("invites", fuzz_invites),
    ("keys", fuzz_keys),
    ("arguments", fuzz_arguments),
];

/// Reads the input as each kind of message on the join channel.
fn fuzz_messages(input: &[u8]) -> bool {
    if let Ok(TextFrame::<ToHub>::Manifest(manifest)) = from_slice(input) {
        let mut reassembler = Reassembler::default();
        let _ = reassembler
            .begin(manifest, Duration::ZERO)
            .and_then(|()| reassembler.add(&[0; 13], Duration::ZERO));
    }
    from_slice::<TextFrame<ToHub>>(input).is_ok()
        | from_slice::<TextFrame<ToLender>>(input).is_ok()
        | ReceivedRequest::parse(input, &SessionId("s".into())).is_ok()
        | WorkResponse::parse(input).is_ok()
}

/// Damages a message's chunks as the input says, and checks that nothing but the original is reassembled.
fn fuzz_chunks(input: &[u8]) -> bool {
    let Some((size, damages)) = input.split_first() else { return false };
    let label = CallLabel { call: 1, session: SessionId("s".into()), conversation: None };
    let message = ChunkedMessage::new(
        label,
        &"json",
        (0..usize::from(*size) * CHUNK_BYTES / 64).map(|at| (at % 251) as u8).collect(),
    );
    let (manifest, chunks) = message.clone().into_chunks(Duration::ZERO);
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
            _ => {
                if let Some(byte) = chunks[at].get_mut(by) {
                    *byte ^= 1;
                }
            }
        }
    }
    let mut reassembler = Reassembler::default();
    reassembler.begin(manifest, Duration::ZERO).unwrap();
    let whole = chunks.iter().find_map(|chunk| reassembler.add(chunk, Duration::ZERO).ok()?);
    assert!(whole.as_ref().is_none_or(|whole| *whole == message));
    whole.is_some()
}

/// Reads the input as an invite, and checks that an accepted one has an HTTPS address.
fn fuzz_invites(input: &[u8]) -> bool {
    // Mutation would seldom get through the base64, so the JSON inside is tried directly too.
    let text = from_slice::<Invite>(input)
        .map_or_else(|_| String::from_utf8_lossy(input).into(), |invite| invite.to_string());
    let Ok(invite) = text.parse::<Invite>() else { return false };
    assert!(invite.hub.url.to_lowercase().starts_with("https://") && invite.hub.host().is_ok());
    true
}

/// Reads the input as a key chord, and checks the length of an accepted one.
fn fuzz_keys(input: &[u8]) -> bool {
    let Ok(chord) = parse_chord(&String::from_utf8_lossy(input)) else { return false };
    assert!((1..=8).contains(&chord.len()));
    true
}

/// Reads the input as tool arguments, and checks that an act survives a round trip and can be planned without a panic.
fn fuzz_arguments(input: &[u8]) -> bool {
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
            for length in 0..input.len() {
                target(&input[..length]);
            }
        }
    }
}
