//! Pages that only a browser can draw. Chromium runs their scripts, and our own client makes all their requests.

mod activity;
mod chromium;
mod devtools;
mod intercepted;
mod tab;
mod traffic;
mod wait;

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use shinchaku_parser::page::refuse_challenge;
use shinchaku_shared::body::Body;
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::process::Shutdown;
use shinchaku_shared::settings::Settings;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use self::activity::Activity;
use self::chromium::Chromium;
use self::devtools::CallError;
use self::tab::Tab;
pub(crate) use self::traffic::Data;
use self::traffic::Traffic;
pub(crate) use self::wait::Goal;
use self::wait::Watch;
use crate::lock;
use crate::web::{Answer, Halt, Visit, Web};

/// Each shows one page at a time, so that a request is known to be that page's, and a crash costs one poll.
const BROWSERS: usize = 2;
const STOP_WHEN_IDLE_FOR: Duration = Duration::from_secs(60);
/// How long a browser may take to open or close a tab before it is replaced.
const TAB_WITHIN: Duration = Duration::from_secs(30);
/// Of a drawn page, whatever the site sent.
const CONTENT_TYPE: &str = "text/html; charset=utf-8";

/// Starts no browser until a page needs one.
pub(crate) struct Renderer {
    program: Option<PathBuf>,
    places: Semaphore,
    /// Each with the time since when it has been idle.
    idle: Mutex<Vec<(Chromium, Instant)>>,
}

/// How a page came to be as it is.
pub(crate) struct Drawing {
    /// The page as the site sent it, and then what its scripts got.
    pub material: Vec<Data>,
    /// Set when it has no list, and something went wrong that may be why.
    pub failure: Option<Failure>,
}

impl Renderer {
    pub(crate) fn new(settings: &Settings) -> Renderer {
        Renderer { program: settings.browser(), places: Semaphore::new(BROWSERS), idle: Mutex::default() }
    }

    pub(crate) fn has_browser(&self) -> bool {
        self.program.is_some()
    }

    /// Stops the browsers that have had no page for a while.
    pub(crate) fn sweep(&self) {
        let stale: Vec<_> =
            lock(&self.idle).extract_if(.., |(_, since)| since.elapsed() > STOP_WHEN_IDLE_FOR).collect();
        if !stale.is_empty() {
            tokio::task::spawn_blocking(move || drop(stale));
        }
    }

    /// As [`Web::get`], with the drawn page as the body. Fails if a fault has kept its list from being drawn.
    pub(crate) async fn get(
        &self,
        web: &Web,
        visit: &mut Visit<'_>,
        url: &Url,
        goal: Goal<'_>,
    ) -> Result<Answer, Halt> {
        let (answer, drawing) = self.draw(web, visit, url, goal).await?;
        drawing.and_then(|drawing| drawing.failure).map_or(Ok(answer), |failure| Err(failure.into()))
    }

    /// Gets a document and, if it is an HTML page, has it drawn. Any other is returned as it came.
    pub(crate) async fn draw(
        &self,
        web: &Web,
        visit: &mut Visit<'_>,
        url: &Url,
        goal: Goal<'_>,
    ) -> Result<(Answer, Option<Drawing>), Halt> {
        if !self.has_browser() {
            let message = "rendering needs Chromium; install it, or name it in SHINCHAKU_BROWSER";
            return Err(Failure::new(Reason::NoBrowser, message).into());
        }
        let place = visit.unless_stopping(timeout_at(visit.give_up(), self.places.acquire())).await?;
        // The host itself is free, so its other sources need not wait.
        let _place = place.map_err(|_| Halt::NoTurn(Duration::ZERO))?;
        visit.keeps_turn = true;
        let drawn = async {
            let mut answer = web.get(visit, url).await?;
            let content_type = visit.fetch.content_type.clone();
            let inspect = move |body: &[u8]| {
                let html = is_html(content_type.as_deref(), body).then(|| Bytes::copy_from_slice(body));
                // The scripts of a challenge must not run, or they would answer it.
                html.map(|html| refuse_challenge(&html).map(|()| html)).transpose()
            };
            let Some(html) = web.open(answer.response.body.clone(), inspect).await?? else { return Ok((answer, None)) };
            // The page's resources may need the memory that its document has held.
            drop(std::mem::take(&mut answer.response.share));
            let drawing = self.in_browser(web, visit, &mut answer, html, goal).await?;
            Ok::<_, Halt>((answer, Some(drawing)))
        };
        let drawn = Box::pin(drawn).await;
        visit.keeps_turn = false;
        visit.end_turn().await;
        drawn
    }

    async fn in_browser(
        &self,
        web: &Web,
        visit: &mut Visit<'_>,
        page: &mut Answer,
        html: Bytes,
        goal: Goal<'_>,
    ) -> Result<Drawing, Failure> {
        let mut browser = visit.keeping_turn(self.browser(&web.settings)).await?;
        // What the last page asked for as it was closed.
        while browser.events.try_recv().is_ok() {}
        let time_zone = goal.read_as().and_then(|read_as| read_as.time_zone.as_deref());
        let opened = visit.keeping_turn(timeout(TAB_WITHIN, Tab::open(&browser.devtools, time_zone))).await;
        let tab = opened.unwrap_or(Err(CallError::Closed))?;

        let (activity, done) = (&Mutex::new(Activity::new()), &Shutdown::new());
        let (content_type, deadline) = (visit.fetch.content_type.clone(), Instant::now() + web.settings.render_timeout);
        let (fatal, data) = (OnceLock::new(), Mutex::default());
        let traffic = Traffic { web, tab: &tab, page, html: &html, activity, done, fatal, data };
        let watching = async {
            let watch = Watch { web, tab: &tab, activity, goal, deadline };
            let outcome = done.run_until_cancelled(watch.run(&traffic.page.url, &html, content_type.clone())).await;
            done.cancel();
            outcome
        };
        let (outcome, ()) = tokio::join!(watching, traffic.run(visit, &mut browser.events));
        let (fatal, data) = (traffic.fatal.into_inner(), std::mem::take(&mut *lock(&traffic.data)));
        if matches!(timeout(TAB_WITHIN, tab.close()).await, Ok(Ok(()))) {
            lock(&self.idle).push((browser, Instant::now()));
        }
        let outcome = fatal.map(Err).or(outcome).unwrap_or_else(|| Err(CallError::Closed.into()))?;

        let sent = Data { url: std::mem::replace(&mut page.url, outcome.url), content_type, body: html };
        let (activity, fetch) = (lock(activity), &mut visit.fetch);
        // These describe the page's shell, which stays the same when its list changes.
        (fetch.validators, fetch.fresh_for) = Default::default();
        fetch.content_type = Some(CONTENT_TYPE.into());
        fetch.warnings.extend(activity.warning().filter(|_| outcome.has_list));
        let wall = || refuse_challenge(&outcome.html).err();
        let failure = activity.explain_missing_list().filter(|_| !outcome.has_list).map(|it| wall().unwrap_or(it));
        page.response.body = Body::plain(outcome.html);
        Ok(Drawing { material: std::iter::once(sent).chain(data).collect(), failure })
    }

    /// The browser that was used last, so that a second one stops when it is no longer needed; or else a new one.
    async fn browser(&self, settings: &Settings) -> Result<Chromium, Failure> {
        let idle = std::iter::from_fn(|| lock(&self.idle).pop()).find(|(browser, _)| browser.devtools.is_connected());
        match idle {
            Some((browser, _)) => Ok(browser),
            None => Chromium::start(&self.program.clone().unwrap_or_default(), settings).await,
        }
    }
}

/// Feeds and JSON are often sent as `text/html`, so the body decides as well.
fn is_html(content_type: Option<&str>, body: &[u8]) -> bool {
    let start = body[..body.len().min(1024)].to_ascii_lowercase();
    let has = |tag: &&str| memchr::memmem::find(&start, tag.as_bytes()).is_some();
    content_type.is_none_or(|it| it.to_ascii_lowercase().contains("html"))
        && start.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'<')
        && !["<rss", "<feed ", "<rdf:rdf", "<urlset", "<sitemapindex"].iter().any(has)
}
