//! The fetcher against real servers on loopback.

mod cluster;
mod discovery;
mod polls;
mod requests;
mod rig;
mod robots;
mod site;
mod tls;
mod turns;
