//! A real lender, and a fake hub that sends what it likes.

use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use handrail_testkit::person::Colour;
use handrail_testkit::{Instance, Lender, TIMEOUT, X11Desktop};
use rcgen::PublicKeyData as _;
use serde_json::{Value, json};
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned};
use tokio_tungstenite::tungstenite::handshake::server::Response;

use crate::wire::{PROTOCOL, Wire, encode_invite, sha256_hex, split_into_chunks};
use crate::{new_instance, typing};

/// The hub's end of the join channel, over TLS.
type Channel = Wire<StreamOwned<ServerConnection, TcpStream>>;

const SESSION: &str = "s_00000000000000000000000000000001";

/// A fake hub with a real lender joined to it.
struct FakeHub {
    wire: Channel,
    /// Its answer to each request for the policy, or `null` for none. The request's number is added unless it has one.
    policy: Value,
    calls: u64,
    listener: TcpListener,
    tls: Arc<ServerConfig>,
    _join: Lender,
    pc: Instance,
}

/// Returns a policy that allows everything.
fn full_policy() -> Value {
    json!({"level": {"screen": "full", "isolated": true}})
}

/// Accepts the lender's next connection, and makes the TLS and WebSocket handshakes.
#[allow(clippy::result_large_err, reason = "the library's callback")]
fn accept(listener: &TcpListener, tls: &Arc<ServerConfig>) -> Channel {
    let stream = listener.accept().unwrap().0;
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    let agree = |_: &_, mut response: Response| {
        response.headers_mut().insert("sec-websocket-protocol", PROTOCOL.parse().unwrap());
        Ok(response)
    };
    let stream = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream);
    Wire(tokio_tungstenite::tungstenite::accept_hdr(stream, agree).unwrap())
}

/// Answers the message with this policy if it is a request for the policy, unless the policy is `null`.
fn answer_policy_request(wire: &mut Channel, policy: &Value, message: &Value) {
    let Some(number) = message.pointer("/ask_policy/ask") else { return };
    if policy.is_null() {
        return;
    }
    let mut policy = policy.clone();
    if policy.get("ask").is_none() {
        policy["ask"] = number.clone();
    }
    wire.send_control(json!({"policy": policy}));
}

impl FakeHub {
    /// Listens, starts a real lender with these flags as its ceiling, and accepts its connection.
    #[allow(deprecated, reason = "as the product")]
    fn with_lender(desktop: Option<&X11Desktop>, ceiling: &[&str], policy: Value) -> Self {
        let identity = rcgen::generate_simple_self_signed([]).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        // Small, so that a large message is still on its way when the test wants it to be.
        rustix::net::sockopt::set_socket_recv_buffer_size(&listener, 16 << 10).unwrap();
        let fingerprint = sha256_hex(&identity.signing_key.subject_public_key_info());
        let invite = encode_invite(
            &json!({"url": format!("https://{}", listener.local_addr().unwrap()), "fingerprint": fingerprint, "secret": "s"}),
        );
        let tls = ServerConfig::builder_with_provider(
            tokio_rustls::rustls::crypto::ring::default_provider().into(),
        );
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = Arc::new(
            tls.with_single_cert(vec![identity.cert.der().clone()], identity.signing_key.into()).unwrap(),
        );
        let pc = new_instance();
        let mut command = pc.command(&[&["join", &invite, "--supervised"], ceiling].concat());
        command.envs(desktop.iter().flat_map(|desktop| desktop.environment()));
        let _join = Lender::spawn(command);
        Self { wire: accept(&listener, &tls), policy, calls: 0, listener, tls, _join, pc }
    }

    /// Reads until a message has this JSON pointer, and returns it. Returns `None` if the lender disconnects first.
    fn wait_for(&mut self, pointer: &str) -> Option<Value> {
        loop {
            let received = self
                .wire
                .read_message(|wire, received| answer_policy_request(wire, &self.policy, received))?;
            answer_policy_request(&mut self.wire, &self.policy, &received);
            if received.pointer(pointer).is_some() {
                return Some(received);
            }
        }
    }

    /// Waits for the lender to ask for a fresh policy, and then sends it a call.
    fn send_call(&mut self, work: Value, has_picture: &Value) {
        self.wait_for("/ask_policy");
        self.calls += 1;
        let caller =
            json!({"principal": "local", "origin": "command_line", "conversation": null, "turn": null});
        let label = json!({"call": self.calls, "session": SESSION, "conversation": null});
        self.wire.send_chunked(split_into_chunks(
            &label,
            &json!({"caller": caller, "has_picture": has_picture, "work": work}),
            b"",
        ));
    }

    /// Sends a call, and returns the lender's reply.
    fn call(&mut self, work: Value) -> Value {
        self.send_call(work, &Value::Null);
        self.wait_for("/json").expect("the lender answers")["json"]["reply"].take()
    }

    /// Asserts that the lender disconnects without a reply, and accepts its next connection.
    fn assert_lender_disconnects(&mut self) {
        assert_eq!(self.wait_for("/json"), None);
        self.wire = accept(&self.listener, &self.tls);
    }
}

#[test]
fn stale_or_malformed_policy_and_unknown_commands_get_nothing() {
    let desktop = X11Desktop::start();
    let mut hub = FakeHub::with_lender(Some(&desktop), &["--screen", "full", "--isolated"], Value::Null);
    for policy in [Value::Null, json!({"ask": 1_000, "level": full_policy()["level"]})] {
        hub.policy = policy;
        assert_eq!(hub.call(json!({"start": {"desktop": "attached"}}))["reason"], "policy_stale");
    }
    // Five asks later, the first is more than two seconds old.
    hub.policy = json!({"ask": 1_000, "level": full_policy()["level"]});
    let old = hub.wait_for("/ask_policy").unwrap()["ask_policy"]["ask"].take();
    for _ in 0..5 {
        hub.wait_for("/ask_policy");
    }
    hub.policy["ask"] = old;
    assert_eq!(hub.call(json!({"start": {}}))["reason"], "policy_stale");

    for policy in [
        json!({"level": {"screen": "root", "isolated": true}}),
        json!({"level": full_policy()["level"], "consent": true}),
    ] {
        hub.policy = policy;
        hub.assert_lender_disconnects();
    }
    hub.policy = full_policy();
    for message in [json!({"consent": {"session": SESSION}}), json!({"shell": "touch owned"})] {
        hub.wire.send_control(message);
        hub.assert_lender_disconnects();
    }
    assert_eq!(hub.call(json!({"export": "a"}))["reason"], "unsupported_operation");
    hub.send_call(json!({"read_file": "a"}), &Value::Null);
    hub.assert_lender_disconnects();
    assert_eq!(hub.pc.json(&["status"])["sessions"], json!([]));
    assert_eq!(desktop.person().find_button(Colour::Red), None);
}

#[test]
fn a_hub_gets_no_more_than_the_ceiling_no_consent_and_none_of_the_owner_s_sessions() {
    let mut desktop = X11Desktop::start();
    let mut probe = desktop.open_probe();
    let mut hub = FakeHub::with_lender(Some(&desktop), &["--screen", "semantic"], full_policy());
    for (start, reason) in [
        (json!({"desktop": "attached", "access": "full"}), "access_denied"),
        (json!({"app": "mousepad"}), "access_denied"),
        (json!({"desktop": "attached", "consent": true}), "invalid_request"),
    ] {
        assert_eq!(hub.call(json!({"start": start}))["reason"], reason);
    }
    hub.send_call(json!({"start": {"desktop": "attached"}}), &Value::Null);
    hub.wait_for("/report/summary/state");
    hub.wire.send_control(json!({"resume": {"call": 90, "session": SESSION}}));
    let unseen = hub.call(json!({"observe": {}}));
    assert_eq!(unseen["reason"], "consent_required");
    assert_eq!(unseen.get("observation"), None);

    let observed = std::thread::scope(|scope| {
        scope.spawn(|| {
            desktop.person().click_button(Colour::Green);
            desktop.person().click_button(Colour::Green);
        });
        hub.wait_for("/json").unwrap()["json"]["reply"].take()
    });
    assert_eq!(observed["access"], "semantic");
    assert_eq!(
        hub.call(json!({"act": {"observation": observed["observation"]["id"], "actions": typing("x")}}))["reason"],
        "access_denied"
    );
    probe.assert_got_no_input();

    let own = hub.pc.json(&["start"])["session"].take();
    hub.wire.send_control(json!({"end": {"call": 91, "session": own, "reason": "user_stopped"}}));
    hub.wait_for("/done/call");
    assert_eq!(hub.pc.session_status(own.as_str().unwrap())["state"], "active");
}

#[test]
fn an_unchanged_picture_is_not_sent_again_and_a_stop_takes_back_what_is_in_transit() {
    let mut hub = FakeHub::with_lender(None, &["--isolated"], full_policy());
    let observed = hub.call(json!({"start": {}}));
    hub.send_call(json!({"observe": {}}), &observed["observation"]["sha256"]);
    let again = hub.wait_for("/json").unwrap();
    assert_eq!(again["attachment"], 0);
    assert_eq!(again["json"]["reply"]["observation"]["sha256"], observed["observation"]["sha256"]);

    let fill = "sh -c 'head -c 1000000 /dev/urandom > noise; mousepad'";
    hub.call(json!({"act": {"observation": observed["observation"]["id"], "actions": [{"action": "launch", "app": fill}], "image": false}}));
    hub.call(json!({"open_file": "noise"}));
    hub.send_call(json!({"read_file": hub.calls}), &Value::Null);
    while hub.wire.read_frame().unwrap().get("parcel").is_none() {}
    hub.wire.send_control(json!({"end": {"call": 90, "session": SESSION, "reason": "user_stopped"}}));
    hub.pc.wait_for_state(SESSION, "closed");
    let before_it_gave_up: Vec<_> =
        std::iter::from_fn(|| hub.wire.read_frame()).take_while(|frame| frame != "abandon").collect();
    assert!(
        before_it_gave_up.iter().filter(|frame| frame.get("chunk").is_some()).count() < 30,
        "of 62 chunks"
    );
    let instead = hub.wait_for("/json").unwrap();
    assert_eq!(instead["attachment"], 0);
    assert_eq!(instead["json"]["reply"]["reason"], "user_stopped");
}
