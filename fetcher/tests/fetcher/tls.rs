//! Real handshakes, with sites and with Redis.

use std::sync::Arc;

use axum::http::Version;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use shinchaku_fetcher::Cache;
use shinchaku_shared::message::Finding;
use shinchaku_shared::outcome::Reason;
use tokio::net::{TcpListener, TcpStream};
use url::Url;

use crate::cluster::redis_url;
use crate::rig::{Rig, job};
use crate::site::{FEED, Site, reply};

const IDENTITY: &str = "SHINCHAKU_TEST_TLS_IDENTITY";

/// Trust is read from the environment, so the test is run again in a process that trusts this certificate.
/// Returns the certificate and its key there, and `None` here once that run has passed.
pub(crate) fn in_process_that_trusts(test: &str, certificate: &str, key: &str) -> Option<(String, String)> {
    if let Ok(key) = std::env::var(IDENTITY) {
        return Some((std::fs::read_to_string(std::env::var("SSL_CERT_FILE").unwrap()).unwrap(), key));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, certificate).unwrap();
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args([test, "--include-ignored"]).env(IDENTITY, key).env("SSL_CERT_FILE", file.path());
    // A proxy that never answers, and must never be asked.
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    command.env("HTTPS_PROXY", format!("http://{}", proxy.local_addr().unwrap())).env("NO_PROXY", "");
    let output = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(output.contains("ok. 1 passed"), "{output}");
    None
}

struct Identity {
    certificate: String,
    key: String,
}

impl Identity {
    fn new() -> Identity {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        Identity { certificate: made.cert.pem(), key: made.signing_key.serialize_pem() }
    }

    /// A new identity that is trusted, as [`in_process_that_trusts`] gives it.
    fn trusted(test: &str) -> Option<Identity> {
        let Identity { certificate, key } = Identity::new();
        in_process_that_trusts(test, &certificate, &key).map(|(certificate, key)| Identity { certificate, key })
    }

    /// Serves what is at `plain` over TLS, and returns its address under `scheme`.
    async fn front(&self, plain: &Url, scheme: &str) -> Url {
        let chain = vec![CertificateDer::from_pem_slice(self.certificate.as_bytes()).unwrap()];
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap();
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let config = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let mut config = config.unwrap().with_no_client_auth().with_single_cert(chain, key).unwrap();
        config.alpn_protocols = vec![b"h2".to_vec()];
        let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
        let (listener, mut url) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), plain.clone());
        let (address, behind) = (listener.local_addr().unwrap(), plain.socket_addrs(|| Some(6379)).unwrap());
        url.set_scheme(scheme).and(url.set_ip_host(address.ip())).and(url.set_port(Some(address.port()))).unwrap();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let (handshake, mut far) = (acceptor.accept(socket), TcpStream::connect(&behind[..]).await.unwrap());
                tokio::spawn(async move { tokio::io::copy_bidirectional(&mut handshake.await?, &mut far).await });
            }
        });
        url
    }
}

#[tokio::test]
async fn https_speaks_http2_uses_no_proxy_and_refuses_an_unknown_certificate() {
    let Some(identity) = Identity::trusted("https_speaks_http2") else { return };
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    let plain = site.serve("/feed", reply(200, FEED));
    assert_eq!(rig.poll(&job(&identity.front(&plain, "https").await)).await.document().body.bytes, FEED);
    assert_eq!(site.hits()[1].version, Version::HTTP_2);
    assert_eq!(rig.poll(&job(&Identity::new().front(&plain, "https").await)).await.failure().0.reason, Reason::Tls);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn the_cache_works_over_rediss() {
    let Some(identity) = Identity::trusted("the_cache_works_over_rediss") else { return };
    let (site, redis) = (Site::start().await, identity.front(&redis_url(), "rediss").await);
    let mut rig = Rig::with(Cache::redis(redis.as_str()).unwrap(), &[]);
    let next = rig.commit(&job(&site.serve("/feed", reply(200, FEED).with("etag", "a")))).await;
    assert_eq!(rig.poll(&next).await.report().finding, Finding::NotModified);
}
