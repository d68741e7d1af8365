//! TLS for the join channel: a lender verifies its hub by the fingerprint of the hub's key.

use std::sync::Arc;

use handrail_contract::{Reason, Refusal};
use sha2::{Digest as _, Sha256};
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

use super::errors::unavailable;

/// Accepts only a certificate whose public key has this fingerprint.
#[derive(Debug)]
struct PinnedKeyVerifier {
    fingerprint: String,
    provider: Arc<CryptoProvider>,
}

/// Returns the cryptography that both ends use.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with only a C compiler")]
pub fn provider() -> Arc<CryptoProvider> {
    tokio_rustls::rustls::crypto::ring::default_provider().into()
}

/// Returns the SHA-256 of a certificate's public key, which outlasts a renewal of the certificate.
pub fn key_fingerprint(certificate: &CertificateDer) -> Result<String, Error> {
    Ok(hex::encode(Sha256::digest(ParsedCertificate::try_from(certificate)?.subject_public_key_info())))
}

/// Returns TLS settings that trust the key with this fingerprint, or else the system's authorities.
pub(crate) fn client_config(fingerprint: Option<&str>) -> ClientConfig {
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    let config = config.expect("ring supports them");
    match fingerprint {
        Some(fingerprint) => {
            let pinned = PinnedKeyVerifier { fingerprint: fingerprint.into(), provider: provider() };
            config.dangerous().with_custom_certificate_verifier(Arc::new(pinned)).with_no_client_auth()
        }
        None => {
            let mut authorities = RootCertStore::empty();
            authorities.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            config.with_root_certificates(authorities).with_no_client_auth()
        }
    }
}

/// Converts a failed TLS handshake into a refusal.
pub(crate) fn handshake_failure(error: &std::io::Error) -> Refusal {
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(Error::InvalidCertificate(CertificateError::ApplicationVerificationFailure)) => {
            Reason::AccessDenied
                .because("the server's key does not have the invite's fingerprint, so it was told nothing")
        }
        _ => unavailable(format!("no TLS with the hub: {error}")),
    }
}

impl ServerCertVerifier for PinnedKeyVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if key_fingerprint(certificate)? != self.fingerprint {
            return Err(CertificateError::ApplicationVerificationFailure.into());
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
