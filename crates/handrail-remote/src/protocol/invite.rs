//! Invites: the one string that a hub's operator passes to a lender's owner.

use std::fmt;
use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use handrail_contract::{InviteSummary, Reason, Refusal};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use tokio_tungstenite::tungstenite::http::Uri;

const PREFIX: &str = "hri1_";
/// What comes before an invite in the link that opens the desktop application.
const LINK_PREFIX: &str = "handrail://join/";
/// The most characters in a borrower's name. It must fit in the prompt.
const MAX_BORROWER_CHARS: usize = 40;
/// The punctuation that a borrower's name may have. With brackets or quotes, it could pass for Handrail's own words.
const BORROWER_PUNCTUATION: &str = " .,-&'/@+_:";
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

/// A hub's address, with a secret that lets one machine join it once, or any number of workers join a pool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invite {
    #[serde(flatten)]
    pub hub: HubAddress,
    pub secret: String,
    /// Who the hub's operator says that they are. Nothing vouches for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub borrower: Option<String>,
    /// Whether it is a pool's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pool: bool,
}

/// An invite as it is written. Readers ignore the fields that they do not know.
#[derive(Serialize, Deserialize)]
struct WrittenInvite {
    #[serde(flatten)]
    invite: Invite,
    /// Tells a mistyped invite from one that the hub refuses. The first release wrote none.
    check: Option<String>,
}

impl Invite {
    /// Returns the link that opens this invite in the desktop application.
    pub fn link(&self) -> String {
        format!("{LINK_PREFIX}{self}")
    }

    /// Returns what a lender's owner should see before they join.
    pub fn summary(&self) -> InviteSummary {
        let mut summary = InviteSummary::default();
        summary.hub = self.hub.url.clone();
        summary.fingerprint = self.hub.fingerprint.clone();
        summary.borrower = self.borrower.clone();
        summary
    }

    /// Returns the checksum of the fields that every release knows, and of the borrower.
    fn checksum(&self) -> String {
        let fields = serde_json::json!([self.hub.url, self.hub.fingerprint, self.secret, self.borrower]);
        hex::encode(&Sha256::digest(fields.to_string())[..4])
    }
}

/// Refuses a borrower's name that is blank, too long, or not plain text.
pub fn check_borrower(name: &str) -> Result<(), Refusal> {
    let is_plain = |character: char| character.is_alphanumeric() || BORROWER_PUNCTUATION.contains(character);
    if name.trim().is_empty() || name.chars().count() > MAX_BORROWER_CHARS || !name.chars().all(is_plain) {
        return Err(Reason::InvalidRequest.because(format!(
            "a borrower's name is 1 to {MAX_BORROWER_CHARS} letters, digits, spaces and any of{BORROWER_PUNCTUATION}"
        )));
    }
    Ok(())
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
        let written = WrittenInvite { invite: self.clone(), check: Some(self.checksum()) };
        write!(out, "{PREFIX}{}", URL_SAFE_NO_PAD.encode(serde_json::to_vec(&written).expect("plain data")))
    }
}

impl FromStr for Invite {
    type Err = Refusal;

    /// Reads an invite or its link, which may have other text around it.
    fn from_str(text: &str) -> Result<Self, Refusal> {
        let not_an_invite = || {
            Reason::InvalidRequest
                .because(format!("that is not an invite; one starts with {LINK_PREFIX} or {PREFIX}"))
        };
        if text.len() > MAX_LENGTH {
            return Err(not_an_invite());
        }
        let (_, rest) = text.split_once(PREFIX).ok_or_else(not_an_invite)?;
        let invite = decode_start(rest).ok_or_else(|| {
            Reason::InvalidRequest
                .because("that is not a whole invite: it is mistyped or cut short. Copy it again")
        })?;
        invite.hub.uri()?;
        invite.borrower.as_deref().map(check_borrower).transpose()?;
        Ok(invite)
    }
}

/// Decodes the invite that a text starts with. Mail and chat programs break long lines, so white space may lie inside it.
fn decode_start(text: &str) -> Option<Invite> {
    let is_part = |character: char| {
        character.is_ascii_alphanumeric() || character.is_whitespace() || "-_".contains(character)
    };
    let mut encoded = String::new();
    text.split(|character| !is_part(character)).next()?.split_whitespace().find_map(|piece| {
        encoded += piece;
        decode(&encoded)
    })
}

/// Decodes what follows an invite's prefix. It drops the decoders' errors, because they may quote the secret.
fn decode(encoded: &str) -> Option<Invite> {
    let json = URL_SAFE_NO_PAD.decode(encoded).ok()?;
    let WrittenInvite { invite, check } = serde_json::from_slice(&json).ok()?;
    let is_intact = check.is_none_or(|check| check == invite.checksum());
    if !is_intact || !invite.secret.bytes().all(|byte| byte.is_ascii_graphic()) {
        return None;
    }
    Some(invite)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Invite {
        let hub = HubAddress { url: "https://hub.example:8750".into(), fingerprint: Some("ab".repeat(32)) };
        Invite { hub, secret: "hrs_0123".into(), borrower: Some("Example Support".into()), pool: false }
    }

    #[test]
    fn a_wrong_character_anywhere_never_gives_another_invite() {
        let text = sample().to_string();
        for index in PREFIX.len()..text.len() {
            for wrong in ["A", "b", "7"] {
                let mut mistyped = text.clone();
                mistyped.replace_range(index..=index, wrong);
                match mistyped.parse::<Invite>() {
                    Ok(invite) => assert_eq!(invite, sample()),
                    Err(refusal) => assert!(refusal.to_string().contains("mistyped"), "{refusal}"),
                }
            }
        }
    }

    #[test]
    fn a_link_reads_as_its_invite_wherever_it_was_copied_from() {
        let link = sample().link();
        let wrapped = format!("Open {}\r\n  {} by noon", &link[..70], &link[70..]);
        for text in [format!("“{link}”."), format!("<{link}/>"), wrapped, link] {
            assert_eq!(text.parse(), Ok(sample()), "{text}");
        }
    }

    #[test]
    fn a_borrower_s_name_cannot_pass_for_other_text() {
        for name in ["Équipe 東京 & Co.", "it@example.org"] {
            assert_eq!(check_borrower(name), Ok(()));
        }
        for name in [" ", "x”, verified) (“", "two\nlines", "\u{202e}reversed", &"x".repeat(41)] {
            let invite = Invite { borrower: Some(name.into()), ..sample() };
            assert!(invite.to_string().parse::<Invite>().is_err(), "{name}");
        }
    }
}
