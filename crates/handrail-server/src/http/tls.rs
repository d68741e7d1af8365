//! The listener's TLS certificate: one that the owner gives, or a self-signed one that is generated and kept.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use handrail_contract::Refusal;
use handrail_ipc::wire::invalid;
use handrail_ipc::{Home, config, storage_error};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::PemObject as _;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::site;

/// A listener's TLS settings, and its certificate, which is loaded when it is first needed.
pub(super) struct TlsSetup {
    home: Home,
    address: SocketAddr,
    settings: config::Http,
    /// If false, the listener serves plain HTTP, and TLS to any peer that begins a handshake, as lenders do.
    pub is_required: bool,
    identity: OnceLock<Result<Identity, Refusal>>,
}

/// A loaded certificate and key, with the fingerprint that lenders pin.
pub(super) struct Identity {
    pub acceptor: TlsAcceptor,
    pub fingerprint: String,
}

impl TlsSetup {
    /// Decides whether TLS is required on `address`. If it is, loads the certificate, so that a mistake shows at once.
    pub fn new(home: &Home, address: SocketAddr, settings: &config::Http) -> Result<Self, Refusal> {
        let is_asked_for = settings.tls || settings.tls_cert.is_some() || settings.tls_key.is_some();
        let is_required = is_asked_for || !(address.ip().is_loopback() || settings.behind_proxy);
        let setup = Self {
            home: home.clone(),
            address,
            settings: settings.clone(),
            is_required,
            identity: OnceLock::new(),
        };
        if is_required {
            setup.identity()?;
        }
        Ok(setup)
    }

    /// Returns the certificate, loading it on the first call. A failure is logged once, and remembered.
    pub fn identity(&self) -> Result<&Identity, Refusal> {
        let identity = self.identity.get_or_init(|| {
            let loaded = self.load();
            if let Err(refusal) = &loaded {
                // The detail holds only the owner's paths and the reason why they cannot be used.
                tracing::warn!("the TLS certificate could not be loaded: {refusal}");
            }
            loaded
        });
        identity.as_ref().map_err(Refusal::clone)
    }

    /// Reads the certificate and key that the settings name, or else the self-signed ones.
    fn load(&self) -> Result<Identity, Refusal> {
        let (chain, key) = match (&self.settings.tls_cert, &self.settings.tls_key) {
            (Some(chain), Some(key)) => (chain.clone(), key.clone()),
            (None, None) => ensure_self_signed(&self.home, self.address, &self.settings)?,
            _ => return Err(invalid("tls-cert and tls-key go together")),
        };
        let certificates = read_certificates(&chain)?;
        let secret = PrivateKeyDer::from_pem_file(&key).map_err(|error| unreadable(&key, error))?;
        let versions = ServerConfig::builder_with_provider(handrail_remote::protocol::tls::provider())
            .with_safe_default_protocol_versions();
        let config = versions
            .expect("ring supports them")
            .with_no_client_auth()
            .with_single_cert(certificates, secret);
        let config = config
            .map_err(|error| invalid(format!("{} with {}: {error}", chain.display(), key.display())))?;
        tracing::info!("the certificate is {}", chain.display());
        Ok(Identity { acceptor: Arc::new(config).into(), fingerprint: read_fingerprint(&chain)? })
    }
}

/// Returns the fingerprint of the first certificate's key in a PEM file.
pub(super) fn read_fingerprint(chain: &Path) -> Result<String, Refusal> {
    handrail_remote::protocol::tls::key_fingerprint(&read_certificates(chain)?[0])
        .map_err(|error| unreadable(chain, error))
}

/// Reads the certificates in a PEM file, which must hold at least one.
fn read_certificates(chain: &Path) -> Result<Vec<CertificateDer<'static>>, Refusal> {
    let read: Vec<_> = CertificateDer::pem_file_iter(chain)
        .and_then(Iterator::collect)
        .map_err(|error| unreadable(chain, error))?;
    if read.is_empty() { Err(unreadable(chain, "it holds no certificate in PEM")) } else { Ok(read) }
}

/// Returns the paths of the self-signed certificate and its key, generating them if needed.
///
/// Clients pin the key, so it is kept for good. The certificate is kept for as long as its names are the same.
fn ensure_self_signed(
    home: &Home,
    address: SocketAddr,
    settings: &config::Http,
) -> Result<(PathBuf, PathBuf), Refusal> {
    let folder = home.create_folder("tls")?;
    let [chain, key, names_file] = ["cert.pem", "key.pem", "names"].map(|name| folder.join(name));
    let mut names: Vec<String> = ["localhost", "127.0.0.1", "::1"].map(String::from).into();
    names.push(site::own_hostname());
    if !address.ip().is_unspecified() {
        names.push(address.ip().to_string());
    }
    names.extend(settings.allow_host.iter().map(|name| site::extract_host(name)));
    names.sort();
    names.dedup();
    let listed = names.join("\n");
    if chain.exists()
        && key.exists()
        && std::fs::read_to_string(&names_file).is_ok_and(|stored| stored == listed)
    {
        return Ok((chain, key));
    }
    let write =
        |path: &Path, text: &str| std::fs::write(path, text).map_err(|error| storage_error(path, &error));
    let failed = |error: rcgen::Error| {
        invalid(format!("no certificate could be made in {}: {error}", folder.display()))
    };
    if !key.exists() {
        write(&key, &rcgen::KeyPair::generate().map_err(failed)?.serialize_pem())?;
    }
    let pair = std::fs::read_to_string(&key).map_err(|error| storage_error(&key, &error))?;
    let pair = rcgen::KeyPair::from_pem(&pair).map_err(failed)?;
    let mut subject = rcgen::CertificateParams::new(names).map_err(failed)?;
    subject.distinguished_name.push(rcgen::DnType::CommonName, "Handrail");
    write(&chain, &subject.self_signed(&pair).map_err(failed)?.pem())?;
    write(&names_file, &listed)?;
    Ok((chain, key))
}

/// Builds the refusal for a certificate or key file that cannot be used.
fn unreadable(path: &Path, error: impl std::fmt::Display) -> Refusal {
    invalid(format!("{}: {error}", path.display()))
}
