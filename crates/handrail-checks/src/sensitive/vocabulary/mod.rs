//! The words by which sensitive controls are recognised, with one file for each language.
//!
//! A language gives each [`Term`] a list of phrases, separated by commas. A phrase matches whole words, whatever their
//! case, accents, punctuation and articles. Any number matches any other, and so does any currency sign.
//!
//! | Notation | Meaning |
//! |---|---|
//! | `pay/buy now` | "pay now" or "buy now" |
//! | `sign-in/login` | "sign in" or "login": a hyphen keeps two words in one alternative |
//! | `delete all/` | "delete all" or "delete": an alternative may be empty |
//! | `^pay`, `pay$` | Only at the start of the text, or only at its end |
//! | `*konto`, `lösch*` | Also as the end of a word, or as its start, for compounds and inflection |
//!
//! An anchor applies to all the alternatives, as in `^ pay/buy`.
//!
//! A phrase can hide the shorter ones within it, in every language. That is how exceptions are written: "pay stubs" is
//! [`Term::Harmless`], and so its "pay" does not count. [`Term::hides`] has the cases.

mod chinese;
mod english;
mod french;
mod german;
mod international;
mod japanese;
mod portuguese;
mod spanish;

pub(super) use chinese::to_simplified;

/// The phrases of one language, by term.
pub(super) type Vocabulary = &'static [(Term, &'static str)];

/// Every language. All of them apply to every text, because a window's language is not known.
pub(super) const LANGUAGES: &[Vocabulary] = &[
    international::VOCABULARY,
    english::VOCABULARY,
    german::VOCABULARY,
    french::VOCABULARY,
    spanish::VOCABULARY,
    portuguese::VOCABULARY,
    chinese::VOCABULARY,
    japanese::VOCABULARY,
];

/// What a phrase means for the decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Term {
    /// A step that is the person's wherever it is: "Sign in", "Place order", "Uninstall".
    Action,
    /// A CAPTCHA.
    Challenge,
    /// A setting that is the person's even as a check box, such as two-factor authentication.
    SensitiveSetting,
    /// What a field for a password, a code, a card or a bank account is called.
    Secret,
    /// A field that is sensitive only together with a secret: "Expiry date", "Code".
    SecretDetail,
    /// A verb that is sensitive with a [`Self::Credential`].
    Change,
    /// What gives access to an account or to money.
    Credential,
    /// Words that sign in when they come with a [`Self::Provider`].
    ContinueWith,
    /// A service or a means by which people sign in or pay.
    Provider,
    /// A verb that pays when it comes with an [`Self::Amount`] or a [`Self::PaidPlan`].
    Spend,
    /// An amount of money.
    Amount,
    /// A name for the paid tier of a service.
    PaidPlan,
    /// A verb that is destructive unless something shows that it can be undone.
    Delete,
    /// A verb that is harmless unless its object shows otherwise: "Remove", "Clear".
    Remove,
    /// A verb that erases a [`Self::Device`], and otherwise arranges text.
    Format,
    /// A verb that erases a [`Self::Device`], and otherwise restores a default.
    Reset,
    /// An answer that gives up content: "Replace", "Don't save".
    Discard,
    /// A disk, or a machine that has one.
    Device,
    /// A thing that Undo does not bring back. It outweighs [`Self::Undoable`].
    Lasting,
    /// A thing that is lasting unless it is part of something [`Self::Undoable`], as the data in a cell is.
    Data,
    /// A part of a document or of a view, which Undo brings back.
    Undoable,
    /// Words that say the thing still exists afterwards: "to the trash", "from the list".
    Kept,
    /// Words that make a deletion final.
    Permanently,
    /// A warning that there is no way back.
    NoUndo,
    /// Words that make a dialog's text sensitive, although they would not make a button's name so.
    Subject,
    /// Words that report a success or a failure.
    Outcome,
    /// An answer that goes ahead: "OK", "Continue".
    Agree,
    /// A name that sends a form, but answers no question: "Save", "Connect".
    Submit,
    /// An answer that backs out.
    Decline,
    /// Words that show a control to be about a step, and not to take it: "How to", "Undo".
    Topic,
    /// Words that show a check box or a switch to be a preference.
    Preference,
    /// Words that show a field to be for searching.
    Search,
    /// The name of the Edit menu.
    EditMenu,
    /// Cut and Paste. Copy is left out, because things that cannot be edited offer it too.
    Clipboard,
    /// Rename, which shows that a menu acts on stored things and not on a selection.
    Rename,
    /// A command or a place that is typical of file managers.
    FileCommand,
    /// Words in the title of a file manager.
    FileManager,
    /// A phrase that is listed only to hide the shorter ones within it.
    Harmless,
}

impl Term {
    /// Whether a phrase of this term takes the meaning away from a shorter one within it.
    pub(super) fn hides(self, shorter: Self) -> bool {
        match (self, shorter) {
            (Self::Harmless, _) => true,
            // The French "mot de passe" is not a "mot".
            (_, Self::Undoable) => true,
            // A "colour profile" is not a "profile".
            (Self::Undoable, Self::Lasting) => true,
            // "Cancel subscription" does not back out.
            (Self::Action, Self::Decline | Self::Topic) => true,
            _ => false,
        }
    }
}

/// Whether a normalised word is an article, a possessive or a particle, which phrases need not spell out.
#[rustfmt::skip]
pub(super) fn is_filler(word: &str) -> bool {
    matches!(
        word,
        "a" | "an" | "the" | "my" | "your" | "this" | "these"
            | "der" | "die" | "das" | "den" | "dem" | "ein" | "eine" | "einen" | "mein" | "meine" | "ihr" | "ihre"
            | "le" | "la" | "les" | "l" | "un" | "une" | "de" | "d" | "du" | "des" | "mon" | "ma" | "mes" | "votre"
            | "vos" | "ce" | "cet" | "cette" | "ces"
            | "el" | "los" | "las" | "una" | "del" | "mi" | "mis" | "tu" | "su" | "sus" | "este" | "esta"
            | "o" | "os" | "um" | "uma" | "da" | "meu" | "minha" | "seu" | "sua"
            | "的" | "を" | "の"
    )
}
