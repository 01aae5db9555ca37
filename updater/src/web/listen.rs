//! Serving the routes over HTTP.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use anyhow::anyhow;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use url::Url;

use crate::Updater;

/// How long the requests in hand may take after the shutdown.
const PARTING: Duration = Duration::from_secs(3);

/// An updater that has its port.
pub struct Listening {
    updater: Updater,
    listener: TcpListener,
    url: Url,
}

impl Updater {
    /// Takes the port, and announces it in the data folder.
    pub async fn listen(&self) -> anyhow::Result<Listening> {
        let wanted = self.settings().listen;
        let listener = TcpListener::bind(wanted).await.map_err(|error| {
            let cause =
                if error.kind() == ErrorKind::AddrInUse { "the port is in use".into() } else { error.to_string() };
            anyhow!("cannot listen on {wanted}: {cause}; choose another address with --listen or SHINCHAKU_LISTEN")
        })?;
        let mut address = listener.local_addr()?;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                IpAddr::V4(Ipv4Addr::LOCALHOST)
            } else {
                IpAddr::V6(Ipv6Addr::LOCALHOST)
            });
        }
        let url = format!("http://{address}/").parse()?;
        self.folder.announce(&url)?;
        Ok(Listening { updater: self.clone(), listener, url })
    }
}

impl Listening {
    /// Where this machine reaches it.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Serves until the shutdown.
    pub async fn serve(self) -> anyhow::Result<()> {
        let shutdown = self.updater.stage.shutdown.clone();
        let listener = self.listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let server =
            axum::serve(listener, self.updater.router()).with_graceful_shutdown(shutdown.clone().cancelled_owned());
        tokio::select! {
            served = server => Ok(served?),
            () = async { shutdown.cancelled().await; tokio::time::sleep(PARTING).await } => Ok(()),
        }
    }
}
