//! Sites that are reached through a proxy.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use shinchaku_shared::outcome::Reason;
use shinchaku_shared::proxy::Proxy;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::rig::{Rig, job};
use crate::site::{FEED, Site, listener, read_head, reply};

/// Speaks HTTP and SOCKS 5, and takes every connection to one server, whatever it is asked for.
pub(crate) struct MockProxy {
    pub address: SocketAddr,
    /// How each connection began.
    asked: Arc<Mutex<Vec<String>>>,
}

impl MockProxy {
    pub(crate) async fn before(server: &url::Url) -> MockProxy {
        let (listener, server) = (listener().await, server.socket_addrs(|| None).unwrap()[0]);
        let office = MockProxy { address: listener.local_addr().unwrap(), asked: Arc::default() };
        let asked = office.asked.clone();
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                tokio::spawn(relay(near, server, asked.clone()));
            }
        });
        office
    }

    pub(crate) fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }
}

async fn relay(mut near: TcpStream, server: SocketAddr, asked: Arc<Mutex<Vec<String>>>) -> io::Result<()> {
    let (mut far, mut first) = (TcpStream::connect(server).await?, [0]);
    near.peek(&mut first).await?;
    let head = if first == [5] { socks_target(&mut near).await? } else { read_head(&mut near).await? };
    asked.lock().unwrap().push(head.clone());
    if head.starts_with("CONNECT") {
        near.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    } else if head.starts_with("GET") {
        far.write_all(head.as_bytes()).await?;
    }
    tokio::io::copy_bidirectional(&mut near, &mut far).await.map(drop)
}

/// RFC 1928, without a login.
async fn socks_target(near: &mut TcpStream) -> io::Result<String> {
    near.read_exact(&mut [0; 3]).await?;
    near.write_all(&[5, 0]).await?;
    let host = if near.read_u32().await? & 0xff == 1 {
        Ipv4Addr::from(near.read_u32().await?).to_string()
    } else {
        let mut name = vec![0; near.read_u8().await?.into()];
        near.read_exact(&mut name).await?;
        String::from_utf8(name).unwrap()
    };
    let port = near.read_u16().await?;
    near.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    Ok(format!("SOCKS {host}:{port}"))
}

#[tokio::test]
async fn the_setting_applies_unless_a_source_has_its_own_proxy_or_none() {
    let site = Site::start().await;
    let (office, own) = (MockProxy::before(&site.base).await, MockProxy::before(&site.base).await);
    let mut rig = Rig::start(&["--default-proxy", &format!("http://me:secret@{}", office.address)]);
    let mut job = job(&site.serve("/feed", reply(200, FEED)));
    rig.poll(&job).await.document();
    assert!(office.asked()[0].starts_with(&format!("GET {}robots.txt", site.base)));
    assert_eq!(site.header("proxy-authorization").unwrap(), "Basic bWU6c2VjcmV0");

    job.access.proxy = Some(format!("socks5://{}", own.address).parse().unwrap());
    rig.poll(&job).await.document();
    assert_eq!(own.asked(), [format!("SOCKS {}", site.base.authority())]);
    job.access.proxy = Some(Proxy::Direct);
    rig.poll(&job).await.document();
    assert_eq!((site.header("proxy-authorization"), own.asked().len()), (None, 1));
}

#[tokio::test]
async fn a_private_proxy_is_used_but_private_sites_are_refused_through_it_too() {
    let site = Site::start().await;
    let office = MockProxy::before(&site.base).await;
    let mut rig = Rig::start(&["--allow-private", "false", "--default-proxy", &office.address.to_string()]);
    let mut url = site.serve("/feed", reply(200, FEED));
    for host in ["127.0.0.1", "localhost"] {
        url.set_host(Some(host)).unwrap();
        assert_eq!(rig.poll(&job(&url)).await.failure().0.reason, Reason::PrivateAddress);
    }
    assert!(office.asked().is_empty());
    let mut allowed = job(&url);
    allowed.access.allow_private = true;
    rig.poll(&allowed).await.document();
}

#[tokio::test]
async fn a_proxy_that_is_down_is_named_without_its_password_and_not_bypassed() {
    let (site, closed) = (Site::start().await, listener().await.local_addr().unwrap());
    let mut rig = Rig::start(&["--default-proxy", &format!("http://me:secret@{closed}")]);
    let (failure, _) = rig.poll(&job(&site.serve("/feed", reply(200, FEED)))).await.failure();
    assert!(failure.message.contains(&format!("proxy {closed}")) && !failure.message.contains("secret"), "{failure}");
    assert!(site.hits().is_empty());
}
