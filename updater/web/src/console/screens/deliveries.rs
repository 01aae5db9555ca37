//! Where news is sent, and how far each message has got.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::get;
use shinchaku_records::{Delivery, DeliveryState, Notification, Page, Paging};
use shinchaku_service::{Context, Error, Notifications, Result};

use crate::console::frame::{Done, Frame};
use crate::console::show::{Count, Moment, Text};

pub(super) const DELIVERIES: &str = "/operations/deliveries";
const NOTIFICATIONS: u32 = 10;

#[derive(Template)]
#[template(path = "deliveries.html")]
struct Deliveries<'a> {
    frame: &'a Frame,
    notifications: Page<Notification>,
    deliveries: Page<Delivery>,
}

pub(super) fn routes() -> Router<Context> {
    Router::new().route(DELIVERIES, get(list).post(test))
}

async fn list(State(context): State<Context>, frame: Frame) -> Result<Response> {
    let paging = Paging { after: frame.query.get("notifications"), limit: Some(NOTIFICATIONS) };
    let (notifications, deliveries) = (
        Notifications::new(&context).list(&paging).await?,
        Notifications::new(&context).deliveries(&frame.paging()).await?,
    );
    frame.render(&Deliveries { frame: &frame, notifications, deliveries })
}

async fn test(State(context): State<Context>, mut frame: Frame) -> Result<Response> {
    let test = Notifications::new(&context).test(frame.form.text("id")).await?;
    if test.delivered {
        return Ok(Done::Delivered.at(DELIVERIES));
    }
    frame.refusal =
        Some(Error::conflict("undelivered", format!("The test message was not delivered: {}", test.message)));
    list(State(context), frame).await
}
