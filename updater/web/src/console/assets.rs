//! The style sheet, the scripts and the icon, which are built into the program.

use std::sync::LazyLock;

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;
use shinchaku_service::Context;
use shinchaku_shared::ids::Digest;

const FILES: [(&str, &str, &str); 4] = [
    ("/assets/console.css", "text/css; charset=utf-8", include_str!("assets/console.css")),
    ("/assets/console.js", "text/javascript; charset=utf-8", include_str!("assets/console.js")),
    ("/assets/web-push.js", "text/javascript; charset=utf-8", include_str!("assets/web-push.js")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

/// Goes in the files' addresses, so that a browser may keep them for good.
pub(super) static EDITION: LazyLock<String> =
    LazyLock::new(|| format!("{:x}", Digest::of_parts(FILES.map(|(.., text)| text)).0));

pub(super) fn routes() -> Router<Context> {
    FILES.into_iter().fold(Router::new(), |router, (path, media_type, text)| {
        let headers = [(CONTENT_TYPE, media_type), (CACHE_CONTROL, "public, max-age=31536000, immutable")];
        router.route(path, get(move || std::future::ready((headers, text))))
    })
}
