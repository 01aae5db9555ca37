//! Answers a page's requests with our own client, one at a time for each host.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use reqwest::{Method, header};
use serde_json::Value;
use shinchaku_parser::page::{is_challenge, refuse_challenge};
use shinchaku_shared::address;
use shinchaku_shared::body::Body;
use shinchaku_shared::figures::exact_size;
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::overlap::is_same_site;
use shinchaku_shared::process::Shutdown;
use shinchaku_shared::response::status;
use tokio::sync::mpsc::{Receiver, UnboundedReceiver, unbounded_channel};
use tokio::time::timeout;
use url::Url;

use super::activity::{Activity, Suspect, shown};
use super::devtools::{CallError, Event};
use super::intercepted::{Intercepted, Purpose};
use super::tab::Tab;
use crate::lock;
use crate::web::{Answer, Visit, Web, headers};

/// A turn at another host than the page's ends after this long without a request, so that two pages which share
/// hosts do not wait for each other.
const LINGER: Duration = Duration::from_millis(500);

/// What a script got for a GET.
#[derive(Clone)]
pub(crate) struct Data {
    pub url: Url,
    pub content_type: Option<String>,
    pub body: Bytes,
}

pub(super) struct Traffic<'a> {
    pub web: &'a Web,
    pub tab: &'a Tab<'a>,
    /// The page's own document, which has been fetched already, and its decompressed body.
    pub page: &'a Answer,
    pub html: &'a Bytes,
    pub activity: &'a Mutex<Activity>,
    /// Ends the traffic. It is also cancelled from here, after `fatal` has been set.
    pub done: &'a Shutdown,
    pub fatal: OnceLock<Failure>,
    pub data: Mutex<Vec<Data>>,
}

impl Traffic<'_> {
    /// Works until `done`. `visit` holds the turn at the page's host, which ends here.
    pub(super) async fn run(&self, visit: &mut Visit<'_>, events: &mut Receiver<Event>) {
        let (own_host, (own_queue, own_requests)) = (address::host(&self.page.url), unbounded_channel());
        let mut queues = HashMap::from([(own_host.to_owned(), own_queue)]);
        let mut hosts = FuturesUnordered::new();
        hosts.push(self.serve(visit.hand_over_turn(), own_requests, true));
        let mut is_shown = false;
        loop {
            let event = tokio::select! {
                biased;
                () = self.done.cancelled() => break,
                event = events.recv() => event,
                Some(_) = hosts.next() => break,
            };
            match event {
                Some(Event::RequestPaused(params)) => {
                    let Some(asked) = self.admit(&params, visit.access.archive, &mut is_shown) else { continue };
                    let queue = queues.entry(address::host(&asked.request.url).to_owned()).or_insert_with(|| {
                        let (queue, requests) = unbounded_channel();
                        hosts.push(self.serve(visit.hand_over_turn(), requests, false));
                        queue
                    });
                    let _ = queue.send(asked);
                }
                Some(Event::ExceptionThrown(params)) => self.note_exception(&params["exceptionDetails"]),
                Some(Event::DialogOpened) => self.tab.dismiss_dialog(),
                Some(Event::TabCrashed) => self.end_with(Failure::new(
                    Reason::RenderFailed,
                    "the page crashed its tab, perhaps because its scripts took too much memory",
                )),
                None => self.end_with(CallError::Closed.into()),
            }
        }
        while let Some(retry_after) = hosts.next().await {
            visit.fetch.retry_after = visit.fetch.retry_after.take().or(retry_after);
        }
    }

    fn end_with(&self, failure: Failure) {
        self.fatal.get_or_init(|| failure);
        self.done.cancel();
    }

    /// Answers at once what needs no request of ours, and returns the rest.
    fn admit(&self, params: &Value, is_archived: bool, is_shown: &mut bool) -> Option<Intercepted> {
        let (devtools, settings) = (self.tab.devtools, &self.web.settings);
        let asked = Intercepted::read(params, &self.tab.frame, devtools)?;
        let mut activity = lock(self.activity);
        // Media get only half of each limit, so that they cannot use up what the list needs.
        let share = if asked.purpose == Purpose::Media { 2 } else { 1 };
        let has_requests = activity.requests < settings.max_render_requests / share;
        let has_bytes = activity.bytes + asked.request.body.len() < settings.max_document / share;
        match asked.purpose {
            Purpose::Navigation if !std::mem::replace(is_shown, true) => {
                asked.fulfil(devtools, self.page.response.status, &self.page.response.headers, self.html);
                return None;
            }
            Purpose::Navigation if asked.request.url == self.page.url => {
                let cause = "it loads itself again, as a check for bots does, which is never worked around";
                activity.note(Suspect::OwnSite, Reason::Challenge, cause);
            }
            Purpose::Unwanted => {}
            Purpose::Media if !(is_archived && has_requests && has_bytes) => {}
            _ if !has_requests => {
                let limit = settings.max_render_requests;
                let cause = format!("it makes more than {limit} requests (SHINCHAKU_MAX_RENDER_REQUESTS)");
                activity.note(Suspect::OwnSite, Reason::TooLarge, &cause);
            }
            _ if !has_bytes => activity.note(Suspect::OwnSite, Reason::TooLarge, &self.too_large().message),
            _ => {
                activity.requests += 1;
                activity.bytes += asked.request.body.len();
                activity.begin(&asked.request.url);
                return Some(asked);
            }
        }
        asked.refuse(devtools);
        None
    }

    fn too_large(&self) -> Failure {
        let size = exact_size(self.web.settings.max_document);
        Failure::new(Reason::TooLarge, format!("the page loads more than {size} in all (SHINCHAKU_MAX_DOCUMENT)"))
    }

    /// Answers the requests to one host. For the page's own host, returns the `Retry-After` that it gave.
    async fn serve(
        &self,
        mut visit: Visit<'_>,
        mut requests: UnboundedReceiver<Intercepted>,
        is_own_host: bool,
    ) -> Option<(String, Duration)> {
        let serving = async {
            loop {
                match visit.keeping_turn(timeout(LINGER, requests.recv())).await {
                    Ok(Some(asked)) => {
                        if let Err(failure) = Box::pin(self.answer(&mut visit, &asked)).await {
                            asked.refuse(self.tab.devtools);
                            self.note_failure(&asked, failure);
                        }
                        lock(self.activity).end(&asked.request.url);
                    }
                    Ok(None) => return,
                    Err(_) if is_own_host => {}
                    Err(_) => visit.end_turn().await,
                }
            }
        };
        self.done.run_until_cancelled(serving).await;
        visit.end_turn().await;
        visit.fetch.retry_after.filter(|_| is_own_host)
    }

    async fn answer(&self, visit: &mut Visit<'_>, asked: &Intercepted) -> Result<(), Failure> {
        let left = self.web.settings.max_document.saturating_sub(lock(self.activity).bytes);
        if left == 0 {
            return Err(self.too_large());
        }
        let response = self.web.forward(visit, &asked.request, left).await?;
        let (status, headers) = (response.status, &response.headers);
        let Body { coding, bytes } = response.body.clone();
        lock(self.activity).bytes += bytes.len();
        if let Some(failure) = response.broke.clone().or_else(|| response.is_over_limit.then(|| self.too_large())) {
            return Err(failure);
        }
        let content_type = headers::text(headers, header::CONTENT_TYPE);
        let is_page = content_type.as_ref().is_none_or(|it| it.contains("html")) && asked.purpose != Purpose::Media;
        let wire = bytes.len();
        let inspect = move |body: &[u8]| (Bytes::copy_from_slice(body), is_page.then(|| refuse_challenge(body)));
        let (body, wall) = self.web.open(Body { coding, bytes }, inspect).await?;
        lock(self.activity).bytes += body.len().saturating_sub(wire);
        if body.len() > left {
            return Err(self.too_large());
        }
        if status.as_u16() >= 400 || status::announces_challenge(headers) {
            let failure = status::refusal(status, headers, &body, is_challenge);
            if failure.reason == Reason::Challenge || asked.purpose == Purpose::Navigation {
                return Err(failure);
            }
            self.note_failure(asked, failure);
        } else if status.is_success() {
            // Its scripts must not run, or they would answer the challenge.
            wall.transpose()?;
            if asked.purpose == Purpose::Data && asked.request.method == Method::GET {
                lock(&self.data).push(Data { url: asked.request.url.clone(), content_type, body: body.clone() });
            }
        }
        asked.fulfil(self.tab.devtools, status, headers, &body);
        Ok(())
    }

    fn note_failure(&self, asked: &Intercepted, failure: Failure) {
        // `gone` would pause the source, and only the page itself can say that.
        let reason = if failure.reason == Reason::Gone { Reason::HttpStatus } else { failure.reason };
        let url = &asked.request.url;
        let cause = format!("{}: {failure}", shown(url));
        let suspect = if is_same_site(url, &self.page.url) { Suspect::OwnSite } else { Suspect::OtherSite };
        match asked.purpose {
            Purpose::Navigation => self.end_with(Failure::new(reason, format!("the page goes on to {cause}"))),
            Purpose::Script | Purpose::Data => lock(self.activity).note(suspect, reason, &cause),
            // A source with `--archive` must not read as well while its archive cannot be written.
            _ if reason == Reason::Internal => self.end_with(failure),
            _ => {}
        }
    }

    fn note_exception(&self, details: &Value) {
        let texts = [&details["exception"]["description"], &details["exception"]["value"], &details["text"]];
        let text = texts.into_iter().find_map(|text| text.as_str()?.lines().next()).unwrap_or("an exception");
        lock(self.activity).note(Suspect::Exception, Reason::RenderFailed, &format!("a script failed with {text}"));
    }
}
