//! What leaves Shinchaku: notifications, events and output feeds.

mod channels;
mod events;
mod feeds;
mod mail;
mod outbox;
mod problems;
mod recipients;
mod report;
mod scene;
mod webhooks;
