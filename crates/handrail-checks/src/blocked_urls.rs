//! Pages that the owner has blocked: which addresses a window shows, and whether one matches a pattern.

use handrail_contract::Reason;
use handrail_core::Policy;
use handrail_desktop::{Capabilities, Result, Role, Tree, Truncation, Visibility, Window};
use percent_encoding::percent_decode_str;
use url::{Host, Url};
use wildmatch::WildMatch;

/// Words in the application names of browsers.
#[rustfmt::skip]
const BROWSERS: &[&str] = &[
    "chrome", "chromium", "firefox", "librewolf", "brave", "edge", "msedge", "safari", "vivaldi", "opera", "epiphany",
];

/// Why the page in a browser's window cannot be checked. Such a window is not shown while any URL is blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnreadableBrowser {
    /// Its tree could not be read in time.
    NotAnswering,
    /// It has no tree.
    NoAccessibility,
    /// Its tree lists the browser's own controls, but not yet the page.
    NoPageYet,
}

/// Refuses a desktop on which a blocked page could go unnoticed, if the policy blocks any.
pub fn check_enforceable(capabilities: &Capabilities, policy: &Policy) -> Result<()> {
    if !capabilities.lists_all_windows && !policy.blocked_urls.is_empty() {
        return Err(Reason::UnsupportedOperation.because(
            "URLs are blocked here, and this compositor hides a browser that has no tree. Use an isolated desktop",
        ));
    }
    Ok(())
}

/// Returns the addresses that a window shows: those of its pages and frames, and the one in its address bar.
pub fn addresses_in<'t>(
    window: &Window,
    tree: &'t Tree,
    capabilities: &Capabilities,
) -> std::result::Result<Vec<&'t str>, UnreadableBrowser> {
    let mut addresses: Vec<&str> =
        tree.elements.iter().filter_map(|element| element.url.as_deref()).collect();
    if window.visibility == Visibility::Minimized || !is_browser(window) {
        return Ok(addresses);
    }
    let is_main_window = window.parent.is_none();
    match tree.truncation {
        Some(Truncation::OutOfTime) => return Err(UnreadableBrowser::NotAnswering),
        Some(Truncation::NoTree) if is_main_window => return Err(UnreadableBrowser::NoAccessibility),
        None if is_main_window && addresses.is_empty() && !capabilities.exposes_pages_at_once => {
            return Err(UnreadableBrowser::NoPageYet);
        }
        _ => {}
    }
    // The address bar comes before the page in the tree, and changes before the page does.
    for element in tree.elements.iter().take_while(|element| element.role != Role::Document) {
        if matches!(element.role, Role::TextBox | Role::ComboBox) && !element.states.focused {
            addresses.extend(element.value.as_deref());
        }
    }
    Ok(addresses)
}

/// Whether a URL matches any of the owner's patterns.
///
/// A pattern is a host, which covers its subdomains and ports, and optionally the start of a path. `*` stands for
/// anything. Both sides are normalised as a browser would, and neither the scheme nor the case counts.
pub fn is_blocked(url: &str, patterns: &[String]) -> bool {
    let address = Address::parse(url);
    patterns.iter().any(|pattern| Address::parse(pattern).covers(&address))
}

/// An address or a pattern, in the one form that all its spellings have in common.
struct Address {
    /// In Unicode, with no final dot.
    host: String,
    /// The port that is written, if any.
    port: Option<String>,
    /// The ports that are meant where none is written.
    default_ports: &'static [&'static str],
    /// The path, the query and the fragment, with escapes and dot segments resolved.
    rest: String,
}

impl Address {
    /// Normalises an address or a pattern.
    ///
    /// The URL parser gets the host and the rest apart, because it would reject many of them whole: a pattern may have
    /// `*` in a port, and an address bar shows no scheme.
    fn parse(text: &str) -> Self {
        let text = text.trim().to_lowercase().replace('\\', "/");
        let (scheme, after_scheme) = match text.split_once("://") {
            Some((scheme, rest)) if !scheme.contains(['/', '?', '#']) => (scheme, rest),
            _ => ("", text.as_str()),
        };
        let (authority, rest) =
            after_scheme.split_at(after_scheme.find(['/', '?', '#']).unwrap_or(after_scheme.len()));
        let without_user = authority.rsplit('@').next().unwrap_or_default();
        let (host, port) = match without_user.rsplit_once(':') {
            Some((host, port)) if port.chars().all(|digit| digit.is_ascii_digit() || digit == '*') => {
                (host, Some(port.trim_start_matches('0')).filter(|port| !port.is_empty()))
            }
            _ => (without_user, None),
        };
        let default_ports: &[&str] = match scheme {
            "http" => &["80"],
            "https" => &["443"],
            _ => &["80", "443"],
        };
        Self {
            host: normalise_host(host),
            port: port.map(String::from),
            default_ports,
            rest: normalise_rest(rest),
        }
    }

    /// Whether this pattern covers an address.
    fn covers(&self, address: &Self) -> bool {
        let matches = |pattern: &str, text: &str| WildMatch::new(pattern).matches(text);
        let has_host =
            matches(&self.host, &address.host) || matches(&format!("*.{}", self.host), &address.host);
        let has_port = match (&self.port, &address.port) {
            (None, _) => true,
            (Some(blocked), Some(port)) => matches(blocked, port),
            (Some(blocked), None) => address.default_ports.iter().any(|port| matches(blocked, port)),
        };
        has_host && has_port && matches(&format!("{}*", self.rest), &address.rest)
    }
}

/// Returns a host's name in Unicode, or its IP address in the usual form. What is neither, such as `*.0.1`, stays as it is.
fn normalise_host(host: &str) -> String {
    let normal = match Host::parse(host) {
        Ok(Host::Domain(ascii)) => idna::domain_to_unicode(&ascii).0,
        Ok(ip_address) => ip_address.to_string(),
        Err(_) => host.into(),
    };
    normal.trim_end_matches('.').into()
}

/// Resolves the dot segments and the escapes in what follows the host, and joins repeated slashes, as most servers do.
fn normalise_rest(rest: &str) -> String {
    let parsed = Url::parse(&format!("http://host{rest}"));
    let resolved = parsed.as_ref().map_or(rest, |url| &url[url::Position::BeforePath..]);
    let mut normal = percent_decode_str(resolved).decode_utf8_lossy().to_lowercase();
    while normal.contains("//") {
        normal = normal.replace("//", "/");
    }
    normal
}

/// Whether the window's application is a known browser.
pub fn is_browser(window: &Window) -> bool {
    window.app.split(|character: char| !character.is_alphabetic()).any(|word| BROWSERS.contains(&word))
}

#[cfg(test)]
mod tests {
    use handrail_desktop::{Element, Rect};

    use super::*;
    use crate::fixtures::{element, window};

    #[test]
    fn a_pattern_covers_its_subdomains_and_ports_and_no_look_alike() {
        let patterns =
            ["bank.example", "https://shop.example/cart", "127.0.0.1:8080", "*/admin", "file:///secret"]
                .map(String::from);
        for url in [
            "https://bank.example",
            "http://WWW.Bank.Example.:8443/a?b",
            "https://user@bank.example/",
            "bank.example/login",
            "http://shop.example/cart/1",
            "http://127.0.0.1:8080/",
            "https://any.example/admin",
            "file:///secret/a.html",
        ] {
            assert!(is_blocked(url, &patterns), "{url}");
        }
        for url in [
            "https://notbank.example/",
            "https://bank.example.org/",
            "https://a.example/?q=https://bank.example",
            "http://shop.example/",
            "http://127.0.0.1:80/",
            "",
        ] {
            assert!(!is_blocked(url, &patterns), "{url}");
        }
    }

    #[test]
    fn every_spelling_of_an_address_matches_every_other_as_a_pattern() {
        let spellings: [&[&str]; 7] = [
            &[
                "bücher.localhost",
                "http://xn--bcher-kva.localhost/",
                "BU\u{308}CHER.localhost",
                "b%C3%BCcher.localhost",
            ],
            &["shop.localhost/büro", "http://shop.localhost/b%C3%BCro", "shop.localhost/B%c3%9cRO"],
            &[
                "shop.localhost/cart",
                "shop.localhost/c%61rt",
                "shop.localhost//cart",
                "shop.localhost/a/%2e%2e/cart",
            ],
            &["shop.localhost/my cart", "https://shop.localhost/my%20cart"],
            &[
                "bank.localhost.",
                "bank.localhost",
                "view-source:https://bank.localhost/",
                "ｂａｎｋ。localhost",
            ],
            &["127.0.0.1:8080", "http://127.1:8080", "0x7f000001:08080"],
            &["[::1]", "http://[0:0:0:0:0:0:0:1]/"],
        ];
        for (group, patterns) in spellings.iter().enumerate() {
            for (other_group, urls) in spellings.iter().enumerate() {
                for pattern in *patterns {
                    for url in *urls {
                        assert_eq!(
                            is_blocked(url, &[pattern.to_string()]),
                            group == other_group,
                            "{pattern} {url}"
                        );
                    }
                }
            }
        }
    }

    #[test]
    fn a_wildcard_and_a_default_port_survive_normalising() {
        for (pattern, url) in [
            ("shop.example:443", "https://shop.example/"),
            ("localhost:30*", "http://localhost:3000/"),
            ("*bücher*", "https://xn--meinebcher-feb.example/"),
            ("192.168.*.1", "http://192.168.7.1/"),
        ] {
            assert!(is_blocked(url, &[pattern.into()]), "{pattern} {url}");
        }
        assert!(!is_blocked("http://shop.example/", &["shop.example:443".into()]));
    }

    #[test]
    fn only_a_browser_has_an_address_bar_and_must_have_a_tree() {
        let editor = window(1, Rect::default());
        let browser = Window { app: "google-chrome".into(), ..editor.clone() };
        let bar = Element { value: Some("next.example".into()), ..element(Role::TextBox, "Address") };
        let page = Element { url: Some("https://now.example/".into()), ..element(Role::Document, "") };
        let tree = Tree { elements: vec![bar.clone(), page, bar], truncation: None };
        let no_tree = Tree { elements: Vec::new(), truncation: Some(Truncation::NoTree) };
        let all = Capabilities::default();

        assert_eq!(addresses_in(&browser, &tree, &all), Ok(vec!["https://now.example/", "next.example"]));
        assert_eq!(addresses_in(&editor, &tree, &all), Ok(vec!["https://now.example/"]));
        assert_eq!(addresses_in(&browser, &no_tree, &all), Err(UnreadableBrowser::NoAccessibility));
        assert_eq!(addresses_in(&editor, &no_tree, &all), Ok(Vec::new()));
    }
}
