//! Topics.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A query with a name, over the entries of all sources.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SavedTopic {
    pub name: String,
    pub query: String,
}
