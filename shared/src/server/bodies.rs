//! Bodies that note a client's progress as they pass.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use axum::body::Body;
use bytes::{Buf, Bytes};
use http_body::{Body as HttpBody, Frame, SizeHint};
use tokio::sync::OwnedSemaphorePermit;

use super::clients::{Awaiting, Client};

/// So many bytes count as progress. A client that trickles fewer is as slow as one that is silent.
pub(super) const PIECE: usize = 64 << 10;

type NextFrame = Poll<Option<Result<Frame<Bytes>, axum::Error>>>;

pub(super) struct RequestBody {
    inner: Body,
    client: Arc<Client>,
    /// How many bytes have come since progress was last noted.
    received: usize,
    awaiting: Option<Awaiting>,
}

impl RequestBody {
    pub(super) fn new(inner: Body, client: Arc<Client>) -> Self {
        // The client's time begins when the handler first waits for the body.
        RequestBody { inner, client, received: PIECE, awaiting: None }
    }
}

impl HttpBody for RequestBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> NextFrame {
        let next = Pin::new(&mut self.inner).poll_frame(context);
        if let Poll::Ready(Some(Ok(frame))) = &next {
            self.received += frame.data_ref().map_or(0, Bytes::len);
        }
        if next.is_pending() && self.received >= PIECE {
            self.received = 0;
            self.client.note_progress();
        }
        self.awaiting = next.is_pending().then(|| self.client.await_body());
        next
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.size_hint()
    }
}

/// Gives an answer out in pieces. The next piece is only asked for when the client has taken those before it.
pub(super) struct ResponseBody {
    inner: Body,
    client: Arc<Client>,
    unsent: Bytes,
    _room: Option<OwnedSemaphorePermit>,
}

impl ResponseBody {
    pub(super) fn new(inner: Body, client: Arc<Client>, room: Option<OwnedSemaphorePermit>) -> Self {
        ResponseBody { inner, client, unsent: Bytes::new(), _room: room }
    }
}

impl HttpBody for ResponseBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> NextFrame {
        if self.unsent.is_empty() {
            let next = ready!(Pin::new(&mut self.inner).poll_frame(context));
            self.client.note_progress();
            match next.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()) {
                Some(data) if data.len() > PIECE => self.unsent = data.clone(),
                _ => return Poll::Ready(next),
            }
        }
        self.client.note_progress();
        // A slice that waits in the connection's buffer would keep the whole answer in memory, so the piece is copied.
        let piece = Bytes::copy_from_slice(&self.unsent[..self.unsent.len().min(PIECE)]);
        self.unsent.advance(piece.len());
        Poll::Ready(Some(Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.unsent.is_empty() && self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        let with_unsent = |rest: u64| SizeHint::with_exact(rest + self.unsent.len() as u64);
        self.inner.size_hint().exact().map(with_unsent).unwrap_or_default()
    }
}
