//! HTTP: one client, and the server behind `record` and `replay`.
//!
//! ```text
//! program ─► server ─► forward ─► client ─► upstream
//!              │    └► playback ◄─ a recording
//!              └► journal ─► a recording
//! ```

mod client;
mod endpoint;
mod forward;
mod journal;
mod playback;
mod remask;
mod server;
mod tap;
mod tls;
mod wire;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};

pub use endpoint::Endpoint;
pub use forward::Forward;
pub use journal::Journal;
pub use playback::Playback;
pub use server::{Backend, Server};

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Body = UnsyncBoxBody<Bytes, Failure>;

fn whole_body(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
