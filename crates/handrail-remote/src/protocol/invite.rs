//! Invites: the one string that a hub's operator passes to a lender's owner.

use std::fmt;
use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use handrail_contract::{Reason, Refusal};
use serde::{Deserialize, Serialize};
use tokio_tungstenite::tungstenite::http::Uri;

const PREFIX: &str = "hri1_";
/// The longest text that is read as an invite.
const MAX_LENGTH: usize = 2_048;

/// Where a hub is, and how to verify it. This is a stored format: new fields need defaults.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HubAddress {
    /// `https://`, a host, and any port and path.
    pub url: String,
    /// The SHA-256 of its certificate's public key. Without one, the system's authorities vouch for it.
    pub fingerprint: Option<String>,
}

/// A hub's address, with a secret that lets one machine join it once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invite {
    #[serde(flatten)]
    pub hub: HubAddress,
    pub secret: String,
}

impl HubAddress {
    /// Parses the address. It must be HTTPS, in ASCII, with no user, query or fragment.
    pub fn uri(&self) -> Result<Uri, Refusal> {
        let invalid =
            || Reason::InvalidRequest.because("a hub's address is https://, a host, and any port and path");
        let uri = self.url.parse::<Uri>().map_err(|error| invalid().caused_by(error))?;
        let has_host = uri.host().is_some_and(|host| !host.is_empty());
        if uri.scheme_str() != Some("https")
            || !has_host
            || self.url.contains(['@', '?', '#'])
            || !self.url.is_ascii()
        {
            return Err(invalid());
        }
        Ok(uri)
    }

    /// Returns the hub's host name or IP address, without brackets.
    pub fn host(&self) -> Result<String, Refusal> {
        Ok(self.uri()?.host().unwrap_or_default().trim_matches(['[', ']']).into())
    }
}

impl fmt::Display for Invite {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{PREFIX}{}", URL_SAFE_NO_PAD.encode(serde_json::to_vec(self).expect("plain data")))
    }
}

impl FromStr for Invite {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let Some(invite) = decode(text) else {
            return Err(Reason::InvalidRequest
                .because(format!("that is not a whole invite; one starts with {PREFIX}")));
        };
        invite.hub.uri()?;
        Ok(invite)
    }
}

/// Decodes an invite's text. It drops the decoders' errors, because they may quote the secret.
fn decode(text: &str) -> Option<Invite> {
    if text.len() > MAX_LENGTH {
        return None;
    }
    // Mail and chat programs break long lines, so white space does not count.
    let text: String = text.split_whitespace().collect();
    let json = URL_SAFE_NO_PAD.decode(text.strip_prefix(PREFIX)?).ok()?;
    let invite: Invite = serde_json::from_slice(&json).ok()?;
    if !invite.secret.bytes().all(|byte| byte.is_ascii_graphic()) {
        return None;
    }
    Some(invite)
}
