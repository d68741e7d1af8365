//! Translates the model vendors' own computer tools: their calls in, their result blocks out. Nothing here does I/O.

mod anthropic;
mod format;
mod openai;

pub(crate) use anthropic::AnthropicCalls;
pub(crate) use format::{VendorFormat, VendorResults};
pub(crate) use openai::OpenAiCalls;
