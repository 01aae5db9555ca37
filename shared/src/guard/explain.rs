//! From the HTTP client's chain of errors to a reason and a sentence.

use std::error::Error;
use std::io;

use crate::outcome::{Failure, Reason};

/// Why a request by a guarded client failed. The message holds no URL, so no secret.
pub fn explain(error: &reqwest::Error) -> Failure {
    // The outermost error is the only one that names the URL.
    let causes = || std::iter::successors(error.source(), |&cause| beneath(cause));
    if let Some(failure) = causes().find_map(|cause| cause.downcast_ref::<Failure>()) {
        return failure.clone();
    }
    if let Some(tls) = causes().find_map(|cause| cause.downcast_ref::<rustls::Error>()) {
        let hint = match tls {
            rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer) => {
                "; to trust an authority of your own, name its certificate in SSL_CERT_FILE"
            }
            rustls::Error::InvalidMessage(_) => "; the server may speak plain http on this port",
            _ => "",
        };
        return Failure::new(Reason::Tls, format!("no secure connection could be made: {tls}{hint}"));
    }
    if error.is_timeout() {
        return Failure::new(Reason::Timeout, "the server did not answer in time");
    }
    let cause = causes().last().map_or("no cause is known".into(), ToString::to_string);
    if error.is_builder() {
        Failure::new(Reason::Internal, format!("the request cannot be made: {cause}"))
    } else if error.is_connect() {
        Failure::new(Reason::Connection, format!("cannot connect to the server: {cause}"))
    } else {
        Failure::new(Reason::Connection, format!("the connection broke before the answer was complete: {cause}"))
    }
}

/// An I/O error's `source` skips the error that it wraps.
fn beneath<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => Some(wrapped),
        None => error.source(),
    }
}
