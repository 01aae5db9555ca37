//! Servers whose TLS is not quite by the book.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CustomExtension, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use shinchaku_shared::outcome::Reason;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use url::Url;
use x509_cert::der::Encode;
use x509_cert::der::asn1::Ia5String;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{AccessDescription, AuthorityInfoAccessSyntax};

use crate::proxies::MockProxy;
use crate::rig::{Rig, job};
use crate::site::{FEED, Site, listener, read_head, redirect, reply};
use crate::tls::in_process_that_trusts;

type Authority = Issuer<'static, KeyPair>;

fn authority(name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    params
}

fn trusted_root(test: &str) -> Option<Authority> {
    let key = KeyPair::generate().unwrap();
    let certificate = authority("root").self_signed(&key).unwrap();
    let (_, key) = in_process_that_trusts(test, &certificate.pem(), &key.serialize_pem())?;
    Some(Issuer::new(authority("root"), KeyPair::from_pem(&key).unwrap()))
}

/// Makes a certificate say where its issuer's is.
fn naming_issuer(mut params: CertificateParams, address: &Url) -> CertificateParams {
    let access_location = GeneralName::UniformResourceIdentifier(Ia5String::new(address.as_str()).unwrap());
    let description = AccessDescription { access_method: "1.3.6.1.5.5.7.48.2".parse().unwrap(), access_location };
    let content = AuthorityInfoAccessSyntax(vec![description]).to_der().unwrap();
    params.custom_extensions.push(CustomExtension::from_oid_content(&[1, 3, 6, 1, 5, 5, 7, 1, 1], content));
    params
}

fn intermediate(params: CertificateParams, issuer: &Authority) -> (rcgen::Certificate, Authority) {
    let key = KeyPair::generate().unwrap();
    (params.signed_by(&key, issuer).unwrap(), Issuer::new(params, key))
}

/// A server that presents only its own certificate, gives every request this answer, and closes without
/// `close_notify`.
async fn server(issuer: &Authority, issuer_at: &Url, answer: String) -> Url {
    let (key, params) = (KeyPair::generate().unwrap(), CertificateParams::new(["127.0.0.1".to_owned()]).unwrap());
    let certificate = CertificateDer::from(naming_issuer(params, issuer_at).signed_by(&key, issuer).unwrap());
    let config = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![certificate], PrivateKeyDer::Pkcs8(key.serialize_der().into()));
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/feed", listener.local_addr().unwrap()).parse().unwrap();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let Ok(mut socket) = acceptor.accept(socket).await else { continue };
            read_head(&mut socket).await.unwrap();
            socket.write_all(answer.as_bytes()).await.and(socket.flush().await).unwrap();
        }
    });
    url
}

fn answer(headers: &str) -> String {
    format!("HTTP/1.1 200 OK\r\nConnection: close\r\n{headers}\r\n{FEED}")
}

fn whole() -> String {
    answer(&format!("Content-Length: {}\r\n", FEED.len()))
}

#[tokio::test]
async fn missing_intermediates_are_fetched_once_in_any_format() {
    let Some(root) = trusted_root("missing_intermediates_are_fetched") else { return };
    let (files, mut rig) = (Site::start().await, Rig::start(&[]));
    let (upper, issuer) = intermediate(authority("upper"), &root);
    let upper_at = files.serve("/upper.pem", reply(200, upper.pem()));
    let (lower, issuer) = intermediate(naming_issuer(authority("lower"), &upper_at), &issuer);
    let lower_at = files.serve("/lower", redirect(302, files.serve("/lower.der", reply(200, lower.der()))));
    for _ in 0..2 {
        assert_eq!(rig.poll(&job(&server(&issuer, &lower_at, whole()).await)).await.document().body.bytes, FEED);
    }
    assert_eq!(files.paths(), ["/lower", "/lower.der", "/upper.pem"]);

    let certificate = x509_cert::der::Decode::from_der(lower.der()).unwrap();
    let bundle = cms::content_info::ContentInfo::try_from(vec![certificate]).unwrap().to_der().unwrap();
    let url = server(&issuer, &files.serve("/lower.p7c", reply(200, bundle)), whole()).await;
    rig.poll(&job(&url)).await.document();
}

#[tokio::test]
async fn a_fetched_certificate_is_not_trusted_and_comes_through_the_guard() {
    let Some(root) = trusted_root("a_fetched_certificate_is_not_trusted") else { return };
    let (files, mut rig, key) = (Site::start().await, Rig::start(&[]), KeyPair::generate().unwrap());
    let own_root = files.serve("/own", reply(200, authority("own").self_signed(&key).unwrap().der()));
    let url = server(&Issuer::new(authority("own"), key), &own_root, whole()).await;
    assert_eq!(rig.poll(&job(&url)).await.failure().0.reason, Reason::Tls);
    assert_eq!(files.paths(), ["/own"]);

    let (middle, issuer) = intermediate(authority("middle"), &root);
    let url = server(&issuer, &files.serve("/middle", reply(200, middle.der())), whole()).await;
    let (failure, _) = Rig::start(&["--allow-private", "127.0.0.1"]).poll(&job(&url)).await.failure();
    assert!(failure.reason == Reason::Tls && failure.message.contains("SHINCHAKU_ALLOW_PRIVATE"), "{failure}");
    assert_eq!(files.paths(), ["/own"]);
}

#[tokio::test]
async fn a_close_without_notice_ends_only_a_body_that_has_no_other_end() {
    let Some(root) = trusted_root("a_close_without_notice") else { return };
    let (unused, mut rig) = (Site::start().await.base, Rig::start(&[]));
    assert_eq!(rig.poll(&job(&server(&root, &unused, answer("")).await)).await.document().body.bytes, FEED);
    for promise in ["Content-Length: 9999\r\n", "Transfer-Encoding: chunked\r\n\r\nffff"] {
        let (failure, _) = rig.poll(&job(&server(&root, &unused, answer(promise)).await)).await.failure();
        assert_eq!(failure.reason, Reason::Connection);
    }
}

#[tokio::test]
async fn https_is_tunnelled_through_a_proxy() {
    let Some(root) = trusted_root("https_is_tunnelled") else { return };
    let mut rig = Rig::start(&[]);
    let mut job = job(&server(&root, &Site::start().await.base, whole()).await);
    let office = MockProxy::before(&job.url).await;
    job.access.proxy = Some(office.address.to_string().parse().unwrap());
    assert_eq!(rig.poll(&job).await.document().body.bytes, FEED);
    assert!(office.asked()[0].starts_with(&format!("CONNECT {}", job.url.authority())));
}

#[tokio::test]
async fn a_server_that_shares_no_cipher_is_said_to_have_old_ones() {
    // A fatal handshake_failure, a fatal protocol_version, and no alert at all.
    for alert in [&[21, 3, 3, 0, 2, 2, 40][..], &[21, 3, 1, 0, 2, 2, 70], &[]] {
        let listener = listener().await;
        let url = format!("https://{}/feed", listener.local_addr().unwrap()).parse().unwrap();
        tokio::spawn(async move {
            let mut socket = listener.accept().await.unwrap().0;
            assert!(socket.read(&mut [0; 8192]).await.unwrap() > 0);
            socket.write_all(alert).await.unwrap();
        });
        let (failure, _) = Rig::start(&[]).poll(&job(&url)).await.failure();
        assert!(failure.message.contains("old ciphers"), "{failure}");
    }
}
