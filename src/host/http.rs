//! Posts JSON to one URL. No redirect is followed, so the text and the key go nowhere else.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail, ensure};
use bstr::ByteSlice;
use ureq::Agent;
use ureq::http::{HeaderMap, HeaderValue, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use super::os_words;
use crate::source::{counted, visible};

/// A server that asks for a longer wait than this is not asked again.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A shorter key is a placeholder for a local server, and would match the reply by chance.
const SHORTEST_SECRET: usize = 6;

/// Not `Debug`, since it holds the key.
pub struct Endpoint {
    agent: Agent,
    uri: Uri,
    key: Option<String>,
    timeout: Duration,
    retries: u32,
}

/// The last try of a request.
pub struct Exchange {
    /// The status and the body, with the key blotted out; or why there are none.
    pub response: Result<(u16, Vec<u8>), String>,
    pub elapsed: Duration,
}

impl Endpoint {
    /// Sends nothing. `key` becomes a bearer token.
    pub fn new(url: &str, key: Option<&str>, timeout: Duration, retries: u32) -> anyhow::Result<Self> {
        let is_full = |uri: &Uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.host().is_some_and(|host| !host.is_empty())
        };
        // The URL may hold a secret, so it is not repeated.
        let Some(uri) = url.trim().parse::<Uri>().ok().filter(is_full) else {
            bail!("the endpoint must be a full URL, such as http://127.0.0.1:8080/v1/chat/completions");
        };
        let key = key.map(str::trim).filter(|key| !key.is_empty());
        ensure!(
            key.is_none_or(|key| key.is_ascii() && HeaderValue::from_str(key).is_ok()),
            "API_KEY holds a character that no HTTP header can carry"
        );
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .max_redirects_will_error(false)
            // A kept connection that the server has closed would count as the repairer's error.
            .max_idle_connections(0)
            .user_agent(concat!("fencescope/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(timeout));
        if is_loopback(&uri) {
            config = config.proxy(None);
        }
        if uri.scheme_str() == Some("https") {
            config = config.tls_config(TlsConfig::builder().root_certs(trusted_roots()?).build());
        }
        Ok(Self { agent: config.build().into(), uri, key: key.map(str::to_owned), timeout, retries })
    }

    /// The URL without a password or a query, either of which may be a secret.
    pub fn name(&self) -> String {
        let uri = &self.uri;
        let (scheme, host) = (uri.scheme_str().unwrap_or_default(), uri.host().unwrap_or_default());
        let port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();
        let query = if uri.query().is_some() { "?…" } else { "" };
        visible::line(&self.blot(format!("{scheme}://{host}{port}{}{query}", uri.path()).into_bytes(), b""))
    }

    /// True if the key would cross a network unencrypted.
    pub fn exposes_key(&self) -> bool {
        self.key.is_some() && self.uri.scheme_str() == Some("http") && !is_loopback(&self.uri)
    }

    pub fn post(&self, body: &[u8], max_reply: u64) -> Exchange {
        let mut backoff = FIRST_BACKOFF;
        let mut retries_left = self.retries;
        loop {
            let started = Instant::now();
            let outcome = self.post_once(body, max_reply);
            let elapsed = started.elapsed();
            let wait = match &outcome {
                Ok((status, headers, body)) => wait_before_retry(*status, headers, body, backoff),
                Err(error) => is_transient(error).then_some(backoff),
            };
            let Some(wait) = wait.filter(|_| retries_left > 0) else {
                let response = match outcome {
                    Ok((status @ 200..300, _, reply)) => Ok((status, self.blot(reply, body))),
                    Ok((status, _, reply)) => Ok((status, self.blot(reply, b""))),
                    Err(error) => {
                        Err(visible::excerpt(&self.blot(self.words(&error).into_bytes(), b""), 200))
                    }
                };
                return Exchange { response, elapsed };
            };
            std::thread::sleep(wait);
            (retries_left, backoff) = (retries_left - 1, LONGEST_BACKOFF.min(2 * backoff));
        }
    }

    fn post_once(&self, body: &[u8], max_reply: u64) -> Result<(u16, HeaderMap, Vec<u8>), ureq::Error> {
        let mut request = self.agent.post(&self.uri).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let (head, mut reply) = request.send(body)?.into_parts();
        Ok((head.status.as_u16(), head.headers, reply.with_config().limit(max_reply).read_to_vec()?))
    }

    /// Removes the key from what a server says, unless it is also a word of the data that was `sent`.
    fn blot(&self, text: Vec<u8>, sent: &[u8]) -> Vec<u8> {
        match &self.key {
            Some(key) if key.len() >= SHORTEST_SECRET && !sent.contains_str(key) => {
                text.replace(key, "[API_KEY]").replace(key.replace('/', "\\/"), "[API_KEY]")
            }
            _ => text,
        }
    }

    fn words(&self, error: &ureq::Error) -> String {
        match error {
            ureq::Error::Timeout(_) => format!("no reply within {} s", self.timeout.as_secs_f64()),
            ureq::Error::BodyExceedsLimit(limit) => {
                format!("the reply is larger than {}", counted(*limit as usize, "byte"))
            }
            _ if error.to_string().contains("UnknownIssuer") => {
                "the server's certificate is not trusted; name its authority's in SSL_CERT_FILE".into()
            }
            ureq::Error::Io(error) => os_words(error),
            _ => error.to_string(),
        }
    }
}

fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// The certificates in `SSL_CERT_FILE`, as for OpenSSL, or else Mozilla's.
fn trusted_roots() -> anyhow::Result<RootCerts> {
    let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) else {
        return Ok(RootCerts::WebPki);
    };
    let name = || format!("SSL_CERT_FILE {}", path.display());
    let pem = std::fs::read(&path).map_err(|error| anyhow!(os_words(&error))).with_context(name)?;
    let certificates: Vec<_> = parse_pem(&pem)
        .filter_map(
            |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None },
        )
        .collect();
    ensure!(!certificates.is_empty(), "{}: holds no PEM certificate", name());
    Ok(RootCerts::new_with_certs(&certificates))
}

fn is_transient(error: &ureq::Error) -> bool {
    match error {
        // TLS failures come as invalid data.
        ureq::Error::Io(error) => error.kind() != std::io::ErrorKind::InvalidData,
        _ => matches!(
            error,
            ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed | ureq::Error::HostNotFound
        ),
    }
}

/// How long to wait before asking again, or `None` if that is no use.
fn wait_before_retry(status: u16, headers: &HeaderMap, body: &[u8], backoff: Duration) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let may_clear = match header("x-should-retry") {
        _ if status < 400 => false,
        Some(advice @ ("true" | "false")) => advice == "true",
        _ => matches!(status, 408 | 409 | 429 | 500..) && !body.contains_str("insufficient_quota"),
    };
    let number = |name| header(name)?.parse::<f64>().ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::parse(header("retry-after")?).ok()?;
        Some(date.timestamp().duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let asked =
        number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after")).or_else(until_date);
    let wait = asked.map_or(Some(backoff), |seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok())?;
    (may_clear && wait <= LONGEST_WAIT).then_some(wait)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_says_whether_and_when_to_retry() {
        let seconds = |status, headers: &[(&'static str, &str)], body: &str| {
            let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            wait_before_retry(status, &headers.collect(), body.as_bytes(), FIRST_BACKOFF)
                .map(|wait| wait.as_secs_f64())
        };
        assert_eq!(seconds(503, &[], ""), Some(0.5));
        assert_eq!(seconds(429, &[("retry-after", "7"), ("retry-after-ms", "250")], ""), Some(0.25));
        assert_eq!(seconds(429, &[("retry-after", "7")], ""), Some(7.0));
        assert_eq!(seconds(429, &[("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT")], ""), Some(0.0));
        assert_eq!(seconds(429, &[("retry-after", "121")], ""), None);
        assert_eq!(seconds(429, &[], r#"{"error": {"code": "insufficient_quota"}}"#), None);
        assert_eq!(seconds(500, &[("x-should-retry", "false")], ""), None);
        assert_eq!(seconds(400, &[("x-should-retry", "true")], ""), Some(0.5));
        assert_eq!(seconds(401, &[], ""), None);
    }

    #[test]
    fn the_name_holds_no_secret() {
        let url = "http://user:hunter2@127.0.0.1:8080/v1/chat?key=abc";
        assert_eq!(
            Endpoint::new(url, None, LONGEST_WAIT, 0).unwrap().name(),
            "http://127.0.0.1:8080/v1/chat?…"
        );
    }
}
