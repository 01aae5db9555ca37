//! Pages whose list a script draws.

use serde_json::{Value, json};
use shinchaku_tests::{Page, Site};

/// Defines `draw(rows)`.
pub(crate) const DRAW: &str = r#"const draw = (rows) => document.getElementById("news").innerHTML = rows.map((row) =>
    `<li><time>${row.date}</time> <a href="${row.url}">${row.title}</a></li>`).join("");"#;

/// So many stories, newest first.
pub(crate) fn rows(count: u32) -> Value {
    let row = |number: u32| {
        let (date, url) = (format!("2026-03-{number:02}"), format!("/news/{number}"));
        json!({"date": date, "url": url, "title": format!("The harbour company's announcement number {number}")})
    };
    (1..=count).rev().map(row).collect()
}

pub(crate) fn data(count: u32) -> Page {
    Page::new("application/json", rows(count).to_string())
}

pub(crate) fn script(code: impl Into<String>) -> Page {
    Page::new("text/javascript", code.into())
}

/// A page with an empty list, and then this markup.
pub(crate) fn shell(markup: &str) -> Page {
    let main = r#"<main><h1>News</h1><ul id="news"></ul></main>"#;
    Page::html(format!("<!DOCTYPE html><title>News</title>{main}<script>{DRAW}</script>{markup}"))
}

/// Puts up a page that runs `code`, and returns its URL.
pub(crate) fn running(site: &Site, path: &str, code: &str) -> String {
    site.put(path, shell(&format!("<script>{code}</script>")))
}
