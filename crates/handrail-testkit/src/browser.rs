//! Debian's Chromium, headless, driven over WebDriver.

use std::os::unix::process::CommandExt as _;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use base64::Engine as _;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::http_client::HttpClient;
use crate::waiting::{spawn_line_reader, wait_until};

/// Chromium's flags. Its own sandbox refuses root, and it opens only the page under test.
const FLAGS: [&str; 5] =
    ["--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1400,1000"];

/// A script that returns the text that the page shows.
const PAGE_TEXT: &str = "return document.body.innerText";

/// A headless Chromium, for the tests of the console. Dropping it kills the browser and its driver.
pub struct Browser {
    driver: Child,
    webdriver: HttpClient,
    /// The browser's home, where its downloads land too.
    folder: TempDir,
}

impl Browser {
    /// Starts chromedriver, and a browser with an empty page.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("chromedriver");
        command.arg("--port=0").env("HOME", folder.path()).env("TMPDIR", folder.path()).process_group(0);
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut driver = command.spawn().expect("chromium-driver is installed");
        let log = spawn_line_reader(driver.stdout.take().unwrap());
        let port = log.iter().find_map(|line| {
            let (_, port) = line.split_once("successfully on port ")?;
            Some(port.replace('.', ""))
        });
        let webdriver = HttpClient::new(&format!("http://127.0.0.1:{}", port.unwrap()), "");
        let mut browser = Self { driver, webdriver, folder };

        let capabilities =
            json!({"goog:chromeOptions": {"args": FLAGS}, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let session =
            browser.send_command("/session", json!({"capabilities": {"alwaysMatch": capabilities}}));
        browser.webdriver.url += &format!("/session/{}", session["sessionId"].as_str().unwrap());
        let downloads = json!({"behavior": "allow", "downloadPath": browser.folder.path()});
        browser.devtools("Browser.setDownloadBehavior", downloads);
        browser
    }

    /// Loads the page at this URL.
    pub fn open(&self, url: &str) {
        self.send_command("/url", json!({"url": url}));
    }

    /// Runs JavaScript in the page, as the body of a function, and returns its result.
    #[track_caller]
    pub fn run(&self, script: &str) -> Value {
        self.send_command("/execute/sync", json!({"script": script, "args": []}))
    }

    /// Returns the text that the page shows.
    pub fn text(&self) -> String {
        self.run(PAGE_TEXT).as_str().unwrap().into()
    }

    /// Waits until the page shows this text.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        wait_until(text, || self.text().contains(text));
    }

    /// Waits until this JavaScript expression is true in the page.
    #[track_caller]
    pub fn wait_for_script(&self, condition: &str) {
        wait_until(condition, || self.run(&format!("return Boolean({condition})")) == true);
    }

    /// Clicks the last visible, enabled button or link whose text starts with `label`, once there is one.
    #[track_caller]
    pub fn click(&self, label: &str) {
        let matches =
            format!("node.checkVisibility() && !node.disabled && node.textContent.startsWith({label:?})");
        let search = format!("[...document.querySelectorAll('button, a')].findLast((node) => {matches})");
        let element = self.wait_for_element(&search);
        self.send_command(&format!("/element/{element}/click"), json!({}));
    }

    /// Types into the first visible element that matches this CSS selector, once there is one.
    #[track_caller]
    pub fn type_into(&self, selector: &str, keys: &str) {
        let search =
            format!("[...document.querySelectorAll({selector:?})].find((node) => node.checkVisibility())");
        let element = self.wait_for_element(&search);
        self.send_command(&format!("/element/{element}/value"), json!({"text": keys}));
    }

    /// Presses keys on whatever has the focus. Special keys are written as WebDriver's code points.
    pub fn press(&self, keys: &str) {
        let mut steps = Vec::new();
        for key in keys.chars() {
            steps.push(json!({"type": "keyDown", "value": key}));
            steps.push(json!({"type": "keyUp", "value": key}));
        }
        self.send_command("/actions", json!({"actions": [{"type": "key", "id": "keys", "actions": steps}]}));
    }

    /// Drags the mouse through these pixels of the page's canvas. With one pixel, it is a click.
    pub fn drag_on_canvas(&self, path: &[[i64; 2]]) {
        let measure = "const canvas = document.querySelector('canvas');
            const { x, y, width } = canvas.getBoundingClientRect();
            return [x, y, width / canvas.width]";
        let [left, top, scale]: [f64; 3] = serde_json::from_value(self.run(measure)).unwrap();
        let mut steps = Vec::new();
        for [x, y] in path {
            steps.push(
                json!({"type": "pointerMove", "x": left + *x as f64 * scale, "y": top + *y as f64 * scale}),
            );
        }
        steps.insert(1, json!({"type": "pointerDown", "button": 0}));
        steps.push(json!({"type": "pointerUp", "button": 0}));
        self.send_command(
            "/actions",
            json!({"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]}),
        );
    }

    /// Sends a command of the Chrome DevTools Protocol.
    pub fn devtools(&self, command: &str, parameters: Value) {
        self.send_command("/goog/cdp/execute", json!({"cmd": command, "params": parameters}));
    }

    /// Returns the log entries for what the page has thrown, or its content security policy has blocked.
    pub fn errors(&self) -> Vec<Value> {
        let log = self.send_command("/se/log", json!({"type": "browser"}));
        let entries: Vec<Value> = serde_json::from_value(log).unwrap();
        entries.into_iter().filter(|entry| entry["source"] != "network").collect()
    }

    /// Waits for the download of a file with this name, and returns its content.
    pub fn downloaded(&self, name: &str) -> Vec<u8> {
        let path = self.folder.path().join(name);
        wait_until(name, || path.metadata().is_ok_and(|file| file.len() > 0));
        std::fs::read(path).unwrap()
    }

    /// Saves a screenshot of the page for a person to look at, if `HANDRAIL_PICTURES` names a folder.
    pub fn save_screenshot(&self, name: &str) {
        let Some(folder) = std::env::var_os("HANDRAIL_PICTURES") else { return };
        let screenshot = self.webdriver.get("/screenshot").ok();
        let png = base64::engine::general_purpose::STANDARD.decode(screenshot["value"].as_str().unwrap());
        std::fs::write(Path::new(&folder).join(format!("console-{name}.png")), png.unwrap()).unwrap();
    }

    /// Sends a WebDriver command, and returns its value.
    #[track_caller]
    fn send_command(&self, path: &str, arguments: Value) -> Value {
        self.webdriver.post(path, arguments).ok()["value"].take()
    }

    /// Waits until this JavaScript expression is an element, and returns the element's WebDriver id.
    #[track_caller]
    fn wait_for_element(&self, expression: &str) -> String {
        let mut found = Value::Null;
        wait_until(expression, || {
            found = self.run(&format!("return {expression}"));
            found.is_object()
        });
        found.as_object().unwrap().values().next().unwrap().as_str().unwrap().into()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking() && self.webdriver.url.contains("/session/") {
            let page = self.webdriver.post("/execute/sync", json!({"script": PAGE_TEXT, "args": []}));
            eprintln!("The page read: {}", page.text());
        }
        // The driver may have ended already.
        let _ = kill_process_group(Pid::from_child(&self.driver), Signal::KILL);
        let _ = self.driver.wait();
    }
}
