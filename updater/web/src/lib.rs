//! The updater's HTTP: the API, the console, output feeds, WebSub and Fastladder's API. It calls only the service.

mod api;
mod auth;
mod bodies;
mod console;
mod extract;
mod fastladder;
mod feeds;
mod greader;
mod health;
mod listen;
mod refusal;
mod request_body;
mod route;
mod router;
#[cfg(test)]
mod tests;
mod websub;

pub use listen::{Listening, listen};
pub use request_body::Unlimited;
pub use router::router;
