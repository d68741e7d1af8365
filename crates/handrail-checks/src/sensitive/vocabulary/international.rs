//! Brands, codes and signs that are the same in every language.

use super::{Term, Vocabulary};

/// The phrases of each term.
#[rustfmt::skip]
pub(super) const VOCABULARY: Vocabulary = &[
    (Term::Action, "^paypal$, paypal checkout, apple/google/amazon/shop/samsung pay, ^gpay$, ^sso$"),
    (Term::Challenge, "*captcha*"),
    (Term::SensitiveSetting, "2fa, mfa"),
    (Term::Secret, "
        otp, totp, 2fa, mfa, cvv, cvv2, cvc, cvc2, ccv, iban, bic, puk, ^pin$, pin 0, ^ pwd/passwd $
    "),
    (Term::SecretDetail, "mm yy/yyyy/aa/aaaa/jj"),
    (Term::Provider, "
        google, apple, facebook, microsoft, github, gitlab, twitter, ^x, x$, linkedin, amazon, yahoo,
        discord, slack, okta, sso, saml, paypal, klarna, wechat, qq, line, passkey, email, e-mail
    "),
    (Term::Amount, "
        € 0, 0 €, 0 usd/eur/gbp/chf/jpy/cny/rmb/brl/mxn/cad/aud/btc/eth,
        usd/eur/gbp/chf/jpy/cny/rmb/brl/mxn/cad/aud 0, 0 euro/euros/dollar/dollars
    "),
    (Term::PaidPlan, "premium, pro, plus$"),
    (Term::Agree, "^ ok/okay"),
    (Term::FileManager, "
        thunar, nautilus, dolphin, nemo, caja, pcmanfm, krusader, konqueror, finder, explorer$,
        total/double/midnight commander, filezilla, winscp, onedrive, dropbox, nextcloud, google drive
    "),
];
