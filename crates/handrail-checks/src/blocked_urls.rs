//! Pages that the owner has blocked: which addresses a window shows, and whether one matches a pattern.

use handrail_contract::Reason;
use handrail_core::Policy;
use handrail_desktop::{Capabilities, Result, Role, Tree, Truncation, Window};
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
    if window.minimized || !is_browser(window) {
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
/// anything. Scheme and case do not count.
pub fn is_blocked(url: &str, patterns: &[String]) -> bool {
    let (authority, path) = split_url(url);
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => &authority,
    };
    let host = host.trim_end_matches('.');
    patterns.iter().any(|pattern| {
        let (blocked_host, blocked_path) = split_url(pattern);
        let hosts = [WildMatch::new(&blocked_host), WildMatch::new(&format!("*.{blocked_host}"))];
        let matches_host = hosts.iter().any(|blocked| blocked.matches(&authority) || blocked.matches(host));
        matches_host && WildMatch::new(&format!("{blocked_path}*")).matches(&path)
    })
}

/// Whether the window's application is a known browser.
fn is_browser(window: &Window) -> bool {
    window.app.split(|character: char| !character.is_alphabetic()).any(|word| BROWSERS.contains(&word))
}

/// Splits an address or a pattern into its host with any port, and the rest, both in lower case.
///
/// A URL parser would reject many of them: a pattern may have `*` in a port, and an address bar shows no scheme.
fn split_url(url: &str) -> (String, String) {
    let url = url.trim().to_lowercase();
    let rest = match url.split_once("://") {
        Some((scheme, rest)) if !scheme.contains('/') => rest,
        _ => &url,
    };
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let without_user = authority.rsplit('@').next().unwrap_or_default();
    (without_user.into(), format!("/{}", path.trim_start_matches('/')))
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
