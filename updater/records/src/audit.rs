//! Whether a source still shows what its site publishes.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::message::DoubtReason;
use shinchaku_shared::time::Time;
use shinchaku_shared::words;
use utoipa::ToSchema;

/// Why a source may not show what its site publishes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Doubt {
    pub reason: DoubtReason,
    /// What is wrong, and what to look at.
    pub message: String,
    pub since: Time,
}

words! {
    /// How a source stands to its site.
    #[derive(Default, ToSchema)]
    pub enum Verdict {
        Agrees = "agrees",
        Behind = "behind",
        /// There was no list to compare it with. That is no cause for doubt.
        #[default]
        Unchecked = "unchecked",
    }
}

/// What came of comparing a source with its site.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Audit {
    pub source: SourceId,
    pub at: Time,
    pub verdict: Verdict,
    /// How many rows of the site were stored as entries, old ones included.
    pub new: u64,
    pub message: String,
}
