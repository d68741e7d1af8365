//! Adds `Connection: close` to a response whose request body was not read to its end.
//!
//! Such a response ends the connection. A client that was not told would send its next request there, and lose it.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use axum::response::Response;
use hyper::Request;
use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use hyper::header::{CONNECTION, HeaderValue};

/// A request body that records when it has been read to its end.
pub(super) struct TrackedBody {
    inner: Incoming,
    progress: ReadProgress,
}

/// Says whether a [`TrackedBody`] has been read to its end.
#[derive(Clone)]
pub(super) struct ReadProgress {
    is_complete: Arc<AtomicBool>,
}

/// Wraps a request's body, so that the caller can later learn whether it was read.
pub(super) fn track(request: Request<Incoming>) -> (Request<TrackedBody>, ReadProgress) {
    let progress = ReadProgress { is_complete: Arc::new(AtomicBool::new(request.body().is_end_stream())) };
    let request = request.map(|inner| TrackedBody { inner, progress: progress.clone() });
    (request, progress)
}

impl ReadProgress {
    /// Marks the response as the connection's last if some of the request's body is unread.
    pub fn close_if_unread(&self, response: &mut Response) {
        if !self.is_complete.load(Ordering::Relaxed) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
    }
}

impl Body for TrackedBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let polled = Pin::new(&mut self.inner).poll_frame(context);
        if matches!(polled, Poll::Ready(None)) || self.inner.is_end_stream() {
            self.progress.is_complete.store(true, Ordering::Relaxed);
        }
        polled
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.size_hint()
    }
}
