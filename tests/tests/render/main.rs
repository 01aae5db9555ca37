//! `--render`, with Debian's Chromium.

mod browser;
mod escapes;
mod failures;
mod lists;
mod newsroom;
