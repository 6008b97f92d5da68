//! The server on 127.0.0.1 that a program takes for its models' APIs.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::anyhow;
use data_encoding::HEXLOWER;
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderValue, LOCATION, UPGRADE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::oneshot;

use super::tap::Tap;
use super::wire::Wire;
use super::{Body, Failure, Forward, Journal, Playback, whole_body};
use crate::source::{Digest, os_words};
use crate::transcript::recording::How;

/// A request up to this long is read whole first, so that it is saved even if no server answers.
const SHORT_REQUEST: u64 = 1 << 20;
/// These speak of one connection, and not of the message.
const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-connection",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// What answers the requests.
pub enum Backend {
    /// One for each route.
    Forward(Vec<Forward>),
    Playback(Arc<Playback>),
}

struct Shared {
    /// Each route's URL is `/TOKEN/INDEX`. Another user or a web page can reach the port, but not know this.
    token: String,
    variables: Vec<String>,
    backend: Backend,
    journal: Arc<Journal>,
}

/// One connection of the program's.
struct Caller {
    cut: Arc<AtomicBool>,
    /// The route whose last response here was a redirect to a path such as `/v2/chat`. The request that
    /// follows it has lost our token, but its caller has shown it.
    redirected: Mutex<Option<usize>>,
}

impl Caller {
    fn redirected(&self) -> MutexGuard<'_, Option<usize>> {
        self.redirected.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Server {
    /// Each route's variable and base URL.
    pub urls: Vec<(String, String)>,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

fn listen(port: u16) -> io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port)))?;
    socket.listen(4096)
}

impl Server {
    /// Port 0 is any free one. `journal` is asked for only once the port is ours.
    pub fn start(
        port: u16,
        variables: Vec<String>,
        backend: Backend,
        journal: impl FnOnce() -> anyhow::Result<Journal>,
    ) -> anyhow::Result<(Self, Arc<Journal>)> {
        let runtime = super::runtime()?;
        let listener = runtime
            .block_on(async { listen(port) })
            .map_err(|error| anyhow!("port {port}: {}", os_words(&error)))?;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| anyhow!("no random numbers: {error}"))?;
        let (port, token, journal) =
            (listener.local_addr()?.port(), HEXLOWER.encode(&random), Arc::new(journal()?));
        // An error that quotes our URL then reads the same in every run.
        journal.lock().secrets.learn(&format!("{port}/{token}"));
        let url = |(index, name): (usize, &String)| {
            (name.clone(), format!("http://127.0.0.1:{port}/{token}/{index}"))
        };
        let urls = variables.iter().enumerate().map(url).collect();
        let shared = Arc::new(Shared { token, variables, backend, journal: Arc::clone(&journal) });
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            runtime.spawn(accept(listener, shared));
            let _ = runtime.block_on(stopped);
            // A name lookup that hangs must not hold up the end.
            runtime.shutdown_timeout(Duration::from_millis(100));
        })?;
        Ok((Self { urls, stop, thread }, journal))
    }

    /// Ends every exchange that is still open.
    pub fn stop(self) {
        let _ = self.stop.send(());
        let _ = self.thread.join();
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, most likely.
            tokio::time::sleep(Duration::from_millis(20)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let (wire, shared) = (Wire::new(TokioIo::new(stream), false), Arc::clone(&shared));
        let caller = Arc::new(Caller { cut: Arc::clone(&wire.cut), redirected: Mutex::default() });
        let service = service_fn(move |request| Arc::clone(&shared).answer(request, Arc::clone(&caller)));
        let connection = http1::Builder::new()
            .preserve_header_case(true)
            .auto_date_header(false)
            .serve_connection(wire, service);
        tokio::spawn(connection.with_upgrades());
    }
}

/// An error of our own, in a form that the SDKs show and do not retry.
pub fn refusal(message: &str) -> Response<Body> {
    let error =
        serde_json::json!({"error": {"type": "fencescope", "message": format!("fencescope: {message}")}});
    let mut response = Response::new(whole_body(error.to_string()));
    *response.status_mut() = StatusCode::NOT_FOUND;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// Keeps the order of the others, which `HeaderMap::remove` does not.
fn drop_hop_by_hop(headers: &mut HeaderMap, is_upgrade: bool) {
    let listed: Vec<String> = (headers.get_all(CONNECTION).iter())
        .flat_map(|names| names.to_str().unwrap_or_default().split(','))
        .map(|name| name.trim().to_ascii_lowercase())
        .collect();
    let stays = |name: &str| match name {
        "connection" | "upgrade" => is_upgrade,
        _ => !HOP_BY_HOP.contains(&name) && !listed.iter().any(|known| known == name),
    };
    let kept = headers.iter().filter(|(name, _)| stays(name.as_str()));
    *headers = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
}

impl Shared {
    /// The route's index, and the path and query that follow its base.
    fn route<'t>(&self, target: &'t str) -> Option<(usize, &'t str)> {
        let (token, rest) = target.strip_prefix('/')?.split_once('/')?;
        let (index, rest) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        // Comparing hashes takes no longer for a nearer guess.
        let is_ours = Digest::of(token.as_bytes()) == Digest::of(self.token.as_bytes());
        Some((index.parse().ok().filter(|&index| is_ours && index < self.variables.len())?, rest))
    }

    /// An error closes the connection with no response, as the upstream did.
    async fn answer(
        self: Arc<Self>,
        mut request: Request<Incoming>,
        caller: Arc<Caller>,
    ) -> Result<Response<Body>, Failure> {
        let upgrade = request.headers().contains_key(UPGRADE).then(|| hyper::upgrade::on(&mut request));
        let (mut parts, body) = request.into_parts();
        let uri = std::mem::take(&mut parts.uri);
        let (target, redirected) =
            (uri.path_and_query().map_or("", |target| target.as_str()), caller.redirected().take());
        let own = self.route(target);
        let Some((route, path)) =
            own.or(redirected.filter(|_| target.starts_with('/')).map(|route| (route, target)))
        else {
            return Ok(refusal("no such path; use the whole base URL"));
        };
        let (head, sent, mut received) = Tap::begin(&self.journal, &self.variables[route], path, &parts);
        let is_short = body.size_hint().upper().is_some_and(|size| size <= SHORT_REQUEST);
        let mut body = sent.around(body.map_err(Failure::from).boxed_unsync(), None);
        let response = match &self.backend {
            Backend::Forward(routes) => {
                if is_short {
                    body = whole_body(body.collect().await?.to_bytes());
                }
                drop_hop_by_hop(&mut parts.headers, upgrade.is_some());
                let target = if own.is_some() { routes[route].target(path) } else { path.into() };
                routes[route].send(Request::from_parts(parts, body), &target).await
            }
            Backend::Playback(playback) => {
                let bytes = body.collect().await?.to_bytes();
                let mut masked = bytes.to_vec();
                self.journal.lock().secrets.mask(&mut masked);
                playback.answer(&head, [&bytes, &masked]).await
            }
        };
        let mut response = response.inspect_err(|failure| received.end(How::Dropped, Some(failure)))?;
        let upgrade = upgrade.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS);
        let is_upgrade = upgrade.is_some();
        // A WebSocket passes through, and is not saved.
        if let Some(ours) = upgrade {
            let theirs = hyper::upgrade::on(&mut response);
            tokio::spawn(async move {
                let (ours, theirs) = (ours.await.ok()?, theirs.await.ok()?);
                tokio::io::copy_bidirectional(&mut TokioIo::new(ours), &mut TokioIo::new(theirs)).await.ok()
            });
        }
        let (mut parts, body) = response.into_parts();
        received.save_response_head(&parts);
        let leads_to_us = parts.headers.get(LOCATION).is_some_and(|place| place.as_bytes().starts_with(b"/"));
        *caller.redirected() = (parts.status.is_redirection() && leads_to_us).then_some(route);
        drop_hop_by_hop(&mut parts.headers, is_upgrade);
        parts.version = hyper::Version::HTTP_11;
        Ok(Response::from_parts(parts, received.around(body, Some(Arc::clone(&caller.cut)))))
    }
}
