//! The console, in a real browser.

use handrail_testkit::processes::Signal;
use handrail_testkit::{Browser, HttpAgent, Instance, Probe, QuarantinedSession, wait_until};
use serde_json::json;

use crate::new_instance;

/// A JavaScript expression that is true while the live picture shows.
const FRAME_SHOWS: &str = "document.querySelector('canvas')?.checkVisibility()";
const ENTER: &str = "\u{e007}";
const TAB: &str = "\u{e004}";

/// A script that records the page's requests. While `lose` is set, a mutation runs and its reply is lost.
const RECORDER: &str = "const real = fetch; window.asked = []; window.fetch = async (path, request) => {
    asked.push({ path, ...request });
    const response = await real(path, request);
    if (window.lose && request.method === 'POST') throw new TypeError('lost');
    return response;
}";

/// Opens the instance's console in a new browser, signed in and with [`RECORDER`] running.
fn open_console(instance: &Instance) -> Browser {
    let browser = Browser::start();
    browser.devtools("Page.addScriptToEvaluateOnNewDocument", json!({"source": RECORDER}));
    browser.open(instance.run(&["console"]).stdout.trim());
    browser.wait_for("Agents are allowed");
    browser
}

/// Starts an HTTP session with the probe open, and opens that session's page of the console.
fn open_console_on_probe() -> (Instance, HttpAgent, Probe, Browser) {
    let instance = new_instance().serving_http(&[]);
    let (agent, probe) = instance.http_agent_with_probe(&instance.http_client("billing-bot", &["agent"]));
    let browser = open_console(&instance);
    browser.click("billing-bot");
    (instance, agent, probe, browser)
}

/// Returns how many requests the page has sent to paths that contain `route`.
fn count_requests(browser: &Browser, route: &str) -> u64 {
    browser.run(&format!("return asked.filter((it) => it.path.includes({route:?})).length")).as_u64().unwrap()
}

/// Waits until the page has asked for the status twice more, and so has had a fresh answer.
fn wait_for_next_status(browser: &Browser) {
    browser.wait_for_script(&format!(
        "asked.filter((it) => it.path === '/api/computer').length > {} + 1",
        browser.run("return asked.filter((it) => it.path === '/api/computer').length")
    ));
}

/// Makes the browser prefer the dark colour scheme.
fn use_dark_scheme(browser: &Browser) {
    browser.devtools(
        "Emulation.setEmulatedMedia",
        json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]}),
    );
}

#[test]
fn a_person_watches_takes_over_hands_back_and_stops() {
    let (_instance, mut agent, mut probe, browser) = open_console_on_probe();
    browser.wait_for("Nothing is captured until you watch");
    wait_for_next_status(&browser);
    assert_eq!(count_requests(&browser, "/frame"), 0);
    browser.save_screenshot("unwatched");

    browser.click("Watch");
    browser.wait_for_script(FRAME_SHOWS);
    let [password, [x, y]] = ["Password", "Canvas"].map(|name| agent.latest.centre(name));
    browser.drag_on_canvas(&[[x, y]]);
    browser.save_screenshot("watching");
    browser.click("Take over");
    browser.wait_for("You have the desktop");
    probe.assert_got_no_input();
    agent.post("observe", json!({})).fails(409, "user_intervened");
    browser.drag_on_canvas(&[password]);
    browser.press("hunter 22\u{e003}");
    browser.type_into("main input", &format!("é你{ENTER}"));
    browser.drag_on_canvas(&[[x, y], [x + 60, y], [x + 120, y]]);
    probe.wait_for("button_up");
    assert_eq!(probe.state()["password"], "hunter 2é你");
    assert!((probe.logged("button_up")[0]["at"][0].as_i64().unwrap() - x - 120).abs() <= 2);
    browser.wait_for("A person has taken over");
    browser.save_screenshot("taken-over");

    browser.click("Hand back");
    wait_until("the agent goes on", || agent.status()["state"] == "active");
    agent.post("observe", json!({})).ok();
    let _call = agent.begin_shift_drag(&mut probe);
    browser.click("Stop all");
    browser.wait_for("Stopped by an operator. Cleanup complete");
    browser.wait_for_script(&format!("!{FRAME_SHOWS}"));
    assert_eq!(agent.status()["receipt"]["reason"], "user_stopped");
    browser.save_screenshot("stopped");
    assert_eq!(json!(browser.errors()), json!([]));
}

#[test]
fn markup_shows_as_text_and_pictures_and_files_come_on_request() {
    const MARKUP: &str = "<img src=x onerror=alert(1)><b>bold</b>";
    let (_instance, mut agent, mut probe, browser) = open_console_on_probe();
    probe.run("set_title", json!([MARKUP]));
    browser.click("Watch");
    browser.wait_for(MARKUP);
    assert_eq!(browser.run("return document.querySelector('main b, main img')"), json!(null));

    agent
        .act(json!([
            {"action": "type", "text": "Invoice 1042"},
            {"action": "press", "name": "OK", "expect": {"name": "Done"}},
        ]))
        .ok();
    agent.act(json!([{"action": "click", "name": "Twin"}])).fails(409, "ambiguous_target");
    agent.api.send("PUT", &agent.path("files/out/%3Cb%3Ereport%23.txt"), b"x").ok();
    agent.api.send("PUT", &agent.path("files/out/report%20%231.txt"), b"total: 7").ok();
    use_dark_scheme(&browser);
    browser.click("Timeline");
    browser.wait_for("type (12 sent");
    assert_eq!(browser.run("return asked.findLast((it) => it.path.includes('/frame')).signal.aborted"), true);
    assert_eq!(count_requests(&browser, "/evidence"), 0);
    browser.click("Show what it saw");
    browser.wait_for_script("document.querySelector('main img')?.naturalWidth === 1280");
    browser.save_screenshot("timeline-dark");

    browser.click("Files");
    browser.wait_for("out/<b>report#.txt");
    browser.run("[...document.querySelectorAll('main li')].find((it) => it.innerText.includes('#1')).lastChild.focus()");
    browser.press(ENTER);
    assert_eq!(browser.downloaded("report #1.txt"), b"total: 7");
    browser.save_screenshot("files-dark");

    let frames = count_requests(&browser, "/frame");
    browser.click("Timeline");
    browser.wait_for("export");
    browser.click("Live");
    browser.wait_for("Nothing is captured until you watch");
    assert_eq!(count_requests(&browser, "/frame"), frames);
    assert_eq!(json!(browser.errors()), json!([]));
}

#[test]
fn a_lost_reply_shows_as_unknown_old_status_as_old_and_disable_what_it_cleaned() {
    let (instance, agent, _probe, browser) = open_console_on_probe();
    browser.run("window.lose = true");
    browser.click("Pause");
    browser.wait_for("Pause: outcome unknown");
    browser.run("window.lose = false");
    wait_for_next_status(&browser);
    assert_eq!(count_requests(&browser, "/pause"), 1);
    assert_eq!(agent.status()["state"], "paused");

    let service = instance.service().unwrap();
    service.signal(Signal::STOP);
    browser.wait_for("This status is old");
    browser.save_screenshot("old");
    service.signal(Signal::CONT);
    wait_until("the status is fresh", || !browser.text().contains("This status is old"));

    browser.click("Disable");
    browser.wait_for("Disabled. No session can see or act.");
    browser.wait_for(&format!("{}: Cleanup complete.", &agent.session[2..8]));
    browser.wait_for("Handrail is disabled");
    browser.save_screenshot("disabled");
    agent.api.post("sessions", json!({})).fails(403, "disabled");
    browser.click("Enable");
    browser.wait_for("Agents are allowed");
    assert!(!browser.text().contains("Disabled."));
}

#[test]
fn a_real_quarantine_is_released_while_disabled() {
    let fixture = QuarantinedSession::create(new_instance(), "");
    let browser = open_console(&fixture.instance);
    browser.click("own");
    browser.wait_for("no stray master device exists");
    browser.save_screenshot("quarantined");
    browser.click("Disable");
    browser.wait_for(&format!("{}: Cleanup not proven", &fixture.session[2..8]));
    browser.click("Recover");
    browser.wait_for("Recover was refused");
    browser.save_screenshot("refused");
    assert_eq!(fixture.held_count(), 2);
    browser.click("Release");
    browser.wait_for("Release verified by the display server");
    assert_eq!(fixture.held_count(), 0);
    browser.click("Live");
    browser.wait_for("neither shows the owner's screen nor sends input");
    assert!(!browser.text().contains("Take over"));
}

#[test]
fn an_acknowledgment_takes_the_fitting_route_and_never_shows_as_a_release() {
    for (change, route) in [("", "/reconcile"), (QuarantinedSession::WITHOUT_IDENTITY, "/acknowledge_legacy")]
    {
        let fixture = QuarantinedSession::create(new_instance(), change);
        let browser = open_console(&fixture.instance);
        browser.click("own");
        browser.type_into("main input", &format!("ACKNOWLEDGE UNVERIFIED CLEANUP {ENTER}"));
        browser.type_into("main input", &format!("{}{ENTER}", fixture.session));
        browser.wait_for("Not verified: an operator only acknowledged it");
        assert_eq!(count_requests(&browser, route), 1);
        assert_eq!(fixture.held_count(), 2);
        assert_eq!(browser.run("return document.querySelector('main .good')"), json!(null));
        browser.save_screenshot("acknowledged");
    }
}

#[test]
fn it_works_on_a_phone_and_by_keyboard_and_ends_with_its_token() {
    let instance = new_instance().serving_http(&[]);
    let (agent, _probe) = instance.http_agent_with_probe(&instance.http_client("billing-bot", &["agent"]));
    let browser = Browser::start();
    let admin = instance.http_client("admin", &["admin"]);
    browser.devtools(
        "Emulation.setDeviceMetricsOverride",
        json!({"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": true}),
    );
    browser.open(&format!("{}/#code=spent", instance.url));
    browser.wait_for("has been used, or has expired");
    browser.save_screenshot("phone-sign-in");
    browser.type_into("#token", &format!("{}{ENTER}", admin.token));
    browser.wait_for("billing-bot");
    browser.save_screenshot("phone-list");
    browser.click("billing-bot");
    browser.click("Watch");
    browser.wait_for("--watch");
    browser.save_screenshot("phone-session");
    assert_eq!(browser.run("return document.documentElement.scrollWidth"), 360);

    wait_until("Tab reaches the session's Stop", || {
        browser.press(TAB);
        browser.run("return document.activeElement.textContent") == "Stop"
    });
    browser.press(ENTER);
    wait_until("it has stopped", || agent.status()["state_reason"] == "user_stopped");
    instance.json(&["token", "revoke", "admin"]);
    browser.wait_for("paste an admin's token");
    assert!(!browser.text().contains("billing-bot"));
}

#[test]
fn a_hub_s_machines_show_with_their_standing_and_their_limits() {
    let hub = new_instance().serving_http(&[]);
    let worker = new_instance();
    let mut join = worker.join(None, &[&hub.invite("worker", &[]), "--isolated"]);
    hub.invite("laptop", &[]);
    let _agent =
        hub.http_client("bot", &["agent", "--machine", "worker"]).start(json!({"machine": "worker"}));
    let browser = open_console(&hub);
    for words in ["Invited", "Registered, not quiescent", "Its owner's ceiling: isolated desktops"] {
        browser.wait_for(words);
    }
    browser.click("bot");
    browser.save_screenshot("machines");
    join.close_input();
    browser.wait_for("Registered, quiescent");
    assert!(browser.errors().is_empty());
}
