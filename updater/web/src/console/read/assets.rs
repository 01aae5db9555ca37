//! The reader's scripts and style sheet, which are built into the program.

use std::sync::LazyLock;

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;
use shinchaku_service::Context;
use shinchaku_shared::ids::Digest;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 8] = [
    ("entry.js", SCRIPT, include_str!("assets/entry.js")),
    ("main.js", SCRIPT, include_str!("assets/main.js")),
    ("manifest.json", "application/manifest+json", include_str!("assets/manifest.json")),
    ("page.js", SCRIPT, include_str!("assets/page.js")),
    ("read.css", "text/css; charset=utf-8", include_str!("assets/read.css")),
    ("server.js", SCRIPT, include_str!("assets/server.js")),
    ("sources.js", SCRIPT, include_str!("assets/sources.js")),
    ("view.js", SCRIPT, include_str!("assets/view.js")),
];

/// It changes with the files, so a browser may keep them for good, and one script can import another by its name.
pub(super) static FOLDER: LazyLock<String> =
    LazyLock::new(|| format!("/assets/read-{:x}", Digest::of_parts(FILES.map(|(.., text)| text)).0));

pub(super) fn routes() -> Router<Context> {
    FILES.into_iter().fold(Router::new(), |router, (name, media_type, text)| {
        let headers = [(CONTENT_TYPE, media_type), (CACHE_CONTROL, "public, max-age=31536000, immutable")];
        router.route(&format!("{}/{name}", *FOLDER), get(move || std::future::ready((headers, text))))
    })
}
