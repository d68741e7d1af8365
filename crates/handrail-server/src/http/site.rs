//! Checks the `Host` and `Origin` headers, against cross-site requests and DNS rebinding.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use handrail_contract::{Reason, Refusal};

/// Decides which `Host` and `Origin` headers name this service.
pub(super) struct SitePolicy {
    allowed_hosts: Vec<String>,
}

impl SitePolicy {
    /// Creates a policy that also accepts the names given with `--allow-host`.
    pub fn new(allow_host: &[String]) -> Self {
        Self { allowed_hosts: allow_host.iter().map(|site| extract_host(site)).collect() }
    }

    /// Refuses a request from another site's page, or for a name that has been rebound to this address.
    pub fn check(&self, headers: &HeaderMap, local_address: IpAddr) -> Result<(), Refusal> {
        let authority = headers.get(header::HOST).map(to_lowercase).unwrap_or_default();
        if !self.allows_host(&extract_host(&authority), local_address) {
            return Err(
                Reason::AccessDenied.because("the Host is not this service's; --allow-host adds a name")
            );
        }
        for origin in headers.get_all(header::ORIGIN) {
            if !self.allows_origin(&to_lowercase(origin), &authority) {
                return Err(Reason::AccessDenied.because("the Origin is not this service's"));
            }
        }
        Ok(())
    }

    /// Returns whether `host` names this service, for a request that arrived at `local_address`.
    fn allows_host(&self, host: &str, local_address: IpAddr) -> bool {
        // Any IP address will do: it cannot be rebound, and a forwarded port arrives under one that is not ours.
        host == "localhost"
            || host.parse::<IpAddr>().is_ok()
            || (!local_address.to_canonical().is_loopback() && host == own_hostname())
            || self.allowed_hosts.iter().any(|allowed| allowed == host)
    }

    /// Returns whether `origin` has the request's own authority, or is an allowed host over HTTPS.
    fn allows_origin(&self, origin: &str, request_authority: &str) -> bool {
        let Some((scheme, authority)) = origin.split_once("://") else { return false };
        authority == request_authority
            || (scheme == "https" && self.allowed_hosts.contains(&extract_host(origin)))
    }
}

/// Returns this machine's host name, in lower case.
pub(super) fn own_hostname() -> String {
    gethostname::gethostname().to_string_lossy().to_lowercase()
}

/// Returns the host in an origin or an authority, in lower case and without scheme, port or brackets.
pub(super) fn extract_host(site: &str) -> String {
    let authority = site.split_once("://").map_or(site, |(_scheme, rest)| rest).trim_end_matches('/');
    let parsed = authority.parse::<Authority>();
    // An IPv6 address without brackets is no authority, but is a host.
    let host = parsed.as_ref().map_or(authority, Authority::host);
    host.trim_matches(['[', ']']).to_lowercase()
}

/// Returns a header's text in lower case, or an empty string if it is not ASCII.
fn to_lowercase(value: &HeaderValue) -> String {
    value.to_str().unwrap_or_default().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(host: &str, origin: Option<&str>) -> bool {
        let mut headers = HeaderMap::new();
        headers.insert(header::HOST, host.parse().unwrap());
        if let Some(origin) = origin {
            headers.insert(header::ORIGIN, origin.parse().unwrap());
        }
        SitePolicy::new(&["https://Hub.example/".into()]).check(&headers, [127, 0, 0, 1].into()).is_ok()
    }

    #[test]
    fn only_this_services_hosts_and_origins_pass() {
        assert!(is_allowed("[::1]:80", None));
        assert!(is_allowed("localhost:80", Some("http://localhost:80")));
        assert!(is_allowed("hub.example", None));
        assert!(is_allowed("localhost:80", Some("https://hub.example")));
        assert!(!is_allowed("other.example", None));
        assert!(!is_allowed("localhost:80", Some("http://localhost:81")));
        assert!(!is_allowed("localhost:80", Some("http://hub.example")));
        assert!(!is_allowed("localhost:80", Some("null")));
    }
}
