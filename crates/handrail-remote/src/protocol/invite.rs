//! The one string that a hub's operator passes to a lender's owner.

use std::fmt;
use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use handrail_contract::{Reason, Refusal};
use serde::{Deserialize, Serialize};
use tokio_tungstenite::tungstenite::http::Uri;

const PREFIX: &str = "hri1_";
const LONGEST: usize = 2_048;

/// This is a stored format: new fields need defaults.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HubAddress {
    /// `https://`, a host, and any port and path.
    pub url: String,
    /// The SHA-256 of its certificate's public key. Without one, the system's authorities vouch for it.
    pub fingerprint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invite {
    #[serde(flatten)]
    pub hub: HubAddress,
    pub secret: String,
}

impl HubAddress {
    pub fn uri(&self) -> Result<Uri, Refusal> {
        let is_plain = |uri: &Uri| {
            let has_host = uri.host().is_some_and(|host| !host.is_empty());
            uri.scheme_str() == Some("https")
                && has_host
                && !self.url.contains(['@', '?', '#'])
                && self.url.is_ascii()
        };
        let problem = "a hub's address is https://, a host, and any port and path";
        self.url.parse().ok().filter(is_plain).ok_or(Reason::InvalidRequest.because(problem))
    }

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

    /// Mail and chat programs break long lines, so white space does not count.
    fn from_str(text: &str) -> Result<Self, Refusal> {
        let read = || {
            let text: String = Some(text).filter(|text| text.len() <= LONGEST)?.split_whitespace().collect();
            let invite: Self =
                serde_json::from_slice(&URL_SAFE_NO_PAD.decode(text.strip_prefix(PREFIX)?).ok()?).ok()?;
            invite.secret.bytes().all(|byte| byte.is_ascii_graphic()).then_some(invite)
        };
        let invite = read().ok_or(
            Reason::InvalidRequest.because(format!("that is not a whole invite; one starts with {PREFIX}")),
        )?;
        invite.hub.uri().map(|_| invite)
    }
}
