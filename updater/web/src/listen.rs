//! Serving the routes over HTTP.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use anyhow::anyhow;
use shinchaku_service::Context;
use shinchaku_shared::server;
use tokio::net::TcpListener;
use url::Url;

use crate::router::router;

/// An updater that has its port.
pub struct Listening {
    context: Context,
    listener: TcpListener,
    url: Url,
}

/// Takes the port, and announces it in the data folder.
pub async fn listen(context: &Context) -> anyhow::Result<Listening> {
    let wanted = context.settings().listen;
    let listener = TcpListener::bind(wanted).await.map_err(|error| {
        let cause = if error.kind() == ErrorKind::AddrInUse { "the port is in use".into() } else { error.to_string() };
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
    context.folder.announce(&url)?;
    Ok(Listening { context: context.clone(), listener, url })
}

impl Listening {
    /// Where this machine reaches it.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Serves until the shutdown.
    pub async fn serve(self) -> anyhow::Result<()> {
        let (patience, shutdown) = (self.context.settings().client_timeout, self.context.stage.shutdown.clone());
        server::serve(self.listener, router(&self.context), patience, shutdown).await;
        Ok(())
    }
}
