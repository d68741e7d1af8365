//! Tests a real lender against a hub that breaks the protocol.

use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use handrail_testkit::person::Colour;
use handrail_testkit::{Desk, Lender, PATIENCE, Rig};
use rcgen::PublicKeyData as _;
use serde_json::{Value, json};
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned};
use tokio_tungstenite::tungstenite::handshake::server::Response;

use crate::wire::{PROTOCOL, Wire, digest_of, parcel, write_invite};
use crate::{rig, typing};

type Channel = Wire<StreamOwned<ServerConnection, TcpStream>>;

const SESSION: &str = "s_00000000000000000000000000000001";

/// A hub that sends whatever the test chooses, with the real lender that has joined it.
struct FalseHub {
    wire: Channel,
    /// What it answers to an ask, whose number it adds unless there is one. `null` for no answer.
    policy: Value,
    calls: u64,
    listener: TcpListener,
    tls: Arc<ServerConfig>,
    _join: Lender,
    pc: Rig,
}

/// Returns a policy that allows everything.
fn everything() -> Value {
    json!({"level": {"screen": "full", "isolated": true}})
}

/// Accepts the lender's next connection.
#[allow(clippy::result_large_err, reason = "the library's callback")]
fn accept(listener: &TcpListener, tls: &Arc<ServerConfig>) -> Channel {
    let stream = listener.accept().unwrap().0;
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let agree = |_: &_, mut response: Response| {
        response.headers_mut().insert("sec-websocket-protocol", PROTOCOL.parse().unwrap());
        Ok(response)
    };
    let stream = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream);
    Wire(tokio_tungstenite::tungstenite::accept_hdr(stream, agree).unwrap())
}

/// Answers a request for policy, and returns whether it did.
fn answer_ask(wire: &mut Channel, policy: &Value, received: &Value) -> bool {
    let Some(ask) = received.pointer("/ask_policy/ask").filter(|_| !policy.is_null()) else { return false };
    let mut policy = policy.clone();
    policy["ask"] = policy.get("ask").unwrap_or(ask).clone();
    wire.say(json!({"policy": policy}));
    true
}

impl FalseHub {
    /// Starts a lender with these flags for its ceiling, and accepts its connection.
    #[allow(deprecated, reason = "as the product")]
    fn joined_by(desk: Option<&Desk>, ceiling: &[&str], policy: Value) -> Self {
        let (identity, listener) =
            (rcgen::generate_simple_self_signed([]).unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        // Small, so that a large parcel is still on its way when the test wants it to be.
        rustix::net::sockopt::set_socket_recv_buffer_size(&listener, 16 << 10).unwrap();
        let fingerprint = digest_of(&identity.signing_key.subject_public_key_info());
        let invite = write_invite(
            &json!({"url": format!("https://{}", listener.local_addr().unwrap()), "fingerprint": fingerprint, "secret": "s"}),
        );
        let tls = ServerConfig::builder_with_provider(
            tokio_rustls::rustls::crypto::ring::default_provider().into(),
        );
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = Arc::new(
            tls.with_single_cert(vec![identity.cert.der().clone()], identity.signing_key.into()).unwrap(),
        );
        let pc = rig();
        let mut command = pc.command(&[&["join", &invite, "--supervised"], ceiling].concat());
        command.envs(desk.iter().flat_map(|desk| desk.login()));
        let _join = Lender::spawn(command);
        Self { wire: accept(&listener, &tls), policy, calls: 0, listener, tls, _join, pc }
    }

    /// Returns the next message that has this JSON pointer, or `None` if the lender hangs up first.
    fn wait_for(&mut self, pointer: &str) -> Option<Value> {
        loop {
            let received = self.wire.next(|wire, received| _ = answer_ask(wire, &self.policy, received))?;
            answer_ask(&mut self.wire, &self.policy, &received);
            if received.pointer(pointer).is_some() {
                return Some(received);
            }
        }
    }

    /// Sends a request, just after answering a request for policy.
    fn send(&mut self, work: Value, has_picture: &Value) {
        self.wait_for("/ask_policy");
        self.calls += 1;
        let caller =
            json!({"principal": "local", "origin": "command_line", "conversation": null, "turn": null});
        let label = json!({"call": self.calls, "session": SESSION, "conversation": null});
        self.wire.send(parcel(
            &label,
            &json!({"caller": caller, "has_picture": has_picture, "work": work}),
            b"",
        ));
    }

    /// Sends a request, and returns the lender's reply.
    fn ask(&mut self, work: Value) -> Value {
        self.send(work, &Value::Null);
        self.wait_for("/json").expect("the lender answers")["json"]["reply"].take()
    }

    /// Checks that the lender disconnects without a response, and accepts its next connection.
    fn assert_hung_up_on(&mut self) {
        assert_eq!(self.wait_for("/json"), None);
        self.wire = accept(&self.listener, &self.tls);
    }
}

#[test]
fn stale_or_malformed_policy_and_unknown_commands_get_nothing() {
    let desk = Desk::start();
    let mut hub = FalseHub::joined_by(Some(&desk), &["--screen", "full", "--isolated"], Value::Null);
    for policy in [Value::Null, json!({"ask": 1_000, "level": everything()["level"]})] {
        hub.policy = policy;
        assert_eq!(hub.ask(json!({"start": {"desktop": "attached"}}))["reason"], "policy_stale");
    }
    // Five asks later, the first is more than two seconds old.
    hub.policy = json!({"ask": 1_000, "level": everything()["level"]});
    let old = hub.wait_for("/ask_policy").unwrap()["ask_policy"]["ask"].take();
    (0..5).for_each(|_| _ = hub.wait_for("/ask_policy"));
    hub.policy["ask"] = old;
    assert_eq!(hub.ask(json!({"start": {}}))["reason"], "policy_stale");

    for policy in [
        json!({"level": {"screen": "root", "isolated": true}}),
        json!({"level": everything()["level"], "consent": true}),
    ] {
        hub.policy = policy;
        hub.assert_hung_up_on();
    }
    hub.policy = everything();
    for message in [json!({"consent": {"session": SESSION}}), json!({"shell": "touch owned"})] {
        hub.wire.say(message);
        hub.assert_hung_up_on();
    }
    assert_eq!(hub.ask(json!({"export": "a"}))["reason"], "unsupported_operation");
    hub.send(json!({"read_file": "a"}), &Value::Null);
    hub.assert_hung_up_on();
    assert_eq!(
        json!([hub.pc.json(&["status"])["sessions"], desk.person().look_for(Colour::Red)]),
        json!([[], null])
    );
}

#[test]
fn a_hub_gets_no_more_than_the_ceiling_no_consent_and_none_of_the_owner_s_sessions() {
    let mut desk = Desk::start();
    let mut probe = desk.open_probe();
    let mut hub = FalseHub::joined_by(Some(&desk), &["--screen", "semantic"], everything());
    for (start, reason) in [
        (json!({"desktop": "attached", "access": "full"}), "access_denied"),
        (json!({"app": "mousepad"}), "access_denied"),
        (json!({"desktop": "attached", "consent": true}), "invalid_request"),
    ] {
        assert_eq!(hub.ask(json!({"start": start}))["reason"], reason);
    }
    hub.send(json!({"start": {"desktop": "attached"}}), &Value::Null);
    hub.wait_for("/report/summary/state");
    hub.wire.say(json!({"resume": {"call": 90, "session": SESSION}}));
    let unseen = hub.ask(json!({"observe": {}}));
    assert_eq!(json!([unseen["reason"], unseen.get("observation")]), json!(["consent_required", null]));

    let seen = std::thread::scope(|scope| {
        scope.spawn(|| (0..2).for_each(|_| desk.person().choose(Colour::Green)));
        hub.wait_for("/json").unwrap()["json"]["reply"].take()
    });
    assert_eq!(seen["access"], "semantic");
    assert_eq!(
        hub.ask(json!({"act": {"observation": seen["observation"]["id"], "actions": typing("x")}}))["reason"],
        "access_denied"
    );
    probe.assert_got_no_input();

    let own = hub.pc.json(&["start"])["session"].take();
    hub.wire.say(json!({"end": {"call": 91, "session": own, "reason": "user_stopped"}}));
    hub.wait_for("/done/call");
    assert_eq!(hub.pc.status_of(own.as_str().unwrap())["state"], "active");
}

#[test]
fn an_unchanged_picture_is_not_sent_again_and_a_stop_takes_back_what_is_in_transit() {
    let mut hub = FalseHub::joined_by(None, &["--isolated"], everything());
    let seen = hub.ask(json!({"start": {}}));
    hub.send(json!({"observe": {}}), &seen["observation"]["sha256"]);
    let again = hub.wait_for("/json").unwrap();
    assert_eq!(
        json!([again["attachment"], again["json"]["reply"]["observation"]["sha256"]]),
        json!([0, seen["observation"]["sha256"]])
    );

    let fill = "sh -c 'head -c 1000000 /dev/urandom > noise; mousepad'";
    hub.ask(json!({"act": {"observation": seen["observation"]["id"], "actions": [{"action": "launch", "app": fill}], "image": false}}));
    hub.ask(json!({"open_file": "noise"}));
    hub.send(json!({"read_file": hub.calls}), &Value::Null);
    while hub.wire.frame().unwrap().get("parcel").is_none() {}
    hub.wire.say(json!({"end": {"call": 90, "session": SESSION, "reason": "user_stopped"}}));
    hub.pc.wait_for_state(SESSION, "closed");
    let before_it_gave_up: Vec<_> =
        std::iter::from_fn(|| hub.wire.frame()).take_while(|frame| frame != "abandon").collect();
    assert!(
        before_it_gave_up.iter().filter(|frame| frame.get("chunk").is_some()).count() < 30,
        "of 62 chunks"
    );
    let instead = hub.wait_for("/json").unwrap();
    assert_eq!(
        json!([instead["attachment"], instead["json"]["reply"]["reason"]]),
        json!([0, "user_stopped"])
    );
}
