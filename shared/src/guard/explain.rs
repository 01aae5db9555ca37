//! From the HTTP client's chain of errors to a reason and a sentence.

use std::error::Error;
use std::io;

use rustls::pki_types::CertificateDer;
use rustls::{AlertDescription, CertificateError};

use super::trust::UnknownIssuer;
use crate::outcome::{Failure, Reason};

const OLD_TLS: &str = "the server may have only old ciphers (CBC, RSA key exchange) or TLS 1.0 and 1.1, which are not \
    supported; ask the site to update its TLS, or watch its http address";

/// Why a request by a guarded client failed. The message holds no URL, so no secret.
pub fn explain(error: &reqwest::Error) -> Failure {
    if let Some(failure) = cause::<Failure>(error) {
        return failure.clone();
    }
    if let Some(tls) = cause::<rustls::Error>(error) {
        use AlertDescription::{HandshakeFailure, InsufficientSecurity, ProtocolVersion};
        let why = match tls {
            _ if incomplete_chain(error).is_some() => "the server's certificate has an unknown issuer; to trust an \
                authority of your own, name its certificate in SSL_CERT_FILE"
                .to_owned(),
            rustls::Error::InvalidMessage(_) => format!("{tls}; the server may speak plain http on this port"),
            rustls::Error::AlertReceived(HandshakeFailure | InsufficientSecurity | ProtocolVersion)
            | rustls::Error::PeerIncompatible(_) => format!("{tls}; {OLD_TLS}"),
            _ => tls.to_string(),
        };
        return Failure::new(Reason::Tls, format!("no secure connection could be made: {why}"));
    }
    if error.is_timeout() {
        return Failure::new(Reason::Timeout, "the server did not answer in time");
    }
    let root = causes(error).last().map_or("no cause is known".into(), ToString::to_string);
    // Some servers that share no cipher with us hang up without an alert.
    let hung_up = has_kind(error, io::ErrorKind::UnexpectedEof) || has_kind(error, io::ErrorKind::ConnectionReset);
    if error.is_builder() {
        Failure::new(Reason::Internal, format!("the request cannot be made: {root}"))
    } else if error.is_connect() && hung_up && error.url().is_some_and(|url| url.scheme() == "https") {
        Failure::new(
            Reason::Connection,
            format!("the server hung up during the TLS handshake: {root}; if it always does, {OLD_TLS}"),
        )
    } else if error.is_connect() {
        Failure::new(Reason::Connection, format!("cannot connect to the server: {root}"))
    } else {
        Failure::new(Reason::Connection, format!("the connection broke before the answer was complete: {root}"))
    }
}

/// The certificates that the server presented, if the request failed because they lead to no trusted root.
pub fn incomplete_chain(error: &reqwest::Error) -> Option<&[CertificateDer<'static>]> {
    let rustls::Error::InvalidCertificate(CertificateError::Other(other)) = cause::<rustls::Error>(error)? else {
        return None;
    };
    other.0.downcast_ref::<UnknownIssuer>().map(|unknown| &unknown.presented[..])
}

/// Whether the server closed the connection in an orderly way, but without the `close_notify` that TLS asks for.
pub fn is_unannounced_close(error: &reqwest::Error) -> bool {
    has_kind(error, io::ErrorKind::UnexpectedEof)
}

/// The errors beneath the outermost, which is the only one that names the URL.
fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(error.source(), |&cause| beneath(cause))
}

fn cause<E: Error + 'static>(error: &reqwest::Error) -> Option<&E> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

fn has_kind(error: &reqwest::Error, kind: io::ErrorKind) -> bool {
    causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|cause| cause.kind() == kind)
}

/// An I/O error's `source` skips the error that it wraps.
fn beneath<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => Some(wrapped),
        None => error.source(),
    }
}
