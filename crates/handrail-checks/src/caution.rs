//! Steps that only a person takes, and pages that end a session. Both are backstops that go by names.

use handrail_contract::Reason;
use wildmatch::WildMatch;

#[rustfmt::skip]
const FIELDS: &[&str] = &[
    "password", "passphrase", "passcode", "pin", "one time code", "one time password", "verification code",
    "security code", "authentication code", "recovery code", "otp", "2fa", "captcha",
    "card number", "cvv", "cvc", "iban",
];
#[rustfmt::skip]
const CONTROLS: &[&str] = &[
    "sign in", "signin", "log in", "login", "sign up", "create account", "authenticate", "authorize",
    "captcha", "recaptcha", "not a robot", "i am human",
    "pay", "buy", "purchase", "place order", "place your order", "checkout", "confirm payment", "send money",
    "change password", "reset password", "change email", "close account", "deactivate account",
    "delete", "erase", "wipe", "uninstall", "empty trash", "format disk", "factory reset", "remove permanently",
];
/// Longer names are prose that happens to be a link or a row.
const LONGEST_NAME: usize = 80;

/// What a step is about to touch.
#[derive(Clone, Copy, Debug)]
pub struct Touched<'a> {
    pub role: &'a str,
    pub name: &'a str,
    pub secure: bool,
}

/// Why this is left to the person, if it is. `added` holds the owner's own phrases, for fields and controls alike.
pub fn stop_for(touched: Touched, added: &[String]) -> Option<Reason> {
    if touched.secure {
        return Some(Reason::SecureInput);
    }
    let built_in = match touched.role {
        "textbox" | "spinbutton" | "combobox" => FIELDS,
        "button" | "togglebutton" | "link" | "menuitem" | "checkbox" => CONTROLS,
        _ => return None,
    };
    let name = spaced_words(touched.name);
    let built_in = built_in.iter().copied().filter(|_| touched.name.chars().count() <= LONGEST_NAME);
    let mut phrases = built_in.chain(added.iter().map(String::as_str));
    // Scripts without spaces have no word boundaries to match on.
    let is_in_name = |phrase: &str| match spaced_words(phrase) {
        words if words.is_ascii() => !words.trim().is_empty() && name.contains(&words),
        words => name.contains(words.trim()),
    };
    phrases.any(is_in_name).then_some(Reason::PersonRequired)
}

/// In lower case, with one space before and after each word.
fn spaced_words(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<&str> =
        lower.split(|character: char| !character.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    format!(" {} ", words.join(" "))
}

/// A pattern is a host, which covers its subdomains and ports, with an optional start of a path. `*` stands for
/// anything. Scheme and case do not count.
pub fn is_blocked(url: &str, patterns: &[String]) -> bool {
    let (authority, path) = split_url(url);
    let host = authority
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(&*authority, |it| it.0);
    patterns.iter().map(|pattern| split_url(pattern)).any(|(blocked_host, blocked_path)| {
        let hosts = [WildMatch::new(&blocked_host), WildMatch::new(&format!("*.{blocked_host}"))];
        hosts.iter().any(|blocked| blocked.matches(&authority) || blocked.matches(host.trim_end_matches('.')))
            && WildMatch::new(&format!("{blocked_path}*")).matches(&path)
    })
}

fn split_url(url: &str) -> (String, String) {
    let url = url.trim().to_lowercase();
    let rest =
        url.split_once("://").filter(|(scheme, _)| !scheme.contains('/')).map_or(&*url, |(_, rest)| rest);
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    (authority.rsplit('@').next().unwrap_or_default().into(), format!("/{}", path.trim_start_matches('/')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stops_go_by_whole_words_and_by_role() {
        let added = ["Publish".to_owned(), "删除".to_owned(), String::new()];
        let stop = |role, name| stop_for(Touched { role, name, secure: false }, &added).is_some();
        for (role, name) in [
            ("button", "Sign-in"),
            ("link", "PAY now"),
            ("textbox", "One-time code:"),
            ("button", "Publish…"),
            ("button", "永久删除"),
        ] {
            assert!(stop(role, name), "{name}");
        }
        for (role, name) in [
            ("button", "Display"),
            ("button", "Save"),
            ("label", "Delete"),
            ("textbox", "Shipping"),
            ("button", ""),
        ] {
            assert!(!stop(role, name), "{name}");
        }
    }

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
}
