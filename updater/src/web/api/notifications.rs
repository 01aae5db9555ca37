//! Notifications, and their deliveries.

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use shinchaku_records::{Delivery, NewNotification, Notification, NotificationTest, Page, Paging};

use crate::Updater;
use crate::service::Result;
use crate::web::extract::{Id, JsonBody, Query};

pub(super) fn routes() -> Router<Updater> {
    Router::new()
        .route("/notifications", get(list).post(add))
        .route("/notifications/{id}", delete(remove))
        .route("/notifications/{id}/test", post(test))
        .route("/deliveries", get(deliveries))
}

async fn list(State(updater): State<Updater>, Query(paging): Query<Paging>) -> Result<Json<Page<Notification>>> {
    updater.notifications(&paging).await.map(Json)
}

async fn add(
    State(updater): State<Updater>,
    JsonBody(request): JsonBody<NewNotification>,
) -> Result<(StatusCode, Json<Notification>)> {
    Ok((StatusCode::CREATED, Json(updater.add_notification(request).await?)))
}

async fn remove(State(updater): State<Updater>, Id(id): Id) -> Result<Json<Notification>> {
    updater.remove_notification(&id).await.map(Json)
}

async fn test(State(updater): State<Updater>, Id(id): Id) -> Result<Json<NotificationTest>> {
    updater.test_notification(&id).await.map(Json)
}

async fn deliveries(State(updater): State<Updater>, Query(paging): Query<Paging>) -> Result<Json<Page<Delivery>>> {
    updater.deliveries(&paging).await.map(Json)
}
