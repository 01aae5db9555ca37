//! A worker's `/healthz`, `/readyz` and `/metrics`, and the check that asks for them.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;

use super::Stage;
use crate::message::Role;
use crate::process::Shutdown;

const CHECK_WITHIN: Duration = Duration::from_secs(4);

/// Serves the three pages in the background.
pub(super) async fn serve(stage: Stage, role: Role, address: SocketAddr) -> anyhow::Result<()> {
    let listener = TcpListener::bind(address).await.map_err(|error| {
        anyhow::anyhow!("cannot listen on {address}: {error}; set SHINCHAKU_METRICS_LISTEN to another address")
    })?;
    tracing::info!("health and metrics are at http://{}", listener.local_addr()?);
    let pages = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(move |State(stage)| async move { metrics(&stage, role) }));
    // They go on answering while the stage finishes its work after the shutdown.
    let (patience, never) = (stage.settings.client_timeout, Shutdown::new());
    tokio::spawn(crate::server::serve(listener, pages.with_state(stage), patience, never));
    Ok(())
}

async fn ready(State(stage): State<Stage>) -> (StatusCode, String) {
    match stage.trouble() {
        None => (StatusCode::OK, "ok\n".into()),
        Some(trouble) => (StatusCode::SERVICE_UNAVAILABLE, trouble + "\n"),
    }
}

fn metrics(stage: &Stage, role: Role) -> impl IntoResponse + use<> {
    let mut registry = Registry::with_prefix("shinchaku");
    let labels = [("role", role.as_str()), ("version", crate::VERSION)];
    registry.register("build", "What this process is", Info::new(labels));
    let ready = ConstGauge::new(i64::from(stage.trouble().is_none()));
    registry.register("ready", "Whether this process reaches all that it needs", ready);
    stage.queue.register(&mut registry);
    let mut page = String::new();
    prometheus_client::encoding::text::encode(&mut page, &registry).expect("text is written into memory");
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], page)
}

/// Asks the worker that listens on `address` whether it is ready.
pub(super) async fn check(mut address: SocketAddr) -> anyhow::Result<()> {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(CHECK_WITHIN).build()?;
    let response = (client.get(format!("http://{address}/readyz")).send().await.ok())
        .with_context(|| format!("no worker answers on {address}"))?;
    if !response.status().is_success() {
        anyhow::bail!("not ready: {}", response.text().await?.trim());
    }
    Ok(())
}
