//! The commands that look at a document or a site, need no database, and store nothing.

mod discover;
mod parse;
mod robots;
mod sitemap;

pub(super) use discover::DiscoverSite;
pub(super) use parse::Parse;
pub(super) use robots::Robots;
pub(super) use sitemap::Sitemap;
