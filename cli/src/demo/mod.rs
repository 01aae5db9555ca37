//! `serve --demo`: sample sites on loopback, watched through the real pipeline.

mod mail;
mod newsrooms;
mod sites;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use serde_json::json;
use shinchaku_records::{AskedPolls, PollRequest, Source, SourceQuery, Token};
use shinchaku_shared::settings::Settings;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use url::Url;

use self::sites::{SITES, Site};
use crate::client::Api;
use crate::terminal::{Column, Table, Terminal, Tone};

/// The schedule never polls more often than once a minute, so the demo asks for polls as a person might.
const POLL_EVERY: Duration = Duration::from_secs(10);
const READER: &str = "demo";

/// The sample web: its sites, each with the origin at which it is served, and a mail server.
pub(crate) struct Demo {
    folder: PathBuf,
    watched: Vec<(&'static Site, String)>,
    /// A table of further sites, for `import --discover`.
    spreadsheet: PathBuf,
    mail_server: SocketAddr,
    mails: mpsc::Receiver<PathBuf>,
}

/// Makes a command find the demo in this folder, from any terminal.
pub(crate) fn aimed_at(folder: &Path, command: &str) -> String {
    format!("{command} --data-dir {}", quoted(folder))
}

/// As one word for a shell.
fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

async fn listen() -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot serve a sample site")
}

/// Serves sites, and returns each with its origin.
async fn serve(sites: &'static [Site]) -> Result<Vec<(&'static Site, String)>> {
    let mut served = Vec::new();
    for site in sites {
        let listener = listen().await?;
        let origin = format!("http://{}", listener.local_addr()?);
        let router: Router = site.router(&origin);
        tokio::spawn(axum::serve(listener, router).into_future());
        served.push((site, origin));
    }
    Ok(served)
}

impl Demo {
    /// Keeps the demo away from any real data, and spares the sample sites' one host its pause.
    pub(crate) fn isolate(settings: &mut Settings, folder: &Path) -> Result<()> {
        settings.data_dir = Some(folder.to_owned());
        settings.database_url = None;
        settings.public_url = None;
        settings.host_delay = Duration::ZERO;
        // The addresses of a file are not typed by a person, so the sample spreadsheet needs this permission.
        settings.allow_private = "127.0.0.1/32".parse().map_err(anyhow::Error::msg)?;
        Ok(())
    }

    pub(crate) async fn start(folder: &Path) -> Result<Demo> {
        let listed = serve(&newsrooms::SITES).await?;
        let rows = listed.iter().map(|(site, origin)| format!("{},{origin}{},{}\r\n", site.name, site.path, site.tag));
        let spreadsheet = folder.join("addresses.csv");
        std::fs::write(&spreadsheet, format!("\u{feff}Name,URL,Tag\r\n{}", rows.collect::<String>()))?;
        let (listener, (saved, mails)) = (listen().await?, mpsc::channel(16));
        let mail_server = listener.local_addr()?;
        tokio::spawn(mail::serve(listener, folder.to_owned(), saved));
        Ok(Demo { folder: folder.to_owned(), watched: serve(&SITES).await?, spreadsheet, mail_server, mails })
    }

    /// Adds the sites, and polls them for as long as the server runs.
    pub(crate) async fn run(mut self, api: &Api, server: &Url, terminal: &mut Terminal) -> Result<()> {
        let mut rows = Vec::new();
        for (site, origin) in &self.watched {
            let url = format!("{origin}{}", site.path);
            let request = json!({
                "url": url, "name": site.name, "kind": site.kind, "tags": [site.tag], "time_zone": site.time_zone,
            });
            let source: Source = api.post("/sources", &request).await.with_context(|| format!("cannot add {url}"))?;
            rows.push([Tone::Strong.of(site.name), source.kind.as_str().into(), site.shows.into()]);
        }
        let reader: Token = api.post("/tokens", &json!({ "scope": "reader", "name": READER })).await?;
        if !terminal.wants_json() {
            let every = shinchaku_shared::duration::show(POLL_EVERY);
            terminal
                .line(format!("Watching sample sites on this machine, every {every}. Nothing is kept after Ctrl-C."));
            terminal.table(&Table::new([Column::Left(""); 3], rows).indented());
            terminal.line("");
            terminal.spans(&["Read them in the console: ".into(), Tone::Strong.of(server.join("read")?)]);
            let password = reader.token.unwrap_or_default();
            terminal
                .line(format!("A Google Reader app signs in at {server} as {READER}, with the password {password}"));
            self.suggest(terminal);
        }
        let mut rounds = tokio::time::interval_at(tokio::time::Instant::now() + POLL_EVERY, POLL_EVERY);
        rounds.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                _ = rounds.tick() => poll_samples(api).await.unwrap_or_default(),
                Some(path) = self.mails.recv() => {
                    let told = format!("A mail has arrived. Any mail program opens {}", path.display());
                    terminal.show(&json!({ "mail": path }), |terminal, _| terminal.line(Tone::Good.of(told)));
                    terminal.flush();
                }
            }
        }
    }

    /// Prints the way from a spreadsheet of addresses to a mailed report.
    fn suggest(&self, terminal: &mut Terminal) {
        let mail = format!("smtp://{}?from=me@example.com&to=team@example.com", self.mail_server);
        let commands = [
            format!("import --discover {}", quoted(&self.spreadsheet)),
            "topic add Detergents '洗剤 OR detergent'".into(),
            "topic add Recalls 'recall OR 回収'".into(),
            "report".into(),
            format!("notify add '{mail}' --on report --at 07:30"),
            "notify test 1".into(),
        ];
        terminal.line("");
        terminal.line("Try a morning's work in another terminal. The mail stays on this machine.");
        for command in commands {
            terminal.line(format!("  {}", aimed_at(&self.folder, &format!("shinchaku {command}"))));
        }
        terminal.line("To point all of that terminal's commands at the demo:");
        terminal.line(format!("  export SHINCHAKU_DATA_DIR={}", quoted(&self.folder)));
        terminal.line("");
        terminal.flush();
    }
}

/// Asks for a poll of each sample site that is watched. A real site that a person has added keeps its schedule.
async fn poll_samples(api: &Api) -> Result<()> {
    let is_sample = |source: &Source| source.url.as_ref().is_some_and(|url| url.starts_with("http://127.0.0.1:"));
    let watched: Vec<Source> = api.list("/sources", &SourceQuery::default())?.all().await?;
    let sources: Vec<_> = watched.iter().filter(|it| is_sample(it) && !it.paused).map(|source| source.id).collect();
    if !sources.is_empty() {
        api.post::<AskedPolls>("/polls", &PollRequest { sources, all: false }).await?;
    }
    Ok(())
}
