//! A real hub, and a fake lender whose answers are damaged.

use std::net::TcpStream;

use handrail_testkit::{HttpClient, Instance, wait_until};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder};

use crate::new_instance;
use crate::wire::{PROTOCOL, Wire, decode_invite, sha256_hex, split_into_chunks};

/// A function that damages a message's manifest or its chunks.
type Damage = fn(&mut Value, &mut Vec<Vec<u8>>);

/// Connects to the hub as a lender with this invite. If the hub refuses, the error is its HTTP status.
fn connect_as_lender(hub: &Instance, invite: &str, protocol: &str) -> Result<Wire<TcpStream>, u16> {
    let secret = decode_invite(invite)["secret"].as_str().unwrap().to_owned();
    let request =
        ClientRequestBuilder::new(format!("{}/join", hub.url.replace("http", "ws")).parse().unwrap());
    let request = request
        .with_sub_protocol(protocol)
        .with_header("Authorization", format!("Bearer {}", sha256_hex(secret.as_bytes())));
    match tungstenite::client(
        request.with_header("Handrail-Invite", secret),
        HttpClient::new(&hub.url, "").connect(),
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
    let hub = new_instance().serving_http(&[]);
    let invite = hub.invite("pc", &[]);
    let mut mcp = hub.mcp(&[]);
    let picture = vec![7; 60_000];
    assert_eq!(connect_as_lender(&hub, &invite, "handrail.join.99").err(), Some(400));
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
        let mut wire = connect_as_lender(&hub, &invite, PROTOCOL).unwrap();
        wire.send_control(json!({"ask_policy": {"ask": 1, "ceiling": {"screen": null, "isolated": true}}}));
        let mut next = |pointer| {
            std::iter::from_fn(|| wire.read_message(|_, _| ()))
                .find(|message| message.pointer(pointer).is_some())
                .unwrap()
        };
        next("/policy");
        let call = mcp.begin("computer_session", json!({"op": "start", "machine": "pc"}));
        let label = next("/label")["label"].take();
        let summary = json!({
            "session": label["session"],
            "desktop": "isolated",
            "access": "full",
            "state": "active",
            "state_reason": null,
            "generation": 1,
            "cleanup": null,
        });
        wire.send_control(json!({"report": {"session": label["session"], "summary": summary}}));
        let observed = json!({
            "id": "o_1",
            "width": 1,
            "height": 1,
            "settled": true,
            "cursor": [0, 0],
            "windows": [],
            "sha256": sha256_hex(&picture),
        });
        let (mut manifest, mut chunks) = split_into_chunks(
            &label,
            &json!({"reply": {"generation": 1, "observation": observed}}),
            &picture,
        );
        damage(&mut manifest, &mut chunks);
        wire.send_chunked((manifest, chunks));
        let reply = mcp.finish(call);
        match cause {
            "" => assert!(reply.ok().png == picture),
            _ => assert!(reply.fails_with("machine_unavailable").detail_contains(cause).png.is_empty()),
        }
        drop(wire);
        wait_until("the hub knows", || hub.machine("pc")["connected"] == false);
    }
    assert_eq!(hub.machine("pc")["quiescent"], false, "none of those was ever proven to have ended");
    hub.run(&["machines", "revoke", "pc"]);
    assert_eq!(connect_as_lender(&hub, &invite, PROTOCOL).err(), Some(401));
}
