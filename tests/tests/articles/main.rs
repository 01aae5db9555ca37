//! From links to articles: full text, archives, what was left out, and each story once.

mod archive;
mod full_text;
mod replay;
mod site_archive;
mod skipped;
#[expect(dead_code, reason = "these tests take only some of the steps")]
#[path = "../crawl/steps.rs"]
mod steps;
mod stories;
