//! Which servers are trusted.

use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use crate::source::os_words;

/// Where Node, Python's requests and curl are told of further authorities.
const EXTRA_BUNDLES: [&str; 3] = ["NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

fn certificates_in(pem: &[u8]) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem).filter_map(Result::ok).collect()
}

/// Trusts the certificates in `SSL_CERT_FILE`, as OpenSSL does, or else the system's and Mozilla's.
/// Reading them takes milliseconds, so a route that needs no TLS passes `false`.
pub fn config(is_needed: bool) -> anyhow::Result<ClientConfig> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder =
        ClientConfig::builder_with_provider(Arc::clone(&provider)).with_safe_default_protocol_versions()?;
    let mut roots = RootCertStore::empty();
    if !is_needed {
        return Ok(builder.with_root_certificates(roots).with_no_client_auth());
    }
    match std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) {
        Some(path) => {
            let name = || format!("SSL_CERT_FILE {}", path.display());
            let pem = std::fs::read(&path).map_err(|error| anyhow!(os_words(&error))).with_context(name)?;
            ensure!(!certificates_in(&pem).is_empty(), "{}: holds no PEM certificate", name());
        }
        None => roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned()),
    }
    let mut trusted = rustls_native_certs::load_native_certs().certs;
    let bundles = EXTRA_BUNDLES.iter().filter_map(|name| std::fs::read(std::env::var_os(name)?).ok());
    trusted.extend(bundles.flat_map(|pem| certificates_in(&pem)));
    roots.add_parsable_certificates(trusted.iter().cloned());
    let chains = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build()?;
    let verifier = Arc::new(Verifier { chains, trusted });
    Ok(builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth())
}

/// `openssl req -x509` marks a server's own certificate as an authority, which rustls refuses and the SDKs
/// accept. If the user trusts that very certificate, its dates and its name decide.
#[derive(Debug)]
struct Verifier {
    chains: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.chains.verify_server_cert(own, chain, name, ocsp, now) {
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if self.trusted.contains(own) => {
                verify_server_name(&ParsedCertificate::try_from(own)?, name)
                    .map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chains.verify_tls12_signature(message, own, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chains.verify_tls13_signature(message, own, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
