//! Macros that declare the contract's types, so that all of them tolerate later versions in the same way.

/// Declares an enum of codes. A code that this version does not know reads as `Unrecognized`.
macro_rules! codes {
    ($(#[$attribute:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident),* $(,)? }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* $variant,)*
            /// A code from a later version.
            #[default]
            #[serde(other)]
            #[schemars(skip)]
            Unrecognized,
        }
    };
}

/// Declares a part of a reply or a request. Fields after the `;` are left out of the JSON when absent.
macro_rules! record {
    ($(#[$attribute:meta])* $name:ident {
        $($(#[$always_attribute:meta])* $always:ident: $always_type:ty),* ;
        $($(#[$optional_attribute:meta])* $optional:ident: $optional_type:ty),* $(,)?
    }) => {
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$attribute])*
        #[non_exhaustive]
        pub struct $name {
            $($(#[$always_attribute])* pub $always: $always_type,)*
            $(
                $(#[$optional_attribute])*
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $optional: Option<$optional_type>,
            )*
        }
    };
}
pub(crate) use {codes, record};
