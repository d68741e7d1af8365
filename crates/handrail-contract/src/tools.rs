//! The three tools: names, descriptions and schemas.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{ActRequest, ObserveRequest, Reason, Refusal, SessionRequest, lenient};

/// Keeps other crates from implementing [`ToolRequest`].
mod sealed {
    /// Marks the three request types.
    pub trait Sealed {}
}

/// The arguments of one tool.
pub trait ToolRequest: DeserializeOwned + sealed::Sealed {
    /// The tool's name, such as `computer_act`.
    const NAME: &'static str;
    /// The description that a model reads.
    const DESCRIPTION: &'static str;

    /// Returns a plain JSON schema, with no `oneOf`, `anyOf` or `$ref`, because some clients reject those.
    fn schema() -> &'static Value;

    /// Reads arguments as models send them: `"500"` for 500, a list or object inside a string, `null` for
    /// absent, one item in place of a list. An unknown field or an ambiguous form is refused by name.
    fn from_arguments(arguments: Value) -> Result<Self, Refusal> {
        let conformed = lenient::conform(arguments, Self::schema(), "")?;
        // The cause is dropped, because serde's message can quote a value, which could be a password.
        serde_json::from_value(conformed)
            .map_err(|_| Reason::InvalidRequest.because("the arguments do not fit the tool's schema"))
    }
}

/// Implements [`ToolRequest`] for a request type.
macro_rules! tool {
    ($request:ty, $name:literal, $description:expr) => {
        impl sealed::Sealed for $request {}

        impl ToolRequest for $request {
            const NAME: &'static str = $name;
            const DESCRIPTION: &'static str = $description;

            fn schema() -> &'static Value {
                static SCHEMA: LazyLock<Value> = LazyLock::new(plain_schema::<$request>);
                &SCHEMA
            }
        }
    };
}

tool!(SessionRequest, "computer_session", include_str!("descriptions/session.md"));
tool!(ObserveRequest, "computer_observe", include_str!("descriptions/observe.md"));
tool!(ActRequest, "computer_act", include_str!("descriptions/act.md"));

/// Generates the JSON schema of a type, with every subschema inlined and simplified.
fn plain_schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.with_transform(RecursiveTransform(simplify)).into_generator().into_root_schema_for::<T>().into()
}

/// Removes titles, formats and `null` from a schema. An optional field is just one that is not required.
fn simplify(schema: &mut Schema) {
    schema.remove("title");
    schema.remove("format");
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let only = types.iter().find(|name| *name != "null").cloned();
        schema.insert("type".into(), only.unwrap_or_default());
    }
}
