//! Starts the application that shows scenes, and talks to it past Handrail.
//!
//! The application posts a report, and the answer to that request is its next command.

use std::path::Path;
use std::sync::{Arc, mpsc};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use super::scene::{Part, Toolkit};
use crate::{Instance, McpAgent, Reply, TIMEOUT, wait_until};

/// The page, whose script builds its content.
const PAGE: &str = concat!(
    "<!doctype html><title>Scenes</title><body style='margin:0'><script type=module>",
    include_str!("../../scenes/page.js"),
    "</script>"
);
/// The programs that show scenes in GTK, Qt and LibreOffice.
const PROGRAMS: [(&str, &str); 4] = [
    ("office.py", include_str!("../../scenes/office.py")),
    ("campaign.py", include_str!("../../scenes/campaign.py")),
    ("gtk_form.py", include_str!("../../scenes/gtk_form.py")),
    ("qt_form.py", include_str!("../../scenes/qt_form.py")),
];

/// A session whose isolated desktop shows scenes.
pub(super) struct RunningApplication {
    pub agent: McpAgent,
    server: Arc<Server>,
    reports: mpsc::Receiver<Request>,
    /// The request with the last report, which waits for a command.
    waiting: Option<Request>,
    _instance: Instance,
}

impl RunningApplication {
    /// Starts the application, and waits for its first report.
    pub fn start(binary: &Path, toolkit: Toolkit) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let port = server.server_addr().to_ip().unwrap().port();
        let (sender, reports) = mpsc::channel();
        let serving = server.clone();
        std::thread::spawn(move || {
            let html = Header::from_bytes("Content-Type", "text/html; charset=utf-8").unwrap();
            // Either result is an error only once the application or the campaign has gone.
            for request in serving.incoming_requests() {
                if request.url() == "/exchange" {
                    let _ = sender.send(request);
                } else {
                    let _ = request.respond(Response::from_string(PAGE).with_header(html.clone()));
                }
            }
        });

        let instance = Instance::new(binary);
        for (name, source) in PROGRAMS {
            instance.write(format!("scenes/{name}"), source);
        }
        let site = format!("http://127.0.0.1:{port}");
        let app = match toolkit {
            Toolkit::Chromium => format!("chromium {site}"),
            Toolkit::Firefox => format!("firefox-esr {site}"),
            Toolkit::Gtk3 => format!("/usr/bin/python3 shared/scenes/gtk_form.py {site}/exchange 3"),
            Toolkit::Gtk4 => format!("/usr/bin/python3 shared/scenes/gtk_form.py {site}/exchange 4"),
            Toolkit::Qt => format!("/usr/bin/python3 shared/scenes/qt_form.py {site}/exchange"),
            Toolkit::Office => format!("/usr/bin/python3 shared/scenes/office.py {site}/exchange"),
        };
        let mcp = instance.mcp(&["--share", "scenes", "--allow-port", &port.to_string()]);
        let agent = McpAgent::start(mcp, json!({"app": app}));
        let mut running = Self { agent, server, reports, waiting: None, _instance: instance };
        running.receive_report().expect("the application starts");
        running
    }

    /// Shows a scene, and returns an observation of it.
    pub fn show(&mut self, scene: &[Part], number: usize) -> Reply {
        self.send(json!({"scene": scene, "number": number})).expect("the application shows the scene");
        let heading = format!("\"Scene {number}\"");
        wait_until(&heading, || {
            let observed = self.observe();
            observed.tree.contains(&heading) && observed.json["observation"]["settled"] == true
        });
        self.agent.latest.clone()
    }

    /// Takes an observation.
    pub fn observe(&mut self) -> Reply {
        self.agent.observe(json!({}))
    }

    /// Runs a batch.
    pub fn act(&mut self, actions: Value) -> Reply {
        let mut arguments = self.agent.act_arguments(actions);
        arguments["timeout_ms"] = (TIMEOUT.as_millis() as u64 - 5_000).into();
        self.agent.call("computer_act", arguments)
    }

    /// Returns the application's report, once it has come to rest. Returns `None` if it has crashed or hangs.
    pub fn report(&mut self) -> Option<Value> {
        self.send(json!({}))
    }

    /// Writes the screen's picture and tree into the folder that `HANDRAIL_PICTURES` names, if it is set.
    pub fn keep_picture(&mut self, name: &str) {
        if let Some(folder) = std::env::var_os("HANDRAIL_PICTURES") {
            let path = Path::new(&folder).join(name);
            let observed = self.agent.observe(json!({}));
            std::fs::write(path.with_extension("png"), observed.png).unwrap();
            std::fs::write(path.with_extension("txt"), observed.tree).unwrap();
        }
    }

    /// Sends a command, and returns the report that follows it.
    fn send(&mut self, command: Value) -> Option<Value> {
        self.waiting.take()?.respond(Response::from_string(command.to_string())).ok()?;
        self.receive_report()
    }

    /// Waits for the next report.
    fn receive_report(&mut self) -> Option<Value> {
        let request = self.reports.recv_timeout(TIMEOUT).ok()?;
        Some(serde_json::from_reader(self.waiting.insert(request).as_reader()).unwrap())
    }
}

impl Drop for RunningApplication {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
