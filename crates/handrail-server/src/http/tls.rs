//! The listener's certificate: a given one, or one made here and kept.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use handrail_contract::Refusal;
use handrail_ipc::{Home, config, unusable};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::PemObject as _;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::invalid;

pub(super) struct Security {
    home: Home,
    address: SocketAddr,
    pub settings: config::Http,
    /// Otherwise plain HTTP is served, and TLS to whoever begins with it, as lenders do.
    pub requires_tls: bool,
    identity: OnceLock<Result<Identity, Refusal>>,
}

pub(super) struct Identity {
    pub acceptor: TlsAcceptor,
    pub fingerprint: String,
}

impl Security {
    pub fn new(home: &Home, address: SocketAddr, settings: &config::Http) -> Result<Self, Refusal> {
        let is_asked_for = settings.tls || settings.tls_cert.is_some() || settings.tls_key.is_some();
        let requires_tls = is_asked_for || !(address.ip().is_loopback() || settings.behind_proxy);
        let security = Self {
            home: home.clone(),
            address,
            settings: settings.clone(),
            requires_tls,
            identity: OnceLock::new(),
        };
        requires_tls.then(|| security.identity()).transpose()?;
        Ok(security)
    }

    pub fn identity(&self) -> Result<&Identity, Refusal> {
        self.identity.get_or_init(|| self.load()).as_ref().map_err(Refusal::clone)
    }

    fn load(&self) -> Result<Identity, Refusal> {
        let (chain, key) = match (&self.settings.tls_cert, &self.settings.tls_key) {
            (Some(chain), Some(key)) => (chain.clone(), key.clone()),
            (None, None) => generated(&self.home, self.address, &self.settings)?,
            _ => return Err(invalid("tls-cert and tls-key go together")),
        };
        let certificates = certificates_in(&chain)?;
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
        Ok(Identity { acceptor: Arc::new(config).into(), fingerprint: fingerprint_in(&chain)? })
    }
}

pub(super) fn fingerprint_in(chain: &Path) -> Result<String, Refusal> {
    handrail_remote::protocol::tls::fingerprint_of(&certificates_in(chain)?[0])
        .map_err(|error| unreadable(chain, error))
}

/// One at least.
fn certificates_in(chain: &Path) -> Result<Vec<CertificateDer<'static>>, Refusal> {
    let read: Vec<_> = CertificateDer::pem_file_iter(chain)
        .and_then(Iterator::collect)
        .map_err(|error| unreadable(chain, error))?;
    if read.is_empty() { Err(unreadable(chain, "it holds no certificate in PEM")) } else { Ok(read) }
}

/// Clients pin it, so the key is kept for good, and the certificate for as long as the names are the same.
fn generated(
    home: &Home,
    address: SocketAddr,
    settings: &config::Http,
) -> Result<(PathBuf, PathBuf), Refusal> {
    let folder = home.folder("tls")?;
    let [chain, key, named] = ["cert.pem", "key.pem", "names"].map(|name| folder.join(name));
    let mut names: Vec<String> = ["localhost", "127.0.0.1", "::1"].map(String::from).into();
    names.push(super::gate::own_name());
    names.extend((!address.ip().is_unspecified()).then(|| address.ip().to_string()));
    names.extend(settings.allow_host.iter().map(|name| super::gate::host_of(name)));
    names.sort();
    names.dedup();
    let listed = names.join("\n");
    if chain.exists() && key.exists() && std::fs::read_to_string(&named).is_ok_and(|it| it == listed) {
        return Ok((chain, key));
    }
    let write = |path: &Path, text: &str| std::fs::write(path, text).map_err(|error| unusable(path, &error));
    let failed = |error: rcgen::Error| {
        invalid(format!("no certificate could be made in {}: {error}", folder.display()))
    };
    if !key.exists() {
        write(&key, &rcgen::KeyPair::generate().map_err(failed)?.serialize_pem())?;
    }
    let pair = std::fs::read_to_string(&key).map_err(|error| unusable(&key, &error))?;
    let pair = rcgen::KeyPair::from_pem(&pair).map_err(failed)?;
    let mut subject = rcgen::CertificateParams::new(names).map_err(failed)?;
    subject.distinguished_name.push(rcgen::DnType::CommonName, "Handrail");
    write(&chain, &subject.self_signed(&pair).map_err(failed)?.pem())?;
    write(&named, &listed)?;
    Ok((chain, key))
}

fn unreadable(path: &Path, error: impl std::fmt::Display) -> Refusal {
    invalid(format!("{}: {error}", path.display()))
}
