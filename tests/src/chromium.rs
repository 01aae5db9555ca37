//! Headless Chromium, under a chromedriver of the test's own.

use std::os::unix::process::CommandExt;
use std::process::Command;

use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::elements::Element;
use fantoccini::key::Key;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::{Answer, PATIENCE, Process, client, eventually_some};

pub struct Chromium {
    pub window: Client,
    url: String,
    _driver: Driver,
    _scratch: TempDir,
}

/// It leads a process group, so that the browser ends with it.
struct Driver(Process);

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some(group) = Pid::from_raw(self.0.id().cast_signed()) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

impl Chromium {
    pub async fn start() -> Chromium {
        let scratch = tempfile::tempdir().unwrap();
        let mut command = Command::new("chromedriver");
        let driver = Driver(Process::spawn(command.arg("--port=0").env("TMPDIR", scratch.path()).process_group(0)));
        let announced =
            async || Some(driver.0.log().split_once("successfully on port ")?.1.split_once('.')?.0.to_owned());
        let url = format!("http://127.0.0.1:{}", eventually_some("chromedriver listens", announced).await);
        let arguments = [
            "--headless",
            // The sandbox refuses to run as root, as tests in a container do.
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1280,900",
        ];
        let capabilities = Map::from_iter([
            ("goog:chromeOptions".into(), json!({ "args": arguments })),
            ("goog:loggingPrefs".into(), json!({ "browser": "WARNING" })),
        ]);
        let window = ClientBuilder::new(HttpConnector::new()).capabilities(capabilities).connect(&url).await;
        Chromium { window: window.expect("a browser"), url, _driver: driver, _scratch: scratch }
    }

    /// Waits for an element.
    pub async fn find(&self, xpath: &str) -> Element {
        match self.window.wait().at_most(PATIENCE).for_element(Locator::XPath(xpath)).await {
            Ok(element) => element,
            Err(error) => panic!("{xpath}: {error} in {:?}", self.window.source().await),
        }
    }

    /// Clicks the first link or button with this text.
    pub async fn click(&self, label: &str) {
        self.find(&format!("(//a | //button)[normalize-space() = '{label}']")).await.click().await.unwrap();
    }

    pub async fn fill(&self, name: &str, text: &str) {
        let field = self.find(&format!("//input[@name = '{name}' and not(@type = 'hidden')]")).await;
        field.clear().await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    /// Types keys wherever the focus is. A line feed stands for Enter.
    pub async fn press(&self, keys: &str) {
        let keys = keys.chars().map(|key| if key == '\n' { Key::Enter.into() } else { key });
        let strokes = keys.flat_map(|value| [KeyAction::Down { value }, KeyAction::Up { value }]);
        let typing = strokes.fold(KeyActions::new("keyboard".into()), KeyActions::then);
        self.window.perform_actions(typing).await.unwrap();
    }

    /// Calls a method of the DevTools protocol, which must succeed.
    pub async fn devtools(&self, method: &str, parameters: Value) {
        let session = self.window.session_id().await.unwrap().unwrap();
        let request = client().post(format!("{}/session/{session}/goog/cdp/execute", self.url));
        let answer = Answer::to(request.json(&json!({ "cmd": method, "params": parameters }))).await;
        assert_eq!(answer.status, 200, "{method}: {answer:#?}");
    }

    /// The errors and warnings in the browser's console since the last call.
    pub async fn complaints(&self) -> Vec<Value> {
        let session = self.window.session_id().await.unwrap().unwrap();
        let request =
            client().post(format!("{}/session/{session}/se/log", self.url)).json(&json!({ "type": "browser" }));
        Answer::to(request).await.json()["value"].as_array().expect("the browser's log").clone()
    }
}
