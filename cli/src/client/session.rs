//! Finds who answers a command's requests: the server that was named, one on the data folder, or this process.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use shinchaku_shared::process;
use shinchaku_shared::settings::Settings;
use shinchaku_updater::{DataFolder, FolderLock, Mode};
use tokio::net::TcpStream;
use url::{Host, Url};

use super::{Api, Pipeline};
use crate::error::{Fault, Interrupted};
use crate::terminal::Terminal;

/// How often a folder that another command holds is tried again.
const RETRY: Duration = Duration::from_millis(25);
/// A wait that is shorter than this is not worth a word.
const PATIENCE: Duration = Duration::from_secs(1);

/// What a command needs of this process when there is no server.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    Read,
    Write,
    Fetch,
}

/// What a command does with the API.
type Work = Box<dyn for<'a> FnOnce(&'a Api, &'a mut Terminal) -> LocalBoxFuture<'a, Result<()>>>;

/// Who has a data folder.
pub(crate) enum Holder {
    Us(FolderLock),
    Server(Url),
}

/// Takes the folder, or finds its server. Waits while another command has it.
pub(crate) async fn claim(folder: &DataFolder, terminal: &mut Terminal) -> Result<Holder> {
    let mut tell_at = Some(Instant::now() + PATIENCE);
    loop {
        if let Some(holder) = holder(folder).await? {
            return Ok(holder);
        }
        if tell_at.take_if(|time| *time <= Instant::now()).is_some() {
            terminal.note(format!("Waiting for another shinchaku to finish with {}", folder.path().display()));
        }
        tokio::time::sleep(RETRY).await;
    }
}

async fn holder(folder: &DataFolder) -> Result<Option<Holder>> {
    if let Some(lock) = folder.try_lock().map_err(Fault::unavailable)? {
        return Ok(Some(Holder::Us(lock)));
    }
    // A server that was killed leaves its address behind, and one that is stopping no longer listens.
    let Some(server) = folder.server() else { return Ok(None) };
    let listens = TcpStream::connect(&*server.socket_addrs(|| None)?).await.is_ok();
    Ok(listens.then_some(Holder::Server(server)))
}

fn open_folder(settings: &Settings) -> Result<DataFolder, Fault> {
    DataFolder::open(settings).map_err(Fault::unavailable)
}

/// The folder's token is for servers on this machine. Another must not learn it.
fn is_on_this_machine(server: &Url) -> bool {
    match server.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        name => name == Some(Host::Domain("localhost")),
    }
}

fn connect(server: &Url, settings: &Settings) -> Result<Api> {
    let token = match settings.token() {
        Some(token) => token.to_owned(),
        None if settings.server.is_some() && !is_on_this_machine(server) => {
            return Err(Fault::invalid("a server on another machine needs its token; set SHINCHAKU_TOKEN").into());
        }
        None => open_folder(settings)?.token(settings).map_err(Fault::unavailable)?,
    };
    Api::over_http(server, token)
}

/// The API of a server, if one was named or runs on the data folder.
pub(crate) async fn running_server(settings: &Settings) -> Result<Option<Api>> {
    let server = match (&settings.server, DataFolder::existing(settings)) {
        (Some(server), _) => server.clone(),
        (None, Some(folder)) => match holder(&folder).await {
            Ok(Some(Holder::Server(server))) => server,
            _ => return Ok(None),
        },
        (None, None) => return Ok(None),
    };
    connect(&server, settings).map(Some)
}

/// Gives `work` the API, and afterwards stops whatever was started for it.
pub(crate) async fn session(settings: Arc<Settings>, need: Need, terminal: &mut Terminal, work: Work) -> Result<()> {
    if let Some(server) = &settings.server {
        return work(&connect(server, &settings)?, terminal).await;
    }
    let folder = open_folder(&settings)?;
    let lock = match claim(&folder, terminal).await? {
        Holder::Server(server) => return work(&connect(&server, &settings)?, terminal).await,
        Holder::Us(lock) => lock,
    };
    let mut pipeline = Pipeline::open(settings, &folder, Mode::Command).await?;
    let api = pipeline.api.clone();
    match need {
        Need::Read => {
            // A reader crawls nothing, and must not hold up others while it waits on a pager or a pipe.
            drop(lock);
            return work(&api, terminal).await;
        }
        Need::Write => pipeline.start_updater(),
        Need::Fetch => pipeline.start_stages(&folder)?,
    }
    let signal = process::shutdown_on_signal()?;
    let until_signal = async { signal.run_until_cancelled(work(&api, terminal)).await.ok_or(Interrupted)? };
    pipeline.run(until_signal).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folders_token_goes_to_no_other_machine() {
        let settings = Settings::from_flags(["--server", "http://news.example"]).unwrap();
        let refusal = connect(settings.server.as_ref().unwrap(), &settings).err().unwrap();
        assert!(refusal.to_string().contains("SHINCHAKU_TOKEN"), "{refusal}");
        let blank = Settings::from_flags(["--server", "http://news.example", "--token", " "]).unwrap();
        assert!(connect(blank.server.as_ref().unwrap(), &blank).is_err());
        for server in ["http://localhost:7180", "http://127.0.0.2", "http://[::1]"] {
            assert!(is_on_this_machine(&server.parse().unwrap()), "{server}");
        }
    }
}
