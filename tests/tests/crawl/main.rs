//! Crawling, as a person sees it: from adding a source to the entries, the poll records and `why`.

mod cache;
mod control;
mod discovery;
mod failures;
mod filters;
mod gaps;
mod pages;
mod pipeline;
mod politeness;
mod redirects;
mod retention;
mod robots;
mod schedule;
mod secrets;
mod sitemaps;
mod sources;
mod steps;
mod subscriptions;
mod transport;
mod why;
