//! Tests a real hub against a lender whose responses are damaged.

use std::net::TcpStream;

use handrail_testkit::{Api, Rig, wait_until};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder};

use crate::rig;
use crate::wire::{PROTOCOL, Wire, digest_of, parcel, read_invite};

/// A change to a message's manifest or chunks.
type Damage = fn(&mut Value, &mut Vec<Vec<u8>>);

/// Connects to the hub as a lender. The error is the HTTP status of a refusal.
fn dial(hub: &Rig, invite: &str, protocol: &str) -> Result<Wire<TcpStream>, u16> {
    let secret = read_invite(invite)["secret"].as_str().unwrap().to_owned();
    let request =
        ClientRequestBuilder::new(format!("{}/join", hub.url.replace("http", "ws")).parse().unwrap());
    let request = request
        .with_sub_protocol(protocol)
        .with_header("Authorization", format!("Bearer {}", digest_of(secret.as_bytes())));
    match tungstenite::client(
        request.with_header("Handrail-Invite", secret),
        Api::new(&hub.url, "").connect(),
    ) {
        Ok((socket, _)) => Ok(Wire(socket)),
        Err(tungstenite::HandshakeError::Failure(tungstenite::Error::Http(refusal))) => {
            Err(refusal.status().as_u16())
        }
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_damaged_picture_is_an_error_and_never_a_shortened_success() {
    let hub = rig().listening(&[]);
    let (invite, mut mcp, picture) = (hub.invite("pc", &[]), hub.mcp(&[]), vec![7; 60_000]);
    assert_eq!(dial(&hub, &invite, "handrail.join.99").err(), Some(400));
    let damages: [(&str, Damage); 10] = [
        ("", |_, _| ()),
        ("corrupt", |_, chunks| chunks[1][99] ^= 1),
        ("missing", |_, chunks| _ = chunks.remove(1)),
        ("repeated", |_, chunks| chunks.insert(1, chunks[1].clone())),
        ("silent", |_, chunks| _ = chunks.pop()),
        ("late", |manifest, _| manifest["age_ms"] = 21_000.into()),
        ("wrong size", |_, chunks| chunks[1].push(0)),
        ("256 KiB", |_, chunks| chunks[1].resize(300_000, 0)),
        ("bytes in a picture", |manifest, _| manifest["attachment_bytes"] = (33 << 20).into()),
        ("another session", |manifest, _| manifest["label"]["conversation"] = "another".into()),
    ];
    for (cause, damage) in damages {
        let mut wire = dial(&hub, &invite, PROTOCOL).unwrap();
        wire.say(json!({"ask_policy": {"ask": 1, "ceiling": {"screen": null, "isolated": true}}}));
        let mut next = |pointer| {
            std::iter::from_fn(|| wire.next(|_, _| ()))
                .find(|message| message.pointer(pointer).is_some())
                .unwrap()
        };
        next("/policy");
        let call = mcp.begin("computer_session", json!({"op": "start", "machine": "pc"}));
        let label = next("/label")["label"].take();
        let summary = json!({"session": label["session"], "desktop": "isolated", "access": "full", "state": "active", "state_reason": null, "generation": 1, "cleanup": null});
        wire.say(json!({"report": {"session": label["session"], "summary": summary}}));
        let seen = json!({"id": "o_1", "width": 1, "height": 1, "settled": true, "cursor": [0, 0], "windows": [], "sha256": digest_of(&picture)});
        let (mut manifest, mut chunks) =
            parcel(&label, &json!({"reply": {"generation": 1, "observation": seen}}), &picture);
        damage(&mut manifest, &mut chunks);
        wire.send((manifest, chunks));
        let reply = mcp.finish(call);
        match cause {
            "" => assert!(reply.ok().png == picture),
            _ => assert!(reply.fails_with("machine_unavailable").naming(cause).png.is_empty()),
        }
        drop(wire);
        wait_until("the hub knows", || hub.machine("pc")["connected"] == false);
    }
    assert_eq!(hub.machine("pc")["quiescent"], false, "none of those was ever proven to have ended");
    hub.run(&["machines", "revoke", "pc"]);
    assert_eq!(dial(&hub, &invite, PROTOCOL).err(), Some(401));
}
