//! A connection, with the two things that hyper must be told about it.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};

use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::{Connected, Connection};

pub struct Wire<T> {
    io: T,
    /// It leads to a proxy, which needs whole URLs.
    to_proxy: bool,
    /// Once set, the connection fails after all that was written has gone out. A body's own error would
    /// make hyper drop the chunks that it still holds.
    pub cut: Arc<AtomicBool>,
}

impl<T> Wire<T> {
    pub fn new(io: T, to_proxy: bool) -> Self {
        Self { io, to_proxy, cut: Arc::default() }
    }
}

impl<T> Connection for Wire<T> {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.to_proxy)
    }
}

impl<T: Read + Unpin> Read for Wire<T> {
    fn poll_read(mut self: Pin<&mut Self>, task: &mut Context, into: ReadBufCursor) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_read(task, into)
    }
}

impl<T: Write + Unpin> Write for Wire<T> {
    fn poll_write(mut self: Pin<&mut Self>, task: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(task, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.io).poll_flush(task))?;
        Poll::Ready(if self.cut.load(Ordering::Relaxed) {
            Err(io::ErrorKind::ConnectionAborted.into())
        } else {
            Ok(())
        })
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(task)
    }
}
