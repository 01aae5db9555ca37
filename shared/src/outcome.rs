//! The words in which a poll's end is told.
//!
//! Messages encode a variant by its position: add new ones at the end.

use serde::{Deserialize, Serialize};

/// Declares an enum whose variants have fixed names in JSON, in the database and on the command line.
///
/// `Name = "word" since 2` declares a variant that messages of version 1 cannot hold (see [`crate::codec`]).
#[macro_export]
macro_rules! words {
    // As a `literal` the word would be opaque to utoipa, which would describe the variants by their Rust names.
    ($(#[$meta:meta])* $visibility:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:tt $(since $version:literal)?,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
        $visibility enum $name { $($(#[$doc])* #[serde(rename = $word)] $variant,)+ }

        impl $name {
            $visibility const ALL: &[Self] = &[$(Self::$variant),+];

            $visibility fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                match self { $(Self::$variant => { $($crate::codec::require_version($version);)? })+ }
                serializer.serialize_unit_variant(stringify!($name), *self as u32, self.as_str())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;
            fn from_str(text: &str) -> std::result::Result<Self, String> {
                (Self::ALL.iter().copied().find(|word| word.as_str() == text))
                    .ok_or_else(|| format!("{text:?} is not one of {}", [$($word),+].join(", ")))
            }
        }
    };
}

words! {
    /// How a poll ended.
    #[derive(utoipa::ToSchema)]
    pub enum Outcome {
        New = "new",
        Filtered = "filtered",
        Updated = "updated",
        Unchanged = "unchanged",
        Empty = "empty",
        Blocked = "blocked",
        Failed = "failed",
    }
}

impl Outcome {
    /// Whether we know what the source holds.
    pub fn is_good(self) -> bool {
        !matches!(self, Outcome::Blocked | Outcome::Failed)
    }
}

words! {
    /// Why a poll was unchanged, blocked or failed.
    #[derive(utoipa::ToSchema)]
    pub enum Reason {
        NotModified = "not_modified",
        SameBody = "same_body",
        SameEntries = "same_entries",
        RobotsDisallowed = "robots_disallowed",
        RobotsUnreachable = "robots_unreachable",
        PrivateAddress = "private_address",
        AllSkipped = "all_skipped",
        HttpStatus = "http_status",
        RateLimited = "rate_limited",
        Challenge = "challenge",
        Gone = "gone",
        NotAFeed = "not_a_feed",
        Unreadable = "unreadable",
        SelectorMissed = "selector_missed",
        TooLarge = "too_large",
        TooManyRedirects = "too_many_redirects",
        Timeout = "timeout",
        Dns = "dns",
        Connection = "connection",
        Tls = "tls",
        Lost = "lost",
        Internal = "internal",
        RenderFailed = "render_failed" since 2,
        NoBrowser = "no_browser" since 2,
    }
}

impl Reason {
    pub fn outcome(self) -> Outcome {
        match self {
            Reason::NotModified | Reason::SameBody | Reason::SameEntries => Outcome::Unchanged,
            Reason::RobotsDisallowed | Reason::RobotsUnreachable | Reason::PrivateAddress | Reason::AllSkipped => {
                Outcome::Blocked
            }
            _ => Outcome::Failed,
        }
    }

    /// Whether the site never answered, so that the fault may be our own network's.
    pub fn is_network(self) -> bool {
        matches!(self, Reason::Timeout | Reason::Dns | Reason::Connection | Reason::Tls)
    }
}

words! {
    /// Whose fault a network failure was, as far as a control source can tell.
    #[derive(utoipa::ToSchema)]
    pub enum Blame {
        Site = "site",
        Us = "us",
    }
}

words! {
    /// What robots.txt meant for a request.
    #[derive(utoipa::ToSchema)]
    pub enum RobotsDecision {
        Allowed = "allowed",
        Disallowed = "disallowed",
        NoFile = "no_file",
        Unreachable = "unreachable",
        Overridden = "overridden",
    }
}

/// A failed or blocked attempt to get or read a document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub reason: Reason,
    /// The cause, for people, with the way out where there is one. Holds no secret.
    pub message: String,
    /// The document's root element, when it had one.
    pub root: Option<String>,
}

impl Failure {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Failure { reason, message: message.into(), root: None }
    }
}
