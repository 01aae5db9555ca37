//! `serve --demo`: sample sites on loopback, watched through the real pipeline.

mod sites;

use std::net::Ipv4Addr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use serde_json::json;
use shinchaku_records::{AskedPolls, PollRequest, Source};
use shinchaku_shared::settings::Settings;
use tokio::net::TcpListener;

use self::sites::{SITES, Site};
use crate::client::Api;
use crate::terminal::{Column, Table, Terminal, Tone};

/// The schedule never polls more often than once a minute, so the demo asks for polls as a person might.
const POLL_EVERY: Duration = Duration::from_secs(10);

/// The sample sites, each with the origin at which it is served.
pub(crate) struct Demo(Vec<(&'static Site, String)>);

impl Demo {
    /// Keeps the demo away from any real data, and spares the sample sites' one host its pause.
    pub(crate) fn isolate(settings: &mut Settings, folder: &Path) {
        settings.data_dir = Some(folder.to_owned());
        settings.database_url = None;
        settings.public_url = None;
        settings.host_delay = Duration::ZERO;
    }

    pub(crate) async fn start() -> Result<Demo> {
        let mut served = Vec::new();
        for site in &SITES {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot serve a sample site")?;
            let origin = format!("http://{}", listener.local_addr()?);
            let router: Router = site.router(&origin);
            tokio::spawn(axum::serve(listener, router).into_future());
            served.push((site, origin));
        }
        Ok(Demo(served))
    }

    /// Adds the sites, and polls them for as long as the server runs.
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let (mut rows, mut sources) = (Vec::new(), Vec::new());
        for (site, origin) in &self.0 {
            let url = format!("{origin}{}", site.path);
            let request = json!({
                "url": url, "name": site.name, "kind": site.kind, "tags": [site.tag], "time_zone": site.time_zone,
                "allow_private": true,
            });
            let source: Source = api.post("/sources", &request).await.with_context(|| format!("cannot add {url}"))?;
            rows.push([Tone::Strong.of(site.name), source.kind.as_str().into(), site.shows.into()]);
            sources.push(source.id);
        }
        if !terminal.wants_json() {
            let every = shinchaku_shared::duration::show(POLL_EVERY);
            terminal
                .line(format!("Watching sample sites on this machine, every {every}. Nothing is kept after Ctrl-C."));
            terminal.table(&Table::new([Column::Left(""); 3], rows).indented());
            terminal.line("");
            terminal.flush();
        }
        loop {
            tokio::time::sleep(POLL_EVERY).await;
            // One by one, since a person may have removed some in the console.
            for &source in &sources {
                let _: Result<AskedPolls> =
                    api.post("/polls", &PollRequest { sources: vec![source], all: false }).await;
            }
        }
    }
}
