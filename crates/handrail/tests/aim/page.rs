//! A small web page in a browser, which reports what happens to it.

use handrail_testkit::{Instance, McpAgent, Reply, TestSite};
use serde_json::{Value, json};

use crate::new_instance;

/// The browsers that every page is tried in.
pub const BROWSERS: [&str; 2] = ["chromium", "firefox-esr"];

/// Gives a page `tell(text)`, whose reports arrive in order, and reports each click by the id of its nearest element.
const PRELUDE: &str = "<!doctype html><title>Page</title><script>\
    let told = Promise.resolve();\
    const tell = (text) => (told = told.then(() => fetch('/told', {method: 'POST', body: text})));\
    addEventListener('click', (event) => event.target.closest('[id]') && tell(event.target.closest('[id]').id));\
    </script><button>Ready</button>";

/// A page that is open on an isolated desktop.
pub struct Page {
    pub agent: McpAgent,
    site: TestSite,
    _instance: Instance,
}

impl Page {
    /// Opens a page with this body. The desktop's `~/shared/files` holds `report.txt`.
    pub fn open(browser: &str, body: &str) -> Self {
        let instance = new_instance();
        instance.write("files/report.txt", "figures");
        let site = TestSite::serve("127.0.0.1", vec![("/", format!("{PRELUDE}{body}"))]);
        let mcp = instance.mcp(&["--share", "files", "--allow-port", &site.port.to_string()]);
        let mut agent =
            McpAgent::start(mcp, json!({"app": format!("{browser} http://localhost:{}/", site.port)}));
        agent.act(json!([{"action": "wait", "expect": {"name": "Ready"}}])).ok();
        Self { agent, site, _instance: instance }
    }

    /// Runs a batch that must succeed.
    #[track_caller]
    pub fn act(&mut self, actions: Value) -> Reply {
        self.agent.act(actions).ok()
    }

    /// Waits for the page's next report.
    pub fn told(&self) -> String {
        self.site.received().trim_start_matches("/told").trim_start().into()
    }
}

/// Builds a click on the element with this name.
pub fn click(name: &str) -> Value {
    json!({"action": "click", "name": name})
}
