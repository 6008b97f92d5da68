//! Sends one route's requests on to its upstream.

use std::sync::OnceLock;

use anyhow::Context;
use http_body_util::BodyExt;
use hyper::{Request, Response, Version};

use super::client::{Client, Url};
use super::{Body, Failure};
use crate::traffic::Route;

pub struct Forward {
    upstream: Url,
    /// Most routes are never used, and reading the system's certificates takes time.
    client: OnceLock<Result<Client, String>>,
}

impl Forward {
    pub fn new(route: &Route) -> anyhow::Result<Self> {
        // The URL may hold a secret, so it is not repeated.
        let upstream = Url::parse(&route.upstream).with_context(|| {
            let name = if route.is_named { "the upstream" } else { &route.variable };
            format!("{name} is no full URL, such as http://127.0.0.1:8000/v1")
        })?;
        Ok(Self { upstream, client: OnceLock::new() })
    }

    /// The `user:password` in the upstream's URL.
    pub fn login(&self) -> Option<String> {
        self.upstream.login_and_host().0.map(str::to_owned)
    }

    /// `rest` is what the program put after the base URL.
    pub(super) fn target(&self, rest: &str) -> String {
        let (base, (path, query)) = (&self.upstream.0, rest.split_at(rest.find('?').unwrap_or(rest.len())));
        let start = if path.is_empty() { base.path() } else { base.path().trim_end_matches('/') };
        match base.query() {
            Some(own) => format!("{start}{path}?{own}{}", query.replacen('?', "&", 1)),
            None => format!("{start}{rest}"),
        }
    }

    pub(super) async fn send(
        &self,
        mut request: Request<Body>,
        target: &str,
    ) -> Result<Response<Body>, Failure> {
        let connect = || Client::new(self.upstream.clone(), self.upstream.proxy(), true);
        let client = self.client.get_or_init(|| connect().map_err(|error| format!("{error:#}")));
        *request.version_mut() = Version::HTTP_11;
        let response = client.as_ref().map_err(String::as_str)?.send(request, target).await?;
        Ok(response.map(|body| body.map_err(Failure::from).boxed_unsync()))
    }
}
