//! Turns a tool's reply into an MCP result, in the form that the client can pass on to its model.

use handrail_contract::{Observation, Reply};
use handrail_ipc::wire::to_json;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Map, Value};

/// The names of the clients that lose the picture of an error result, or put its base64 into the error's text.
const LOSES_ERROR_PICTURES: [&str; 2] = ["claude-code", "gemini-cli-mcp-client"];
/// The largest picture, in base64, that those clients' models take.
const MODEL_PICTURE_BYTES: usize = 5 << 20;
/// The largest picture, in base64, that any other client is sent.
const PICTURE_BYTES: usize = 32 << 20;
/// The fields that say how a call failed.
const FAILURE_FIELDS: [&str; 3] = ["reason", "detail", "next"];

/// What a client is known to do with a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ClientKind {
    /// It may be a program that relies on `isError`.
    Unknown,
    /// It gives results to a model, which would not see the observation in an error result.
    LosesErrorPictures,
}

impl ClientKind {
    /// Returns the kind of the client that gives this name in its `clientInfo`.
    pub fn of(name: &str) -> Self {
        if LOSES_ERROR_PICTURES.contains(&name) { Self::LosesErrorPictures } else { Self::Unknown }
    }
}

/// Splits a reply into content blocks: its JSON, then the tree, then the picture.
///
/// There is no `structuredContent`, because some clients drop the picture when there is.
pub(super) fn to_tool_result(mut reply: Reply, client: ClientKind) -> CallToolResult {
    let mut later_blocks = Vec::new();
    if let Some(observation) = &mut reply.observation {
        leave_out_large_picture(observation, client);
        later_blocks.extend(observation.tree.take().map(ContentBlock::text));
        later_blocks.extend(observation.image.take().map(|png| ContentBlock::image(png, "image/png")));
    }
    let has_failed = reply.reason.is_some();
    let goes_as_ordinary =
        has_failed && reply.observation.is_some() && client == ClientKind::LosesErrorPictures;
    let json = if goes_as_ordinary { lead_with_failure(to_json(&reply)) } else { to_json(&reply) };
    let mut blocks = vec![ContentBlock::text(json.to_string())];
    blocks.extend(later_blocks);
    if has_failed && !goes_as_ordinary {
        CallToolResult::error(blocks)
    } else {
        CallToolResult::success(blocks)
    }
}

/// Replaces a picture that the client could not take by a note under the tree.
fn leave_out_large_picture(observation: &mut Observation, client: ClientKind) {
    let limit = if client == ClientKind::Unknown { PICTURE_BYTES } else { MODEL_PICTURE_BYTES };
    if observation.image.take_if(|png| png.len() > limit).is_none() {
        return;
    }
    observation.sha256 = None;
    let note = format!(
        "[the picture is left out, because it is over {} MiB. Use a smaller max_size, or a region]",
        limit >> 20
    );
    observation.tree = Some(match observation.tree.take() {
        Some(tree) => format!("{tree}\n{note}"),
        None => note,
    });
}

/// Moves the fields that say how a call failed to the start of its reply.
fn lead_with_failure(reply: Value) -> Value {
    let Value::Object(mut rest) = reply else { return reply };
    let mut ordered: Map<String, Value> =
        FAILURE_FIELDS.into_iter().filter_map(|field| rest.shift_remove_entry(field)).collect();
    ordered.append(&mut rest);
    ordered.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_that_the_client_cannot_take_is_replaced_by_a_note() {
        let blocks = |client, bytes| {
            let mut reply = Reply::default();
            reply.observation.get_or_insert_default().image = Some("A".repeat(bytes));
            to_json(&to_tool_result(reply, ClientKind::of(client)))["content"].take()
        };
        assert_eq!(blocks("claude-code", 5 << 20)[1]["type"], "image");
        assert_eq!(blocks("a program", 6 << 20)[1]["type"], "image");
        let refused = blocks("claude-code", 6 << 20);
        assert!(refused[1]["text"].as_str().unwrap().contains("over 5 MiB") && refused[2].is_null());
    }
}
