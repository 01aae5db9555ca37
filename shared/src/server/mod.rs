//! An HTTP server that no client can hold: it hangs up on slow clients, and caps connections and unsent answers.

mod bodies;
mod clients;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{Request, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::future::BoxFuture;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;
use tower::ServiceExt;

use self::bodies::{PIECE, RequestBody, ResponseBody};
use self::clients::{Client, Clients};
use crate::process::{self, Shutdown};

/// How long the requests in hand may take after the shutdown.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);
const MOST_CONNECTIONS: u64 = 2048;
/// The most that is buffered for one connection, which is also the longest head of a request.
const BUFFER_BYTES: usize = 128 << 10;
/// How many bytes of large answers may wait for their readers.
const UNSENT_BYTES: usize = 64 << 20;

/// Serves until the shutdown. `patience` is how long a client may take over a request's head, over each 64 KiB of a
/// body in either direction, and between requests.
///
/// The future is boxed so that the server is compiled once, here, and not again in each program that runs it.
#[inline(never)]
pub fn serve(listener: TcpListener, routes: Router, patience: Duration, shutdown: Shutdown) -> BoxFuture<'static, ()> {
    Box::pin(async move {
        // The other three quarters of the files are for crawling and for the database.
        let clients = Clients::new((process::open_files() / 4).min(MOST_CONNECTIONS) as usize);
        let server = Server { routes, patience, shutdown, unsent: Arc::new(Semaphore::new(UNSENT_BYTES)) };
        let connections = TaskTracker::new();
        let accept = async {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => drop(connections.spawn(server.clone().converse(stream, clients.admit().await))),
                    Err(error) => {
                        tracing::debug!("a connection could not be accepted: {error}");
                        tokio::time::sleep(Duration::from_millis(100)).await;
                    }
                }
            }
        };
        let _: Option<Infallible> = server.shutdown.run_until_cancelled(accept).await;
        drop(listener);
        connections.close();
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, connections.wait()).await;
    })
}

#[derive(Clone)]
struct Server {
    routes: Router,
    patience: Duration,
    shutdown: Shutdown,
    unsent: Arc<Semaphore>,
}

impl Server {
    async fn converse(self, stream: TcpStream, client: Arc<Client>) {
        let _ = stream.set_nodelay(true);
        let (server, asking) = (self.clone(), client.clone());
        let service =
            tower::service_fn(move |request: Request<_>| server.clone().answer(request.map(Body::new), asking.clone()));
        let mut builder = Builder::new(TokioExecutor::new());
        builder.http1().max_buf_size(BUFFER_BYTES);
        builder.http2().max_concurrent_streams(32).max_send_buf_size(PIECE);
        let mut connection =
            std::pin::pin!(builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(service)));
        tokio::select! {
            _ = connection.as_mut() => {}
            () = client.is_given_up(self.patience) => {}
            () = self.shutdown.cancelled() => {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
        }
    }

    async fn answer(self, request: Request<Body>, client: Arc<Client>) -> Result<Response, Infallible> {
        let (is_read, handling) = (request.method().is_safe(), client.handle());
        let request = request.map(|body| Body::new(RequestBody::new(body, client.clone())));
        let Ok(response) = self.routes.oneshot(request).await;
        drop(handling);
        let size = response.body().size_hint().lower().min(UNSENT_BYTES as u64) as u32;
        let room = (size as usize > PIECE).then(|| self.unsent.try_acquire_many_owned(size));
        // What has changed something is answered in any case.
        if is_read && room.as_ref().is_some_and(Result::is_err) {
            return Ok(busy());
        }
        Ok(response.map(|body| Body::new(ResponseBody::new(body, client, room.and_then(Result::ok)))))
    }
}

fn busy() -> Response {
    let problem = r#"{"type":"about:blank","title":"Service Unavailable","status":503,"reason":"unavailable",
"detail":"too many large answers are waiting for their readers; ask again in a moment, or for fewer entries"}"#;
    let headers = [(CONTENT_TYPE, "application/problem+json"), (RETRY_AFTER, "5")];
    (StatusCode::SERVICE_UNAVAILABLE, headers, problem).into_response()
}
