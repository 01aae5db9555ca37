//! Notifications, and their deliveries.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use shinchaku_records::{Delivery, NewNotification, Notification, NotificationTest, Page, Paging, VapidKey};
use shinchaku_service::{Context, Notifications, Result};

use crate::extract::{Id, JsonBody, Query};
use crate::route::{JSON, Route, api, page, record};

pub(crate) fn routes() -> Vec<Route> {
    vec![
        api("GET /notifications", "list_notifications", "List where news is sent", list)
            .query::<Paging>()
            .gives(page::<Notification>()),
        api("POST /notifications", "add_notification", "Send news to a webhook, a chat or a mail address", add)
            .takes::<NewNotification>()
            .response("201", "It is added. Only this answer has its secret.", [(JSON, record::<Notification>())]),
        api("DELETE /notifications/{id}", "remove_notification", "Stop sending", remove)
            .gives(record::<Notification>()),
        api("POST /notifications/{id}/test", "test_notification", "Send a test message", test)
            .gives(record::<NotificationTest>()),
        api("POST /web-push/key", "web_push_key", "The key that a browser subscribes with; it is made once", key)
            .gives(record::<VapidKey>()),
        api("GET /deliveries", "list_deliveries", "List the messages that are owed, delivered or parked", deliveries)
            .query::<Paging>()
            .gives(page::<Delivery>()),
    ]
}

async fn list(State(context): State<Context>, Query(paging): Query<Paging>) -> Result<Json<Page<Notification>>> {
    Notifications::new(&context).list(&paging).await.map(Json)
}

async fn add(
    State(context): State<Context>,
    JsonBody(request): JsonBody<NewNotification>,
) -> Result<(StatusCode, Json<Notification>)> {
    Ok((StatusCode::CREATED, Json(Notifications::new(&context).add(request).await?)))
}

async fn remove(State(context): State<Context>, Id(id): Id) -> Result<Json<Notification>> {
    Notifications::new(&context).remove(&id).await.map(Json)
}

async fn test(State(context): State<Context>, Id(id): Id) -> Result<Json<NotificationTest>> {
    Notifications::new(&context).test(&id).await.map(Json)
}

async fn key(State(context): State<Context>) -> Result<Json<VapidKey>> {
    Notifications::new(&context).vapid_key().await.map(Json)
}

async fn deliveries(State(context): State<Context>, Query(paging): Query<Paging>) -> Result<Json<Page<Delivery>>> {
    Notifications::new(&context).deliveries(&paging).await.map(Json)
}
