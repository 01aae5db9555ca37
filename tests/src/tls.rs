//! TLS for servers on loopback.

use std::sync::Arc;

use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use tokio_rustls::TlsAcceptor;

/// A server's side of TLS for these names or addresses, and its certificate as PEM.
pub fn self_signed(names: Vec<String>) -> (TlsAcceptor, String) {
    let made = rcgen::generate_simple_self_signed(names).expect("a certificate");
    (acceptor(&made.cert, &made.signing_key), made.cert.pem())
}

/// Signs the certificates of many servers.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Default for Authority {
    fn default() -> Authority {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "Test authority");
        Authority(CertifiedIssuer::self_signed(params, key()).expect("a certificate"))
    }
}

impl Authority {
    /// Its own certificate.
    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// A server's side of TLS for these names or addresses.
    pub fn server(&self, names: Vec<String>) -> TlsAcceptor {
        let key = key();
        let certificate = CertificateParams::new(names).and_then(|params| params.signed_by(&key, &self.0));
        acceptor(&certificate.expect("a certificate"), &key)
    }
}

fn key() -> KeyPair {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).expect("a key")
}

fn acceptor(certificate: &Certificate, key: &KeyPair) -> TlsAcceptor {
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(vec![certificate.der().clone()], key))
        .expect("settings for TLS");
    Arc::new(config).into()
}
