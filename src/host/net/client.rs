//! The one HTTP client. Each talks to one server, follows no redirect and sends no request twice.

use std::error::Error;
use std::io;
use std::net::IpAddr;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use anyhow::bail;
use data_encoding::BASE64;
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::http::uri::Scheme;
use hyper::{Request, Response, Uri};
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::{self};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use percent_encoding::percent_decode_str;
use tokio::net::TcpStream;
use tower_service::Service;

use super::wire::Wire;
use super::{Body, Failure, tls};
use crate::source::os_words;

/// Servers close a connection that was idle for about 5 s, and a request sent just then is lost.
const LONGEST_IDLE: Duration = Duration::from_secs(4);

/// An `http` or `https` URL. Not `Debug`, since it may hold a password.
#[derive(Clone)]
pub struct Url(pub Uri);

impl Url {
    pub fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.trim().parse().ok()?;
        let has_host = uri.host().is_some_and(|host| !host.is_empty());
        (has_host && matches!(uri.scheme_str(), Some("http" | "https"))).then_some(Self(uri))
    }

    /// `user:password`, as written, and the host with its port.
    pub fn login_and_host(&self) -> (Option<&str>, &str) {
        let authority = self.0.authority().map_or("", |authority| authority.as_str());
        authority.rsplit_once('@').map_or((None, authority), |(login, host)| (Some(login), host))
    }

    /// `https://host:port`
    pub fn origin(&self) -> String {
        format!("{}://{}", self.0.scheme_str().unwrap_or_default(), self.login_and_host().1)
    }

    pub fn is_tls(&self) -> bool {
        self.0.scheme() == Some(&Scheme::HTTPS)
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.0.host().unwrap_or_default().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// The proxy that the variables give for its scheme. As in Python and curl, the lower-case name wins.
    pub fn proxy(&self) -> Option<Intercept> {
        let variable = |name: &str| {
            let values = [name.to_owned(), name.to_ascii_uppercase()].map(|name| std::env::var(name).ok());
            values.into_iter().flatten().find(|value| !value.is_empty()).unwrap_or_default()
        };
        let exempt = variable("no_proxy");
        let own_entry = |entry: &str| entry.trim() == "*" || entry.trim() == self.login_and_host().1;
        let proxies = Matcher::builder().all(variable("all_proxy")).http(variable("http_proxy"));
        let is_exempt = exempt.split(',').any(own_entry);
        proxies.https(variable("https_proxy")).no(exempt).build().intercept(&self.0).filter(|_| !is_exempt)
    }
}

/// Connects to a server, through the proxy if there is one.
#[derive(Clone)]
struct Dialer {
    direct: HttpsConnector<HttpConnector>,
    proxy: Option<Intercept>,
}

fn is_socks(proxy: &Intercept) -> bool {
    proxy.uri().scheme_str().is_some_and(|scheme| scheme.starts_with("socks"))
}

impl Dialer {
    async fn dial(mut self, server: Uri) -> Result<Wire<MaybeHttpsStream<TokioIo<TcpStream>>>, Failure> {
        let plain = |uri: &Uri, port| {
            format!("http://{}:{}", uri.host().unwrap_or_default(), uri.port_u16().unwrap_or(port))
                .parse::<Uri>()
        };
        let is_tls = server.scheme() == Some(&Scheme::HTTPS);
        let address = plain(&server, if is_tls { 443 } else { 80 })?;
        Ok(match &self.proxy {
            None => Wire::new(self.direct.call(address).await?, false),
            Some(proxy) if is_socks(proxy) => {
                let mut socks = SocksV5::new(plain(proxy.uri(), 1080)?, self.direct);
                if let Some((user, password)) = proxy.raw_auth() {
                    socks = socks.with_auth(user.into(), password.into());
                }
                Wire::new(socks.call(address).await?, false)
            }
            Some(proxy) if is_tls => {
                let mut tunnel = Tunnel::new(proxy.uri().clone(), self.direct);
                if let Some(login) = proxy.basic_auth() {
                    tunnel = tunnel.with_auth(login.clone());
                }
                Wire::new(tunnel.call(address).await?, false)
            }
            Some(proxy) => Wire::new(self.direct.call(proxy.uri().clone()).await?, true),
        })
    }
}

impl Service<Uri> for Dialer {
    type Response = Wire<MaybeHttpsStream<TokioIo<TcpStream>>>;
    type Error = Failure;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, Failure>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Failure>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, server: Uri) -> Self::Future {
        Box::pin(self.clone().dial(server))
    }
}

pub struct Client {
    pub url: Url,
    connections: legacy::Client<HttpsConnector<Dialer>, Body>,
    /// For a proxy that is sent the requests themselves.
    proxy_login: Option<HeaderValue>,
}

impl Client {
    /// Connects to nothing yet.
    pub fn new(url: Url, proxy: Option<Intercept>, keeps_connections: bool) -> anyhow::Result<Self> {
        let proxy_scheme = proxy.as_ref().and_then(|proxy| proxy.uri().scheme_str()).unwrap_or_default();
        if proxy_scheme.starts_with("socks4") {
            bail!("a SOCKS 4 proxy cannot be used; use SOCKS 5 or HTTP");
        }
        let tls = tls::config(url.is_tls() || proxy_scheme == "https")?;
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let proxy_login = proxy.as_ref().and_then(Intercept::basic_auth).filter(|_| !url.is_tls()).cloned();
        let dialer = Dialer { direct: HttpsConnector::from((tcp, tls.clone())), proxy };
        let connections = legacy::Client::builder(TokioExecutor::new())
            .http1_preserve_header_case(true)
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(LONGEST_IDLE)
            .pool_max_idle_per_host(if keeps_connections { usize::MAX } else { 0 })
            .build(HttpsConnector::from((dialer, tls)));
        Ok(Self { url, connections, proxy_login })
    }

    /// `target` is the path and the query. Whatever it is, the request goes to this client's server.
    pub async fn send(
        &self,
        mut request: Request<Body>,
        target: &str,
    ) -> Result<Response<Incoming>, Failure> {
        let (login, host) = self.url.login_and_host();
        let scheme = if self.url.is_tls() { Scheme::HTTPS } else { Scheme::HTTP };
        *request.uri_mut() = Uri::builder().scheme(scheme).authority(host).path_and_query(target).build()?;
        let headers = request.headers_mut();
        headers.insert(HOST, host.parse()?);
        if let Some(login) = login.filter(|_| !headers.contains_key(AUTHORIZATION)) {
            let mut login: Vec<u8> = percent_decode_str(login).collect();
            login.extend((!login.contains(&b':')).then_some(b':'));
            headers.insert(AUTHORIZATION, format!("Basic {}", BASE64.encode(&login)).parse()?);
        }
        headers.extend(self.proxy_login.clone().map(|login| (PROXY_AUTHORIZATION, login)));
        Ok(self.connections.request(request).await?)
    }
}

/// The innermost cause of a failure.
fn root_cause<'e>(mut error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    // An `io::Error` skips the error that it wraps when asked for its source.
    let wrapped =
        |error: &'e (dyn Error + 'static)| Some(error.downcast_ref::<io::Error>()?.get_ref()? as &dyn Error);
    while let Some(inner) = wrapped(error).or(error.source()) {
        error = inner;
    }
    error
}

/// Whether asking again cannot help.
pub fn is_tls_failure(failure: &Failure) -> bool {
    root_cause(&**failure).is::<rustls::Error>()
}

pub fn failure_words(failure: &Failure) -> String {
    use rustls::CertificateError::{Other, UnknownIssuer};
    let cause = root_cause(&**failure);
    match (cause.downcast_ref::<rustls::Error>(), cause.downcast_ref::<io::Error>()) {
        (Some(rustls::Error::InvalidCertificate(UnknownIssuer | Other(_))), _) => {
            "the server's certificate is not trusted; name its authority's in SSL_CERT_FILE".into()
        }
        (_, Some(error)) => os_words(error),
        _ => cause.to_string(),
    }
}
