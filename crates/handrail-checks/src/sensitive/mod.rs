//! Sensitive controls, such as sign-in fields and payment buttons, which only the person may use.
//!
//! They are recognised by their names and by what is around them, so this is a backstop and not a guarantee. A text is
//! brought into one form (`normalise`) and looked up in each language's phrases (`vocabulary`), which gives its `terms`.
//! The `decision` goes by those, and asks `dialog` and `surroundings` where a name alone does not settle it.

mod decision;
mod deletion;
mod dialog;
mod keys;
mod normalise;
mod owner_phrases;
mod surroundings;
mod terms;
mod vocabulary;

#[cfg(test)]
mod tests;

pub use decision::refusal_reason;
pub use keys::{elements_reached_by, is_enter};
pub use surroundings::Surroundings;
