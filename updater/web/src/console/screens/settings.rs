//! A source's settings, and deleting it.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::{Map, Value};
use shinchaku_records::Source;
use shinchaku_service::{Context, Result, Sources};
use shinchaku_shared::message::Kind;

use super::add::is_typed_private;
use super::source::home;
use crate::console::fields::Fields;
use crate::console::frame::{Done, Frame};
use crate::console::show::{Count, Text};
use crate::extract::Id;

const TEXTS: [&str; 12] = [
    "name",
    "url",
    "kind",
    "every",
    "query",
    "time_zone",
    "ignore_robots",
    "proxy",
    "select",
    "select_link",
    "select_title",
    "select_date",
];
const LISTS: [&str; 5] = ["tags", "include", "exclude", "ignore_params", "headers"];
const FLAGS: [&str; 7] = ["allow_empty", "full_text", "archive", "render", "control", "external", "allow_private"];

#[derive(Template)]
#[template(path = "settings.html")]
struct Settings<'a> {
    frame: &'a Frame,
    source: Source,
}

pub(super) fn routes() -> Router<Context> {
    Router::new().route("/sources/{id}/settings", get(show).post(save)).route("/sources/{id}/remove", post(remove))
}

async fn show(State(context): State<Context>, Id(id): Id, mut frame: Frame) -> Result<Response> {
    let source = Sources::new(&context).get(&id).await?;
    frame.form = filled(&source);
    frame.render(&Settings { frame: &frame, source })
}

async fn save(State(context): State<Context>, Id(id): Id, mut frame: Frame) -> Result<Response> {
    let source = Sources::new(&context).get(&id).await?;
    let saved = Sources::new(&context).edit(&id, patch(&source, &frame.form)).await;
    match frame.attempt(saved) {
        Some(source) => Ok(Done::Saved.at(&home(&source))),
        None => frame.render(&Settings { frame: &frame, source }),
    }
}

async fn remove(State(context): State<Context>, Id(id): Id) -> Result<Response> {
    Sources::new(&context).remove(&id).await?;
    Ok(Done::Removed.at("/sources"))
}

/// The form as it stands for a source.
fn filled(source: &Source) -> Fields {
    let (record, mut form) = (serde_json::json!(source), Fields::default());
    for name in TEXTS.into_iter().chain(LISTS).chain(FLAGS) {
        let text = match &record[name] {
            Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"),
            Value::Bool(true) => "on".into(),
            other => other.as_str().unwrap_or_default().into(),
        };
        form.set(name, &text);
    }
    form
}

/// Only what was changed, so that the rules for a new kind or a new host apply to the rest.
fn patch(source: &Source, form: &Fields) -> Map<String, Value> {
    let texts = TEXTS.map(|name| (name, Value::from(form.get(name))));
    let (lists, flags) =
        (LISTS.map(|name| (name, form.lines(name).into())), FLAGS.map(|name| (name, form.has(name).into())));
    let stored = serde_json::json!(source);
    let changed = texts.into_iter().chain(lists).chain(flags).filter(|(name, value)| stored[name] != *value);
    let mut patch: Map<String, Value> = changed.map(|(name, value)| (name.to_owned(), value)).collect();
    if patch.contains_key("url") && is_typed_private(form.text("url")) {
        patch.insert("allow_private".into(), true.into());
    }
    patch
}
