//! The JSON API, under `/api/v1`. Each module declares its routes beside their handlers.

pub(crate) mod entries;
pub(crate) mod events;
pub(crate) mod feeds;
pub(crate) mod leases;
pub(crate) mod notifications;
pub(crate) mod operations;
pub(crate) mod polls;
pub(crate) mod readers;
pub(crate) mod reading;
pub(crate) mod report;
pub(crate) mod sources;
pub(crate) mod tokens;
pub(crate) mod topics;
