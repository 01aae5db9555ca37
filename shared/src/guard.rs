//! The address guard: keeps requests that outsiders can steer away from loopback, private and link-local addresses.

use url::Url;

use crate::outcome::Failure;

/// Which private addresses may be reached: the setting `ALLOW_PRIVATE`.
#[derive(Clone, Debug, Default)]
pub struct Guard;

impl std::str::FromStr for Guard {
    type Err = String;
    fn from_str(_text: &str) -> Result<Self, String> {
        Ok(Guard)
    }
}

impl Guard {
    /// A guard that refuses nothing, for a request to the one host that a person has allowed.
    pub fn open() -> Guard {
        Guard
    }

    /// Refuses a URL whose host is a forbidden IP address. Such hosts skip DNS, so call this before every request.
    pub fn check(&self, _url: &Url) -> Result<(), Failure> {
        todo!()
    }

    /// A client that refuses forbidden addresses after DNS, follows no redirect and uses no proxy.
    pub fn client(&self) -> reqwest::ClientBuilder {
        todo!()
    }
}

/// Whether the host is `localhost`, or a loopback or private IP address: one that a person allows by typing it.
pub fn is_typed_private(_url: &Url) -> bool {
    todo!()
}

/// Why a request by a guarded client failed. The message holds no URL, so no secret.
pub fn explain(_error: &reqwest::Error) -> Failure {
    todo!()
}
