//! Subscribing a browser to Web Push. The form is on the screen of deliveries.

use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use shinchaku_records::{Channel, NewNotification, PushKeys, VapidKey};
use shinchaku_service::{Context, Notifications, Result};

use crate::console::frame::{Done, Frame};

pub(super) fn routes() -> Router<Context> {
    Router::new().route("/operations/web-push", post(subscribe)).route("/operations/web-push/key", post(key))
}

/// It needs no session, since a browser looks for a new one by itself. Its address never changes.
pub(in crate::console) fn service_worker() -> Router<Context> {
    let headers = [(CONTENT_TYPE, "text/javascript; charset=utf-8"), (CACHE_CONTROL, "no-cache")];
    let script = include_str!("../assets/service-worker.js");
    Router::new().route("/service-worker.js", get(move || std::future::ready((headers, script))))
}

async fn key(State(context): State<Context>) -> Result<Json<VapidKey>> {
    Notifications::new(&context).vapid_key().await.map(Json)
}

async fn subscribe(State(context): State<Context>, frame: Frame) -> Result<Response> {
    let form = &frame.form;
    let new = NewNotification {
        url: form.text("endpoint").into(),
        format: Some(Channel::WebPush),
        keys: Some(PushKeys { p256dh: form.text("p256dh").into(), auth: form.text("auth").into() }),
        tags: form.lines("tag"),
        ..NewNotification::default()
    };
    Notifications::new(&context).add(new).await?;
    Ok(Done::Saved.at("/operations/deliveries"))
}
