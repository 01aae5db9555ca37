//! One tab, with a profile of its own that lives in memory and ends with it.

use serde::Deserialize;
use serde_json::{Value, json};
use shinchaku_shared::outcome::{Failure, Reason};
use url::Url;

use super::devtools::{CallError, DevTools};

/// Tall, so that a list which loads when it comes into view does so.
const VIEWPORT: (u32, u32) = (1280, 3000);

pub(super) struct Tab<'a> {
    pub devtools: &'a DevTools,
    context: String,
    session: String,
    /// The id of its top frame.
    pub frame: String,
}

/// What `snapshot.js` returns.
#[derive(Deserialize)]
pub(super) struct Snapshot {
    /// `None` if it is over the limit.
    pub html: Option<String>,
    pub url: Url,
    pub is_loaded: bool,
    /// Whether a timer is still to fire, which may draw more.
    pub has_timers: bool,
}

impl<'a> Tab<'a> {
    /// Scripts in it write dates in `time_zone`, in which the parser will read them.
    pub(super) async fn open(devtools: &'a DevTools, time_zone: Option<&str>) -> Result<Tab<'a>, CallError> {
        let make = async |method: &str, params: Value, id: &str| {
            let made = devtools.call(None, method, params).await?;
            Ok::<_, CallError>(made[id].as_str().unwrap_or_default().to_owned())
        };
        let context = make("Target.createBrowserContext", json!({}), "browserContextId").await?;
        let no_downloads = json!({"behavior": "deny", "browserContextId": context});
        devtools.call(None, "Browser.setDownloadBehavior", no_downloads).await?;
        let blank = json!({"url": "about:blank", "browserContextId": context});
        let frame = make("Target.createTarget", blank, "targetId").await?;
        let session = make("Target.attachToTarget", json!({"targetId": frame, "flatten": true}), "sessionId").await?;
        let tab = Tab { devtools, context, session, frame };
        for method in ["Inspector.enable", "Page.enable", "Runtime.enable"] {
            tab.notify(method, json!({}));
        }
        let screen = json!({"width": VIEWPORT.0, "height": VIEWPORT.1, "deviceScaleFactor": 1, "mobile": false});
        tab.notify("Emulation.setDeviceMetricsOverride", screen);
        if let Some(zone) = time_zone {
            tab.notify("Emulation.setTimezoneOverride", json!({"timezoneId": zone}));
        }
        tab.call("Page.addScriptToEvaluateOnNewDocument", json!({"source": include_str!("timers.js")})).await?;
        Ok(tab)
    }

    async fn call(&self, method: &str, params: Value) -> Result<Value, CallError> {
        self.devtools.call(Some(&self.session), method, params).await
    }

    fn notify(&self, method: &str, params: Value) {
        self.devtools.notify(Some(&self.session), method, params);
    }

    /// Returns once the tab shows the document, whose scripts may not have run yet.
    pub(super) async fn navigate(&self, url: &Url) -> Result<(), Failure> {
        match self.call("Page.navigate", json!({"url": url})).await?["errorText"].as_str() {
            Some(error) => {
                Err(Failure::new(Reason::RenderFailed, format!("the browser cannot show the page: {error}")))
            }
            None => Ok(()),
        }
    }

    /// `None` while the tab is between two documents. Does not return while a script keeps the page busy.
    pub(super) async fn snapshot(&self, limit: usize) -> Result<Option<Snapshot>, CallError> {
        let expression = format!("({})({limit})", include_str!("snapshot.js"));
        match self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true})).await {
            Ok(mut evaluated) => {
                let value = evaluated.pointer_mut("/result/value").map(Value::take);
                Ok(value.and_then(|value| serde_json::from_value(value).ok()))
            }
            Err(CallError::Refused(_)) => Ok(None),
            Err(closed) => Err(closed),
        }
    }

    pub(super) fn dismiss_dialog(&self) {
        self.notify("Page.handleJavaScriptDialog", json!({"accept": false}));
    }

    /// Ends the page with its workers, and forgets its cookies and storage.
    pub(super) async fn close(self) -> Result<(), CallError> {
        let context = json!({"browserContextId": self.context});
        self.devtools.call(None, "Target.disposeBrowserContext", context).await.map(drop)
    }
}
