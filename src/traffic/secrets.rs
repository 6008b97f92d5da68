//! Credentials: where they travel, and their masking wherever they are repeated.
//!
//! A mask has the length of what it hides, so offsets, chunk sizes and `Content-Length` stay true.

use data_encoding::BASE64;
use memchr::memmem::Finder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::source::{Limit, LimitsMet, Span};
use crate::transcript::recording::{Headers, to_latin1};

pub const MASK: u8 = b'*';
/// A shorter key is a placeholder for a local server, and would match a reply by chance.
const SHORTEST: usize = 6;
/// Most cookies are no secret, as in `theme=purple`.
const SHORTEST_COOKIE: usize = 8;
/// What local servers tell people to put where a key is required.
const PLACEHOLDERS: [&str; 9] = [
    "ollama",
    "lm-studio",
    "lmstudio",
    "not-needed",
    "anything",
    "unused",
    "secret",
    "api_key",
    "placeholder",
];
/// A signature is new in each request. Past this many spellings, the middle ones are forgotten.
const MOST: usize = 512;
/// A header or a query parameter whose name ends in one of these holds a credential, unless it has one of the others.
const SECRET_ENDINGS: [&str; 12] = [
    "auth",
    "authorization",
    "key",
    "token",
    "secret",
    "cookie",
    "sig",
    "signature",
    "password",
    "credential",
    "jwt",
    "session",
];
const HARMLESS_WORDS: [&str; 4] = ["idempotency", "cache", "access-control", "websocket"];
/// A shorter number is a limit or a time, which a reply may well have too.
const SHORTEST_NUMBER: usize = 14;
/// Of a request, only the headers that start so are saved unmasked, since any other name may hide a key.
const PLAIN_HEADERS: [&str; 10] = [
    "content-",
    "accept",
    "user-agent",
    "transfer-encoding",
    "connection",
    "anthropic-version",
    "anthropic-beta",
    "openai-beta",
    "x-stainless-",
    "x-goog-api-client",
];
const SECRET_VARIABLES: [&str; 6] =
    ["API_KEY", "APIKEY", "AUTH_TOKEN", "API_TOKEN", "ACCESS_TOKEN", "AD_TOKEN"];
/// These also end names like `SORT_KEY`, so the value must look random too.
const LIKELY_VARIABLES: [&str; 4] = ["_KEY", "_TOKEN", "_SECRET", "_PASSWORD"];
const ESCAPED_IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Debug, Default)]
pub struct Secrets {
    spellings: Vec<Finder<'static>>,
    /// Grows with each new secret.
    pub learned: usize,
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
        && !HARMLESS_WORDS.iter().any(|word| name.contains(word))
}

/// As `x-session-id` or `key_value` may. Such a value is masked where it stands, but not sought in bodies.
fn may_name_a_secret(name: &str) -> bool {
    name.split(['-', '_']).any(names_a_secret) && !HARMLESS_WORDS.iter().any(|word| name.contains(word))
}

fn is_short_number(text: &str) -> bool {
    text.len() < SHORTEST_NUMBER && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

fn looks_random(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| usize::from(value.as_bytes().iter().any(kind));
    let kinds = has(u8::is_ascii_digit) + has(u8::is_ascii_lowercase) + has(u8::is_ascii_uppercase);
    value.len() >= 12 && kinds >= 2 && !value.starts_with(['/', '~', '.']) && !value.contains(' ')
}

fn stars(text: &str) -> String {
    text.chars().map(|_| char::from(MASK)).collect()
}

impl Secrets {
    pub fn learn(&mut self, secret: &str) {
        let secret = secret.trim().trim_matches('"');
        if secret.len() < SHORTEST
            || is_short_number(secret)
            || PLACEHOLDERS.iter().any(|word| secret.eq_ignore_ascii_case(word))
        {
            return;
        }
        let in_json = secret.replace('\\', "\\\\").replace('"', "\\\"");
        let spellings = [
            secret.to_owned(),
            in_json.replace('/', "\\/"),
            // .NET and Gson escape more than JSON asks for.
            in_json.replace('+', "\\u002B"),
            in_json.replace('=', "\\u003d"),
            in_json,
            utf8_percent_encode(secret, ESCAPED_IN_URL).to_string(),
        ];
        for spelling in spellings {
            if !self.spellings.iter().any(|known| known.needle() == spelling.as_bytes()) {
                self.spellings.push(Finder::new(&spelling).into_owned());
                self.learned += 1;
            }
        }
        if self.spellings.len() > MOST {
            self.spellings.drain(MOST / 4..MOST / 2);
        }
    }

    pub fn limits_met(&self) -> LimitsMet {
        Limit::Credentials.when(self.learned > self.spellings.len())
    }

    pub fn learn_variable(&mut self, name: &str, value: &str) {
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        if ends_in(&SECRET_VARIABLES) || (ends_in(&LIKELY_VARIABLES) && looks_random(value)) {
            self.learn(value);
        } else if name.to_ascii_lowercase().ends_with("_proxy") {
            self.mask_url(value);
        }
    }

    fn learn_cookie(&mut self, pair: &str) {
        let value = pair.split_once('=').map_or(pair, |(_, value)| value);
        if value.trim().len() >= SHORTEST_COOKIE {
            self.learn(value);
            self.learn(&percent_decode_str(value).decode_utf8_lossy());
        }
    }

    /// Learns from `user:password`, or from a key that stands in the place of the user.
    fn learn_login(&mut self, login: &str) {
        self.learn(
            login.split_once(':').map_or(login, |(user, word)| if word.is_empty() { user } else { word }),
        );
    }

    fn learn_header(&mut self, name: &str, value: &str) {
        match value.trim().split_once(' ') {
            _ if name == "cookie" => value.split(';').for_each(|pair| self.learn_cookie(pair)),
            _ if name == "set-cookie" => value.split(';').take(1).for_each(|pair| self.learn_cookie(pair)),
            Some((scheme, token)) if scheme.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
                self.learn(token);
                if let (true, Ok(login)) =
                    (scheme.eq_ignore_ascii_case("basic"), BASE64.decode(token.as_bytes()))
                {
                    self.learn_login(&String::from_utf8_lossy(&login));
                }
            }
            _ => self.learn(value),
        }
    }

    /// Learns the credentials among the headers, and gives them as they may be saved. Names are in lower case.
    pub fn mask_headers(&mut self, headers: &[(&str, &[u8])], is_request: bool) -> Headers {
        for (name, value) in headers.iter().filter(|(name, _)| names_a_secret(name)) {
            self.learn_header(name, &String::from_utf8_lossy(value));
        }
        let mut masked = |name: &str, value: &[u8]| {
            let value = to_latin1(value);
            let is_plain = !is_request || PLAIN_HEADERS.iter().any(|start| name.starts_with(start));
            match value.split_once('=') {
                Some((cookie, rest)) if name == "set-cookie" => {
                    let (secret, attributes) = rest.split_at(rest.find(';').unwrap_or(rest.len()));
                    format!("{cookie}={}{attributes}", stars(secret))
                }
                _ if names_a_secret(name) || !is_plain => stars(&value),
                _ if may_name_a_secret(name) && !is_short_number(&value) => stars(&value),
                _ if name == "location" => self.mask_url(&value),
                _ => self.masked(&value),
            }
        };
        headers.iter().map(|(name, value)| (name.to_string(), masked(name, value))).collect()
    }

    /// Learns the credentials in a URL or a path, and gives it as it may be saved.
    pub fn mask_url(&mut self, url: &str) -> String {
        let (before, query) = url.split_once('?').unwrap_or((url, ""));
        let mut saved = before.to_owned();
        let (scheme, rest) = before.split_once("://").unwrap_or(("http", before));
        if let Some((login, _)) = rest.split('/').next().and_then(|authority| authority.rsplit_once('@')) {
            self.learn_login(login);
            self.learn_login(&percent_decode_str(login).decode_utf8_lossy());
            saved = format!("{scheme}://{}", &rest[login.len() + 1..]);
        }
        for (index, parameter) in query.split('&').enumerate().filter(|_| url.contains('?')) {
            saved.push(if index == 0 { '?' } else { '&' });
            match parameter.split_once('=') {
                Some((name, value)) if names_a_secret(name) || name == "code" => {
                    self.learn(value);
                    self.learn(&percent_decode_str(value).decode_utf8_lossy());
                    saved.push_str(&format!("{name}={}", stars(value)));
                }
                Some((name, value)) if may_name_a_secret(name) => {
                    saved.push_str(&format!("{name}={}", stars(value)))
                }
                _ => saved.push_str(parameter),
            }
        }
        self.masked(&saved)
    }

    pub fn places(&self, text: &[u8]) -> Vec<Span> {
        let places_of = |secret: &Finder| -> Vec<Span> {
            secret.find_iter(text).map(|start| Span::sized(start, secret.needle().len())).collect()
        };
        self.spellings.iter().flat_map(places_of).collect()
    }

    /// Returns whether there was anything to mask.
    pub fn mask(&self, text: &mut [u8]) -> bool {
        let places = self.places(text);
        places.iter().for_each(|place| text[place.start..place.end].fill(MASK));
        !places.is_empty()
    }

    pub fn masked(&self, text: &str) -> String {
        let mut bytes = text.as_bytes().to_vec();
        self.mask(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// How many bytes at the end of `text` may be the start of a secret that goes on in the next chunk.
    pub fn open_end(&self, text: &[u8]) -> usize {
        let open = |secret: &[u8]| {
            let tail = &text[text.len().saturating_sub(secret.len() - 1)..];
            let start = memchr::memchr_iter(secret[0], tail).find(|&at| secret.starts_with(&tail[at..]))?;
            Some(tail.len() - start)
        };
        self.spellings.iter().filter_map(|secret| open(secret.needle())).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked_where_they_travel_and_where_they_are_repeated() {
        let mut secrets = Secrets::default();
        let sent: [(&str, &[u8]); 5] = [
            ("authorization", b"Bearer sk-a/b+c123"),
            ("proxy-authorization", b"Basic dXNlcjpodW50ZXIy"),
            ("cookie", b"theme=purple; sid=0123456789ab"),
            ("x-tenant", b"acme-ltd"),
            ("content-type", b"application/json"),
        ];
        let saved = secrets.mask_headers(&sent, true);
        assert!(saved[..4].iter().all(|(_, value)| value.bytes().all(|byte| byte == MASK)), "{saved:?}");
        assert_eq!(saved[4].1, "application/json");
        let received: [(&str, &[u8]); 3] = [
            ("set-cookie", b"cf=abcdefgh1; Path=/"),
            ("x-ratelimit-limit-tokens", b"3000000"),
            ("x-echo", b"key sk-a/b+c123"),
        ];
        let saved: Vec<String> =
            secrets.mask_headers(&received, false).into_iter().map(|(_, value)| value).collect();
        assert_eq!(saved, ["cf=*********; Path=/", "3000000", "key ***********"]);
        assert_eq!(
            secrets.mask_url("https://me:pass%20word@host/v1?apiKey=AIza%2F12&alt=sse"),
            "https://host/v1?apiKey=*********&alt=sse"
        );
        for secret in [
            r"sk-a\/b+c123",
            "sk-a%2Fb%2Bc123",
            "hunter2",
            "0123456789ab",
            "abcdefgh1",
            "pass word",
            "AIza/12",
        ] {
            assert_eq!(secrets.masked(&format!("<{secret}>")), format!("<{}>", stars(secret)));
        }
        assert_eq!(secrets.masked("purple acme-ltd 3000000"), "purple acme-ltd 3000000");
    }

    #[test]
    fn forgetting_a_credential_is_said() {
        let mut secrets = Secrets::default();
        (0..MOST).for_each(|number| secrets.learn(&format!("signature{number}")));
        assert_eq!(secrets.limits_met(), LimitsMet::default());
        secrets.learn("onemore");
        assert_eq!(secrets.limits_met(), Limit::Credentials.when(true));
    }

    #[test]
    fn placeholders_and_ordinary_variables_are_left_in_bodies() {
        let mut secrets = Secrets::default();
        secrets.mask_headers(&[("authorization", b"Bearer ollama"), ("api-key", b"EMPTY")], true);
        secrets.learn_variable("SORT_KEY", "timestamp");
        secrets.learn_variable("GEMINI_API_KEY", "AIza-123456");
        secrets.learn_variable("HF_TOKEN", "hf_AbCdEfGh123");
        secrets
            .mask_headers(&[("x-portkey-provider", b"openai"), ("x-litellm-key-tpm-limit", b"100000")], true);
        secrets.mask_headers(&[("set-cookie", b"seen=1767225600")], false);
        assert_eq!(
            secrets.masked("openai 100000 1767225600 hf_AbCdEfGh123"),
            "openai 100000 1767225600 **************"
        );
        assert_eq!(
            secrets.masked("fp_ollama EMPTY timestamp AIza-123456"),
            "fp_ollama EMPTY timestamp ***********"
        );
    }
}
