//! What a site's response means, whether a fetcher or an outside crawler got it.

pub mod headers;
pub mod status;
