//! Posts JSON to one URL. No redirect is followed, so the text and the key go nowhere else.

use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use bstr::ByteSlice;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderValue, USER_AGENT};
use hyper::{HeaderMap, Request};
use tokio::runtime::Runtime;
use tokio::time::error::Elapsed;

use super::client::{Client, Url, failure_words, is_tls_failure};
use super::{Failure, whole_body};
use crate::source::{counted, visible};

/// A server that asks for a longer wait than this is not asked again.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A shorter key is a placeholder for a local server, and would match the reply by chance.
const SHORTEST_SECRET: usize = 6;

/// Not `Debug`, since it holds the key.
pub struct Endpoint {
    client: Box<Client>,
    runtime: Runtime,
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
        // The URL may hold a secret, so it is not repeated.
        let Some(url) = Url::parse(url) else {
            bail!("the endpoint must be a full URL, such as http://127.0.0.1:8080/v1/chat/completions");
        };
        let key = key.map(str::trim).filter(|key| !key.is_empty());
        ensure!(
            key.is_none_or(|key| key.is_ascii() && HeaderValue::from_str(key).is_ok()),
            "API_KEY holds a character that no HTTP header can carry"
        );
        let proxy = url.proxy().filter(|_| !url.is_loopback());
        // A kept connection that the server has closed would count as the repairer's error.
        let client = Box::new(Client::new(url, proxy, false)?);
        Ok(Self { client, runtime: super::runtime()?, key: key.map(str::to_owned), timeout, retries })
    }

    /// The URL without a password or a query, either of which may be a secret.
    pub fn name(&self) -> String {
        let url = &self.client.url;
        let query = if url.0.query().is_some() { "?…" } else { "" };
        visible::line(&self.blot(format!("{}{}{query}", url.origin(), url.0.path()).into_bytes(), b""))
    }

    /// True if the key would cross a network unencrypted.
    pub fn exposes_key(&self) -> bool {
        self.key.is_some() && !self.client.url.is_tls() && !self.client.url.is_loopback()
    }

    pub fn post(&self, body: &[u8], max_reply: u64) -> Exchange {
        let mut backoff = FIRST_BACKOFF;
        let mut retries_left = self.retries;
        loop {
            let started = Instant::now();
            let in_time =
                async { tokio::time::timeout(self.timeout, self.post_once(body, max_reply)).await? };
            let outcome = self.runtime.block_on(in_time);
            let elapsed = started.elapsed();
            let wait = match &outcome {
                Ok((status, headers, body)) => wait_before_retry(*status, headers, body, backoff),
                Err(error) => (!is_tls_failure(error) && !error.is::<LengthLimitError>()).then_some(backoff),
            };
            let Some(wait) = wait.filter(|_| retries_left > 0) else {
                let response = match outcome {
                    Ok((status @ 200..300, _, reply)) => Ok((status, self.blot(reply, body))),
                    Ok((status, _, reply)) => Ok((status, self.blot(reply, b""))),
                    Err(error) => Err(visible::excerpt(
                        &self.blot(self.words(&error, max_reply).into_bytes(), b""),
                        200,
                    )),
                };
                return Exchange { response, elapsed };
            };
            std::thread::sleep(wait);
            (retries_left, backoff) = (retries_left - 1, LONGEST_BACKOFF.min(2 * backoff));
        }
    }

    async fn post_once(&self, body: &[u8], max_reply: u64) -> Result<(u16, HeaderMap, Vec<u8>), Failure> {
        let mut request = Request::post("/")
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "*/*")
            .header(USER_AGENT, concat!("fencescope/", env!("CARGO_PKG_VERSION")));
        if let Some(key) = &self.key {
            request = request.header(AUTHORIZATION, format!("Bearer {key}"));
        }
        let uri = &self.client.url.0;
        let target = uri.query().map_or(uri.path().to_owned(), |query| format!("{}?{query}", uri.path()));
        let (head, reply) =
            self.client.send(request.body(whole_body(body.to_vec()))?, &target).await?.into_parts();
        let reply = Limited::new(reply, usize::try_from(max_reply).unwrap_or(usize::MAX)).collect().await?;
        Ok((head.status.as_u16(), head.headers, reply.to_bytes().into()))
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

    fn words(&self, error: &Failure, max_reply: u64) -> String {
        if error.is::<Elapsed>() {
            format!("no reply within {} s", self.timeout.as_secs_f64())
        } else if error.is::<LengthLimitError>() {
            format!("the reply is larger than {}", counted(max_reply as usize, "byte"))
        } else {
            failure_words(error)
        }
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
