//! Where news is sent, and how far each message has got.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::get;
use shinchaku_records::{Delivery, DeliveryState, Notification, Page, Paging};

use crate::Updater;
use crate::service::{Error, Result};
use crate::web::console::frame::{Done, Frame};
use crate::web::console::show::{Count, Moment, Text};

const DELIVERIES: &str = "/operations/deliveries";
const NOTIFICATIONS: u32 = 10;

#[derive(Template)]
#[template(path = "deliveries.html")]
struct Deliveries<'a> {
    frame: &'a Frame,
    notifications: Page<Notification>,
    deliveries: Page<Delivery>,
}

pub(super) fn routes() -> Router<Updater> {
    Router::new().route(DELIVERIES, get(list).post(test))
}

async fn list(State(updater): State<Updater>, frame: Frame) -> Result<Response> {
    let paging = Paging { after: frame.query.get("notifications"), limit: Some(NOTIFICATIONS) };
    let (notifications, deliveries) =
        (updater.notifications(&paging).await?, updater.deliveries(&frame.paging()).await?);
    frame.render(&Deliveries { frame: &frame, notifications, deliveries })
}

async fn test(State(updater): State<Updater>, mut frame: Frame) -> Result<Response> {
    let test = updater.test_notification(frame.form.text("id")).await?;
    if test.delivered {
        return Ok(Done::Delivered.at(DELIVERIES));
    }
    frame.refusal =
        Some(Error::conflict("undelivered", format!("The test message was not delivered: {}", test.message)));
    list(State(updater), frame).await
}
