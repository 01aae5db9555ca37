//! Adding a source: paste a URL, look at what was found, confirm.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use shinchaku_records::{Discover, Discovery, NewSource, Options};
use shinchaku_service::{Context, Discoveries, Result, Sources};
use shinchaku_shared::message::Kind;
use shinchaku_shared::{address, guard};

use super::source::{ends_soon, home};
use crate::console::fields::Fields;
use crate::console::frame::{Done, Frame};
use crate::console::show::{Count, Text};

#[derive(Template)]
#[template(path = "add.html")]
struct Add<'a> {
    frame: &'a Frame,
    found: Option<Discovery>,
}

pub(super) fn routes() -> Router<Context> {
    Router::new().route("/add", get(begin).post(preview)).route("/add/confirm", post(confirm))
}

async fn begin(frame: Frame) -> Result<Response> {
    frame.render(&Add { frame: &frame, found: None })
}

async fn preview(State(context): State<Context>, mut frame: Frame) -> Result<Response> {
    let (url, allow_private) = chosen(&frame.form);
    let (select, time_zone) = (frame.form.get("select"), frame.form.get("time_zone"));
    let found = frame.attempt(
        Discoveries::new(&context)
            .discover(Discover { url, kind: None, select, time_zone, allow_private, render: false })
            .await,
    );
    frame.render(&Add { frame: &frame, found })
}

async fn confirm(State(context): State<Context>, mut frame: Frame) -> Result<Response> {
    let form = &frame.form;
    let ((url, allow_private), kind) = (chosen(form), form.get("kind"));
    let options = Options {
        tags: form.text("tags").split([',', '、']).map(str::to_owned).collect(),
        select: form.get("select"),
        time_zone: form.get("time_zone"),
        allow_private,
        ..Options::default()
    };
    let (name, site, doubt) = (form.get("name"), form.get("site"), form.get("doubt"));
    let new =
        NewSource { url: form.has("url").then_some(url), kind, name, site, doubt, options, ..NewSource::default() };
    let Some((source, is_new)) = frame.attempt(Sources::new(&context).add(new).await) else {
        return frame.render(&Add { frame: &frame, found: None });
    };
    if let Some(poll) = source.pending_poll {
        ends_soon(&context, poll).await?;
    }
    Ok(if is_new { Done::Added } else { Done::Existing }.at(&home(&source)))
}

/// The URL to fetch, and whether it may be private. `url` is what the person typed, and `found` is where discovery led
/// from there. Credentials pass only to the typed origin, and the permission only to the typed host.
fn chosen(form: &Fields) -> (String, bool) {
    let is_private = is_typed_private(form.text("url"));
    let (Ok(typed), Ok(found)) = (address::parse(form.text("url")), address::parse(form.text("found"))) else {
        return (form.text("url").to_owned(), is_private);
    };
    let found = address::with_credentials_at_origin(&typed, found);
    (found.to_string(), is_private && found.host() == typed.host())
}

pub(super) fn is_typed_private(text: &str) -> bool {
    address::parse(text).is_ok_and(|url| guard::is_typed_private(&url))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_typed_holds_for_the_typed_site_alone() {
        let led_to =
            |found: &str| chosen(&Fields::parse(format!("url=http://a:b@127.0.0.1/&found={found}").as_bytes()));
        assert_eq!(led_to("http://127.0.0.1/feed"), ("http://a:b@127.0.0.1/feed".into(), true));
        assert_eq!(led_to("http://127.0.0.2/feed"), ("http://127.0.0.2/feed".into(), false));
    }
}
