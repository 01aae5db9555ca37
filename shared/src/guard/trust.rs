//! The TLS settings that all guarded clients share.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, OtherError, SignatureScheme};
use rustls_platform_verifier::Verifier;

static PROVIDER: LazyLock<Arc<CryptoProvider>> =
    LazyLock::new(|| Arc::new(rustls::crypto::aws_lc_rs::default_provider()));

pub(super) fn config() -> ClientConfig {
    static CONFIG: LazyLock<ClientConfig> = LazyLock::new(|| config_with(Vec::new()));
    CONFIG.clone()
}

/// Settings under which `intermediates` count as if the server had presented them. They are not trusted for that.
pub(super) fn config_with(intermediates: Vec<CertificateDer<'static>>) -> ClientConfig {
    let mut config = ClientConfig::builder_with_provider(PROVIDER.clone())
        .with_safe_default_protocol_versions()
        .expect("the default provider has the default protocol versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(SystemTrust { intermediates }))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    config
}

/// The refusal of a chain that leads to no trusted root. It keeps the chain, which may name where its rest is.
#[derive(Debug, thiserror::Error)]
#[error("the server's certificate has an unknown issuer")]
pub(super) struct UnknownIssuer {
    pub presented: Vec<CertificateDer<'static>>,
}

/// The platform's verifier, loaded at the first handshake: plain http neither pays for the system's certificates nor
/// fails on a machine that has none.
#[derive(Debug)]
struct SystemTrust {
    intermediates: Vec<CertificateDer<'static>>,
}

fn verifier() -> Result<&'static Verifier, Error> {
    static VERIFIER: LazyLock<Result<Verifier, Error>> = LazyLock::new(|| Verifier::new(PROVIDER.clone()));
    VERIFIER.as_ref().map_err(Error::clone)
}

impl ServerCertVerifier for SystemTrust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let all: Vec<_> =
            intermediates.iter().chain(&self.intermediates).map(|it| CertificateDer::from(&it[..])).collect();
        verifier()?.verify_server_cert(certificate, &all, name, ocsp, now).map_err(|error| match error {
            Error::InvalidCertificate(CertificateError::UnknownIssuer) => {
                let presented = [certificate].into_iter().chain(intermediates).map(|it| it.to_vec().into()).collect();
                CertificateError::Other(OtherError(Arc::new(UnknownIssuer { presented }))).into()
            }
            other => other,
        })
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verifier()?.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verifier()?.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}
