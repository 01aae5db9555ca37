//! Why a use case was refused, in the form in which the API tells it.

use axum::http::StatusCode;
use shinchaku_records::{Refusal, Tried};
use shinchaku_shared::outcome::{Failure, Reason};

use crate::store::StoreError;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.detail)]
pub(crate) struct Error(pub Box<Refusal>);

impl Error {
    pub(crate) fn new(status: StatusCode, reason: &str, detail: impl Into<String>) -> Error {
        let title = status.canonical_reason().unwrap_or_default().to_owned();
        let (status, reason) = (status.as_u16(), reason.to_owned());
        Error(Box::new(Refusal { title, status, detail: detail.into(), reason, tried: Vec::new() }))
    }

    pub(crate) fn invalid(detail: impl Into<String>) -> Error {
        Error::new(StatusCode::BAD_REQUEST, "invalid", detail)
    }

    pub(crate) fn not_found(detail: impl Into<String>) -> Error {
        Error::new(StatusCode::NOT_FOUND, "not_found", detail)
    }

    pub(crate) fn conflict(reason: &str, detail: impl Into<String>) -> Error {
        Error::new(StatusCode::CONFLICT, reason, detail)
    }

    pub(crate) fn unavailable(detail: impl Into<String>) -> Error {
        Error::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail)
    }

    pub(crate) fn internal(detail: impl ToString) -> Error {
        Error::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", detail.to_string())
    }

    pub(crate) fn with_tried(mut self, tried: Vec<Tried>) -> Error {
        self.0.tried = tried;
        self
    }

    /// Whether a service is down, so that the same work may succeed later.
    pub(crate) fn is_outage(&self) -> bool {
        self.0.status == StatusCode::SERVICE_UNAVAILABLE
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Error {
        match error {
            StoreError::Outage(cause) => Error::unavailable(cause),
            StoreError::Fault(cause) => Error::internal(cause),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        let too_large = failure.reason == Reason::TooLarge;
        let status = if too_large { StatusCode::PAYLOAD_TOO_LARGE } else { StatusCode::UNPROCESSABLE_ENTITY };
        Error::new(status, failure.reason.as_str(), failure.message)
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Error {
        Error::internal(format!("the work stopped unexpectedly: {error}"))
    }
}
